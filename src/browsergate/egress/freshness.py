"""How long a response says that it may be used again, by its Cache-Control, Age and Expires headers."""

import re
from collections.abc import Mapping

# No cache here keeps a response for longer, whatever it says.
MAX_CACHE_SECONDS = 600
_MAX_AGE = re.compile(r"\bmax-age=(\d{1,12})")
_NOT_REUSABLE = re.compile(r"\bno-(?:store|cache)\b")


def stated_lifetime(headers: Mapping[str, str]) -> int | None:
    """The seconds that it has left, or None if it does not say. Names are looked up in lower case.

    An Expires header alone counts as none left, since it is nearly always there to forbid caching.
    """
    control = headers.get("cache-control", "").lower()
    if _NOT_REUSABLE.search(control):
        return 0
    if not (stated := _MAX_AGE.search(control)):
        return 0 if "expires" in headers else None
    age = re.match(r"\d{1,12}", headers.get("age", ""))
    return max(0, int(stated[1]) - (int(age[0]) if age else 0))
