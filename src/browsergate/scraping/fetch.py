"""The first rung: one GET, tried again where that may help."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass

from browsergate.egress.http_client import ACCEPT_HTML, HttpClient, Response, Unreachable
from browsergate.policy.urls import Url
from browsergate.runs.run import Run
from browsergate.scraping.throttle import HostThrottle, retry_after

_OBJECTIONS = (429, 503)
_PASSING_FAULTS = (*_OBJECTIONS, 502, 504)
_FIRST_PAUSE_SECONDS = 0.1
_LONGEST_PAUSE_SECONDS = 30


@dataclass(frozen=True)
class CrawlPolicy:
    """What a crawl owes a site, beyond what a single read does."""

    pace: HostThrottle
    delay: float = 0
    before_redirect: Callable[[Url], Awaitable[None]] | None = None


async def fetch(
    http: HttpClient,
    run: Run,
    url: Url,
    crawl_policy: CrawlPolicy | None = None,
    accept: str = ACCEPT_HTML,
    headers: Mapping[str, str] | None = None,
) -> Response:
    """Returns the last answer, whatever its status."""
    retries, pause = run.permit.budget.retries, _FIRST_PAUSE_SECONDS
    while True:
        try:
            async with crawl_policy.pace.turn(crawl_policy.delay) if crawl_policy else nullcontext():
                started = time.monotonic()
                before_redirect = crawl_policy.before_redirect if crawl_policy else None
                response = await http.get(
                    run.scope, url, headers=headers, accept=accept, before_redirect=before_redirect
                )
        except Unreachable:
            if not retries:
                raise
        else:
            if response.status not in _PASSING_FAULTS:
                if crawl_policy:
                    crawl_policy.pace.answered(time.monotonic() - started)
                return response
            pause = retry_after(response.headers.get("Retry-After")) or pause
            if crawl_policy and response.status in _OBJECTIONS:
                crawl_policy.pace.objected(pause)
            if not retries or pause > min(_LONGEST_PAUSE_SECONDS, run.spend.seconds_left):
                return response
        run.record("retry", url=url.href, after_seconds=pause)
        await asyncio.sleep(pause)
        retries, pause = retries - 1, min(pause * 2, _LONGEST_PAUSE_SECONDS)
