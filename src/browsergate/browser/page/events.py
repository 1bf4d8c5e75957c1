"""Named events with synchronous listeners."""

import asyncio
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

Listener = Callable[[Any], object]
_log = logging.getLogger(__name__)


class Emitter:
    def __init__(self) -> None:
        self._listeners: dict[str, tuple[Listener, ...]] = {}

    def on(self, event: str, listener: Listener) -> None:
        self._listeners[event] = (*self._listeners.get(event, ()), listener)

    def remove_listener(self, event: str, listener: Listener) -> None:
        self._listeners[event] = tuple(each for each in self._listeners.get(event, ()) if each != listener)

    def emit(self, event: str, value: object) -> bool:
        """Returns whether anything listened. A listener that fails must not end the connection that it runs on."""
        listeners = self._listeners.get(event, ())
        for listener in listeners:
            try:
                listener(value)
            except Exception:
                _log.exception("a listener for %s failed", event)
        return bool(listeners)

    @contextmanager
    def queued(self, *events: str) -> Iterator[asyncio.Queue[Any]]:
        """Collects these events, in order, for code that awaits them one at a time."""
        queue: asyncio.Queue[Any] = asyncio.Queue()
        for event in events:
            self.on(event, queue.put_nowait)
        try:
            yield queue
        finally:
            for event in events:
                self.remove_listener(event, queue.put_nowait)
