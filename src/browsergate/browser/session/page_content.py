"""The `read` and `extract` actions, on the page as it stands."""

import asyncio
import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial

from browsergate import content
from browsergate.browser import dom
from browsergate.browser.actions import Action, EmbeddedPdf
from browsergate.browser.page import BrowserPage, CdpError
from browsergate.errors import ActionFailed, GateError
from browsergate.runs.request_checks import note_addresses
from browsergate.runs.run import Run

_SECONDS = 20


async def content_of(
    run: Run, page: BrowserPage, *, whole: bool = False, keep_tree: content.SourceHook | None = None
) -> content.Page:
    try:
        async with asyncio.timeout(_SECONDS):
            document = await dom.serialize(page)
    except (CdpError, TimeoutError):
        raise ActionFailed("The page did not answer. Take a snapshot, or reload.") from None
    if document.note:
        run.note(document.note)
    # Before anything is cut into passages, which could leave a part of a secret.
    html = run.scope.redactor.scrub(document.html)
    return await asyncio.to_thread(content.read, html, page.url, rendered=True, whole=whole, keep_tree=keep_tree)


async def _pdf_content(run: Run, pdf: EmbeddedPdf) -> content.Page | None:
    problem = pdf.problem
    if not problem:
        try:
            document = await asyncio.to_thread(content.read, pdf.body, pdf.url, "application/pdf")
            return replace(document, markdown=run.scope.redactor.scrub(document.markdown))
        except GateError as error:
            problem = str(error).rstrip(".")
    remedy = "scrape_webpage can read it" if pdf.url.startswith("http") else "A screenshot shows it"
    run.note(f"The page shows a document that was not read ({problem}): {pdf.url}. {remedy}.")
    return None


async def read(run: Run, page: BrowserPage, action: Action, pdfs: Sequence[EmbeddedPdf], held: Sequence[str]) -> str:
    """`held` names the requests of the page that wait, and that it may need."""
    if action.action == "extract":
        return await _extract(run, page, action, pdfs, held)
    found, *documents = await _documents(run, await content_of(run, page, whole=action.full_page), pdfs)
    markdown = "\n\n".join([found.markdown, *(f"PDF at {each.url}\n\n{each.markdown}" for each in documents)]).strip()
    return (action.prompt and content.answering(markdown, action.prompt)) or markdown or "The page is empty."


async def _documents(run: Run, found: content.Page, pdfs: Sequence[EmbeddedPdf]) -> list[content.Page]:
    """The page, and the embedded documents that could be read."""
    note_addresses(run, found.markdown, supplied=found.url)
    return [found, *[document for pdf in pdfs if (document := await _pdf_content(run, pdf))]]


async def _extract(
    run: Run, page: BrowserPage, action: Action, pdfs: Sequence[EmbeddedPdf], held: Sequence[str]
) -> str:
    from browsergate.extract import Extractor, Target, read_source
    from browsergate.runs.site_templates import SiteTemplates

    target = Target.parse(action.schema_, action.prompt or "")
    extractor, templates = Extractor(target), SiteTemplates(run, target)
    found = replace(await content_of(run, page, keep_tree=read_source), unsent=tuple(held))
    for document in await _documents(run, found, pdfs):
        await templates.apply(document.url, partial(asyncio.to_thread, extractor.add, document, ""))
    templates.report()
    result = extractor.result()
    stored = {
        sha256: await run.keep(text.encode(errors="replace"), "text/plain") for sha256, text in result.texts.items()
    }
    evidence = {pointer: asdict(each) | {"sha256": stored[each.sha256]} for pointer, each in result.evidence.items()}
    for pointer, each in evidence.items():
        run.record("evidence", pointer=pointer, url=each["url"], sha256=each["sha256"])
    missing = [asdict(each) for each in result.missing]
    answer = json.dumps({"data": result.data, "evidence": evidence, "missing": missing}, ensure_ascii=False)
    kept = run.scope.redactor.scrub(answer).encode(errors="replace")
    run.record("extracted", sha256=await run.keep(kept, "application/json"))
    return answer
