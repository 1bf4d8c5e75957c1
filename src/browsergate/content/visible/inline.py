"""Meaning that running text carries in its looks: struck prices, raised digits, controls, gaps made by layout."""

import re

from turbohtml import Element, Text

from browsergate.content.visible.classes import Classes
from browsergate.content.visible.stylesheet import Stylesheet

_STRUCK_CLASS = re.compile(
    r"^(?:text-decoration-)?line-through$|strike(?:d|through|-through|out)?(?:$|[-_])|crossed-?out"
    r"|(?:^|[-_])(?:old|was|original|previous)[-_]*price|price[-_]*(?:old|was|original|compare)|compare[-_]*at",
    re.I,
)
# The last range, the "tag" characters, can spell out a whole sentence unseen.
_ODD = re.compile("[\xa0\u2002-\u200a\u202f\u00ad\u200b\u2060\ufeff\U000e0000-\U000e007f]")
_STRUCK_LENGTH = 60
_WHOLE_PRICE = re.compile(r"[$€£¥₹]\s?\d[\d,. ]{0,12}$")
_RAISED = re.compile(r"[-+−]?[^\W_]+|[\w\s+\-−*/=,.]{2,20}")
_ORDINAL = re.compile(r"st|nd|rd|th|er|re|ème|e|TM|SM")
_MAX_OPTIONS = 12
_SEPARATE = frozenset(("a", "button", "label", "time", "s", "small", "select"))


def plain_characters(body: Element) -> None:
    """Drops characters that show nothing, and makes every space an ordinary one."""
    if _ODD.search(body.text):
        for node in body.descendants:
            if type(node) is Text and not (text := node.data).isascii():
                node.data = _ODD.sub(lambda match: " " if match[0].isspace() else "", text)


def mark_struck(body: Element, classes: Classes, sheet: Stylesheet) -> None:
    """Everything struck through becomes `<s>`, so that an old price cannot pass for the price."""
    for element in body.select("del, strike"):
        element.tag = "s"
    styled = [*body.select("[style*=line-through]"), *sheet.select(body, sheet.struck)]
    named = classes.containing("through", "strike", "crossed", "price", "compare", where=_STRUCK_CLASS)
    # A name is weaker evidence than a style: it may be on a wrapper of both the old price and the new.
    named = [each for each in named if len(text := each.text.strip()) < _STRUCK_LENGTH and _one_number_at_most(text)]
    for element in dict.fromkeys(styled + named):
        if len(element) and not element.closest("s, pre") and not element.select_one("s, div, p, li, td"):
            element.wrap_children(Element("s"))
    body.strip_tags("s s")


def spell_scripts(body: Element) -> None:
    """`10<sup>7</sup>` becomes 10^7 and `H<sub>2</sub>O` H_(2)O, while `$19<sup>99</sup>` is a price."""
    for element in body.select("sup, sub"):
        text = element.text.strip()
        before = element.previous_sibling
        lead = before.text[-20:] if before else ""
        if element.tag == "sup" and len(text) == 2 and text.isdigit() and not lead[-1:].isspace():
            sign = before.previous_sibling if before else None
            if _WHOLE_PRICE.search((sign.text.strip()[-1:] if sign else "") + lead):
                point = "" if lead[-1] in ".," else "," if "." in lead[-5:] else "."
                element.text = point + text
                continue
        if element.select_one("a") or not _RAISED.fullmatch(text) or text[0] in ".,":
            if text.isdigit():
                element.insert_before(Text("^"))
            continue
        if (
            element.tag == "sup"
            and _ORDINAL.fullmatch(text)
            and lead[-1:].isalnum()
            and (text != "e" or lead[-1].isdigit())
        ):
            continue
        after = element.next_sibling
        runs_on = after is not None and after.text[:1].isalnum()
        bare = text.lstrip("-−").isalnum() and not runs_on
        element.text = ("^" if element.tag == "sup" else "_") + (text if bare else f"({text})")


def spell_controls(body: Element) -> None:
    """A short menu of options is content (sizes, plans); a list of every country is not."""
    for menu in body.select("select"):
        options = [" ".join(option.text.split()) for option in menu.select("option")]
        menu.text = " / ".join(filter(None, options)) if len(options) <= _MAX_OPTIONS else ""
    for frame in body.select("iframe"):
        frame.clear()


def separate_neighbours(body: Element) -> None:
    """Puts a space between inline elements that layout sets apart, so that `Pro` and `20` do not become `Pro20`."""
    for element in body.iter_elements((*_SEPARATE, "span", "strong", "b")):
        before = element.previous_sibling
        if not isinstance(before, Element):
            continue
        left, right = before.text[-1:], element.text[:1]
        if not left.strip() or not right.strip() or right in ".,;:)]}" or left in "([{":
            continue
        starts_anew = (right.isupper() and not left.isupper()) or (right in "$€£" and left.isalnum())
        changes_kind = left.isalnum() and right.isalnum() and left.isdigit() != right.isdigit()
        apart = element.tag in _SEPARATE or before.tag in _SEPARATE
        if (starts_anew or changes_kind or apart) and not element.closest("code"):
            element.insert_before(Text(" "))


def _one_number_at_most(text: str) -> bool:
    return len(re.findall(r"\d[\d.,]*", text)) <= 1
