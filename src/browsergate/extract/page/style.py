"""What an element says about the text inside it: a heading, a menu, a button, struck through."""

import re
from functools import lru_cache
from typing import NamedTuple

from turbohtml import Element

HEADINGS = {f"h{level}": level for level in range(1, 7)}
_CHROME = re.compile(r"(?:^| )(?:site-|main-|global-)?(?:navbar|nav|navigation|breadcrumbs?|megamenu|mega-menu)(?: |$)")
_BILLING = re.compile(r"(month)|year|annual")
_BADGE = re.compile(r"badge|pill|tooltip|\btag\b")
_FORMER = re.compile(r"(?:^| )(?:was|old)(?: |$)")
_BUYS = re.compile(
    r"add[-_ ]?(?:to|2)?[-_ ]?(?:cart|basket|bag)|(?:cart|basket)[-_/]add|to[-_]?(?:cart|basket)"
    r"|(?:btn|button)[-_]*buy|buy[-_]?(?:now|button|btn)"
)
_NAMES_A_CONTROL = ("class", "id", "name", "href", "onclick", "aria-label", "data-action", "data-testid")
# What folds out under a summary is a section, and the summary its heading.
_SUMMARY = 5


class Style(NamedTuple):
    """What an element passes down to the text inside it."""

    heading: int = 0
    # In navigation or the site's footer.
    chrome: bool = False
    # In someone else's words.
    quoted: bool = False
    item: bool = False
    control: bool = False
    disabled: bool = False
    # A control that the markup calls a buy button, in whatever language it is labelled.
    buys: bool = False
    bold: bool = False
    struck: bool = False
    # A badge or small print.
    aside: bool = False
    # "month" or "year" where the markup says which side of a billing toggle this is.
    billing: str = ""
    link: str = ""
    toggled: tuple[tuple[str, str, str], ...] = ()


def style_of(element: Element, tag: str, classes: str, outer: Style) -> Style:
    style = outer
    if tag in HEADINGS or tag == "summary":
        style = outer._replace(heading=HEADINGS.get(tag, _SUMMARY))
    elif tag == "li":
        style = outer._replace(item=True)
    elif tag in ("a", "button", "select"):
        style = _control(element, tag, classes, outer)
    elif tag in ("b", "strong"):
        style = outer._replace(bold=True)
    elif tag == "nav" or (tag == "footer" and _ends_the_site(element)):
        style = outer._replace(chrome=True)
    elif tag == "blockquote":
        style = outer._replace(quoted=True)
    elif tag == "small":
        style = outer._replace(aside=True)
    elif tag == "s":
        style = outer._replace(struck=True)
    if classes and tag not in ("html", "body", "main") and (said := _said_by(classes[:300])):
        style = style._replace(
            quoted=style.quoted or said.quoted,
            chrome=style.chrome or said.chrome,
            struck=style.struck or (said.struck and len(element.text) < 20),
            aside=style.aside or (said.aside and tag == "span"),
            billing=said.billing or style.billing,
        )
    return style


@lru_cache(maxsize=4096)
def _said_by(classes: str) -> Style | None:
    billing = _BILLING.search(classes)
    said = Style(
        quoted="testimonial" in classes,
        chrome=bool(_CHROME.search(classes)),
        struck=bool(_FORMER.search(classes)),
        aside=bool(_BADGE.search(classes)),
        billing=("month" if billing[1] else "year") if billing else "",
    )
    return said if any(said) else None


def _control(element: Element, tag: str, classes: str, outer: Style) -> Style:
    names = " ".join([element.attr(name) or "" for name in _NAMES_A_CONTROL]).lower()
    disabled = (tag != "a" and element.attr("disabled") is not None) or "disabled" in classes.split()
    buys = any(map(names.__contains__, ("cart", "bag", "basket", "buy"))) and bool(_BUYS.search(names))
    return outer._replace(control=True, link=element.attr("href") or outer.link, disabled=disabled, buys=buys)


def _ends_the_site(footer: Element) -> bool:
    """A card has a footer too, often with its price."""
    on_top = isinstance(footer.parent, Element) and footer.parent.tag == "body"
    return on_top or "©" in footer.text or len(footer.select("a")) > 3
