"""Values that the HTML shows and a script may then replace, such as a price, a stock level or a count.

A value is at risk when a script that writes to the page names its element. A price or a stock level is also at risk
from a script that may hide it or show another, and from one that cannot be read or whose writes cannot be placed.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from turbohtml import Element, Text

from browsergate.content.js_detection.gaps import in_content, names_of
from browsergate.content.js_detection.scripts import Scripts
from browsergate.content.js_detection.summary import ROOT, ScriptSummary
from browsergate.content.page import Page
from browsergate.content.patterns import lazy_compile
from browsergate.content.visible_text import VisibleText

REASON = "a script may replace a value that the page shows"
# Reading more scripts than this costs about as much as a render.
_MAX_SCRIPTS = 12
# Stands among a page's hooks when it shows a price or a stock level.
_OFFER = "offer"
_MAX_VALUE_LENGTH = 60
_MAX_WRAPPER_LENGTH = 200
_MAX_VALUES = 40
_MAX_VALUE_WORDS = 6
_LONG_TEXT, _OPENING = 6_000, 1_000

_SIGNS, _CODES = "$€£¥₹₽₩₺₪฿₫円元", ("USD", "EUR", "GBP", "CHF", "SEK", "NOK", "DKK", "PLN", "Kč", "kr", "zł", "Rs.")
_CURRENCY = rf"[{_SIGNS}]|\b(?:{'|'.join(map(re.escape, _CODES))})(?![a-z])"
_STOCK = r"(?:in|out of) stock|sold out|auf lager|ausverkauft|en stock|épuisé|agotado"
_STOCK_HINTS = (b" stock", b"sold out", b"auf lager", b"ausverkauft", "puisé".encode(), b"agotado")
_AMOUNT = lazy_compile(r"\d[\d.,]*+")
_PRICE_IN_HTML = lazy_compile(r">[^<>$€£\d]{0,30}+(?:[$€£] ?(\d[\d.,]*+)|(\d[\d.,]*+)\s?[€£])[^<>]{0,20}+<")
# The whole text of an element: a label, then an amount or a stock level, then a unit.
_OFFER_TEXT = lazy_compile(
    rf"\D{{0,25}}(?:(?:{_CURRENCY}) ?\d[\d.,]*+|\d[\d., ]*+(?:{_CURRENCY})|{_STOCK})"
    r"(?! ?(?:[mb]illion|bn|[mbk]\b)).{0,20}",
    re.I | re.S,
)
_STATE = lazy_compile(r"\d|\b(?:(?:un)?available|open|closed|on(?:line| time)|offline|operational|delayed)\b", re.I)
_VALUE_NAMES = ("price", "stock", "avail", "status", "count", "total", "remaining", "balance", "score", "rate", "value")
_VALUE_CLASS = lazy_compile(rf"(?<![a-z])(?<!like.|vote.|post.|view.)(?:{'|'.join(_VALUE_NAMES)})(?:ability)?$", re.I)
# Ids of posts and headings, which no script knows by name.
_GENERATED = lazy_compile(r"\d{4}|title")
_VALUE_TAGS = "span, b, strong, em, p, div, td, dd, li, output, data, bdi, ins"
_LISTS = ("table", "tbody", "ul", "ol")
_NAMED = f"[id]:is({_VALUE_TAGS}, {', '.join(_LISTS)})"
_FIXED_TEXT = "pre, code, blockquote, time, s"


class BrowserNeed(NamedTuple):
    """Why a browser is needed or, where that depends on external scripts, what to look for in which of them."""

    reason: str | None = None
    value_hooks: frozenset[str] = frozenset()
    scripts_to_check: tuple[str, ...] = ()


def need_for_values(shown: VisibleText, scripts: Scripts, bound: list[Element], html: str) -> BrowserNeed:
    """Judges a page that looks complete. `bound` are the elements whose content a framework's attribute sets."""
    if _in_content(filter(_shows_state, bound), shown):
        return BrowserNeed(REASON)
    offers = _in_content(_offers(shown), shown)
    if not (hooks := _value_hooks(shown, offers)):
        return BrowserNeed()
    if _OFFER in hooks and _has_hidden_price(html, shown):
        hooks |= {ROOT}
    # None stands for the scripts that will not be read.
    unread = [None] if scripts.hydrates or len(scripts.sources) > _MAX_SCRIPTS else []
    if any(_may_replace(hooks, summary) for summary in (*scripts.summaries, *unread)):
        return BrowserNeed(REASON)
    return BrowserNeed(None, hooks, scripts.sources[:_MAX_SCRIPTS])


def _has_hidden_price(html: str, shown: VisibleText) -> bool:
    """Whether the HTML has an amount, other than an empty cart's, that the page does not show."""
    visible = set(_AMOUNT.findall(shown.body.text))
    amounts = (before or after for before, after in _PRICE_IN_HTML.findall(html))
    return any(amount not in visible and amount.strip("0.,") for amount in amounts)


def _value_hooks(shown: VisibleText, offers: list[Element]) -> frozenset[str]:
    """The `#id`, `.class` and `[data-attribute` names by which a script could find the values in the content."""
    hooks: set[str] = set()
    for element in offers:
        for holder in (element, *islice(element.ancestors, 3)):
            if not isinstance(holder, Element) or (holder != element and len(holder.text) > _MAX_WRAPPER_LENGTH):
                break
            hooks.update(names_of(holder))
    if offers and not _quotes_prices(shown, offers[0], hooks):
        hooks.add(_OFFER)
    named = (each for each in shown.region.select(_NAMED) if each.tag in _LISTS or _short_text(each))
    for element in _in_content(named, shown):
        hooks.update(name for name in names_of(element) if name[0] != "." and not _GENERATED.search(name))
    classed = shown.classes.containing(*_VALUE_NAMES, where=_VALUE_CLASS)
    for element in _in_content(filter(_shows_state, classed), shown):
        hooks.update(name for name in names_of(element) if _VALUE_CLASS.search(name[1:]))
    return frozenset(hooks)


def script_render_reason(page: Page, summaries: Iterable[ScriptSummary | None]) -> str | None:
    """Why a browser is needed, given a summary of each of `page.scripts_to_check`, or None for an unread one."""
    return REASON if any(_may_replace(page.value_hooks, summary) for summary in summaries) else None


def _may_replace(hooks: frozenset[str], script: ScriptSummary | None) -> bool:
    if script is None:
        return _OFFER in hooks
    return not hooks.isdisjoint(script.targets) or (
        _OFFER in hooks and (script.unpredictable or not hooks.isdisjoint(script.toggles))
    )


def _offers(shown: VisibleText) -> Iterator[Element]:
    """The innermost elements whose whole text is a price or a stock level."""
    # Further down a long page, only a value with a telling id or class is noticed.
    text = shown.text[: 2 * _LONG_TEXT]
    has_stock = any(map(text.encode(errors="replace").lower().__contains__, _STOCK_HINTS))
    if has_stock or any(_beside_digit(sign, text) for sign in (*_SIGNS, *_CODES) if sign in text):
        found = [each for each in shown.region.select(_VALUE_TAGS) if _OFFER_TEXT.fullmatch(_short_text(each))]
        parents = {each.parent for each in found}
        yield from (each for each in found if each not in parents and not _is_emphasis(each))


def _beside_digit(sign: str, text: str) -> bool:
    """A quick test, which spares most pages the search for prices."""
    return any(one[-1:].isdigit() or two[:1].isdigit() for one, two in pairwise(map(str.strip, text.split(sign))))


def _quotes_prices(shown: VisibleText, first: Element, hooks: set[str]) -> bool:
    """Whether this is a long text that mentions amounts on its way, and not a page that offers something."""
    named = any("price" in hook.lower() or hook[0] == "#" for hook in hooks)
    return not named and len(shown.text) > _LONG_TEXT and next(first.stripped_strings) not in shown.text[:_OPENING]


def _shows_state(element: Element) -> bool:
    text = _short_text(element)
    return len(text.split()) <= _MAX_VALUE_WORDS and _STATE.search(text) is not None


def _is_emphasis(element: Element) -> bool:
    """Whether this is an amount that a sentence merely puts in bold."""
    if element.attrs or element.tag == "p":
        return False
    beside = (*islice(element.previous_siblings, 1), *islice(element.next_siblings, 1))
    return sum(len(each.data) for each in beside if isinstance(each, Text)) > _MAX_VALUE_LENGTH


def _in_content(elements: Iterable[Element], shown: VisibleText) -> list[Element]:
    found = (each for each in elements if not each.closest(_FIXED_TEXT) and in_content(each, shown, forms=True))
    return list(islice(found, _MAX_VALUES))


def _short_text(element: Element) -> str:
    text = element.text.strip() if len(element) < 8 else ""
    return text if len(text) <= _MAX_VALUE_LENGTH else ""
