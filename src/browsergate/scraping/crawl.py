"""A bounded crawl of one site, with the most useful pages first."""

import asyncio
import hashlib
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace

from browsergate.egress.http_client import TimedOut
from browsergate.errors import BackendFailed, BlockedBySite, BudgetExceeded, GateError, RenderFailed
from browsergate.policy.urls import Url, site_key
from browsergate.runs.run import Run
from browsergate.scraping.crawl_stats import CrawlStats, Skip
from browsergate.scraping.fetch import CrawlPolicy
from browsergate.scraping.found_links import FoundLinks
from browsergate.scraping.frontier import Frontier, QueuedLink, may_be_file, page_key
from browsergate.scraping.ladder import Ladder
from browsergate.scraping.link_filter import CrawlLimits, LinkFilter
from browsergate.scraping.link_priority import LinkScorer
from browsergate.scraping.page_read import PageRead, ReadOptions
from browsergate.scraping.robots import Robots
from browsergate.scraping.sitemaps import SitemapListing, read_sitemaps
from browsergate.scraping.throttle import MAX_AT_ONCE, RetryLater

Deliver = Callable[[PageRead], Awaitable[None]]


class _Diverted(Exception):
    """A redirect led where the crawl does not go. Without a reason, it led to a page that is already taken."""

    def __init__(self, reason: Skip | None = None) -> None:
        self.reason = reason


@dataclass
class _Visit:
    link: QueuedLink
    # The pages that its redirects have passed through.
    hops: set[str] = field(default_factory=set)
    # Why its first try failed.
    failure: GateError | None = None


class Crawl:
    def __init__(
        self,
        ladder: Ladder,
        run: Run,
        start: Url,
        limits: CrawlLimits,
        read_options: ReadOptions,
        scorer: LinkScorer,
        stats: CrawlStats,
    ) -> None:
        self._ladder, self._run = ladder, run
        self._limits, self._scorer, self._stats = limits, scorer, stats
        self._read_options = replace(read_options, links=True)
        self._frontier = Frontier()
        self._filter = LinkFilter(start, limits, run.permit, signed_in=not run.scope.is_anonymous)
        self._robots: dict[str, Robots] = {}
        self._reading_robots = asyncio.Lock()
        self._links = FoundLinks(start, self._frontier, self._filter, scorer, self._robots)
        self._fingerprints: set[bytes] = set()
        self._reads: dict[asyncio.Task[PageRead], _Visit] = {}
        self._retries: deque[_Visit] = deque()
        self._sitemaps: asyncio.Task[SitemapListing] | None = None
        # The first page, if it was only fetched and has scripts.
        self._scripted_start: QueuedLink | None = None
        self._must_pause = False

    async def run(self, deliver: Deliver) -> None:
        """Failures and skipped links go to the statistics; one failed page does not end the crawl."""
        try:
            await self._read_start(deliver)
            await self._read_rest(deliver)
            if self._scripted_start and self._led_nowhere():
                await self._offer_drawn_links(self._scripted_start)
                await self._read_rest(deliver)
        finally:
            self._stats.unread += len(self._frontier) + len(self._reads)
            self._stats.failures += (visit.failure for visit in self._retries if visit.failure)
            self._stats.skipped += self._links.skipped()
            await _cancel(self._tasks())

    async def _read_rest(self, deliver: Deliver) -> None:
        while self._launch():
            await asyncio.wait(self._tasks(), return_when=asyncio.FIRST_COMPLETED)
            await self._collect(deliver)

    def _led_nowhere(self) -> bool:
        limits, stats = self._limits, self._stats
        follows = limits.follow_links and limits.pages > 1 and limits.depth != 0 and self._read_options.may_render
        return follows and self._links.lead_nowhere and not stats.stopped

    async def _offer_drawn_links(self, start: QueuedLink) -> None:
        """Renders the first page, whose menu a script may draw. It counts against the budget once."""
        self._run.spend.add("pages", -1)
        try:
            drawn = await self._read(_Visit(start), replace(self._read_options, must_render=True))
        except GateError as error:
            self._run.note(f"The first page links to no other, unless a script draws its links: {error.text}")
        else:
            for found in drawn.page.links:
                self._links.offer(found.url, found.text, 1, start.url)

    def _tasks(self) -> list[asyncio.Task[PageRead] | asyncio.Task[SitemapListing]]:
        return [*self._reads, *filter(None, [self._sitemaps])]

    async def _read_start(self, deliver: Deliver) -> None:
        start = self._links.start
        try:
            self._run.spend.require("pages")
            await self._require_permission(start)
        except GateError as error:
            self._stats.failures.append(error)
            return
        self._start_sitemaps()
        # The first page may move the crawl to another host, so nothing is judged against the site before it is in.
        self._retries.append(_Visit(QueuedLink((0, 0, 0, 0), start, page_key(start), "", 0)))
        while self._retries and not self._fingerprints:
            self._start_read(self._retries.pop())
            await asyncio.wait(self._reads)
            await self._collect_reads(deliver)
        if self._links.start.origin != start.origin:
            await _cancel(self._tasks())
            self._start_sitemaps()

    def _start_sitemaps(self) -> None:
        start, limits = self._links.start, self._limits
        robots = self._robots.get(start.origin)
        self._sitemaps = None
        if robots and limits.sitemap and limits.pages > 1 and limits.depth != 0:
            policy = CrawlPolicy(self._ladder.throttle(start.site), robots.delay)
            self._sitemaps = asyncio.create_task(
                read_sitemaps(
                    self._ladder.http,
                    self._run,
                    start,
                    robots.sitemaps,
                    policy,
                    lambda url: self._scorer.score(url, ""),
                )
            )

    def _launch(self) -> bool:
        """Starts the reads that may start now. Returns False when the crawl is over."""
        room = self._limits.pages - len(self._fingerprints)
        # The host's throttle bounds requests. Unless order matters, more are fetched while others are being converted.
        at_once = MAX_AT_ONCE if self._scorer.strong else 3 * MAX_AT_ONCE
        while not self._must_pause and len(self._reads) < min(at_once, room):
            link = self._next_link()
            if link is None and not self._retries:
                break
            try:
                self._run.spend.require("pages")
            except BudgetExceeded as error:
                self._stats.stopped = error
                return bool(self._reads)
            self._start_read(_Visit(link) if link else self._retries.popleft())
        return bool(self._reads or (self._sitemaps and room > 0 and not self._must_pause))

    def _next_link(self) -> QueuedLink | None:
        """The best link, unless it should wait for what is under way."""
        while link := self._frontier.best():
            if self._filter.is_route_anchor(link.url):
                self._stats.skipped.append((Skip.ROUTE_ANCHOR, link.url.href))
            elif not self._scorer.wants(link.url.href, link.text):
                self._stats.unread += 1
            else:
                return None if self._should_wait(link) else link
            self._frontier.take(link.key)
        return None

    def _should_wait(self, link: QueuedLink) -> bool:
        under_way = [visit.link for visit in self._reads.values()]
        # A weak link waits for the strong ones, and for the sitemap: they may make it needless.
        if link.score < max([self._scorer.strong if self._sitemaps else 0, *(each.score for each in under_way)]) / 2:
            return True
        # So does a far one for those nearer, whose links may use up the pages that are left.
        return not link.score and any(each.tier < link.tier for each in under_way)

    def _start_read(self, visit: _Visit) -> None:
        self._frontier.take(visit.link.key)
        self._reads[asyncio.create_task(self._read(visit, self._read_options))] = visit

    async def _read(self, visit: _Visit, options: ReadOptions) -> PageRead:
        link = visit.link
        visit.hops.add(link.key)

        async def before_navigation(url: Url) -> None:
            self._run.scope.check(url.site)
            if not link.depth:
                await self._require_permission(url)
            elif site_key(url) not in self._filter.sites:
                raise _Diverted(Skip.LEFT_SITE)
            elif not (await self._robots_of(url)).allows(url):
                raise _Diverted(Skip.ROBOTS)
            self._links.note_request(url)

        async def before_redirect(url: Url) -> None:
            await before_navigation(url)
            key = page_key(url)
            if not self._frontier.take(key) and key not in visit.hops and link.depth:
                raise _Diverted
            visit.hops.add(key)

        await before_navigation(link.url)
        throttle, delay = self._ladder.throttle(link.url.site), self._robots[link.url.origin].delay
        policy = CrawlPolicy(throttle, delay, before_redirect, before_navigation)
        return await self._ladder.read(self._run, link.url, options, policy)

    async def _robots_of(self, url: Url) -> Robots:
        if url.origin not in self._robots:
            async with self._reading_robots:
                if url.origin not in self._robots:
                    may_render = self._read_options.may_render
                    self._robots[url.origin] = await Robots.of(self._ladder, self._run, url, may_render=may_render)
        return self._robots[url.origin]

    async def _require_permission(self, url: Url) -> None:
        if not (await self._robots_of(url)).allows(url):
            raise BlockedBySite(f"robots.txt forbids crawling {url}. scrape_webpage reads a single page.")

    async def _collect(self, deliver: Deliver) -> None:
        await self._collect_reads(deliver)
        if self._sitemaps and self._sitemaps.done():
            listing, self._sitemaps = self._sitemaps.result(), None
            self._stats.sitemap_faults += listing.faults
            for number, address in enumerate(listing.pages):
                self._links.offer(address, "", 1, None)
                if number % 500 == 499:
                    await asyncio.sleep(0)

    async def _collect_reads(self, deliver: Deliver) -> None:
        for task in [task for task in self._reads if task.done()]:
            visit = self._reads.pop(task)
            try:
                reading = task.result()
            except _Diverted as diverted:
                if diverted.reason:
                    self._stats.skipped.append((diverted.reason, visit.link.url.href))
            except BackendFailed:
                raise
            except GateError as error:
                self._on_failure(visit, error)
            else:
                await self._accept(visit.link, reading, deliver)

    def _on_failure(self, visit: _Visit, error: GateError) -> None:
        if isinstance(error, BudgetExceeded | RetryLater):
            self._stats.stopped = self._stats.stopped or error
            self._stats.unread += 1
            self._must_pause |= isinstance(error, RetryLater)
        elif isinstance(error, TimedOut | RenderFailed) and not visit.failure and self._run.permit.budget.retries:
            # The fault may have been this machine's, as when a laptop sleeps. The page counts against the budget once.
            visit.failure = error
            self._run.spend.add("pages", -1)
            self._retries.append(visit)
        else:
            self._stats.failures.append(error)

    async def _accept(self, link: QueuedLink, reading: PageRead, deliver: Deliver) -> None:
        page = reading.page
        url = Url.parse(page.url)
        if not link.depth:
            self._filter.sites.add(site_key(url))
            if url.origin != self._links.start.origin:
                self._links.start = url
            self._scripted_start = link if reading.rung == "fetch" and "<script" in page.html else None
        elif not page.html and may_be_file(url):
            self._stats.skipped.append((Skip.FILE, page.url))
            return
        # Pages with no text, such as the unrendered shells of one app, are not thereby the same page.
        content = f"{page.title}\n{page.markdown.replace(page.url, '')}" if page.markdown.strip() else page.url
        fingerprint = hashlib.sha256(content.encode(errors="replace")).digest()[:12]
        duplicate = fingerprint in self._fingerprints
        self._filter.learn(link.url, duplicate=duplicate)
        if duplicate:
            self._stats.skipped.append((Skip.DUPLICATE, page.url))
        else:
            self._fingerprints.add(fingerprint)
            self._stats.count(reading)
            await deliver(reading)
        for found in page.links:
            self._links.offer(found.url, found.text, link.depth + 1, url)


async def _cancel(tasks: list[asyncio.Task[PageRead] | asyncio.Task[SitemapListing]]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
