"""Enforces a call's time limits. The clock is paused while the call waits for a person."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

from browsergate.errors import BudgetExceeded


class Clock:
    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._started = self._loop.time()
        self._limits: dict[asyncio.Timeout, float] = {}
        self._pauses = 0
        self._paused_at = 0.0

    @property
    def elapsed(self) -> float:
        return (self._paused_at if self._pauses else self._loop.time()) - self._started

    @asynccontextmanager
    async def limit(self, seconds: float, message: str) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(None) as timeout:
                self._limits[timeout] = self.elapsed + seconds
                try:
                    self._schedule()
                    yield
                finally:
                    del self._limits[timeout]
        except TimeoutError:
            if timeout.expired():
                raise BudgetExceeded(message) from None
            raise

    @contextmanager
    def paused(self) -> Iterator[None]:
        if not self._pauses:
            self._paused_at = self._loop.time()
        self._pauses += 1
        self._schedule()
        try:
            yield
        finally:
            self._pauses -= 1
            if not self._pauses:
                self._started += self._loop.time() - self._paused_at
            self._schedule()

    def _schedule(self) -> None:
        for timeout, end in self._limits.items():
            if not timeout.expired():
                timeout.reschedule(None if self._pauses else self._started + end)
