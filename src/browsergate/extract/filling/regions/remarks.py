"""A place that a sentence names alone."""

import re
from collections.abc import Iterator

from browsergate.extract.filling.matching import all_concepts
from browsergate.extract.filling.regions.cues import HOSTING, STAFF
from browsergate.extract.language.places import names_a_place
from browsergate.extract.language.vocabulary import concepts
from browsergate.extract.sources.enumerations import SENTENCE, names_in
from browsergate.extract.sources.records import Record, Series, name_fact
from browsergate.extract.sources.sheet import Sheet

_INTRODUCED = re.compile(r"(?:\bin|:|\bis|\bfrom) (?:the )?((?:[A-ZÀ-Ý][\w.-]*,? ?){1,4}(?:\([^()]{1,30}\))?)")
_NOT_HOSTING = STAFF | {"office", "headquarters", "no", "rival"}


def lone_places(sheet: Sheet) -> Iterator[Series]:
    """Sentences such as "We also have a region in Mumbai", in a part of the site that is about regions."""
    about = bool(sheet.genre.topics & {"region", "infrastructure"})
    for line in sheet.outline.lines:
        if line.style.chrome or line.style.quoted or not (about or all_concepts(line.headings[-1:]) & HOSTING):
            continue
        for sentence in SENTENCE.split(line.live[:2_000]):
            if place := _lone_place(sentence):
                caption, records = sentence.replace(place, ""), [Record(name_fact(line, place))]
                yield Series("sentence", records, caption, line.headings, line.index, line.index + 1)


def _lone_place(sentence: str) -> str:
    found = [match[1].strip(" .,") for match in _INTRODUCED.finditer(sentence)]
    if len(found) != 1 or not names_a_place(found[0]) or len(names_in(found[0])) != 1:
        return ""
    rest = sentence.replace(found[0], "")
    others = any(map(names_a_place, re.findall(r"[A-ZÀ-Ý]\w+", rest)))
    cued = concepts(rest) & HOSTING or " also " in rest
    return found[0] if cued and not others and not concepts(rest) & _NOT_HOSTING else ""
