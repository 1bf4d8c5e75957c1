"""A page's outline: its visible lines of text, and the boxes that hold them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from turbohtml import Element

from browsergate.extract.page.style import Style

SENTENCE_ENDS = (".", "!", "?", "。")
_INVISIBLE = re.compile("[\u200b\u200e\u200f\u2060\ufeff\u00ad]")

# A text node as it was read: its raw text, its style and the element that holds it.
Piece = tuple[str, Style, "DomBox"]


def squeeze(text: str) -> str:
    """The text with single spaces and no invisible characters."""
    return " ".join((text if text.isascii() else _INVISIBLE.sub("", text)).split())


class Span(NamedTuple):
    """One text node of a line: `line.text[start:end]`."""

    start: int
    end: int
    style: Style
    box: "DomBox"


@dataclass(slots=True, eq=False)
class TextLine:
    """One line of a page's visible text."""

    index: int
    # As seen, which is what quotes are cut from.
    text: str
    # Without struck-through text and footnote marks, which is what values are read from.
    live: str
    style: Style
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
    # Its words without a badge or small print after them, where it has any.
    main: str = ""
    pieces: list[Piece] = field(default_factory=list)
    # Where it starts in the page's text.
    offset: int = 0
    _spans: list[Span] | None = None

    @property
    def spans(self) -> list[Span]:
        """Its text nodes in order, without those that are only white space."""
        if self._spans is None:
            self._spans, at = [], 0
            for raw, style, box in self.pieces:
                if (text := squeeze(raw)) and (start := self.text.find(text, at)) >= 0:
                    at = start + len(text)
                    self._spans.append(Span(start, at, style, box))
        return self._spans

    @property
    def toggled(self) -> tuple[tuple[str, str, str], ...]:
        return next((style.toggled for _, style, _ in self.pieces if style.toggled), ())

    @property
    def box(self) -> "DomBox":
        """The innermost element that holds its first word."""
        return next((box for raw, _, box in self.pieces if not raw.isspace()), self.pieces[0][2])


@dataclass(slots=True, eq=False)
class DomBox:
    """An element, or a run of elements that reads as one. It covers the lines from `start` up to `end`.

    `children` is the layout: blocks, sections under a heading, and a "text" box for each line. `parent` is the DOM.
    An element inside a line has a parent, but is nobody's child and covers no lines.
    """

    tag: str
    classes: str
    start: int
    end: int = 0
    children: list["DomBox"] = field(default_factory=list)
    parent: "DomBox | None" = None
    element: Element | None = None

    def __len__(self) -> int:
        return self.end - self.start

    def path(self) -> Iterator["DomBox"]:
        """This element and those around it, innermost first."""
        box: DomBox | None = self
        while box is not None:
            yield box
            box = box.parent

    def attribute(self, name: str) -> str:
        return (self.element.attr(name) or "") if self.element is not None else ""

    def walk(self) -> Iterator["DomBox"]:
        stack = [self]
        while stack:
            box = stack.pop()
            yield box
            stack += box.children[::-1]


def later_paragraphs(first: TextLine, following: Iterable[TextLine]) -> list[TextLine]:
    """The lines that go on with a text: the rest of the definition that it opens, or the like paragraphs after it."""
    own, parent = [*(box for box in first.box.path() if len(box)), first.box, first.box][:2]
    if body := next((box for box in (own, parent) if box.tag == "dd" and box.start == first.index), None):
        return list(takewhile(lambda line: line.index < body.end, following))

    def goes_on(line: TextLine) -> bool:
        is_alike = line.tag == first.tag == "p" and line.classes == first.classes and line.index < parent.end
        return is_alike and all(each.live.endswith(SENTENCE_ENDS) for each in (first, line))

    return list(takewhile(goes_on, following))


@dataclass(frozen=True)
class PageOutline:
    lines: list[TextLine]
    root: DomBox
    decimal_comma: bool
    # The currency of the page's language or country, if its sign is one that several share.
    currency: str

    @cached_property
    def forks(self) -> list[DomBox]:
        """The boxes in which a list, a table or cards could be, in order: all but the wrappers of one line."""
        return [box for box in self.root.walk() if box.end - box.start > 1 or box.tag in ("ul", "ol")]

    @property
    def text(self) -> str:
        return "\n".join(line.text for line in self.lines)

    def within(self, box: DomBox) -> list[TextLine]:
        return self.lines[box.start : box.end]
