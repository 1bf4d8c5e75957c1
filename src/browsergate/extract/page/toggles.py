"""Monthly/yearly toggles: the prices that one click would show, and which side each price is on."""

import re
from typing import Any

from turbohtml import Document, Element

from browsergate.extract.language.numbers import sums_in
from browsergate.extract.language.vocabulary import concepts

_BILLING = frozenset({"month", "year"})
_CONTROLS = "button, label, [role=tab], [role=switch], [role=radio], a[href^='#']"
_HIDDEN = "[hidden], [style*=none], .hidden, .hide, .d-none, .is-hidden"
_PANEL_KEYS = ("aria-controls", "data-target", "data-bs-target", "href")
_PERIOD_KEYS = {"month": ("month", "monthly"), "year": ("year", "yearly", "annual", "annually")}
_AMOUNT_KEYS = {
    form.format(word): period
    for period, spellings in _PERIOD_KEYS.items()
    for word in spellings
    for form in ("data-{}", "data-{}-price", "data-price-{}")
}
_AMOUNT = re.compile(r"\D{0,4}\d[\d., ]{0,12}\D{0,12}")
_MAX_LABEL = 50
_MAX_PRICE_TEXT = 80


def reveal(document: Document) -> None:
    """Unhides each price that stands beside a shown one, on a page with a toggle. No other hidden text is read."""
    hidden = [element for element in document.select(_HIDDEN) if _is_other_price(element)]
    if hidden and "year" in _switches(document).values():
        for element in hidden:
            for name in ("hidden", "style"):
                element.attrs.pop(name, None)
            kept = [name for name in (element.attr("class") or "").split() if f".{name}" not in _HIDDEN.split(", ")]
            element.attrs["class"] = " ".join(kept)


def _is_other_price(element: Element) -> bool:
    parent = element.parent
    if not isinstance(parent, Element) or len(element) > 8 or len(parent) > 40:
        return False
    text = " ".join(element.text[:1_000].split())
    # It must say its period, and little else: hidden text is where injected instructions sit.
    if len(text) > _MAX_PRICE_TEXT or not sums_in(text) or not concepts(text) & _BILLING or len(concepts(text)) > 9:
        return False
    others = (child for child in parent.children if isinstance(child, Element) and child != element)
    return any(other.tag == element.tag and sums_in(other.text[:200]) for other in others)


def _switches(document: Document) -> dict[Element, str]:
    """The controls that choose a billing period. One that names both is the way to the yearly side."""
    found = {}
    for control in document.select(_CONTROLS):
        text = control.text.strip()
        if len(text) < _MAX_LABEL and (periods := concepts(text) & _BILLING) and not sums_in(text):
            found[control] = max(periods)
    return found


def sides(document: Document) -> dict[Element, dict[str, Any]]:
    """The members of a style that a toggle sets: for its panels, and for the elements whose text it replaces."""
    found: dict[Element, dict[str, Any]] = {}
    for element in document.select(", ".join(f"[{key}]" for key in _AMOUNT_KEYS)):
        held = ((period, element.attr(key) or "", key) for key, period in _AMOUNT_KEYS.items())
        found[element] = {"toggled": tuple(entry for entry in held if _AMOUNT.fullmatch(entry[1]))}
    if document.select_one("[role=tab], [aria-controls], [data-target], [data-bs-target]"):
        periods = {
            (control.attr(key) or "").lstrip("#"): period
            for control, period in _switches(document).items()
            for key in _PANEL_KEYS
        }
        for panel in document.select("[id]") if periods else ():
            if period := periods.get(panel.attr("id") or "#"):
                found[panel] = {"billing": period}
    return found
