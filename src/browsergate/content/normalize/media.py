"""Whether a CSS condition holds on a desktop screen. None means that only a browser can tell."""

import operator
import re

_WIDTH = 1280
_EM = 16
_FEATURE = re.compile(r"\(\s*(?:(min|max)-width\s*:|width\s*([<>]=?))\s*(\d{1,6}(?:\.\d{1,6})?)(px|r?em)\s*\)")
_COMPARE = {
    "min": operator.ge,
    "max": operator.le,
    ">=": operator.ge,
    "<=": operator.le,
    ">": operator.gt,
    "<": operator.lt,
}
_TYPES = {"all": True, "screen": True, "print": False, "speech": False}


def at_rule_holds(prelude: str) -> bool | None:
    prelude = prelude.strip().lower()
    return media_holds(prelude.removeprefix("@media")) if prelude.startswith("@media") else None


def media_holds(queries: str) -> bool | None:
    verdicts = [
        all_hold([_term_holds(term) for term in re.split(r"\band\b", query)])
        for query in queries[:500].lower().split(",")
    ]
    return True if True in verdicts else None if None in verdicts else False


def all_hold(verdicts: list[bool | None]) -> bool | None:
    return False if False in verdicts else None if None in verdicts else True


def _term_holds(term: str) -> bool | None:
    term = term.strip().removeprefix("only").strip()
    if width := _FEATURE.fullmatch(term):
        return bool(_COMPARE[width[1] or width[2]](_WIDTH, float(width[3]) * (1 if width[4] == "px" else _EM)))
    return _TYPES.get(term)
