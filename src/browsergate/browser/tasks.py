"""The owner of work that goes on beside a call."""

import asyncio
import logging
from collections.abc import Coroutine
from typing import Any, TypeVar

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
