"""Fills the fields of a schema from one page."""

from dataclasses import replace
from functools import cached_property

from browsergate.extract.filling.found import Found, Items, Leaf, Members
from browsergate.extract.filling.matching import GENERIC, SUBJECTS, all_concepts, core, match
from browsergate.extract.filling.plans import PriceList, price_list
from browsergate.extract.filling.prose import stated
from browsergate.extract.filling.record import ABOUT_A_PRICE, EXTREMES, OF_A_PRICE, RecordFiller, is_price
from browsergate.extract.filling.selection import PLACES, Choice, choose, topic_of
from browsergate.extract.filling.terms import ANY_TERMS, comparable, pick, terms_of
from browsergate.extract.language.vocabulary import concepts, sequence
from browsergate.extract.sources.prices import PRICE_WORDS
from browsergate.extract.sources.records import Record, Series
from browsergate.extract.sources.sheet import SHELL, Sheet, path_of
from browsergate.extract.target import Field

# The key of a list whose items each have a page of their own.
PAGE_EACH = "pages"


class PageFiller:
    def __init__(self, sheet: Sheet, root: Field) -> None:
        self._sheet = sheet
        self._source = sheet.source
        self._root = root
        self._from = RecordFiller(sheet.source)
        # A schema about a vendor, as opposed to one about a product or an article.
        self._of_vendor = "plan" in root.prompted or any(
            "plan" in field.terms or (field.is_array and "region" in field.terms) for field in root.walk()
        )

    def fill(self) -> Found | None:
        root = self._root
        return self._value(root.meaning(root.described or root.prompted) if root.is_scalar else root)

    @cached_property
    def _prices(self) -> PriceList | None:
        found = None if self._sheet.posted or (self._of_vendor and self._sheet.editorial) else price_list(self._sheet)
        return found if found and (found.of_plans or not self._of_vendor) else None

    @cached_property
    def _is_a_post(self) -> bool:
        """A shop's page may be marked as an article too, but it has something to buy."""
        return self._sheet.posted and not any(fact.label == "availability" for fact in self._sheet.subject.facts)

    def _value(self, field: Field) -> Found | None:
        if field.is_array:
            return self._of_named(field) or self._array(field)
        if field.is_map:
            return self._map(field)
        if extreme := _extreme(field):
            return self._of_extreme(field, extreme)
        if found := self._of_named(field):
            return found
        if field.properties:
            return self._from.members({name: self._member(field, part) for name, part in field.properties.items()})
        return self._scalar(field)

    def _member(self, parent: Field, field: Field) -> Found | None:
        """`author.name` is looked for as "author name", and `contact.email` also as plain "email"."""
        context = parent.terms - SUBJECTS
        if not context or field.is_array:
            return self._value(field)
        found = self._value(field.meaning(field.terms | context))
        return found or (None if core(field.terms) <= GENERIC else self._value(field))

    def _scalar(self, field: Field) -> Leaf | None:
        sheet, terms = self._sheet, field.terms
        if core(terms) == {"name"} and ("organization" in field.described or self._of_vendor):
            field = field.meaning(frozenset({"organization"}))
        if is_price(field):
            return self._price(field)
        if found := self._of_price_list(field) or self._count(field):
            return found
        if sheet.editorial and self._of_vendor and core(field.terms) != {"organization"}:
            return None
        subject = sheet.subject
        if field.types == {"boolean"} and "plan" in terms:
            return self._from.best(field, stated(field, subject.lines, subject.decimal_comma), named=True)
        return (
            self._from.best(field, subject.facts)
            or self._from.best(field, stated(field, subject.lines, subject.decimal_comma), named=True)
            or self._from_scripts(field)
        )

    def _from_scripts(self, field: Field) -> Leaf | None:
        """A value in script data counts if the page or its address has it too, or if the page shows nothing."""
        if core(field.terms) <= GENERIC or not (leaf := self._from.best(field, self._sheet.embedded.cells)):
            return None
        echoed = len(leaf.written) > 4 and (leaf.written in self._source.text or leaf.written in self._source.url)
        return leaf if echoed or len(self._sheet.outline.lines) < SHELL else None

    def _price(self, field: Field) -> Leaf | None:
        terms = terms_of(field)
        if self._of_vendor:
            only = self._prices.records if self._prices else []
            return self._from.price(field, pick(only[0].prices, terms), 0.5) if len(only) == 1 else None
        price = pick(self._sheet.own_prices, terms)
        if price and not price.markup and (self._is_a_post or self._is_one_of_the_plans(price.quote)):
            return None
        return self._from.price(field, price, 0.9 if price and price.markup else 0.7)

    def _is_one_of_the_plans(self, quote: str) -> bool:
        listed = self._prices
        if not listed or not listed.of_plans or len(listed.records) < 2 or "product" in self._sheet.kinds:
            return False
        return any(quote == price.quote for record in listed.records[:2] for price in record.prices)

    def _of_price_list(self, field: Field) -> Leaf | None:
        """What the prices have in common, and whether there is a free or a negotiated plan."""
        terms = field.terms - {"available"}
        if terms & {"currency", "period"} and terms <= OF_A_PRICE | ABOUT_A_PRICE | {"code", "symbol"}:
            own = [] if self._of_vendor else [Record(listed_prices=self._sheet.own_prices)]
            pairs = comparable(self._prices.records, ANY_TERMS) if self._prices else []
            usual = [Record(listed_prices=[price]) for _, price in pairs if price.amount]
            asked = field.meaning(terms & ABOUT_A_PRICE)
            found = next(filter(None, (self._from.fill(asked, record, 0.8) for record in (*own, *usual))), None)
            return found if isinstance(found, Leaf) else None
        # Only ever true: a price list without a free plan does not say that there is none.
        if "boolean" in field.types and terms - {"plan"} in ({"free"}, {"custom"}) and field.fits(True):
            for record in self._prices.records if self._prices else ():
                if (price := pick(record.prices)) and price.amount == (0 if "free" in terms else None):
                    return Leaf(True, self._source, price.quote, price.written, 0.8, price.markup)
        return None

    def _of_extreme(self, field: Field, extreme: str) -> Found | None:
        """The dearest or cheapest record: its price, its name, or all of it."""
        terms, listed = terms_of(field), self._prices
        own = pick(self._sheet.own_prices, terms) if extreme == "lowest" and not self._is_a_post else None
        plans_shown = listed and listed.of_plans
        if own and is_price(field) and not plans_shown and (own.starting or not listed):
            # "From $9" is a lowest price, but weakly sourced: a price list overrules it.
            return self._from.price(field, own, 0.45) if own.starting or "from" in field.terms else None
        if not listed:
            return None
        if field.properties and not terms.period:
            terms = next((terms_of(part) for part in field.properties.values() if is_price(part)), terms)
        pairs = comparable(listed.records, terms)
        if (field.said | field.prompted) & {"paid", "from"} or extreme == "highest":
            pairs = [(record, price) for record, price in pairs if price.amount]
        if not pairs:
            return None
        record, price = (max if extreme == "highest" else min)(pairs, key=lambda pair: pair[1].amount or 0)
        if field.properties:
            chosen = replace(record, listed_prices=[price, *record.prices])
            parts = {name: _of_the_price(part) for name, part in field.properties.items()}
            return self._from.fill(replace(field, terms=frozenset(), properties=parts), chosen, listed.score)
        if not field.is_numeric and sequence(field.name)[-1:] in (("plan",), ("name",), ("product",)):
            return self._from.leaf(field.meaning(frozenset({"name"})), record.name, listed.score)
        return self._from.price(field, price, listed.score)

    def _of_named(self, field: Field) -> Found | None:
        """A field that names a plan or a row: `pro_price`, `team_plan_storage`, `enterprise: {...}`."""
        if (
            not field.name
            or (len(field.terms) < 2 and not field.properties)
            or field.terms <= OF_A_PRICE - {"standard"}
        ):
            return None
        rows = [record for series in self._sheet.series if series.kind == "table" for record in series.records]
        best: tuple[int, Found] | None = None
        for record in (*(self._prices.records if self._prices else ()), *rows):
            name = concepts(record.name.text) - {"plan"} if record.name else frozenset()
            if not name or not name <= field.terms or name <= PRICE_WORDS or (best and len(name) <= best[0]):
                continue
            rest = field.terms - name - {"plan"}
            if (rest or field.properties) and (found := self._from.fill(field.meaning(rest), record, 0.85)):
                best = len(name), found
        return best[1] if best else None

    def _count(self, field: Field) -> Leaf | None:
        counted = field.meaning(field.terms - {"count", "total", "paid", "number"})
        if not field.is_numeric or counted.terms == field.terms or not counted.terms & (PLACES | {"plan"}):
            return None
        choice = self._choice(counted)
        records = choice.records if choice else []
        if "paid" in field.terms:
            records = [record for record in records if (price := pick(record.prices)) and price.amount != 0]
        names = list({record.name.text: record.name for record in records if record.name}.values())
        if not (choice and names and field.fits(len(names))):
            return None
        # The page need not state the count, so the evidence is the list that was counted.
        text = self._source.text
        start = text.find(names[0].quote)
        span = text[start : text.find(names[-1].quote, start) + len(names[-1].quote)] if start >= 0 else ""
        return Leaf(len(names), self._source, span or names[0].quote, names[0].text, choice.score, names[0].markup)

    def _choice(self, field: Field) -> Choice | None:
        sheet, topics = self._sheet, topic_of(field)
        asked = topics[0] if topics else frozenset()
        priced = bool(field.items) and any(map(is_price, field.walk()))
        of_plans = "plan" in asked or (asked <= PRICE_WORDS and "price" in asked)
        of_plans |= priced and any("plan" in topic for topic in topics)
        if of_plans and not asked & {"feature", "addon", "retired"}:
            if self._prices and self._prices.of_plans:
                return Choice(self._prices.records, self._prices.score, "")
            if priced or sheet.editorial or asked & {"price"}:
                return None
        choice = choose(field, sheet, sheet.series)
        if priced and not asked & (PLACES | {"addon", "retired"}):
            listed = self._prices
            named = (
                choice and choice.score > 0.7 and 2 * sum(bool(r.prices) for r in choice.records) > len(choice.records)
            )
            if listed and (not named or asked <= SUBJECTS):
                return Choice(listed.records, 0.8 * listed.score, "" if listed.of_plans else "priced")
            if not named:
                return None
        return choice or choose(field, sheet, [series for series in sheet.embedded.series if series.records])

    def _array(self, field: Field) -> Items | None:
        assert field.items
        choice = self._choice(field)
        if choice and (found := self._from.items(field, choice.records, choice.score)):
            return replace(found, key=self._key(field, choice))
        if field.items.properties:
            return None if field.terms & (PLACES | {"plan"}) else self._by_shape(field) or self._page_as_item(field)
        if field.terms & {"email", "phone", "author"}:
            facts = [fact for fact in self._sheet.subject.facts if match(field, fact) == 1 and len(fact.text) < 80]
            return self._from.items(field, [Record(fact) for fact in facts], 0.6)
        return None

    def _key(self, field: Field, choice: Choice) -> str:
        """Pages of one listing are joined, and so are `/regions/europe` and `/regions/asia`. A price list is whole."""
        folder = path_of(self._source.url).rstrip("/").rpartition("/")[0]
        if field.terms & PLACES:
            return folder if concepts(folder.rpartition("/")[2]) & PLACES else ""
        return choice.build if field.items and field.items.properties and not self._of_vendor else ""

    def _by_shape(self, field: Field) -> Items | None:
        """The series whose records have the item's properties, when no heading names it."""
        fitting = [(rank, series) for series in self._sheet.series if (rank := self._fit(field, series))]
        if not fitting:
            return None
        series = max(fitting, key=lambda pair: (pair[0], len(pair[1].records)))[1]
        found = self._from.items(field, series.records, 0.55)
        return found and replace(found, key=f"{series.kind} {series.build}")

    def _fit(self, field: Field, series: Series) -> int:
        """How many properties the first records all fill; 0 if too few, or only those that anything would."""
        assert field.items
        if len(series.records) < 2 or series.kind == "sentence" or "related" in all_concepts(series.headings[-1:]):
            return 0
        parts = field.items.properties
        filled = set(parts)
        for record in series.records[:3]:
            found = self._from.items(field, [record], 1.0)
            filled &= found.items[0].members.keys() if found and isinstance(found.items[0], Members) else set()
            if 3 * len(filled) < 2 * len(parts):
                return 0
        return (
            len(filled) if any(not core(parts[name].terms) <= {"name", "description", "url"} for name in filled) else 0
        )

    def _page_as_item(self, field: Field) -> Items | None:
        """One page for each item, as a shop or a job board has."""
        assert field.items
        if not self._sheet.kinds & frozenset().union(*topic_of(field)) & SUBJECTS - {"page"}:
            return None
        one = self._from.members({name: self._value(part) for name, part in field.items.properties.items()})
        return Items([one], self._source, 0.5, PAGE_EACH) if one else None

    def _map(self, field: Field) -> Members | None:
        """An object with open keys: plan names to prices, or a table of specifications."""
        assert field.items
        members: dict[str, Found | None] = {}
        topic = core(field.terms or field.described or field.prompted)
        if topic & {"price", "plan"}:
            item = field.items.meaning(field.terms & PRICE_WORDS | {"price"} if field.items.is_scalar else frozenset())
            for record in self._prices.records if self._prices else ():
                members[record.name.text if record.name else ""] = self._from.fill(item, record, 0.8)
        elif topic:
            for fact in self._sheet.subject.facts:
                if not fact.markup and fact.weight >= 0.8 and topic <= all_concepts(fact.context[-2:]):
                    members.setdefault(fact.label, self._from.leaf(field.items, fact, 0.7))
        found = self._from.members(members)
        return replace(found, whole=True) if found else None


def _extreme(field: Field) -> str:
    """Which end of the price list the field asks for, if it asks for one: "highest" or "lowest"."""
    terms = field.terms
    said = terms & EXTREMES or ({"lowest"} if "from" in terms else field.described & EXTREMES)
    of_a_record = terms - {"name"} <= OF_A_PRICE and terms & {"plan", "product", "price"}
    if len(said) != 1 or terms & ABOUT_A_PRICE or "boolean" in field.types or not (is_price(field) or of_a_record):
        return ""
    return min(said)


def _of_the_price(part: Field) -> Field:
    """In `highest_price: {value, currency}`, a number with no meaning of its own is the price."""
    return part.meaning(frozenset({"price"})) if part.is_numeric and not part.terms else part
