"""Whether a CSS condition holds on a desktop screen. None means that only a browser can tell."""

import operator
import re
from functools import lru_cache

from browsergate.content.patterns import lazy_compile

_SCREEN = {"width": 1280, "height": 720}
_EM = 16
_MAX_LENGTH = 500
_SIZE = lazy_compile(r"\((?:(min|max)-)?(?:device-)?(width|height)(:|[<>]=?)(\d{1,6}(?:\.\d{1,6})?)(px|r?em|)\)")
_COMPARE = {
    "min": operator.ge,
    "max": operator.le,
    ":": operator.eq,
    ">=": operator.ge,
    "<=": operator.le,
    ">": operator.gt,
    "<": operator.lt,
}
_KNOWN = {
    **dict.fromkeys(("", "all", "screen", "(hover:hover)", "(pointer:fine)", "(orientation:landscape)"), True),
    **dict.fromkeys(("print", "speech", "(hover:none)", "(pointer:coarse)", "(orientation:portrait)"), False),
    "(prefers-color-scheme:light)": True,
    "(prefers-color-scheme:dark)": False,
    "(scripting:none)": False,
}


def at_rule_holds(prelude: str) -> bool | None:
    """Whether the style rules inside an at-rule apply."""
    prelude = prelude.lower()
    if prelude.startswith("@media"):
        return media_holds(prelude.removeprefix("@media"))
    if prelude.startswith("@supports"):
        return None if "not" in prelude else True
    if prelude.startswith(("@container", "@scope")):
        return None
    return prelude.startswith("@layer")


def media_holds(queries: str) -> bool | None:
    return _any_query_holds(queries) if len(queries) <= _MAX_LENGTH else None


def all_hold(verdicts: list[bool | None]) -> bool | None:
    return False if False in verdicts else None if None in verdicts else True


@lru_cache(maxsize=1_024)
def _any_query_holds(queries: str) -> bool | None:
    verdicts = [_query_holds(query.strip()) for query in queries.lower().split(",")]
    return True if True in verdicts else None if None in verdicts else False


def _query_holds(query: str) -> bool | None:
    terms = re.split(r"\band\b", query.removeprefix("only").removeprefix("not"))
    holds = all_hold([_term_holds("".join(term.split())) for term in terms])
    return not holds if holds is not None and query.startswith("not") else holds


def _term_holds(term: str) -> bool | None:
    if size := _SIZE.fullmatch(term):
        pixels = float(size[4]) * (_EM if size[5].endswith("em") else 1)
        return bool(_COMPARE[size[1] or size[3]](_SCREEN[size[2]], pixels))
    return _KNOWN.get(term)
