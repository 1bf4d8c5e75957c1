"""Whether a CSS condition holds on a desktop screen. None means that only a browser can tell."""

import operator
import re
from functools import lru_cache

from browsergate.content.css.values import SCREEN, pixels
from browsergate.content.patterns import lazy_compile

_MAX_LENGTH = 500
_SIZE = lazy_compile(r"\((?:(min|max)-)?(?:device-)?(width|height)(:|[<>]=?)([\w.]+)\)")
_RANGE = lazy_compile(r"\(([\w.]+)([<>])(=?)(width|height)([<>]=?[\w.]+)?\)")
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
    **dict.fromkeys(("(prefers-color-scheme:light)", "(prefers-reduced-motion:no-preference)"), True),
    **dict.fromkeys(("(prefers-color-scheme:dark)", "(prefers-reduced-motion:reduce)", "(scripting:none)"), False),
}


def at_rule_holds(prelude: str) -> bool | None:
    """Whether the style rules inside an at-rule apply."""
    prelude = prelude.lower()
    if prelude.startswith("@media"):
        return media_holds(prelude.removeprefix("@media"))
    if prelude.startswith("@supports"):
        return None if "not" in prelude else True
    if prelude.startswith(("@container", "@scope")):
        # A scope with a root and no limit is the same as nesting.
        return (prelude.startswith("@scope") and prelude.count("(") == 1 and "to" not in prelude.split()) or None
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
    if bounds := _RANGE.fullmatch(term):
        limit, sign, or_equal, name, other = bounds.groups()
        terms = [f"({name}{'>' if sign == '<' else '<'}{or_equal}{limit})", f"({name}{other})" if other else ""]
        return all_hold([_term_holds(each) for each in terms])
    if (size := _SIZE.fullmatch(term)) and (length := pixels(size[4])) is not None:
        return bool(_COMPARE[size[1] or size[3]](SCREEN[size[2]], length))
    return _KNOWN.get(term)
