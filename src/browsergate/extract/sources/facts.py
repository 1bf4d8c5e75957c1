"""Labelled values: "Weight: 2 kg", a term and its definition, "Up to 10 users"."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from browsergate.extract.language.numbers import numbers_in
from browsergate.extract.language.vocabulary import concepts
from browsergate.extract.page.outline import Line

_LABELLED = re.compile(r"([^\W\d][^:：]{0,48}?) ?(?::(?= |[^\W\d])|：|:(?<=\D:)(?=\d)) ?(.+)")
_CODED = re.compile(r"([^\d:]{2,30}[ #.])([A-Z\d][A-Za-z\d/_.-]{2,})(?<!\.)")
# Labels whose meaning is in words or signs that are otherwise passed over.
_ASKED = {"when": "date", "where": "location", "item#": "sku", "product#": "sku", "style#": "sku"}
_PARTS = re.compile(r" [|·•] ")
_LABEL_LENGTH = 50


@dataclass(frozen=True, slots=True)
class Fact:
    label: str
    text: str
    quote: str
    # How far this kind of source is trusted, from 0 to 1.
    weight: float = 0.8
    # The headings or keys above it.
    context: tuple[str, ...] = ()
    # Written for machines: not seen on the page, and with a point before the decimals.
    markup: bool = False
    link: str = ""


def labelled_values(lines: Sequence[Line]) -> Iterator[Fact]:
    for at, line in enumerate(lines):
        if line.style.quoted or not line.live:
            continue
        trust = 0.7 if line.style.chrome else 1.0
        for part in _PARTS.split(line.live):
            if match := _LABELLED.fullmatch(part):
                yield Fact(_label(match[1]), match[2], line.text, 0.8 * trust, line.headings, link=line.link)
            elif len(part) <= _LABEL_LENGTH and (match := _CODED.fullmatch(part)) and _names_a_code(match[1]):
                yield Fact(_label(match[1]), match[2], line.text, 0.75 * trust, line.headings)
        if 0 < len(line.lead) <= _LABEL_LENGTH and (rest := line.live.removeprefix(line.lead).lstrip(" :–—-")):
            yield Fact(line.lead, rest, line.text, 0.7 * trust, line.headings, link=line.link)
        if len(line.live) > _LABEL_LENGTH or line.style.chrome:
            continue
        yield from _measure(line)
        if (
            at + 1 < len(lines)
            and (value := lines[at + 1]).live
            and not value.live.endswith(":")
            and value.tag != "select"
        ):
            yield from _pair(line, value)


def _label(text: str) -> str:
    return _ASKED.get(text.lower().replace(" ", ""), text)


def _names_a_code(text: str) -> bool:
    return concepts(_label(text)) in ({"sku"}, {"mpn"}, {"gtin"}, {"reference"})


def _pair(label: Line, value: Line) -> Iterator[Fact]:
    quote = f"{label.text}\n{value.text}"
    if label.live.endswith(":") or (label.leads == 1 and not label.style.control):
        # A figure above its caption, as in "99.9%" over "Uptime".
        if label.live[0].isdigit() and not value.live[0].isdigit() and len(value.live) <= _LABEL_LENGTH:
            yield Fact(value.live, label.live, quote, 0.7, label.headings)
        elif not (label.tag == value.tag == "li" or label.tag == value.tag == "th"):
            yield Fact(_label(label.live.rstrip(": ")), value.live, quote, 0.8, label.headings, link=value.link)
    elif (label.style.heading > 1 or (label.style.bold and not label.lead)) and value.tag in ("p", "text", "span"):
        yield Fact(label.live, value.live, quote, 0.55, label.headings)


def _measure(line: Line) -> Iterator[Fact]:
    """A short line that is one quantity and what it counts."""
    text = line.live
    if match := re.match(r"(?:✓ )?(unlimited) (.+)", text, re.IGNORECASE):
        yield Fact(match[2], match[1], line.text, 0.6, line.headings)
    elif len(numbers := numbers_in(text)) == 1 and ":" not in text:
        number = numbers[0]
        unit = re.match(r"\+?[ -]?(?:%|\w+)", text[number.end :]) if number.unit else None
        end = number.end + (unit.end() if unit else 0)
        yield Fact(f"{text[: number.start]} {text[end:]}", text[number.start : end], line.text, 0.6, line.headings)
