"""Indexes a page's texts by the path of their element, so that a template can find them again."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from browsergate.extract.page.outline import DomBox, TextLine
from browsergate.extract.page.parsed_page import ParsedPage
from browsergate.extract.page.style import Style

# Stands for the names of an element that has other ones in each item.
ANY_NAMES = ("*",)
_MAX_CLASSES = 12


class Step(NamedTuple):
    """One element of a path."""

    tag: str
    # Its classes and its id, with digits left out, since those mostly number the item.
    names: tuple[str, ...]
    # Its position among the siblings that have its tag.
    position: int


# Innermost first.
Path = tuple[Step, ...]


@dataclass(frozen=True, slots=True, eq=False)
class TextNode:
    """`line.text[start:end]`: all of an element's text in that line, or one text node among its other children."""

    line: TextLine
    start: int
    end: int
    box: DomBox
    style: Style
    whole: bool
    # How many texts of the element come before it.
    position: int
    # True for the whole of an element that has text nodes of its own beside other children.
    mixed: bool = False

    @property
    def text(self) -> str:
        return self.line.text[self.start : self.end]


class TextIndex:
    def __init__(self, page: ParsedPage) -> None:
        self.page, self.lines = page, page.outline.lines
        self._steps: dict[DomBox, Step] = {}
        self._routes: dict[DomBox | None, str] = {None: ""}
        self._siblings: Counter[tuple[DomBox | None, str]] = Counter()
        self._texts: Counter[DomBox] = Counter()
        self.by_line = [self._nodes(line) for line in self.lines]
        self._by_route: defaultdict[str, list[TextNode]] = defaultdict(list)
        for nodes in self.by_line:
            for node in nodes:
                self._by_route[self.route(node.box)].append(node)

    def route(self, box: DomBox | None) -> str:
        """The tags from an element up to the root."""
        if box not in self._routes:
            assert box is not None
            above, parent = self.route(box.parent), box.parent
            position = self._siblings[parent, box.tag]
            self._siblings[parent, box.tag] += 1
            if box.tag in ("td", "th") and parent and box in parent.children:
                # An empty cell has no text, but takes up a column.
                position = parent.children.index(box)
            self._steps[box] = Step(box.tag, _names(box.classes, box.attribute("id")), position)
            self._routes[box] = f"{box.tag} {above}"
        return self._routes[box]

    def path(self, box: DomBox) -> Path:
        self.route(box)
        return tuple([self._steps[each] for each in box.path()])

    def on_route(self, path: Path, scope: range) -> list[TextNode]:
        """The texts within some lines whose elements have the tags of a path."""
        nodes = self._by_route.get("".join([f"{step.tag} " for step in path]), [])
        start, stop = (bisect_left(nodes, at, key=lambda node: node.line.index) for at in (scope.start, scope.stop))
        return nodes[start:stop]

    def within(self, scope: range) -> list[TextNode]:
        return [node for nodes in self.by_line[scope.start : scope.stop] for node in nodes]

    def _nodes(self, line: TextLine) -> list[TextNode]:
        spans = line.spans
        chains = [list(span.box.path()) for span in spans] if len(spans) > 1 else [[span.box] for span in spans]
        covered: dict[DomBox, list[int]] = {}
        for at, chain in enumerate(chains):
            for box in chain:
                covered.setdefault(box, []).append(at)
        nodes, seen = [], set()
        for box, held in covered.items():
            # Of the elements that hold the same text, the innermost stands for it.
            if (held[0], held[-1]) not in seen:
                seen.add((held[0], held[-1]))
                first, last = spans[held[0]], spans[held[-1]]
                own = [spans[at] for at in held if spans[at].box is box] if len(held) > 1 else []
                nodes.append(TextNode(line, first.start, last.end, box, first.style, True, self._texts[box], bool(own)))
                for position, span in enumerate(own, self._texts[box]):
                    nodes.append(TextNode(line, span.start, span.end, box, span.style, False, position))
                self._texts[box] += max(len(own), 1)
        return sorted(nodes, key=lambda node: (node.start, -node.end))


@lru_cache(maxsize=8192)
def _names(classes: str, id: str) -> tuple[str, ...]:
    names = [*classes.split()[:_MAX_CLASSES], *([f"#{id}"] if id else [])]
    return tuple(sorted({re.sub(r"\d+", "", name[:60]) for name in names}))


@lru_cache(maxsize=16384)
def likeness(one: tuple[str, ...], other: tuple[str, ...]) -> float:
    """How alike the names of two elements are, from 0 to 1."""
    if one == other or ANY_NAMES in (one, other):
        return 1.0
    shared = len(set(one) & set(other))
    # One more class often only marks a state, such as "featured" or "last".
    return (shared / len({*one, *other}) + shared / min(len(one), len(other))) / 2 if one and other else 0.4


def similarity(one: Path, other: Path) -> float:
    """How alike two paths are in tags and names, from 0 to 1. The inner elements count for more."""
    total = agreed = 0.0
    for depth, (ours, theirs) in enumerate(zip(one, other, strict=False)):
        weight = (1.0 if ours.names or theirs.names else 0.3) / (depth + 1)
        total += weight
        agreed += weight * likeness(ours.names, theirs.names) * (ours.tag == theirs.tag)
    return agreed / total
