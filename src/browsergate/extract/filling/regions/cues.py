"""Whether the words around a list say that a service is to be had in those places."""

import re

from browsergate.extract.filling.matching import all_concepts
from browsergate.extract.filling.selection import (
    PLACES,
    column_of,
)
from browsergate.extract.language.places import is_only_a_place, kind_of_place, names_a_place
from browsergate.extract.language.vocabulary import concepts, sequence, words
from browsergate.extract.sources.genre import Genre
from browsergate.extract.sources.records import Series
from browsergate.extract.sources.sheet import SHELL, Sheet
from browsergate.extract.target import Field

HOSTING = frozenset({"region", "hosted"})
STAFF = frozenset({"team", "employee"})
_SUGGESTIVE = frozenset({"infrastructure", "availability"})
_PREMISES = frozenset({"office", "store", "branch", "shop", "location", "standorte"})
_ONE_PLACE = re.compile(r"\b(?:location|venue|standort|ort|lieu)\b", re.IGNORECASE)
_SERVED = re.compile(r"support|availab|\bserve|operat|\bcover", re.IGNORECASE)
_OFFERED = re.compile(r"\b(?:[Aa]vailable|[Oo]ffered|[Ss]old|[Hh]osted|operates?)(?: [\w-]+){0,4} (?:in|across)\b")
_OFFERED_IN = re.compile(rf"{_OFFERED.pattern}(?: the)?[ :]*(?:only)?$")
_HAS = re.compile(rf"{_SERVED.pattern}|\b(?:choose|pick|select|live|run|host|offer|accept|use|options?)", re.IGNORECASE)
_WHERE = re.compile(r"Where .{0,40}\b(?:available|host|hosted|stored|operate|run|deploy)\b")
_VENDORS = re.compile(rf"{_SERVED.pattern}|host|deploy|data|cloud|edge|region", re.IGNORECASE)


def may_list(field: Field, genre: Genre) -> bool:
    """Articles name any place. Pages about the company name its offices, which only some fields ask for."""
    premises = _PREMISES.intersection(words(field.name)) and not _VENDORS.search(field.query)
    return not genre.editorial and bool(premises or not (genre.careers or "contact" in genre.topics))


def speaks_of_places(sheet: Sheet) -> bool:
    """Most pages do not, and their lists need not be worked out."""
    cues = PLACES | HOSTING | _SUGGESTIVE
    texts = (line.live for line in sheet.outline.lines if not line.style.chrome)
    cued = (concepts(text) & cues or _OFFERED.search(text) or _WHERE.match(text) for text in texts)
    return bool(sheet.genre.topics & cues) or any(cued)


def as_places(series: Series, sheet: Sheet, score: float, anchor: str, kinds: frozenset[str]) -> float:
    """How surely the series lists such places. `score` and `anchor` are what the words around it say."""
    hint = _hint(series, sheet)
    if not (score or hint) or _is_something_else(series, sheet, anchor):
        return 0.0
    names = [record.name.text for record in series.records[:40] if record.name]
    direct = bool(score) and anchor in (column_of(series), series.caption, *series.headings[-1:])
    # The farther the words, the plainer the items must be.
    share = sum(map(names_a_place if direct and len(names) > 1 else is_only_a_place, names)) / max(len(names), 1)
    # Under a continent, proper names are places even if they are not known.
    grouped = score and any(kind_of_place(text) == "area" for text in (series.label, *series.headings[-1:]))
    if grouped and series.kind == "list" and all(name.istitle() and _could_be_a_place(name) for name in names):
        share = 1.0
    if share < (0.4 if direct else 0.5 if score else 0.6):
        return 0.55 * score if direct and _is_announced(series, names, anchor, sheet) else 0.0
    countries = 2 * sum(kind_of_place(name) == "country" for name in names) > len(names)
    fits = "region" in kinds or ("country" in kinds and countries)
    # One place in a sentence may be only an example of a list elsewhere.
    whole = 0.85 if series.kind == "sentence" and len(names) == 1 else 1.0
    return max(score, hint * fits) * (0.9 + 0.1 * share) * whole


def _hint(series: Series, sheet: Sheet) -> float:
    """How far the page says that a service is to be had in what follows, without calling them regions."""
    caption, topics = concepts(series.caption), sheet.genre.topics
    around = all_concepts(text for text in series.headings if len(text.split()) < 9) | topics
    brief = all_concepts(text for text in (series.caption, *series.headings) if len(text.split()) < 5) | topics
    near = (series.caption, *series.headings[-1:])
    suggested = series.kind != "sentence" and brief & _SUGGESTIVE
    if "hosted" in caption or around & HOSTING or suggested or any(map(_WHERE.match, near)):
        return 0.7
    served = any("country" in concepts(text) and _SERVED.search(text) for text in near)
    return 0.6 if served or _offers_in(series.caption) else 0.0


def _offers_in(caption: str) -> bool:
    return bool(_OFFERED_IN.search(caption[-120:])) and "shipping" not in concepts(caption)


def _is_something_else(series: Series, sheet: Sheet, anchor: str) -> bool:
    if sheet.genre.shop and not _SERVED.search(anchor):
        return True
    # "Choose your region" switches the site's language, unless it is part of an order.
    lines = [line for record in series.records[:40] for line in record.lines[:1]]
    if lines and lines[0].tag == "select":
        return not sheet.genre.topics & {"price", "plan", "region"}
    if "action" in concepts(anchor) and all(line.style.control for line in lines):
        return True
    # "Location: Boston, Lincs" is one place.
    if _ONE_PLACE.search(anchor) and series.kind != "table":
        return True
    return series.kind == "sentence" and not _says_it_runs_in(series.caption)


def _says_it_runs_in(caption: str) -> bool:
    """Whether the words around some places say that the service is there. Any other words may say anything."""
    said = concepts(caption)
    if said & STAFF and "your" not in words(caption) and not said & PLACES:
        return False
    short = len(said) <= 4 and (not said or caption.endswith("?") or bool(_HAS.search(caption)))
    return short or " also " in caption or bool(said & (PLACES | {"hosted"})) or _offers_in(caption)


def _is_announced(series: Series, names: list[str], anchor: str, sheet: Sheet) -> bool:
    """Unknown names count only directly under words that announce them, and lose to any list of known places."""
    said = sequence(anchor)
    announces = anchor.endswith(":") or (len(said) < 5 and bool(PLACES.intersection(said[:1] + said[-1:])))
    marked_up = series.build == "li" or series.build.startswith("rows") or series.kind in ("sentence", "cards")
    in_a_shell = series.kind == "markup" and len(sheet.outline.lines) < SHELL
    listed = (marked_up or in_a_shell or "region" in sheet.genre.topics) and not series.build.startswith("columns")
    return announces and listed and len(names) > 1 and all(map(_could_be_a_place, names))


def _could_be_a_place(name: str) -> bool:
    return len(name.split()) <= 4 and name[:1].isalnum() and not concepts(name) & {"action", "price"}
