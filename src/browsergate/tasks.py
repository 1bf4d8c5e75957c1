"""Background tasks that have an owner, loops that survive a failure, and the signals that stop a server."""

import asyncio
import logging
import signal
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterable, Iterator
from contextlib import asynccontextmanager, contextmanager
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


@contextmanager
def stop_signals() -> Iterator[tuple[asyncio.Event, asyncio.Event]]:
    """Yields two events, which are set by the first and the second signal to stop."""
    loop, first, second = asyncio.get_running_loop(), asyncio.Event(), asyncio.Event()

    def told(*_: object) -> None:
        loop.call_soon_threadsafe(lambda: (second if first.is_set() else first).set())

    before = {number: signal.signal(number, told) for number in (signal.SIGTERM, signal.SIGINT)}
    try:
        yield first, second
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
