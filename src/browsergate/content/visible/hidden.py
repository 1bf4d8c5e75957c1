"""Text that nobody sees is dropped, since injected instructions sit there. What a control unfolds is kept."""

import re
from collections.abc import Iterator
from itertools import islice

from turbohtml import Element, Text

from browsergate.content.visible.classes import Classes
from browsergate.content.visible.stylesheet import Stylesheet, hides

_HIDING_CLASSES = ("hidden", "hide", "d-none", "is-hidden", "u-hidden", "invisible", "w-condition-invisible")
_HIDDEN_ON_DESKTOP = ("sm:hidden", "md:hidden", "lg:hidden", "d-sm-none", "d-md-none", "d-lg-none", "visible-xs")
_SHOWN_AT_SOME_WIDTH = re.compile(
    r"(?<!max-)(?:sm|md|lg|xl):!?(?:block|flex|grid|inline|table|contents|visible)|d-\w\w-(?!none)"
)
_SPOKEN_CLASSES = ("sr-only", "visually-hidden", "visuallyhidden", "screen-reader-text", "screen-reader-only")
_SPOKEN_LABEL = 40

_TARGET_ATTRIBUTES = ("aria-controls", "data-target", "data-bs-target", "data-tab", "href")
_CONTROLS = '[aria-controls], [data-target], [data-bs-target], [data-tab], a[href^="#"]'
_FOLD = re.compile(r"accordion|collaps|faq|answer|toggle|expand|spoiler|(?:\b|_)tabs?(?:\b|_|pan|cont|item)", re.I)
_TOGGLE = "[aria-expanded], button, summary, dt, h2, h3, h4, h5, h6, [onclick], [role=button], [role=tab]"
_OVERLAY = "dialog, [role=dialog], [role=alertdialog], [role=menu], [role=tooltip], [role=listbox]"

_MAY_HIDE = re.compile(r"none|hidden|collapse|-\d{4}|:\s*0|transparent|background|font-size", re.I)
_DECLARATION = re.compile(r"(?:^|;)\s*([\w-]+)\s*:([^;!]*)")
_NOUGHT = re.compile(r"0+(?:\.0*)?(?:px|pt|r?em|%)?")
_UNREADABLE_SIZE = re.compile(r"[01](?:\.\d+)?p[xt]|0(?:r?em|%)?")
_WHITE = ("white", "#fff", "#ffffff", "rgb(255,255,255)")


def drop_hidden(body: Element, classes: Classes, sheet: Stylesheet, *, rendered: bool) -> None:
    hidden = body.select("[hidden], dialog:not([open])")
    hidden.extend(_hidden_inline(body, rendered))
    if not rendered:
        hidden.extend(sheet.select(body, sheet.hidden))
        hidden.extend(classes.named(*_HIDDEN_ON_DESKTOP))
        hidden.extend(
            each
            for each in classes.named(*_HIDING_CLASSES)
            if not _SHOWN_AT_SOME_WIDTH.search(each.attr("class") or "")
        )
    targets = _control_targets(body) if hidden else set()
    # Pages hide their whole frame until a script has run, to avoid a flash of unstyled content.
    landmarks = [] if rendered else body.select("main, [role=main]")
    frame = {landmarks[0], *landmarks[0].ancestors} if len(landmarks) == 1 else set()
    for element in dict.fromkeys(hidden):
        if element in frame or _unfolds(element, targets):
            element.attrs.pop("hidden", None)
        else:
            _drop(element)
    for element in classes.named(*_SPOKEN_CLASSES):
        # For screen readers a short label stands in for an icon, or for a price drawn in pieces.
        text = element.text.strip()
        if len(text) > _SPOKEN_LABEL or not (any(map(str.isdigit, text)) or element.closest("td, th, [role=cell]")):
            _drop(element)


def _drop(element: Element) -> None:
    """Removes an element, and empties it so that the class index no longer leads to its text."""
    element.clear()
    element.extract()


def _hidden_inline(body: Element, rendered: bool) -> Iterator[Element]:
    for element in body.select("[style]"):
        style = element.attr("style") or ""
        if _MAY_HIDE.search(style) and ((hides(style) and not rendered) or _illegible(element, style)):
            yield element


def _illegible(element: Element, style: str) -> bool:
    values = {name: "".join(value.split()) for name, value in _DECLARATION.findall(style.lower())}
    colour, ground = values.get("color"), values.get("background-color") or values.get("background")
    if values.get("overflow") == "hidden" and not any(name.startswith("padding") for name in values):
        if any(_NOUGHT.fullmatch(values.get(name, "")) for name in ("height", "max-height", "width")):
            return True
    # Children can set their own size and colour, and wrappers start transparent in order to fade in.
    return bool(
        _UNREADABLE_SIZE.fullmatch(values.get("font-size", ""))
        or (_NOUGHT.fullmatch(values.get("opacity", "")) and values.keys().isdisjoint(("transform", "transition")))
        or (colour == "transparent" and not any("background" in name for name in values))
        or (colour and (colour == ground or (colour in _WHITE and ground in _WHITE)))
    ) and any(isinstance(child, Text) and child.data.strip() for child in element.children)


def _control_targets(body: Element) -> set[str]:
    return {
        target.lstrip("#")
        for control in body.select(_CONTROLS)
        for name in _TARGET_ATTRIBUTES
        for target in (control.attr(name) or "").split()
    }


def _unfolds(element: Element, targets: set[str]) -> bool:
    """Whether a tab, accordion or disclosure on the page shows this element."""
    if element.matches(_OVERLAY):
        return False
    if element.attr("role") == "tabpanel" or element.attr("hidden") == "until-found":
        return True
    if (element.attr("id") or None) in targets:
        return True
    parent = element.parent
    if not isinstance(parent, Element):
        return False
    if parent.tag == "details" and "open" not in parent.attrs:
        return True
    before = next((each for each in islice(element.previous_siblings, 4) if isinstance(each, Element)), None)
    if before and (before.attr("aria-expanded") == "false"):
        return True
    if _FOLD.search(element.attr("class") or ""):
        return True
    return bool(before and _FOLD.search(parent.attr("class") or "") and (before.matches(_TOGGLE) or _asks(before)))


def _asks(element: Element) -> bool:
    return next(element.stripped_strings, "").endswith(("?", "？"))
