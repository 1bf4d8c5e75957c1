"""Ticks and crosses drawn as icons become ✓ and ✗. Without them a comparison table says nothing."""

import re
from itertools import chain, islice

from turbohtml import Element, Text

from browsergate.content.class_index import ClassIndex
from browsergate.content.patterns import lazy_compile

TICK, CROSS = "✓", "✗"

_CELL = "td, th, [role=cell], [role=gridcell]"
_NAMING = ("aria-label", "alt", "title", "data-icon", "data-testid", "data-lucide", "icon", "name", "class")
_CROSS = lazy_compile(
    r" (?:no|not|cross|times|xmark|x(?= (?:$|icon|circle|mark|lg))|close|unavailable|excluded|false|cancel) "
)
_DASH = lazy_compile(r" (?:minus|dash) ")
_TICK = lazy_compile(r" (?:yes|check|checkmark|checked|tick|done|included|available|supported|true) ")
_WORD = lazy_compile(r"[A-Z]?[a-z]+|[A-Z]+")
_LIGATURES = {"check": TICK, "done": TICK, "check_circle": TICK, "close": CROSS, "clear": CROSS, "cancel": CROSS}
_ICON_FONT = lazy_compile(r"^material-(?:icons|symbols)(?:-[a-z]+)?$")
_STRAIGHT_LINES = lazy_compile(r"[MmLl\d\s,.-]*")
_NUMBER = lazy_compile(r"\d*\.\d+|\d+")
_LISTING = lazy_compile("feature|cell|row|grid|pricing")
_COLOURS = {"green": TICK, "emerald": TICK, "success": TICK, "red": CROSS, "danger": CROSS}
# How far above an icon its cell or list item may be.
_REACH = 4
_MAX_DRAWN = 60


def spell_icons(body: Element, classes: ClassIndex) -> None:
    for ligature in classes.containing("material-", where=_ICON_FONT):
        if len(ligature) == 1 and isinstance(word := ligature[0], Text):
            word.data = _LIGATURES.get(word.data.strip(), "") if ligature.closest(f"{_CELL}, li") else ""

    cells = body.select(_CELL)
    for cell in cells:
        if len(cell) < 8 and len(text := cell.text.strip()) < 20 and (not text or cell.select_one("svg title")):
            icons = [cell, *islice(cell.iter_elements(), 8)]
            if mark := next(filter(None, chain(map(_mark, reversed(icons)), map(_drawn_mark, icons))), None):
                cell.text = mark

    named = classes.containing("check", "tick", "cross", "times", "xmark", "close", "-x", "minus")
    named += body.select("svg[aria-label], svg[data-icon], img[alt=Yes i], img[alt=No i], img[alt$=included i]")
    marked = [(icon, mark) for icon in dict.fromkeys(named) if _is_icon(icon) and (mark := _mark(icon))]
    # Two strokes may be a plus, so a cross without a name counts only in a list that has ticks too.
    for listed in body.select("ul:has(> li > svg)"):
        drawn = {icon: _drawn_mark(icon) for icon in listed.select("li > svg")[:_MAX_DRAWN]}
        marked += [(icon, CROSS) for icon, mark in drawn.items() if mark == CROSS and TICK in drawn.values()]
    # A tick on every item is only a bullet: marks matter beside crosses, or where they stand alone.
    contrasted = any(mark == CROSS for _, mark in marked)
    for icon, mark in marked:
        if icon.parent is not None and (contrasted or not _labelled(icon)):
            icon.replace_with(Text(f"{mark} "))


def _is_icon(element: Element) -> bool:
    if element.tag not in ("svg", "img", "i", "span") or (element.tag != "svg" and len(element)):
        return False
    holders = [each for each in islice(element.ancestors, _REACH) if isinstance(each, Element)]
    if any(each.tag in ("a", "button", "label", "summary") or each.attr("role") == "button" for each in holders):
        return False
    return any(each.tag in ("li", "td") or _LISTING.search(each.attr("class") or "") for each in holders)


def _labelled(icon: Element) -> bool:
    return icon.parent is not None and next(icon.parent.stripped_strings, None) is not None


def _mark(icon: Element) -> str | None:
    if icon.tag == "input":
        return (TICK if "checked" in icon.attrs else CROSS) if "disabled" in icon.attrs else None
    names = [icon.attr(name) for name in _NAMING]
    if icon.tag == "title":
        names = [icon.text]
    elif source := icon.attr("src") or (icon.tag == "use" and (icon.attr("href") or icon.attr("xlink:href"))):
        names.append(source.rpartition("/")[2].rpartition("#")[2].partition(".")[0][-60:])
    for name in filter(None, names):
        # Utility classes such as `no-wrap` or `gap-x-2` describe layout.
        plain = re.sub(r"\bno-\w+|-x-\d\S*|\bnot-\w+", "", name[:200])
        words = f" {' '.join(_WORD.findall(plain)).lower()} "
        if _CROSS.search(words) or _DASH.search(words):
            return CROSS
        if _TICK.search(words):
            return TICK
    return None


def _drawn_mark(icon: Element) -> str | None:
    """An icon with no name: one line through three points is a tick, and two strokes are a cross."""
    if icon.tag != "svg":
        return None
    strokes = " ".join(each.attr("d") or each.attr("points") or "" for each in icon.select("path, polyline"))
    if _STRAIGHT_LINES.fullmatch(strokes):
        shape = (len(_NUMBER.findall(strokes)) + 4 * len(icon.select("line")), strokes.lower().count("m"))
        if mark := {(6, 0): TICK, (6, 1): TICK, (8, 0): CROSS, (8, 2): CROSS}.get(shape):
            return mark
    return next(filter(None, map(_COLOURS.get, _WORD.findall(icon.attr("class") or ""))), None)
