"""The one shape of every proposed value."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from browsergate.extract.language.prices import Price
from browsergate.extract.page.outline import TextLine


@dataclass(frozen=True, slots=True)
class Fact:
    """A text that may be some field's value, and the label that it has on the page."""

    label: str
    text: str
    quote: str
    # Which proposer found it, and what that proposer noticed. Both become features for the scorer.
    kind: str = ""
    traits: tuple[str, ...] = ()
    # The headings or keys above it.
    context: tuple[str, ...] = ()
    # The line on which its quote starts. There is none for markup.
    line: TextLine | None = None
    # Written for machines: not seen on the page, and with a point before the decimals.
    markup: bool = False
    link: str = ""
    price: Price | None = None


def shown(label: str, text: str, lines: Sequence[TextLine], kind: str, *traits: str, link: str = "") -> Fact:
    """A fact that stands in some consecutive lines."""
    quote = "\n".join(line.text for line in lines)
    return Fact(label, text, quote, kind, traits, lines[0].headings, lines[0], link=link)


def true_of(traits: Mapping[str, object]) -> tuple[str, ...]:
    """The names of the traits that hold."""
    return tuple([trait for trait, holds in traits.items() if holds])
