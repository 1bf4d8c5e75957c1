"""The ways in which CSS declarations keep something from being seen."""

import re
from enum import Enum
from functools import lru_cache


class Concealment(Enum):
    # The element and all inside it.
    BOX = "box"
    # Its text, by size, colour or opacity, which descendants can set again.
    TEXT = "text"


_HINTS = ("none", "hidden", "collapse", "-99", "-10", "-50", "clip", "opacity", "font-size", "color")
_DECLARATION = re.compile(r"(?:^|;)\s*([\w-]+)\s*:([^;!]*)")
_NOUGHT = re.compile(r"0+(?:\.0*)?(?:px|pt|r?em|%)?")
_UNREADABLE_SIZE = re.compile(r"[01](?:\.\d+)?p[xt]|0(?:r?em|%)?")
_FAR_AWAY = re.compile(r"-\d{4,}px|-\d{3,}r?em")
_CLIPPED = re.compile(r"rect\((?:[01](?:px)?,?){4}\)|inset\((?:50|100)%\)")
_WHITE = ("white", "#fff", "#ffffff", "rgb(255,255,255)")
_MAX_LENGTH = 2_000


def is_white_text(declarations: str) -> bool:
    return any(
        name == "color" and "".join(value.split()) in _WHITE
        for name, value in _DECLARATION.findall(declarations.lower())
    )


def conceals(declarations: str) -> Concealment | None:
    # Only what is short is remembered: a style may hold a whole image.
    return _conceals(declarations) if len(declarations) < _MAX_LENGTH else _conceals.__wrapped__(declarations)


@lru_cache(maxsize=4_096)
def _conceals(declarations: str) -> Concealment | None:
    declarations = declarations.lower()
    if not any(hint in declarations for hint in _HINTS):
        return None
    values = {name: "".join(value.split()) for name, value in _DECLARATION.findall(declarations)}

    def has(pattern: re.Pattern[str], *names: str) -> bool:
        return any(name in values and pattern.fullmatch(values[name]) for name in names)

    # A box with no height but some padding is the usual frame for a picture or video.
    flat = has(_NOUGHT, "height", "max-height", "width") and "padding" not in declarations
    if (
        values.get("display") == "none"
        or values.get("visibility") in ("hidden", "collapse")
        or has(_FAR_AWAY, "left", "top", "text-indent", "margin-left")
        or has(_CLIPPED, "clip", "clip-path")
        or (flat and values.get("overflow") == "hidden")
    ):
        return Concealment.BOX
    colour, ground = values.get("color"), values.get("background-color") or values.get("background")
    fades_in = any(word in declarations for word in ("transform", "transition", "animation", "will-change"))
    if (
        has(_UNREADABLE_SIZE, "font-size")
        or (has(_NOUGHT, "opacity") and not fades_in)
        or (colour == "transparent" and "background" not in declarations)
        or (colour not in (None, "inherit", "initial", "unset", "transparent") and colour == ground)
        or (colour in _WHITE and ground in _WHITE)
    ):
        return Concealment.TEXT
    return None
