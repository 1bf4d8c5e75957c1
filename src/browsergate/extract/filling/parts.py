"""What a card or row says without a label: its blurb, link, date, place, period and features."""

import re
from collections.abc import Iterator

from browsergate.extract.filling.matching import core, match
from browsergate.extract.filling.terms import pick
from browsergate.extract.filling.values import truth
from browsergate.extract.language.dates import date_in
from browsergate.extract.language.places import REGION_CODE, names_a_place
from browsergate.extract.language.vocabulary import concepts
from browsergate.extract.sources.contacts import EMAIL
from browsergate.extract.sources.facts import Fact
from browsergate.extract.sources.prices import PERIODS, is_price_tag, is_qualifier
from browsergate.extract.sources.records import Record, name_fact
from browsergate.extract.sources.subject import ratings, stock
from browsergate.extract.target import Field

_PERIOD_NAMES = {"once": "one-time"}


def implied_facts(field: Field, record: Record) -> Iterator[Fact]:
    """The candidates for a field, judged by their look alone."""
    wanted = core(field.terms)
    name = record.name
    others = [line for line in record.lines if line.live and not (name and line.text == name.quote)]
    yield from _price_facts(field, record)
    if wanted and wanted <= {"description", "answer"}:
        blurbs = (line for line in others if len(line.live.split()) > 2 and not line.style.control)
        blurbs = (line for line in blurbs if not ((line.style.item and line.tag == "li") or is_price_tag(line.live)))
        if line := next((line for line in blurbs if not is_qualifier(line.live)), None):
            yield Fact("", line.live, line.text)
    elif wanted == {"question"} and name and name.text.endswith("?"):
        yield name
    elif wanted == {"url"} and (link := (name and name.link) or next((line.link for line in others if line.link), "")):
        yield Fact("", link, "", link=link)
    elif wanted and wanted <= {"date", "published", "start"}:
        yield from (Fact("", found[1], line.text) for line in others if (found := date_in(line.live[:100])))
    elif wanted == {"role"}:
        yield from (name_fact(line) for line in others[:1] if len(line.live.split()) <= 6 and not line.style.control)
    elif wanted == {"availability"}:
        yield from stock(others)
    elif wanted == {"rating"}:
        yield from ratings(others)
    elif wanted == {"email"}:
        yield from (Fact("", line.live, line.text) for line in others if EMAIL.search(line.live))
    elif wanted == {"badge"} and "boolean" in field.types:
        yield from (Fact("", "yes", line.text) for line in others if concepts(line.live) == {"badge"})
    elif wanted - {"region"} == {"code"}:
        facts = [*filter(None, [name]), *record.cells, *(name_fact(line) for line in others)]
        codes = (Fact("", code[0], f.quote, markup=f.markup) for f in facts if (code := REGION_CODE.search(f.text)))
        yield from codes
    elif wanted == {"region"}:
        short = (line for line in others if len(line.live) < 50)
        yield from (name_fact(line) for line in short if names_a_place(line.live) or line.live == "Remote")
    else:
        # A class such as "job-department" labels its text.
        classed = (line for line in others if wanted and wanted <= concepts(line.classes) and ":" not in line.live)
        yield from (name_fact(line) for line in classed if not is_price_tag(line.live))


def _price_facts(field: Field, record: Record) -> Iterator[Fact]:
    terms = field.terms - {"price", "plan"}
    if not terms & {"period", "billed", "unit", "seat", "custom", "free", "contact"} or not (
        price := pick(record.prices)
    ):
        return
    if "boolean" in field.types:
        answers = {"custom": price.amount is None, "free": price.amount == 0, "seat": "seat" in concepts(price.unit)}
        if (answer := answers.get(min(terms))) is not None and len(terms) == 1 and (answer or terms != {"seat"}):
            yield Fact("", "yes" if answer else "no", price.quote, markup=price.markup)
    elif terms == {"unit"} and price.unit and price.unit in price.quote:
        yield Fact("", price.unit, price.quote, markup=price.markup)
    elif terms <= {"period", "billed", "unit"}:
        # In a table the period stands in the header.
        quotes = (price.quote, *(cell.label for cell in record.cells if cell.quote == price.quote))
        if quote := next((quote for quote in quotes if price.period in concepts(quote) & PERIODS), None):
            yield Fact("", _PERIOD_NAMES.get(price.period, price.period), quote, markup=price.markup)


def own_series(field: Field, record: Record) -> list[Record]:
    """A list inside a record: a plan's features, or a cell that names several things."""
    for series in record.series:
        if core(concepts(series.caption)) == core(field.terms):
            return series.records
    for fact in record.facts:
        if match(field, fact) >= 0.9 and fact.weight >= 0.8 and ", " in fact.text:
            return [Record(Fact("", part, fact.quote)) for part in re.split(r",\s+(?:and )?| and ", fact.text)]
    if not (field.terms | field.described) & {"feature", "limit"}:
        return []
    lines = [line for line in record.lines if line.live and not (record.name and line.text == record.name.quote)]
    lines = [line for line in lines if not (is_price_tag(line.live) or is_qualifier(line.live) or line.style.heading)]
    listed = [line for line in lines if line.style.item]
    if record.lines and record.lines[0].style.item:
        listed = [line for line in listed if line.tag == "li"]
    if not listed:
        builds = [(line.tag, line.classes) for line in lines]
        listed = [line for line, build in zip(lines, builds, strict=True) if builds.count(build) > 2]
    kept = [line for line in listed if truth(line.live[:1]) is not False and not line.live.endswith(":")]
    return [Record(name_fact(line)) for line in kept if not (line.style.control and "action" in concepts(line.live))]
