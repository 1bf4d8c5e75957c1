"""Facts that a page only states in a sentence: "a 14-day free trial", "founded in 2015", "SOC 2 certified"."""

import re
from collections.abc import Iterator, Sequence

from browsergate.extract.fields.facts import Fact, shown
from browsergate.extract.fields.matching import GENERIC, core
from browsergate.extract.fields.values import truth
from browsergate.extract.language.dates import date_in
from browsergate.extract.language.numbers import numbers_in
from browsergate.extract.language.vocabulary import UNITS, concepts, sequence
from browsergate.extract.page.outline import TextLine
from browsergate.extract.target import Field

_SENTENCE = re.compile(r"(?<=[.!?;]) | [|·•] ")
_CLAUSE = re.compile(r", (?!\d{4}\b)| and | but | with | [–—-] ")
_NAME = re.compile(r"(?<= )[A-ZÀ-Ý][\w&'’-]*(?: [A-ZÀ-Ý][\w&'’-]*){0,4}")
# What a name or a date follows directly: "organised by", "headquartered in", "apply by".
_NAMED_AFTER = frozenset({"organizer", "headquarters"})
_DATES = frozenset({"deadline", "published", "modified"})
_DOUBT = frozenset({"upcoming", "rival", "addon"})


def stated(field: Field, lines: Sequence[TextLine], decimal_comma: bool) -> Iterator[Fact]:
    wanted = core(field.terms) - {"highest", "support"} - ({"certification"} if "boolean" in field.types else set()) | (
        field.terms & {"plan"}
    )
    if not wanted or wanted <= GENERIC or "price" in wanted:
        return
    for line in lines:
        if line.style.quoted or line.style.chrome or not wanted <= concepts(line.live):
            continue
        # A label alone asserts nothing, and one with a colon has a proposer of its own.
        is_label = line.tag in ("dt", "th", "td") and "boolean" in field.types
        if is_label or (len(line.live) < 60 and wanted <= concepts(line.live.rpartition(": ")[0])):
            continue
        for sentence in _SENTENCE.split(line.live):
            if sentence.endswith("?") or concepts(sentence) & _DOUBT - field.terms:
                continue
            for clause in _CLAUSE.split(sentence):
                about_it = wanted <= concepts(clause) and "shipping" not in concepts(clause) - field.said
                if about_it and (text := _value(field, wanted, clause, decimal_comma)):
                    yield shown("", text, [line], "sentence")


def _value(field: Field, wanted: frozenset[str], clause: str, decimal_comma: bool) -> str | None:
    if "boolean" in field.types:
        said = sequence(clause)
        first, last = (end(said.index(word) for word in wanted) for end in (min, max))
        if last - first > len(wanted):
            return None
        denied = truth(clause[:1]) is False or "retired" in said or "no" in said[max(first - 3, 0) : first]
        return "no" if denied else "yes"
    if wanted <= _NAMED_AFTER:
        return _name_after(wanted, clause)
    if wanted <= _DATES:
        found = date_in(clause)
        return found[1] if found and wanted <= set(sequence(clause.partition(found[1])[0])[-2:]) else None
    near = []
    numbers = numbers_in(clause, decimal_comma)
    for at, number in enumerate(numbers):
        until = numbers[at + 1].start if at + 1 < len(numbers) else None
        before, after = sequence(clause[: number.start])[-len(wanted) - 1 :], sequence(clause[number.end : until])
        if not number.sign and (wanted <= set(before) or wanted <= set(after[: len(wanted) + 1])):
            near.append(number)
    if len(near) != 1:
        return None
    number = near[0]
    unit = re.match(r"\+?[ -]?(?:%|\w+)", clause[number.end :]) if number.unit else None
    if not field.is_numeric and not (unit or field.terms & {"founded", *UNITS}):
        return None
    return clause[number.start : number.end + (unit.end() if unit else 0)]


def _name_after(wanted: frozenset[str], clause: str) -> str | None:
    names = (name for name in _NAME.finditer(clause) if wanted <= set(sequence(clause[: name.start()])[-1:]))
    return next((name[0] for name in names), None)
