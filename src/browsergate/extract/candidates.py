"""Candidate values in the shape of the schema, each with its place on a page and a confidence.

A candidate whose `doubt` is empty becomes data. Any other is reported as missing, with `doubt` as the reason and with
its `alternatives` beside it.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal

from browsergate.extract.page.source import Source
from browsergate.pointers import join

Scalar = str | int | float | bool | None


@dataclass(frozen=True, slots=True)
class Leaf:
    """One scalar value."""

    value: Scalar
    source: Source
    # The line or lines that it was read from, and the words in them that are the value.
    quote: str
    written: str
    confidence: float
    # True when the value is from markup or an attribute, so that `quote` is not in the page's visible text.
    markup: bool = False
    # Values with the same non-empty key each sum up a part of one list. The highest rank is the answer for the whole;
    # with no rank, as for a count, no page has the answer.
    key: str = ""
    rank: Decimal | None = None
    # Where `quote` starts in `source.text`; -1 if it is not there, or if its place is not known.
    offset: int = -1
    doubt: str = ""
    # The next best values, best first.
    alternatives: tuple["Found", ...] = ()


@dataclass(frozen=True, slots=True)
class Items:
    """A list."""

    items: list["Found"]
    source: Source
    confidence: float
    # Lists of different pages with the same non-empty key are parts of one list.
    key: str = ""
    doubt: str = ""
    # Why the list may be short; empty if nothing suggests that it is.
    short: str = ""
    # Items that may belong to the list, but are not in it.
    alternatives: tuple["Found", ...] = ()


@dataclass(frozen=True, slots=True)
class Members:
    """An object."""

    source: Source
    confidence: float
    members: dict[str, "Found"] = field(default_factory=dict)
    # True when the members describe one record, and must not be mixed with another page's.
    whole: bool = False
    # As for a leaf.
    key: str = ""
    rank: Decimal | None = None
    doubt: str = ""
    alternatives: tuple["Found", ...] = ()


Found = Leaf | Items | Members


def plain(found: Found) -> object:
    """The candidate as a JSON value."""
    if isinstance(found, Leaf):
        return found.value
    if isinstance(found, Items):
        return [plain(item) for item in found.items]
    return {name: plain(member) for name, member in found.members.items()}


def leaves(found: Found | None, pointer: str = "") -> Iterator[tuple[str, Leaf]]:
    """Each scalar of a candidate, with its JSON pointer."""
    if isinstance(found, Leaf):
        yield pointer, found
    elif isinstance(found, Items):
        for index, item in enumerate(found.items):
            yield from leaves(item, f"{pointer}/{index}")
    elif found:
        for name, member in found.members.items():
            yield from leaves(member, join(pointer, name))
