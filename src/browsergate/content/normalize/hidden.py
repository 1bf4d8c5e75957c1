"""Text that nobody sees is dropped, since injected instructions sit there. What a control unfolds is kept."""

import re
from collections.abc import Iterator
from itertools import islice

from turbohtml import Element, Text

from browsergate.content.normalize.classes import Classes
from browsergate.content.normalize.concealment import Concealment, conceals, is_white_text
from browsergate.content.normalize.parsing import text_length
from browsergate.content.normalize.stylesheet import Stylesheet

_HIDING_CLASSES = ("hidden", "hide", "d-none", "is-hidden", "u-hidden", "invisible", "w-condition-invisible")
_HIDDEN_ON_DESKTOP = ("sm:hidden", "md:hidden", "lg:hidden", "d-sm-none", "d-md-none", "d-lg-none", "visible-xs")
_SHOWN_AT_SOME_WIDTH = re.compile(
    r"(?<!max-)(?:sm|md|lg|xl):!?(?:block|flex|grid|inline|table|contents|visible)|d-\w\w-(?!none)"
)
_SPOKEN_CLASSES = ("sr-only", "visually-hidden", "visuallyhidden", "screen-reader-text", "screen-reader-only")
_SPOKEN_LABEL = 40
_VEILED_LENGTH = 1_000
# Marks content that was kept on the guess that a script shows it, which only a browser can confirm.
VEILED = "data-veiled"

_TARGET_ATTRIBUTES = ("aria-controls", "data-target", "data-bs-target", "data-tab", "href")
_CONTROLS = '[aria-controls], [data-target], [data-bs-target], [data-tab], a[href^="#"]'
_QUOTED_NAME = re.compile(r"""["']#?([\w-]+)["']""")
_PERIOD = re.compile(r"month|year|annual", re.I)
_RATE = re.compile(r"\d.{0,30}(?:/ ?(?:mo|yr)|month|year|annual)", re.I | re.S)
_RATE_LENGTH = 120
_FOLD = re.compile(r"accordion|collaps|faq|answer|toggle|expand|spoiler|(?:\b|_)tabs?(?:\b|_|pan|cont|item)", re.I)
_TOGGLE = "[aria-expanded], button, summary, dt, h2, h3, h4, h5, h6, [onclick], [role=button], [role=tab]"
_GROUNDED = "[style*=background i], [style*=position i], [bgcolor], [background]"
_OVERLAY = "dialog, [role=dialog], [role=alertdialog], [role=menu], [role=tooltip], [role=listbox]"


def drop_hidden(body: Element, classes: Classes, sheet: Stylesheet, *, rendered: bool) -> None:
    hidden = body.select("[hidden], dialog:not([open])")
    hidden.extend(_hidden_inline(body))
    if not rendered:
        hidden.extend(sheet.select(body, sheet.hidden))
        hidden.extend(filter(_inherits, sheet.select(body, sheet.illegible)))
        hidden.extend(() if sheet.paints else _white_on_white(body))
        hidden.extend(classes.named(*_HIDDEN_ON_DESKTOP))
        hidden.extend(
            each
            for each in classes.named(*_HIDING_CLASSES)
            if not _SHOWN_AT_SOME_WIDTH.search(each.attr("class") or "")
        )
    targets = _control_targets(body) if hidden else set()
    veils = _possible_veils(body) if hidden and not rendered else set()
    for element in dict.fromkeys(hidden):
        if _unfolds(element, targets):
            element.attrs.pop("hidden", None)
        elif element in veils and text_length(element) > max(_VEILED_LENGTH, text_length(body) / 3):
            element.attrs[VEILED] = ""
        else:
            _drop(element)
    for element in classes.named(*_SPOKEN_CLASSES):
        # For screen readers a short label stands in for an icon, or for a price drawn in pieces.
        text = element.text.strip()
        if len(text) > _SPOKEN_LABEL or not (any(map(str.isdigit, text)) or element.closest("td, th, [role=cell]")):
            _drop(element)


def _possible_veils(body: Element) -> set[object]:
    """Some pages hide all their content until a script has run. What hides it is around the title."""
    titles = body.select("h1")
    return {ancestor for title in titles for ancestor in title.ancestors} if len(titles) <= 2 else set()


def _drop(element: Element) -> None:
    """Removes an element, and empties it so that the class index no longer leads to its text."""
    element.clear()
    # Without its cell, the rest of the row would move under the wrong headings.
    if element.tag not in ("td", "th"):
        element.extract()


def _hidden_inline(body: Element) -> Iterator[Element]:
    for element in body.select("[style]"):
        concealment = conceals(element.attr("style") or "")
        if concealment is Concealment.BOX or (concealment is Concealment.TEXT and _inherits(element)):
            yield element


def _white_on_white(body: Element) -> Iterator[Element]:
    for element in body.select("[style*=color i]"):
        if is_white_text(element.attr("style") or "") and not element.closest(_GROUNDED) and _inherits(element):
            yield element


def _inherits(element: Element) -> bool:
    """Whether the text inside has the element's own looks. Styled parts may set their own, or be about to fade in."""
    has_own_text = any(isinstance(child, Text) and child.data.strip() for child in element.children)
    return has_own_text or not element.select_one("[class], [style], img")


def _control_targets(body: Element) -> set[str]:
    handlers = " ".join(control.attr("onclick") or "" for control in body.select("[onclick]"))
    return set(_QUOTED_NAME.findall(handlers)) | {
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
    # The price that a monthly or yearly switch brings up, if it says which it is.
    if _PERIOD.search(str(element.attrs.copy())) and len(text := element.text.strip()) < _RATE_LENGTH:
        return _RATE.search(text) is not None
    parent = element.parent
    if not isinstance(parent, Element):
        return False
    if parent.tag == "details" and "open" not in parent.attrs and "hidden" in element.attrs:
        return True
    before = next((each for each in islice(element.previous_siblings, 4) if isinstance(each, Element)), None)
    if before and (before.attr("aria-expanded") == "false" or _holds_toggle(before)):
        return True
    if _FOLD.search(f"{element.attr('class', '')} {element.attr('data-testid', '')}"):
        return True
    if before is None:
        return False
    if _asks(before) and (before.matches("button, [onclick]") or "question" in (before.attr("class") or "")):
        return True
    folds = _FOLD.search(f"{parent.attr('class', '')} {before.attr('class', '')}") is not None
    return folds and (before.matches(_TOGGLE) or _asks(before))


def _asks(element: Element) -> bool:
    return next(element.stripped_strings, "").endswith(("?", "？"))


def _holds_toggle(element: Element) -> bool:
    return element.tag in ("h2", "h3", "h4", "dt") and element.select_one("button") is not None
