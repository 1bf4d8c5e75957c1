"""What the two computer-use providers share: a navigate tool in place of an address bar, and key names."""

from collections.abc import Iterable
from typing import Any

from browsergate.agents.prompts import prompt

NAVIGATE = "navigate"
NAVIGATE_DESCRIPTION = "Open a web address in the browser, or move through its history."
NAVIGATE_SCHEMA: dict[str, object] = {
    "type": "object",
    "properties": {"url": {"type": "string", "description": "An http(s) address, or: back, forward, reload"}},
    "required": ["url"],
    "additionalProperties": False,
}
_MODIFIERS = {
    "alt": "Alt", "option": "Alt", "ctrl": "Control", "control": "Control", "shift": "Shift",
    "meta": "Meta", "cmd": "Meta", "command": "Meta", "super": "Meta", "win": "Meta",
}  # fmt: skip
# These belong to a browser's window, so a page that is sent them does nothing.
_SHORTCUTS = {
    "alt+left": "back", "alt+arrowleft": "back", "alt+right": "forward", "alt+arrowright": "forward",
    "f5": "reload", "ctrl+r": "reload",
}  # fmt: skip


def instructions() -> str:
    return f"{prompt('agent')}\n{prompt('screenshots')}"


def navigation(tool: str, arguments: Any) -> dict[str, Any]:
    if tool != NAVIGATE:
        raise ValueError(f"there is no tool {tool}")
    url = arguments["url"].strip()
    return {"action": url} if url in ("back", "forward", "reload") else {"action": "navigate", "url": url}


def keystroke(chord: str) -> dict[str, Any]:
    if chord.lower() in ("ctrl+l", "cmd+l", "alt+d"):
        raise ValueError(f"there is no address bar. Call {NAVIGATE}")
    action = _SHORTCUTS.get(chord.lower())
    return {"action": action} if action else {"action": "press", "key": chord}


def modifiers(keys: Iterable[str] | None) -> list[str]:
    return [_MODIFIERS.get(key.strip().lower(), key) for key in keys or () if key]
