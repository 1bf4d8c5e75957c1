"""The latest requests of a session's pages: those that an action must wait for, those that failed, and their bodies."""

import re
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

from browsergate.browser.actions.body_preview import body_lines
from browsergate.browser.actions.console_log import ConsoleLog
from browsergate.browser.actions.page_text import Quoter
from browsergate.browser.actions.waits import Waits
from browsergate.browser.page import BrowserContext, BrowserPage, Frame, NetworkRequest
from browsergate.egress.resend_guard import CONNECTION_DROPPED
from browsergate.scope.redaction import redact

_MAX_ENTRIES = 200
_AWAITED = frozenset({"document", "fetch", "xhr", "script", "stylesheet"})
_UNLISTED = frozenset({"image", "font", "stylesheet", "script", "media", "manifest"})
_REPORTED = frozenset({"document", "fetch", "xhr", "script"})
# These are the gateway's own doing or the page's, and are reported elsewhere if at all.
_NOT_FAILURES = ("net::ERR_ABORTED", "net::ERR_BLOCKED_BY_CLIENT")
_BODY_FETCH_SECONDS = 3
_FAILURES_SHOWN = 3
# A stream, or a body that the page never reads, does not finish.
_BODY_SECONDS = 0.5
_SOCKET_REPLY_SECONDS = 0.3


@dataclass
class _Entry:
    number: int
    request: NetworkRequest
    by_person: bool
    result: str

    @property
    def is_write(self) -> bool:
        return self.request.method not in ("GET", "HEAD", "OPTIONS")


class NetworkLog:
    def __init__(self, context: BrowserContext, waits: Waits, quoter: Quoter) -> None:
        self._context = context
        self._waits = waits
        self._quoter = quoter
        self.console = ConsoleLog(quoter)
        # The writes since the last action began that the site refused, or that did not reach it.
        self.refused_writes: list[str] = []
        # A person has the controls, and what they send is not for the model to read.
        self.by_person = False
        self._failures: list[_Entry] = []
        self._pdfs: WeakKeyDictionary[Frame, str | None] = WeakKeyDictionary()
        self._count = self._first_watched = 0
        self._requests: dict[NetworkRequest, _Entry] = {}
        self._awaited: dict[NetworkRequest | str, float] = {}
        # The ids of requests that are held quietly, for which no action waits.
        self._held: set[str] = set()
        self._watching = False
        self.finished = 0
        self._handlers: dict[Any, Callable[..., None]] = {
            "console": self.console.add,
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
        """Starts counting requests as caused by the action."""
        self._awaited.clear()
        self.refused_writes, self._first_watched = [], self._count
        self._watching = True

    def unwatch(self) -> None:
        self._watching = False

    def resume(self) -> None:
        """Restarts the timeouts of the unanswered requests, as is needed after a hold."""
        self._watching = True
        self._awaited = dict.fromkeys(self._awaited, time.monotonic() + self._waits.limits.requests)

    def set_held(self, id: str, held: bool) -> None:
        """Says that a request is held without a question, or that it no longer is."""
        (self._held.add if held else self._held.discard)(id)
        for request in (each for each in self._requests if each.id == id):
            if held:
                self._arrived(request)
            else:
                self._awaited[request] = time.monotonic() + self._waits.limits.requests

    @property
    def wait_left(self) -> float:
        """The seconds that remain to wait for the action's requests."""
        return max(0.0, max(self._awaited.values(), default=0.0) - time.monotonic())

    @property
    def unanswered(self) -> int:
        return len(self._unanswered())

    @property
    def awaits_write(self) -> bool:
        return any(entry.is_write for entry in self._unanswered())

    def page_status(self, url: str) -> int:
        """The status with which the document at an address came, or 0."""
        documents = (each.request for each in reversed(self._requests.values()) if each.request.is_main_navigation)
        return next((each.status for each in documents if each.url == url.partition("#")[0]), 0)

    def framed_pdfs(self, page: BrowserPage) -> list[str]:
        """The addresses of the PDFs in a page's frames, where the browser draws only a placeholder."""
        return [url for frame in page.frames if (url := self._pdfs.get(frame))]

    def take_failures(self) -> list[str]:
        """A line for each request that has failed since the last call, writes first."""
        failures, self._failures = sorted(self._failures, key=lambda entry: not entry.is_write), []
        lines = [f"{self._failure(each)} (#{each.number} in network)." for each in failures[:_FAILURES_SHOWN]]
        if len(failures) > _FAILURES_SHOWN:
            lines.append(f"{len(failures) - _FAILURES_SHOWN} more requests failed.")
        return lines

    async def listing(self, wanted: str | None) -> str:
        """With a filter, the last request that matches is shown with its bodies. Headers are never shown."""
        entries = list(self._requests.values())
        if wanted:
            by_number = re.fullmatch(r"#(\d+)", wanted.strip())
            shown = [
                each
                for each in entries
                if (str(each.number) == by_number[1] if by_number else wanted.lower() in self._line(each).lower())
            ]
            return "\n".join([*map(self._line, shown), *await self._bodies(shown[-1])]) if shown else "No requests."
        shown = [
            e
            for e in entries
            if e.request.resource_type not in _UNLISTED or not e.result.startswith(("2", "3", "pending", "sent"))
        ]
        lines = [self._line(each) for each in shown]
        if len(shown) < len(entries):
            lines.append(f"({len(entries) - len(shown)} images, scripts and styles are not listed)")
        return (
            "\n".join([*lines, 'For the bodies of one, give its number as text, such as "#1".'])
            if lines
            else "No requests."
        )

    def _unanswered(self) -> list[_Entry]:
        entries = (self._requests.get(request) for request in self._awaited if isinstance(request, NetworkRequest))
        return [entry for entry in entries if entry and entry.result == "pending"]

    def _address(self, entry: _Entry) -> str:
        return f"{self._quoter.line(entry.request.method, 20)} {self._quoter.url(redact(entry.request.url[:4000]))}"

    def _line(self, entry: _Entry) -> str:
        return f"{self._address(entry)} {'held' if entry.request.id in self._held else entry.result} #{entry.number}"

    def _failure(self, entry: _Entry) -> str:
        if entry.request.status:
            return f"The site answered {entry.request.status} to {self._address(entry)}"
        if entry.request.failure in CONNECTION_DROPPED:
            return f"{self._address(entry)} got no answer, and was not sent again. It may have taken effect"
        return f"{self._address(entry)} got no answer ({entry.request.failure})"

    async def _bodies(self, entry: _Entry) -> list[str]:
        request, lines = entry.request, []
        if entry.by_person:
            return [" Its bodies are not shown, since a person had the controls."]
        if request.body:
            sent = body_lines(request.body, request.headers.get("content-type", ""), self._quoter)
            lines += [" sent:", *(f"  {line}" for line in sent)]
        if request.status:
            fetching = self._waits.spawn(request.response_body())
            await self._waits.until(fetching.done, _BODY_FETCH_SECONDS, despite_hold=True)
            if fetching.done() and not fetching.exception():
                answer = body_lines(fetching.result(), request.media_type, self._quoter)
                lines += [" answer:", *(f"  {line}" for line in answer)]
            else:
                lines.append(" The browser does not have the answer's body.")
        return lines

    def _note_failure(self, entry: _Entry) -> None:
        if entry.request.resource_type not in _REPORTED or len(self._failures) >= _MAX_ENTRIES:
            return
        self._failures.append(entry)
        if entry.is_write and entry.number > self._first_watched:
            self.refused_writes.append(self._failure(entry))

    def _on_request(self, request: NetworkRequest) -> None:
        self._count += 1
        self._requests[request] = _Entry(
            self._count, request, self.by_person, "sent" if request.starts_worker else "pending"
        )
        if len(self._requests) > _MAX_ENTRIES:
            del self._requests[next(iter(self._requests))]
        awaited = request.resource_type in _AWAITED and request.id not in self._held
        if self._watching and awaited and len(self._awaited) < _MAX_ENTRIES:
            seconds = _BODY_SECONDS if request.starts_worker else self._waits.limits.requests
            self._awaited[request] = time.monotonic() + seconds
            self._waits.wake()

    def _on_response(self, request: NetworkRequest) -> None:
        if request.is_navigation and request.frame and request.frame.parent:
            self._pdfs[request.frame] = request.url if request.media_type == "application/pdf" else None
        if entry := self._requests.get(request):
            entry.result = str(request.status)
            # Scripts ask for much that may not exist, so their 404s are no news.
            if request.status >= (400 if entry.is_write or request.is_main_navigation else 500):
                self._note_failure(entry)
        if request in self._awaited:
            self._awaited[request] = time.monotonic() + _BODY_SECONDS
            self._waits.wake()

    def _on_end(self, request: NetworkRequest) -> None:
        if request.failure and (entry := self._requests.get(request)) and entry.result == "pending":
            entry.result = f"failed {request.failure}"
            if (entry.is_write or request.resource_type == "script") and request.failure not in _NOT_FAILURES:
                self._note_failure(entry)
        self._arrived(request)

    def _on_sent(self, socket: str) -> None:
        if self._watching:
            self._awaited.setdefault(socket, time.monotonic() + _SOCKET_REPLY_SECONDS)
            self._waits.wake()

    def _arrived(self, source: NetworkRequest | str) -> None:
        if self._awaited.pop(source, None):
            self.finished += 1
            self._waits.wake()
