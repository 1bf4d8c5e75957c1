"""Fills the fields of a schema from one page."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

from browsergate.extract import plans, values
from browsergate.extract.facts import Fact
from browsergate.extract.found import Found, Items, Leaf, Members, plain
from browsergate.extract.matching import GENERIC, SUBJECTS, all_concepts, core, match
from browsergate.extract.numbers import currencies_of, to_json
from browsergate.extract.parts import implied_facts, own_series
from browsergate.extract.prices import CURRENCY_WORDS, PRICE_WORDS, Price
from browsergate.extract.prose import stated
from browsergate.extract.records import Record
from browsergate.extract.selection import PLACES, Choice, choose, topic_of
from browsergate.extract.sheet import Sheet
from browsergate.extract.target import Field
from browsergate.extract.vocabulary import concepts, sequence

_EXTREMES = frozenset({"highest", "lowest"})
_OF_A_PRICE = PRICE_WORDS | SUBJECTS | _EXTREMES | {"former", "base", "public", "published", "advertised", "numeric"}
_ABOUT_A_PRICE = frozenset({"currency", "period", "unit"})
# Below this a match is a guess.
_LEAST = 0.4


def is_price(field: Field) -> bool:
    """True when the field is the price of its record, on whatever terms, and not a fee for something else."""
    terms = field.terms
    if "boolean" in field.types or terms & _ABOUT_A_PRICE:
        return False
    if "price" in terms or (terms & {"month", "year", "rate"} and "price" in field.described):
        return terms <= _OF_A_PRICE | {"rate"}
    if terms and terms <= {"month", "year", "rate"} | CURRENCY_WORDS:
        return field.name.lower() not in ("year", "month", "years", "months")
    return "price" in field.described and field.is_numeric and (terms <= _EXTREMES or field.described <= _OF_A_PRICE)


class Filler:
    def __init__(self, sheet: Sheet, root: Field) -> None:
        self._sheet = sheet
        self._source = sheet.source
        self._root = root
        asked = frozenset().union(root.prompted, *(field.terms for field in root.walk()))
        # A schema about a vendor, as opposed to one about a product or an article.
        self._of_vendor = (
            any("plan" in field.terms or (field.is_array and "region" in field.terms) for field in root.walk())
            or "plan" in asked
        )

    def fill(self) -> Found | None:
        root = self._root
        return self._on_page(root.meaning(root.described or root.prompted) if root.is_scalar else root)

    @cached_property
    def _prices(self) -> plans.PriceList | None:
        found = plans.price_list(self._sheet)
        return found if found and (found.of_plans or not self._of_vendor) else None

    # The page as a whole

    def _on_page(self, field: Field) -> Found | None:
        if field.is_array:
            return self._array(field)
        if field.is_map:
            return self._map(field)
        if field.name and (found := self._of_one_record(field)):
            return found
        if field.properties:
            members = {name: self._member(field, part) for name, part in field.properties.items()}
            return self._members(members)
        return self._scalar(field)

    def _member(self, parent: Field, field: Field) -> Found | None:
        """`author.name` is looked for as "author name", and `contact.email` also as plain "email"."""
        context = parent.terms - SUBJECTS
        if not context or field.is_array:
            return self._on_page(field)
        found = self._on_page(field.meaning(field.terms | context))
        return found or (None if core(field.terms) <= GENERIC else self._on_page(field))

    def _scalar(self, field: Field) -> Leaf | None:
        sheet, terms = self._sheet, field.terms
        if terms == {"name"} and ("organization" in field.described or self._of_vendor):
            field = field.meaning(frozenset({"organization"}))
        if is_price(field):
            return self._page_price(field)
        if terms & {"currency", "period"} and terms <= _OF_A_PRICE | _ABOUT_A_PRICE:
            return self._price_detail(field)
        if "boolean" in field.types and terms - {"available"} in ({"free", "plan"}, {"custom"}, {"custom", "plan"}):
            return self._has_plan(field)
        if "count" in terms and field.is_numeric and (counted := self._count(field)):
            return counted
        if sheet.editorial and self._of_vendor and core(field.terms) != {"organization"}:
            return None
        return (
            self._best(field, sheet.subject.facts)
            or self._best(field, stated(field, sheet.subject.lines, sheet.subject.decimal_comma), named=True)
            or (None if core(field.terms) <= GENERIC else self._best(field, sheet.embedded.cells))
        )

    def _page_price(self, field: Field) -> Leaf | None:
        terms = plans.terms_of(field)
        if self._extreme(field) or self._of_vendor or "plan" in field.terms:
            listed = self._prices
            if listed and len(listed.records) == 1:
                return self._price(field, plans.pick(listed.records[0].prices, terms), listed.score)
            return None
        price = plans.pick(self._sheet.own_prices, terms)
        if price and not price.markup and (self._sheet.editorial or self._listed_among_others(price)):
            return None
        return self._price(field, price, 0.9 if price and price.markup else 0.7)

    def _listed_among_others(self, price: Price) -> bool:
        listed = self._prices
        if not listed or len(listed.records) < 2 or "product" in self._sheet.kinds:
            return False
        return any(price.quote == other.quote for other in listed.records[0].prices + listed.records[1].prices)

    def _price_detail(self, field: Field) -> Leaf | None:
        own = [] if self._of_vendor else [Record(listed_prices=self._sheet.own_prices)]
        listed = self._prices.records if self._prices else []
        usual = [Record(listed_prices=[price]) for _, price in plans.comparable(listed, plans.Terms()) if price.amount]
        found = next(filter(None, (self._in_record(field, record, 0.8) for record in (*own, *usual))), None)
        return found if isinstance(found, Leaf) else None

    def _has_plan(self, field: Field) -> Leaf | None:
        """Only ever true: a price list without a free plan does not say that there is none."""
        amount = 0 if "free" in field.terms else None
        for record in self._prices.records if self._prices else ():
            if (price := plans.pick(record.prices)) and price.amount == amount and field.fits(True):
                return Leaf(True, self._source, price.quote, price.written, 0.8, price.markup)
        return None

    def _extreme(self, field: Field) -> str:
        said = field.terms & _EXTREMES or ({"lowest"} if "from" in field.terms else field.described & _EXTREMES)
        return min(said) if len(said) == 1 else ""

    def _of_one_record(self, field: Field) -> Found | None:
        """A field that singles out one record: `highest_price`, `cheapest_plan`, `pro_plan_storage`."""
        extreme = self._extreme(field)
        priced = is_price(field) or (
            field.terms - {"name"} <= _OF_A_PRICE and field.terms & {"plan", "product", "price"}
        )
        if extreme and priced and not field.terms & _ABOUT_A_PRICE:
            return self._of_extreme(field, extreme)
        if (len(field.terms) < 2 and not field.properties) or (core(field.terms) <= GENERIC and "free" not in field.terms):
            return None
        return self._of_named(field)

    def _of_extreme(self, field: Field, extreme: str) -> Found | None:
        if not (listed := self._prices):
            return None
        pairs = plans.comparable(listed.records, plans.terms_of(field))
        if field.said & {"paid", "from"} or "paid" in field.prompted:
            pairs = [(record, price) for record, price in pairs if price.amount]
        if not pairs or (extreme == "highest" and not any(price.amount for _, price in pairs)):
            return None
        record, price = (max if extreme == "highest" else min)(pairs, key=lambda pair: pair[1].amount or 0)
        if field.properties:
            chosen = replace(record, listed_prices=[price, *record.prices])
            return self._in_record(field.meaning(frozenset()), chosen, listed.score)
        last = sequence(field.name)[-1:]
        if "string" in field.types and not field.is_numeric and last in (("plan",), ("name",), ("product",)):
            return self._leaf(field, record.name, listed.score)
        return self._price(field, price, listed.score)

    def _of_named(self, field: Field) -> Found | None:
        tables = [series.records for series in self._sheet.series if series.kind == "table"]
        best: tuple[int, Found] | None = None
        for records in ([self._prices.records] if self._prices else []) + tables:
            for record in records:
                name = concepts(record.name.text) - {"plan"} if record.name else frozenset()
                if not name or not name <= field.terms or name <= PRICE_WORDS or (best and len(name) <= best[0]):
                    continue
                rest = field.terms - name - {"plan"}
                if (rest or field.properties) and (found := self._in_record(field.meaning(rest), record, 0.85)):
                    best = len(name), found
        return best[1] if best else None

    def _count(self, field: Field) -> Leaf | None:
        counted = field.meaning(field.terms - {"count", "total", "paid"})
        if not counted.terms & (PLACES | {"plan"}) or not (choice := self._choice(counted)):
            return None
        records = choice.records
        if "paid" in field.terms:
            records = [record for record in records if (price := plans.pick(record.prices)) and price.amount != 0]
        names = {record.name.text: record.name for record in records if record.name}
        if not names or not field.fits(len(names)):
            return None
        first = next(iter(names.values()))
        return Leaf(len(names), self._source, first.quote, first.text, choice.score, first.markup)

    # Lists

    def _choice(self, field: Field) -> Choice | None:
        topics = topic_of(field)
        item = field.items.properties if field.items else {}
        asked = topics[0] if topics else frozenset()
        priced = any(is_price(part) for part in item.values())
        of_plans = "plan" in asked or asked == {"price"} or (priced and any("plan" in topic for topic in topics))
        if of_plans and not asked & {"feature", "addon", "retired"}:
            listed = self._prices
            if listed and listed.of_plans:
                return Choice(listed.records, listed.score, "")
            if priced or self._sheet.editorial:
                return None
        choice = choose(field, self._sheet, self._sheet.series)
        if priced and not (choice and any(record.prices for record in choice.records)):
            listed = self._prices if not asked & (PLACES | {"addon", "retired"}) else None
            choice = listed and Choice(listed.records, listed.score * 0.8, "" if listed.of_plans else "priced")
        return choice or choose(
            field, self._sheet, [series for series in self._sheet.embedded.series if series.records]
        )

    def _array(self, field: Field) -> Items | None:
        assert field.items
        choice = self._choice(field)
        found = choice and self._items(field, choice.records, choice.score)
        if choice and found:
            # Pages of one listing are joined; price lists and lists of places are each whole.
            whole = not field.items.properties or self._of_vendor
            return replace(found, key="" if whole else choice.build)
        if field.items.properties:
            return None if self._of_vendor and field.terms & (PLACES | {"plan"}) else self._by_shape(field)
        # "Emails" are every labelled email; "colours" may be one labelled value.
        facts = [fact for fact in self._sheet.subject.facts if match(field, fact) == 1 and len(fact.text) < 80]
        if field.terms & {"email", "phone", "author"}:
            return self._items(field, [Record(fact) for fact in facts], 0.6)
        return None

    def _by_shape(self, field: Field) -> Items | None:
        """The series whose records have the item's properties, when no heading names it."""
        assert field.items
        item, best = field.items, None
        for series in self._sheet.series:
            if len(series.records) < 2 or series.kind == "sentence" or all_concepts(series.headings[-1:]) & {"related"}:
                continue
            sample = [self._in_record(item, record, 1.0) for record in series.records[:3]]
            filled = min(len(found.members) if isinstance(found, Members) else 0 for found in sample)
            telling = [
                name
                for name, part in item.properties.items()
                if not core(part.terms) <= {"name", "description", "url"}
                and all(isinstance(found, Members) and name in found.members for found in sample)
            ]
            rank = (filled, len(series.records))
            if telling and 3 * filled >= 2 * len(item.properties) and (best is None or rank > best[0]):
                best = rank, series
        if best and (found := self._items(field, best[1].records, 0.55)):
            return replace(found, key=f"{best[1].kind} {best[1].build}")
        # One page for each item, as a shop or a job board has.
        if self._sheet.kinds & frozenset().union(*topic_of(field)) & SUBJECTS - {"page"}:
            one = self._members({name: self._on_page(part) for name, part in item.properties.items()})
            return Items([one], self._source, 0.5, "pages") if one else None
        return None

    def _items(self, field: Field, records: Iterable[Record], score: float) -> Items | None:
        assert field.items
        item = field.items
        own = core(field.terms)
        if item.is_scalar:
            priced = item.is_numeric or (field.terms & {"price"} and not field.terms & {"plan", "name"})
            terms = field.terms | {"price"} if priced else field.terms & {"code", "email", "phone", "url"}
            item = item.meaning(terms or frozenset({"name"}))
        else:
            # In a list of regions, `region` is the item's name.
            parts = {
                name: part.meaning(part.terms - own or frozenset({"name"}))
                if (part.terms & own and "name" not in item.properties) or part.terms > own
                else part
                for name, part in item.properties.items()
            }
            item = replace(item, properties=parts)
        found: dict[str, Found] = {}
        for record in records:
            one = self._in_record(item, record, score)
            if one and not (isinstance(one, Leaf) and one.value is None):
                found.setdefault(repr(plain(one)) + (record.name.text if record.name and item.is_numeric else ""), one)
        return Items(list(found.values()), self._source, score) if found else None

    def _map(self, field: Field) -> Members | None:
        """An object with open keys: plan names to prices, or a table of specifications."""
        assert field.items
        if not field.name and not isinstance(field.shape.get("additionalProperties"), dict):
            return None
        members: dict[str, Found | None] = {}
        if (field.terms or field.prompted) & {"price", "plan"}:
            item = field.items.meaning(field.terms & PRICE_WORDS | {"price"} if field.items.is_scalar else frozenset())
            for record in self._prices.records if self._prices else ():
                members[record.name.text if record.name else ""] = self._in_record(item, record, 0.8)
        else:
            for fact in self._sheet.subject.facts:
                if not fact.markup and fact.weight == 0.8 and core(field.terms) <= all_concepts(fact.context[-2:]):
                    members.setdefault(fact.label, self._leaf(field.items, fact, 0.7))
        found = self._members(members)
        return found and replace(found, whole=True)

    # One record

    def _in_record(self, field: Field, record: Record, score: float) -> Found | None:
        if field.properties:
            members = {}
            for name, part in field.properties.items():
                found = self._in_record(part.meaning(part.terms | field.terms), record, score)
                if not found and field.terms and not core(part.terms) <= GENERIC:
                    found = self._in_record(part, record, score)
                members[name] = found
            whole = self._members(members)
            return whole and replace(whole, score=score, whole=True)
        if field.is_array:
            return self._items(field, own_series(field, record), score)
        if not field.is_scalar:
            return None
        if is_price(field) and record.prices:
            return self._price(field, plans.pick(record.prices, plans.terms_of(field)), score)
        if core(field.terms) in ({"name"}, {"plan"}, {"product"}) and "boolean" not in field.types:
            return self._leaf(field, record.name, score)
        if "currency" in field.terms and (price := plans.pick(record.prices)) and price.sign:
            return self._currency(field, price, score)
        named = [record.name] if record.name else []
        found = (
            self._best(field, [*named, *record.facts])
            or self._best(field, implied_facts(field, record), named=True)
            or self._best(field, stated(field, record.lines, record.decimal_comma), named=True)
        )
        return found and replace(found, score=score)

    # Leaves

    def _members(self, members: dict[str, Found | None]) -> Members | None:
        found = {name: member for name, member in members.items() if member}
        return Members(self._source, max(m.score for m in found.values()), found) if found else None

    def _best(self, field: Field, facts: Iterable[Fact], named: bool = False) -> Leaf | None:
        """The value of the best-matching fact. Two equally good facts that disagree give none."""
        rated = [(score, fact) for fact in facts if (score := fact.weight * (named or match(field, fact))) >= _LEAST]
        best: Leaf | None = None
        for score, fact in sorted(rated, key=lambda pair: -pair[0])[:50]:
            if best and score < best.score:
                break
            if leaf := self._leaf(field, fact, score):
                if best and str(leaf.value).lower() != str(best.value).lower():
                    return None
                best = best or leaf
        return best

    def _leaf(self, field: Field, fact: Fact | None, score: float) -> Leaf | None:
        reading = fact and values.read(field, fact, self._source.url, self._sheet.outline.decimal_comma)
        if not (fact and reading):
            return None
        value, written = reading
        if fact.link and written == fact.link and written not in fact.quote:
            return Leaf(value, self._source, f"link: {written}", written, score, markup=True)
        return Leaf(value, self._source, fact.quote, written, score, fact.markup)

    def _price(self, field: Field, price: Price | None, score: float) -> Leaf | None:
        if price is None:
            return None
        readings: list[values.Scalar] = [price.written, None] if price.amount is None else [price.written]
        if price.amount is not None and (field.is_numeric or not field.types):
            readings.insert(0, to_json(price.amount))
        elif price.amount is not None:
            readings.append(str(price.amount))
        for value in readings:
            if field.fits(value):
                return Leaf(value, self._source, price.quote, price.written, score, price.markup)
        return None

    def _currency(self, field: Field, price: Price, score: float) -> Leaf | None:
        codes = currencies_of(price.sign)
        # "$" is the dollar that the page names, if it names one.
        named = [code for code in codes if len(codes) > 1 and code in self._source.text]
        usual = codes[:1] if price.sign != "kr" and price.sign != "kr." else []
        readings = [price.sign] if "symbol" in field.said and "code" not in field.said else []
        readings += [*(named if len(named) == 1 else usual), price.sign]
        quote = f"currency: {price.sign}" if price.markup else price.quote
        value = next((value for value in (*readings, *map(str.lower, readings)) if field.fits(value)), None)
        if value is None or price.sign not in quote:
            return None
        return Leaf(value, self._source, quote, price.sign, score, price.markup)
