"""Checks a value that a model or an agent claims: its quote must stand on the page, and must state the value."""

import re
from decimal import Decimal

from browsergate.extract.candidates import Found, Items, Leaf, Members
from browsergate.extract.fields import truth
from browsergate.extract.language import CURRENCY_SIGN, concepts, currencies_of, numbers_in
from browsergate.extract.language.dates import date_in
from browsergate.extract.language.vocabulary import fold
from browsergate.extract.merging import SURE
from browsergate.extract.page import Source
from browsergate.extract.schema import MAX_DEPTH
from browsergate.extract.target import Field

_MAX_QUOTE = 4_000
_IGNORED = re.compile(r"[\s*_`#>|~\\\[\]•]")
_LINK_TARGET = re.compile(r"(?<=\])\([^()\s]*\)")
_BULLET = re.compile(r"^\s*(?:[-+]|\d+\.) |^[-:| ]+$", re.MULTILINE)
# Values that schemas spell their own way ("monthly" for "/mo"), and so are compared by meaning.
_BY_MEANING = frozenset({"hour", "day", "week", "month", "year", "once", "instock", "soldout", "custom", "seat"})
# "$49" is not a quote of "$499", nor of "$49.99".
_INSIDE_A_WORD = re.compile(r"(?<=[A-Za-z0-9])[A-Za-z0-9]|(?<=\d)[.,]\d|(?<=\d[.,])\d")
_PLAIN = str.maketrans("’‘“”–—", "''\"\"--")


def checked_claim(value: object, field: Field, name: str, source: Source, quote: str) -> Found | None:
    """The value with its evidence, or None if it does not fit the field or the page does not bear it out."""
    shown = _locate(quote, source.text) if len(quote) <= _MAX_QUOTE else None
    found = _supported(value, field, name, source, shown, 0) if shown else None
    return found if found and field.fits(value) else None


def _supported(value: object, field: Field | None, name: str, source: Source, quote: str, depth: int) -> Found | None:
    """The value as a tree, if the quote supports every leaf of it."""
    if not isinstance(value, list | dict):
        if isinstance(value, str | int | float | None) and _supports(quote, value, field, name, source.decimal_comma):
            return Leaf(value, source, quote, quote, SURE)
        return None
    parts: dict[str, Found] = {}
    for key, part in value.items() if isinstance(value, dict) else enumerate(value):
        inner = field and (field.properties.get(str(key)) if field.properties else field.items)
        if field and field.properties and not inner:
            return None
        found = depth < MAX_DEPTH and _supported(
            part, inner, key if isinstance(key, str) else name, source, quote, depth + 1
        )
        if not found:
            return None
        parts[str(key)] = found
    if not parts:
        return None
    return Members(source, SURE, parts, True) if isinstance(value, dict) else Items(list(parts.values()), source, SURE)


def _locate(quote: str, text: str) -> str | None:
    """The part of the text that a quote repeats, white space and Markdown marks aside."""
    wanted = _IGNORED.sub("", _BULLET.sub("", _LINK_TARGET.sub("", quote))).translate(_PLAIN)
    kept = [at for at, character in enumerate(_IGNORED.sub(" ", text)) if character != " "]
    for match in re.finditer(f"(?={re.escape(wanted)})", _IGNORED.sub("", text).translate(_PLAIN)) if wanted else ():
        start, end = kept[match.start()], kept[match.start() + len(wanted) - 1] + 1
        if not (_INSIDE_A_WORD.match(text, start) or _INSIDE_A_WORD.match(text, end)):
            return text[start:end]
    return None


def _supports(quote: str, value: object, field: Field | None, name: str, decimal_comma: bool) -> bool:
    """Whether a quote states a value that a model claims it does."""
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
