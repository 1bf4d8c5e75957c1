"""The part of a page that is kept after its parse has been dropped."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True, order=True)
class Source:
    url: str
    # Every visible line. Quotes are cut from this text, and offsets count its characters.
    text: str
    markdown: str
    title: str
    decimal_comma: bool
    currency: str
