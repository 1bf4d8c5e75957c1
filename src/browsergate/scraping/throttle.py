"""Limits how hard one host is pressed, by all of this process's crawls together."""

import asyncio
import math
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime

from browsergate.errors import BlockedBySite
from browsergate.runs.run import Run

MAX_AT_ONCE = 8
# A longer Retry-After is not waited for. The call fails, and says when to come back.
MAX_PAUSE_SECONDS = 30
_SLOW_SECONDS = 1.0
_YEAR_SECONDS = 365 * 86_400


class RetryLater(BlockedBySite):
    """The site has asked for a longer pause than a call can wait."""


class HostThrottle:
    """An AIMD concurrency limit: it halves when the host objects or slows down, and grows by one each good round."""

    def __init__(self) -> None:
        self.limit = float(MAX_AT_ONCE)
        self._active = 0
        self._paused_until = 0.0
        self._last_start = -math.inf
        self._quickest = math.inf
        # A long pause holds only for the caller who was told of it, since it is often that caller's own quota.
        self._closed_until: dict[tuple[str, str], float] = {}
        self._freed = asyncio.Event()

    @property
    def has_answered(self) -> bool:
        return self._quickest < math.inf

    @asynccontextmanager
    async def turn(self, run: Run, delay: float = 0) -> AsyncIterator[None]:
        """Waits until a request may be sent. `delay` is the least time between two requests (Crawl-delay)."""
        while (wait := self._wait(run, delay)) > 0 or self._active >= int(self.limit):
            if wait > 0:
                await asyncio.sleep(wait)
            else:
                self._freed.clear()
                await self._freed.wait()
        self._last_start = time.monotonic()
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

    def objected(self, run: Run, wait: float) -> None:
        self.limit = max(1, self.limit / 2)
        if wait > MAX_PAUSE_SECONDS:
            self._closed_until[_owner(run)] = time.monotonic() + wait
        else:
            self._paused_until = max(self._paused_until, time.monotonic() + wait)

    def check_open(self, run: Run) -> None:
        """Raises while a long pause holds for this caller."""
        if (closed := self._closed_until.get(_owner(run), 0) - time.monotonic()) > 0:
            raise RetryLater(f"the site has asked for a pause (Retry-After), so nothing was sent. {come_back(closed)}")

    def _wait(self, run: Run, delay: float) -> float:
        self.check_open(run)
        now = time.monotonic()
        if (spacing := self._last_start + delay - now) > max(0, run.spend.seconds_left):
            raise RetryLater(
                f"robots.txt asks for {delay:g} s between requests (Crawl-delay), and the call has less time left. "
                f"{come_back(spacing)}"
            )
        return max(spacing, self._paused_until - now)


def retry_after(header: str | None) -> float | None:
    """The seconds that a Retry-After header asks for, as a number or as a date."""
    if header is None:
        return None
    if header.strip().isdecimal():
        return float(header[:20])
    try:
        moment = parsedate_to_datetime(header)
        return max(0, (moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)).total_seconds())
    except (ValueError, OverflowError):
        return None


def come_back(seconds: float) -> str:
    moment = datetime.now(UTC) + timedelta(seconds=min(seconds, _YEAR_SECONDS))
    return f"Try again in {math.ceil(seconds)} s, after {moment:%Y-%m-%d %H:%M:%S} UTC."


def _owner(run: Run) -> tuple[str, str]:
    return run.principal.tenant, run.principal.name
