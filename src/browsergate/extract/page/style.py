"""What an element says about the text inside it: a heading, a menu, a button, struck through."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

from turbohtml import Element

HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BY_TAG: dict[str, dict[str, Any]] = {
    **{tag: {"heading": level} for tag, level in HEADINGS.items()},
    **{tag: {"control": True} for tag in ("a", "button", "select")},
    **{tag: {"bold": True} for tag in ("b", "strong")},
    # What folds out under a summary is a section, and the summary its heading.
    "summary": {"heading": 5},
    "li": {"item": True},
    "nav": {"chrome": True},
    "blockquote": {"quoted": True},
    "small": {"aside": True},
    "s": {"struck": True},
}
_MENUS = ("navbar", "nav", "navigation", "breadcrumb", "breadcrumbs", "megamenu", "mega-menu")
_CHROME_CLASSES = frozenset(scope + name for scope in ("", "site-", "main-", "global-") for name in _MENUS)
_BADGE = re.compile(r"badge|pill|tooltip|\b(?:tag|status|chip)\b|label label-")
_BILLING = re.compile(r"month|year|annual")
_BUYS = re.compile(
    r"add[-_ ]?(?:to|2)?[-_ ]?(?:cart|basket|bag)|(?:cart|basket)[-_/]add|to[-_]?(?:cart|basket)"
    r"|(?:btn|button)[-_]*buy|buy[-_]?(?:now|button|btn)"
)
_CONTROL_ATTRIBUTES = ("class", "id", "name", "href", "onclick", "aria-label", "data-action", "data-testid")


class Style(NamedTuple):
    """What an element passes down to the text inside it."""

    # The address of the link around it.
    link: str = ""
    disabled: bool = False
    # A control that the markup calls a buy button, in whatever language it is labelled.
    buys: bool = False
    control: bool = False
    heading: int = 0
    # In navigation or the site's footer.
    chrome: bool = False
    # In someone else's words.
    quoted: bool = False
    item: bool = False
    bold: bool = False
    struck: bool = False
    # A badge or small print.
    aside: bool = False
    # "month" or "year" where the markup says which side of a billing toggle this is.
    billing: str = ""
    # The amounts that a billing toggle would write here: each with its period and the attribute that holds it.
    toggled: tuple[tuple[str, str, str], ...] = ()


def style_of(element: Element, tag: str, classes: str, outer: Style) -> Style:
    """The style inside an element, given the style around it."""
    if tag == "footer" and _is_site_footer(element):
        tag = "nav"
    if not (changes := _changes(tag, classes[:300])):
        return outer
    style = _changed(outer, changes)
    if tag not in ("a", "button", "select"):
        return style
    # Most links of a page are plain entries of its menus, of which only the address can say anything.
    names = " ".join(
        filter(None, map(element.attr, _CONTROL_ATTRIBUTES if classes or tag != "a" else ["href"]))
    ).lower()
    disabled = (tag != "a" and element.attr("disabled") is not None) or "disabled" in classes.split()
    buys = ("cart" in names or "bag" in names or "basket" in names or "buy" in names) and bool(_BUYS.search(names))
    return Style(element.attr("href") or outer.link, disabled, buys, *style[3:])


@lru_cache(maxsize=8192)
def _changes(tag: str, classes: str) -> tuple[tuple[str, Any], ...]:
    """The members of a style that an element's tag and classes set."""
    billing = _BILLING.search(classes)
    by_class = {
        "chrome": not _CHROME_CLASSES.isdisjoint(classes.split()),
        "quoted": "testimonial" in classes,
        "aside": tag == "span" and bool(_BADGE.search(classes)),
        "billing": billing and billing[0].replace("annual", "year"),
    }
    said = [pair for pair in by_class.items() if pair[1]] if tag not in ("html", "body", "main") else []
    return (*_BY_TAG.get(tag, {}).items(), *said)


@lru_cache(maxsize=1024)
def _changed(style: Style, changes: tuple[tuple[str, Any], ...]) -> Style:
    return style._replace(**dict(changes))


def _is_site_footer(footer: Element) -> bool:
    """A card has a footer too, often with its price."""
    on_top = isinstance(footer.parent, Element) and footer.parent.tag == "body"
    return on_top or "©" in footer.text or len(footer.select("a")) > 3
