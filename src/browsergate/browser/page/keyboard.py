"""Key events as a US keyboard sends them."""

import asyncio
import re
import string
import sys
from dataclasses import dataclass, replace

from browsergate.browser.page.connection import CdpError, CdpSession, Json

MODIFIER_BITS = {"Alt": 1, "Control": 2, "Meta": 4, "Shift": 8}
_LEFT, _RIGHT, _NUMPAD = 1, 2, 3


@dataclass(frozen=True)
class _Key:
    key: str
    code: str
    # The Windows virtual key code, which pages see as `keyCode`.
    number: int
    text: str = ""
    shifted: str = ""
    location: int = 0


_NAMED = {
    "Backspace": 8, "Tab": 9, "Pause": 19, "CapsLock": 20, "Escape": 27, "PageUp": 33, "PageDown": 34, "End": 35,
    "Home": 36, "ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40, "Insert": 45, "Delete": 46,
    "ContextMenu": 93, "AltGraph": 225, **{f"F{number}": 111 + number for number in range(1, 13)},
}  # fmt: skip
_PUNCTUATION = {
    "Semicolon": (186, ";:"), "Equal": (187, "=+"), "Comma": (188, ",<"), "Minus": (189, "-_"), "Period": (190, ".>"),
    "Slash": (191, "/?"), "Backquote": (192, "`~"), "BracketLeft": (219, "[{"), "Backslash": (220, "\\|"),
    "BracketRight": (221, "]}"), "Quote": (222, "'\""), "Space": (32, "  "),
}  # fmt: skip
_NUMPAD_KEYS = {
    "Multiply": (106, "*"), "Add": (107, "+"), "Subtract": (109, "-"), "Decimal": (110, "."), "Divide": (111, "/"),
    **{str(digit): (96 + digit, str(digit)) for digit in range(10)},
}  # fmt: skip
# On macOS the system, not the page, turns these chords into editing commands, and synthetic events pass it by.
_MAC_COMMANDS = {
    "Meta+KeyA": "selectAll", "Meta+KeyC": "copy", "Meta+KeyX": "cut", "Meta+KeyV": "paste", "Meta+KeyZ": "undo",
    "Meta+Shift+KeyZ": "redo", "Backspace": "deleteBackward", "Delete": "deleteForward",
    "Alt+Backspace": "deleteWordBackward", "Meta+Backspace": "deleteToBeginningOfLine",
    **{
        f"{modifier}{shift}Arrow{arrow}": f"move{command}{'AndModifySelection' if shift else ''}"
        for shift in ("", "Shift+")
        for modifier, arrow, command in (
            ("", "Left", "Left"), ("", "Right", "Right"), ("", "Up", "Up"), ("", "Down", "Down"),
            ("Alt+", "Left", "WordLeft"), ("Alt+", "Right", "WordRight"),
            ("Meta+", "Left", "ToLeftEndOfLine"), ("Meta+", "Right", "ToRightEndOfLine"),
            ("Meta+", "Up", "ToBeginningOfDocument"), ("Meta+", "Down", "ToEndOfDocument"),
        )
    },
}  # fmt: skip


def _layout() -> dict[str, _Key]:
    """Every key by its code, and by each character that it types."""
    keys = {name: _Key(name, name, number) for name, number in _NAMED.items()}
    printable = _PUNCTUATION | {f"Key{upper}": (ord(upper), upper.lower() + upper) for upper in string.ascii_uppercase}
    printable |= {f"Digit{digit}": (48 + digit, f"{digit}{sign}") for digit, sign in enumerate(")!@#$%^&*(")}
    for code, (number, characters) in printable.items():
        plain, shifted = characters[0], characters[1]
        keys[shifted] = _Key(shifted, code, number, shifted)
        keys[code] = keys[plain] = _Key(plain, code, number, plain, shifted)
    for name, (number, text) in _NUMPAD_KEYS.items():
        keys[f"Numpad{name}"] = _Key(text, f"Numpad{name}", number, text, location=_NUMPAD)
    for name, number in (("Shift", 16), ("Control", 17), ("Alt", 18), ("Meta", 91)):
        keys[name] = keys[f"{name}Left"] = _Key(name, f"{name}Left", number, location=_LEFT)
        keys[f"{name}Right"] = _Key(name, f"{name}Right", number, location=_RIGHT)
    keys["Enter"] = keys["\n"] = keys["\r"] = _Key("Enter", "Enter", 13, "\r")
    keys["NumpadEnter"] = _Key("Enter", "NumpadEnter", 13, "\r", location=_NUMPAD)
    keys["ControlOrMeta"] = keys["Meta" if sys.platform == "darwin" else "Control"]
    return keys


_KEYS = _layout()


class Keyboard:
    def __init__(self, session: CdpSession) -> None:
        self._session = session
        self._held: set[str] = set()

    @property
    def modifiers(self) -> int:
        """The modifier keys that are down, as CDP's bit field."""
        return sum(MODIFIER_BITS[name] for name in self._held)

    async def insert_text(self, text: str) -> None:
        """Enters the text in one piece, as an input method does, with no key events."""
        await self._session.send("Input.insertText", {"text": text})

    async def type(self, text: str) -> None:
        """Presses the key for each character, and inserts those that have none."""
        for character in text:
            await (self.press(character) if character in _KEYS else self.insert_text(character))

    async def press(self, chord: str, *, seconds: float = 0) -> None:
        """Presses keys such as `Control+a` in order, holds them for `seconds`, and releases them in reverse."""
        names = re.split(r"(?<=[^+])\+", chord)
        if any(name not in _KEYS for name in names):
            raise CdpError("the keyboard has no such key")
        keys = [_KEYS[name] for name in names]
        try:
            for key in keys:
                await self._session.send("Input.dispatchKeyEvent", self._down(key))
            await asyncio.sleep(seconds)
            for key in reversed(keys):
                self._held.discard(key.key)
                await self._session.send("Input.dispatchKeyEvent", {"type": "keyUp", **self._described(key)})
        finally:
            self._held.difference_update(key.key for key in keys)

    def _down(self, key: _Key) -> Json:
        if key.key in MODIFIER_BITS:
            self._held.add(key.key)
        text = "" if self._held - {"Shift"} else self._as_held(key).text
        event = {"type": "keyDown" if text else "rawKeyDown", "text": text, "unmodifiedText": text}
        command = _MAC_COMMANDS.get("+".join([*sorted(self._held), key.code])) if sys.platform == "darwin" else None
        return {**event, **self._described(key), "commands": [command] if command else []}

    def _as_held(self, key: _Key) -> _Key:
        return replace(key, key=key.shifted, text=key.shifted) if key.shifted and "Shift" in self._held else key

    def _described(self, key: _Key) -> Json:
        return {
            "key": self._as_held(key).key,
            "code": key.code,
            "windowsVirtualKeyCode": key.number,
            "location": key.location,
            "isKeypad": key.location == _NUMPAD,
            "modifiers": self.modifiers,
        }
