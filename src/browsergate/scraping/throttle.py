"""How hard one host is pressed, by all of this process's crawls together."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

MAX_AT_ONCE = 8
_SLOW_SECONDS = 1.0


class HostThrottle:
    """Halves when the host objects or slows down, and grows back by one for each round of good answers."""

    def __init__(self) -> None:
        self.limit = float(MAX_AT_ONCE)
        self._active = 0
        self._not_before = 0.0
        self._quickest = float("inf")
        self._freed = asyncio.Event()

    @asynccontextmanager
    async def turn(self, delay: float = 0) -> AsyncIterator[None]:
        """`delay` is the least time between two requests."""
        while (wait := self._not_before - time.monotonic()) > 0 or self._active >= int(self.limit):
            if wait > 0:
                await asyncio.sleep(wait)
            else:
                self._freed.clear()
                await self._freed.wait()
        self._not_before = time.monotonic() + delay
        self._active += 1
        try:
            yield
        finally:
            self._active -= 1
            self._freed.set()

    def answered(self, seconds: float) -> None:
        self._quickest = min(self._quickest, seconds)
        if seconds > max(_SLOW_SECONDS, 4 * self._quickest):
            self.limit = max(1, self.limit / 2)
        else:
            self.limit = min(MAX_AT_ONCE, self.limit + 1 / self.limit)

    def objected(self, wait: float) -> None:
        self.limit = max(1, self.limit / 2)
        self._not_before = max(self._not_before, time.monotonic() + wait)


def retry_after(header: str | None) -> float | None:
    if header is None:
        return None
    if header.strip().isdecimal():
        return float(header[:20])
    try:
        return max(0, (parsedate_to_datetime(header).replace(tzinfo=UTC) - datetime.now(UTC)).total_seconds())
    except (ValueError, OverflowError):
        return None
