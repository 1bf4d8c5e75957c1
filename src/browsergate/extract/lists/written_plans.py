"""Proposes price lists that are written out in sentences, such as "Starter costs $9 a month"."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import groupby

from browsergate.extract.language import PRICE_WORDS, concepts, names_a_plan, sums_in
from browsergate.extract.lists.records import Group, Record, fragment
from browsergate.extract.page import TextLine

_PLAN_NAME = re.compile(
    r"(?!(?:The|Our|A|An|All|Any|Each|Every|And|With|For|Der|Die|Das|Le|La|El) )"
    r"(?<![\w-])[A-ZÀ-Ý][\w+-]*(?: [A-ZÀ-Ý][\w+]*)?"
)
# "$15 a month for the Hatch plan", and "Atom is $5 a month".
_NAMED_AFTER = re.compile(rf"[a-z/ ]{{0,25}}(?: for| on|,) (?:the|our) ({_PLAN_NAME.pattern}) (?:plan|tier)\b")
_NAMED_FIRST = re.compile(
    rf"(?:^|[.;,] (?:and |while )?)({_PLAN_NAME.pattern})(?: [–—-]|:| is| costs| starts at| kostet| coûte| cuesta) $"
)
_NOT_PLAN_NAMES = PRICE_WORDS | {"addon", "plan", "support", "storage", "shipping", "everything"}
_MAX_SENTENCE = 1_500


def written_plans(priced: Sequence[TextLine]) -> Iterator[Group]:
    """Plans that are only written out: "Starter costs $9 a month, and the Team plan is $49"."""
    for headings, section in groupby(priced, lambda line: line.headings):
        lines = [line for line in section if "respectively" not in line.live and line.tag != "li"]
        records = [record for line in lines for record in _priced_clauses(line)]
        # If the dearest amount has no name that could be read, the list would lack its top.
        if records and "name" in max(records, key=_largest_rate).labels:
            yield Group("sentence", records, "sentence", "sentence", "", headings, lines[0].index, lines[-1].index + 1)


def _largest_rate(record: Record) -> Decimal:
    price = record.lines["name" in record.labels].live
    recurs = "name" in record.labels or concepts(price) & {"month", "year"}
    return max((number.value for number in sums_in(price) if recurs), default=Decimal(0))


def _priced_clauses(line: TextLine) -> Iterator[Record]:
    """A record for each amount of a line. One that has a name is labelled as a table row would be."""
    text, at = line.live[:_MAX_SENTENCE], 0
    amounts, named = sums_in(text), None
    for number, following in zip(amounts, [*(each.start for each in amounts[1:]), len(text)], strict=False):
        before, after = text[at : number.start], _NAMED_AFTER.match(text, number.end)
        at = after.end() if after else number.end
        terms = re.split(r"[.;,] | and | while ", text[number.start : following])[0]
        price = fragment(line, " ".join([*before.split()[-1:], terms]))
        if name := after[1] if after else _name_before(before):
            named = Record([fragment(line, name), price], ["name", "price"])
            yield named
        elif named and ". " not in before:
            # "..., or $490 a year".
            named.lines, named.labels = [*named.lines, price], [*named.labels, "price"]
        else:
            yield Record([price], ["price"])


def _name_before(words: str) -> str | None:
    subject = _NAMED_FIRST.search(words, max(len(words) - 70, 0))
    if subject and concepts(subject[1]) and not concepts(subject[1]) & _NOT_PLAN_NAMES:
        return subject[1]
    clause = words.rpartition(". ")[2][-70:]
    for match in reversed(list(_PLAN_NAME.finditer(clause))):
        name = re.sub(r" (?:Plan|Tier)$", "", match[0])
        called_a_plan = name != match[0] or "plan" in concepts(clause[match.end() :].strip().partition(" ")[0])
        if (called_a_plan or names_a_plan(name)) and not concepts(name) <= {"plan", "price", "paid"}:
            return name
    return None
