"""Evidence for values: cuts short quotes from a page's text, and checks the quotes that a model gives."""

import re
from decimal import Decimal

from browsergate.extract.candidates import Leaf
from browsergate.extract.fields.values import truth
from browsergate.extract.language.dates import date_in
from browsergate.extract.language.numbers import CURRENCY_SIGN, currencies_of, numbers_in
from browsergate.extract.language.vocabulary import concepts, fold
from browsergate.extract.target import Field

MARKUP_HEADING = "\n\n[markup]\n"
_QUOTE_LENGTH = 160
_UNQUOTED = frozenset("*_`#>|~\\[]•")
_LINK_TARGET = re.compile(r"(?<=\])\([^()\s]*\)")
_BULLET = re.compile(r"^\s*(?:[-+]|\d+\.) |^[-:| ]+$", re.MULTILINE)
# Values that schemas spell their own way ("monthly" for "/mo"), and so are compared by meaning.
_BY_MEANING = frozenset({"hour", "day", "week", "month", "year", "once", "instock", "soldout", "custom", "seat"})
_PLAIN = str.maketrans("’‘“”–—", "''\"\"--")


def quote_for(leaf: Leaf) -> tuple[str, int]:
    """The quote, and where it starts in the page's text; -1 if it is not there. Markup is quoted where it shows."""
    if leaf.markup and (shown := _shown(leaf)):
        return shown, leaf.source.text.find(shown)
    quote = _around(leaf.quote, leaf.written)
    return quote, -1 if leaf.markup else leaf.source.text.find(quote, max(leaf.offset, 0))


def _shown(leaf: Leaf) -> str | None:
    text = leaf.source.text
    if isinstance(leaf.value, bool) or leaf.value is None:
        return None
    if re.fullmatch(r"[\d.,]+", leaf.written) and "price" in leaf.quote.lower():
        amounts = {number.value for number in numbers_in(leaf.written)} | {_decimal(leaf.written)}
        for line in text.split("\n"):
            for number in numbers_in(line[:300]):
                if number.sign and number.value in amounts:
                    return _around(line, line[number.start : number.end])
    # A short value could stand anywhere by chance.
    elif len(leaf.written) > 3 and (match := re.search(rf"(?<!\w){re.escape(leaf.written)}(?!\w)", text)):
        end = text.find("\n", match.end())
        return _around(text[text.rfind("\n", 0, match.start()) + 1 : end if end >= 0 else None], leaf.written)
    return None


def _decimal(text: str) -> Decimal | None:
    return Decimal(text) if re.fullmatch(r"\d+(?:\.\d+)?", text) else None


def _around(quote: str, written: str) -> str:
    at = quote.find(written)
    if len(quote) <= _QUOTE_LENGTH or (at < 0 and len(quote) <= 3 * _QUOTE_LENGTH):
        return quote
    margin = max((_QUOTE_LENGTH - len(written)) // 2, 20)
    start, end = max(at - margin, 0), max(at, 0) + len(written) + margin
    if start and (space := quote.find(" ", start, at)) >= 0:
        start = space + 1
    if end < len(quote) and (space := quote.rfind(" ", max(at, 0) + len(written), end)) >= 0:
        end = space
    return quote[start:end]


def locate(quote: str, text: str) -> str | None:
    """The part of the text that a quote repeats, whitespace and Markdown marks aside."""
    bare = _BULLET.sub("", _LINK_TARGET.sub("", quote)).translate(_PLAIN)
    wanted = "".join(character for character in bare if _counts(character))
    kept = [at for at, character in enumerate(text) if _counts(character)]
    plain = text.translate(_PLAIN)
    haystack = "".join(plain[at] for at in kept)
    at = haystack.find(wanted) if wanted else -1
    while at >= 0:
        start, end = kept[at], kept[at + len(wanted) - 1] + 1
        # "$49" is not a quote of "$499".
        if not (_splits(text, start) or _splits(text, end)):
            return text[start:end]
        at = haystack.find(wanted, at + 1)
    return None


def _counts(character: str) -> bool:
    return not character.isspace() and character not in _UNQUOTED


def _splits(text: str, at: int) -> bool:
    before, after = text[max(at - 2, 0) : at], text[at : at + 2]
    pair = before[-1:] + after[:1]
    if len(pair) == 2 and pair.isascii() and pair.isalnum():
        return True
    return bool(re.fullmatch(r"\d[.,]\d", before[-1:] + after) or re.fullmatch(r"\d[.,]\d", before + after[:1]))


def supports(quote: str, value: object, field: Field | None, name: str, decimal_comma: bool) -> bool:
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
