"""Reads groups as lists of places: where a vendor runs, or where it has its offices."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, islice

from browsergate.extract.fields.matching import all_concepts
from browsergate.extract.language import REGION_CODE, concepts, kind_of_place, names_a_place, sequence
from browsergate.extract.language.places import is_only_a_place
from browsergate.extract.lists.groups import PageGroups
from browsergate.extract.lists.records import (
    STATUSES,
    Group,
    Record,
    fragment,
    lead_in,
    mean,
    slot,
    without_marks,
    without_remark,
)
from browsergate.extract.lists.request import PLACES, SERVED, ListRequest
from browsergate.extract.lists.selection import ListReading, Name, Row
from browsergate.extract.lists.sentences import enumerations, lone_places, names_in
from browsergate.extract.page import ParsedPage, TextLine, page_type
from browsergate.extract.scoring import Features

# How many groups are read that name a known place, and how many that do not.
_MAX_KNOWN = 60
_MAX_UNKNOWN = 8
_MAX_SENTENCES = 400
_HINTS = frozenset({"infrastructure", "availability"})
_CUES = PLACES | _HINTS | {"hosted"}
_ONE_PLACE = re.compile(r"\b(?:location|venue|standort|ort|lieu)\b", re.IGNORECASE)
_SEVERAL = re.compile(r"\b\d+\+? [a-z ]*s\b")
_HOUSE_NUMBER = re.compile(r"^\d+ | \d\d+$")
_DASH = re.compile(r" [–—-] |: ")
# A list's last item may only say that it goes on, and "with more planned" is not about those that are listed.
_AND_MORE = re.compile(r"[\W\d]*(?:and )?(?:many |\d+ )?(?:more|others?|additional|weitere)\b", re.IGNORECASE)
_OTHERS = re.compile(r"(?:[,;(] ?| with | and )(?:with |and )?(?:many )?(?:more|others)\b.*")
_REMARKS = STATUSES | {"badge", "available", "default"}


def place_readings(page: ParsedPage, request: ListRequest) -> Iterator[ListReading]:
    """Each group near a word about places, by each column that could name them."""
    wanted = STATUSES & frozenset().union(*request.topics[:2])
    groups = _groups(page, request)
    in_section = Counter((slot(line), line.headings) for line in page.outline.lines) if groups else Counter()
    for group in groups:
        for label, named in _name_columns(group):
            rows = [Row(record, name.text, name) for record, line in named for name in _names(line)]
            kept = {row.key: row for row in rows if _status(page, request, group, row, label) == wanted}
            if places := list(kept.values()):
                line = named[0][1]
                like_items = in_section[slot(line), line.headings] if line.tag == "li" else 0
                features = {
                    **_name_features(page, request, places),
                    **_cue_features(page, request, group, label),
                    "one of several": len(places) == 1 and len(groups) > 6,
                    # A long list is often set in columns, each of which is a group too.
                    "part of its section": like_items > 1.5 * len(named),
                }
                yield ListReading(group, places, features)


def _groups(page: ParsedPage, request: ListRequest) -> list[Group]:
    lines, about = page.outline.lines, bool(page.derived(page_type).topics & _CUES)
    cued = [line for line in lines if not line.style.chrome and _is_cue(line.live[:300])]
    near = {at for line in cued for at in range(line.index - 1, line.index + 4)}
    headings = {line.live for line in cued if line.style.heading}

    def is_cued(group: Group) -> bool:
        if group.kind == "markup":
            return bool(concepts(group.caption) & _CUES)
        return about or group.start in near or not headings.isdisjoint(group.headings) or group.kind != "cards"

    prose = (line for line in lines if about or line.index in near or headings.intersection(line.headings[-1:]))
    written = _sentences(page, request, list(islice(prose, _MAX_SENTENCES))) if page.json is None else []
    known: list[Group] = []
    unknown: list[Group] = []
    for group in (*filter(is_cued, page.derived(PageGroups).all), *written):
        if any(names_a_place(line.live) for record in group.sample[:5] for line in record.lines[:2]):
            known.append(group)
        elif all_concepts([group.caption, *group.headings[-2:], *group.records[0].labels]) & _CUES:
            unknown.append(group)
    return [*known[:_MAX_KNOWN], *unknown[:_MAX_UNKNOWN]]


def _is_cue(text: str) -> bool:
    return bool(concepts(text) & _CUES or (SERVED.search(text) and re.search(r"\b(?:in|across|Where)\b", text)))


def _sentences(page: ParsedPage, request: ListRequest, lines: Sequence[TextLine]) -> list[Group]:
    """The places that each sentence names, and those that all the sentences under a heading name together."""
    written = [group for line in lines for group in (*enumerations(page, line), *lone_places(line))]
    others, together = request.other_lists | STATUSES | {"no"}, []
    for _, section in groupby(written, lambda group: group.headings):
        parts = [each for each in section if not concepts(_OTHERS.sub("", each.caption)) & others]
        if len(parts := [each for each in parts if names_a_place(each.records[0].lines[0].live)]) > 1:
            together.append(replace(parts[0], records=[r for each in parts for r in each.records], origin="sentences"))
    return [*written, *together]


def _name_columns(group: Group) -> Iterator[tuple[str, list[tuple[Record, TextLine]]]]:
    """Each way to name a group's records: the header of a column, and each record with its line in it."""
    records = group.records
    labels = list(dict.fromkeys(records[0].labels))[: 1 if group.kind == "columns" else 8]
    for label in labels:
        cells = ((each, next((line for line, its in each.labelled() if its == label), None)) for each in records)
        yield label, [(record, line) for record, line in cells if line]
    if len(labels) > 1 and all(kind_of_place(label) == "area" for label in labels):
        # Each column lists the places of one continent.
        yield "", [(Record([x]), x) for label in labels for r in records for x, its in r.labelled() if its == label]
    if not labels:
        yield "", [(record, line) for record in records if (line := _first_name(record))]


def _first_name(record: Record) -> TextLine | None:
    worded = [line for line in record.lines[:4] if any(map(str.isalpha, line.live)) and line.live[-1] != ":"]
    return min(worded, key=lambda line: not line.style.heading, default=None)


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
    return [Name(without_remark(head if rest and not known else text, _REMARKS, _REMARKS), line)]


def _status(page: ParsedPage, request: ListRequest, group: Group, row: Row, label: str) -> frozenset[str]:
    """Whether a place is upcoming or retired, by its own words or by those over its list."""
    assert row.name
    record, caption = row.record, group.caption
    # A group that is gathered from all over the page may take in the list of offices, or of those to come.
    holder = record.box.parent if record.box and group.kind == "cards" and group.origin != "siblings" else None
    if holder:
        caption = lead_in(page.outline.lines, holder.start)
    over = [_OTHERS.sub("", text) for text in (caption, label, *record.lines[0].headings[-1:])]
    if group.kind != "sentence":
        introduces = caption.endswith(":") or (caption.count(" ") < 4 and not caption.endswith("."))
        # "Current and upcoming regions" heads both kinds, and each item then says which it is.
        over = [re.split(r" (?:and|&) ", text)[0] for text in (over if introduces else ["", *over[1:]])]
    said = all_concepts(over)
    elsewhere = holder and (said - all_concepts((group.caption, *group.headings))) & request.other_lists
    if elsewhere or "no" in concepts(over[0]) or "disabled" in record.lines[0].classes:
        said |= {"retired"}
    if any(re.search(r"(?:^|[–—(:-] ?)20\d\d\)?$", line.live) for line in record.lines[:4]) and _says_live(group):
        said |= {"upcoming"}
    return STATUSES & (said | (record.status if row.name.line in record.lines else concepts(row.name.line.live)))


def _says_live(group: Group) -> bool:
    """Where other places are marked as available, a bare year is one to come."""
    ends = {word for record in group.sample for line in record.lines[:4] for word in sequence(line.live)[-1:]}
    return bool(ends & {"available", "yes"}) and not all_concepts(group.records[0].labels) & {"founded", "opened"}


def _name_features(page: ParsedPage, request: ListRequest, places: Sequence[Row]) -> Features:
    rows = places[:40]
    names = [row.name.text for row in rows if row.name]
    known = mean(map(names_a_place, names))
    located = mean(any(names_a_place(line.live) for line in row.record.lines[:4]) for row in rows)
    countries = mean(kind_of_place(name) == "country" for name in names)
    return {
        "places": math.log(min(len(names), 5)),
        "known": known,
        "all known": known == 1,
        # A long page has many lists of names, so one without a known place needs more to speak for it.
        "unknown on a long page": max(1 - 2 * max(known, located), 0) * math.log(max(len(page.outline.lines) / 15, 1)),
        "only places": mean(map(is_only_a_place, names)),
        "a place in the record": located,
        "sites with a place each": mean(map(_is_a_site, rows)) if len(rows) > 1 else 0,
        "title case": mean(all(not word[0].islower() for word in name.split()) for name in names),
        "areas over places": mean(map(_heads_places, rows)),
        "no countries": "country" in request.cues and "region" not in request.cues and countries <= 0.5,
        "buttons": mean(row.name is not None and row.name.line.tag == "button" for row in rows),
        "long names": mean(name.count(" ") > 4 for name in names),
        "house numbers": mean(bool(_HOUSE_NUMBER.search(name)) for name in names),
        "slugs": mean(name.islower() and " " not in name and not REGION_CODE.fullmatch(name) for name in names),
    }


def _cue_features(page: ParsedPage, request: ListRequest, group: Group, label: str) -> Features:
    """What the column's header, the words over a group and the page say of its places."""
    kind, asked, labels = page.derived(page_type), request.cues, group.records[0].labels
    near = [text for text in (group.caption, *group.headings[-1:]) if text]
    brief = all_concepts(text for text in near if text.count(" ") < 5)
    column = concepts(label) - {"name"}
    under_an_area = any(kind_of_place(text) == "area" for text in near)
    said = all_concepts([group.caption, label, *group.headings]) | kind.topics
    return {
        "column is asked for": bool(column) and column <= asked,
        "column is a region": label.strip().lower() == "region",
        "column is another": bool(column) and not column & (asked | {"city", "code"}),
        "beside a column of names": "Name" in labels and label != "Name",
        "announced": any(_announces(text, asked) for text in near),
        "served": any(map(SERVED.search, near)),
        "nothing says it": not said & (asked | _CUES - PLACES),
        "one area of several": under_an_area and group.origin == "siblings",
        "under an area": under_an_area,
        "an example": group.kind == "sentence" and bool(_SEVERAL.search(group.caption)) and len(group.records) == 1,
        "one address": group.kind == "sentence" and bool(_ONE_PLACE.search(group.caption)),
        "asks to choose": "action" in brief and all(record.lines[0].link for record in group.sample),
        "shop": kind.shop,
        "company page": (kind.careers or bool(kind.topics & {"contact", "customer"})) and not request.of_premises,
    }


def _announces(text: str, asked: frozenset[str]) -> bool:
    said = sequence(text)
    return bool(asked.intersection(said if text.endswith(":") or len(said) < 3 else said[-1:]))


def _is_a_site(row: Row) -> bool:
    """Whether a card has a name of its own as its heading and one place below that, as a data centre has."""
    if not row.name or not row.name.line.style.heading or kind_of_place(row.name.text):
        return False
    return len(row.record.lines) > 1 and names_a_place(row.record.lines[1].live) and row.record.lines[1].tag != "li"


def _heads_places(row: Row) -> bool:
    """Whether a record is a continent or a country with its places below it."""
    listed = [line for line in row.record.lines[1:6] if names_a_place(line.live) and not row.record.labels]
    several = len(listed) > 1 or kind_of_place(row.name.text if row.name else "") == "area"
    return several and any(line.tag in ("li", "a", "span") or "," in line.live for line in listed)
