"""Which of a record's prices a field means: monthly or yearly, in which currency, now or before."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from browsergate.extract.language.numbers import currencies_of
from browsergate.extract.language.vocabulary import words
from browsergate.extract.sources.prices import CURRENCY_WORDS, PERIODS, Price
from browsergate.extract.sources.records import Record
from browsergate.extract.target import Field


@dataclass(frozen=True, slots=True)
class Terms:
    """The terms on which a field wants its price."""

    period: str = ""
    billing: str = ""
    currency: str = ""
    former: bool = False
    listed: bool = False


ANY_TERMS = Terms()


def terms_of(field: Field) -> Terms:
    periods = next((said & PERIODS for said in (field.terms, field.described, field.prompted) if said & PERIODS), None)
    currency = min(field.said & CURRENCY_WORDS, default="").upper()
    # The highest "list price" is the highest on the list, and not one that was struck out.
    former = "former" in field.terms and not field.terms & {"highest", "lowest"}
    listed = bool({"list", "regular"}.intersection(words(field.name)))
    both = frozenset({"month", "year"})
    if periods == both or (periods == both - {"month"} and both <= field.said):
        # "Per month, billed yearly", unless the two are only offered as alternatives.
        invoiced = field.said & {"billed", "paid"} or field.terms & both
        return Terms(*(("month", "year") if invoiced else ("", "")), currency, former, listed)
    return Terms(min(periods) if periods and len(periods) == 1 else "", "", currency, former, listed)


def pick(prices: Sequence[Price], terms: Terms = ANY_TERMS) -> Price | None:
    """The price on those terms; with none asked for, the one that the record leads with."""
    current = [price for price in prices if price.role == "price"]
    # Where nothing is reduced, the list price is the price.
    prices = [price for price in prices if terms.former and price.role == "former"] or (
        current if not terms.former or terms.listed else []
    )
    if terms.currency:
        prices = [price for price in prices if not price.sign or terms.currency in currencies_of(price.sign)]
    prices = [price for price in prices if price.amount is not None] or prices
    if not terms.period:
        # An hourly rate beside a monthly one is the same price, metered.
        monthly = [price for price in prices if price.period == "month" and prices[0].period == "hour"]
        return next(iter(monthly or prices), None)
    stated = [price for price in prices if price.period == terms.period]
    if terms.billing:
        stated = [price for price in stated if price.billing == terms.billing]
    if stated:
        return min(stated, key=lambda price: price.billing not in ("", terms.billing or terms.period))
    # Nothing is nothing in any period, and a bare amount is taken for the usual one.
    usual = terms.period == "month" and not terms.billing
    return next((p for p in prices if not p.amount or (usual and not p.period and not p.metered)), None)


def _is_fixed(price: Price) -> bool:
    return bool(price.amount) and price.role == "price" and not price.metered


def comparable(records: Sequence[Record], terms: Terms) -> list[tuple[Record, Price]]:
    """Each record's price, to compare: the usual period where it has a choice, one currency, no rates for usage."""
    usual = terms
    if not terms.period:
        offered = [{price.period for price in record.prices if _is_fixed(price)} for record in records]
        periods = Counter(period for each in offered for period in sorted(each) if period)
        usual = replace(terms, period=max(periods, key=lambda period: (periods[period], period == "month"), default=""))
    # A plan that is sold only by the year still counts, unless the field names its period.
    chosen = [(record, pick(record.prices, usual) or pick(record.prices, terms)) for record in records]
    priced = [(record, price) for record, price in chosen if price and price.amount is not None]
    priced = [(record, price) for record, price in priced if not price.metered] or priced
    currencies = Counter(price.currency for _, price in priced if price.amount and price.sign).most_common(1)
    return [(r, p) for r, p in priced if not (p.amount and p.sign) or p.currency == currencies[0][0]]
