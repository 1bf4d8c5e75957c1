"""Actions that only look: find, read and extract."""

import base64
import re

from browsergate.browser.actions import editing
from browsergate.browser.actions.action_context import ActionContext
from browsergate.browser.actions.host import ActionStep, EmbeddedPdf
from browsergate.browser.actions.page_text import excerpts
from browsergate.browser.actions.schema import Action

_MAX_MATCHES = 40
_MAX_EXCERPTS = 5
_LONG_LINE = 300
_MAX_PDFS = 3
_MAX_PDF_BYTES = 20_000_000
_REF = re.compile(r".*?\[ref=e\d+\]")


async def find(context: ActionContext, action: Action) -> str:
    wanted = context.quoter.quote(" ".join((action.text or "").split()))
    await context.announce(ActionStep(action, f"find {wanted}", frame_url=context.tab.url))
    # Searched in the snapshot, so that neither hidden text nor a secret can be probed for.
    lines = await context.lines(thorough=True, whole=True)
    found = matching_lines(lines, wanted[1:-1])
    if not found and any("[editor]" in line for line in lines):
        return f"No line has {wanted}. An editor draws only part of its text: use read with its ref."
    return "\n".join(found) or f"No line has {wanted}."


def matching_lines(lines: list[str], wanted: str) -> list[str]:
    """The lines that hold some text, each after the line that it is inside, and with the controls that follow it."""
    matches = [at for at, line in enumerate(lines) if wanted.lower() in line.lower()]
    parents = _parents(lines)
    shown: dict[int, str] = {}
    for at in matches[:_MAX_MATCHES]:
        following = (
            near for near in range(at + 1, min(at + 4, len(lines))) if _depth(lines[near]) >= _depth(lines[at])
        )
        neighbours = [] if _REF.match(lines[at]) else [near for near in following if _REF.match(lines[near])]
        for near in (parents[at], *neighbours):
            if near is not None:
                shown.setdefault(near, _shortened(lines[near], wanted))
        shown[at] = _shortened(lines[at], wanted)
    more = [f"({len(matches) - _MAX_MATCHES:,} more lines match)"] if len(matches) > _MAX_MATCHES else []
    return [shown[at] for at in sorted(shown)] + more


async def read(context: ActionContext, action: Action) -> str:
    if action.ref and action.action == "read":
        return await editing.read_field(context, action)
    await context.announce(ActionStep(action, action.action, frame_url=context.tab.url))
    # This also proves that the page answers, so that the host's own calls into it do not hang.
    top = await context.top()
    pdfs = []
    urls = [*await top.call("embeddedPdfs"), *context.network.framed_pdfs(context.tab.page)]
    for number, url in enumerate(dict.fromkeys(urls)):
        fetched = await top.call("fetchPdf", url, _MAX_PDF_BYTES) if number < _MAX_PDFS else {"problem": "too many"}
        body = base64.b64decode(fetched.get("base64", ""))
        pdfs.append(EmbeddedPdf(context.quoter.url(url), body, fetched.get("problem")))
    return context.quoter.redact(await context.host.read(context.tab.page, action, pdfs))


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def _parents(lines: list[str]) -> list[int | None]:
    parents: list[int | None] = []
    open_lines: list[int] = []
    for at, line in enumerate(lines):
        while open_lines and _depth(lines[open_lines[-1]]) >= _depth(line):
            open_lines.pop()
        parents.append(open_lines[-1] if open_lines else None)
        open_lines.append(at)
    return parents


def _shortened(line: str, wanted: str) -> str:
    """Of a long line, such as that of a field with a long value, gives the start and the places that match."""
    if len(line) <= _LONG_LINE:
        return line
    head = found[0] if (found := _REF.match(line)) else " " * _depth(line)
    places = excerpts(line[len(head) :], wanted)
    shown = ['"…{}…"'.format(re.sub(r'(?<!\\)"', "", each).rstrip("\\")) for each in places[:_MAX_EXCERPTS]]
    more = [f"and {len(places) - _MAX_EXCERPTS:,} more places"] if len(places) > _MAX_EXCERPTS else []
    return " ".join([head, *shown, *more]) if places or found else f'{line[:80].rstrip(chr(92))}…"'
