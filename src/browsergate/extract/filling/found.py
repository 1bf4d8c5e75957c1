"""Values that were found, each with where it stands and how far it is trusted."""

from dataclasses import dataclass, field
from decimal import Decimal

from browsergate.extract.filling.values import Scalar
from browsergate.extract.sources.sheet import Source


@dataclass(frozen=True, slots=True)
class Leaf:
    value: Scalar
    source: Source
    # The line or lines that it was read from, and the words in them that are the value.
    quote: str
    written: str
    score: float
    markup: bool = False
    # Values with the same non-empty key each sum up a part of one list. The highest rank is the answer for the whole;
    # with no rank, as for a count, no page has the answer.
    key: str = ""
    rank: Decimal | None = None


@dataclass(frozen=True, slots=True)
class Items:
    items: list["Found"]
    source: Source
    score: float
    # Lists of different pages with the same non-empty key are parts of one list.
    key: str = ""


@dataclass(frozen=True, slots=True)
class Members:
    source: Source
    score: float
    members: dict[str, "Found"] = field(default_factory=dict)
    # True when the members describe one record, and must not be mixed with another page's.
    whole: bool = False
    # As for a leaf.
    key: str = ""
    rank: Decimal | None = None


Found = Leaf | Items | Members


def plain(found: Found) -> object:
    """The JSON value."""
    if isinstance(found, Leaf):
        return found.value
    if isinstance(found, Items):
        return [plain(item) for item in found.items]
    return {name: plain(member) for name, member in found.members.items()}
