"""Plans that are only written out: "Starter costs $9 a month, and the Team plan is $49"."""

import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import groupby

from browsergate.extract.language.vocabulary import concepts, names_a_plan
from browsergate.extract.page.outline import Line, Outline
from browsergate.extract.sources.prices import PRICE_WORDS, prices_in
from browsergate.extract.sources.records import Record, Series, name_fact

_NAME = re.compile(
    r"(?!(?:The|Our|A|An|All|Any|Each|Every|And|With|For|Der|Die|Das|Le|La|El) )"
    r"(?<![\w-])[A-ZÀ-Ý][\w+-]*(?: [A-ZÀ-Ý][\w+]*)?"
)
# "$15 a month for the Hatch plan", and "Atom is $5 a month".
_NAMED_AFTER = re.compile(rf"[a-z/ ]{{0,25}}(?: for| on|,) (?:the|our) ({_NAME.pattern}) (?:plan|tier)\b")
_NAMED_FIRST = re.compile(
    rf"(?:^|[.;,] (?:and |while )?)({_NAME.pattern})(?: [–—-]|:| is| costs| starts at| kostet| coûte| cuesta) $"
)
_NO_NAMES = PRICE_WORDS | {"addon", "plan", "support", "storage", "shipping", "everything"}
_LONGEST = 1_500


def written_plans(page: Outline) -> Iterator[Series]:
    lines = (line for line in page.lines if not (line.style.chrome or line.style.quoted))
    for headings, section in groupby(lines, lambda line: line.headings):
        found = [(line, record) for line in section for record in _plans(line, page.decimal_comma)]
        records = [record for _, record in found if record.name]
        # If the dearest monthly price has no name that could be read, the list would lack its top.
        if records and max((record for _, record in found), key=_amount).name:
            yield Series("sentence", records, "", headings, found[0][0].index, found[-1][0].index + 1, priced=True)


def _plans(line: Line, decimal_comma: bool) -> Iterator[Record]:
    text, at = line.live[:_LONGEST], 0
    record, used = None, 0
    if "respectively" in text:
        return
    for price in prices_in(text, line.text, decimal_comma):
        start = text.index(price.written, at)
        before, at = text[at:start], start + len(price.written)
        before = before[used:]
        following = _NAMED_AFTER.match(text, at)
        used = following.end() - at if following else 0
        recurs = price.period in ("month", "year") and price.role == "price"
        named = following or (_subject(before) if recurs else None)
        if name := named[1] if named else _plan_named(before.rpartition(". ")[2][-70:]):
            record = Record(name_fact(line, name), listed_prices=[price])
            yield record
        elif record and ". " not in before:
            # "..., or $490 a year".
            record.listed_prices.append(price)
        elif recurs:
            yield Record(listed_prices=[price])


def _amount(record: Record) -> Decimal:
    return record.listed_prices[0].amount or Decimal(0)


def _subject(before: str) -> re.Match[str] | None:
    match = _NAMED_FIRST.search(before, max(len(before) - 70, 0))
    return match if match and concepts(match[1]) and not concepts(match[1]) & _NO_NAMES else None


def _plan_named(words: str) -> str | None:
    for match in reversed(list(_NAME.finditer(words))):
        name = re.sub(r" (?:Plan|Tier)$", "", match[0])
        called_a_plan = name != match[0] or "plan" in concepts(words[match.end() :].strip().partition(" ")[0])
        if (called_a_plan or names_a_plan(name)) and not concepts(name) <= {"plan", "price", "paid"}:
            return name
    return None
