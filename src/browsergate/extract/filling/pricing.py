"""Single values that come from prices: the subject's own, the highest, a named plan's, the currency."""

from dataclasses import replace
from decimal import Decimal

from browsergate.extract.candidates import Found, Items, Leaf
from browsergate.extract.filling.desk import Desk
from browsergate.extract.filling.record import ABOUT_A_PRICE, EXTREMES, OF_A_PRICE, is_price
from browsergate.extract.filling.terms import ANY_TERMS, comparable, pick, terms_of
from browsergate.extract.language.vocabulary import concepts, sequence
from browsergate.extract.sources.prices import PRICE_WORDS, Price
from browsergate.extract.sources.records import Record
from browsergate.extract.target import Field


def own_price(desk: Desk, field: Field) -> Leaf | None:
    terms = terms_of(field)
    if desk.of_vendor:
        # A vendor has many prices, and the prompt may say which one is meant.
        if len(extremes := field.prompted & EXTREMES) == 1:
            found = of_extreme(desk, field, min(extremes))
            return found if isinstance(found, Leaf) else None
        only = desk.prices.records if desk.prices else []
        return desk.filler.price(field, pick(only[0].prices, terms), 0.5) if len(only) == 1 else None
    price = pick(desk.sheet.own_prices, terms)
    if price and not price.markup and (_is_a_post(desk) or _is_one_of_the_plans(desk, price.quote)):
        return None
    return desk.filler.price(field, price, 0.9 if price and price.markup else 0.7)


def _is_one_of_the_plans(desk: Desk, quote: str) -> bool:
    listed = desk.prices
    if not listed or not listed.of_plans or len(listed.records) < 2 or "product" in desk.sheet.kinds:
        return False
    return any(quote == price.quote for record in listed.records[:2] for price in record.prices)


def of_price_list(desk: Desk, field: Field) -> Leaf | None:
    """What the prices have in common, and whether there is a free or a negotiated plan."""
    terms = field.terms - {"available"}
    if terms & {"currency", "period"} and terms <= OF_A_PRICE | ABOUT_A_PRICE | {"code", "symbol"}:
        own = [] if desk.of_vendor else [Record(listed_prices=desk.sheet.own_prices)]
        pairs = comparable(desk.prices.records, ANY_TERMS) if desk.prices else []
        usual = [Record(listed_prices=[price]) for _, price in pairs if price.amount]
        asked = field.meaning(terms & ABOUT_A_PRICE)
        found = next(filter(None, (desk.filler.fill(asked, record, 0.8) for record in (*own, *usual))), None)
        return found if isinstance(found, Leaf) else None
    if "boolean" in field.types and terms - {"plan"} in ({"free"}, {"custom"}) and desk.prices:
        return _has_plan(desk, field, [price for record in desk.prices.records if (price := pick(record.prices))])
    if "boolean" in field.types and "plan" in terms and desk.prices and field.fits(True):
        names = (record.name for record in desk.prices.records if record.name)
        if name := next((name for name in names if concepts(name.text) | {"plan"} == terms), None):
            return Leaf(True, desk.source, name.quote, name.text, 0.8, name.markup)
    return None


def _has_plan(desk: Desk, field: Field, prices: list[Price]) -> Leaf | None:
    kind = "free" if "free" in field.terms else "custom"
    price = next((price for price in prices if price.amount == (0 if kind == "free" else None)), None)
    if price:
        return Leaf(True, desk.source, price.quote, price.written, 0.8, price.markup) if field.fits(True) else None
    # The pricing page shows that there is no free plan only if it never says "free". The quote is the cheapest price.
    unsaid = not any("free" in concepts(line.live) for line in desk.sheet.outline.lines)
    if (
        kind == "free"
        and unsaid
        and len(prices) > 1
        and desk.sheet.genre.topics & {"price", "plan"}
        and field.fits(False)
    ):
        price = min(prices, key=lambda price: (price.amount is None, price.amount or 0))
        return Leaf(False, desk.source, price.quote, price.written, 0.3, price.markup)
    return None


def of_extreme(desk: Desk, field: Field, extreme: str) -> Found | None:
    """The dearest or cheapest record: its price, its name, or all of it."""
    terms, listed = terms_of(field), desk.prices
    own = pick(desk.sheet.own_prices, terms) if extreme == "lowest" and not _is_a_post(desk) else None
    plans_shown = listed and listed.of_plans
    if own and is_price(field) and not plans_shown and (own.starting or not listed):
        # "From $9" is a lowest price, but weakly sourced: a price list overrules it.
        return desk.filler.price(field, own, 0.45) if own.starting or "from" in field.terms else None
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
    found = _of_record(desk, field, record, price, listed.score)
    if not (found and desk.price_key) or isinstance(found, Items):
        return found
    amount = price.amount or Decimal(0)
    return replace(found, key=desk.price_key, rank=amount if extreme == "highest" else -amount)


def _of_record(desk: Desk, field: Field, record: Record, price: Price, score: float) -> Found | None:
    if field.properties:
        chosen = replace(record, listed_prices=[price, *record.prices])
        parts = {name: _of_the_price(part) for name, part in field.properties.items()}
        return desk.filler.fill(replace(field, terms=frozenset(), properties=parts), chosen, score)
    asked = sequence(field.name)[-1:] if field.terms != field.described else field.terms & {"name"}
    if not field.is_numeric and {"plan", "name", "product"}.intersection(asked):
        return desk.filler.leaf(field.meaning(frozenset({"name"})), record.name, score)
    return desk.filler.price(field, price, score)


def of_named(desk: Desk, field: Field) -> Found | None:
    """A field that names a plan or a row: `pro_price`, `team_plan_storage`, `enterprise: {...}`."""
    if not field.name or (len(field.terms) < 2 and not field.properties) or field.terms <= OF_A_PRICE - {"standard"}:
        return None
    rows = [record for series in desk.sheet.series if series.kind == "table" for record in series.records]
    # A label and its value are no record with parts.
    rows = [row for row in rows if not field.properties or any(cell.label for cell in row.cells)]
    best: tuple[int, Found] | None = None
    for record in (*(desk.prices.records if desk.prices else ()), *rows):
        name = concepts(record.name.text) - {"plan"} if record.name else frozenset()
        if not name or not name <= field.terms or name <= PRICE_WORDS or (best and len(name) <= best[0]):
            continue
        rest = field.terms - name - {"plan"}
        if (rest or field.properties) and (found := desk.filler.fill(field.meaning(rest), record, 0.85)):
            best = len(name), found
    return best[1] if best else None


def _is_a_post(desk: Desk) -> bool:
    """A shop's page may be marked as an article too, but it has something to buy."""
    return desk.sheet.genre.posted and not any(fact.label == "availability" for fact in desk.sheet.subject.facts)


def extreme_of(field: Field) -> str:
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
