"""The ways in which an element's style keeps it from being seen."""

import re
from collections.abc import Mapping
from enum import Enum

from browsergate.content.patterns import lazy_compile

Style = Mapping[str, str]


class Concealment(Enum):
    # The element and everything in it take no part in the layout.
    REMOVED = "removed"
    # The element is off the screen, clipped away or has no size.
    OUT_OF_VIEW = "out of view"
    # The element is transparent or invisible, which is also how things wait to fade in.
    TRANSPARENT = "transparent"
    # Its text has no size or no contrast, which descendants can set again.
    ILLEGIBLE = "illegible"


_MAY_CONCEAL = lazy_compile(
    r"display:none|visibility:(?:hidden|collapse)|opacity:0(?!\.\d*[1-9])|font(?:-size)?:[01](?:[;/!]|$|\.?\d?p[xt]|r?em)"
    r"|[:(]-\d{3}|clip(?:-path)?:(?:rect|inset|circle)|scale\(0\)|(?:height|width):[01](?:px)?(?:[;!]|$)"
    r"|color:(?<![-\w]color:)(?:#fff|white|transparent|rgba?\((?:255,?255,?255|0,0,0,0\)))"
)
_COLOUR = lazy_compile(r"color(?<![-\w]color)(:[^;!]+)")
_ZERO = lazy_compile(r"0+(?:\.0*)?(?:px|pt|r?em|%)?")
_NO_SIZE = lazy_compile(rf"1px|{_ZERO.pattern}")
_UNREADABLE_SIZE = lazy_compile(r"[01](?:\.\d+)?p[xt]|0(?:r?em|%|/.*)?")
_FAR_AWAY = lazy_compile(r"-(?:999|\d{4,})(?:\.\d+)?px|-\d{3,}r?em")
_CLIPPED = lazy_compile(r"rect\((?:[01](?:px)?,?){4}\)|inset\((?:50|100)%\)|circle\(0(?:px|%)?\)")
_TRANSFORMED_AWAY = lazy_compile(r"scale\(0\)|translate[xy]?\(-\d{4,}px.*")
_WHITE = lazy_compile(r"white|#fff(?:f|fff|fffff)?|rgba?\(255,?255,?255(?:[,/]1)?\)")
_CLEAR = ("transparent", "rgba(0,0,0,0)")
_NO_BACKGROUND = (*_CLEAR, "none", "00", "initial", "unset", "inherit")
_MOTION = ("transition", "animation", "will-change")


def may_conceal(declarations: str) -> bool:
    """A quick test that errs towards yes. The declarations are in lower case, without spaces."""
    if _MAY_CONCEAL.search(declarations):
        return True
    colour = _COLOUR.search(declarations) if "background" in declarations else None
    return bool(colour and (f"background{colour[1]}" in declarations or f"d-color{colour[1]}" in declarations))


def concealment_of(style: Style) -> Concealment | None:
    def has(pattern: re.Pattern[str], *names: str) -> bool:
        return any(name in style and pattern.fullmatch(style[name]) for name in names)

    if style.get("display") == "none" or style.get("content-visibility") == "hidden":
        return Concealment.REMOVED
    moves = any(style.get(name, "none") != "none" for name in _MOTION)
    # A box with no height but some padding is the usual frame for a picture or video.
    flat = has(_NO_SIZE, "height", "max-height", "width") and _ZERO.fullmatch(style.get("padding", "0"))
    if (
        has(_FAR_AWAY, "left", "top", "text-indent", "margin-left")
        or has(_CLIPPED, "clip", "clip-path")
        or (not moves and has(_TRANSFORMED_AWAY, "transform"))
        or (not moves and flat and style.get("overflow") == "hidden" and "min-height" not in style)
    ):
        return Concealment.OUT_OF_VIEW
    if style.get("visibility") in ("hidden", "collapse"):
        return Concealment.TRANSPARENT
    if has(_ZERO, "opacity") and not moves and "transform" not in style:
        return Concealment.TRANSPARENT
    return Concealment.ILLEGIBLE if has(_UNREADABLE_SIZE, "font-size") or _lacks_contrast(style) else None


def has_white_text(style: Style) -> bool:
    return _WHITE.fullmatch(style.get("color", "")) is not None


def may_have_backdrop(style: Style) -> bool:
    """Whether something other than white may lie behind the text: a background, or a picture positioned there."""
    background = style.get("background", "none")
    return (
        not (background in _NO_BACKGROUND or _WHITE.fullmatch(background))
        or style.get("position", "static") != "static"
        or style.get("display") == "grid"
        or any(name in style for name in ("background-image", "color-scheme", "text-shadow"))
    )


def _lacks_contrast(style: Style) -> bool:
    colour, background = style.get("color"), style.get("background")
    if colour is None or "background-image" in style:
        return False
    if colour in _CLEAR:
        # Text is also made clear so that a gradient shows through it.
        return background is None
    return colour == background != "inherit" or bool(has_white_text(style) and _WHITE.fullmatch(background or ""))
