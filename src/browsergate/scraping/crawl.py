"""A bounded crawl of one site, the most promising pages first."""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from browsergate.browser.destructive import may_act
from browsergate.errors import BackendFailed, BlockedBySite, BudgetExceeded, GateError
from browsergate.policy.urls import Url
from browsergate.runs.run import Run
from browsergate.scraping.crawl_stats import CrawlStats
from browsergate.scraping.fetch import CrawlPolicy
from browsergate.scraping.frontier import MAX_KNOWN, Frontier, QueuedLink, is_page, page_key, place, ring
from browsergate.scraping.ladder import Ladder
from browsergate.scraping.link_priority import Guide
from browsergate.scraping.page_read import PageRead, ReadOptions
from browsergate.scraping.robots import Robots
from browsergate.scraping.sitemaps import listed_pages
from browsergate.scraping.throttle import MAX_AT_ONCE


@dataclass(frozen=True)
class CrawlLimits:
    pages: int
    depth: int | None = None
    follow_links: bool = True
    sitemap: bool = True
    # A path pattern with `*`, which every page but the first must match.
    within: str = "*"


class _NotWanted(Exception):
    """A redirect led off the site, or to a page that is already taken."""


class Crawl:
    def __init__(
        self,
        ladder: Ladder,
        run: Run,
        start: Url,
        bounds: CrawlLimits,
        read_options: ReadOptions,
        guide: Guide,
        tally: CrawlStats,
    ) -> None:
        self._ladder, self._run, self._start, self._bounds, self._guide = ladder, run, start, bounds, guide
        self._read_options = replace(read_options, links=True)
        self._tally = tally
        self._frontier = Frontier()
        self._robots: dict[str, Robots] = {}
        self._places = {place(start)}
        self._offered: set[tuple[str, str]] = set()
        self._contents: set[bytes] = set()
        self._reads: dict[asyncio.Task[PageRead], QueuedLink] = {}
        self._listing: asyncio.Task[list[str]] | None = None

    async def run(self, deliver: Callable[[PageRead], Awaitable[None]]) -> None:
        """Failures go to the tally; one failed page does not end the crawl."""
        try:
            await self._begin(deliver)
            while self._launch():
                tasks = [*self._reads, *filter(None, [self._listing])]
                await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
                await self._collect(deliver)
        finally:
            self._tally.unread += len(self._frontier) + len(self._reads)
            tasks = [*self._reads, *filter(None, [self._listing])]
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def _begin(self, deliver: Callable[[PageRead], Awaitable[None]]) -> None:
        start = self._start
        try:
            self._run.spend.require("pages")
            await self._ask_robots(start)
        except GateError as error:
            self._tally.failures.append(error)
            return
        if self._bounds.sitemap and self._bounds.pages > 1 and self._bounds.depth != 0:
            robots = self._robots[start.origin]
            crawl_policy = CrawlPolicy(self._ladder.paces[str(start.site)], robots.delay)
            listing = listed_pages(
                self._ladder.http, self._run, start, robots.sitemaps, crawl_policy, self._guide.promise
            )
            self._listing = asyncio.create_task(listing)
        # The first page may move the crawl to another host, so nothing is judged against the site before it is in.
        self._start_read(QueuedLink((0, 0, 0, 0), start, "", 0))
        await asyncio.wait(self._reads)
        await self._collect(deliver)

    def _launch(self) -> bool:
        """Starts what may start now. False when the crawl is over."""
        room = self._bounds.pages - len(self._contents)
        # The host's pace bounds requests. Unless order matters, more are fetched while others are being converted.
        at_once = MAX_AT_ONCE if self._guide.strong else 3 * MAX_AT_ONCE
        while len(self._reads) < min(at_once, room) and (lead := self._frontier.best()):
            if not self._guide.wants(lead.url.href, lead.text):
                self._frontier.take(lead.url)
                self._tally.unread += 1
                continue
            # A weak lead waits for the strong ones under way, and for the sitemap: they may make it needless.
            ahead = [each.promise for each in self._reads.values()] + [self._guide.strong if self._listing else 0]
            if lead.promise < max(ahead) / 2:
                break
            # So does a far one for those nearer, whose links may use up the pages that are left.
            if not lead.promise and any(each.ring < lead.ring for each in self._reads.values()):
                break
            try:
                self._run.spend.require("pages")
            except BudgetExceeded as error:
                self._tally.stopped = error
                return bool(self._reads)
            self._start_read(lead)
        return bool(self._reads or (self._listing and room > 0))

    def _start_read(self, lead: QueuedLink) -> None:
        self._frontier.take(lead.url)
        self._reads[asyncio.create_task(self._read(lead))] = lead

    async def _read(self, lead: QueuedLink) -> PageRead:
        hops = {page_key(lead.url)}

        async def before_redirect(url: Url) -> None:
            self._run.scope.check(url.site)
            fresh = self._frontier.take(url) or page_key(url) in hops
            if lead.depth and not (fresh and place(url) in self._places):
                raise _NotWanted
            hops.add(page_key(url))
            await self._ask_robots(url)

        robots = await self._ask_robots(lead.url)
        crawl_policy = CrawlPolicy(self._ladder.paces[str(lead.url.site)], robots.delay, before_redirect)
        return await self._ladder.read(self._run, lead.url, self._read_options, crawl_policy)

    async def _ask_robots(self, url: Url) -> Robots:
        if url.origin not in self._robots:
            self._robots[url.origin] = await Robots.of(self._ladder.http, self._run, url)
        if not self._robots[url.origin].allows(url):
            raise BlockedBySite(f"robots.txt forbids crawling {url}. scrape_webpage reads a single page.")
        return self._robots[url.origin]

    async def _collect(self, deliver: Callable[[PageRead], Awaitable[None]]) -> None:
        for task in [task for task in self._reads if task.done()]:
            lead = self._reads.pop(task)
            try:
                reading = task.result()
            except _NotWanted:
                continue
            except BudgetExceeded as error:
                self._tally.stopped = error
            except BackendFailed:
                raise
            except GateError as error:
                self._tally.failures.append(error)
            else:
                await self._accept(lead, reading, deliver)
        if self._listing and self._listing.done():
            listed, self._listing = self._listing.result(), None
            for number, address in enumerate(listed):
                self._offer(address, "", depth=1, listed=True)
                if number % 500 == 499:
                    await asyncio.sleep(0)

    async def _accept(
        self, lead: QueuedLink, reading: PageRead, deliver: Callable[[PageRead], Awaitable[None]]
    ) -> None:
        page = reading.page
        if not lead.depth:
            self._places.add(place(Url.parse(page.url)))
        # Pages with no text, such as the unrendered shells of one app, are not thereby the same page.
        content = f"{page.title}\n{page.markdown.replace(page.url, '')}" if page.markdown.strip() else page.url
        fingerprint = hashlib.sha256(content.encode(errors="replace")).digest()[:12]
        if fingerprint not in self._contents:
            self._contents.add(fingerprint)
            self._tally.count(reading)
            await deliver(reading)
        if self._bounds.follow_links and (self._bounds.depth is None or lead.depth < self._bounds.depth):
            for link in page.links:
                self._offer(link.url, link.text, lead.depth + 1)

    def _offer(self, address: str, text: str, depth: int, listed: bool = False) -> None:
        # Most links of a page are its site's menu again, or anchors in pages already met.
        bare, _, fragment = address.partition("#")
        met = address if fragment.startswith(("/", "!/")) else bare, text if self._guide.strong else ""
        if met in self._offered or len(self._offered) >= 2 * MAX_KNOWN:
            return
        self._offered.add(met)
        with suppress(GateError):
            url = Url.parse(met[0])
            if place(url) not in self._places or not is_page(url) or not self._is_within(url):
                return
            if (self._run.scope.signed_in or self._run.scope.logins) and may_act(url, text):
                return
            if (robots := self._robots.get(url.origin)) and not robots.allows(url):
                self._tally.disallowed += self._frontier.take(url)
                return
            self._frontier.add(
                url, text, depth, self._guide.promise(url.href, text), ring(url, self._start), depth + listed
            )

    def _is_within(self, url: Url) -> bool:
        return fnmatchcase(url.path, self._bounds.within) or fnmatchcase(f"{url.path}/", self._bounds.within)
