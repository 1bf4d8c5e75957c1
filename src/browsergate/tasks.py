"""Background tasks that have an owner, and loops that survive a failure."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterable
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any, TypeVar

from browsergate.errors import GateError

if TYPE_CHECKING:
    from tenacity import RetryCallState

T = TypeVar("T")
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


def last_result(state: "RetryCallState") -> Any:
    """What tenacity's latest attempt returned. Raises what it raised."""
    assert state.outcome
    return state.outcome.result()


async def run_all(work: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """Runs the work concurrently and returns the results in order. A failure cancels the rest, and is raised."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(each) for each in work]
    except BaseExceptionGroup as failures:
        raise failures.exceptions[0] from None
    return [task.result() for task in tasks]
