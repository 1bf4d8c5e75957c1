"""An extractor that works in a thread, so that a heavy page does not hold up other callers."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from browsergate.content import Page
from browsergate.extract import Extraction, Extractor, Target

T = TypeVar("T")


class Findings:
    def __init__(self, target: Target) -> None:
        self.target, self.extractor = target, Extractor(target)
        self._one_at_a_time = asyncio.Lock()

    async def add(self, page: Page) -> None:
        await self._work(lambda: self.extractor.add(page))

    async def offer(self, pointer: str, value: object, urls: list[str], quote: str) -> bool:
        """Whether the value was taken: the quote must stand on one of those pages, and support it."""
        return await self._work(lambda: any(self.extractor.offer(pointer, value, url, quote) for url in urls))

    async def keep(self) -> None:
        await self._work(self.extractor.keep)

    async def result(self) -> Extraction:
        return await self._work(self.extractor.result)

    async def _work(self, work: Callable[[], T]) -> T:
        async with self._one_at_a_time:
            working = asyncio.ensure_future(asyncio.to_thread(work))
            try:
                return await asyncio.shield(working)
            finally:
                # A thread cannot be cancelled, and the extractor must not be used while it still works.
                await asyncio.wait([working])
