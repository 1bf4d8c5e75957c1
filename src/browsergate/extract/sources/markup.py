"""What a page tells machines: JSON-LD, microdata, meta tags, and the JSON that its scripts start from."""

import re
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from typing import Any

from browsergate.extract.language.numbers import numbers_in
from browsergate.extract.language.vocabulary import concepts
from browsergate.extract.page.markup import Entity, Markup, script_data, text_of, type_of
from browsergate.extract.sources.facts import Fact
from browsergate.extract.sources.prices import PERIODS, PRICE_WORDS, Price, prices_in, stand_in
from browsergate.extract.sources.records import Record, Series

# Types that describe the site or the page's furniture, and so never its subject.
_FURNITURE = re.compile(
    r"Breadcrumb|ListItem|WebSite|WebPage|Navigation|WP[A-Z]|ImageObject|SearchAction|Review|Rating"
)
_OWNER = re.compile(r"Organization|Corporation|Business|Store|Restaurant")
_SUBJECT = re.compile(r"Product|Article|Posting|Event|Recipe|Application|Course|Book|Movie|Vehicle|Car$")
# Keys that only wrap the facts below them.
_WRAPPERS = frozenset({"offers", "priceSpecification", "aggregateRating", "mainEntity", "value", "item", "itemOffered"})
_OF_THEIR_PARENT = frozenset({"name", "url", "description", "image", "title", "id", "minValue", "maxValue"})
_META = {
    "og:title": "name",
    "og:site_name": "organization",
    "og:description": "description",
    "og:image": "image",
    "og:url": "url",
    "article:published_time": "date published",
    "article:modified_time": "date modified",
    "description": "description",
    "author": "author",
    "application-name": "organization",
}
_UNIT_CODES = {"MON": "month", "ANN": "year", "P1M": "month", "P1Y": "year", "HUR": "hour"}
_MAX_DEPTH = 12
_MAX_VALUES = 20_000


def described(markup: Markup) -> Record:
    """What the markup says of the page's subject and of its owner."""
    record, things = Record(), markup.entities
    subjects = [thing for thing in things if _SUBJECT.search(type_of(thing))]
    # Several products of equal standing are a listing, and none of them is the subject.
    names = {text_of(thing.get("name")) for thing in subjects if type_of(thing) == type_of(subjects[0])}
    if len(names) > 1:
        peers = [_record(thing, 0.9) for thing in subjects if type_of(thing) == type_of(subjects[0])]
        record.series.append(Series("markup", peers, type_of(subjects[0])))
        subjects = [thing for thing in subjects if (name := text_of(thing.get("name"))) and name in markup.heading][:1]
    for rank, thing in enumerate(subjects[:4]):
        _absorb(record, _record(thing, 1.0 - 0.02 * rank))
    for thing in things:
        kind = type_of(thing)
        if _OWNER.search(kind):
            _absorb(record, _record(thing, 0.85, ("organization",)))
        elif kind in ("Offer", "AggregateOffer") and not record.listed_prices:
            _absorb(record, _record({**thing, "name": None}, 0.85))
        elif not _SUBJECT.search(kind) and not _FURNITURE.search(kind):
            record.series += [replace(part, headings=(kind,)) for part in _record(thing, 0.8).series]
    _absorb(record, _meta_tags(markup.meta))
    return record


def _absorb(record: Record, other: Record) -> None:
    record.cells += other.cells
    record.listed_prices += other.listed_prices
    record.series += other.series


def _meta_tags(meta: list[tuple[str, str]]) -> Record:
    record, product = Record(), {}
    for key, content in meta:
        text = text_of(content)
        if text and key in _META:
            record.cells.append(Fact(_META[key], text, f"{key}: {text}", 0.7 - 0.01 * len(record.cells), markup=True))
        elif text and key.startswith(("product:", "og:price", "og:availability", "og:brand")):
            product[key.partition(":")[2].replace(":amount", "").replace(":", " ")] = text
    _absorb(record, _record(product, 0.82))
    return record


def embedded(markup: Markup) -> Record:
    """The data in a page's scripts. It holds much that is never shown, so it is trusted least."""
    return _record(script_data(markup), 0.5)


def from_json(value: Any) -> Record:
    """A page that is itself JSON."""
    return _record(value if isinstance(value, dict) else {"item": value}, 1.0)


def _record(entity: Entity, weight: float, path: tuple[str, ...] = ()) -> Record:
    record = Record()
    _fill(record, entity, path, weight, [_MAX_VALUES], 0)
    record.name = _name(record)
    return record


def _fill(record: Record, entity: Entity, path: tuple[str, ...], weight: float, budget: list[int], depth: int) -> None:
    if depth > _MAX_DEPTH:
        return
    if not path or concepts(path[-1]) == {"price"}:
        record.listed_prices += _prices(entity, bool(path))
    for key, value in entity.items():
        budget[0] -= 1
        if budget[0] < 0:
            return
        # The size of a logo is not the size of the subject.
        if key.startswith("@") or value is None or (key in ("width", "height") and "url" in entity and path):
            continue
        below = path if key in _WRAPPERS else (*path, key)
        if isinstance(value, list):
            record.series.append(_series(key, value, path, weight, budget, depth))
            # The first offer is the one on show; of other lists, only one with a single item has a value.
            value = (
                value[0] if value and (len(value) == 1 or key in ("offers", "image", "priceSpecification")) else None
            )
        if isinstance(value, dict):
            _fill(record, value, below, weight, budget, depth + 1)
            if "streetAddress" in value:
                value = ", ".join(filter(None, (text_of(part) for name, part in value.items() if name[:1] != "@")))
        if text := text_of(value):
            label = f"{path[-1]} {key}" if path and (key in _OF_THEIR_PARENT or key == "value") else key
            quote = f"{'.'.join((*path[-2:], key))}: {text}"
            record.cells.append(Fact(label, text, quote, weight * (0.9 if path else 1), path, markup=True))
    if (
        type_of(entity) == "PropertyValue"
        and (label := text_of(entity.get("name")))
        and (text := text_of(entity.get("value")))
    ):
        record.cells.append(Fact(label, text, f"{label}: {text}", weight, markup=True))


def _series(key: str, values: list[Any], path: tuple[str, ...], weight: float, budget: list[int], depth: int) -> Series:
    records = []
    for value in values:
        budget[0] -= 1
        if budget[0] < 0:
            break
        if isinstance(value, dict):
            record = Record()
            _fill(record, value, (), weight, budget, depth + 1)
            record.name = _name(record)
            records.append(record)
        elif text := text_of(value):
            records.append(Record(Fact(key, text, f"{key}: {text}", weight, markup=True)))
    return Series("markup", records, key, path[-2:])


def _name(record: Record) -> Fact | None:
    own = [(concepts(fact.label) - {"display"}, fact) for fact in record.cells if not fact.context]
    keys = ("name", "title", "plan", "region", "city", "code")
    return next((fact for key in keys for said, fact in own if said in ({key}, {key, "name"})), None)


def _prices(entity: Entity, under_price: bool) -> Iterator[Price]:
    texts = {key: (concepts(key), text) for key, value in entity.items() if (text := text_of(value))}
    sign = next((text for said, text in texts.values() if said == {"currency"}), "")
    period = next(
        (
            word
            for key, (said, text) in texts.items()
            if said & {"period", "unit", "billed"} or key == "unitCode"
            for word in sorted(concepts(_UNIT_CODES.get(text, text)) & PERIODS)
        ),
        "",
    )
    for key, (said, text) in texts.items():
        named = "price" in said or said in ({"month"}, {"year"}) or (under_price and key == "value")
        # Payment systems keep "amount" in cents.
        if not named or not said <= PRICE_WORDS | {"lowest", "cent"} or "currency" in said or key == "unit_amount":
            continue
        quote = f"{key}: {text}"
        own = min(said & PERIODS, default=period)
        if written := prices_in(text, quote, False) or list(filter(None, [stand_in(text, quote)])):
            yield replace(written[0], period=written[0].period or own, markup=True)
        elif (amount := _amount(text)) is not None and "cent" not in said:
            yield Price(amount, text, quote, sign.upper(), own, starting="lowest" in said, markup=True)


def _amount(text: str) -> Decimal | None:
    if re.fullmatch(r"\d{1,15}(?:\.\d{1,15})?", text):
        return Decimal(text)
    numbers = numbers_in(text)
    return numbers[0].value if len(numbers) == 1 and numbers[0].end - numbers[0].start == len(text) else None
