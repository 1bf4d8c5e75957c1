"""Lines, boxes, and the outline that they make."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from browsergate.extract.layout.setting import Setting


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
    # Its words without a badge or small print after them, where it has any.
    main: str = ""
    # The amounts that a billing toggle would write here: each with its period and the attribute that holds it.
    toggled: tuple[tuple[str, str, str], ...] = ()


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
            stack += box.children[::-1]


@dataclass(frozen=True)
class Outline:
    lines: list[Line]
    root: Box
    decimal_comma: bool
    # The currency of the page's language or country, if its sign is one that several share.
    currency: str

    @cached_property
    def forks(self) -> list[Box]:
        """The boxes in which a list, a table or cards could be, in order: all but the wrappers of one line."""
        return [box for box in self.root.walk() if box.end - box.start > 1 or box.tag in ("ul", "ol")]

    @property
    def text(self) -> str:
        return "\n".join(line.text for line in self.lines)

    def within(self, box: Box) -> list[Line]:
        return self.lines[box.start : box.end]
