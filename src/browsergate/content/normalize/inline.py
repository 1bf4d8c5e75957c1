"""Meaning that running text carries in its looks: struck prices, raised digits, and gaps made by layout."""

import re
from collections.abc import Iterator
from itertools import islice

from turbohtml import Element, Node, Text

from browsergate.content.class_index import ClassIndex
from browsergate.content.css.cascade import Cascade
from browsergate.content.patterns import lazy_compile

_STRUCK_CLASS = lazy_compile(
    r"^(?:text-decoration-)?line-through$|strike(?:d|through|-through|out)?(?:$|[-_])|crossed-?out"
    r"|(?:^|[-_])(?:old|was|original|previous)[-_]*price|price[-_]*(?:old|was|original|compare)|compare[-_]*at",
    re.I,
)
_ODD_CHARACTERS = "\xa0\u202f\u00ad\u200b\u2060\ufeff" + "".join(map(chr, range(0x2002, 0x200B)))
# Unicode's "tag" characters can spell out a whole sentence unseen. In UTF-8 they all begin alike.
_ODD = lazy_compile(f"[{_ODD_CHARACTERS}\U000e0000-\U000e007f]")
_TAG_CHARACTER_BYTES = b"\xf3\xa0"
_STRUCK_LENGTH = 60
_NUMBER = lazy_compile(r"\d[\d.,]*")
_CURRENCIES = tuple("$€£¥₹")
_WHOLE_PRICE = lazy_compile(r"[$€£¥₹]\s?\d[\d,.]{0,12}$")
_CENTS_CLASS = lazy_compile(r"(?:^|[-_])(?:cents?|decimals?|fraction)$", re.I)
_RAISED = lazy_compile(r"[-+−]?[^\W_]+|[\w(][\w\s+\-−*/=,.()]{1,20}")
_SUFFIX = lazy_compile(r"\d(?:st|nd|rd|th|er|re|ème|e)|.?(?:TM|SM)")
_BLOCKS = frozenset(("block", "flex", "grid", "list-item", "table-cell"))
_SEPARATE = frozenset(("a", "button", "label", "time", "s", "small", "select"))


def plain_characters(body: Element) -> None:
    """Drops characters that show nothing, and makes every space an ordinary one."""
    text = body.text
    # A search for each character is many times quicker than one for all of them.
    if not text.isascii() and (
        any(map(text.__contains__, _ODD_CHARACTERS)) or _TAG_CHARACTER_BYTES in text.encode(errors="replace")
    ):
        for node in body.descendants:
            if type(node) is Text and not (text := node.data).isascii() and _ODD.search(text):
                node.data = _ODD.sub(lambda match: " " if match[0].isspace() else "", text)


def mark_struck(body: Element, classes: ClassIndex, cascade: Cascade) -> None:
    """Everything struck through becomes `<s>`, so that an old price cannot pass for the price."""
    for element in body.select("del, strike"):
        element.tag = "s"
    styled = cascade.having("text-decoration", "line-through")
    named = classes.containing("through", "strike", "crossed", "price", "compare", where=_STRUCK_CLASS)
    # A name is weaker evidence than a style: it may be on a wrapper of both the old price and the new.
    named = [each for each in named if len(each.text.strip()) < _STRUCK_LENGTH and len(_NUMBER.findall(each.text)) < 2]
    for element in dict.fromkeys([*styled, *named]):
        if len(element) and not element.closest("s, pre") and not element.select_one("s, div, p, li, td"):
            element.wrap_children(Element("s"))
    for node in _text_nodes([each for each in styled if each.select_one("div, p, li, td")]):
        node.wrap(Element("s"))
    body.strip_tags("s s")


def keep_lines(cascade: Cascade) -> None:
    """Where a style shows the line breaks in the source, as in an address or a poem, they become `<br>`."""
    keeping = (each for each in cascade.having("white-space", "pre") if each.tag not in ("pre", "code"))
    for node in _text_nodes([each for each in keeping if "\n" in each.text.strip()]):
        node.replace_with(*[part for line in node.data.split("\n") for part in (Element("br"), Text(line))][1:])


def _text_nodes(elements: list[Element]) -> list[Text]:
    """Those in these elements and outside code, once each."""
    holders = set(elements)
    nodes = (node for each in elements if holders.isdisjoint(each.ancestors) for node in each.descendants)
    texts = (node for node in nodes if type(node) is Text and node.data.strip())
    return [node for node in texts if isinstance(node.parent, Element) and not node.parent.closest("pre, code")]


def spell_sub_and_superscripts(body: Element, classes: ClassIndex, cascade: Cascade) -> None:
    """`10<sup>7</sup>` becomes 10^7 and `H<sub>2</sub>O` H_(2)O, while `$19<sup>99</sup>` is a price."""
    for element in cascade.having("vertical-align", "super"):
        element.tag = "sup" if element.tag in ("span", "small") else element.tag
    cents = dict.fromkeys(classes.containing("cent", "decimal", "fraction", where=_CENTS_CLASS))
    for element in dict.fromkeys([*body.iter_elements(("sup", "sub", "rt", "small")), *cents]):
        text = element.text.strip()
        lead, rest = _nearby(element.previous_siblings, reverse=True), _nearby(element.next_siblings)
        after_price = _WHOLE_PRICE.search(lead) or (lead[-1:].isdigit() and rest.lstrip()[:1] in _CURRENCIES)
        if len(text) == 2 and text.isdigit() and (after_price or (element in cents and lead[-1:].isdigit())):
            element.text = ("" if lead[-1] in ".," else "," if "." in lead[-5:] else ".") + text
        elif text.isdigit() and _is_in_fraction(element):
            element.text = f" {text}" if element.tag == "sup" else text
        elif element.tag == "rt":
            element.text = f"({text})"
        elif element.tag in ("sup", "sub"):
            _spell_script(element, text, lead, rest)


def _is_in_fraction(element: Element) -> bool:
    """Whether this is the top or bottom of `<sup>1</sup>/<sub>2</sub>`."""
    nearby = element.next_siblings if element.tag == "sup" else element.previous_siblings
    slash, other, *_ = *islice(nearby, 2), None, None
    is_pair = isinstance(other, Element) and {element.tag, other.tag} == {"sup", "sub"}
    return is_pair and slash is not None and slash.text in ("/", "⁄")


def _spell_script(element: Element, text: str, lead: str, rest: str) -> None:
    sign = "^" if element.tag == "sup" else "_"
    if element.select_one("a"):
        if text.isdigit():
            element.insert_before(Text(sign))
    elif _RAISED.fullmatch(text) and not (sign == "^" and _SUFFIX.fullmatch(lead[-1:] + text)):
        bare = text.lstrip("-−").isalnum() and not rest[:1].isalnum()
        element.text = sign + (text if bare else f"({text})")


def _nearby(siblings: Iterator[Node], *, reverse: bool = False) -> str:
    """A few characters of the text beside an element."""
    texts = [each.text for each in islice(siblings, 2)]
    return "".join(reversed(texts))[-20:] if reverse else "".join(texts)[:20]


def separate_neighbours(body: Element, cascade: Cascade) -> None:
    """Puts a space between inline elements that layout sets apart, so that `Pro` and `20` do not become `Pro20`."""
    for element in body.iter_elements((*_SEPARATE, "span", "strong", "b")):
        before, after = element.previous_sibling, element.next_sibling
        touches = type(before) is Element or (type(before) is Text and before.data[-1:].isalnum())
        if touches and before is not None and _are_apart(before, element, cascade) and not element.closest("code"):
            element.insert_before(Text(" "))
        if type(after) is Text and after.data[:1].isalnum() and _are_apart(element, after, cascade):
            after.data = f" {after.data}"


def _are_apart(first: Node, second: Node, cascade: Cascade) -> bool:
    if not (left := first.text[-1:].strip()) or left in "([{" or (right := second.text[:1].strip()) in ".,;:)]}":
        return False
    if isinstance(first, Element) and isinstance(second, Element):
        starts_anew = (right.isupper() and not left.isupper()) or (right in "$€£" and left.isalnum())
        changes_kind = left.isalnum() and right.isalnum() and left.isdigit() != right.isdigit()
        two_numbers = left.isdigit() and right.isdigit() and first.text[-2:-1].isdigit()
        if starts_anew or changes_kind or two_numbers or first.tag in _SEPARATE or second.tag in _SEPARATE:
            return True
    elif not (left.isalnum() and right.isalnum()):
        return False
    # A style may make blocks of words. Single characters are boxed too, to animate them.
    if min(len(first.text), len(second.text)) < 2 and left.isdigit() == right.isdigit():
        return False
    nodes = (first, second, second.parent)
    *own, outer = (cascade.style(each).get("display", "") if isinstance(each, Element) else "" for each in nodes)
    return outer.endswith(("flex", "grid")) or not _BLOCKS.isdisjoint(own)
