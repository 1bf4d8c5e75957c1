"""CSS lengths and colours as numbers, and strings as text. None stands for what only a browser could work out."""

import colorsys
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from browsergate.content.patterns import lazy_compile

SCREEN = {"width": 1280, "height": 720}
_PIXELS = {"": 1, "px": 1, "pt": 4 / 3, "em": 16, "rem": 16, "vw": SCREEN["width"] / 100, "vh": SCREEN["height"] / 100}
_QUANTITY = lazy_compile(r"([-+]?(?:\d{1,12}(?:\.\d{0,12})?|\.\d{1,12}))([a-z%]{0,4})")
_HEX = lazy_compile(r"#(?:[\da-f]{3,4}|[\da-f]{6}|[\da-f]{8})")
_FUNCTION = lazy_compile(r"(rgb|hsl)a?\(([\d.%\s,/deg]{5,60})\)")
_ESCAPE = lazy_compile(r"\\(?:([0-9a-fA-F]{1,6}) ?|(.))")
STRING = r"""(?:"(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?)"""
# What follows a slash is for screen readers.
_CONTENT_PART = lazy_compile(rf"({STRING})|attr\( ?([\w-]+)[^()]*+|url\([^()]*+|/.*")
_NAMED = {"white": "#fff", "black": "#000", "transparent": "#0000"}
# Of 255, in every channel. Nobody can read text that is this close to what lies behind it.
_SAME_COLOUR = 6


class Colour(NamedTuple):
    red: float
    green: float
    blue: float
    alpha: float = 1

    @property
    def is_clear(self) -> bool:
        return self.alpha <= 0.01

    def looks_like(self, other: "Colour") -> bool:
        return (
            max(abs(self.red - other.red), abs(self.green - other.green), abs(self.blue - other.blue)) <= _SAME_COLOUR
        )


WHITE = Colour(255, 255, 255)


def quantity(value: str) -> tuple[float, str] | None:
    """A number and its unit."""
    return (float(found[1]), found[2]) if (found := _QUANTITY.fullmatch(value)) else None


def pixels(value: str) -> float | None:
    """A length on a desktop screen."""
    number, unit = quantity(value) or (1, "?")
    return 0 if not number else number * _PIXELS[unit] if unit in _PIXELS else None


def fraction(value: str) -> float | None:
    """A number, or a percentage of 1."""
    number, unit = quantity(value) or (1, "?")
    return {"": number, "%": number / 100}.get(unit)


def unescaped(text: str) -> str:
    if "\\" not in text:
        return text
    return _ESCAPE.sub(lambda escape: escape[2] or chr(min(int(escape[1], 16), 0x10FFFF)), text)


def generated_text(content: str, attribute: Callable[[str], str | None]) -> str:
    """The text that a `content` property gives, without the private characters of icon fonts."""
    parts = (unescaped(text[1:-1]) or (name and attribute(name)) or "" for text, name in _CONTENT_PART.findall(content))
    return "".join(each for each in "".join(parts) if each.isprintable() or each.isspace())


@lru_cache(maxsize=2_048)
def colour(value: str) -> Colour | None:
    value = _NAMED.get(value, value)
    if _HEX.fullmatch(value):
        channels = bytes.fromhex(value[1:] if len(value) > 5 else "".join(2 * digit for digit in value[1:]))
        return Colour(channels[0], channels[1], channels[2], channels[3] / 255 if channels[3:] else 1)
    if not (function := _FUNCTION.fullmatch(value)):
        return None
    parts = [part for each in function[2].replace(",", " ").replace("/", " ").split() if (part := quantity(each))]
    if len(parts) not in (3, 4):
        return None
    alpha, unit = parts[3] if parts[3:] else (1, "")
    if function[1] == "hsl":
        red, green, blue = colorsys.hls_to_rgb(parts[0][0] / 360, parts[2][0] / 100, parts[1][0] / 100)
    else:
        red, green, blue = (number / (100 if unit == "%" else 255) for number, unit in parts[:3])
    return Colour(red * 255, green * 255, blue * 255, alpha / 100 if unit == "%" else alpha)
