"""Reads one page the cheapest way that works: HTTP first, and Chromium only when the page or its site needs it."""

from __future__ import annotations

import asyncio
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from cachetools import LRUCache

from browsergate.content import Page, script_render_reason
from browsergate.egress.challenges import challenge_of
from browsergate.egress.http_client import ACCEPT_HTML, ClientRejected, HttpClient, Response, Unanswered
from browsergate.errors import FetchFailed, GateError, PolicyDenied, RenderFailed
from browsergate.policy.urls import Site, Url
from browsergate.runs.request_checks import listed, note_addresses
from browsergate.runs.run import Run
from browsergate.scraping import checkpoints
from browsergate.scraping.assets import Assets
from browsergate.scraping.block_detection import obstacle
from browsergate.scraping.conversion_pool import convert
from browsergate.scraping.escalation import CHALLENGED, REFUSED, is_app_view, is_rate_limit, render_reason
from browsergate.scraping.fetch import CrawlPolicy, clear_hop, fetch, turn
from browsergate.scraping.fetched_page import convert_response
from browsergate.scraping.hosted_job import read_by_job
from browsergate.scraping.page_read import PageRead, ReadOptions
from browsergate.scraping.refusing_sites import RefusingSites
from browsergate.scraping.request_gate import clear_address
from browsergate.scraping.throttle import HostThrottle, retry_after

if TYPE_CHECKING:
    from browsergate.backends.routing import Backends
    from browsergate.browser.browsers import Browsers
    from browsergate.browser.render.job import Rendered

_ACCEPT_MARKDOWN = "text/markdown,text/html;q=0.9,*/*;q=0.8"
_MAX_FORWARDS = 5
_MAX_SITES = 10_000
# A site that kept a plain client waiting gets only this long to answer a browser.
_SECOND_WAIT_SECONDS = 12
# A browser would download these, or show them in a viewer.
_DOCUMENT = re.compile(r"\.(?:pdf|docx|xlsx|pptx|csv|tsv|json|xml|txt|md|png|jpe?g|gif|webp)$", re.IGNORECASE)


class Ladder:
    """What all reads share: the clients, each host's throttle, and which sites answer only a browser."""

    def __init__(self, http: HttpClient, backends: Backends, browsers: Callable[[], Browsers]) -> None:
        self.http, self.backends, self.browsers = http, backends, browsers
        self.assets = Assets(http)
        self.refusing = RefusingSites()
        self._throttles: LRUCache[str, HostThrottle] = LRUCache(_MAX_SITES)

    def throttle(self, site: Site) -> HostThrottle:
        if (name := str(site)) not in self._throttles:
            self._throttles[name] = HostThrottle()
        return self._throttles[name]

    async def read(
        self, run: Run, url: Url, read_options: ReadOptions, crawl_policy: CrawlPolicy | None = None
    ) -> PageRead:
        run.spend.take("pages")
        if run.resumed and (reading := await checkpoints.load(run, url)):
            sheets, _ = await self.assets.style_sheets(run, reading.page.style_sheets)
            run.climb(reading.rung)
            run.record("page", url=reading.page.url, rung=reading.rung, reason=reading.reason, recalled=True)
            return replace(reading, page=replace(reading.page, style_sheets=sheets))
        try:
            if await clear_address(self.http, run, url, crawling=crawl_policy is not None):
                read_options = replace(read_options, may_render=False, must_render=False, once=True)
            reading = await _Climb(self, run, url, read_options, crawl_policy).result()
        except GateError as error:
            run.record("page", url=url.href, error=error.text)
            raise
        run.record("page", url=reading.page.url, rung=reading.rung, reason=reading.reason)
        # A crawl has the links of every page for its own use, and shows only those in the text.
        links = () if crawl_policy else (link.url for link in reading.page.links)
        note_addresses(run, " ".join([url.href, reading.page.url, reading.page.markdown, *links]), supplied=url.href)
        if run.durable:
            await checkpoints.save(run, url, reading)
        return reading


@dataclass(frozen=True)
class _Climb:
    """The reading of one page."""

    ladder: Ladder
    run: Run
    url: Url
    options: ReadOptions
    crawl_policy: CrawlPolicy | None

    async def result(self) -> PageRead:
        run, url, options = self.run, self.url, self.options
        if run.scope.is_remote and (
            reading := await read_by_job(self.ladder.backends, run, url, options, self.crawl_policy)
        ):
            return reading
        remembered = self.ladder.refusing.reason(run, url) if options.may_render else None
        if not (options.must_render or remembered) or _DOCUMENT.search(url.path):
            return await self._from_fetch()
        reason = f"{remembered} before" if remembered else "startAt asks for it"
        try:
            return await self._render(url, reason)
        except RenderFailed as failure:
            # It may be a download after all, which only plain HTTP can read.
            with suppress(FetchFailed):
                reading = await replace(self, options=replace(options, may_render=False))._from_fetch()
                if not reading.page.html or not (options.must_render or reading.reason):
                    return reading
            raise failure

    async def _from_fetch(self) -> PageRead:
        try:
            response, page = await self._fetch()
        except ClientRejected as failure:
            return await self._after_rejection(failure)
        failure_of_page = obstacle(page, response.status, response.headers)
        reason = render_reason(page, response, self.options, mobile=self.run.scope.device.mobile)
        if not reason and self.options.must_render and page.html and not failure_of_page:
            reason = "startAt asks for it"
        if reason and self.options.may_render:
            try:
                if reason in (REFUSED, CHALLENGED):
                    return await self._render_refused(response.url, reason)
                return await self._render(response.url, reason, response, page)
            except RenderFailed:
                if failure_of_page is None or (response.status < 300 and reason != CHALLENGED):
                    raise
        if failure_of_page and not (page.wall and page.wall.kind == "consent"):
            raise failure_of_page
        return PageRead(page, "fetch", reason) if reason else await self._check_values(response, page)

    async def _check_values(self, response: Response, page: Page) -> PageRead:
        """Renders a page that looks whole if one of its scripts may replace a value, such as its price."""
        reason = script_render_reason(page, await self.ladder.assets.scripts(self.run, page.scripts_to_check))
        if not (reason and self.options.may_render):
            return PageRead(page, "fetch", reason)
        try:
            return await self._render(response.url, reason, response)
        except RenderFailed as failure:
            note = f"A value may be out of date: {reason}, and the browser failed ({failure.text})"
            return PageRead(page, "fetch", notes=(note,))

    async def _after_rejection(self, failure: ClientRejected) -> PageRead:
        """Tries the browser where HTTP gave no answer. If that fails too, the first failure stands."""
        was_silent = isinstance(failure, Unanswered)
        # A site that answers other plain requests is only slow.
        if self.options.may_render and not (
            was_silent and self.crawl_policy and self.crawl_policy.throttle.has_answered
        ):
            with suppress(RenderFailed, FetchFailed, TimeoutError):
                async with asyncio.timeout(_SECOND_WAIT_SECONDS if was_silent else None):
                    return await self._render_refused(self.url, REFUSED)
        raise failure

    async def _fetch(self) -> tuple[Response, Page]:
        self.run.climb("fetch")
        url, accept = self.url, _ACCEPT_MARKDOWN if self.options.markdown_only else ACCEPT_HTML
        once = self.options.once
        for _ in range(_MAX_FORWARDS):
            response = await fetch(self.ladder.http, self.run, url, self.crawl_policy, accept, once=once)
            page = await convert_response(self.ladder.assets, self.run, response, self.options)
            if not page.forward or page.forward == page.url or challenge_of(response.status, response.headers):
                return response, page
            url = Url.parse(page.forward)
            once = await clear_hop(self.ladder.http, self.run, url, self.crawl_policy)
        raise FetchFailed(f"{url} is still forwarding after {_MAX_FORWARDS} pages: the site has a redirect loop.")

    async def _render_refused(self, url: Url, reason: str) -> PageRead:
        reading = await self._render(url, reason)
        self.ladder.refusing.remember(self.run, url, reason)
        return reading

    async def _render(
        self, url: Url, reason: str, fetched: Response | None = None, shell: Page | None = None
    ) -> PageRead:
        """`fetched` is the answer to hand to the browser, and `shell` its conversion. Without it, the browser asks."""
        run, options = self.run, self.options
        rendered = await self._load(url, fetched, challenge=reason.startswith(CHALLENGED))
        address, status, notes = rendered.url.href, rendered.status, list(rendered.notes)
        page = await convert(rendered.html, address, "text/html", options, status, rendered=True)
        if status == 404 and shell and is_app_view(shell, page):
            status = 200
            notes.append("The server answered HTTP 404, and the site's app then drew this page.")
        page = replace(page, wall=challenge_of(status, rendered.headers) or page.wall)
        if failure := obstacle(page, status, rendered.headers):
            raise failure
        if (page.render_reason or not page.markdown.strip()) and run.scope.blocked:
            hosts, decision = ", ".join(list(run.scope.blocked)[:10]), next(iter(run.scope.blocked.values()))
            raise PolicyDenied(f"{address} stayed empty, and these hosts were blocked: {hosts}. {decision.remedy}")
        if page.render_reason:
            notes.append(f"The page may be incomplete: even in a browser, {page.render_reason}.")
        if rendered.unsent:
            page = replace(page, unsent=rendered.unsent)
            notes.append(
                f"The page may be wrong or incomplete, since reading never writes and it asked for "
                f"{listed(rendered.unsent)}. Open it with browser_open, where a person can say that this only reads."
            )
        account = f"{reason}; consent {rendered.consent}" if rendered.consent else reason
        return PageRead(page, "render", account, rendered.screenshot, tuple(notes))

    async def _load(self, url: Url, fetched: Response | None, *, challenge: bool) -> Rendered:
        run, options, policy = self.run, self.options, self.crawl_policy
        before_navigation = policy.before_navigation if policy else None
        run.climb("render")
        async with turn(run, None if fetched else policy):
            rendered = await self.ladder.browsers().render(
                run,
                url,
                accept_cookies=options.accept_cookies,
                screenshot=options.screenshot,
                fetched=fetched,
                challenge=challenge,
                before_navigation=before_navigation,
            )
        if policy and is_rate_limit(rendered.status, rendered.headers):
            policy.throttle.objected(run, retry_after(rendered.headers["Retry-After"]) or 0)
        if rendered.headers.get("Content-Type", "").startswith(("application/pdf", "image/")):
            raise RenderFailed(f"{rendered.url} is a file, which a browser only shows in a viewer. Leave out startAt.")
        return rendered
