"""Whether a quote says what someone claims that it says."""

import re
from decimal import Decimal

from browsergate.extract.fields.values import truth
from browsergate.extract.language.dates import date_in
from browsergate.extract.language.numbers import CURRENCY_SIGN, currencies_of, numbers_in
from browsergate.extract.language.vocabulary import concepts, fold
from browsergate.extract.target import Field

# Values that schemas spell their own way ("monthly" for "/mo"), and so are compared by meaning.
_BY_MEANING = frozenset({"hour", "day", "week", "month", "year", "once", "instock", "soldout", "custom", "seat"})


def supports(quote: str, value: object, field: Field | None, name: str, decimal_comma: bool) -> bool:
    said = concepts(quote)
    if value is None:
        return "custom" in said
    if isinstance(value, bool):
        return _supports_answer(quote, value, field.said if field else concepts(name))
    if isinstance(value, int | float):
        amount = Decimal(str(value))
        if not amount.is_finite():
            return False
        return any(number.value == amount for number in numbers_in(quote, decimal_comma)) or (
            amount == 0 and "free" in said
        )
    if not isinstance(value, str) or not value.strip():
        return False
    if re.search(rf"(?<![a-z0-9])(?<!\d[.,]){re.escape(_plain(value))}(?![a-z0-9]|[.,]\d)", _plain(quote)):
        return True
    if (found := date_in(quote)) and found[0].isoformat() == value:
        return True
    if any(value in currencies_of(sign) for sign in CURRENCY_SIGN.findall(quote)):
        return True
    meant = concepts(value)
    listed = field is not None and "enum" in field.shape
    return (
        bool(meant) and (listed or meant <= _BY_MEANING) and meant <= said | ({"instock"} if "buy" in said else set())
    )


def _supports_answer(quote: str, value: bool, about: frozenset[str]) -> bool:
    """The quote must be on the subject, and deny it exactly when the value is false."""
    said = concepts(quote)
    if about & {"instock", "availability", "available"} and (state := said & {"instock", "buy", "soldout"}):
        return value != ("soldout" in state)
    if not about & said:
        return False
    clauses = [clause for clause in re.split(r"[.,;!] ", quote) if about & concepts(clause)] or [quote]
    denied = any(concepts(clause) & {"no", "retired", "upcoming"} for clause in clauses)
    return value != (denied or any(truth(mark) is False for mark in (quote[0], quote[-1])))


def _plain(text: str) -> str:
    return " ".join(fold(text).replace("’", "'").split())
