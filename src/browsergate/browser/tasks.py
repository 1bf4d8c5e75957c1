"""Owners for the tasks and resources that outlive the call that starts them."""

import asyncio
import logging
from collections.abc import AsyncIterator, Coroutine
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Any, Generic, TypeVar

from browsergate.browser.page import CdpError
from browsergate.errors import GateError

T = TypeVar("T")
_log = logging.getLogger(__name__)
_ENDING_SECONDS = 10


class BackgroundTasks:
    """Unlike a task group, it outlives the call that starts a task, and one failure does not end the others."""

    def __init__(self) -> None:
        self._running: set[asyncio.Task[Any]] = set()

    def spawn(self, coroutine: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(coroutine)
        self._running.add(task)
        task.add_done_callback(self._finished)
        return task

    async def finish(self, seconds: float = _ENDING_SECONDS) -> None:
        """Lets the tasks end by themselves, and cancels those that take longer."""
        if self._running:
            await asyncio.wait(self._running, timeout=seconds)
        await self.cancel()

    async def cancel(self) -> None:
        for task in self._running:
            task.cancel()
        if self._running:
            await asyncio.wait(self._running, timeout=_ENDING_SECONDS)

    def _finished(self, task: asyncio.Task[Any]) -> None:
        self._running.discard(task)
        # A call to the browser fails whenever its page has gone, and coded failures are their awaiter's to report.
        error = None if task.cancelled() else task.exception()
        if error and not isinstance(error, CdpError | TimeoutError | GateError):
            _log.error("a browser task failed", exc_info=error)


class Resource(Generic[T]):
    """An async context manager that a task of its own enters and leaves, and that ends once it has been idle.

    A cancelled call therefore cannot leave it half started.
    """

    def __init__(self, tasks: BackgroundTasks, context: AbstractAsyncContextManager[T], idle_seconds: float) -> None:
        self._value: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._released = asyncio.Event()
        self._idle_seconds = idle_seconds
        self._idle_timer: asyncio.TimerHandle | None = None
        self._users = 0
        self._task = tasks.spawn(self._hold(context))

    @property
    def value(self) -> T | None:
        """None until it has started."""
        return self._value.result() if self._value.done() else None

    @property
    def released(self) -> bool:
        """Whether it has ended, is about to, or failed to start."""
        return self._released.is_set() or self._task.done()

    @asynccontextmanager
    async def use(self) -> AsyncIterator[T]:
        """Waits for it to start, and raises what its start raised."""
        self._users += 1
        if self._idle_timer:
            self._idle_timer.cancel()
        try:
            if not self._value.done():
                either: list[asyncio.Future[Any]] = [self._value, self._task]
                await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
            if not self._value.done():
                self._task.result()
            yield self._value.result()
        finally:
            self._users -= 1
            if not self._users:
                self._idle_timer = asyncio.get_running_loop().call_later(self._idle_seconds, self.release)

    def release(self) -> None:
        self._released.set()

    async def aclose(self) -> None:
        self.release()
        await asyncio.wait([self._task])

    async def _hold(self, context: AbstractAsyncContextManager[T]) -> None:
        async with context as value:
            self._value.set_result(value)
            await self._released.wait()
