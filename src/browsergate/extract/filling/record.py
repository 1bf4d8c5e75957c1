"""Fills fields from one record, or from each of a series."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

from browsergate.extract.candidates import Found, Items, Leaf, Members, Scalar, plain
from browsergate.extract.filling import values
from browsergate.extract.filling.matching import GENERIC, SUBJECTS, core, match
from browsergate.extract.filling.parts import implied_facts, own_series
from browsergate.extract.filling.prose import stated
from browsergate.extract.filling.terms import pick, terms_of
from browsergate.extract.language.numbers import currencies_of, to_json
from browsergate.extract.language.places import REGION_CODE
from browsergate.extract.page.source import Source
from browsergate.extract.sources.facts import Fact
from browsergate.extract.sources.prices import CURRENCY_WORDS, PRICE_WORDS, Price
from browsergate.extract.sources.records import Record, without_badge
from browsergate.extract.target import Field

EXTREMES = frozenset({"highest", "lowest"})
# Words that may stand beside "price" in a field's name and leave it the record's own price.
OF_A_PRICE = PRICE_WORDS | SUBJECTS | EXTREMES | {"former", "base", "public", "published", "advertised", "numeric"}
OF_A_PRICE |= {"rate", "available", "total", "number", "standard", "fixed", "recurring", "organization", "dollar"}
OF_A_PRICE |= {"range", "point", "ticket", "found", "across", "among", "overall"}
ABOUT_A_PRICE = frozenset({"currency", "period", "unit"})
# Of these, any one that the page gives is right.
_SEVERAL = frozenset({"email", "phone"})
_NAMES = ({"name"}, {"plan"}, {"product"})
_KINDS = frozenset({"type", "kind", "level", "option", "size"})
_NAMED = {"properties": {"name": {"type": "string"}}}
_PRICED = {"properties": {"name": {"type": "string"}, "price": {"type": ["number", "null"]}}}
# Below this a match is a guess.
_LEAST = 0.4
_CODE_ASIDE = re.compile(rf"[\s(:,–—-]*(?:{REGION_CODE.pattern})[\s):,–—-]*")


def is_price(field: Field) -> bool:
    """True when the field is the price of its record, on whatever terms, and not a fee for something else."""
    terms = field.terms
    if "boolean" in field.types or terms & ABOUT_A_PRICE or not field.is_scalar:
        return False
    if terms & {"price", "former"} and terms <= OF_A_PRICE:
        return True
    if terms and terms <= {"month", "year", "rate", "seat", "former"} | CURRENCY_WORDS | EXTREMES:
        counts = field.name.lower() in ("year", "month", "years", "months") or terms <= {"seat"} | EXTREMES
        return "price" in field.described or not counts
    # A name that says too little is left to the description.
    if "price" not in field.described or field.said & {"addon", "discount", "shipping"}:
        return False
    return bool(field.said & EXTREMES) or ("price" not in terms and field.is_numeric and field.described <= OF_A_PRICE)


class RecordFiller:
    def __init__(self, source: Source) -> None:
        self._source = source

    def fill(self, field: Field, record: Record, score: float) -> Found | None:
        if field.properties:
            found = self.members(
                {name: self._member(field, part, record, score) for name, part in field.properties.items()}
            )
            return found and replace(found, confidence=score, whole=True)
        if field.is_array:
            return self.items(field, own_series(field, record), score)
        if not field.is_scalar:
            return None
        if is_price(field) and record.prices:
            return self.price(field, pick(record.prices, terms_of(field)), score)
        if core(field.terms) in _NAMES and "boolean" not in field.types:
            name = record.name and replace(record.name, text=without_badge(record.name.text))
            # An enum or a pattern may be of the code in another column.
            aliases = record.cells if field.shape.keys() & {"enum", "pattern"} else []
            return next(filter(None, (self.leaf(field, fact, score) for fact in (name, *aliases))), None)
        if "currency" in field.terms and (price := pick(record.prices)) and price.sign:
            return self._currency(field, price, score)
        leaf = (
            self.best(field, [*filter(None, [record.name]), *record.facts])
            or self.best(field, implied_facts(field, record), named=True)
            or self.best(field, stated(field, record.lines, record.decimal_comma), named=True)
        )
        return leaf and replace(leaf, confidence=score)

    def _member(self, parent: Field, field: Field, record: Record, score: float) -> Found | None:
        """`price.monthly` is looked for as "monthly price", and `limits.seats` also as plain "seats"."""
        found = self.fill(field.meaning(field.terms | parent.terms), record, score)
        if found or not parent.terms or core(field.terms) <= GENERIC:
            return found
        return self.fill(field, record, score)

    def items(self, field: Field, records: Iterable[Record], score: float) -> Items | None:
        item = _item_of(field)
        coded = any("code" in part.terms for part in item.properties.values())
        found: dict[str, Found] = {}
        for record in _in_one_currency(list(records)) if item.properties else records:
            one = self.fill(item, _code_apart(record) if coded else record, score)
            if one and not (isinstance(one, Leaf) and one.value is None):
                # Two plans may cost the same; a name or a whole record said twice is one.
                apart = record.name.text if record.name and item.is_numeric else ""
                found.setdefault(f"{plain(one)!r}{apart}", one)
        return Items(list(found.values()), self._source, score) if found else None

    def members(self, members: Mapping[str, Found | None]) -> Members | None:
        found = {name: member for name, member in members.items() if member}
        return Members(self._source, max(member.confidence for member in found.values()), found) if found else None

    def best(self, field: Field, facts: Iterable[Fact], named: bool = False) -> Leaf | None:
        """The value of the best-matching fact. Two equally good facts that disagree give none."""
        rated = [(score, fact) for fact in facts if (score := fact.weight * (named or match(field, fact))) >= _LEAST]
        best: Leaf | None = None
        for score, fact in sorted(rated, key=lambda pair: -pair[0])[:50]:
            if best and (score < best.confidence or field.terms & _SEVERAL):
                break
            if leaf := self.leaf(field, fact, score):
                if best and str(leaf.value).lower() != str(best.value).lower():
                    return None
                best = best or leaf
        return best

    def leaf(self, field: Field, fact: Fact | None, score: float) -> Leaf | None:
        reading = fact and values.read(field, fact, self._source.url, self._source.decimal_comma)
        if not (fact and reading):
            return None
        value, written = reading
        if fact.link and written == fact.link and written not in fact.quote:
            return Leaf(value, self._source, f"link: {written}", written, score, markup=True)
        return Leaf(value, self._source, fact.quote, written, score, fact.markup)

    def price(self, field: Field, price: Price | None, score: float) -> Leaf | None:
        if price is None:
            return None
        readings: list[Scalar] = [price.written, None]
        if price.amount is not None:
            readings = [to_json(price.amount), price.written, str(price.amount)]
        for value in readings:
            if field.fits(value):
                return Leaf(value, self._source, price.quote, price.written, score, price.markup)
        return None

    def _currency(self, field: Field, price: Price, score: float) -> Leaf | None:
        codes = currencies_of(price.sign)
        # "$" is the dollar that the page names, if it names one; "kr" alone could be any of three crowns.
        named = [code for code in codes if len(codes) > 1 and code in self._source.text]
        local = [code for code in codes if code == self._source.currency]
        usual = local or ([] if price.sign.startswith("kr") else codes[:1])
        readings = [price.sign] if "symbol" in field.said and "code" not in field.said else []
        readings += [*(named if len(named) == 1 else usual), price.sign]
        value = next((value for value in (*readings, *map(str.lower, readings)) if field.fits(value)), None)
        if value is None:
            return None
        if price.sign in price.quote:
            return Leaf(value, self._source, price.quote, price.sign, score, price.markup)
        # The sign is in a column's header, or in the markup beside the amount.
        line = next((line for line in self._source.text.split("\n") if price.sign in line), None)
        return Leaf(value, self._source, line or f"currency: {price.sign}", price.sign, score, markup=not line)


def _item_of(field: Field) -> Field:
    """An array's item, with what the array's name says of it."""
    assert field.items
    item, own = field.items, core(field.terms)
    if item.is_map and item.items and not item.items.types:
        # An object of no stated shape gets what such things mostly have.
        item = item.shaped(_PRICED if field.terms & {"plan", "price", "product"} else _NAMED)
    if item.is_scalar:
        priced = item.is_numeric or ("price" in field.terms and not field.terms & {"plan", "name"})
        terms = field.terms | {"price"} if priced else field.terms & {"code", "email", "phone", "url"}
        if not terms and "code" in (said := field.described | item.described) and "name" not in said:
            terms = frozenset({"code"})
        return item.meaning(terms or frozenset({"name"}))
    named = any(core(part.terms) == {"name"} for part in item.properties.values())

    def within(part: Field) -> Field:
        # In a list of regions, `region` is the item's name and `region_code` its code.
        if own <= part.terms and own and not is_price(part) and (part.terms > own or not named):
            return part.meaning(part.terms - own or frozenset({"name"}))
        return part

    parts = {name: within(part) for name, part in item.properties.items()}
    first = next(iter(parts), "")
    # `tickets: [{type, price}]` has no name, so its kind is what each goes by.
    unnamed = not any(core(part.terms) in _NAMES for part in parts.values())
    if first and unnamed and parts[first].terms & _KINDS and parts[first].types == {"string"}:
        parts[first] = parts[first].meaning(frozenset({"name"}))
    return replace(item, properties=parts)


def _in_one_currency(records: list[Record]) -> list[Record]:
    """The records with "Free" and "Contact us" in the currency of all the other prices."""
    signs = {price.sign for record in records for price in record.listed_prices if price.sign}
    if len(signs) != 1:
        return records
    sign = signs.pop()
    return [replace(r, listed_prices=[replace(price, sign=sign) for price in r.listed_prices]) for r in records]


def _code_apart(record: Record) -> Record:
    """The record "Frankfurt (eu-central-1)" with "Frankfurt" as its name, for a schema that asks for both."""
    name = record.name
    if not name or not (code := REGION_CODE.search(name.text)):
        return record
    rest = _CODE_ASIDE.sub(" ", name.text).strip()
    rest = rest[:-1] if rest.endswith(")") and "(" not in rest else rest
    if not rest or rest not in name.text:
        return record
    cells = [*record.cells, replace(name, label="code", text=code[0])]
    return replace(record, name=replace(name, text=rest), cells=cells)
