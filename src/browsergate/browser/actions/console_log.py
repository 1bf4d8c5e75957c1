"""The latest messages and uncaught exceptions of a session's pages."""

from collections import deque
from dataclasses import dataclass

from browsergate.browser.actions.page_text import Quoter
from browsergate.browser.page import ConsoleMessage, Json
from browsergate.scope.redaction import redact

_MAX_ENTRIES = 200
_STACK_FRAMES = 6
_ERRORS = ("error", "exception", "assert")
# The browser logs this for each failed request, which the network log reports better.
_FAILED_REQUEST = "Failed to load resource"


@dataclass(frozen=True)
class _Message:
    kind: str
    text: str
    stack: tuple[Json, ...]


class ConsoleLog:
    def __init__(self, quoter: Quoter) -> None:
        self._quoter = quoter
        self._messages: deque[_Message] = deque(maxlen=_MAX_ENTRIES)
        self._count = 0
        self._new_errors = 0
        self._first_new_error = ""

    def add(self, message: ConsoleMessage) -> None:
        text, is_error = self._quoter.clean(message.text[:20_000], 2000), message.type in _ERRORS
        self._count += 1
        self._messages.append(_Message(message.type, text, message.stack[:_STACK_FRAMES] if is_error else ()))
        if is_error and not text.startswith(_FAILED_REQUEST):
            self._new_errors += 1
            self._first_new_error = self._first_new_error or text

    def listing(self, wanted: str | None) -> str:
        """Each error is followed by its stack trace."""
        self._new_errors, self._first_new_error = 0, ""
        entries = (
            "\n".join([f"{each.kind} {self._quoter.quote(each.text, 500)}", *map(self._frame, each.stack)])
            for each in self._messages
        )
        lines = [entry for entry in entries if not wanted or wanted.lower() in entry.lower()]
        dropped = (
            [f"({self._count - _MAX_ENTRIES} earlier messages were dropped)"] if self._count > _MAX_ENTRIES else []
        )
        return "\n".join(dropped + lines) or "No console messages."

    def take_errors(self) -> list[str]:
        """A line on the errors that have come since the last such line or listing."""
        count, first = self._new_errors, self._quoter.quote(self._first_new_error.partition("\n")[0], 150)
        self._new_errors, self._first_new_error = 0, ""
        if count > 1:
            return [f"{count} new console errors, the first {first}. The console action lists them."]
        return [f"1 new console error: {first}. The console action has its stack."] if count else []

    def _frame(self, frame: Json) -> str:
        name = self._quoter.quote(frame["functionName"], 80) if frame["functionName"] else "(anonymous)"
        url = self._quoter.url(redact(frame["url"]))
        return f" at {name} {url}:{frame['lineNumber'] + 1}:{frame['columnNumber'] + 1}"
