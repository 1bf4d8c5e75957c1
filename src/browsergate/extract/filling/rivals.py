"""Whether a price list is the vendor's own."""

import re

from browsergate.extract.language.vocabulary import concepts, sequence, words
from browsergate.extract.sources.facts import Fact
from browsergate.extract.sources.records import Series
from browsergate.extract.sources.sheet import Sheet

_RANK = re.compile(r"#?\d\d?[.)] ")


def is_anothers(series: Series, names: list[Fact], sheet: Sheet) -> bool:
    ranked = any(map(_RANK.match, series.headings)) or all(_RANK.match(name.text) for name in names)
    if ranked and not sheet.genre.topics & {"price", "plan"}:
        return not all(_names_the_owner(name.text, sheet) for name in names) and not _is_a_chapter(series)
    return _are_companies(names, sheet) or (sheet.genre.compares and not _is_claimed(series, names, sheet))


def _is_a_chapter(series: Series) -> bool:
    """True under "3. Pricing", as opposed to "3. Acme" in a ranking."""
    return any(_RANK.match(heading) and concepts(heading) & {"price", "plan"} for heading in series.headings)


def _are_companies(names: list[Fact], sheet: Sheet) -> bool:
    """True when the rows are companies, of which this site's is one."""
    if concepts(names[0].label) & {"organization", "tool"} or any("rival" in concepts(name.text) for name in names):
        return True
    ours = [name.text for name in names if _names_the_owner(name.text, sheet)]
    return len(names) > 1 and len(ours) == 1 and "".join(words(ours[0])) in sheet.owners


def _is_claimed(series: Series, names: list[Fact], sheet: Sheet) -> bool:
    """On a page that compares, a list is the vendor's if it bears the vendor's name, or can be bought there."""
    if all(_names_the_owner(name.text, sheet) for name in names):
        return True
    contenders = {word for word in sequence(sheet.source.title) if not _names_the_owner(word, sheet)}
    contenders -= {"price", "plan", "action"}
    for text in (series.label, *reversed(series.headings)):
        if text != sheet.source.title and (_names_the_owner(text, sheet) or "our" in words(text)):
            return not concepts(text) & contenders
        if text != sheet.source.title and concepts(text) & contenders:
            return False
    buttons = [
        any(line.style.control and concepts(line.live) & {"action", "buy", "trial"} for line in record.lines)
        for record in series.records
    ]
    return len(buttons) > 1 and all(buttons)


def _names_the_owner(text: str, sheet: Sheet) -> bool:
    said = words(text[:200])
    return any("".join(said[at : at + length]) in sheet.owners for at in range(len(said)) for length in (1, 2, 3))
