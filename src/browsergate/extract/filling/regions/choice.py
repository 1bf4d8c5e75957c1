"""Which series of a page are its list of places."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import replace
from operator import attrgetter

from browsergate.extract.filling.regions.columns import by_places
from browsergate.extract.filling.regions.cues import as_places, may_list, speaks_of_places
from browsergate.extract.filling.regions.names import tidied
from browsergate.extract.filling.regions.remarks import lone_places
from browsergate.extract.filling.selection import (
    PLACES,
    Choice,
    Rated,
    joined,
    relevance,
    topic_of,
)
from browsergate.extract.sources.records import Series
from browsergate.extract.sources.sheet import SHELL, Sheet
from browsergate.extract.target import Field


def asks_for_places(field: Field) -> bool:
    topics = topic_of(field)
    asked = frozenset().union(*topics[:2])
    return bool(topics and topics[0] & PLACES) or ("region" in asked and "feature" not in asked)


def places(field: Field, sheet: Sheet) -> Choice | None:
    genre = sheet.genre
    if not may_list(field, genre):
        return None
    shown = [*sheet.series, *lone_places(sheet)] if speaks_of_places(sheet) else sheet.marked_up.series
    scripted = genre.topics & {"region", "infrastructure", "price", "plan"} or len(sheet.outline.lines) < SHELL
    return _choose(field, sheet, shown) or (_choose(field, sheet, sheet.embedded.series) if scripted else None)


def _choose(field: Field, sheet: Sheet, every: Iterable[Series]) -> Choice | None:
    topics, rated = topic_of(field), []
    kinds = frozenset().union(*topics) & PLACES
    for series in filter(None, (by_places(series, sheet, kinds) for series in every if series.records)):
        score, anchor = relevance(series, topics)
        if score := as_places(series, sheet, score, anchor, kinds):
            rated.append(Rated(series, score, anchor))
    # Cards named for continents only group the lists inside them.
    inner = sorted((one.series for one in rated if one.series.kind != "markup"), key=attrgetter("start"))
    rated = [replace(one, series=tidied(one.series)) for one in rated if not _only_groups(one.series, inner)]
    return joined([one for one in rated if one.series.records], topics, across_headings=True)


def _only_groups(series: Series, others: list[Series]) -> bool:
    if series.kind not in ("cards", "list"):
        return False
    start = attrgetter("start")
    inside = others[bisect_left(others, series.start, key=start) : bisect_left(others, series.end, key=start)]
    inside = [other for other in inside if other.end - other.start < series.end - series.start]
    listed = [other for other in inside if other.build in ("li", "a", "span") or len(other.records) > 2]
    return 2 * len(listed) >= len(series.records)
