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
_LINKED, _BOLD = 1, 2
_STYLES = {"a": _LINKED, "b": _BOLD, "strong": _BOLD}
_MAX_NAME_LENGTH = 160


@dataclass(slots=True)
class ContentBox:
    element: Element
    tag: str
    # Its tag, role, item property, id and classes.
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
    # The box that the parser's own readability scoring picks.
    readable: int = 0


def outline_of(doc: Document) -> BlockOutline:
    body = body_of(doc)
    description = _content(doc, 'meta[name=description], meta[property="og:description"]')
    # Names on the body describe the page, as in "has-sidebar", and say nothing of any one block.
    outline = BlockOutline(title_of(doc), description, _page_name(doc, body), [ContentBox(body, "body", "body", 0, 0)])
    _walk(outline, body)
    readable = body.main_content()
    outline.readable = next((at for at, box in enumerate(outline.boxes) if box.element == readable), 0)
    return outline


def _walk(outline: BlockOutline, body: Element) -> None:
    boxes, blocks = outline.boxes, outline.blocks
    pieces: list[list[str]] = []
    # A stack, not recursion: pages nest deeper than Python does.
    stack: list[tuple[Iterator[Node], int, int, Element | None]] = [(iter(body), 0, 0, None)]
    while stack:
        children, box, style, inline = stack[-1]
        for node in children:
            if type(node) is Text:
                if text := node.data.strip():
                    if not blocks or (block := blocks[-1]).box != box:
                        blocks.append(block := TextBlock(box, [], _inline_name(inline) if inline else ""))
                        pieces.append([])
                    block.nodes.append(node)
                    pieces[-1].append(text)
                    if style:
                        block.linked += len(text) if style & _LINKED else 0
                        block.bold += len(text) if style & _BOLD else 0
            elif type(node) is Element:
                tag = node.tag
                if tag == "img":
                    outline.images.append((node, len(blocks)))
                elif not len(node):
                    continue
                elif tag in _BOXES or ("-" in tag and tag != TEX):
                    boxes.append(ContentBox(node, tag, "", box, len(blocks)))
                    if tag in _MAY_BE_WHOLE and _is_whole(node, tag):
                        _add_whole(outline, node, pieces)
                        continue
                    card = tag == "div" and node.attr("data-card") is not None
                    stack.append((iter(node), len(boxes) - 1, style | _LINKED if card else style, None))
                    break
                else:
                    named = node if inline is None or node.attr("class") else inline
                    stack.append((iter(node), box, style | _STYLES.get(tag, 0), named))
                    break
        else:
            stack.pop()
            if stack and stack[-1][1] == box:
                continue
            if box and boxes[box].start == len(blocks):
                del boxes[box:]
            else:
                boxes[box].end = len(blocks)
    for block, texts in zip(blocks, pieces, strict=True):
        block.text = " ".join(texts)
    for each in boxes[1:]:
        attr = each.element.attr
        name = f"{each.tag} {attr('role', '')} {attr('itemprop', '')} {attr('id', '')} {attr('class', '')}"
        each.name = name[:_MAX_NAME_LENGTH]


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
    if tag != "nav" and len(element.select("a")) < _MENU_LINKS:
        return False
    # An unclosed element swallows the page after it.
    return not element.select_one("main, article, h1")


def _add_whole(outline: BlockOutline, element: Element, pieces: list[list[str]]) -> None:
    if texts := list(element.stripped_strings):
        linked = sum([len(" ".join(link.stripped_strings)) + 1 for link in element.iter_elements("a")])
        size = sum(map(len, texts)) + len(texts) - 1
        outline.blocks.append(TextBlock(len(outline.boxes) - 1, [], linked=min(linked, size)))
        outline.boxes[-1].end = len(outline.blocks)
        pieces.append(texts)
    else:
        outline.boxes.pop()
