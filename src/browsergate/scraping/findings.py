"""An extractor that works in a thread, so that a heavy page does not hold up other callers."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from browsergate.content import Page
from browsergate.extract import Extraction, Extractor, Lesson, Missing, Target
from browsergate.runs.site_templates import SiteTemplates

T = TypeVar("T")


class Findings:
    """The values found so far by one extraction job."""

    def __init__(self, target: Target, templates: SiteTemplates, *, keep_pages: bool) -> None:
        """`keep_pages` is for a call in which a model may teach a template once the pages have been read."""
        self.target, self.extractor = target, Extractor(target)
        self._templates, self._keep_pages = templates, keep_pages
        # Each page that was added, and the address that was asked for, by its own address.
        self._pages: dict[str, tuple[Page, str]] = {}
        self._one_at_a_time = asyncio.Lock()

    async def add(self, page: Page, requested: str = "") -> None:
        await self._templates.apply(page.url, partial(self._work, self.extractor.add, page, requested))
        if self._keep_pages:
            self._pages[page.url] = page, requested

    async def learn(self, page: Page, data: object, *, by_model: bool = False) -> Lesson:
        """Learns from the right values of a page, for the pages that are added from now on and for later calls."""
        lesson = await self._work(lambda: self.extractor.learn(page, data, by_model=by_model))
        if lesson.layout:
            await self._templates.teach(lesson.layout)
        return lesson

    async def learn_from_model(self, values: dict[str, object]) -> None:
        """Learns from a model's values, by the page that each stands on, and reads the pages again with that."""
        pages = [(self._pages[url][0], data) for url, data in values.items() if url in self._pages]
        if [page for page, data in pages if (await self.learn(page, data, by_model=True)).layout]:
            for page, requested in list(self._pages.values()):
                await self.add(page, requested)

    async def offer(self, pointer: str, value: object, urls: list[str], quote: str) -> bool:
        """Whether the value was taken: the quote must stand on one of those pages, and support it."""
        return await self._work(lambda: any(self.extractor.offer(pointer, value, url, quote) for url in urls))

    async def keep(self) -> None:
        # What an agent's clicks bring up is no page that a later call could fetch, so nothing is learned from it.
        self._keep_pages, self._pages = False, {}
        await self._work(self.extractor.keep)

    async def result(self) -> Extraction:
        return await self._work(self.extractor.result)

    async def weak(self) -> tuple[Missing, ...]:
        return await self._work(self.extractor.weak)

    async def _work(self, work: Callable[..., T], *arguments: object) -> T:
        async with self._one_at_a_time:
            working = asyncio.ensure_future(asyncio.to_thread(work, *arguments))
            try:
                return await asyncio.shield(working)
            finally:
                # A thread cannot be cancelled, and the extractor must not be used while it still works.
                await asyncio.wait([working])
