"""The first rung: one GET, retried with backoff where that may help."""

import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type, retry_if_result

from browsergate.egress.challenges import challenge_of
from browsergate.egress.http_client import ACCEPT_HTML, HttpClient, Response, Unreachable
from browsergate.policy.urls import Url
from browsergate.runs.run import Run
from browsergate.scraping.request_gate import clear_address
from browsergate.scraping.throttle import MAX_PAUSE_SECONDS, HostThrottle, retry_after
from browsergate.tasks import last_result

_OBJECTIONS = (429, 503)
_TRANSIENT_STATUSES = (*_OBJECTIONS, 502, 504)
_FIRST_PAUSE_SECONDS = 0.1


@dataclass(frozen=True)
class CrawlPolicy:
    """What a crawl owes a site, beyond what a single read does."""

    throttle: HostThrottle
    # The least time between two requests.
    delay: float = 0
    # Raises for a redirect that must not be followed.
    before_redirect: Callable[[Url], Awaitable[None]] | None = None
    # The same for a page that moves by script in the browser.
    before_navigation: Callable[[Url], Awaitable[None]] | None = None


def turn(run: Run, crawl_policy: CrawlPolicy | None) -> AbstractAsyncContextManager[None]:
    """Waits until the site may be sent a request. A single read does not wait."""
    return crawl_policy.throttle.turn(run, crawl_policy.delay) if crawl_policy else nullcontext()


async def clear_hop(http: HttpClient, run: Run, url: Url, crawl_policy: CrawlPolicy | None) -> bool:
    """Raises for a redirect that must not be followed. True if it has been cleared as a write."""
    if crawl_policy and crawl_policy.before_redirect:
        await crawl_policy.before_redirect(url)
    return await clear_address(http, run, url, crawling=crawl_policy is not None)


async def fetch(
    http: HttpClient,
    run: Run,
    url: Url,
    crawl_policy: CrawlPolicy | None = None,
    accept: str = ACCEPT_HTML,
    headers: Mapping[str, str] | None = None,
    *,
    once: bool = False,
) -> Response:
    """Returns the last answer, whatever its status. With `once`, or after a redirect to a write, nothing is retried."""

    async def before_redirect(target: Url) -> None:
        nonlocal once
        once |= await clear_hop(http, run, target, crawl_policy)

    async def attempt() -> Response:
        async with turn(run, crawl_policy):
            started = time.monotonic()
            response = await http.get(run.scope, url, headers=headers, accept=accept, before_redirect=before_redirect)
        if crawl_policy and not _is_transient(response):
            crawl_policy.throttle.answered(time.monotonic() - started)
        elif crawl_policy and response.status in _OBJECTIONS:
            crawl_policy.throttle.objected(run, _asked_pause(response) or _FIRST_PAUSE_SECONDS)
        return response

    def gives_up(state: RetryCallState) -> bool:
        longest = min(MAX_PAUSE_SECONDS, run.spend.seconds_left)
        return once or state.attempt_number > run.permit.budget.retries or state.upcoming_sleep > longest

    retrying = AsyncRetrying(
        retry=retry_if_exception_type(Unreachable) | retry_if_result(_is_transient),
        wait=_pause,
        stop=gives_up,
        before_sleep=lambda state: run.record("retry", url=url.href, after_seconds=state.upcoming_sleep),
        retry_error_callback=last_result,
    )
    return await retrying(attempt)


def _is_transient(response: Response) -> bool:
    """A challenge may come with the status of a rate limit, but no wait gets past it."""
    return response.status in _TRANSIENT_STATUSES and not challenge_of(response.status, response.headers)


def _asked_pause(response: Response) -> float | None:
    return retry_after(response.headers.get("Retry-After"))


def _pause(state: RetryCallState) -> float:
    asked = _asked_pause(state.outcome.result()) if state.outcome and not state.outcome.failed else None
    return asked or min(_FIRST_PAUSE_SECONDS * 2.0 ** (state.attempt_number - 1), MAX_PAUSE_SECONDS)
