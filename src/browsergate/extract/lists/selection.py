"""Turns scored rival readings of a list into one: the rows that are likely right, and those that only may be."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace

from browsergate.extract.lists.lead_price import Pricing
from browsergate.extract.lists.records import Group, Record
from browsergate.extract.page.outline import TextLine

# A row less likely than this is not worth a warning, and a reading less likely than this is not worth offering.
_POSSIBLE_ROW = 0.2
_POSSIBLE_READING = 0.03


@dataclass(frozen=True, slots=True)
class Name:
    """What a row goes by, and the line in which that stands."""

    text: str
    line: TextLine


@dataclass(slots=True, eq=False)
class Row:
    record: Record
    # Equal for the same row in rival readings.
    key: Hashable
    name: Name | None = None
    pricing: Pricing | None = None
    confidence: float = 1.0


@dataclass(frozen=True)
class ListReading:
    """One way to read a list from a group."""

    group: Group
    rows: Sequence[Row]


@dataclass(frozen=True)
class Selection:
    group: Group
    rows: Sequence[Row]
    confidence: float
    # Why the whole list is withheld, if it is.
    doubt: str = ""
    # Rows that may belong to it, and whether any is likely enough to say that the list may be short.
    left_out: Sequence[Row] = field(default_factory=list)
    short: str = ""
    # Lists of different pages with the same non-empty key are parts of one list.
    key: str = ""


def select(readings: Sequence[ListReading], odds: Sequence[float], bar: float) -> Selection | None:
    """The likeliest reading. A row's confidence is the total probability of the readings that have it."""
    support: dict[Hashable, float] = defaultdict(float)
    totals: dict[frozenset[Hashable], float] = defaultdict(float)
    keys = [frozenset(row.key for row in reading.rows) for reading in readings]
    for own, odd in zip(keys, odds, strict=True):
        totals[own] += odd
        for key in own:
            support[key] += odd
    ranked = sorted(range(len(readings)), key=lambda at: (-totals[keys[at]], -odds[at]))
    if not ranked or totals[keys[ranked[0]]] < _POSSIBLE_READING / 3:
        return None
    best = readings[ranked[0]]
    rows = [replace(row, confidence=support[row.key]) for row in best.rows]
    others = {
        row.key: replace(row, confidence=support[row.key])
        for at in reversed(ranked[1:])
        for row in readings[at].rows
        if row.key not in keys[ranked[0]] and support[row.key] >= _POSSIBLE_READING
    }
    rivals = sorted(others.values(), key=lambda row: -row.confidence)
    sure = [row for row in rows if row.confidence >= bar]
    confidence = max((row.confidence for row in rows), default=0.0)
    # A narrow lead over a list of quite other rows decides nothing.
    contested = any(2 * total > confidence for own, total in totals.items() if own.isdisjoint(keys[ranked[0]]))
    if 2 * len(sure) < len(rows) or not rows or contested:
        doubt = f"no list on the page is clearly this one; the likeliest has a probability of {confidence:.2f}"
        return Selection(best.group, rows, confidence, doubt, rivals)
    left_out = [*(row for row in rows if row.confidence < bar), *rivals]
    possible = sum(row.confidence >= _POSSIBLE_ROW for row in left_out)
    short = f"items that may belong to the list, but are not certain: {possible:,}" if possible else ""
    return Selection(best.group, sure, confidence, "", left_out, short)
