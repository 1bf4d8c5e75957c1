"""What a page writes to its console, its uncaught exceptions, and the browser's own warnings about it."""

import json
from collections.abc import Callable
from dataclasses import dataclass

from browsergate.browser.page.connection import CdpSession, Json


@dataclass(frozen=True)
class ConsoleMessage:
    # log, warning, error and so on, or `exception`.
    type: str
    text: str
    # CDP's call frames, innermost first, each with `functionName`, `url`, `lineNumber` and `columnNumber`.
    stack: tuple[Json, ...] = ()


def follow_console(session: CdpSession, report: Callable[[ConsoleMessage], object]) -> None:
    def on_call(event: Json) -> None:
        report(ConsoleMessage(event["type"], " ".join(map(_shown, event["args"])), _stack(event)))

    def on_exception(event: Json) -> None:
        details = event["exceptionDetails"]
        text = _shown(details["exception"]) if "exception" in details else details["text"]
        report(ConsoleMessage("exception", text.partition("\n    at ")[0], _stack(details)))

    def on_entry(event: Json) -> None:
        # A worker's own session reports what it logs.
        if event["entry"]["source"] != "worker":
            report(ConsoleMessage(event["entry"]["level"], event["entry"]["text"], _stack(event["entry"])))

    session.on("Runtime.consoleAPICalled", on_call)
    session.on("Runtime.exceptionThrown", on_exception)
    session.on("Log.entryAdded", on_entry)
    session.post("Runtime.enable")
    session.post("Log.enable")


def _stack(event: Json) -> tuple[Json, ...]:
    return tuple(event.get("stackTrace", {}).get("callFrames", ()))


def _shown(value: Json) -> str:
    """A remote object as the DevTools console would show it on one line."""
    members = value.get("preview", {}).get("properties")
    if members is not None and value.get("subtype") == "array":
        return f"[{', '.join(each.get('value', '') for each in members)}]"
    if members is not None and value.get("description") == "Object":
        return "{" + ", ".join(f"{each['name']}: {each.get('value', '')}" for each in members) + "}"
    if value["type"] == "string":
        return str(value["value"])
    return str(value.get("description") or (json.dumps(value["value"]) if "value" in value else "undefined"))
