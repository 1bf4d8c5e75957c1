"""Arrays, counts and objects with open keys, each filled from one series of the page."""

from collections.abc import Callable
from dataclasses import replace

from browsergate.extract.candidates import Found, Items, Leaf, Members
from browsergate.extract.filling.desk import Desk
from browsergate.extract.filling.matching import SUBJECTS, all_concepts, core, match
from browsergate.extract.filling.record import is_price
from browsergate.extract.filling.regions.choice import asks_for_places, places
from browsergate.extract.filling.selection import PLACES, Choice, choose, topic_of
from browsergate.extract.filling.terms import pick
from browsergate.extract.language.vocabulary import concepts, names_a_plan
from browsergate.extract.sources.genre import folder_of
from browsergate.extract.sources.prices import PRICE_WORDS
from browsergate.extract.sources.records import Record, Series
from browsergate.extract.sources.sheet import Sheet
from browsergate.extract.target import Field

# The key of a list whose items each have a page of their own.
PAGE_EACH = "pages"
_PLANS = "plans"
_SPAN = 600
# Words that mean regions on a page that has no list of their own.
_NEARLY_REGIONS = frozenset({"hosted", "zone", "market", "place", "territory"})


def count(desk: Desk, field: Field) -> Leaf | None:
    counted = field.meaning(field.terms - {"count", "total", "number"})
    if not field.is_numeric or counted.terms == field.terms or not counted.terms & (PLACES | {"plan"}):
        return None
    return _summary(desk, field, counted, len)


def listed(desk: Desk, field: Field) -> Leaf | None:
    """A list asked for as one string, such as `regions`."""
    plural = field.name.lower().endswith("s") and len(core(field.terms)) == 1
    if not (plural and field.types <= {"string", "null"} and field.terms & (PLACES | {"plan"})):
        return None
    return _summary(desk, field, field, ", ".join)


def _summary(desk: Desk, field: Field, of: Field, summed: Callable[[list[str]], int | str]) -> Leaf | None:
    choice = _choice(desk, of)
    named = {record.name.text: record.name for record in choice.records if record.name} if choice else {}
    if not (choice and named and field.fits(value := summed(list(named)))):
        return None
    # The page need not state the value, so the evidence is the list itself.
    first, last, text = next(iter(named.values())), next(reversed(named.values())), desk.source.text
    start = text.find(first.quote)
    span = text[start : text.find(last.quote, start) + len(last.quote)] if start >= 0 else ""
    quote, written = span or first.quote, span[:_SPAN] or first.text
    return Leaf(value, desk.source, quote, written, choice.score, first.markup, _key(desk, of, choice))


def _choice(desk: Desk, field: Field) -> Choice | None:
    sheet, topics = desk.sheet, topic_of(field)
    asked = topics[0] if topics else frozenset()
    if asks_for_places(field):
        return places(field, sheet)
    priced = bool(field.items) and any(
        is_price(part) or part.terms == {"price"} for part in field.walk() if part is not field or not part.is_array
    )
    of_plans = "plan" in asked or (asked <= PRICE_WORDS and "price" in asked)
    of_plans |= priced and any("plan" in topic for topic in topics)
    if of_plans and not asked & {"feature", "addon", "retired"}:
        if desk.prices and desk.prices.of_plans:
            paid = [r for r in desk.prices.records if not (price := pick(r.prices)) or price.amount != 0]
            return Choice(paid if "paid" in field.terms else desk.prices.records, desk.prices.score, _PLANS)
        if priced or sheet.genre.editorial or asked & {"price"}:
            return None
        return _unpriced_plans(field, sheet)
    choice = choose(field, sheet, sheet.series)
    if priced and not asked & {"addon", "retired"}:
        listed = desk.prices
        named = choice and choice.score > 0.7 and 2 * sum(bool(r.prices) for r in choice.records) > len(choice.records)
        if listed and (not named or asked <= SUBJECTS):
            return Choice(listed.records, 0.8 * listed.score, "" if listed.of_plans else "priced")
        if not named:
            return None
    if not choice and asked and asked <= _NEARLY_REGIONS | {"customer", "service"} and asked & _NEARLY_REGIONS:
        return places(field.meaning(frozenset({"region"})), sheet)
    return choice or choose(field, sheet, [series for series in sheet.embedded.series if series.records])


def _unpriced_plans(field: Field, sheet: Sheet) -> Choice | None:
    """Plans with no prices. "Plan" and "package" head all sorts of lists, so the names must read as plans too."""
    choice = choose(field, sheet, sheet.series)
    names = [record.name.text for record in choice.records if record.name] if choice else []
    usual = sum(map(names_a_plan, names))
    return choice if usual > 1 and 2 * usual >= len(names) and all(len(name.split()) < 4 for name in names) else None


def array(desk: Desk, field: Field) -> Items | None:
    assert field.items
    choice = _choice(desk, field)
    if choice and (found := desk.filler.items(field, choice.records, choice.score)):
        return replace(found, key=_key(desk, field, choice))
    if field.items.properties:
        return None if frozenset().union(*topic_of(field)[:1]) & (PLACES | {"plan"}) else _by_shape(desk, field)
    if field.terms & {"email", "phone", "author"}:
        facts = [fact for fact in desk.sheet.subject.facts if match(field, fact) == 1 and len(fact.text) < 80]
        return desk.filler.items(field, [Record(fact) for fact in facts], 0.6)
    return None


def _key(desk: Desk, field: Field, choice: Choice) -> str:
    """Pages of one listing are joined, and so are `/regions/europe` and `/regions/asia`."""
    folder = folder_of(desk.source.url)
    if asks_for_places(field):
        return folder if concepts(folder.rpartition("/")[2]) & PLACES else ""
    if choice.build == _PLANS:
        return desk.price_key
    return choice.build if field.items and field.items.properties and not desk.of_vendor else ""


def _by_shape(desk: Desk, field: Field) -> Items | None:
    """The series whose records have the item's properties, when no heading names it."""
    fitting = [(rank, series) for series in desk.sheet.series if (rank := _fit(desk, field, series))]
    if not fitting:
        return None
    series = max(fitting, key=lambda pair: (pair[0], len(pair[1].records)))[1]
    found = desk.filler.items(field, series.records, 0.55)
    return found and replace(found, key=f"{series.kind} {series.build}")


def _fit(desk: Desk, field: Field, series: Series) -> int:
    """How many properties the first records all fill; 0 if too few, or only those that anything would."""
    assert field.items
    if len(series.records) < 2 or series.kind == "sentence" or "related" in all_concepts(series.headings[-1:]):
        return 0
    parts = field.items.properties
    filled = set(parts)
    for record in series.records[:3]:
        found = desk.filler.items(field, [record], 1.0)
        filled &= found.items[0].members.keys() if found and isinstance(found.items[0], Members) else set()
        if 3 * len(filled) < 2 * len(parts):
            return 0
    return len(filled) if any(not core(parts[name].terms) <= {"name", "description", "url"} for name in filled) else 0


def mapping(desk: Desk, field: Field) -> Members | None:
    """An object with open keys: plan names to prices, or a table of specifications."""
    assert field.items
    members: dict[str, Found | None] = {}
    topic = core(field.terms or field.described or field.prompted)
    if topic & {"price", "plan"}:
        item = field.items.meaning(field.terms & PRICE_WORDS | {"price"} if field.items.is_scalar else frozenset())
        for record in desk.prices.records if desk.prices else ():
            members[record.name.text if record.name else ""] = desk.filler.fill(item, record, 0.8)
    elif topic:
        for fact in desk.sheet.subject.facts:
            if not fact.markup and fact.weight >= 0.8 and topic <= all_concepts(fact.context[-2:]):
                members.setdefault(fact.label, desk.filler.leaf(field.items, fact, 0.7))
    found = desk.filler.members(members)
    return replace(found, whole=True) if found else None
