"""The first rung: one GET, tried again where that may help."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass

from browsergate.egress.client import ACCEPT_HTML, Client, Response, Unreachable
from browsergate.policy.urls import Url
from browsergate.reading.politeness import HostPace, retry_after
from browsergate.runs.run import Run

_OBJECTIONS = (429, 503)
_PASSING_FAULTS = (*_OBJECTIONS, 502, 504)
_FIRST_PAUSE_SECONDS = 0.1
_LONGEST_PAUSE_SECONDS = 30


@dataclass(frozen=True)
class Manners:
    """What a crawl owes a site, beyond what a single read does."""

    pace: HostPace
    delay: float = 0
    before_redirect: Callable[[Url], Awaitable[None]] | None = None


async def fetch(
    http: Client,
    run: Run,
    url: Url,
    manners: Manners | None = None,
    accept: str = ACCEPT_HTML,
    headers: Mapping[str, str] | None = None,
) -> Response:
    """Returns the last answer, whatever its status."""
    retries, pause = run.permit.budget.retries, _FIRST_PAUSE_SECONDS
    while True:
        try:
            async with manners.pace.turn(manners.delay) if manners else nullcontext():
                started = time.monotonic()
                before_redirect = manners.before_redirect if manners else None
                response = await http.get(
                    run.scope, url, headers=headers, accept=accept, before_redirect=before_redirect
                )
        except Unreachable:
            if not retries:
                raise
        else:
            if response.status not in _PASSING_FAULTS:
                if manners:
                    manners.pace.answered(time.monotonic() - started)
                return response
            pause = retry_after(response.headers.get("Retry-After")) or pause
            if manners and response.status in _OBJECTIONS:
                manners.pace.objected(pause)
            if not retries or pause > min(_LONGEST_PAUSE_SECONDS, run.spend.seconds_left):
                return response
        run.record("retry", url=url.href, after_seconds=pause)
        await asyncio.sleep(pause)
        retries, pause = retries - 1, min(pause * 2, _LONGEST_PAUSE_SECONDS)
