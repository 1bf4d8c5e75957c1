"""From addresses and a schema to data with evidence: read, stop when there is enough, keep the sources."""

import asyncio
from dataclasses import dataclass, replace

from browsergate.errors import BackendFailed, BudgetExceeded, GateError
from browsergate.extract import Extraction, Extractor, Target
from browsergate.policy.urls import Url
from browsergate.reading.crawl import Bounds, Crawl
from browsergate.reading.fetching import Manners
from browsergate.reading.frontier import place
from browsergate.reading.guides import Guide
from browsergate.reading.ladder import Ladder
from browsergate.reading.reading import Reading, Wish
from browsergate.reading.tally import Tally
from browsergate.runs.run import Run


@dataclass(frozen=True)
class Source:
    """One page or, where its path has a `*`, the crawl that starts before it."""

    url: Url
    within: str | None = None

    @classmethod
    def parse(cls, text: str) -> "Source":
        url = Url.parse(text)
        before, star, _ = url.path.partition("*")
        if not star:
            return cls(url)
        return cls(replace(Url.parse(f"{url.origin}{before}"), credentials=url.credentials), url.path)


def by_site(sources: list[Source]) -> list[list[Source]]:
    """Pages of one host make one site. Each crawl is a site of its own, since several may share a host."""
    sites: dict[tuple[str, str | None], list[Source]] = {}
    for source in sources:
        sites.setdefault((place(source.url), source.within), []).append(source)
    return list(sites.values())


class _MissingFields(Guide):
    strong = 0.5

    def __init__(self, extractor: Extractor) -> None:
        self._extractor = extractor

    def promise(self, url: str, text: str) -> float:
        return self._extractor.promise(url, text)

    def wants(self, url: str, text: str) -> bool:
        return self._extractor.wants(url, text)


class Job:
    """One result, from one or more sources."""

    def __init__(self, ladder: Ladder, run: Run, target: Target, wish: Wish, max_pages: int) -> None:
        self._ladder, self._run, self._wish, self._max_pages = ladder, run, wish, max_pages
        self.extractor = Extractor(target)
        self.tally = Tally()
        # The extractor works in a thread, so that a heavy page does not hold up other callers.
        self._one_at_a_time = asyncio.Lock()

    async def run(self, sources: list[Source]) -> Extraction:
        try:
            async with self._run.spend.stage("crawl"):
                await asyncio.gather(*(self._read(source.url) for source in sources if source.within is None))
                for source in sources:
                    if source.within is not None:
                        bounds, guide = Bounds(self._max_pages, within=source.within), _MissingFields(self.extractor)
                        crawl = Crawl(self._ladder, self._run, source.url, bounds, self._wish, guide, self.tally)
                        await crawl.run(self._add)
        except BudgetExceeded as error:
            self.tally.stopped = error
        async with self._one_at_a_time:
            return await asyncio.to_thread(self.extractor.result)

    async def _read(self, url: Url) -> None:
        try:
            reading = await self._ladder.read(self._run, url, self._wish, Manners(self._ladder.paces[str(url.site)]))
        except BudgetExceeded as error:
            self.tally.stopped = error
        except BackendFailed:
            raise
        except GateError as error:
            self.tally.failures.append(error)
        else:
            self.tally.count(reading)
            await self._add(reading)

    async def _add(self, reading: Reading) -> None:
        async with self._one_at_a_time:
            adding = asyncio.ensure_future(asyncio.to_thread(self.extractor.add, reading.page))
            try:
                await asyncio.shield(adding)
            finally:
                # A thread cannot be cancelled, and the result must not be read while it still works.
                await asyncio.wait([adding])
        self._run.report(self._run.spend.used["pages"], None, reading.page.url)
