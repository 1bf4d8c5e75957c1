"""The one shape that every source is read into: things with names, facts and prices, and series of them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from browsergate.extract.language.vocabulary import concepts, sequence
from browsergate.extract.page.outline import Line
from browsergate.extract.sources.facts import Fact, labelled_values
from browsergate.extract.sources.prices import PERIODS, PRICE_WORDS, Price, is_qualifier, prices_of

_TRAILING = re.compile(r"\s*[(\[][^()\[\]]{1,40}[)\]]$")
_MARKED = re.compile(r"soon|planned|upcoming|deprecated|retired")
_PICTOGRAM = re.compile("^[\u2190-\u2bff\ufe0f\U0001f000-\U0001faff ]+")
STANDING = frozenset({"upcoming", "retired"})
_POINTS = re.compile(r"\b(?:these|following|below)\b", re.IGNORECASE)
_DENIALS = frozenset({"false", "no", "✗", "✘", "❌"})
_SIGNS = {**dict.fromkeys("✗✘❌🚫", "retired"), **dict.fromkeys("🚧🔜⏳", "upcoming")}
_ASSENTS = frozenset({"yes", "✓", "✔", "✅"})
_MARKS = " ✓✔✅•·*†‡★⭐:…–—-"


@dataclass(eq=False)
class Record:
    name: Fact | None = None
    # What a table's columns, or markup, say of it.
    cells: list[Fact] = field(default_factory=list)
    listed_prices: list[Price] = field(default_factory=list)
    # Its own text, read only if a field asks.
    lines: Sequence[Line] = ()
    series: list["Series"] = field(default_factory=list)
    decimal_comma: bool = False

    @cached_property
    def facts(self) -> list[Fact]:
        return [*self.cells, *labelled_values(self.lines)]

    @cached_property
    def prices(self) -> list[Price]:
        return self.listed_prices or prices_of(self.lines, self.decimal_comma)

    @cached_property
    def standing(self) -> frozenset[str]:
        """Whether it is marked as upcoming or retired."""
        own = [line for line in self.lines[:6] if not line.style.item or self.lines[0].style.item]
        # "Coming soon" is about the card; "Audit log (coming soon)" is about one of its features.
        notes = [line.live for line in own if len(line.live.split()) <= 6 and _opens_with_standing(line.live)]
        notes += [mark[0] for line in own[:1] if (mark := _MARKED.search(line.classes))]
        if len(self.lines) == 1:
            notes += [_SIGNS.get(end, "") for line in own for end in (line.live[:1], line.live[-1:])]
        if len(own) == 2 and len(own[1].live.split()) <= 5:
            notes.append(own[1].live)
        notes += ["retired" for line in own if _withdraws_a_plan(line.live)]
        # In a matrix of services, "Coming soon" beside a tick is about one service.
        partly = any(cell.text.lower() in _ASSENTS for cell in self.cells)
        for cell in self.cells:
            said = concepts(cell.label)
            if said <= {"availability", "available"} and cell.label and cell.text.lower() in _DENIALS:
                notes.append("retired")
            elif said & {"availability", "available"} or not said:
                notes.append(cell.text)
            if not partly and _opens_with_standing(cell.text, dated=False):
                notes.append(cell.text)
            if cell.text == "true":
                notes.append(cell.label)
        if self.name:
            # The line of a list item is its own; a sentence or a line of markup is shared with others.
            notes.append(self.name.quote[:100] if 0 < len(self.lines) <= 2 else self.name.text)
        return frozenset(word for note in notes for word in concepts(note)) & STANDING


@dataclass(eq=False)
class Series:
    kind: Literal["markup", "table", "list", "sentence", "cards"]
    records: list[Record]
    # The nearest words that say what it lists: a caption, a key, the sentence that leads in.
    caption: str = ""
    headings: tuple[str, ...] = ()
    # The lines that it spans.
    start: int = 0
    end: int = 0
    # Equal for series that are built alike, and so may be parts of one.
    build: str = ""
    # Found by its prices, and not only by its likeness.
    priced: bool = False

    @property
    def label(self) -> str:
        """The caption if it names the series. A remark before it, such as "More are coming soon.", does not."""
        names = self.caption.endswith(":") or (len(self.caption.split()) <= 4 and not self.caption.endswith("."))
        return self.caption if names or self.kind == "sentence" or _POINTS.search(self.caption) else ""


def _opens_with_standing(text: str, dated: bool = True) -> bool:
    said = [word for word in sequence(text) if word not in ("availability", "available", "badge")]
    # A quarter in some other column may be when it opened.
    return bool(STANDING.intersection(said[:1])) and (dated or not re.match(r"Q\d", text))


def _withdraws_a_plan(text: str) -> bool:
    said = sequence(text)
    return said[:1] == ("plan",) and bool({"retired", "soldout"}.intersection(said[1:3]))


def name_fact(line: Line, text: str | None = None, label: str = "") -> Fact:
    return Fact(label, _PICTOGRAM.sub("", line.live if text is None else text).strip(_MARKS), line.text, link=line.link)


def without_badge(name: str) -> str:
    """The name "Pro", from "Pro (most popular)" or "Pro Most popular"."""
    if (note := _TRAILING.search(name, max(len(name) - 50, 0))) and concepts(note[0]) <= PRICE_WORDS | {"badge"}:
        return name[: note.start()] or name
    parts = name.split()
    for keep in range(max(len(parts) - 4, 1), len(parts)):
        if concepts(" ".join(parts[keep:])) == {"badge"}:
            return " ".join(parts[:keep]).strip(_MARKS)
    return name


def lead_in(lines: Sequence[Line], start: int) -> str:
    """The line before a series, if it introduces it."""
    if not start or (line := lines[start - 1]).style.heading or line.style.item or line.style.control:
        return ""
    # The last word of a "Monthly / Yearly" toggle does not say which side is on show.
    if PERIODS & concepts(line.live) and any(
        is_qualifier(other.live) for other in lines[max(start - 3, 0) : start - 1]
    ):
        return ""
    if line.live.endswith(":") or len(line.live) < 100:
        return re.split(r"(?<=[.!?]) ", line.live)[-1]
    return ""
