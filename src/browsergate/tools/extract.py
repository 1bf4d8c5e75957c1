"""extract_structured_data"""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field, WithJsonSchema

from browsergate.errors import InvalidInput, TooLarge
from browsergate.policy.urls import Url
from browsergate.runs.blocks import Block
from browsergate.tasks import run_all
from browsergate.tools.formats import UNTRUSTED
from browsergate.tools.options import ReadArguments, visit
from browsergate.tools.tool import Tool

if TYPE_CHECKING:
    from browsergate.extract import Extraction
    from browsergate.runs.run import Run
    from browsergate.scraping.extraction import Job
    from browsergate.tools.data_output import DataOutput
    from browsergate.tools.services import Services

_MAX_SITES = 100


class Extract(ReadArguments):
    urls: list[str] = Field(description="Pages; https://site/* crawls the site")
    prompt: str = Field("", description="What to extract")
    wanted: Annotated[Any, WithJsonSchema({})] = Field(None, alias="schema", description="JSON Schema of the result")
    per_site: bool = Field(False, description="One result for each site")
    max_pages: int = Field(30, ge=1, description="For each crawl")

    def first_url(self) -> Url | None:
        return Url.parse(self.urls[0]) if self.urls else None

    def is_long_read(self) -> bool:
        return self.escalate_to != "agent" and (self.per_site or any("*" in url for url in self.urls))

    def addresses(self) -> list[str]:
        return self.urls


async def extract(arguments: Extract, run: Run, services: Services) -> None:
    from browsergate.extract import Target
    from browsergate.scraping.agent_rung import AgentRung
    from browsergate.scraping.extraction import Job, Source, by_site
    from browsergate.tools.data_output import DataOutput

    if not arguments.urls:
        raise InvalidInput("urls is empty. Give a page, or https://site/* to crawl a site.")
    if not arguments.prompt.strip() and not arguments.wanted:
        raise InvalidInput("give a schema, a prompt, or both, to say what to extract.")
    output = DataOutput(run, arguments.file_name, services.files_url, per_site=arguments.per_site)
    target = Target.parse(arguments.wanted, arguments.prompt)
    sources = [Source.parse(url) for url in arguments.urls]
    read_options = arguments.read_options()
    groups = by_site(sources) if arguments.per_site else [sources]
    if len(groups) > _MAX_SITES:
        raise TooLarge(f"perSite takes at most {_MAX_SITES} sites, since each has a budget of its own.")
    top_rung = None
    if arguments.escalate_to == "agent":
        top_rung = AgentRung(lambda: services.sessions, lambda: services.vault, read_options)
    jobs = [Job(services.ladder, run.branch(), target, read_options, arguments.max_pages, top_rung) for _ in groups]
    async with visit(arguments, [source.url for source in sources], run, services):
        results = await run_all(job.run(group) for job, group in zip(jobs, groups, strict=True))
    if not arguments.per_site:
        jobs[0].tally.report(run)
        await _emit(run, output, results[0].data, {"": results[0]})
        return
    rows = [_row(group[0].url, job, result) for group, job, result in zip(groups, jobs, results, strict=True)]
    sum((job.tally for job in jobs[1:]), jobs[0].tally).report(run)
    by_pointer = {f"/{number}/data": result for number, result in enumerate(results) if "data" in rows[number]}
    await _emit(run, output, rows, by_pointer)


def _row(url: Url, job: Job, result: Extraction) -> dict[str, Any]:
    failure = job.tally.failure
    return {"url": url.href, "error": failure.text} if failure else {"url": url.href, "data": result.data}


async def _emit(run: Run, output: DataOutput, data: object, results: dict[str, Extraction]) -> None:
    """`results` is keyed by the pointer at which each one's data stands."""
    evidence: dict[str, dict[str, str]] = {}
    missing = []
    run.scope.on_emit()
    for root, result in results.items():
        # The hash is that of the text as stored, which is after known secrets are taken out.
        stored = {
            sha256: await run.keep(run.scope.redactor.scrub(text).encode(errors="replace"), "text/plain")
            for sha256, text in result.texts.items()
        }
        evidence |= {root + at: asdict(each) | {"sha256": stored[each.sha256]} for at, each in result.evidence.items()}
        missing += [asdict(each) | {"pointer": root + each.pointer} for each in result.missing]
    # Quotes stay out of the audit log, since text read with a profile is stored encrypted.
    for pointer, each in evidence.items():
        run.record("evidence", pointer=pointer, url=each["url"], sha256=each["sha256"])
    proof = {"evidence": evidence, "missing": missing}
    run.record("extracted", sha256=await run.keep(_scrubbed(run, {"data": data, **proof}), "application/json"))
    await output.deliver(data, proof)
    problems = [
        f"{root}: {problem}" if root else problem for root, result in results.items() for problem in result.problems
    ]
    run.trail.meta["valid"] = not problems
    if missing:
        pointers = ", ".join(each["pointer"] or "the answer" for each in missing[:10])
        run.note(f"Not found: {pointers}. The best passages for each are in the second block.")
    if problems:
        run.note(f"The data does not yet satisfy the schema: {'; '.join(problems[:5])}")
    run.note(UNTRUSTED)


def _scrubbed(run: Run, value: object) -> bytes:
    return run.scope.redactor.scrub(Block.json(value, pretty=False).text).encode(errors="replace")


EXTRACT = Tool(
    "extract_structured_data",
    "Fill a JSON Schema from pages or whole sites. Returns the data, then each value's URL and quote, and the best "
    "passages for what was not found.",
    Extract,
    extract,
    read_only=True,
)
