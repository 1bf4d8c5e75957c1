"""The Runs page, which searches past runs and exports them as CSV."""

import csv
import io
import math
from datetime import UTC, datetime
from urllib.parse import urlencode

from starlette.responses import Response

from browsergate.approvals.questions import one_line
from browsergate.console.request import ConsoleRequest, page
from browsergate.console.templating import download, moment
from browsergate.errors import BY_CODE, InvalidInput
from browsergate.policy.grants import TOOL_NAMES
from browsergate.spreadsheet import as_text
from browsergate.store import run_history

_FIELDS = ("who", "tool", "domain", "outcome", "since", "until", "id")
_OUTCOMES = ("ok", "running", "cancelled", run_history.FAILED, *sorted(BY_CODE))
_PAGE = 50
_MAX_EXPORTED = 10_000


@page("/runs")
async def search(visit: ConsoleRequest) -> Response:
    found = await run_history.search(visit.store, _filter(visit), _PAGE + 1)
    asked = {name: visit[name] for name in _FIELDS if visit[name]}
    return await visit.render(
        "runs.html",
        runs=found[:_PAGE],
        query=urlencode(asked),
        older=urlencode(asked | {"older": found[_PAGE - 1].started}) if len(found) > _PAGE else None,
        tools=TOOL_NAMES,
        outcomes=_OUTCOMES,
    )


@page("/runs.csv")
async def spreadsheet(visit: ConsoleRequest) -> Response:
    text = io.StringIO()
    table = csv.writer(text, quoting=csv.QUOTE_ALL)
    table.writerow(run_history.PastRun.__dataclass_fields__)
    for run in await run_history.search(visit.store, _filter(visit), _MAX_EXPORTED):
        times = {"started": moment(run.started), "ended": run.ended and moment(run.ended)}
        table.writerow(map(_cell, (vars(run) | times).values()))
    return download(text.getvalue(), "runs.csv", "text/csv")


def _cell(value: object) -> object:
    return as_text(one_line(value)) if isinstance(value, str) else value


def _filter(visit: ConsoleRequest) -> run_history.RunFilter:
    is_session = visit["id"].startswith("s_")
    return run_history.RunFilter(
        id=None if is_session else visit["id"],
        session=visit["id"] if is_session else None,
        owner=visit["who"],
        tenant=visit.tenant,
        tool=visit["tool"],
        site=visit["domain"],
        outcome=visit["outcome"],
        since=_time(visit["since"]),
        before=_cursor(visit["older"]) if visit["older"] else _time(visit["until"]),
    )


def _time(text: str) -> float | None:
    if not text:
        return None
    try:
        given = datetime.fromisoformat(text)
        return given.replace(tzinfo=given.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        raise InvalidInput("a time is written like 2030-01-31T09:00, in UTC.") from None


def _cursor(text: str) -> float:
    try:
        if math.isfinite(seconds := float(text)):
            return seconds
    except ValueError:
        pass
    raise InvalidInput("that link to older runs is damaged. Search again.")


ROUTES = search, spreadsheet
