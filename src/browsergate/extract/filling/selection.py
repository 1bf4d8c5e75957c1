"""Which series of a page a field asks for, by the words around each."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from browsergate.extract.filling.matching import all_concepts
from browsergate.extract.language.vocabulary import concepts
from browsergate.extract.sources.records import STANDING, Record, Series
from browsergate.extract.sources.sheet import Sheet
from browsergate.extract.target import Field

PLACES = frozenset({"region", "country", "city", "office"})
TRUST = {"table": 1.0, "list": 0.98, "cards": 0.96, "markup": 0.9, "sentence": 0.85}
_SLIGHT = frozenset({"name", "available", "count", "total", "code", "organization", "page", "type", "option"})
_AND = re.compile(r" (?:and|&) ")
# "Four regions, with more planned:" lists those that are not planned.
_OTHERS = re.compile(r"(?:[,;(] ?| with | and )(?:with |and )?(?:many )?(?:more|others)\b.*")
_VAGUE = frozenset({"result", "entry", "record", "row", "product"})
_ELSEWHERE = (
    frozenset({"related", "testimonial", "rival", "office", "headquarters", "subcontractor", "addon", "past"})
    | STANDING
)

Topics = list[frozenset[str]]


@dataclass(frozen=True, slots=True)
class Choice:
    records: list[Record]
    score: float
    build: str


@dataclass(frozen=True, slots=True)
class Rated:
    series: Series
    score: float
    # The words that say what it lists.
    anchor: str


def topic_of(field: Field) -> Topics:
    """What a list is of, in each of the ways that the schema says it."""
    said = [field.terms - _VAGUE, field.described, field.items.described if field.items else frozenset()]
    if not field.terms - _VAGUE - _SLIGHT:
        said += [field.prompted, field.terms]
    return [terms - _SLIGHT for terms in said if terms - _SLIGHT]


def choose(field: Field, sheet: Sheet, every: Iterable[Series]) -> Choice | None:
    topics, rated = topic_of(field), []
    for series in every:
        series = by_column(series, topics[:1])
        score, anchor = relevance(series, topics)
        # A sentence is named by its own words, and a table's columns by its corner.
        astray = series.kind == "sentence" and series.caption and anchor != series.caption
        if score and not astray and not (series.build.startswith("columns") and anchor != column_of(series)):
            # The page's own title is over everything on it.
            rated.append(Rated(series, score * (0.6 if anchor == sheet.source.title else 1), anchor))
    return joined(rated, topics, across_headings=False)


def joined(rated: list[Rated], topics: Topics, *, across_headings: bool) -> Choice | None:
    """The best series, with the others that are parts of the same list."""
    asked = frozenset().union(*topics[:2])
    rated = [
        replace(one, score=one.score * TRUST[one.series.kind]) for one in rated if not _elsewhere(one.series, asked)
    ]
    rated.sort(key=lambda one: one.series.start)
    if not rated:
        return None
    top = max(rated, key=lambda one: round(one.score, 2))
    best, end = top.series, 0
    records: list[Record] = []
    for one in rated:
        series = one.series
        alike = series.kind == best.kind != "markup" and series.build == best.build
        apart = series.start >= end and (series.end <= best.start or series.start >= best.end)
        same_list = one.anchor == top.anchor or (across_headings and one.score > 0.65 * top.score)
        if series is best or (alike and same_list and (apart or (across_headings and series.kind == "sentence"))):
            marks = asked & STANDING - all_concepts([series.label, *series.headings[-1:]])
            records += [record for record in series.records if marks <= record.standing <= asked]
            end = series.end
    return Choice(records, top.score, f"{best.kind} {best.build}") if records else None


def _elsewhere(series: Series, asked: frozenset[str]) -> bool:
    """True for a list of what is planned, withdrawn or someone else's, unless that is what was asked for."""
    if "no" in concepts(series.label):
        return True
    labels = [concepts(_OTHERS.sub("", text)) for text in (series.label, *series.headings[-2:])]
    for at, text in enumerate((series.label, *series.headings[-2:])):
        # "Current and upcoming regions" heads both kinds, and each item then says which it is.
        first, *rest = _AND.split(text)
        if rest and series.kind != "sentence" and not concepts(first) & _ELSEWHERE:
            labels[at] = concepts(first)
    return bool(frozenset().union(*labels) & _ELSEWHERE - asked)


def by_column(series: Series, wanted: Topics) -> Series:
    """The series named by the first of the wanted columns that it has."""
    first = series.records[0]
    if series.kind not in ("table", "markup") or series.build.startswith("columns"):
        return series
    # Of "Datacenter" and "Region", which mean the same, the plain word comes first.
    columns = sorted([*filter(None, [first.name]), *first.cells], key=lambda cell: cell.label.lower() != "region")
    label = next((c.label for topic in wanted for c in columns if concepts(c.label) - {"name"} == topic), None)
    if label is None or (first.name and label == first.name.label):
        return series

    def renamed(record: Record) -> Record:
        name = next((cell for cell in record.cells if cell.label == label), None)
        return replace(record, name=name, cells=[*filter(None, [record.name]), *record.cells])

    return replace(series, records=[renamed(record) for record in series.records])


def column_of(series: Series) -> str:
    name = series.records[0].name
    return name.label if name and series.kind == "table" else ""


def relevance(series: Series, topics: Topics) -> tuple[float, str]:
    """How surely the series is the one meant, and the words that say so."""
    places = [(column_of(series), 1.0), (series.caption, 0.95)]
    places += [(text, 0.95 if not up else 0.75) for up, text in enumerate(reversed(series.headings))]
    return max(((_names(text, topics) * near, text) for text, near in places), key=lambda pair: pair[0])


def _names(text: str, topics: Topics) -> float:
    said = concepts(text)
    best = 0.0
    for rank, topic in enumerate(topics):
        if not (shared := len(topic & said)):
            continue
        said -= _SLIGHT
        if topic <= said or (said <= topic and (rank or len(topic) < 3 or shared > 1)) or topic & said & PLACES:
            best = max(best, (0.7 + 0.3 * shared / len(topic | said)) * (0.9 if rank else 1.0))
    return best
