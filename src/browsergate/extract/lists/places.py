"""Reads groups as lists of places: where a vendor runs, or where it has its offices."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, islice, starmap

from browsergate.extract.fields.matching import all_concepts
from browsergate.extract.language import REGION_CODE, concepts, kind_of_place, names_a_place
from browsergate.extract.language.places import is_only_a_place
from browsergate.extract.lists.cells import Cell, bare_name
from browsergate.extract.lists.groups import PageGroups
from browsergate.extract.lists.records import STATUSES, Group, Record, fragment, lead_in, mean
from browsergate.extract.lists.request import PLACES, SERVED, ListRequest
from browsergate.extract.lists.selection import ListReading, Row
from browsergate.extract.lists.sentences import enumerations, names_in
from browsergate.extract.page import ParsedPage, TextLine, page_type

# How many groups are read that name a known place, and how many that do not.
_MAX_KNOWN = 60
_MAX_UNKNOWN = 8
_MAX_SENTENCES = 400
_CUES = PLACES | {"infrastructure", "availability", "hosted"}
# "And 12 more" is no place, and "with more planned" is not about the places that are listed.
_MORE = re.compile(r"(?:^[\W\d]*|[,;(] ?| (?=with|and))(?:with |and )?(?:many |\d+ )?(?:more|others?)\b.*", re.I)
_AVAILABLE = re.compile(r"[✓✔✅]|(?:^|[-–—(:] ?)(?:available|live|active|operational|yes|true|GA)\)?$", re.I)
_REMARKS = STATUSES | {"badge", "available", "default"}


def place_readings(page: ParsedPage, request: ListRequest) -> Iterator[ListReading]:
    """Each group near a word about places, by each column that could name them."""
    wanted, groups = STATUSES & frozenset().union(*request.topics[:2]), _groups(page, request)
    listed = Counter(line.headings for line in page.outline.lines if line.tag == "li")
    for group in groups:
        for label in list(dict.fromkeys(group.records[0].labels))[: 1 if group.kind == "columns" else 8] or [""]:
            rows = [Row(record, name.text, name) for record in group.records for name in _names(record, label)]
            kept = {row.key: row for row in rows if _status(page, request, group, row, label) == wanted}
            places, unmarked = _by_mark(list(kept.values()))
            if places:
                features = _name_features(page, request, group, places) | _cue_features(page, request, group, label)
                # A long list is often set in columns, each of which is a group too.
                features["part of its section"] = listed[group.headings] > 1.2 * len(rows) and group.build[:3] == "li "
                features["one of several"] = len(places) == 1 and len(groups) > 6
                yield ListReading(group, places, features, unmarked)


def _by_mark(rows: list[Row]) -> tuple[list[Row], list[Row]]:
    """The rows that are in service, and the others. Where most are marked as available, those without are not."""
    marked = {row: None for row in rows if any(starmap(_says_available, islice(row.record.labelled(), 8)))}
    return ([*marked], [row for row in rows if row not in marked]) if 2 * len(marked) >= len(rows) else (rows, [])


def _says_available(line: TextLine, label: str) -> bool:
    return bool(_AVAILABLE.search(line.live)) and concepts(label) <= {"availability", "available"}


def _groups(page: ParsedPage, request: ListRequest) -> list[Group]:
    """The groups and the sentences that a word about places stands over or beside."""
    lines, about = page.outline.lines, bool(page.derived(page_type).topics & _CUES)
    cued = [line for line in lines if not line.style.chrome and _is_cue(line.live[:300])]
    near = {at for line in cued for at in range(line.index - 1, line.index + 4)}
    headings = {line.live for line in cued if line.style.heading}
    prose = (line for line in lines if about or line.index in near or headings.intersection(line.headings[-1:]))
    written = _sentences(page, request, list(islice(prose, _MAX_SENTENCES))) if page.json is None else []
    known, unknown = [], []
    for group in (*page.derived(PageGroups).all, *written):
        is_near = about or group.start in near or not headings.isdisjoint(group.headings) or group.kind != "cards"
        if not is_near or (group.kind == "markup" and not concepts(group.caption) & _CUES):
            continue
        if any(names_a_place(line.live) for record in group.sample[:5] for line in record.lines[:3]):
            known.append(group)
        elif all_concepts([group.caption, *group.headings[-2:], *group.records[0].labels]) & _CUES:
            unknown.append(group)
    return [*known[:_MAX_KNOWN], *unknown[:_MAX_UNKNOWN]]


def _is_cue(text: str) -> bool:
    return bool(concepts(text) & _CUES or (SERVED.search(text) and re.search(r"\b(?:in|across|Where)\b", text)))


def _sentences(page: ParsedPage, request: ListRequest, lines: Sequence[TextLine]) -> list[Group]:
    """The places that each sentence names, and those that all the sentences under a heading name together."""
    written = [group for line in lines for group in enumerations(page, line)]
    others, together = request.other_lists | STATUSES | {"no"}, []
    for _, section in groupby(written, lambda group: group.headings):
        parts = [each for each in section if not concepts(_MORE.sub("", each.caption)) & others]
        if len(parts := [each for each in parts if names_a_place(each.records[0].lines[0].live)]) > 1:
            together.append(replace(parts[0], records=[r for each in parts for r in each.records], origin="sentences"))
    return [*written, *together]


def _names(record: Record, label: str) -> list[Cell]:
    """The place that a record names under a label, or each place of a line such as "Europe: Oslo, Rome"."""
    own = (line for line, its in record.labelled() if its == label)
    worded = [line for line in islice(own, 4) if any(map(str.isalpha, line.live)) and line.live[-1] != ":"]
    line = min(worded, key=lambda line: not line.style.heading, default=None)
    if line is None or len(line.live) > 200 or line.live.endswith("?") or _MORE.match(line.live):
        return []
    text = re.sub(r"^\d\d?[.)] ", "", bare_name(line.main or line.live, _REMARKS))
    head, *rest = re.split(r" [–—-] |: ", text, maxsplit=1)
    members = names_in(rest[0]) if rest else []
    known = sum(map(names_a_place, members))
    groups = kind_of_place(head) in ("area", "country") or not names_a_place(head)
    if known and 2 * known >= len(members) and groups and (len(members) > 1 or f"{head}:" in text):
        return [Cell(member, fragment(line, f"{head}: {member}")) for member in members if "no" not in concepts(head)]
    return [Cell(head if rest and not known else text, line)]


def _status(page: ParsedPage, request: ListRequest, group: Group, row: Row, label: str) -> frozenset[str]:
    """Whether a place is upcoming or retired, by its own words or by those over its list."""
    assert row.name
    record, caption = row.record, group.caption
    # A group that is gathered from all over the page may take in the list of offices, or of those to come.
    holder = record.box.parent if record.box and group.kind == "cards" and group.origin != "siblings" else None
    if holder:
        caption = lead_in(page.outline.lines, holder.start)
    over = [_MORE.sub("", text) for text in (caption, label, *record.lines[0].headings[-1:])]
    if group.kind != "sentence":
        introduces = caption.endswith(":") or (caption.count(" ") < 4 and not caption.endswith("."))
        # "Current and upcoming regions" heads both kinds, and each item then says which it is.
        over = [re.split(r" (?:and|&) ", text)[0] for text in (over if introduces else ["", *over[1:]])]
    said = all_concepts(over)
    elsewhere = holder and (said - all_concepts((group.caption, *group.headings))) & request.other_lists
    if elsewhere or "no" in concepts(over[0]):
        said |= {"retired"}
    return STATUSES & (said | (record.status if row.name.line in record.lines else concepts(row.name.line.live)))


def _name_features(page: ParsedPage, request: ListRequest, group: Group, places: Sequence[Row]) -> dict[str, float]:
    """How far the rows' names look like places."""
    rows, cells = places[:40], [row.name for row in places[:40] if row.name]
    names = [cell.text for cell in cells]
    known = mean(map(names_a_place, names))
    # A data centre's card has a name of its own and its place below, and a continent's has several places.
    below = [[line for line in row.record.lines[1:6] if names_a_place(line.live)] for row in rows]
    headed = [cell.line.style.heading and not kind_of_place(cell.text) for cell in cells]
    sites = (is_headed and len(own) == 1 for is_headed, own in zip(headed, below, strict=True))
    areas = (own and (len(own) > 1 or kind_of_place(name) == "area") for name, own in zip(names, below, strict=True))
    unknown = max(1 - 2 * max(known, mean(map(bool, below))), 0)
    countries = mean(kind_of_place(name) == "country" for name in names)
    return {
        "places": math.log(min(len(names), 5)),
        "known": known,
        "all known": known == 1,
        # A long page has many lists of names, so one without a known place needs more to speak for it.
        "unknown on a long page": unknown * math.log(max(len(page.outline.lines) / 15, 1)),
        "only places": mean(map(is_only_a_place, names)),
        "sites with a place each": mean(map(bool, sites)) if len(rows) > 1 else 0,
        "areas over places": mean(map(bool, areas)) * (group.kind != "rows"),
        "title case": mean(all(not word[0].islower() for word in name.split()) for name in names),
        "no countries": "country" in request.cues and "region" not in request.cues and countries <= 0.5,
        "buttons": mean(cell.line.tag == "button" for cell in cells),
        "long names": mean(name.count(" ") > 4 for name in names),
        "house numbers": mean(bool(re.search(r"^\d+ | \d\d+$", name)) for name in names),
        "slugs": mean(name.islower() and " " not in name and not REGION_CODE.fullmatch(name) for name in names),
    }


def _cue_features(page: ParsedPage, request: ListRequest, group: Group, label: str) -> dict[str, float]:
    """What the column's header, the words over a group and the page say of its places."""
    kind, asked, column = page.derived(page_type), request.cues, concepts(label) - {"name"}
    near = [text for text in (group.caption, *group.headings[-1:]) if text]
    brief = all_concepts(text for text in near if text.count(" ") < 5)
    under_an_area = any(kind_of_place(text) == "area" for text in near)
    said = all_concepts([group.caption, label, *group.headings]) | kind.topics
    return {
        "column is asked for": bool(column) and column <= asked,
        "column is a region": label.strip().lower() == "region",
        "column is another": bool(column) and not column & (asked | {"city", "code"}),
        "beside a column of names": "Name" in group.records[0].labels and label != "Name",
        "announced": bool(brief & asked),
        "served": any(map(SERVED.search, near)),
        "nothing says it": not said & (asked | _CUES - PLACES),
        "one area of several": under_an_area and group.origin == "siblings",
        "under an area": under_an_area,
        "asks to choose": "action" in brief and all(record.lines[0].link for record in group.sample),
        "shop": kind.shop,
        "company page": (kind.careers or bool(kind.topics & {"contact", "customer"})) and not request.of_premises,
    }
