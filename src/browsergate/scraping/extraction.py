"""The extraction pipeline: reads pages until the schema is filled, then asks a model or an agent for the rest."""

from dataclasses import dataclass, replace

from browsergate.errors import BackendFailed, BudgetExceeded, GateError, Halted, NeedsInteraction
from browsergate.extract import Extraction, Extractor, Lesson, Target, read_source
from browsergate.policy.urls import Url, site_key
from browsergate.runs.run import Run
from browsergate.runs.site_templates import SiteTemplates
from browsergate.scraping.agent_rung import AgentEntryPoints, AgentRung
from browsergate.scraping.crawl import Crawl
from browsergate.scraping.crawl_stats import CrawlStats, Skip
from browsergate.scraping.fetch import CrawlPolicy
from browsergate.scraping.findings import Findings
from browsergate.scraping.ladder import Ladder
from browsergate.scraping.link_filter import CrawlLimits
from browsergate.scraping.link_priority import LinkScorer
from browsergate.scraping.model_filling import fill_by_model
from browsergate.scraping.page_read import PageRead, ReadOptions
from browsergate.scraping.robots import Robots
from browsergate.tasks import run_all


@dataclass(frozen=True)
class UrlSource:
    """One page or, where its path has a `*`, the crawl that starts before it."""

    url: Url
    within: str | None = None

    @classmethod
    def parse(cls, text: str) -> "UrlSource":
        url = Url.parse(text)
        before, star, _ = url.path.partition("*")
        if not star:
            return cls(url)
        return cls(replace(Url.parse(f"{url.origin}{before}"), credentials=url.credentials), url.path)


def by_site(sources: list[UrlSource]) -> list[list[UrlSource]]:
    """Pages of one host make one site. Each crawl is a site of its own, since several may share a host."""
    sites: dict[tuple[str, str | None], list[UrlSource]] = {}
    for source in sources:
        sites.setdefault((site_key(source.url), source.within), []).append(source)
    return list(sites.values())


class _MissingFields(LinkScorer):
    """Scores a crawl's links by whether they may lead to a field that is still missing."""

    strong = 0.5

    def __init__(self, extractor: Extractor) -> None:
        self._extractor = extractor

    def score(self, url: str, text: str) -> float:
        return self._extractor.promise(url, text)

    def wants(self, url: str, text: str) -> bool:
        return self._extractor.wants(url, text)


class Job:
    """One extraction, which gives one result from one or more sources."""

    def __init__(
        self,
        ladder: Ladder,
        run: Run,
        target: Target,
        read_options: ReadOptions,
        max_pages: int,
        templates: SiteTemplates,
        top_rung: AgentRung | None = None,
    ) -> None:
        """`top_rung` is given only where the caller asked for it."""
        self._ladder, self._run, self._max_pages, self._top_rung = ladder, run, max_pages, top_rung
        self._read_options = replace(read_options, keep_tree=read_source)
        model = run.policy.config.model
        self._asks_model = bool(model.name and model.extract)
        self._findings = Findings(target, templates, keep_pages=self._asks_model)
        self._entry_points = AgentEntryPoints()
        # The example pages by address, so that one which is also a source is fetched once.
        self._examples: dict[str, PageRead] = {}
        self.tally = CrawlStats()

    async def learn(self, url: Url, data: object) -> Lesson:
        """Reads an example's page and learns from its values. The page adds nothing to the result by that."""
        async with self._run.spend.stage("crawl"):
            reading = self._examples[url.href] = await self._fetch(url)
        return await self._findings.learn(reading.page, data)

    async def run(self, sources: list[UrlSource]) -> Extraction:
        try:
            async with self._run.spend.stage("crawl"):
                await run_all(self._read(source.url) for source in sources if source.within is None)
                for source in sources:
                    if source.within is not None:
                        await self._crawl(source.url, source.within)
                await self._follow_next_pages(sources)
        except BudgetExceeded as error:
            self.tally.stopped = error
        result = await self._findings.result()
        if self._asks_model:
            result = await fill_by_model(self._run, self._findings, result)
        if self._top_rung and result.missing:
            result = await self._top_rung.climb(self._run, self._findings, result, self._entry_points, self.tally)
        return result

    async def _follow_next_pages(self, sources: list[UrlSource]) -> None:
        """Reads the pages on which lists go on, as a crawl would: on their own site, where robots.txt allows."""
        sites = {site_key(source.url): source.url for source in sources}
        tried: set[str] = set()
        robots: dict[str, Robots] = {}
        while not self.tally.stopped and self.tally.pages < self._max_pages * len(sources):
            address = next((each for each in self._findings.extractor.next_pages() if each not in tried), None)
            if address is None:
                return
            tried.add(address)
            try:
                url = Url.parse(address)
                if (given := sites.get(site_key(url))) is None:
                    self.tally.skipped.append((Skip.OTHER_SITE, address))
                    continue
                if url.origin not in robots:
                    may_render = self._read_options.may_render
                    robots[url.origin] = await Robots.of(self._ladder, self._run, url, may_render=may_render)
            except (BudgetExceeded, BackendFailed, Halted):
                raise
            except GateError as error:
                self.tally.failures.append(error)
                continue
            if robots[url.origin].allows(url):
                url = replace(url, credentials=given.credentials) if url.origin == given.origin else url
                await self._read(url, robots[url.origin].delay, address)
            else:
                self.tally.skipped.append((Skip.ROBOTS, address))

    async def _fetch(self, url: Url, delay: float = 0) -> PageRead:
        policy = CrawlPolicy(self._ladder.throttle(url.site), delay)
        return self._examples.get(url.href) or await self._ladder.read(self._run, url, self._read_options, policy)

    async def _read(self, url: Url, delay: float = 0, linked_as: str = "") -> None:
        try:
            reading = await self._fetch(url, delay)
        except BudgetExceeded as error:
            self.tally.stopped = error
        except BackendFailed:
            raise
        except GateError as error:
            self.tally.failures.append(error)
            if isinstance(error, NeedsInteraction):
                self._entry_points.walls.append(url)
        else:
            self.tally.count(reading)
            await self._add(reading, linked_as or url.href)

    async def _crawl(self, start: Url, within: str) -> None:
        limits, scorer = CrawlLimits(self._max_pages, within=within), _MissingFields(self._findings.extractor)
        earlier = len(self.tally.failures)
        await Crawl(self._ladder, self._run, start, limits, self._read_options, scorer, self.tally).run(self._add)
        if any(isinstance(failure, NeedsInteraction) for failure in self.tally.failures[earlier:]):
            self._entry_points.others.append(start.href)

    async def _add(self, reading: PageRead, requested: str = "") -> None:
        if self._top_rung:
            self._entry_points.notice(reading.page)
        await self._findings.add(reading.page, requested)
        self._run.report(self._run.spend.used["pages"], None, reading.page.url)
