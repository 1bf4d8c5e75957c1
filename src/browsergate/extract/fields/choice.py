"""Chooses the value of a single field on one page, or says why it cannot."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice

from browsergate.extract.candidates import Found, Leaf, Members
from browsergate.extract.fields import subject, typed
from browsergate.extract.fields.facts import Fact
from browsergate.extract.fields.features import SHELL_LINES, FeatureMaker, FieldReading
from browsergate.extract.fields.labelled import labelled_values, named_elements
from browsergate.extract.fields.matching import LabelMatcher, all_concepts, core
from browsergate.extract.fields.sentences import stated
from browsergate.extract.fields.structured import in_scripts, marked_up
from browsergate.extract.fields.values import read, value_types
from browsergate.extract.fields.word_search import WordSearch, in_lines
from browsergate.extract.language.dates import date_in
from browsergate.extract.language.numbers import sums_in
from browsergate.extract.language.prices import Price
from browsergate.extract.language.vocabulary import concepts, words
from browsergate.extract.page.parsed_page import ParsedPage
from browsergate.extract.price_fields import Terms, pick, terms_of
from browsergate.extract.scoring import Features, scorer
from browsergate.extract.target import Field

# A value at least this likely is data. One below `_MIN_CANDIDATE` is not worth showing.
CONFIDENT = 0.7
_STRONG = 0.8
_MIN_CANDIDATE = 0.02
_MAX_ALTERNATIVES = 3
_MAX_PER_PROPOSER = 300

_PROPOSERS: dict[str, Callable[[ParsedPage], Iterator[Fact]]] = {
    "name": subject.names,
    "organization": subject.site_names,
    "price": subject.prices,
    "availability": subject.stock_of_page,
    "date": typed.on_page(typed.dates),
    "email": typed.on_page(typed.emails),
    "phone": typed.on_page(typed.phones),
    "address": typed.on_page(typed.addresses),
    "place": typed.on_page(typed.places),
    "url": typed.on_page(typed.web_addresses),
    "rating": typed.on_page(typed.ratings),
    "author": typed.bylines,
    "employment": typed.employment_types,
    "sku": typed.codes,
    "barcode": typed.on_page(typed.barcodes),
}


def propose(page: ParsedPage, field: Field) -> Found | None:
    """The likeliest value of a scalar, with a doubt if it is below the bar; or the labelled values of a map."""
    if field.is_map:
        return _mapping(page, field)
    ranked = [(reading, chance) for reading, chance in rank(page, field) if chance >= _MIN_CANDIDATE]
    if not ranked:
        return None
    best, *others = [to_leaf(page, reading, chance) for reading, chance in ranked[: 1 + _MAX_ALTERNATIVES]]
    doubt = ""
    if best.confidence < CONFIDENT:
        rivalled = others and others[0].confidence > best.confidence / 4
        doubt = "the page has several values that could be it" if rivalled else "nothing on the page clearly gives it"
    return replace(best, doubt=doubt, weak=best.confidence < _STRONG, alternatives=tuple(others))


def subject_price(page: ParsedPage, field: Field) -> Price | None:
    """The price of the page's subject if it is clear, for a field about it such as `currency`."""
    ranked = rank(page, field.shaped({"type": "number"}, "price"))
    return ranked[0][0].fact.price if ranked and ranked[0][1] >= CONFIDENT else None


def rank(page: ParsedPage, field: Field) -> list[tuple[FieldReading, float]]:
    """Each distinct value with the probability that it is right, likeliest first."""
    readings, features = candidates(page, field)
    return pooled(field, readings, scorer("fields").probabilities(features))


def pooled(field: Field, readings: list[FieldReading], chances: list[float]) -> list[tuple[FieldReading, float]]:
    """Adds up the probabilities of readings that agree, as "Canon" and "Canon, Inc." do."""
    totals: defaultdict[str, float] = defaultdict(float)
    best: dict[str, FieldReading] = {}
    for reading, chance in sorted(zip(readings, chances, strict=True), key=lambda pair: -pair[1]):
        totals[reading.key] += chance
        # What the page shows is better evidence than its markup.
        if (first := best.setdefault(reading.key, reading)).fact.markup and reading.value == first.value:
            best[reading.key] = first if reading.fact.markup else reading
    # A business has several numbers and mailboxes, and any of a few is right.
    any_will_do = field.terms - {"contact", "number"} in ({"phone"}, {"email"}) and len(totals) <= 3
    leaders: dict[str, float] = {}
    for key in sorted(totals, key=lambda key: -totals[key])[:20]:
        worded = isinstance(best[key].value, str)
        leader = next((other for other in leaders if any_will_do or (worded and _agree(best[key], best[other]))), key)
        leaders[leader] = leaders.get(leader, 0.0) + totals[key]
    return sorted(((best[key], chance) for key, chance in leaders.items()), key=lambda pair: -pair[1])


def _agree(one: FieldReading, other: FieldReading) -> bool:
    """Whether one value is a good part of the other, or its start under the same label."""
    short, long = sorted((one.key, other.key), key=len)
    close = long.count(" ") <= 2 * short.count(" ") + 2 or (one.fact.line and one.fact.line is other.fact.line)
    return bool(close) and f" {short} " in f" {long} " and not short.isdigit()


def candidates(page: ParsedPage, field: Field) -> tuple[list[FieldReading], list[Features]]:
    """Every proposal that can be read as the field's type, and what the scorer is told of each."""
    matcher, types = LabelMatcher(field), value_types(field)
    lines, stems = [] if page.json is not None else page.outline.lines, matcher.search_stems()
    mentions = page.derived(in_lines).having(stems)
    proposals = [
        (fact for fact in page.derived(marked_up) if fact.price or matcher.relation(fact.label)),
        labelled_values(lines, matcher.relation, mentions),
        named_elements(page, matcher.names_it, stems),
        stated(field, [lines[at] for at in mentions], page.source.decimal_comma),
        *(propose(page) for kind, propose in _PROPOSERS.items() if lines and kind in types.proposed),
    ]
    readings = [reading for facts in proposals for reading in _read_all(page, field, facts)]
    # Script data is slow to read and mostly not shown, so it is a last resort.
    if not readings or len(lines) < SHELL_LINES:
        facts, search = page.derived(_script_facts)
        named = (facts[at] for at in search.having(stems))
        readings += _read_all(page, field, (f for f in named if f.price or matcher.relation(f.label) == "same"))
    maker = FeatureMaker(page, matcher, types, readings)
    return readings, [maker.features(reading) for reading in readings]


def _script_facts(page: ParsedPage) -> tuple[list[Fact], WordSearch]:
    return page.derived(in_scripts), WordSearch(fact.label for fact in page.derived(in_scripts))


def _read_all(page: ParsedPage, field: Field, facts: Iterator[Fact]) -> list[FieldReading]:
    types = value_types(field).named
    terms = terms_of(field) if "price" in types else None
    suited = (fact for fact in facts if (_is_price_on(terms, fact) if terms else not fact.price))
    values = ((fact, read(field, fact, page.source.url, page.source.decimal_comma)) for fact in suited)
    readings = (FieldReading(fact, *value, _key(value[0], types)) for fact, value in values if value)
    return list(islice(readings, _MAX_PER_PROPOSER))


def _is_price_on(terms: Terms, fact: Fact) -> bool:
    if fact.price:
        # A former price stays in the running for a plain `price`, since on some pages it is the only one.
        return pick([fact.price if terms.former else replace(fact.price, role="price")], terms) is not None
    # Sums of money have a proposer of their own, which leaves a bare number such as "Price: 49,95".
    return "price" in concepts(fact.label) and not (fact.markup or sums_in(fact.text) or terms.former or terms.period)


def _key(value: object, types: frozenset[str]) -> str:
    if not isinstance(value, str):
        return repr(value)
    if "date" in types and (found := date_in(value)):
        return found[0].isoformat()
    if types & {"sku", "barcode"}:
        return "".join(words(value))
    return "".join(filter(str.isdigit, value))[-9:] if "phone" in types else " ".join(words(value))


def to_leaf(page: ParsedPage, reading: FieldReading, confidence: float) -> Leaf:
    fact, written = reading.fact, reading.written
    if fact.link and written == fact.link and written not in fact.quote:
        return Leaf(reading.value, page.source, f"link: {written}", written, confidence, markup=True)
    offset = fact.line.offset if fact.line else -1
    return Leaf(reading.value, page.source, fact.quote, written, confidence, fact.markup, offset=offset)


def _mapping(page: ParsedPage, field: Field) -> Members | None:
    """An object with open keys: the labelled values under the heading that it names."""
    assert field.items
    topic, members = core(field.terms or field.described or field.prompted), dict[str, Found]()
    for fact in labelled_values(page.outline.lines) if topic else ():
        plain = fact.kind == "colon" or {"colon below", "label cell", "alone in a box"}.intersection(fact.traits)
        wanted = plain and fact.label not in members and topic <= all_concepts(fact.context[-2:])
        if wanted and (reading := read(field.items, fact, page.source.url, page.source.decimal_comma)):
            members[fact.label] = to_leaf(page, FieldReading(fact, *reading, ""), CONFIDENT)
    return Members(page.source, CONFIDENT, members, whole=True) if members else None
