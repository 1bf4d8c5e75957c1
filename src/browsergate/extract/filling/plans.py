"""Which of a page's series is its price list."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from browsergate.extract.filling.matching import all_concepts
from browsergate.extract.filling.rivals import is_anothers
from browsergate.extract.filling.terms import pick
from browsergate.extract.language.numbers import sums_in
from browsergate.extract.language.vocabulary import UNITS, concepts, names_a_plan, sequence
from browsergate.extract.sources.facts import Fact
from browsergate.extract.sources.prices import PERIODS, PRICE_WORDS, Price, with_periods
from browsergate.extract.sources.records import Record, Series, without_badge
from browsergate.extract.sources.sheet import Sheet

_PRICING = frozenset({"price", "plan"})
_NOT_PLANS = frozenset(
    {"addon", "rival", "testimonial", "related", "retired", "past", "shipping", "question", "salary"}
)
# Priced lists that stand beside the plans, and are the price list only where there is no other.
_SIDELINES = frozenset({"support", "usage", "training", "consulting", "storage", "example"})
_AND = re.compile(r"[.,&+] | and ")
# Of one plan; it bounds the work on a page that repeats a name without end.
_MOST_PRICES = 24
_TRUST = {"table": 0.6, "cards": 0.6, "list": 0.5, "markup": 0.45, "sentence": 0.3}


@dataclass(frozen=True, slots=True)
class PriceList:
    records: list[Record]
    score: float
    # False for priced things that nothing marks as plans, such as a shop's goods.
    of_plans: bool


def price_list(sheet: Sheet) -> PriceList | None:
    rated = _rated(sheet.priceable, sheet) or _rated(_from_scripts(sheet), sheet)
    if not rated:
        return None
    score, of_plans, best = max(rated, key=lambda entry: entry[0])
    parts = {series: None for _, _, series in rated if series is best or _continues(series, best, sheet, of_plans)}
    end = max(series.end for series in parts)
    parts.update({series: None for series in sheet.priceable if of_plans and _is_negotiated(series, end)})
    records: dict[str, Record] = {}
    for series in parts:
        for record in (record for record in series.records if _is_on_offer(record, best)):
            _merge(records, _under(series, record), _product(series, best))
    # A comparison table further down says more about the same plans.
    for series in sheet.priceable:
        if series.kind == "table" and series not in parts and not _labels(series, sheet) & _NOT_PLANS:
            known = [record for record in series.records if _key(record) in records]
            for record in known if len(known) > 1 else ():
                _merge(records, _under(series, record))
    return PriceList(list(records.values()), score, of_plans) if records else None


def _is_on_offer(record: Record, best: Series) -> bool:
    if not (record.name and record.name.text) or record.standing:
        return False
    if best.kind == "list" and not (record.prices or names_a_plan(record.name.text)):
        return False
    # Among monthly prices, "Refer a friend: $100" is something else.
    price = pick(record.prices)
    if price and price.amount and not price.period and len(record.name.text.split()) > 2 and _mostly_recur(best):
        return False
    said = sequence(record.name.text)
    extra = "addon" in (*said[:1], *said[-1:]) and not names_a_plan(record.name.text)
    # A row that spans a table heads a part of it, and is kept as a cell without a label.
    part = next((concepts(cell.text) for cell in record.cells[:1] if not cell.label), frozenset())
    return not (extra or part & {"addon", "rival"})


def _mostly_recur(series: Series) -> bool:
    periods = [price.period for record in series.records[:8] if (price := pick(record.prices)) and price.amount]
    return 3 * sum(period in ("month", "year") for period in periods) >= 2 * len(periods) > 0


def _is_negotiated(series: Series, end: int) -> bool:
    """True for the banner after the cards: "Enterprise: contact sales"."""
    if not (series.priced and len(series.records) == 1 and 0 <= series.start - end < 3):
        return False
    name, price = series.records[0].name, pick(series.records[0].prices)
    return bool(name and names_a_plan(name.text) and "?" not in name.text and price and price.amount is None)


def _from_scripts(sheet: Sheet) -> list[Series]:
    """Plans in script data, unless the page shows that they are counted in cents."""
    named = [series for series in sheet.embedded.series if series.records and concepts(series.caption) & _PRICING]
    shown = {number.value for number in sums_in(sheet.source.text)} if named else set()
    return [
        series
        for series in named
        if not any(price.amount and price.amount / 100 in shown for r in series.records for price in r.prices)
    ]


def _rated(every: Iterable[Series], sheet: Sheet) -> list[tuple[float, bool, Series]]:
    """Each series that is a price list: its score, and whether it is one of plans."""
    return [(*rating, series) for series in every if (rating := _rating(series, sheet))]


def _rating(series: Series, sheet: Sheet) -> tuple[float, bool] | None:
    # A list item with a price further down is a card, and is found as one.
    named = [(r.name, r) for r in series.records if r.name and (series.kind != "list" or r.listed_prices)]
    priced = [(name, price) for name, record in named if (price := pick(record.prices))]
    leading, names = [price for _, price in priced], [name for name, _ in priced]
    if not any(price.sign or price.amount for price in leading) or 2 * len(leading) < len(series.records):
        return None
    labels, genre = _labels(series, sheet), sheet.genre
    if labels & _NOT_PLANS or _are_labels(names, series) or is_anothers(series, names, sheet):
        return None
    near = bool(labels & _PRICING)
    headed = near or bool((_short_headings(series) | genre.topics) & _PRICING)
    recurring = any(price.period in ("month", "year") for price in leading) or _are_tiers(leading)
    usual = sum(names_a_plan(name.text) for name in names) / len(names)
    slogans = 2 * sum(len(name.text.split()) > 4 for name in names) > len(names)
    # Several like prices in one card are a list whose cards were not told apart.
    if len(leading) == 1 and len({p.amount for p in named[0][1].prices if _same_terms(p, leading[0])}) > 2:
        return None
    # One price alone is a price list only on a page about prices, and never as a teaser.
    if len(leading) == 1 and (slogans or leading[0].starting or not headed or not (recurring or usual)):
        return None
    score = _TRUST[series.kind] + 0.1 * headed + 0.05 * near + 0.15 * recurring + 0.1 * usual
    score += 0.02 * min(len(leading), 4) - 0.3 * (len(leading) == 1) - 0.2 * all(p.metered for p in leading)
    score -= 0.2 * slogans + 0.2 * genre.compares + 0.3 * bool(labels & _SIDELINES)
    if genre.careers:
        return score, "plan" in labels
    if genre.shop or series.kind == "sentence":
        # A shop's page and running text are full of other amounts, so two signs must agree.
        return score, (headed + recurring + (usual >= 0.5) + bool(genre.topics & _PRICING and not genre.shop)) > 1
    featured = len(named) <= 6 and all(
        len(name.text.split()) < 4 and _reads_as_a_plan(record) for name, record in named
    )
    return score, "plan" in labels or (not slogans and (headed or recurring or featured or usual >= 0.5))


def _same_terms(one: Price, other: Price) -> bool:
    return (one.role, one.period, one.billing, one.sign) == (other.role, other.period, other.billing, other.sign)


def _are_tiers(prices: list[Price]) -> bool:
    """True for a few rising prices that are all per the same thing, which in an unknown language is the period."""
    amounts, units = [price.amount for price in prices if price.amount], {p.unit for p in prices if p.amount}
    per_period = (
        len(units) == 1 and 0 < len(unit := min(units)) <= 4 and unit.islower() and not concepts(unit) & UNITS.keys()
    )
    return per_period and 1 < len(amounts) <= 5 and amounts == sorted(set(amounts))


def _short_headings(series: Series) -> frozenset[str]:
    return all_concepts(heading for heading in series.headings if len(heading.split()) < 9)


def _reads_as_a_plan(card: Record) -> bool:
    """True for a card that lists features, or whose button says "Choose plan"."""
    listed = sum(line.tag == "li" and " " in line.live for line in card.lines[1:]) > 1
    return listed or any(line.style.control and "plan" in concepts(line.live) for line in card.lines)


def _labels(series: Series, sheet: Sheet) -> frozenset[str]:
    name = series.records[0].name
    headings = [text for text in series.headings if text != sheet.source.title]
    # "No setup fees" in a slogan does not make a list of setup fees.
    texts = [text for text in (series.label, *headings[-1:]) if "no" not in concepts(text) and len(text.split()) < 9]
    own = all_concepts([*texts, name.label if name else ""])
    # "Plans and add-ons" heads the plans first; "Free vs Pro" compares one's own.
    own -= {"addon", "question"} if own & _PRICING and any(_AND.search(text) for text in texts) else set()
    own -= {"rival"} if sum(names_a_plan(word) for text in texts for word in text.split()) > 1 else set()
    return own | (all_concepts(headings[:-1]) & {"rival", "addon"})


def _are_labels(names: list[Fact], series: Series) -> bool:
    """True for a table read the wrong way round, whose "plans" are "Price" and "Setup fee", or amounts."""
    said = [concepts(name.text) for name in names]
    if 2 * sum(bool(sums_in(name.text)) for name in names) > len(names):
        return True
    if any("price" in words and words <= PRICE_WORDS | {"addon"} for words in said):
        return True
    return series.build.startswith("columns") and all(words <= PRICE_WORDS for words in said)


def _continues(series: Series, best: Series, sheet: Sheet, of_plans: bool) -> bool:
    """True for another row of the same cards, or the same table under another tab."""
    if series.kind != best.kind or series.kind == "markup" or series.build != best.build:
        return False
    # Goods go on in the next section, as a menu's dishes do.
    if series.headings == best.headings or (not of_plans and series.headings[:-1] == best.headings[:-1] != ()):
        return True
    # Under another heading only plans go on, as in "For teams" after "For you"; fees and rates do not.
    plans = [
        r for r in series.records if r.name and (names_a_plan(r.name.text) or _key(r) in map(_key, best.records[:9]))
    ]
    # A table with the same several columns is the same list, as in "Dedicated" after "Shared".
    wide = series.kind == "table" and series.build.count("|") > 2 and series.headings[:-1] == best.headings[:-1]
    return bool(plans or wide) and not _labels(series, sheet) & _SIDELINES


def _key(record: Record) -> str:
    name = without_badge(record.name.text) if record.name else ""
    return " ".join(word for word in name.lower().split() if word != "plan")


def _under(series: Series, record: Record) -> Record:
    """The record with the period that only its series states, as under a heading "Billed yearly"."""
    stated = [concepts(text) for text in (series.caption, *series.headings[-1:])]
    periods = next(
        (said & PERIODS for said in stated if said & PERIODS and said <= PRICE_WORDS | {"plan"}), frozenset()
    )
    period = min(periods) if len(periods) == 1 else ""
    name = record.name and replace(record.name, text=without_badge(record.name.text))
    if name and not period and concepts(name.text) <= PERIODS:
        period = min(concepts(name.text), default="")
    prices = [replace(price, period=price.period or period) for price in record.prices]
    return replace(record, name=name, listed_prices=prices)


def _product(series: Series, best: Series) -> str:
    """The heading of a part of the price list, if it names another product, and not other terms for the same."""
    heading = "".join(series.headings[-1:])
    own = series.headings != best.headings and not concepts(heading) & (PRICE_WORDS | {"action", "former"})
    return heading if own else ""


def _merge(records: dict[str, Record], record: Record, product: str = "") -> None:
    key, price = _key(record), pick(record.prices)
    known = records.get(key)
    if known and len(known.prices) > _MOST_PRICES:
        return
    if known and product and price and any(_same_terms(p, price) and p.amount != price.amount for p in known.prices):
        key, known = f"{key}\n{product}", None
    if known:
        record = replace(
            known, cells=known.cells + record.cells, listed_prices=with_periods(known.prices + record.prices)
        )
    records[key] = record
