"""Parsing within limits, with the parts that HTML stores out of line put where a browser shows them."""

from itertools import islice
from typing import cast

import turbohtml
from turbohtml import Comment, Document, Element, Node

from browsergate.errors import TooLarge

_MAX_CHARACTERS = 30_000_000
_MAX_ELEMENTS = 500_000
# Like a browser, the parser stops nesting at 512 levels. A page with unclosed tags gets there and is still readable,
# but each element so deep costs 512 steps in every walk to the root.
_MAX_AT_FULL_DEPTH = 2_000
_AT_FULL_DEPTH = "/*" * 100
_FALLBACK_CHARACTERS = 500
_MAX_FALLBACK_NODES = 50


def parse(html: str) -> Document:
    if len(html) > _MAX_CHARACTERS:
        raise TooLarge(f"the page has over {_MAX_CHARACTERS:,} characters of HTML. Ask for a smaller page")
    if len(html) > 2 * _MAX_ELEMENTS and html.count("<") > 2 * _MAX_ELEMENTS:
        raise TooLarge(f"the page has over {_MAX_ELEMENTS:,} elements. Ask for a smaller page")
    doc = turbohtml.parse(html, positions=False, scripting=True, allow_declarative_shadow_roots=False)
    if (count := cast("float", doc.xpath("count(//*)"))) > _MAX_ELEMENTS:
        raise TooLarge(f"the page has over {_MAX_ELEMENTS:,} elements. Ask for a smaller page")
    if count > _MAX_AT_FULL_DEPTH and _is_too_deep(doc):
        raise TooLarge("the page nests thousands of elements over 500 levels deep, so its HTML is probably broken")
    _flatten_shadow_roots(doc)
    _place_streamed_parts(doc)
    return doc


def body_of(doc: Document) -> Element:
    return doc.select_one("body, frameset") or doc.root or Element("body")


def title_of(doc: Document) -> str:
    title = doc.select_one("head > title") or doc.select_one("h1")
    return " ".join(title.text.split()) if title else ""


def noscript_copy(body: Element) -> Element | None:
    """The copy of the content that some sites give to readers without scripts, if there is one."""
    source = max((each.text for each in body.select("noscript")), key=len, default="")
    if len(source) > _FALLBACK_CHARACTERS:
        copy = body_of(parse(f"<body>{source}"))
        if text_length(copy.remove("script, style")) > _FALLBACK_CHARACTERS:
            return Element("div", {"data-noscript": ""}, list(copy.children))
    return None


def text_length(element: Element) -> int:
    return sum(map(len, element.stripped_strings))


def _is_too_deep(doc: Document) -> bool:
    if not doc.xpath(f"count({_AT_FULL_DEPTH}//*) > {_MAX_AT_FULL_DEPTH}"):
        return False
    level = [doc.root] if doc.root else []
    for _ in range(500):
        level = [child for parent in level for child in parent.children if isinstance(child, Element)]
    return sum(len(each.select("*")) + 1 for each in level) > _MAX_AT_FULL_DEPTH


def _flatten_shadow_roots(doc: Document) -> None:
    """Declarative shadow roots, innermost first, with each slot replaced by what is assigned to it."""
    for template in reversed(doc.select("template[shadowrootmode]")):
        host = template.parent
        if not isinstance(host, Element):
            continue
        shadow = turbohtml.parse_fragment(template.extract().inner_html, positions=False, scripting=True)
        # A shadow root's rules reach only what is inside it.
        for style in shadow.select("style"):
            style.text = f"{host.tag} {{ {style.text} }}"
        assigned: dict[str, list[Node]] = {}
        for child in list(host.children):
            name = child.attr("slot") if isinstance(child, Element) else None
            assigned.setdefault(name or "", []).append(child.extract())
        for slot in shadow.select("slot"):
            if (nodes := assigned.pop(slot.attr("name") or "", None)) and any(node.text.strip() for node in nodes):
                slot.clear()
                slot.extend(nodes)
        host.extend(list(shadow.strip_tags("slot").children))


def _place_streamed_parts(doc: Document) -> None:
    """React streams late parts as hidden elements `S:n`, which a script swaps for the fallback at `B:n` or `P:n`."""
    if not (parts := doc.select('[hidden][id^="S:"]')):
        return
    marks = {(mark.attr("id") or "")[2:]: mark for mark in doc.select('template[id^="B:"], template[id^="P:"]')}
    for part in parts:
        mark = marks.pop((part.attr("id") or "")[2:], None)
        if mark is None or mark.parent is None or part in mark.ancestors:
            continue
        if (mark.attr("id") or "").startswith("B"):
            for node in _fallback(mark):
                node.extract()
        mark.replace_with(*part.children)


def _fallback(mark: Element) -> list[Node]:
    """What stands between a mark and the comment that closes it. Minifiers may have taken that comment away."""
    following = list(islice(mark.next_siblings, _MAX_FALLBACK_NODES))
    end = next((at for at, node in enumerate(following) if isinstance(node, Comment) and node.data == "/$"), 0)
    return following[:end]
