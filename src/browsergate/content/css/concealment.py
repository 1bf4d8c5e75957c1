"""The ways in which an element's style keeps it from being seen. In doubt, it is seen."""

from collections.abc import Mapping

from browsergate.content.css.values import Colour, colour, fraction, pixels, quantity
from browsergate.content.patterns import lazy_compile

Style = Mapping[str, str]

_MAY_CONCEAL = lazy_compile(
    r"display:(?:none|var)|visibility:(?:hidden|collapse|var)|opacity[:(](?:var|0?\.0|0(?!\.))"
    r"|font(?:-size)?:(?:[01](?:[;/!%]|$|\.?\d*p[xt]|r?em)|0?\.0)|[:(]-\d{3}|text-indent:100%"
    r"|clip(?:-path)?:(?:rect|inset|circle|polygon)|scale[xy]?[:(]0(?!\.)|(?:height|width):[01](?:px)?(?:[;!]|$)"
    r"|text-fill-color|inset:[^;]*-\d{3}|block-size:0|(?:left|indent|translatex?)[:(](?:\d{4}|\d{3}(?:r?em|vw))"
)
_TEXT_COLOUR = lazy_compile(r"color(?<![-\w]color)(:[^;!]+)")
_FAR_PIXELS, _REMOTE_PIXELS = 999, 2_500
_UNREADABLE_PIXELS = 2
_FONT_SIZE = lazy_compile(r"(?:^| )([\d.]+[a-z%]+|0)(?=[/ ]|$)")
_CLIPPED = lazy_compile(r"rect\((?: ?[01](?:px)? ?,?){4}\)")
_CLIPPED_BY_PATH = lazy_compile(
    r"inset\((?:50%|(?:\w+ ){0,3}100%(?: \w+){0,3})\)|circle\(0(?:px|%)?\)|polygon\(([^,]+)(?:, ?\1)+\)"
)
_TRANSFORM = lazy_compile(r"(scale|translate)[xy]?\(([^,()]+)")
_FILTERED_OUT = lazy_compile(r"opacity\(0%?\)")
_NO_BACKGROUND = ("none", "0 0", "initial", "unset", "inherit")
_MOTION = ("transition", "animation", "will-change")
# Width and height do not apply to these as they come.
_UNSIZED = frozenset(("a", "b", "em", "font", "i", "label", "small", "span", "strong", "td", "th", "tr", "table"))


def may_conceal(declarations: str) -> bool:
    """A quick test that errs towards yes. The declarations are in lower case, without spaces."""
    if _MAY_CONCEAL.search(declarations):
        return True
    text = _TEXT_COLOUR.search(declarations) if "background" in declarations else None
    return bool(text and (f"background{text[1]}" in declarations or f"d-color{text[1]}" in declarations))


def is_out_of_view(style: Style, tag: str, *, complete: bool) -> bool:
    """Whether the element is removed, off the screen, clipped away or without size, and so is all that it holds.

    `complete` says that every rule is known. Otherwise an unknown one may position the element.
    """
    if style.get("display") == "none" or style.get("content-visibility") == "hidden":
        return True
    positioned = style.get("position", "static" if complete else "unknown") != "static"
    if _is_pushed_away(style) or _CLIPPED_BY_PATH.fullmatch(style.get("clip-path", "")):
        return True
    if positioned and (_is_placed_far_away(style) or _CLIPPED.fullmatch(style.get("clip", ""))):
        return True
    has_size = positioned or tag not in _UNSIZED or "block" in style.get("display", "")
    return not _moves(style) and (_is_transformed_away(style) or (has_size and _is_flat(style)))


def is_far_right(style: Style) -> bool:
    """Only layout tells such text from a late slide of a carousel, or the end of a wide chart."""
    offsets = [style.get(name, "") for name in ("left", "margin-left", "text-indent", "translate")]
    offsets += [value for _, value in _TRANSFORM.findall(style.get("transform", "").replace("translatey", ""))]
    return any((pixels(offset) or 0) > _REMOTE_PIXELS for offset in offsets)


def is_transparent(style: Style) -> bool:
    opacity = fraction(style.get("opacity", "1"))
    return (opacity is not None and opacity < 0.05) or _FILTERED_OUT.search(style.get("filter", "")) is not None


def may_fade_in(style: Style, *, scripted: bool) -> bool:
    """A transition or a transform is how things wait for a script to bring them in."""
    return style.get("animation", "none") != "none" or (scripted and (_moves(style) or "transform" in style))


def has_unreadable_size(style: Style) -> bool:
    size, unit = _font_size(style) or (1, "em")
    # The root's size may be many times the usual one, so a relative size must be very small.
    return size < {"px": _UNREADABLE_PIXELS, "pt": _UNREADABLE_PIXELS, "%": 5}.get(unit, 0.05)


def sets_own_size(style: Style) -> bool:
    """Whether the text is readable, however small that of the element's parent is."""
    size, unit = _font_size(style) or (0, "")
    is_relative = size < {"em": 4, "%": 400}.get(unit, 0) or style.get("font-size", "inherit") == "inherit"
    return not is_relative and not has_unreadable_size(style)


def text_colour(style: Style) -> str | None:
    """The declared colour of the text, unless a shadow or an outline draws it anyway."""
    if any(style.get(name, "none") != "none" for name in ("text-shadow", "-webkit-text-stroke")):
        return None
    return style.get("-webkit-text-fill-color") or style.get("color")


def has_background(style: Style) -> bool:
    value = style.get("background", "none")
    is_clear = value in _NO_BACKGROUND or ((own := colour(value)) is not None and own.is_clear)
    return not is_clear or style.get("background-image", "none") != "none"


def solid_background(style: Style) -> Colour | None:
    own = colour(style.get("background", ""))
    return own if own and own.alpha >= 1 and style.get("background-image", "none") == "none" else None


def may_be_layered(style: Style) -> bool:
    """Whether a picture may have been placed behind the element's text."""
    return style.get("position", "static") != "static" or style.get("display") == "grid" or "color-scheme" in style


def _moves(style: Style) -> bool:
    return any(style.get(name, "none") != "none" for name in _MOTION)


def _font_size(style: Style) -> tuple[float, str] | None:
    return quantity(size[1]) if (size := _FONT_SIZE.search(style.get("font-size", ""))) else None


def _is_far(value: str) -> bool:
    number, unit = quantity(value) or (0, "")
    return number <= -200 if unit == "%" else (pixels(value) or 0) <= -_FAR_PIXELS


def _is_placed_far_away(style: Style) -> bool:
    """A box that reaches far out on both sides is centred."""
    top, right, bottom, left = (_is_far(style.get(side, "")) for side in ("top", "right", "bottom", "left"))
    return left != right or (top and not bottom)


def _is_pushed_away(style: Style) -> bool:
    """With as much padding, a negative margin only stretches the background."""
    indent = style.get("text-indent", "")
    if _is_far(indent) or (indent == "100%" and style.get("white-space") == "nowrap" and _clips(style)):
        return True
    is_padded = any(style.get(name, "0") != "0" for name in ("padding", "padding-left"))
    return not is_padded and any(_is_far(style.get(name, "")) for name in ("margin-left", "margin-top"))


def _is_transformed_away(style: Style) -> bool:
    steps = [(name, style[name].partition(" ")[0]) for name in ("scale", "translate") if name in style]
    steps += _TRANSFORM.findall(style.get("transform", ""))
    return any(
        fraction(value) == 0 if name == "scale" else (pixels(value) or 0) < -2 * _REMOTE_PIXELS for name, value in steps
    )


def _is_flat(style: Style) -> bool:
    """A box with no size of its own may still be stretched, or be padded to frame a picture."""
    if not _clips(style) or pixels(style.get("padding", "0")) != 0:
        return False
    grows = style.get("flex", "0").partition(" ")[0] not in ("0", "none")
    return any(
        pixels(style.get(name, "auto")) in (0, 1) and pixels(style.get(f"min-{side}", "0")) == 0
        for side in ("height", "width")
        for name in (f"max-{side}", *(() if grows else (side,)))
    )


def _clips(style: Style) -> bool:
    return style.get("overflow", "").endswith(("hidden", "clip"))
