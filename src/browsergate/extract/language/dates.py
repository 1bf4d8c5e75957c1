"""Dates as pages write them."""

import re
from datetime import date

from browsergate.extract.language.vocabulary import MONTHS, fold

_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th|er|\.)?"
_MONTH = r"(?P<month>[^\W\d]{3,10})\.?"
_YEAR = r"(?P<year>\d{4})(?!\d)"
_FORMS = [
    re.compile(form)
    for form in (
        rf"\b{_YEAR}[-/年](?P<month>\d\d?)[-/月](?P<day>\d\d?)(?!\d)",
        rf"\b{_DAY}(?: ?[-–] ?(?P<last>\d\d?)\.?)?(?: of| de)? {_MONTH},?(?: de)? {_YEAR}",
        rf"\b{_MONTH} {_DAY}(?: ?[-–] ?(?P<last>\d\d?))?,? {_YEAR}",
        rf"\b(?P<day>\d\d?)\.(?P<month>\d\d?)\.{_YEAR}",
        rf"\b(?P<day>\d\d?)(?P<slash>[/-])(?P<month>\d\d?)[/-]{_YEAR}",
    )
]
TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?")


def date_in(text: str, last: bool = False) -> tuple[date, str] | None:
    """The first date of a text, and how it is written. `03/04/2026` is none: it could be either of two.

    `last` asks for the day on which a range such as "12-14 June 2026" ends; a single date then gives none.
    """
    for form in _FORMS:
        for match in form.finditer(text):
            if not (written := match.groupdict().get("last" if last else "day")):
                continue
            day, name = int(written), match["month"]
            month = int(name) if name.isdecimal() else MONTHS.get(fold(name), 0)
            if "slash" in form.groupindex and day != month:
                if max(day, month) <= 12:
                    continue
                day, month = max(day, month), min(day, month)
            try:
                return date(int(match["year"]), month, day), match[0]
            except ValueError:
                continue
    return None
