"""Shows a run's evidence: its screenshots, and each extracted value's quote in the stored page."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from starlette.responses import Response

from browsergate import pointers
from browsergate.console.request import ConsoleRequest, page
from browsergate.errors import BackendFailed, NotFound
from browsergate.store import artifacts, run_history

_MAX_VALUES = 300
_AROUND = 100_000


@dataclass(frozen=True)
class ExtractedValue:
    # The hash of the extraction that it is part of.
    extraction: str
    pointer: str
    value: object
    url: str
    quote: str
    # Of the page's text.
    sha256: str
    # Where the quote starts in that text. Runs stored by earlier releases have none.
    offset: int | None = None


@dataclass(frozen=True)
class ExtractedValues:
    found: list[ExtractedValue]
    more: int
    missing: list[str]
    # Some are no longer kept, or are not for this visitor.
    withheld: bool


async def extracted_values(
    visit: ConsoleRequest, run: run_history.PastRun, entries: Sequence[Mapping[str, Any]]
) -> ExtractedValues:
    events = (event for entry in entries for event in entry.get("events", ()))
    found: list[ExtractedValue] = []
    missing, withheld = [], False
    for sha256 in dict.fromkeys(event["sha256"] for event in events if event["event"] == "extracted"):
        try:
            extraction = json.loads(await open_artifact(visit, run, sha256, "application/json"))
        except (NotFound, ValueError):
            withheld = True
            continue
        except BackendFailed:
            # It was changed, which the top of the run's page reports.
            continue
        found += (_value(sha256, extraction, pointer) for pointer in extraction["evidence"])
        missing += [each["pointer"] for each in extraction["missing"]]
    return ExtractedValues(found[:_MAX_VALUES], max(len(found) - _MAX_VALUES, 0), missing, withheld)


@page("/runs/{run}/pictures/{sha256}")
async def picture(visit: ConsoleRequest) -> Response:
    return Response(
        await open_artifact(visit, await visit.run(), visit["sha256"], "image/jpeg"), media_type="image/jpeg"
    )


@page("/runs/{run}/evidence/{sha256}")
async def quote(visit: ConsoleRequest) -> Response:
    run, pointer = await visit.run(), visit.request.query_params.get("pointer", "")
    extraction = json.loads(await open_artifact(visit, run, visit["sha256"], "application/json"))
    if pointer not in extraction["evidence"]:
        raise NotFound("this run extracted no such value.")
    value = _value(visit["sha256"], extraction, pointer)
    body = await open_artifact(visit, run, value.sha256, "text/plain")
    text = body.decode(errors="replace")
    before, quoted, after = split_at(value.quote, text, value.offset)
    return await visit.render(
        "evidence.html",
        run=run,
        value=value,
        before=before[-_AROUND:],
        quoted=quoted,
        after=after[:_AROUND],
        cut=max(len(before), len(after)) > _AROUND,
    )


def split_at(quote: str, text: str, offset: int | None = None) -> tuple[str, str, str]:
    """Splits the text around the quote: at its offset, else where it is a whole line, else where it is whole words."""
    if offset is not None and text.startswith(quote, offset):
        return text[:offset], quote, text[offset + len(quote) :]
    literal = re.escape(quote)
    for pattern in (rf"(?m)^{literal}$", rf"(?<!\w)(?<!\d[.,]){literal}(?!\w|[.,]\d)", literal):
        if found := re.search(pattern, text):
            return text[: found.start()], found[0], text[found.end() :]
    return "", "", text


async def open_artifact(visit: ConsoleRequest, run: run_history.PastRun, sha256: str, media_type: str) -> bytes:
    kept = await visit.may_open(run.owner, run.id, sha256) and await artifacts.load(visit.store, run.id, sha256)
    if not kept or kept[1] != media_type:
        raise NotFound("that is no longer kept, or was read while signed in and is only for its owner and approvers.")
    return kept[0]


def _value(sha256: str, extraction: Mapping[str, Any], pointer: str) -> ExtractedValue:
    value, proof = extraction["data"], extraction["evidence"][pointer]
    try:
        for name in pointers.split(pointer):
            value = value[int(name) if isinstance(value, list) else name]
    except (LookupError, TypeError, ValueError):
        value = None
    return ExtractedValue(sha256, pointer, value, proof["url"], proof["quote"], proof["sha256"], proof.get("offset"))


ROUTES = picture, quote
