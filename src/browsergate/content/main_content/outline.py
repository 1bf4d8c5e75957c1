"""A page as a flat list of text blocks, and the nested boxes that hold them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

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
_MIN_MENU_LINKS = 8
_LINKED, _BOLD = 1, 2
_STYLES = {"a": _LINKED, "b": _BOLD, "strong": _BOLD}
_MAX_NAME_LENGTH = 160


@dataclass(slots=True)
class ContentBox:
    element: Element
    tag: str
    # Its tag, role, item property, test id, id and classes.
    name: str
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
    # The tag and classes of the inline element that the text starts in.
    inline_name: str = ""
    text: str = ""
    # How many of its characters are in links, and in bold.
    linked: int = 0
    bold: int = 0


@dataclass(slots=True)
class BlockOutline:
    title: str
    description: str
    # What the page says of its own kind: its Open Graph type, its generator, its path and the classes of its body.
    page_name: str
    boxes: list[ContentBox]
    blocks: list[TextBlock] = field(default_factory=list)
    # Each image, with the number of blocks before it.
    images: list[tuple[Element, int]] = field(default_factory=list)


def outline_of(doc: Document) -> BlockOutline:
    body = body_of(doc)
    description = _content(doc, 'meta[name=description], meta[property="og:description"]')
    # Names on the body describe the page, as in "has-sidebar", and say nothing of any one block.
    outline = BlockOutline(title_of(doc), description, _page_name(doc, body), [ContentBox(body, "body", "body", 0, 0)])
    _walk(outline, body)
    for block in outline.blocks:
        if len(block.nodes) > 1:
            block.text = " ".join([node.data.strip() for node in block.nodes])
    for box in outline.boxes[1:]:
        box.name = _box_name(box)
    return outline


def _walk(outline: BlockOutline, body: Element) -> None:
    boxes, blocks = outline.boxes, outline.blocks
    # A stack, not recursion: pages nest deeper than Python does. It holds what to go back to after an element.
    stack: list[tuple[Iterator[Node], int, int, Element | None]] = []
    children, box, style = iter(body), 0, 0
    inline: Element | None = None
    block = TextBlock(-1, [])
    while True:
        for node in children:
            if type(node) is Text:
                if text := node.data.strip():
                    if block.box != box:
                        blocks.append(block := TextBlock(box, [node], _inline_name(inline) if inline else "", text))
                    else:
                        block.nodes.append(node)
                    if style:
                        block.linked += len(text) if style & _LINKED else 0
                        block.bold += len(text) if style & _BOLD else 0
            elif type(node) is Element:
                tag = node.tag
                if not len(node):
                    if tag == "img":
                        outline.images.append((node, len(blocks)))
                elif tag not in _BOXES and ("-" not in tag or tag == TEX):
                    stack.append((children, box, style, inline))
                    children, style = iter(node), style | _STYLES.get(tag, 0)
                    if inline is None or node.attr("class"):
                        inline = node
                    break
                elif tag in _MAY_BE_WHOLE and _is_whole(node, tag):
                    block = _add_whole(outline, node, box) or block
                else:
                    stack.append((children, box, style, inline))
                    boxes.append(ContentBox(node, tag, "", box, len(blocks)))
                    children, box, inline = iter(node), len(boxes) - 1, None
                    if tag == "div" and node.attr("data-card") is not None:
                        style |= _LINKED
                    break
        else:
            if not stack:
                break
            closed = box
            children, box, style, inline = stack.pop()
            if closed != box:
                if boxes[closed].start == len(blocks):
                    del boxes[closed:]
                else:
                    boxes[closed].end = len(blocks)
    boxes[0].end = len(blocks)


def _box_name(box: ContentBox) -> str:
    if not box.element.attrs:
        return box.tag
    attr = box.element.attr
    labels = f"{attr('role', '')} {attr('itemprop', '')} {attr('data-testid', '')} {attr('id', '')}"
    return f"{box.tag} {labels} {attr('class', '')}"[:_MAX_NAME_LENGTH]


def _inline_name(element: Element) -> str:
    # The first segment of a link's path often says what it leads to, as in /author/ or /tag/.
    segment = (element.attr("href") or "").split("/", 4)[3:4]
    return f"{element.tag} {element.attr('class', '')} {''.join(segment)[:12]}"[:_MAX_NAME_LENGTH]


def _page_name(doc: Document, body: Element) -> str:
    canonical = doc.select_one("link[rel=canonical]")
    address = (canonical and canonical.attr("href")) or _content(doc, 'meta[property="og:url"]')
    kind = _content(doc, 'meta[property="og:type"]')
    dated = "dated" if _content(doc, 'meta[property^="article:"]') else ""
    folders = " ".join(address.split("/")[3:-1])[:60]
    parts = (kind, dated, _content(doc, "meta[name=generator]")[:20], folders, body.attr("class") or "")
    return f"page {' '.join(parts)}"[: 2 * _MAX_NAME_LENGTH]


def _content(doc: Document, selector: str) -> str:
    meta = doc.select_one(selector)
    return (meta and meta.attr("content")) or ""


def _is_whole(element: Element, tag: str) -> bool:
    """Tables and code must not be cut up. Menus need not be, which saves judging each of their items."""
    if tag in ("table", "pre"):
        return True
    if tag == "ul" and not _MENU.search(element.attr("class") or ""):
        return False
    if tag != "nav" and len(list(islice(element.iter_elements("a"), _MIN_MENU_LINKS))) < _MIN_MENU_LINKS:
        return False
    # An unclosed element swallows the page after it.
    return not element.select_one("main, article, h1")


def _add_whole(outline: BlockOutline, element: Element, parent: int) -> TextBlock | None:
    """Adds an element as one box with one block, unless it has no text."""
    if not (text := " ".join(element.stripped_strings)):
        return None
    linked = sum([len(" ".join(link.stripped_strings)) + 1 for link in element.iter_elements("a")])
    block = TextBlock(len(outline.boxes), [], text=text, linked=min(linked, len(text)))
    outline.boxes.append(ContentBox(element, element.tag, "", parent, len(outline.blocks), len(outline.blocks) + 1))
    outline.blocks.append(block)
    return block
