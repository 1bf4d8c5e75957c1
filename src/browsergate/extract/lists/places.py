"""Reads groups as lists of places, and scores the readings: where a vendor runs, or where it has its offices."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from statistics import fmean

from browsergate.extract.fields.matching import all_concepts
from browsergate.extract.language.places import REGION_CODE, is_only_a_place, kind_of_place, names_a_place
from browsergate.extract.language.vocabulary import concepts, sequence, words
from browsergate.extract.lists.enumerations import SENTENCE, enumerations, names_in
from browsergate.extract.lists.json_lists import json_groups, script_groups
from browsergate.extract.lists.records import STATUSES, Group, Record, fragment, lead_in, without_marks
from browsergate.extract.lists.repeats import repeated_boxes
from browsergate.extract.lists.request import PLACES, ListRequest
from browsergate.extract.lists.selection import ListReading, Name, Row, Selection, select
from browsergate.extract.lists.tables import same_tables, tables
from browsergate.extract.page.outline import TextLine
from browsergate.extract.page.page_type import folder_of, page_type
from browsergate.extract.page.parsed_page import ParsedPage
from browsergate.extract.scoring import Features, scorer

# A place is data when the readings that have it are together this likely.
BAR = 0.6
_MAX_GROUPS = 80
_HOSTING = frozenset({"region", "hosted"})
_CUES = PLACES | _HOSTING | {"infrastructure", "availability"}
_STAFF = frozenset({"team", "employee", "customer", "office", "headquarters"})
_OTHER_LISTS = _STAFF | {"related", "testimonial", "rival", "subcontractor", "past", "shipping", "event", "switcher"}
_PREMISES = frozenset({"office", "store", "branch", "shop", "location", "standorte"})
_SERVED = re.compile(r"support|availab|\bserve|operat|\bcover|host|deploy|stored|\brun|\bsold|offered", re.IGNORECASE)
_ONE_PLACE = re.compile(r"\b(?:location|venue|standort|ort|lieu)\b", re.IGNORECASE)
_INTRODUCED = re.compile(r"(?:\bin|:|\bis|\bfrom) (?:the )?((?:[A-ZÀ-Ý][\w.-]*,? ?){1,4}(?:\([^()]{1,30}\))?)")
_DASH = re.compile(r" [–—-] |: ")
_NOTE = re.compile(r" ?[(\[（][^()\[\]（）]{1,40}[)\]）]$")
# A list's last item may only say that it goes on, and "with more planned" is not about those that are listed.
_AND_MORE = re.compile(r"[\W\d]*(?:and )?(?:many |\d+ )?(?:more|others?|additional|weitere)\b", re.IGNORECASE)
_OTHERS = re.compile(r"(?:[,;(] ?| with | and )(?:with |and )?(?:many )?(?:more|others)\b.*")
_REMARKS = STATUSES | {"badge", "available", "default"}


def choose_places(page: ParsedPage, request: ListRequest) -> Selection | None:
    if page.derived(page_type).editorial:
        return None
    rivals = place_readings(page, request)
    odds = scorer("places").probabilities([features for _, features in rivals])
    chosen = select([reading for reading, _ in rivals], odds, BAR)
    # `/regions/europe` and `/regions/asia` each hold a part of one list.
    folder = folder_of(page.source.url)
    return replace(chosen, key=folder) if chosen and concepts(folder.rpartition("/")[2]) & PLACES else chosen


def place_readings(page: ParsedPage, request: ListRequest) -> list[tuple[ListReading, Features]]:
    wanted = frozenset().union(*request.topics[:2])
    found = []
    for group in page.derived(_groups):
        for label, named in _name_columns(group):
            places = [(record, name) for record, line in named for name in _names(line)]
            kept = {
                name.text: Row(r, name.text, name)
                for r, name in places
                if _status(page, group, r, name, label) == wanted & STATUSES
            }
            if kept:
                reading = ListReading(group, list(kept.values()))
                found.append((reading, _features(page, request, reading, label)))
    return found


def _groups(page: ParsedPage) -> list[Group]:
    """The groups near a word about places. Most pages have none, and their groups need not be worked out."""
    kind, lines = page.derived(page_type), page.outline.lines
    marked_up = [*page.derived(json_groups), *(page.derived(script_groups) if kind.shell else ())]
    marked_up = [group for group in marked_up if concepts(group.caption) & _CUES]
    if page.json is not None:
        return marked_up
    cued = [line for line in lines if not line.style.chrome and _is_cue(line.live)]
    about = bool(kind.topics & _CUES)
    if not (cued or about):
        return marked_up
    near = {at for line in cued for at in range(line.index - 1, line.index + 4)}
    headings = {line.live for line in cued if line.style.heading}
    grids = page.derived(tables)
    shown = [*page.derived(repeated_boxes), *grids, *same_tables(grids)]
    shown = [
        each
        for each in shown
        if about or each.start in near or headings.intersection(each.headings) or each.kind != "cards"
    ]
    shown.sort(
        key=lambda group: not any(names_a_place(line.live) for each in group.sample[:3] for line in each.lines[:2])
    )
    prose = [line for line in lines if about or line.index in near or headings.intersection(line.headings[-1:])]
    written = [group for line in prose[:400] for group in (*enumerations(page, line), *_lone_places(line))]
    for _, section in groupby(list(written), lambda group: group.headings):
        parts = [
            each for each in section if not concepts(_OTHERS.sub("", each.caption)) & (_OTHER_LISTS | STATUSES | {"no"})
        ]
        if len(parts := [each for each in parts if names_a_place(each.records[0].lines[0].live)]) > 1:
            written.append(replace(parts[0], records=[r for each in parts for r in each.records], origin="sentences"))
    return [*shown[:_MAX_GROUPS], *written[:_MAX_GROUPS], *marked_up]


def _is_cue(text: str) -> bool:
    return bool(
        concepts(text[:300]) & _CUES or (_SERVED.search(text[:300]) and re.search(r"\b(?:in|across|Where)\b", text))
    )


def _lone_places(line: TextLine) -> Iterator[Group]:
    """A place that a sentence names alone, as "We also have a region in Mumbai" does."""
    for sentence in SENTENCE.split(line.live[:2_000]) if not (line.style.chrome or line.style.quoted) else ():
        found = [match[1].strip(" .,") for match in _INTRODUCED.finditer(sentence)]
        if len(found) == 1 and names_a_place(found[0]) and len(names_in(found[0])) == 1:
            rest = sentence.replace(found[0], "")
            if not any(map(names_a_place, re.findall(r"[A-ZÀ-Ý]\w+", rest))):
                records = [Record([fragment(line, found[0])])]
                yield Group("sentence", records, "lone place", "", rest, line.headings, line.index, line.index + 1)


def _name_columns(group: Group) -> Iterator[tuple[str, list[tuple[Record, TextLine]]]]:
    """Each way to name a group's records: the header of a column, and each record with its line in it."""
    records = group.records
    labels = list(dict.fromkeys(records[0].labels))[: 1 if group.kind == "columns" else 8]
    for label in labels:
        cells = ((each, next((line for line, its in each.labelled() if its == label), None)) for each in records)
        yield label, [(record, line) for record, line in cells if line]
    if len(labels) > 1 and all(kind_of_place(label) == "area" for label in labels):
        yield (
            "",
            [(Record([line]), line) for label in labels for r in records for line, its in r.labelled() if its == label],
        )
    if not labels:
        worded = (
            (each, [line for line in each.lines[:4] if any(map(str.isalpha, line.live)) and line.live[-1] != ":"])
            for each in records
        )
        yield "", [(each, next((line for line in own if line.style.heading), own[0])) for each, own in worded if own]


def _names(line: TextLine) -> list[Name]:
    """The place that a line names, without remarks; or each place of a group such as "Europe: Oslo, Rome"."""
    text = re.sub(r"^\d\d?[.)] ", "", without_marks(line.main or line.live))
    if not text or text.endswith("?") or len(text) > 200 or (_AND_MORE.match(text) and not names_a_place(text)):
        return []
    head, *rest = _DASH.split(text, maxsplit=1)
    members = names_in(rest[0]) if rest else []
    known = sum(map(names_a_place, members))
    groups = kind_of_place(head) in ("area", "country") or not names_a_place(head)
    if known and 2 * known >= len(members) and groups and (len(members) > 1 or f"{head}:" in text):
        return [Name(member, fragment(line, f"{head}: {member}")) for member in members if "no" not in concepts(head)]
    return [Name(_without_remark(head if rest and not known else text), line)]


def _without_remark(name: str) -> str:
    note = _NOTE.search(name, max(len(name) - 50, 0))
    if note and concepts(note[0]) & _REMARKS and not names_a_place(note[0]):
        return name[: note.start()] or name
    parts = name.split()
    for keep in range(max(len(parts) - 3, 1), len(parts)):
        if (said := concepts(" ".join(parts[keep:]))) and said <= _REMARKS:
            return " ".join(parts[:keep])
    return name


def _status(page: ParsedPage, group: Group, record: Record, name: Name, label: str) -> frozenset[str]:
    """Whether a place is upcoming or retired, by its own words or by those over its list."""
    first, box = record.lines[0], record.box
    in_list = box is not None and box.parent is not None and group.origin != "siblings" and group.kind == "cards"
    caption = lead_in(page.outline.lines, box.parent.start) if in_list and box and box.parent else group.caption
    if group.kind != "sentence" and not (
        caption.endswith(":") or (caption.count(" ") < 4 and not caption.endswith("."))
    ):
        caption = ""
    # "Current and upcoming regions" heads both kinds, and each item then says which it is.
    over = [_OTHERS.sub("", text) for text in (caption, label, *first.headings[-1:])]
    said = all_concepts(text if group.kind == "sentence" else re.split(r" (?:and|&) ", text)[0] for text in over)
    own = record.status if name.line in record.lines else concepts(name.line.live)
    unserved = "no" in concepts(caption) or "disabled" in first.classes
    # A group gathered from all over the page may take in the list of offices.
    unserved |= in_list and bool((said - all_concepts((group.caption, *group.headings))) & _OTHER_LISTS)
    dated = any(re.search(r"(?:^|[–—(:-] ?)20\d\d\)?$", line.live) for line in record.lines[:4]) and _says_live(group)
    return (said | own | {"retired"} if unserved else said | own | {"upcoming"} if dated else said | own) & STATUSES


def _says_live(group: Group) -> bool:
    """Where other places are marked as available, a bare year is one to come."""
    marks = (
        sequence(line.live)[-1:] for record in group.sample for line in record.lines[:4] if not line.live[-1:].isdigit()
    )
    return not {("available",), ("yes",)}.isdisjoint(marks) and not any(
        concepts(label) & {"founded", "opened"} for label in group.records[0].labels
    )


def _features(page: ParsedPage, request: ListRequest, reading: ListReading, label: str) -> Features:
    group, kind, rows = reading.group, page.derived(page_type), reading.rows[:40]
    names = [row.name.text for row in rows if row.name]
    asked = request.topic & PLACES or {"region"}
    cues = asked | (_HOSTING if "region" in asked else set())
    paths = list(dict.fromkeys(row.record.lines[0].headings for row in rows))
    near = [text for text in (group.caption, *group.headings[-1:]) if text]
    brief = all_concepts(text for text in near if text.count(" ") < 5)
    caption, column = concepts(group.caption), concepts(label) - {"name"}
    premises = _PREMISES.intersection(words(request.array.name)) and not _SERVED.search(request.array.query)
    others = (_OTHER_LISTS - asked - (_STAFF if premises else set())) & all_concepts(
        [group.caption, *(text for path in paths for text in path[-2:] if text != page.source.title)]
    )
    known = fmean(map(names_a_place, names))
    return {
        "bias": 1,
        f"kind {group.kind}": 1,
        f"origin {group.origin}": 1,
        "places": math.log(min(len(names), 8)),
        "known": known,
        "all known": known == 1,
        "only places": fmean(map(is_only_a_place, names)),
        "a place in the record": fmean(any(names_a_place(line.live) for line in row.record.lines[:4]) for row in rows),
        "sites with a place each": len(rows) > 1 and all(map(_is_a_site, rows)),
        "could be names": fmean(map(_could_be_a_place, names)),
        "title case": fmean(all(not word[0].islower() for word in name.split()) for name in names),
        "areas over places": fmean(_heads_places(row) for row in rows),
        "one place of several": len(names) == 1 and len(page.derived(_groups)) > 12,
        "repeats": len(reading.rows) < len({row.record for row in rows})
        or 3 * len(reading.rows) < 2 * len(group.records),
        "column is asked for": bool(column) and column <= asked,
        "column is a region": label.strip().lower() == "region",
        "column is another": bool(column) and not column & (asked | {"city", "code"}),
        "beside a column of names": "Name" in group.records[0].labels and label != "Name",
        "later column": bool(group.records[0].labels) and label != group.records[0].labels[0],
        "caption says it": bool(caption & cues),
        "heading says it": bool(all_concepts(group.headings[-1:]) & cues),
        "announced": any(_announces(text, asked) for text in near),
        "outer heading says it": bool(all_concepts(group.headings[:-1]) & cues),
        "page says it": bool(kind.topics & cues),
        "served": any(map(_SERVED.search, near)),
        "suggested": bool((brief | kind.topics) & {"infrastructure", "availability"}),
        "nothing says it": not (caption | column | all_concepts(group.headings) | kind.topics)
        & (cues | _CUES - PLACES),
        "one area of several": group.origin == "siblings" and any(kind_of_place(text) == "area" for text in near),
        "under an area": any(kind_of_place(text) == "area" for text in near),
        "another list": bool(others) and "your" not in words(group.caption),
        "one address": group.kind == "sentence" and bool(_ONE_PLACE.search(group.caption)),
        "no countries": "region" not in asked
        and "country" in asked
        and 2 * sum(kind_of_place(n) == "country" for n in names) <= len(names),
        "switcher": all(row.record.lines[0].style.control for row in rows)
        and not kind.topics & {"price", "plan", "region"},
        "asks to choose": "action" in brief and all(row.record.lines[0].link for row in rows),
        "buttons": fmean(row.name is not None and row.name.line.tag == "button" for row in rows),
        "slugs": fmean(name.islower() and " " not in name and not REGION_CODE.fullmatch(name) for name in names),
        "editorial": kind.editorial,
        "shop": kind.shop,
        "company page": (kind.careers or "contact" in kind.topics) and not premises,
    }


def _announces(text: str, asked: frozenset[str] | set[str]) -> bool:
    said = sequence(text)
    return bool(asked.intersection(said if text.endswith(":") or len(said) < 3 else said[-1:]))


def _could_be_a_place(name: str) -> bool:
    return (
        name.count(" ") < 4 and name[:1].isalnum() and name[-1] not in ".!" and not concepts(name) & {"action", "price"}
    )


def _is_a_site(row: Row) -> bool:
    """Whether a card has a name as its heading and a place below that, as a list of data centres has."""
    lines = row.record.lines
    return bool(row.name and row.name.line.style.heading) and any(names_a_place(line.live) for line in lines[:4])


def _heads_places(row: Row) -> bool:
    """Whether a record is a continent or a country with its places below it."""
    inner: Sequence[TextLine] = row.record.lines[1:6] if not row.record.labels else ()
    listed = [line for line in inner if names_a_place(line.live)]
    return (
        bool(row.name)
        and any(line.tag in ("li", "a", "span") or "," in line.live for line in listed)
        and (len(listed) > 1 or kind_of_place(row.name.text if row.name else "") == "area")
    )
