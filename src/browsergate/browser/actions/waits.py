"""The driver's timeouts, its waiting on conditions, and its background tasks."""

import asyncio
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Any, TypeVar

from browsergate.errors import ActionFailed

T = TypeVar("T")


@dataclass(frozen=True)
class ActionLimits:
    """The driver's limits. Times are in seconds."""

    script: float = 10
    navigation: float = 30
    requests: float = 3
    actionable: float = 1
    event: float = 10
    tabs: int = 10
    dialogs: int = 10


class Interrupted(Exception):
    """The page cannot answer for now: a dialog is open, or a navigation waits for a person."""


class DocumentGone(Exception):
    """The document was replaced or closed."""


class TargetNotReady(ActionFailed):
    """The target is gone, hidden, covered or disabled. Nothing was done, so the action may be tried again."""


class Waits:
    def __init__(self, held: asyncio.Event, limits: ActionLimits) -> None:
        self.held = held
        self.limits = limits
        self._tasks: set[asyncio.Task[Any]] = set()
        self._waiters: set[asyncio.Future[None]] = set()
        self._watcher: asyncio.Task[Any] | None = None
        self._closed = False

    def spawn(self, coroutine: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(coroutine)
        self._tasks.add(task)
        task.add_done_callback(self._finished)
        return task

    def wake(self) -> None:
        """Makes every wait check its condition again."""
        for waiter in self._waiters:
            if not waiter.done():
                waiter.set_result(None)

    async def until(self, condition: Callable[[], object], seconds: float, *, despite_hold: bool = False) -> bool:
        """Whether the condition came true before the deadline, and before a hold."""
        self._check_open()
        if condition():
            return True
        loop = asyncio.get_running_loop()
        deadline = loop.time() + seconds
        timer = loop.call_at(deadline, self.wake)
        watcher = None if despite_hold else self._next_hold()
        try:
            while not condition():
                if loop.time() >= deadline - 0.001 or (watcher and (watcher.done() or self.held.is_set())):
                    return False
                waiter = loop.create_future()
                self._waiters.add(waiter)
                try:
                    await waiter
                finally:
                    self._waiters.discard(waiter)
                self._check_open()
            return True
        finally:
            timer.cancel()

    async def close(self) -> None:
        self._closed = True
        self.wake()
        tasks = list(self._tasks)
        for task in tasks:
            task.cancel()
        if tasks:
            await asyncio.wait(tasks, timeout=self.limits.script)

    def _check_open(self) -> None:
        """Raises once closed. A cancelled background task would otherwise look like a cancelled call."""
        if self._closed:
            raise ActionFailed("The session or its browser ended meanwhile. Open another with browser_open.")

    def _next_hold(self) -> asyncio.Task[Any]:
        """Returns a task that ends once a request is held, even if the hold is over before a wait checks."""
        if self._watcher is None or self._watcher.done():
            self._watcher = self.spawn(self.held.wait())
        return self._watcher

    def _finished(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled():
            # A call that nobody waits for any more fails when its page goes, and that is no news.
            task.exception()
            self.wake()
