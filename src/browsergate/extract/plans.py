"""Which of a page's series is its price list, and which of a record's prices a field means."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from browsergate.extract.matching import all_concepts
from browsergate.extract.numbers import currencies_of
from browsergate.extract.prices import CURRENCY_WORDS, PERIODS, PRICE_WORDS, Price
from browsergate.extract.records import Record, Series, without_badge
from browsergate.extract.sheet import Sheet
from browsergate.extract.target import Field
from browsergate.extract.vocabulary import concepts, sequence

_PRICING = frozenset({"price", "plan"})
_NOT_PLANS = frozenset({"addon", "rival", "testimonial", "related", "retired", "shipping", "question"})
_TRUST = {"table": 0.6, "cards": 0.6, "list": 0.5, "markup": 0.45, "sentence": 0.3}


@dataclass(frozen=True, slots=True)
class PriceList:
    records: list[Record]
    score: float
    # False for priced things that nothing marks as plans, such as a shop's goods.
    of_plans: bool


def price_list(sheet: Sheet) -> PriceList | None:
    if sheet.editorial:
        return None
    rated = _rated(sheet.series, sheet) or _rated(
        [s for s in sheet.embedded.series if "plan" in concepts(s.caption)], sheet
    )
    if not rated:
        return None
    score, of_plans, best = max(rated, key=lambda entry: entry[0])
    records: dict[frozenset[str], Record] = {}
    parts = [series for _, _, series in rated if series is best or _continues(series, best)]
    for series in parts:
        for record in series.records:
            if record.name and not record.standing and not _is_extra(record):
                _merge(records, _under(series, record))
    # A comparison table further down says more about the same plans.
    for series in sheet.series:
        if series not in parts and series.kind in ("table", "cards") and not _labels(series) & _NOT_PLANS:
            known = [record for record in series.records if _key(record) in records]
            if len(known) > 1 and (series.end <= best.start or series.start >= best.end):
                for record in known:
                    _merge(records, _under(series, record))
    return PriceList(list(records.values()), score, of_plans) if records else None


def _rated(every: Iterable[Series], sheet: Sheet) -> list[tuple[float, bool, Series]]:
    rated = []
    for series in every:
        if series.kind == "cards" and not series.build.startswith("priced"):
            continue
        records = [record for record in series.records if record.name]
        if series.kind == "list":
            records = [record for record in records if record.listed_prices or len(record.lines) == 1]
        leading = [price for record in records if (price := pick(record.prices))]
        labels = _labels(series)
        if not any(price.sign or price.amount for price in leading) or labels & _NOT_PLANS:
            continue
        if 2 * len(leading) < len(series.records) or _names_are_labels(records) or _lists_rivals(series, sheet):
            continue
        near = bool(labels & _PRICING)
        headed = near or bool((all_concepts(series.headings) | sheet.topics) & _PRICING)
        recurring = any(price.period in ("month", "year") for price in leading)
        if len(leading) == 1 and not (headed and (recurring or near) and not leading[0].starting):
            continue
        score = _TRUST[series.kind] + 0.1 * headed + 0.05 * near + 0.15 * recurring + 0.02 * min(len(leading), 4)
        score -= 0.3 * (len(leading) == 1) + 0.2 * all(price.metered for price in leading)
        rated.append((score, headed or recurring, series))
    return rated


def _labels(series: Series) -> frozenset[str]:
    name = series.records[0].name
    caption = series.caption if len(series.caption) < 40 or series.caption.endswith(":") else ""
    # "No setup fees" in a slogan does not make a list of setup fees.
    texts = [text for text in (caption, *series.headings[-1:]) if "no" not in concepts(text)]
    return all_concepts([*texts, name.label if name else ""]) | (all_concepts(series.headings[1:]) & {"rival", "addon"})


def _names_are_labels(records: list[Record]) -> bool:
    """True for a table read the wrong way round, whose "plans" are "Price" and "Setup fee"."""
    names = [concepts(record.name.text) for record in records if record.name and record.prices]
    return any("price" in name and name <= PRICE_WORDS | {"addon"} for name in names) or (
        records[0].lines == () and all(name <= PRICE_WORDS for name in names)
    )


def _lists_rivals(series: Series, sheet: Sheet) -> bool:
    """True when the rows are companies, of which this site's is one."""
    names = [record.name for record in series.records if record.name]
    if concepts(names[0].label) & {"organization", "tool"} or any("rival" in concepts(name.text) for name in names):
        return True
    own = sheet.owner
    return (
        bool(own)
        and len(names) > 1
        and [own in concepts(name.text) for name in names].count(True) == 1
        and any(concepts(name.text) == {own} for name in names)
    )


def _continues(series: Series, best: Series) -> bool:
    """True for another row of the same cards, or the same table under another tab."""
    return (
        series.kind == best.kind != "markup"
        and series.build == best.build
        and (len(series.records) > 1 or series.headings == best.headings)
    )


def _is_extra(record: Record) -> bool:
    return bool(record.name and "addon" in sequence(record.name.text)[-1:] + sequence(record.name.text)[:1]) and not (
        record.name and sequence(record.name.text) == ("addon",)
    )


def _key(record: Record) -> frozenset[str]:
    name = without_badge(record.name.text) if record.name else ""
    return frozenset([" ".join(word for word in name.lower().split() if word != "plan")])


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


def _merge(records: dict[frozenset[str], Record], record: Record) -> None:
    if known := records.get(_key(record)):
        record = replace(known, cells=known.cells + record.cells, listed_prices=known.prices + record.prices)
    records[_key(record)] = record


@dataclass(frozen=True, slots=True)
class Terms:
    """The terms on which a field wants its price."""

    period: str = ""
    billing: str = ""
    currency: str = ""
    former: bool = False


def terms_of(field: Field) -> Terms:
    periods = next((said & PERIODS for said in (field.terms, field.described, field.prompted) if said & PERIODS), None)
    currency = min(field.said & CURRENCY_WORDS, default="").upper()
    former = "former" in field.terms
    both = {"month", "year"}
    if periods == both or (periods == {"year"} and both <= field.said):
        # "Per month, billed yearly", unless the two are only offered as alternatives.
        invoiced = field.said & {"billed", "paid"} or field.terms & both
        return Terms("month", "year", currency, former) if invoiced else Terms("", "", currency, former)
    return Terms(min(periods) if periods and len(periods) == 1 else "", "", currency, former)


def pick(prices: Sequence[Price], terms: Terms = Terms()) -> Price | None:
    """The price on those terms; with none asked for, the one that the record leads with."""
    prices = [price for price in prices if price.role == ("former" if terms.former else "price")]
    if terms.currency:
        prices = [price for price in prices if not price.sign or terms.currency in currencies_of(price.sign)]
    prices = [price for price in prices if price.amount is not None] or prices
    if not terms.period:
        return prices[0] if prices else None
    stated = [price for price in prices if price.period == terms.period]
    if terms.billing:
        stated = [price for price in stated if price.billing == terms.billing]
    if stated:
        return min(stated, key=lambda price: price.billing not in ("", terms.billing or terms.period))
    # Nothing is nothing in any period, and a bare amount is taken for the usual one.
    usual = terms.period == "month" and not terms.billing
    return next((p for p in prices if not p.amount or (usual and not p.period and not p.metered)), None)


def comparable(records: Sequence[Record], terms: Terms) -> list[tuple[Record, Price]]:
    """Each record's price, for those that can be compared: one period, one currency, no rates for usage."""
    if not terms.period:
        leading = [price for record in records if (price := pick(record.prices, terms)) and price.amount]
        periods = Counter(price.period for price in leading if price.period and not price.metered)
        terms = replace(terms, period=max(periods, key=lambda period: (periods[period], period == "month"), default=""))
    priced = [(record, p) for record in records if (p := pick(record.prices, terms)) and p.amount is not None]
    priced = [(record, price) for record, price in priced if not price.metered] or priced
    currencies = Counter(price.currency for _, price in priced if price.amount and price.sign).most_common(1)
    return [(r, p) for r, p in priced if not (p.amount and p.sign) or p.currency == currencies[0][0]]
