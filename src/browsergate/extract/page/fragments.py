"""Joins a price that is drawn in pieces: "$", "29", raised cents, "/mo"."""

import re

from browsergate.extract.language.numbers import CURRENCY_SIGN

_SIGN = f"(?:{CURRENCY_SIGN.pattern})"
_BARE_SIGN = re.compile(_SIGN)
_BARE_NUMBER = re.compile(r"\d(?:[\d.,]*\d)?")
_ENDS_IN_POINT = re.compile(rf"{_SIGN} ?\d[\d.,]*[.,]$")
_ENDS_IN_AMOUNT = re.compile(rf"(?:{_SIGN} ?\d[\d.,]*|\d ?{_SIGN})$")
_ENDS_IN_WHOLE = re.compile(rf"(?:^|{_SIGN} ?)\d+(?:[.,]\d{{3}})*[.,]?$")
_DECIMALS = re.compile(rf"[.,]\d\d(?: ?{_SIGN})?(?: ?/.{{1,30}})?")


def cents(before: str, raised: str) -> str | None:
    """What raised digits add to the amount before them, or None when they are not its cents."""
    if not (re.fullmatch(r"\d\d", raised) and _ENDS_IN_WHOLE.search(before)):
        return None
    return raised if before[-1] in ".," else ("," if "." in before[-4:] else ".") + raised


def joint(before: str, after: str) -> str | None:
    """What goes between two fragments of one price, or None when they are not that."""
    if len(before) > 40 or not (before[-1].isdigit() or after[0] == "/" or after[0].isdigit()):
        return None
    if (_DECIMALS.fullmatch(after) and _ENDS_IN_WHOLE.search(before)) or (
        _ENDS_IN_POINT.search(before) and cents(before, after)
    ):
        return ""
    if after[0].isdigit() and _BARE_SIGN.fullmatch(before):
        return " " if before[-1].isalpha() else ""
    if (
        _BARE_NUMBER.fullmatch(before)
        and (sign := _BARE_SIGN.match(after))
        and after[sign.end() :][:1] in ("", "/", " ")
    ):
        return " "
    return "" if after[0] == "/" and _ENDS_IN_AMOUNT.search(before) else None
