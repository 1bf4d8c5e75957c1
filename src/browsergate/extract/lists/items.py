"""Reads the rows of a chosen list into items of the schema's shape."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from browsergate.extract.candidates import Found, Items, Leaf, Members, Scalar
from browsergate.extract.fields import values
from browsergate.extract.fields.facts import Fact
from browsergate.extract.fields.matching import GENERIC, LabelMatcher, core
from browsergate.extract.language.numbers import currencies_of, to_json
from browsergate.extract.language.places import REGION_CODE
from browsergate.extract.language.prices import Price
from browsergate.extract.lists.cells import Cell
from browsergate.extract.lists.columns import COLUMN_BAR, Columns, kind_of_field
from browsergate.extract.lists.groups import PageGroups
from browsergate.extract.lists.lead_price import Amount, Pricing, pricing_of
from browsergate.extract.lists.record_facts import inner_list, price_facts, stated_facts
from browsergate.extract.lists.records import spread, without_marks
from browsergate.extract.lists.request import NAMES, ListRequest
from browsergate.extract.lists.selection import Row, Selection
from browsergate.extract.page.outline import TextLine
from browsergate.extract.page.parsed_page import ParsedPage
from browsergate.extract.price_fields import is_price, pick, terms_of
from browsergate.extract.target import Field

# An amount within a record is data when it is this likely.
BAR = 0.6
_SAMPLE = 8
_CODE_ASIDE = re.compile(rf"[\s(:,–—-]*(?:{REGION_CODE.pattern})[\s):,–—-]*")

# Reads one field of any row.
FieldReader = Callable[[Row], Found | None]


class ItemReader:
    """Reads fields from the rows of one selection. How to read a field is decided once, for all the rows."""

    def __init__(self, page: ParsedPage, selection: Selection) -> None:
        self._page, self._source, self._selection = page, page.source, selection

    def reader(self, field: Field, coded: bool = False) -> FieldReader:
        """`coded` says that a sibling field takes a region's code, so that its name goes without."""
        if field.properties:
            return self._object(field)
        if field.is_array:
            return lambda row: self._inner_list(field, row)
        if not field.is_scalar:
            return lambda row: None
        named = all(row.name for row in self._selection.rows[:1])
        if is_price(field) and field.terms != {"name"} and not self._has_own_column(field):
            return lambda row: self._price(field, row)
        if "currency" in field.terms and not self._has_own_column(field):
            return lambda row: self.currency(field, self.pricing(row).amounts[:1])
        if named and core(field.terms) in NAMES and "boolean" not in field.types:
            return lambda row: self._name(field, row, coded)
        return self._scalar(field)

    def pricing(self, row: Row) -> Pricing:
        if row.pricing is None:
            row.pricing = pricing_of(row.record, self._source.decimal_comma)
        return row.pricing

    def _object(self, field: Field) -> FieldReader:
        coded = any("code" in part.terms for part in field.properties.values())
        # `price.monthly` is looked for as "monthly price", and `limits.seats` also as plain "seats".
        readers = {}
        for name, part in field.properties.items():
            alone = [part] if field.terms and not core(part.terms) <= GENERIC else []
            readers[name] = [self.reader(each, coded) for each in (part.meaning(part.terms | field.terms), *alone)]

        def read(row: Row) -> Members | None:
            members = {}
            for name, ways in readers.items():
                if found := ways[0](row) or (ways[-1](row) if len(ways) > 1 else None):
                    members[name] = found
            return Members(self._source, row.confidence, members, whole=True) if members else None

        return read

    def _has_own_column(self, field: Field) -> bool:
        """Whether a table or JSON has a column of just this name, such as "Amount", which is then read as it stands."""
        selection = self._selection
        labels = selection.group.records[0].labels if not any(row.name for row in selection.rows[:1]) else ()
        name = field.name.lower().replace("_", " ")
        return name != "price" and any(label.lower().replace("_", " ") == name for label in labels)

    def _name(self, field: Field, row: Row, coded: bool) -> Leaf | None:
        if row.name is None:
            return None
        text = row.name.text
        if coded and (rest := _CODE_ASIDE.sub(" ", text).strip()) and rest in text:
            text = rest[:-1] if rest.endswith(")") and "(" not in rest else rest
        # An enum or a pattern may be of the code in another column.
        aliases = row.record.lines if field.shape.keys() & {"enum", "pattern"} else []
        facts = (_fact(*pair) for pair in ((text, row.name.line), *((line.live, line) for line in aliases)))
        return next(filter(None, (self.leaf(field, fact, row.confidence) for fact in facts)), None)

    def _price(self, field: Field, row: Row) -> Leaf | None:
        pricing = self.pricing(row)
        price = pick([each.price for each in pricing.amounts], terms_of(field))
        amount = next((each for each in pricing.amounts if each.price is price), None)
        leaf = self.price(field, amount, pricing.confidence) if amount else None
        if pricing.confidence >= BAR or (pricing.amounts and not leaf):
            return leaf
        guesses = [each for each in (leaf, *(self.price(field, rival, 0.0) for rival in pricing.rivals)) if each]
        doubt = "the record has amounts, and none is clearly its price"
        return replace(guesses[0], doubt=doubt, alternatives=tuple(guesses[1:])) if guesses else None

    def price(self, field: Field, amount: Amount, confidence: float) -> Leaf | None:
        price = amount.price
        readings: list[Scalar] = [price.written, None]
        if price.amount is not None:
            readings = [to_json(price.amount), price.written, str(price.amount)]
        for value in readings:
            if field.fits(value):
                offset = -1 if price.markup else amount.line.offset
                return Leaf(value, self._source, price.quote, price.written, confidence, price.markup, offset=offset)
        return None

    def currency(self, field: Field, amounts: Sequence[Amount]) -> Leaf | None:
        """The currency of an amount. "Free" and "Contact us" are in that of all the other prices."""
        signed = [each for each in amounts if each.price.sign] or (amounts and self._signed)
        return currency_leaf(field, signed[0].price, self._page, signed[0].line.offset) if signed else None

    @cached_property
    def _signed(self) -> list[Amount]:
        leads = (each for row in self._selection.rows for each in self.pricing(row).amounts[:1] if each.price.sign)
        by_sign = {each.price.sign: each for each in leads}
        return list(by_sign.values()) if len(by_sign) == 1 else []

    def _inner_list(self, field: Field, row: Row) -> Items | None:
        item, records = ListRequest(field).item, inner_list(field, row)
        if not records:
            return None
        rows = [Row(record, at) for at, record in enumerate(records)]
        if item.is_scalar:
            found = [self.leaf(item, _fact(without_marks(each.lines[0].live), each.lines[0]), 1.0) for each in records]
            return Items(list(filter(None, found)), self._source, row.confidence)
        group = replace(self._selection.group, records=records)
        read = ItemReader(self._page, Selection(group, rows, row.confidence)).reader(item)
        return Items(list(filter(None, map(read, rows))), self._source, row.confidence)

    def _scalar(self, field: Field) -> FieldReader:
        """By what each record states under a label, if most do; or else by the best column."""
        matcher, rows = LabelMatcher(field), self._selection.rows

        def stated(row: Row) -> Leaf | None:
            facts = [*price_facts(field, self.pricing(row).amounts[:1])] if field.terms & _OF_A_PRICE else []
            return self._agreed(field, facts or stated_facts(field, matcher, row, self._page), row.confidence)

        if field.terms & {"url", "image"} or field.shape.get("format") in ("uri", "url"):
            return self._address(field, stated)
        sample = spread(rows, _SAMPLE)
        kind = kind_of_field(field)
        tabular = bool(self._selection.group.records[0].labels) and not any(row.name for row in sample)
        if not tabular and kind != "title" and 2 * sum(stated(row) is not None for row in sample) >= len(sample):
            return stated
        by_column = self._by_column(field)

        def read(row: Row) -> Leaf | None:
            leaf = by_column(row)
            return leaf if leaf and not leaf.doubt else stated(row) or leaf

        return read

    def _by_column(self, field: Field) -> Callable[[Row], Leaf | None]:
        columns, ranked = self._columns, self._columns.ranked(field)
        place = {record: at for at, record in enumerate(columns.records)}
        confidence = ranked[0][0] if ranked else 0.0
        doubt = "" if confidence >= COLUMN_BAR else "no part of the records is clearly this field"

        def read(row: Row) -> Leaf | None:
            if (at := place.get(row.record)) is None:
                return (
                    self.leaf(field, _fact(row.record.lines[0].live, row.record.lines[0]), 0.0) if doubt == "" else None
                )
            cells = (column[at] for odd, column in ranked[: 3 if doubt else 1] if odd > 0.03)
            found = [leaf for cell in cells if cell and (leaf := self.leaf(field, _cell_fact(cell), confidence))]
            if found and doubt:
                return replace(found[0], doubt=doubt, alternatives=tuple(found[1:]))
            return found[0] if found else None

        return read

    @cached_property
    def _columns(self) -> Columns:
        return self._page.derived(PageGroups).columns(self._selection.group)

    def _address(self, field: Field, stated: Callable[[Row], Leaf | None]) -> FieldReader:
        """A labelled address; else the record's picture, or the link of its title or of what the field names."""
        specific = core(field.terms) - {"url", "image"} or {"name"}
        ranked = (
            self._columns.ranked(field.shaped({"type": "string"}).meaning(frozenset(specific)))
            if "image" not in field.terms
            else []
        )
        links = (
            {record: cell for record, cell in zip(self._columns.records, ranked[0][1], strict=True) if cell}
            if ranked
            else {}
        )
        sure = bool(ranked) and ranked[0][0] >= COLUMN_BAR

        def read(row: Row) -> Leaf | None:
            cell, own = links.get(row.record), {line.link for line in row.record.lines if line.link}
            link = (cell.link or cell.line.link) if cell and sure else ""
            if "image" in field.terms:
                link = row.record.image[0]
            elif not link and specific == {"name"} and len(own) == 1:
                link = min(own)
            labelled = stated(row) if row.record.labels else None
            return labelled or (
                self.leaf(field, Fact("", link, f"link: {link}", markup=True, link=link), 1.0) if link else None
            )

        return read

    def _agreed(self, field: Field, facts: Sequence[Fact] | Iterator[Fact], confidence: float) -> Leaf | None:
        """The value of some facts. Facts that disagree put it in doubt."""
        found = {str(leaf.value).lower(): leaf for fact in facts if (leaf := self.leaf(field, fact, confidence))}
        first, *others = found.values() or [None]
        if first and others:
            return replace(first, doubt="the record gives several values", alternatives=tuple(filter(None, others)))
        return first

    def leaf(self, field: Field, fact: Fact, confidence: float) -> Leaf | None:
        reading = values.read(field, fact, self._source.url, self._source.decimal_comma)
        if not reading:
            return None
        offset = fact.line.offset if fact.line and not fact.markup else -1
        return Leaf(reading[0], self._source, fact.quote, reading[1], confidence, fact.markup, offset=offset)


_OF_A_PRICE = frozenset({"period", "billed", "unit", "seat", "custom", "free", "contact"})


def currency_leaf(field: Field, price: Price, page: ParsedPage, offset: int = -1) -> Leaf | None:
    source, codes = page.source, currencies_of(price.sign)
    # "$" is the dollar that the page names, if it names one; "kr" alone could be any of three crowns.
    named = [code for code in codes if len(codes) > 1 and code in page.derived(_currency_codes)]
    local = [code for code in codes if code == source.currency]
    usual = local or ([] if price.sign.startswith("kr") else codes[:1])
    readings = [price.sign] if "symbol" in field.said and "code" not in field.said else []
    readings += [*(named if len(named) == 1 else usual), price.sign]
    value = next((value for value in (*readings, *map(str.lower, readings)) if field.fits(value)), None)
    if value is None or not price.sign:
        return None
    if price.sign in price.quote:
        return Leaf(value, source, price.quote, price.sign, 0.8, price.markup, offset=offset)
    # The sign is in a column's header, or in the markup beside the amount.
    at = source.text.find(price.sign)
    return Leaf(value, source, price.sign if at >= 0 else f"currency: {price.sign}", price.sign, 0.8, at < 0, offset=at)


def _currency_codes(page: ParsedPage) -> frozenset[str]:
    return frozenset(re.findall(r"\b[A-Z]{3}\b", page.source.text))


def _fact(text: str, line: TextLine) -> Fact:
    return Fact("", text, line.text, line=line, markup=line.offset < 0, link=line.link)


def _cell_fact(cell: Cell) -> Fact:
    line, box = cell.line, cell.box
    if box is not None and (stamp := box.attribute("datetime") if "time" in box.tag else ""):
        # "2 days ago" is true only today, and its element holds the date.
        return (
            Fact(cell.label, stamp, f"datetime: {stamp}", markup=True)
            if not re.search(r"\d{4}", cell.text)
            else _fact(cell.text, line)
        )
    return Fact(
        cell.label.strip(), cell.text, cell.quote or line.text, line=line, markup=line.offset < 0, link=cell.link
    )
