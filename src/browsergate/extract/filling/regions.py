"""Where a vendor runs. Places are named everywhere, in addresses, stories and menus, so words and items must agree."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import replace
from operator import attrgetter

from browsergate.extract.filling.matching import all_concepts
from browsergate.extract.filling.selection import (
    PLACES,
    Choice,
    Rated,
    by_column,
    column_of,
    joined,
    relevance,
    topic_of,
)
from browsergate.extract.language.places import is_only_a_place, kind_of_place, names_a_place
from browsergate.extract.language.vocabulary import concepts, sequence, words
from browsergate.extract.sources.enumerations import SENTENCE, names_in
from browsergate.extract.sources.lists import DASH
from browsergate.extract.sources.records import STANDING, Record, Series, name_fact
from browsergate.extract.sources.sheet import SHELL, Sheet
from browsergate.extract.target import Field

_HOSTING = frozenset({"region", "hosted"})
_ONE_PLACE = re.compile(r"\b(?:location|venue|standort|ort|lieu)\b", re.IGNORECASE)
_SERVED = re.compile(r"support|availab|\bserve|operat|\bcover", re.IGNORECASE)
_INTRODUCED = re.compile(r"(?:\bin|:|\bis|\bfrom) (?:the )?((?:[A-ZÀ-Ý][\w.-]*,? ?){1,4}(?:\([^()]{1,30}\))?)")
_NOTE = re.compile(r" ?[(\[（][^()\[\]（）]{1,40}[)\]）]$")
_OFFERED = re.compile(r"\b(?:[Aa]vailable|[Oo]ffered|[Ss]old|[Hh]osted|operates?)(?: [\w-]+){0,4} (?:in|across)\b")
_OFFERED_IN = re.compile(rf"{_OFFERED.pattern}(?: the)?[ :]*(?:only)?$")
_HAS = re.compile(rf"{_SERVED.pattern}|\b(?:choose|pick|select|live|run|host|offer|accept|use|options?)", re.IGNORECASE)
_WHERE = re.compile(r"Where .{0,40}\b(?:available|host|hosted|stored|operate|run|deploy)\b")
_VENDORS = re.compile(rf"{_SERVED.pattern}|host|deploy|data|cloud|edge|region", re.IGNORECASE)
_NUMBERED = re.compile(r"^\d\d?[.)] ")
_YEAR = re.compile(r"20\d\d")
_REMARKS = STANDING | {"badge", "available", "default"}
_PREMISES = frozenset({"office", "store", "branch", "shop", "location", "standorte"})
_STAFF = frozenset({"team", "employee"})
_NOT_HOSTING = _STAFF | {"office", "headquarters", "no", "rival"}


def asks_for_places(field: Field) -> bool:
    topics = topic_of(field)
    asked = frozenset().union(*topics[:2])
    return bool(topics and topics[0] & PLACES) or ("region" in asked and "feature" not in asked)


def places(field: Field, sheet: Sheet) -> Choice | None:
    genre = sheet.genre
    # Pages about the company name its offices.
    premises = _PREMISES.intersection(words(field.name)) and not _VENDORS.search(field.query)
    if genre.editorial or ((genre.careers or "contact" in genre.topics) and not premises):
        return None
    shown = [*sheet.series, *_lone_places(sheet)] if _speaks_of_places(sheet) else sheet.marked_up.series
    scripted = genre.topics & {"region", "infrastructure", "price", "plan"} or len(sheet.outline.lines) < SHELL
    return _choose(field, sheet, shown) or (_choose(field, sheet, sheet.embedded.series) if scripted else None)


def _speaks_of_places(sheet: Sheet) -> bool:
    """Most pages do not, and their lists need not be worked out."""
    cues = PLACES | _HOSTING | {"infrastructure", "availability"}
    lines = (line for line in sheet.outline.lines if not line.setting.chrome)
    return bool(sheet.genre.topics & cues) or any(
        concepts(line.live) & cues or _OFFERED.search(line.live) or _WHERE.match(line.live) for line in lines
    )


def _choose(field: Field, sheet: Sheet, every: Iterable[Series]) -> Choice | None:
    topics, rated = topic_of(field), []
    kinds = frozenset().union(*topics) & PLACES
    for series in every:
        if not series.records:
            continue
        # A region may go by its city, as in a table of continents and cities.
        named = concepts(column_of(series) or getattr(series.records[0].name, "label", "")) & {"name", "code"}
        wanted = [kind for kind in ("region", "country", "city", "office") if kind in kinds]
        wanted += ["city"] * (kinds == {"region"} and not named)
        as_read, series = series, _by_continent(_by_content(by_column(series, [frozenset({kind}) for kind in wanted])))
        # The "Location" column of a table of events or suppliers says where those are.
        if series is not as_read and "region" in kinds and not _is_about_hosting(as_read, sheet):
            continue
        score, anchor = relevance(series, topics)
        if score := _as_places(series, sheet, score, anchor, kinds):
            rated.append(Rated(series, score, anchor))
    # Cards named for continents only group the lists inside them.
    inner = sorted((one.series for one in rated if one.series.kind != "markup"), key=attrgetter("start"))
    rated = [replace(one, series=_tidied(one.series)) for one in rated if not _only_groups(one.series, inner)]
    return joined([one for one in rated if one.series.records], topics, across_headings=True)


def _is_about_hosting(series: Series, sheet: Sheet) -> bool:
    around = all_concepts((series.caption, column_of(series), *series.headings)) | sheet.genre.topics
    return bool(around & (_HOSTING | {"infrastructure", "code"})) or any(
        record.name and names_a_place(record.name.text) for record in series.records[:3]
    )


def _by_content(series: Series) -> Series:
    """A table named by its column of places, where the column that it goes by is not one and is not called one."""
    rows, label = series.records[:6], concepts(column_of(series))
    if not series.build.startswith("rows") or label & (PLACES | {"name"}):
        return series
    if 2 * sum(names_a_place(row.name.text) for row in rows if row.name) >= len(rows):
        return series
    labels = [cell.label for row in rows for cell in row.cells if cell.label and is_only_a_place(cell.text)]
    full = [concepts(label) for label in labels if 2 * labels.count(label) > len(rows)]
    return by_column(series, full[:1])


def _by_continent(series: Series) -> Series:
    """A table with a column for each continent, as the list of its cells."""
    first = series.records[0]
    if not (series.build.startswith("rows") and first.name and first.cells):
        return series
    if any(kind_of_place(cell.label) != "area" for cell in (first.name, *first.cells)):
        return series
    cells = [cell for record in series.records for cell in (record.name, *record.cells) if cell and cell.label]
    order = {label: at for at, label in enumerate(dict.fromkeys(cell.label for cell in cells))}
    return replace(series, records=[Record(cell) for cell in sorted(cells, key=lambda cell: order[cell.label])])


def _as_places(series: Series, sheet: Sheet, score: float, anchor: str, kinds: frozenset[str]) -> float:
    """How surely the series lists such places. `score` and `anchor` are what the words around it say."""
    hint = _hint(series, sheet)
    if not (score or hint) or _is_something_else(series, sheet, anchor):
        return 0.0
    names = [record.name.text for record in series.records[:40] if record.name]
    direct = bool(score) and anchor in (column_of(series), series.caption, *series.headings[-1:])
    # The farther the words, the plainer the items must be.
    share = sum(map(names_a_place if direct and len(names) > 1 else is_only_a_place, names)) / max(len(names), 1)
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
    if (
        "hosted" in caption
        or around & _HOSTING
        or (series.kind != "sentence" and brief & {"infrastructure", "availability"})
    ):
        return 0.7
    near = (series.caption, *series.headings[-1:])
    if any(map(_WHERE.match, near)):
        return 0.7
    return 0.6 * (
        _offers_in(series.caption) or any("country" in concepts(text) and _SERVED.search(text) for text in near)
    )


def _offers_in(caption: str) -> bool:
    return bool(_OFFERED_IN.search(caption[-120:])) and "shipping" not in concepts(caption)


def _is_something_else(series: Series, sheet: Sheet, anchor: str) -> bool:
    if sheet.genre.shop and not _SERVED.search(anchor):
        return True
    # "Choose your region" switches the site's language, unless it is part of an order.
    lines = [line for record in series.records[:40] for line in record.lines[:1]]
    if lines and lines[0].tag == "select":
        return not sheet.genre.topics & {"price", "plan", "region"}
    if "action" in concepts(anchor) and all(line.setting.control for line in lines):
        return True
    # "Location: Boston, Lincs" is one place.
    if _ONE_PLACE.search(anchor) and series.kind != "table":
        return True
    return series.kind == "sentence" and not _says_it_runs_in(series.caption)


def _says_it_runs_in(caption: str) -> bool:
    """Whether the words around some places say that the service is there. Any other words may say anything."""
    said = concepts(caption)
    if said & _STAFF and "your" not in words(caption) and not said & PLACES:
        return False
    short = len(said) <= 4 and (not said or caption.endswith("?") or bool(_HAS.search(caption)))
    return short or " also " in caption or bool(said & (PLACES | {"hosted"})) or _offers_in(caption)


def _is_announced(series: Series, names: list[str], anchor: str, sheet: Sheet) -> bool:
    """Unknown names count only directly under words that announce them, and lose to any list of known places."""
    said = sequence(anchor)
    announces = anchor.endswith(":") or (len(said) < 5 and bool(PLACES.intersection(said[:1] + said[-1:])))
    marked_up = series.build == "li" or series.build.startswith("rows") or series.kind in ("sentence", "cards")
    listed = (
        marked_up or (series.kind == "markup" and len(sheet.outline.lines) < SHELL) or "region" in sheet.genre.topics
    )
    short = all(
        len(name.split()) <= 4 and name[:1].isalnum() and not concepts(name) & {"action", "price"} for name in names
    )
    return announces and listed and short and len(names) > 1 and not series.build.startswith("columns")


def _lone_places(sheet: Sheet) -> Iterator[Series]:
    """Sentences such as "We also have a region in Mumbai", in a part of the site that is about regions."""
    about = bool(sheet.genre.topics & {"region", "infrastructure"})
    for line in sheet.outline.lines:
        if line.setting.chrome or line.setting.quoted or not (about or all_concepts(line.headings[-1:]) & _HOSTING):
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
    return (
        found[0]
        if (concepts(rest) & _HOSTING or " also " in rest) and not (others or concepts(rest) & _NOT_HOSTING)
        else ""
    )


def _tidied(series: Series) -> Series:
    states = [_state_of(record) for record in series.records]
    # Where others say "available", a bare year is one to come.
    live = any(concepts(state) & {"available", "yes"} for state in states)
    records = [
        record for record, state in zip(series.records, states, strict=True) if not (live and _YEAR.fullmatch(state))
    ]
    records = [record for record in records if not (record.lines and "disabled" in record.lines[0].classes)]
    return replace(series, records=[place for record in records for place in _places_of(record)])


def _state_of(record: Record) -> str:
    """What its status column says, or the remark after its name."""
    cells = (cell.text for cell in record.cells if cell.label and concepts(cell.label) <= {"available", "availability"})
    return next(cells, "".join(re.split(r" [–—-] |: | \(", record.name.text if record.name else "")[1:]).rstrip(")"))


def _places_of(record: Record) -> Iterator[Record]:
    """The place that a record names, without remarks; or each place of a group such as "Europe: Oslo, Rome"."""
    name = record.name
    if not name or name.text.endswith("?"):
        return
    whole = record.lines[0].live if len(record.lines) == 1 else name.text
    head, *rest = DASH.split(whole, maxsplit=1)
    members = names_in(rest[0]) if rest else []
    known = sum(map(names_a_place, members))
    groups = kind_of_place(head) in ("area", "country") or not names_a_place(head)
    if known and 2 * known >= len(members) and groups and (len(members) > 1 or f"{head}:" in whole):
        if "no" not in concepts(head):
            marks = [replace(name, label="status", text=head)]
            yield from (Record(replace(name, text=member), marks) for member in members)
        return
    text = DASH.split(name.text)[0] if rest and not known else name.text
    place = replace(record, name=replace(name, text=_without_remark(_NUMBERED.sub("", text))))
    place.standing = record.standing
    yield place


def _without_remark(name: str) -> str:
    if (
        (note := _NOTE.search(name, max(len(name) - 50, 0)))
        and concepts(note[0]) & _REMARKS
        and not names_a_place(note[0])
    ):
        return name[: note.start()] or name
    parts = name.split()
    for keep in range(max(len(parts) - 3, 1), len(parts)):
        if (said := concepts(" ".join(parts[keep:]))) and said <= _REMARKS:
            return " ".join(parts[:keep])
    return name


def _only_groups(series: Series, others: list[Series]) -> bool:
    if series.kind not in ("cards", "list"):
        return False
    start = attrgetter("start")
    inside = others[bisect_left(others, series.start, key=start) : bisect_left(others, series.end, key=start)]
    inside = [other for other in inside if other.end - other.start < series.end - series.start]
    listed = [other for other in inside if other.build in ("li", "a", "span") or len(other.records) > 2]
    return 2 * len(listed) >= len(series.records)
