"""A page as a person sees it: lines of text, and the boxes that hold them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import NamedTuple

from turbohtml import Document, Element, Node, Text

from browsergate.extract.language.numbers import CURRENCY_SIGN
from browsergate.extract.language.vocabulary import DECIMAL_COMMA

_INLINE = {"a", "abbr", "b", "bdi", "bdo", "big", "cite", "code", "data", "em", "font", "i", "ins", "kbd", "label"}
_INLINE |= {"mark", "q", "s", "samp", "small", "span", "strong", "sub", "sup", "time", "tt", "u", "var", "wbr"}
_SKIPPED = frozenset({"head", "script", "style", "template", "noscript", "textarea", "datalist", "img"})
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_ROLE_TAGS = {
    **dict.fromkeys(("table", "grid"), "table"),
    **dict.fromkeys(("cell", "gridcell"), "td"),
    **dict.fromkeys(("columnheader", "rowheader"), "th"),
    **dict.fromkeys(("navigation", "menu", "dialog"), "nav"),
    "row": "tr",
    "list": "ul",
    "listitem": "li",
    "heading": "h3",
    "contentinfo": "footer",
    "button": "button",
}
_CHROME = re.compile(r"(?:^| )(?:site-|main-|global-)?(?:navbar|nav|navigation|breadcrumbs?|megamenu|mega-menu)(?: |$)")
_BILLING = re.compile(r"(month)|year|annual")
_CENTS = re.compile(r"cents|fraction|decimal")
_BUYS = re.compile(
    r"add[-_]?(?:to|2)?[-_]?(?:cart|basket|bag)|(?:cart|basket)[-_]add|(?:btn|button)[-_]+buy|buy[-_]?(?:now|button|btn)"
)
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff\u00ad"))
_SIGN = f"(?:{CURRENCY_SIGN.pattern})"
_BARE_SIGN = re.compile(_SIGN)
_BARE_AMOUNT = re.compile(rf"{_SIGN}? ?\d[\d.,]*")
_ENDS_IN_AMOUNT = re.compile(rf"(?:{_SIGN} ?\d[\d.,]*|\d ?{_SIGN})$")
_ENDS_IN_WHOLE = re.compile(rf"(?:^|{_SIGN} ?)\d+(?:[.,]\d{{3}})*[.,]?$")
_DECIMALS = re.compile(rf"[.,]\d\d(?: ?{_SIGN})?")
# Deeper than any real layout; below it an element is read as plain text, which bounds the recursion.
_MAX_DEPTH = 120


class Setting(NamedTuple):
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
    # "month" or "year" where the markup says which side of a billing toggle this is.
    billing: str = ""
    link: str = ""


@dataclass(slots=True, eq=False)
class Line:
    index: int
    # As seen, which is what quotes are cut from.
    text: str
    # Without struck-through text and footnote marks, which is what values are read from.
    live: str
    setting: Setting
    # The tag and classes of the element that holds it.
    tag: str
    classes: str
    link: str = ""
    # Its opening words, where they are bold and the rest is not.
    lead: str = ""
    # The headings above it, outermost first.
    headings: tuple[str, ...] = ()
    # How many of the next lines share a small box with this one, as a value does with its label.
    leads: int = 0


@dataclass(slots=True, eq=False)
class Box:
    tag: str
    classes: str
    start: int
    end: int = 0
    children: list["Box"] = field(default_factory=list)

    def __len__(self) -> int:
        return self.end - self.start

    def walk(self) -> Iterator["Box"]:
        stack = [self]
        while stack:
            box = stack.pop()
            yield box
            stack.extend(reversed(box.children))


@dataclass(frozen=True, slots=True)
class Outline:
    lines: list[Line]
    root: Box
    decimal_comma: bool

    @property
    def text(self) -> str:
        return "\n".join(line.text for line in self.lines)

    def within(self, box: Box) -> list[Line]:
        return self.lines[box.start : box.end]


def outline(document: Document) -> Outline:
    root = Box("root", "", 0)
    reader = _Reader()
    reader.children(document, root, Setting(), 0)
    reader.flush(root)
    root.end = len(reader.lines)
    _place_under_headings(reader.lines, root)
    html = document.select_one("html")
    language = ((html.attr("lang") if html else "") or "").lower()
    return Outline(reader.lines, root, language[:2] in DECIMAL_COMMA and not language.endswith(("-ch", "-mx")))


class _Reader:
    def __init__(self) -> None:
        self.lines: list[Line] = []
        self._pieces: list[tuple[str, Setting]] = []
        # Lines before this one are in another cell or item, and nothing is joined to them.
        self._fence = 0

    def children(self, node: Node, box: Box, setting: Setting, depth: int) -> None:
        children = node.children
        # Inline elements with no words between them are laid out by CSS, as a name beside its price is.
        apart = not (self._pieces or setting.heading) and _only_elements(children)
        after_element = False
        for child in children:
            if isinstance(child, Text):
                if self._pieces or not child.data.isspace():
                    self._pieces.append((child.data, setting))
                after_element = False
            elif isinstance(child, Element) and child.tag not in _SKIPPED:
                if after_element and self._pieces and self._pieces[-1][0][-1:].isalpha() and len(child.text) > 1:
                    self._pieces.append((" ", setting))
                self._element(child, box, setting, depth + 1, apart)
                after_element = True

    def _element(self, element: Element, parent: Box, outer: Setting, depth: int, apart: bool) -> None:
        tag = _ROLE_TAGS.get(element.attr("role") or "", element.tag)
        classes = (element.attr("class") or "").lower()
        if tag == "br":
            return self._pieces.append((" ", outer)) if outer.heading else self.flush(parent)
        if tag == "input":
            return self._input(element, parent, outer)
        if (tag == "sup" or _CENTS.search(classes)) and self._raised(
            element.text.strip().removeprefix("^"), tag, outer
        ):
            return None
        setting = _setting(element, tag, classes, outer)
        if depth > _MAX_DEPTH:
            return self._pieces.append((element.text, setting))
        if (tag in _INLINE and not apart) or outer.heading:
            if tag not in _INLINE and self._pieces:
                self._pieces.append((" ", outer))
            return self.children(element, parent, setting, depth)
        self.flush(parent)
        box = Box(tag, classes, len(self.lines))
        if tag in ("td", "th", "li"):
            self._fence = box.start
        self.children(element, box, setting, depth)
        self.flush(box)
        box.end = len(self.lines)
        if len(box) or tag in ("td", "th"):
            self._close(box)
            parent.children.append(box)
        return None

    def _close(self, box: Box) -> None:
        box.children = _sections(box.children, self.lines)
        if 2 <= len(box) <= 4 and not self.lines[box.start].leads:
            self.lines[box.start].leads = len(box) - 1

    def _input(self, element: Element, parent: Box, outer: Setting) -> None:
        if element.attr("type") in ("submit", "button", "image") and (
            value := element.attr("value") or element.attr("alt")
        ):
            self.flush(parent)
            self._pieces.append((value, _setting(element, "button", (element.attr("class") or "").lower(), outer)))
            self.flush(parent)

    def _raised(self, text: str, tag: str, setting: Setting) -> bool:
        """Reads raised digits as the cents of the amount before them, or else as a footnote mark."""
        pending = "".join(piece for piece, _ in self._pieces[-6:]).strip()
        last = self.lines[-1] if not pending and len(self.lines) > self._fence else None
        before = (last.text if last else pending)[-30:]
        if re.fullmatch(r"\d\d", text) and _ENDS_IN_WHOLE.search(before):
            cents = text if before[-1] in ".," else ("," if "." in before[-4:] else ".") + text
            if last:
                last.text, last.live = last.text + cents, last.live and last.live + cents
            else:
                while self._pieces[-1][0].isspace():
                    self._pieces.pop()
                piece, kept = self._pieces.pop()
                self._pieces.append((piece.rstrip() + cents, kept))
            return True
        if tag == "sup" and re.fullmatch(r"[\d*†‡\[\]]{1,4}", text):
            if pending:
                self._pieces.append((f" {text}", setting._replace(struck=True)))
            return True
        return False

    def flush(self, box: Box) -> None:
        pieces, self._pieces = self._pieces, []
        if not pieces or not (text := _squeeze("".join(piece for piece, _ in pieces))):
            return
        worded = [setting for piece, setting in pieces if piece.strip()]
        live, setting = text, worded[0]
        if any(part.struck for part in worded):
            live = _squeeze("".join(" " if part.struck else piece for piece, part in pieces))
        if setting.control and not all(part.control for part in worded):
            setting = setting._replace(control=False)
        # The period after an old price belongs to the new one too.
        joinable = len(self.lines) > self._fence and (self.lines[-1].live or not live)
        if joinable and (gap := _joint(self.lines[-1].text, text)) is not None:
            last = self.lines[-1]
            last.text, last.live = last.text + gap + text, last.live and last.live + gap + live
            return
        link = next((part.link for part in worded if part.link), "")
        lead = ""
        if setting.bold and not worded[-1].bold:
            lead = _squeeze("".join(piece for piece, _ in takewhile(lambda part: part[1].bold, pieces)))
        self.lines.append(Line(len(self.lines), text, live, setting, box.tag, box.classes, link, lead))
        box.children.append(Box("text", "", len(self.lines) - 1, len(self.lines)))


def _squeeze(text: str) -> str:
    return " ".join((text if text.isascii() else text.translate(_INVISIBLE)).split())


def _only_elements(children: Sequence[Node]) -> bool:
    return not any(isinstance(child, Text) and child.data.strip() for child in children)


def _joint(before: str, after: str) -> str | None:
    """What goes between two fragments of one price, or None when they are not that."""
    if len(before) > 40:
        return None
    if after[0].isdigit() and _BARE_SIGN.fullmatch(before):
        return " " if before[-1].isalpha() else ""
    if before[-1].isdigit() and _BARE_AMOUNT.fullmatch(before):
        if _DECIMALS.fullmatch(after):
            return ""
        if before[0].isdigit() and (sign := _BARE_SIGN.match(after)) and after[sign.end() :][:1] in ("", "/", " "):
            return " "
    return "" if after[0] == "/" and _ENDS_IN_AMOUNT.search(before) else None


def _setting(element: Element, tag: str, classes: str, outer: Setting) -> Setting:
    setting = outer
    if tag in _HEADINGS:
        setting = outer._replace(heading=_HEADINGS[tag])
    elif tag == "li":
        setting = outer._replace(item=True)
    elif tag in ("a", "button", "select"):
        setting = outer._replace(
            control=True,
            link=element.attr("href") or outer.link,
            disabled=(tag != "a" and element.attr("disabled") is not None) or "disabled" in classes.split(),
            buys=bool(_BUYS.search(f"{classes} {(element.attr('id') or '').lower()}")),
        )
    elif tag in ("b", "strong"):
        setting = outer._replace(bold=True)
    elif tag == "nav" or (tag == "footer" and _ends_the_site(element)):
        setting = outer._replace(chrome=True)
    elif tag == "blockquote":
        setting = outer._replace(quoted=True)
    elif tag == "s":
        setting = outer._replace(struck=True)
    if classes and tag not in ("html", "body", "main"):
        if "testimonial" in classes:
            setting = setting._replace(quoted=True)
        if _CHROME.search(classes):
            setting = setting._replace(chrome=True)
        if billing := _BILLING.search(classes):
            setting = setting._replace(billing="month" if billing[1] else "year")
    return setting


def _ends_the_site(footer: Element) -> bool:
    """A card has a footer too, often with its price."""
    on_top = isinstance(footer.parent, Element) and footer.parent.tag == "body"
    return on_top or "©" in footer.text or len(footer.select("a")) > 3


def _sections(children: list[Box], lines: list[Line]) -> list[Box]:
    """Boxes each heading or term with what follows it, so that flat markup reads like cards."""
    openers = [child.tag for child in children if child.tag in _HEADINGS or child.tag == "dt"]
    repeated = [tag for tag in set(openers) if openers.count(tag) > 1]
    if not repeated:
        return children
    top = min(repeated)
    grouped: list[Box] = []
    section: Box | None = None
    for child in children:
        if child.tag == top:
            section = Box("section", top, child.start)
            grouped.append(section)
        elif child.tag in _HEADINGS and child.tag < top:
            section = None
        if section is None:
            grouped.append(child)
        else:
            section.children.append(child)
            section.end = child.end
    for box in grouped:
        if box.tag == "section" and box.classes == top:
            box.children = _sections(box.children, lines)
            if top == "dt" or len(box) == 2:
                lines[box.start].leads = len(box) - 1
    return grouped


def _is_card(box: Box, builds: Counter[tuple[str, str]]) -> bool:
    return bool(box.classes) and builds[box.tag, box.classes] > 1


def _place_under_headings(lines: list[Line], root: Box) -> None:
    """A heading rules until the next of its rank, or until the box that holds it and its content ends."""
    ends: dict[int, int] = {}
    for parent in root.walk():
        builds = Counter((box.tag, box.classes) for box in parent.children)
        for box in parent.children:
            # Any other box may be only the heading's own wrapper, with a subtitle or a toggle.
            if len(box) > 2 and (box.tag in ("section", "article", "aside", "li") or _is_card(box, builds)):
                ends.update(
                    {line.index: box.end for line in lines[box.start : box.start + 2] if line.setting.heading > 1}
                )
    open_: list[Line] = []
    path: tuple[str, ...] = ()
    for line in lines:
        level = 0 if line.setting.chrome else line.setting.heading
        if open_ and (level or ends.get(open_[-1].index, len(lines)) <= line.index):
            open_ = [
                h for h in open_ if ends.get(h.index, len(lines)) > line.index and h.setting.heading < (level or 7)
            ]
            path = tuple(heading.live for heading in open_)
        line.headings = path
        if level:
            open_.append(line)
            path = (*path, line.live)
