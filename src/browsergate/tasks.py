"""Background tasks that have an owner, and loops that survive a failure."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import asynccontextmanager
from typing import Any

from browsergate.errors import GateError

log = logging.getLogger(__name__)

_PAUSE_AFTER_FAILURE_SECONDS = 1


@asynccontextmanager
async def in_background(work: Coroutine[Any, Any, object]) -> AsyncIterator[None]:
    """Runs `work` until the block ends. Unlike a task group, the block may be left in another task."""
    task = asyncio.create_task(work)
    try:
        yield
    finally:
        task.cancel()
        await asyncio.wait([task])
        if not task.cancelled():
            task.result()


async def repeat(name: str, work: Callable[[], Awaitable[object]], seconds: float, first: float | None = None) -> None:
    """Calls `work` for ever, waiting `seconds` before each call. A failure is logged, and does not end the loop."""
    await asyncio.sleep(seconds if first is None else first)
    while True:
        try:
            await work()
        except Exception as error:
            log.warning("%s failed: %s", name, error, exc_info=not isinstance(error, GateError | OSError))
            await asyncio.sleep(_PAUSE_AFTER_FAILURE_SECONDS)
        await asyncio.sleep(seconds)
