"""What the pages request and log: the requests that an action must wait for, and the two bounded logs."""

import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from browsergate.browser.actions.page_text import Quoter
from browsergate.browser.actions.waits import Waits
from browsergate.browser.page import BrowserContext, ConsoleMessage, NetworkRequest

_KEPT = 200
_AWAITED = frozenset({"document", "fetch", "xhr", "script", "stylesheet"})
_UNLISTED = frozenset({"image", "font", "stylesheet", "script", "media", "manifest"})
# A stream, or a body that the page never reads, does not finish.
_BODY_SECONDS = 0.5
_SOCKET_REPLY_SECONDS = 0.3


@dataclass
class _Entry:
    method: str
    url: str
    kind: str
    result: str = "pending"


class NetworkLog:
    def __init__(self, context: BrowserContext, waits: Waits, quoter: Quoter) -> None:
        self._context = context
        self._waits = waits
        self._quoter = quoter
        self._console: deque[tuple[str, str]] = deque(maxlen=_KEPT)
        self._logged = 0
        self._requests: dict[NetworkRequest, _Entry] = {}
        self._awaited: dict[NetworkRequest | str, float] = {}
        self._watching = False
        self.finished = 0
        self._handlers: dict[Any, Callable[..., None]] = {
            "console": self._on_console,
            "request": self._on_request,
            "response": self._on_response,
            "requestfinished": self._on_end,
            "requestfailed": self._on_end,
            "socketsent": self._on_sent,
            "socketreceived": self._arrived,
        }

    def start(self) -> None:
        for event, handler in self._handlers.items():
            self._context.on(event, handler)

    def stop(self) -> None:
        for event in list(self._handlers):
            with suppress(KeyError):
                self._context.remove_listener(event, self._handlers.pop(event))

    def watch(self) -> None:
        """From here on, requests count as caused by the action."""
        self._awaited.clear()
        self._watching = True

    def unwatch(self) -> None:
        self._watching = False

    def resume(self) -> None:
        """Gives the requests that are still out, as after a hold, their time again."""
        self._watching = True
        self._awaited = dict.fromkeys(self._awaited, time.monotonic() + self._waits.limits.requests)

    @property
    def patience(self) -> float:
        """For how much longer the action's requests are worth waiting."""
        return max(0.0, max(self._awaited.values(), default=0.0) - time.monotonic())

    @property
    def unanswered(self) -> int:
        entries = (self._requests.get(request) for request in self._awaited if isinstance(request, NetworkRequest))
        return sum(1 for entry in entries if entry and entry.result == "pending")

    def console(self, wanted: str | None) -> str:
        lines = [f"{kind} {self._quoter.quote(text, 500)}" for kind, text in self._console]
        dropped = [f"({self._logged - _KEPT} earlier messages were dropped)"] if self._logged > _KEPT else []
        return "\n".join(dropped + _matching(lines, wanted)) or "No console messages."

    def network(self, wanted: str | None) -> str:
        """Headers and bodies are left out: they are where credentials travel."""
        line = self._quoter.line
        entries = self._requests.values()
        shown = [e for e in entries if wanted or e.kind not in _UNLISTED or not e.result.startswith(("2", "3", "p"))]
        lines = _matching([f"{line(e.method, 20)} {self._quoter.url(e.url)} {e.result}" for e in shown], wanted)
        if len(shown) < len(entries):
            lines.append(f"({len(entries) - len(shown)} images, scripts and styles are not listed)")
        return "\n".join(lines) or "No requests."

    def _log(self, kind: str, text: str) -> None:
        self._logged += 1
        self._console.append((kind, self._quoter.clean(text[:20_000], 2000)))

    def _on_console(self, message: ConsoleMessage) -> None:
        self._log(message.type, message.text)

    def _on_request(self, request: NetworkRequest) -> None:
        self._requests[request] = _Entry(request.method, request.url[:4000], request.resource_type)
        if len(self._requests) > _KEPT:
            del self._requests[next(iter(self._requests))]
        if self._watching and request.resource_type in _AWAITED and len(self._awaited) < _KEPT:
            self._awaited[request] = time.monotonic() + self._waits.limits.requests
            self._waits.wake()

    def _on_response(self, request: NetworkRequest) -> None:
        if entry := self._requests.get(request):
            entry.result = str(request.status)
        if request in self._awaited:
            self._awaited[request] = time.monotonic() + _BODY_SECONDS
            self._waits.wake()

    def _on_end(self, request: NetworkRequest) -> None:
        if request.failure and (entry := self._requests.get(request)) and entry.result == "pending":
            entry.result = f"failed {request.failure}"
        self._arrived(request)

    def _on_sent(self, socket: str) -> None:
        if self._watching:
            self._awaited.setdefault(socket, time.monotonic() + _SOCKET_REPLY_SECONDS)
            self._waits.wake()

    def _arrived(self, source: NetworkRequest | str) -> None:
        if self._awaited.pop(source, None):
            self.finished += 1
            self._waits.wake()


def _matching(lines: list[str], wanted: str | None) -> list[str]:
    return [line for line in lines if not wanted or wanted.lower() in line.lower()]
