"""Records and groups of records, which is what every kind of list is read into."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, TypeVar

from browsergate.extract.language import concepts, sequence
from browsergate.extract.page import DomBox, TextLine

STATUSES = frozenset({"upcoming", "retired"})
_STATUS_CLASS = re.compile(r"soon|planned|upcoming|deprecated|retired")
_STATUS_SIGNS = {**dict.fromkeys("✗✘❌🚫", "retired"), **dict.fromkeys("🚧🔜⏳", "upcoming")}
_NO = frozenset({"false", "no", "✗", "✘", "❌"})
_YES = frozenset({"yes", "✓", "✔", "✅"})
_PICTOGRAMS = re.compile("^[\u2190-\u2bff\ufe0f\U0001f000-\U0001faff ]+")
_NOTE = re.compile(r" ?[(\[（][^()\[\]（）]{1,40}[)\]）]$")
_MARKS = " ✓✔✅•·*†‡★⭐:…–—-"
_SAMPLE = 9
_GOLDEN_RATIO = 1.618034

T = TypeVar("T")


@dataclass(eq=False)
class Record:
    """One card, row, column, list item or JSON object."""

    lines: Sequence[TextLine]
    # For each line, the table header or JSON key that labels it. Empty for a card.
    labels: Sequence[str] = ()
    box: DomBox | None = None
    # The row that spans a table above this one and heads a part of it.
    section: str = ""
    # The lists inside a JSON object, by key.
    lists: dict[str, list["Record"]] = field(default_factory=dict)

    def labelled(self) -> Iterator[tuple[TextLine, str]]:
        return zip(self.lines, self.labels or [""] * len(self.lines), strict=True)

    @property
    def identity(self) -> tuple[str, str]:
        """Its first link and its text, by which the same record is known on another page."""
        link = next((line.link for line in self.lines if line.link), "")
        return link, "\n".join([line.live for line in self.lines])

    @cached_property
    def image(self) -> tuple[str, str]:
        """The address and the alternative text of its first picture."""
        image = self.box.element.select_one("img") if self.box is not None and self.box.element is not None else None
        return ("", "") if image is None else (image.attr("src") or "", image.attr("alt") or "")

    @cached_property
    def status(self) -> frozenset[str]:
        """Whether it is marked as upcoming or retired."""
        own = [line for line in self.lines[:6] if not line.style.item or self.lines[0].style.item]
        # "Coming soon" is about the card; "Audit log (coming soon)" is about one of its features.
        notes = [line.live for line in own if len(line.live.split()) <= 6 and _opens_with_status(line.live)]
        if self.labels:
            return _statuses([self.section, self.lines[0].live[:100], *self._table_notes()])
        notes += [mark[0] for line in own[:1] if (mark := _STATUS_CLASS.search(line.classes))]
        notes += [line.live[:100] for line in own[: 2 if len(own) == 2 and len(own[1].live.split()) <= 5 else 1]]
        notes += [_STATUS_SIGNS.get(end, "") for line in own[: len(own) == 1] for end in line.live[:1] + line.live[-1:]]
        withdrawn = (sequence(line.live) for line in own)
        notes += ["retired" for said in withdrawn if said[:1] == ("plan",) and {"retired", "soldout"} & set(said[1:3])]
        return _statuses(notes)

    def _table_notes(self) -> Iterator[str]:
        # In a matrix of services, "Coming soon" beside a tick is about one service.
        ticked = any(line.live.lower() in _YES for line in self.lines)
        for line, label in self.labelled():
            said = concepts(label)
            if label and said <= {"availability", "available"} and line.live.lower() in _NO:
                yield "retired"
            elif said & {"availability", "available"} or (not ticked and _opens_with_status(line.live, dated=False)):
                yield line.live
            elif line.live == "true":
                yield label


@dataclass(eq=False)
class Group:
    """Records that may be one list."""

    kind: Literal["cards", "rows", "columns", "sentence", "markup"]
    records: list[Record]
    # How the records were gathered, as "siblings" or "same class".
    origin: str = ""
    # Equal for groups that are built alike, on this page or another.
    build: str = ""
    # The nearest words that say what it lists: a caption, a key, the sentence that leads in.
    caption: str = ""
    headings: tuple[str, ...] = ()
    # The lines that it spans.
    start: int = 0
    end: int = 0

    @cached_property
    def sample(self) -> list[Record]:
        """A few records from all over the group, from which its features are computed."""
        return spread(self.records, _SAMPLE)

    @cached_property
    def headings_over(self) -> dict[Record, tuple[str, ...]]:
        """The headings over each record. One that stands inside a record neither starts nor ends a section."""
        inner = {line.live for record in self.records for line in record.lines if line.style.heading}
        found, headings, end = {}, self.headings, -1
        for record in self.records:
            first = record.lines[0]
            if first.index > end and inner.isdisjoint(first.headings[-1:]):
                headings = first.headings
            found[record], end = headings, record.lines[-1].index + 1
        return found


def spread(values: Sequence[T], count: int) -> list[T]:
    """Some values from all over a sequence. Even steps would hide that every second or third one is different."""
    if len(values) <= count:
        return list(values)
    return [values[at] for at in sorted({int(step * _GOLDEN_RATIO % 1 * len(values)) for step in range(count)})]


def mean(values: Iterable[float]) -> float:
    """The average, or the share of true values. It is 0 if there are none."""
    values = list(values)
    return sum(values) / len(values) if values else 0.0


def slot(line: TextLine) -> tuple[str, str]:
    """A line's tag and first class, which are equal for lines that play the same part in sibling records."""
    return line.tag, line.classes.partition(" ")[0]


def fragment(line: TextLine, text: str) -> TextLine:
    """A part of a line, which is still quoted whole."""
    return replace(line, live=text, lead="", main="")


def without_marks(text: str) -> str:
    """A name without the bullets, ticks and pictograms around it."""
    return _PICTOGRAMS.sub("", text).strip(_MARKS)


def without_remark(name: str, in_brackets: frozenset[str], bare: frozenset[str]) -> str:
    """A name without a remark at its end, such as "(most popular)" or "coming soon", that has only certain concepts."""
    if (note := _NOTE.search(name, max(len(name) - 50, 0))) and frozenset() < concepts(note[0]) <= in_brackets:
        return name[: note.start()] or name
    parts = name.split()
    for keep in (
        range(max(len(parts) - 3, 1), len(parts)) if concepts(name) & bare and not concepts(name) <= bare else ()
    ):
        if frozenset() < concepts(" ".join(parts[keep:])) <= bare:
            return without_marks(" ".join(parts[:keep]))
    return name


def lead_in(lines: Sequence[TextLine], start: int) -> str:
    """The line before a group, if it introduces it."""
    if not start or (line := lines[start - 1]).style.heading or line.style.control:
        return ""
    if line.style.item and not line.leads:
        return ""
    return re.split(r"(?<=[.!?]) ", line.live)[-1] if line.live.endswith(":") or len(line.live) < 100 else ""


def _statuses(notes: Sequence[str]) -> frozenset[str]:
    return STATUSES.intersection([word for note in notes for word in concepts(note)])


def _opens_with_status(text: str, dated: bool = True) -> bool:
    said = [word for word in sequence(text) if word not in ("availability", "available", "badge")]
    # A quarter in some other column may be when it opened.
    return bool(STATUSES.intersection(said[:1])) and (dated or not re.match(r"Q\d", text))
