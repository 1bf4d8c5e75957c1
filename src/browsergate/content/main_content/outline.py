"""A page as a flat list of text blocks, and the nested boxes that hold them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from turbohtml import Document, Element, Node, Text

from browsergate.content.normalize import body_of, title_of
from browsergate.content.normalize.maths import TEX

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
BOX_TAGS = (
    *("body", "div", "section", "article", "main", "header", "footer", "aside", "nav", "form", "fieldset", "center"),
    *("p", *HEADINGS, "ul", "ol", "li", "dl", "dt", "dd", "blockquote", "figure", "figcaption", "details", "summary"),
    *("table", "pre", "address", "button", "label", "select", "dialog"),
)
_BOXES = frozenset(BOX_TAGS)
_MAY_BE_WHOLE = frozenset(("table", "pre", "nav", "header", "footer", "ul"))
_MENU = re.compile(r"menu|nav", re.I)
_MENU_LINKS = 8
_STRONG = frozenset(("b", "strong"))
_LINKED, _BOLD = 1, 2


@dataclass(slots=True)
class Box:
    element: Element
    # The body is its own parent.
    parent: int
    # The blocks inside are blocks[start:end].
    start: int
    end: int = 0


@dataclass(slots=True)
class TextBlock:
    box: int
    # Empty for a box that is kept or dropped whole.
    nodes: list[Text]
    text: str = ""
    linked: int = 0
    bold: int = 0


@dataclass(slots=True)
class Outline:
    title: str
    description: str
    boxes: list[Box]
    blocks: list[TextBlock] = field(default_factory=list)
    # Each image, with the number of blocks before it.
    images: list[tuple[Element, int]] = field(default_factory=list)


def outline_of(doc: Document) -> Outline:
    body = body_of(doc)
    summary = doc.select_one('meta[name=description][content], meta[property="og:description"][content]')
    outline = Outline(title_of(doc), (summary and summary.attr("content")) or "", [Box(body, 0, 0)])
    boxes, blocks = outline.boxes, outline.blocks
    # A stack, not recursion: pages nest deeper than Python does.
    stack: list[tuple[Iterator[Node], int, int]] = [(iter(body), 0, 0)]
    while stack:
        children, box, style = stack[-1]
        for node in children:
            if type(node) is Text:
                if size := len(node.data.strip()):
                    if not blocks or (block := blocks[-1]).box != box:
                        blocks.append(block := TextBlock(box, []))
                    block.nodes.append(node)
                    if style:
                        block.linked += size if style & _LINKED else 0
                        block.bold += size if style & _BOLD else 0
            elif type(node) is Element:
                tag = node.tag
                if tag == "img":
                    outline.images.append((node, len(blocks)))
                elif tag in _BOXES or ("-" in tag and tag != TEX):
                    boxes.append(Box(node, box, len(blocks)))
                    if tag in _MAY_BE_WHOLE and _is_whole(node, tag):
                        _add_whole(outline, node)
                        continue
                    card = tag == "div" and node.attr("data-card") is not None
                    stack.append((iter(node), len(boxes) - 1, style | _LINKED if card else style))
                    break
                else:
                    stack.append((iter(node), box, style | (_LINKED if tag == "a" else _BOLD if tag in _STRONG else 0)))
                    break
        else:
            stack.pop()
            if stack and stack[-1][1] == box:
                continue
            if box and boxes[box].start == len(blocks):
                del boxes[box:]
            else:
                boxes[box].end = len(blocks)
    for block in blocks:
        if block.nodes:
            block.text = " ".join([node.data.strip() for node in block.nodes])
    return outline


def _is_whole(element: Element, tag: str) -> bool:
    """Tables and code must not be cut up. Menus need not be, which saves judging each of their items."""
    if tag in ("table", "pre"):
        return True
    if tag == "ul" and not _MENU.search(element.attr("class") or ""):
        return False
    if tag != "nav" and len(element.select("a")) < _MENU_LINKS:
        return False
    # An unclosed element swallows the page after it.
    return not element.select_one("main, article, h1")


def _add_whole(outline: Outline, element: Element) -> None:
    if text := " ".join(element.stripped_strings):
        linked = sum([len(" ".join(link.stripped_strings)) + 1 for link in element.iter_elements("a")])
        outline.blocks.append(TextBlock(len(outline.boxes) - 1, [], text, min(linked, len(text))))
        outline.boxes[-1].end = len(outline.blocks)
    else:
        outline.boxes.pop()
