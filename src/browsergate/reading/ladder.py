"""Reading one page the cheapest way that works: HTTP first, and Chromium only when the page needs it."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable
from typing import TYPE_CHECKING

from browsergate.content import Page
from browsergate.egress.client import ACCEPT_HTML, Response
from browsergate.errors import FetchFailed, GateError, PolicyDenied, RenderFailed
from browsergate.hosted.backends import RoutedClient
from browsergate.policy.urls import Url
from browsergate.reading import journal
from browsergate.reading.converting import convert
from browsergate.reading.fetching import Manners, fetch
from browsergate.reading.hosted_job import read_by_job
from browsergate.reading.obstacles import obstacle
from browsergate.reading.politeness import HostPace
from browsergate.reading.reading import Reading, Wish
from browsergate.runs.run import Run

if TYPE_CHECKING:
    from browsergate.browser.browsers import Browsers

_ACCEPT_MARKDOWN = "text/markdown,text/html;q=0.9,*/*;q=0.8"
_MOST_FORWARDS = 5
_RESPONSIVE = re.compile(r"@media|stylesheet|matchMedia|innerWidth", re.IGNORECASE)


class Ladder:
    def __init__(self, http: RoutedClient, browsers: Callable[[], Browsers]) -> None:
        self.http = http
        self.paces: defaultdict[str, HostPace] = defaultdict(HostPace)
        self._browsers = browsers

    async def read(self, run: Run, url: Url, wish: Wish, manners: Manners | None = None) -> Reading:
        run.spend.take("pages")
        if run.resumed and (reading := await journal.recall(run, url)):
            run.climb(reading.rung)
            run.record("page", url=reading.page.url, rung=reading.rung, reason=reading.reason, recalled=True)
            return reading
        try:
            reading = await self._climb(run, url, wish, manners)
        except GateError as error:
            run.record("page", url=url.href, error=error.text)
            raise
        run.record("page", url=reading.page.url, rung=reading.rung, reason=reading.reason)
        if run.durable:
            await journal.note(run, url, reading)
        return reading

    async def _climb(self, run: Run, url: Url, wish: Wish, manners: Manners | None) -> Reading:
        if reading := await read_by_job(self.http.backends, run, url, wish, manners):
            return reading
        response, page = await self._fetch(run, url, wish, manners)
        failure = obstacle(page, response.status, response.headers.get("Retry-After"))
        reason = _render_reason(run, page, response.status, wish)
        if reason and wish.may_render:
            try:
                return await self._render(run, response, wish, reason)
            except RenderFailed:
                if failure is None or response.status < 300:
                    raise
        if failure and not (page.wall and page.wall.kind == "consent"):
            raise failure
        return Reading(page, "fetch", reason)

    async def _fetch(self, run: Run, url: Url, wish: Wish, manners: Manners | None) -> tuple[Response, Page]:
        run.climb("fetch")
        accept = _ACCEPT_MARKDOWN if wish.markdown_only else ACCEPT_HTML
        for _ in range(_MOST_FORWARDS):
            response = await fetch(self.http, run, url, manners, accept)
            address, status = response.url.href, response.status
            try:
                page = await convert(
                    response.body, address, response.content_type, whole=wish.whole, links=wish.links, status=status
                )
            except FetchFailed:
                if status < 300:
                    raise
                page = Page(address, "", "")
            if not page.forward or page.forward == address:
                return response, page
            url = Url.parse(page.forward)
            if manners and manners.before_redirect:
                await manners.before_redirect(url)
        raise FetchFailed(f"{url} is still forwarding after {_MOST_FORWARDS} pages: the site has a redirect loop.")

    async def _render(self, run: Run, response: Response, wish: Wish, reason: str) -> Reading:
        run.climb("render")
        rendered = await self._browsers().render(
            run,
            response.url,
            accept_cookies=wish.accept_cookies,
            screenshot=wish.screenshot,
            fetched=response if response.status < 300 else None,
        )
        address, status = rendered.url.href, rendered.status
        page = await convert(
            rendered.html, address, "text/html", whole=wish.whole, links=wish.links, rendered=True, status=status
        )
        if failure := obstacle(page, status):
            raise failure
        if (page.render_reason or not page.markdown.strip()) and run.scope.blocked:
            hosts, decision = ", ".join(list(run.scope.blocked)[:10]), next(iter(run.scope.blocked.values()))
            raise PolicyDenied(f"{address} stayed empty, and these hosts were blocked: {hosts}. {decision.remedy}")
        if page.render_reason:
            run.note(f"{address} may be incomplete: even in a browser, {page.render_reason}.")
        account = f"{reason}; consent {rendered.consent}" if rendered.consent else reason
        return Reading(page, "render", account, rendered.screenshot)


def _render_reason(run: Run, page: Page, status: int, wish: Wish) -> str | None:
    if status == 403 or (page.wall and page.wall.kind == "bot" and status != 429):
        return "the site refused a plain HTTP client"
    if status >= 300 or not page.html:
        return None
    if page.render_reason:
        return page.render_reason
    if page.wall:
        return "a consent wall" if page.wall.kind == "consent" else None
    if wish.screenshot:
        return "a screenshot was asked for"
    if run.scope.device.mobile and _RESPONSIVE.search(page.html):
        return "only a browser can tell what a phone shows"
    return None
