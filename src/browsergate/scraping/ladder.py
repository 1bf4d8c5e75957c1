"""Reading one page the cheapest way that works: HTTP first, and Chromium only when the page needs it."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable
from typing import TYPE_CHECKING

from browsergate.backends.routing import RoutedClient
from browsergate.content import Page
from browsergate.egress.http_client import ACCEPT_HTML, Response
from browsergate.errors import FetchFailed, GateError, PolicyDenied, RenderFailed
from browsergate.policy.urls import Url
from browsergate.runs.run import Run
from browsergate.scraping import checkpoints
from browsergate.scraping.block_detection import obstacle
from browsergate.scraping.conversion_pool import convert
from browsergate.scraping.fetch import CrawlPolicy, fetch
from browsergate.scraping.hosted_job import read_by_job
from browsergate.scraping.page_read import PageRead, ReadOptions
from browsergate.scraping.throttle import HostThrottle

if TYPE_CHECKING:
    from browsergate.browser.browsers import Browsers

_ACCEPT_MARKDOWN = "text/markdown,text/html;q=0.9,*/*;q=0.8"
_MAX_FORWARDS = 5
_RESPONSIVE = re.compile(r"@media|stylesheet|matchMedia|innerWidth", re.IGNORECASE)


class Ladder:
    def __init__(self, http: RoutedClient, browsers: Callable[[], Browsers]) -> None:
        self.http = http
        self.paces: defaultdict[str, HostThrottle] = defaultdict(HostThrottle)
        self._browsers = browsers

    async def read(
        self, run: Run, url: Url, read_options: ReadOptions, crawl_policy: CrawlPolicy | None = None
    ) -> PageRead:
        run.spend.take("pages")
        if run.resumed and (reading := await checkpoints.recall(run, url)):
            run.climb(reading.rung)
            run.record("page", url=reading.page.url, rung=reading.rung, reason=reading.reason, recalled=True)
            return reading
        try:
            reading = await self._climb(run, url, read_options, crawl_policy)
        except GateError as error:
            run.record("page", url=url.href, error=error.text)
            raise
        run.record("page", url=reading.page.url, rung=reading.rung, reason=reading.reason)
        if run.durable:
            await checkpoints.note(run, url, reading)
        return reading

    async def _climb(self, run: Run, url: Url, read_options: ReadOptions, crawl_policy: CrawlPolicy | None) -> PageRead:
        if reading := await read_by_job(self.http.backends, run, url, read_options, crawl_policy):
            return reading
        response, page = await self._fetch(run, url, read_options, crawl_policy)
        failure = obstacle(page, response.status, response.headers.get("Retry-After"))
        reason = _render_reason(run, page, response.status, read_options)
        if reason and read_options.may_render:
            try:
                return await self._render(run, response, read_options, reason)
            except RenderFailed:
                if failure is None or response.status < 300:
                    raise
        if failure and not (page.wall and page.wall.kind == "consent"):
            raise failure
        return PageRead(page, "fetch", reason)

    async def _fetch(
        self, run: Run, url: Url, read_options: ReadOptions, crawl_policy: CrawlPolicy | None
    ) -> tuple[Response, Page]:
        run.climb("fetch")
        accept = _ACCEPT_MARKDOWN if read_options.markdown_only else ACCEPT_HTML
        for _ in range(_MAX_FORWARDS):
            response = await fetch(self.http, run, url, crawl_policy, accept)
            address, status = response.url.href, response.status
            try:
                page = await convert(
                    response.body,
                    address,
                    response.content_type,
                    whole=read_options.whole,
                    links=read_options.links,
                    status=status,
                )
            except FetchFailed:
                if status < 300:
                    raise
                page = Page(address, "", "")
            if not page.forward or page.forward == address:
                return response, page
            url = Url.parse(page.forward)
            if crawl_policy and crawl_policy.before_redirect:
                await crawl_policy.before_redirect(url)
        raise FetchFailed(f"{url} is still forwarding after {_MAX_FORWARDS} pages: the site has a redirect loop.")

    async def _render(self, run: Run, response: Response, read_options: ReadOptions, reason: str) -> PageRead:
        run.climb("render")
        rendered = await self._browsers().render(
            run,
            response.url,
            accept_cookies=read_options.accept_cookies,
            screenshot=read_options.screenshot,
            fetched=response if response.status < 300 else None,
        )
        address, status = rendered.url.href, rendered.status
        page = await convert(
            rendered.html,
            address,
            "text/html",
            whole=read_options.whole,
            links=read_options.links,
            rendered=True,
            status=status,
        )
        if failure := obstacle(page, status):
            raise failure
        if (page.render_reason or not page.markdown.strip()) and run.scope.blocked:
            hosts, decision = ", ".join(list(run.scope.blocked)[:10]), next(iter(run.scope.blocked.values()))
            raise PolicyDenied(f"{address} stayed empty, and these hosts were blocked: {hosts}. {decision.remedy}")
        if page.render_reason:
            run.note(f"{address} may be incomplete: even in a browser, {page.render_reason}.")
        account = f"{reason}; consent {rendered.consent}" if rendered.consent else reason
        return PageRead(page, "render", account, rendered.screenshot)


def _render_reason(run: Run, page: Page, status: int, read_options: ReadOptions) -> str | None:
    if status == 403 or (page.wall and page.wall.kind == "bot" and status != 429):
        return "the site refused a plain HTTP client"
    if status >= 300 or not page.html:
        return None
    if page.render_reason:
        return page.render_reason
    if page.wall:
        return "a consent wall" if page.wall.kind == "consent" else None
    if read_options.screenshot:
        return "a screenshot was asked for"
    if run.scope.device.mobile and _RESPONSIVE.search(page.html):
        return "only a browser can tell what a phone shows"
    return None
