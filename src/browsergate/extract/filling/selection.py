"""Which series of a page a field asks for, by the words around each."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, replace
from operator import attrgetter

from browsergate.extract.filling.matching import all_concepts
from browsergate.extract.language.vocabulary import concepts, names_a_place, sequence
from browsergate.extract.sources.facts import Fact
from browsergate.extract.sources.records import STANDING, Record, Series
from browsergate.extract.sources.sheet import SHELL, Sheet
from browsergate.extract.target import Field

PLACES = frozenset({"region", "country", "city", "office"})
_SLIGHT = frozenset({"name", "available", "count", "total", "code", "organization", "page", "type", "option"})
_ONE_PLACE = re.compile(r"\b(?:location|venue|standort|ort|lieu)\b", re.IGNORECASE)
_AND = re.compile(r" (?:and|&) ")
_VAGUE = frozenset({"result", "entry", "record", "row", "product"})
_ELSEWHERE = frozenset({"related", "testimonial", "rival", "office", "addon"}) | STANDING
_TRUST = {"table": 1.0, "list": 0.98, "cards": 0.96, "markup": 0.9, "sentence": 0.85}


@dataclass(frozen=True, slots=True)
class Choice:
    records: list[Record]
    score: float
    build: str


def topic_of(field: Field) -> list[frozenset[str]]:
    """What a list is of, in each of the ways that the schema says it."""
    said = [field.terms - _VAGUE, field.described, field.items.described if field.items else frozenset()]
    if not field.terms - _VAGUE - _SLIGHT:
        said += [field.prompted, field.terms]
    return [terms - _SLIGHT for terms in said if terms - _SLIGHT]


def choose(field: Field, sheet: Sheet, every: Iterable[Series]) -> Choice | None:
    topics = topic_of(field)
    asked = frozenset().union(*topics[:2])
    of_places = bool(topics and topics[0] & PLACES) or ("region" in asked and "feature" not in asked)
    if of_places and sheet.editorial:
        return None
    rated = []
    for series in every:
        series = _by_column(series, topics)
        score, anchor = _relevance(series, topics, sheet, of_places)
        if score and not _elsewhere(series, asked):
            rated.append((score * _TRUST[series.kind], anchor, series))
    rated.sort(key=lambda entry: entry[2].start)
    if of_places:
        # Cards named for continents only group the lists inside them.
        inner = [series for _, _, series in rated if series.kind != "markup"]
        rated = [entry for entry in rated if not _only_groups(entry[2], inner)]
    if not rated:
        return None
    top, anchor, best = max(rated, key=lambda entry: round(entry[0], 2))
    records: list[Record] = []
    end = 0
    for score, other, series in rated:
        alike = series.kind == best.kind != "markup" and series.build == best.build
        apart = series.start >= end and (series.end <= best.start or series.start >= best.end)
        if series is best or (alike and apart and (other == anchor or (of_places and score > 0.75 * top))):
            marks = asked & STANDING - _own_labels(series)
            records += [record for record in series.records if marks <= record.standing <= asked]
            end = series.end
    return Choice(records, top, f"{best.kind} {best.build}") if records else None


def _own_labels(series: Series) -> frozenset[str]:
    return all_concepts([series.label, *series.headings[-1:]])


def _elsewhere(series: Series, asked: frozenset[str]) -> bool:
    """True for a list of what is planned, withdrawn or someone else's, unless that is what was asked for."""
    if "no" in concepts(series.label):
        return True
    labels = [concepts(text) for text in (series.label, *series.headings[-2:])]
    for at, text in enumerate((series.label, *series.headings[-2:])):
        # "Current and upcoming regions" heads both kinds, and each item then says which it is.
        first, *rest = _AND.split(text)
        if rest and series.kind != "sentence" and not concepts(first) & _ELSEWHERE:
            labels[at] = concepts(first)
    return bool(frozenset().union(*labels) & _ELSEWHERE - asked)


def _by_column(series: Series, topics: list[frozenset[str]]) -> Series:
    """The series named by the column that the field asks for, if that is not its first."""
    first = series.records[0]
    if not topics or series.kind not in ("table", "markup") or series.build.startswith("columns"):
        return series
    columns = [*filter(None, [first.name]), *first.cells]
    # A region may go by its city, as in a table of continents and cities.
    by_city = topics[0] == {"region"} and not concepts(columns[0].label if columns else "") & {"name", "code"}
    wanted = [topics[0], *([frozenset({"city"})] if by_city else [])]
    label = next((c.label for topic in wanted for c in columns if concepts(c.label) - {"name"} == topic), None)
    if label is None or (first.name and label == first.name.label):
        return series

    def renamed(record: Record) -> Record:
        name: Fact | None = next((cell for cell in record.cells if cell.label == label), None)
        return replace(record, name=name, cells=[*filter(None, [record.name]), *record.cells])

    return replace(series, records=[renamed(record) for record in series.records])


def _relevance(series: Series, topics: list[frozenset[str]], sheet: Sheet, of_places: bool) -> tuple[float, str]:
    """How surely the series is the one meant, and the words that say so."""
    name = series.records[0].name
    column = name.label if name and series.kind == "table" else ""
    places = [(column, 1.0), (series.caption, 0.95)]
    places += [(text, 0.95 if not up else 0.75) for up, text in enumerate(reversed(series.headings))]
    score, anchor = max(((_names(text, topics) * near, text) for text, near in places), key=lambda pair: pair[0])
    if series.kind == "sentence" and anchor != series.caption and series.caption and not of_places:
        return 0.0, ""
    if series.build.startswith("columns") and anchor != column and not of_places:
        return 0.0, ""
    if not of_places:
        # The page's own title is over everything on it.
        return (score * 0.6 if anchor == sheet.source.title else score), anchor
    direct = anchor in (column, series.caption, *series.headings[-1:])
    of_regions = any("region" in topic for topic in topics)
    return _as_places(series, sheet, score, anchor, direct=direct, of_regions=of_regions), anchor


def _as_places(series: Series, sheet: Sheet, score: float, anchor: str, *, direct: bool, of_regions: bool) -> float:
    """Places are named everywhere, in addresses, stories and menus, so both words and items must agree."""
    names = [record.name.text for record in series.records[:40] if record.name]
    share = sum(map(names_a_place, names)) / max(len(names), 1)
    said = sequence(anchor)
    # "Location: Boston, Lincs" is one place, and "Choose your region" switches the site's language.
    menu = "action" in said and all(line.setting.control for record in series.records for line in record.lines)
    if menu or (_ONE_PLACE.search(anchor) and series.kind != "table"):
        return 0.0
    if share < 0.4:
        # Unknown names count only directly under words that announce them, and lose to any list of known places.
        announces = anchor.endswith(":") or bool(PLACES.intersection(said[:1] + said[-1:]))
        marked_up = series.build == "li" or series.build.startswith("rows") or series.kind in ("sentence", "cards")
        listed = marked_up or (series.kind == "markup" and len(sheet.outline.lines) < SHELL) or "region" in sheet.topics
        short = all(len(text.split()) <= 4 and not concepts(text) & {"action", "price"} for text in names)
        turned = series.build.startswith("columns")
        return 0.55 * score if announces and direct and listed and short and not turned and len(names) > 1 else 0.0
    caption = concepts(series.caption)
    if series.kind == "sentence" and len(caption) > 3 and not caption & (PLACES | {"hosted"}):
        return 0.0
    around = all_concepts(text for text in series.headings if len(text.split()) < 9) | sheet.topics
    hinted = "hosted" in caption or bool(around & {"region", "hosted"})
    hinted |= series.kind != "sentence" and "infrastructure" in around | caption
    return max(score, 0.7 * (hinted and of_regions)) * (0.9 + 0.1 * share)


def _names(text: str, topics: list[frozenset[str]]) -> float:
    said = concepts(text) - _SLIGHT
    best = 0.0
    for rank, topic in enumerate(topics):
        shared = len(topic & said)
        if shared and (
            topic <= said or (said <= topic and (rank or len(topic) < 3 or shared > 1)) or topic & said & PLACES
        ):
            best = max(best, (0.7 + 0.3 * shared / len(topic | said)) * (0.9 if rank else 1.0))
    return best


def _only_groups(series: Series, others: list[Series]) -> bool:
    if series.kind not in ("cards", "list"):
        return False
    start = attrgetter("start")
    inside = others[bisect_left(others, series.start, key=start) : bisect_left(others, series.end, key=start)]
    inside = [other for other in inside if other.end - other.start < series.end - series.start]
    listed = [other for other in inside if other.build in ("li", "a", "span") or len(other.records) > 2]
    return 2 * len(listed) >= len(series.records)
