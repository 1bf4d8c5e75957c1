"""Reads groups as a list of anything: products, posts, jobs, rows, the items under a heading."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, repeat
from statistics import mode

from browsergate.extract.fields.matching import LabelMatcher, all_concepts
from browsergate.extract.language import concepts, sums_in
from browsergate.extract.lists.cells import Cell, Column, build_of, classed_block
from browsergate.extract.lists.columns import COLUMN_BAR, DATE, kind_of_field, label_match
from browsergate.extract.lists.groups import PageGroups, list_topics
from browsergate.extract.lists.records import Group, Record, fragment, mean, slot, spread
from browsergate.extract.lists.request import ListRequest
from browsergate.extract.lists.selection import ListReading, Row, Scored, Selection
from browsergate.extract.lists.sentences import enumerations
from browsergate.extract.page import ParsedPage
from browsergate.extract.scoring import Features

# Only the groups with most text, and those under a heading that names the list, are scored.
_MAX_GROUPS = 14
# Finding a group's rows is costly, and is done only for the readings with this share of the best one's odds.
_MAX_READINGS = 4
_READING_BAR = 0.06
_ODD_ROW = 0.3
_ENGLISH = re.compile(r"\b(?:the|and|of|to|with|your)\b")
_DATED = re.compile(r"\b20\d\d\b|\d:\d\d")


def record_readings(page: ParsedPage, request: ListRequest) -> Iterator[ListReading]:
    """A reading for each group that may be the list. Their rows are left to `with_rows`."""
    known = page.derived(PageGroups)
    largest = sorted(known.all, key=lambda each: -known.share_of_text(each) * math.log1p(min(len(each.records), 20)))
    smaller = largest[_MAX_GROUPS:]
    named = (each for each in smaller if _heading_match(request, each, each.records[:1]) or _is_called(request, each))
    # A short price list may have little of the page's text.
    priced = (
        each for each in smaller if request.priced and _is_priced(each.records[0]) and _is_priced(each.records[-1])
    )
    groups = [*largest[:_MAX_GROUPS], *islice(named, _MAX_GROUPS), *islice(priced, _MAX_GROUPS // 3)]
    text = page.source.text[:100_000].lower()
    stems = [word[: max(len(word) - 1, 3)] for word in request.words]
    # JSON need not say what it lists, and a page in another language says it in other words.
    is_english = page.json is None and (
        len(text) < 2_000 or 400 * len(_ENGLISH.findall(text[:20_000])) > len(text[:20_000])
    )
    mentioned = not (is_english and stems) or any(stem in text for stem in stems)
    shape = "records" if request.item.properties else "values"
    matchers = [LabelMatcher(field) for field in request.fields]
    groups = list(dict.fromkeys([*groups, *islice(_sentences(page, request), _MAX_GROUPS)]))
    regular = [each for each in groups if len(each.records) > 2 and known.layout(each)["unlike"] < 0.3]
    regular = [each for each in regular if not known.layout(each)["one line"]]
    # Where menus and prose have most of the text, any list has a small share of it.
    best_share = math.log(max(map(known.share_of_text, regular), default=1))
    for group in groups:
        layout, near = known.layout(group), _heading_match(request, group, group.sample)
        # A menu can be far longer than the list beside it.
        if near or not (layout["bare links"] > 0.8 and layout["aside class"]):
            fields, called = _field_features(request, group, matchers), _is_called(request, group)
            fits = max(near, fields["labelled fields"], fields["questions wanted and found"])
            features = {
                f"{shape} wanted": 1,
                f"{shape} of one line": layout["one line"],
                # A list that the page names is the one, however small a part of the page it is.
                f"{shape} by share of the page": math.log(known.share_of_text(group)) * (1 - 0.7 * fits**2),
                f"{shape} named by their heading": near,
                "largest regular share": best_share,
                "holds a finer list": any(_is_finer(known, each, group) for each in regular),
                "part of a run": any(each.origin == "siblings" and _is_a_part(group, each) for each in groups),
                "class says it": called,
                "any list will do": not request.topic,
                "writings wanted": bool(request.topic) and not request.words,
                "page never says it": not (
                    mentioned or fits or called or request.priced or fields["dates wanted and found"]
                ),
            }
            yield ListReading(group, (), {**features, **_record_features(group), **fields})


def _is_finer(known: PageGroups, inner: Group, outer: Group) -> bool:
    """Whether a group has most of another's text in more records, as the posts of a page's sections have."""
    inside = outer.start <= inner.start and inner.end <= outer.end and len(inner.records) >= 2 * len(outer.records)
    return inside and known.share_of_text(inner) > 0.7 * known.share_of_text(outer)


def _is_called(request: ListRequest, group: Group) -> bool:
    """Whether the class of a group's records, or of the box around them, names the list."""
    return not request.name.isdisjoint(all_concepts(build_of(group.records[-1].box)))


def _sentences(page: ParsedPage, request: ListRequest) -> Iterator[Group]:
    """The lists in sentences that name the topic, or that follow a line which does."""
    label = ""
    for line in page.outline.lines if page.json is None and not request.item.properties else ():
        named = not request.topic.isdisjoint(concepts(line.live[:200]))
        if named or label:
            yield from enumerations(page, line if named else fragment(line, f"{label}: {line.live}"))
        label = line.live.rstrip(": ") if named and len(line.live) < 50 else ""


def _heading_match(request: ListRequest, group: Group, records: Sequence[Record]) -> float:
    """From 0 to 1: how far the words over some records of a group are the list's name and nothing else."""

    def overlap(text: str) -> float:
        shared = request.name & (said := concepts(text))
        return len(shared) * (1 / len(request.name) + 1 / len(said)) / 2 if shared else 0.0

    headings = (text for record in records for text in record.lines[0].headings[-1:] or [""])
    return max(min(map(overlap, headings)), *map(overlap, [group.caption, *group.records[0].labels[:1]]))


def _record_features(group: Group) -> Features:
    """Whether each record looks like one thing, with a title, a link and a picture of its own."""
    heads = [record.lines[:24] for record in group.sample]
    links = {next((line.link for line in lines if line.link and len(line.live) > 3), "") for lines in heads}
    return {
        "records": math.log(min(len(group.records), 30)),
        "holds a list": mean(map(_holds_a_list, group.sample)),
        "holds priced items": mean(map(_holds_priced_items, group.sample)),
        "code": heads[0][0].tag == "pre",
        "own link": len(links - {""}) / len(heads),
        "images": mean(bool(record.image[0]) for record in group.sample[:4]),
        "prose": mean(record.landmarks.longest > 200 for record in group.sample),
    }


def _is_priced(record: Record) -> bool:
    return record.landmarks.first_priced < math.inf


def _holds_a_list(record: Record) -> bool:
    """Whether a record has several like headings or titles, as a box around several records has."""
    lines = record.lines[:60]
    titles = [(line.tag, line.classes) for line in lines if line.style.heading or (line.link and len(line.live) > 20)]
    return len(set(titles)) < len(titles)


def _holds_priced_items(record: Record) -> bool:
    """Whether a record is a section of a menu or a price list."""
    items = [line.live for line in record.lines[1:20] if line.tag == "li"]
    return len(items) > 1 and all(sums_in(text[:80]) for text in items)


def _field_features(request: ListRequest, group: Group, matchers: Sequence[LabelMatcher]) -> Features:
    """Whether the records have the fields that are asked for."""
    kinds, sample = {kind_of_field(field) for field in request.fields}, group.sample
    texts = ["\n".join([line.live for line in each.lines[:24] if len(line.live) < 80]) for each in sample]
    texts = texts if kinds & {"date", "person"} else [""]
    dated, priced = (
        mean(bool(_DATED.search(text) or DATE.search(text)) for text in texts),
        mean(map(_is_priced, sample)),
    )
    record = sample[len(sample) // 2]
    lines = record.lines[:24]
    labels = set(record.labels) or {line.live.partition(":")[0] for line in lines if ":" in line.live[:30]}
    labelled = mean(any(label_match(matcher, label) for label in labels) for matcher in matchers)
    classes = all_concepts({name for line in lines if line.pieces for name in build_of(line.box)})
    # A link, a picture or a boolean needs no text of its own.
    shown = [each for each in request.fields if not each.terms & {"url", "image"} and "boolean" not in each.types]
    parts = sum(max(len(line.pieces), 1 + line.live.count(" – ")) for line in lines)
    asks = any("question" in field.terms for field in request.fields)
    return {
        "link says it": bool(request.topic & concepts(record.identity[0].partition("//")[2][-80:])),
        "labelled fields": labelled if group.kind != "markup" and (len(matchers) > 1 or record.labels) else 0,
        "keys name the fields": labelled * (group.kind == "markup"),
        "classes name the fields": mean(bool(each.terms & classes) for each in request.fields),
        "too few parts": max(1 - parts / max(len(shown), 1), 0),
        "prices wanted and found": request.priced * priced,
        "prices wanted and absent": request.priced * (1 - max(priced, bool(record.labels) * labelled)),
        "prices unwanted": (not request.priced) * priced,
        "dates wanted and found": ("date" in kinds) * dated,
        "people wanted, and dated": ("person" in kinds) * dated,
        "text wanted and found": ("text" in kinds) * mean(each.landmarks.longest > 50 for each in sample),
        "questions wanted and found": asks * mean(each.lines[0].live.endswith(("?", "？")) for each in sample),
    }


def with_rows(page: ParsedPage, request: ListRequest, likely: Sequence[Scored]) -> list[Scored]:
    """The likeliest readings with their rows. One whose records have no clear name loses to the others.

    A rival that holds the same names as the first reading agrees with it, and need not be read again.
    """
    # The parts of the likeliest list are no rivals of it, but speak for it.
    (_, first), *others = likely
    parts = [each for each in others if _is_a_part(each[1].group, first.group)]
    likely = [(likely[0][0] + sum(odds for odds, _ in parts), first), *(each for each in others if each not in parts)]
    read: list[Scored] = []
    clarities: list[float] = []
    for probability, reading in likely[:_MAX_READINGS]:
        if read and probability < _READING_BAR * read[0][0]:
            break
        rows = _same_rows(reading.group, read[0][1].rows) if read else []
        clarity, rows = (clarities[0], rows) if rows else _rows(page, request, reading.group)
        clarities.append(min(max(clarity, 0.05) / COLUMN_BAR, 1))
        read.append((probability, replace(reading, rows=rows)))
    kept = 1 - sum(odds * (1 - clarity) for (odds, _), clarity in zip(read, clarities, strict=True))
    weighed = ((odds * clarity / kept, reading) for (odds, reading), clarity in zip(read, clarities, strict=True))
    return sorted(weighed, key=lambda pair: -pair[0])


def _is_a_part(part: Group, whole: Group) -> bool:
    is_smaller = part.build == whole.build and len(part.records) < len(whole.records)
    return is_smaller and {*part.records} <= {*whole.records}


def _name_column(page: ParsedPage, request: ListRequest, group: Group) -> tuple[float, Column]:
    """The likeliest column for the field by which items are known. Rows under headers or keys need none."""
    if request.lead is None or any(map(str.strip, group.records[0].labels)):
        return 1.0, ()
    return next(iter(page.derived(PageGroups).columns(group).ranked(request.lead)), (0.0, ()))


def _rows(page: ParsedPage, request: ListRequest, group: Group) -> tuple[float, Sequence[Row]]:
    """How clearly the records are named, and a row for each that is. Equal names are numbered in the keys."""
    clarity, column = _name_column(page, request, group)
    is_named, counts, seen = bool(column) and clarity >= 0.1, Counter[str](), dict[tuple[str, str], Record]()
    rows = []
    for record, cell in zip(group.records, column if is_named else repeat(None), strict=False):
        # A page may hold a record once for each size of screen.
        twin = seen.setdefault((cell.link, cell.text), record) if cell and cell.link and request.has_titles else record
        if (cell or not is_named) and (twin is record or not _is_copy(record, twin)):
            counts[text := cell.text if cell else record.lines[0].text] += 1
            rows.append(Row(record, (text, counts[text]), cell))
    return clarity, list(_alike(rows, request.has_titles)) if is_named and rows else rows


def _alike(rows: Sequence[Row], by_title: bool) -> Iterator[Row]:
    """The rows without the banners among them. One that is unlike the others in only one way is uncertain."""
    usual = _usual_slots([row.record for row in spread(rows, 9)])
    holders = [
        build_of(classed_block(row.name.line), 1) if row.name and row.name.box is not None else () for row in rows
    ]
    parents, title = [row.record.box and row.record.box.parent for row in rows], mode(holders)
    homes = {parent for parent, holder in zip(parents, holders, strict=True) if holder == title}
    for row, parent, holder in zip(rows, parents, holders, strict=True):
        has_few_parts = len(usual) > 2 and not _is_built_like(row.record, usual)
        if not has_few_parts or holder == title:
            yield replace(row, confidence=_ODD_ROW) if has_few_parts or (by_title and parent not in homes) else row


def _same_rows(group: Group, rows: Sequence[Row]) -> Sequence[Row]:
    """The rows of another reading that a group repeats: as markup does a list, or with one in each of its records."""
    by_line = {(row.name.line if row.name else row.record.lines[0]).index: row for row in rows}
    if group.kind == "markup" or -1 in by_line:
        texts = {line.live for row in rows for line in row.record.lines if len(line.live) > 8}
        repeated = sum(any(line.live in texts for line in record.lines) for record in group.records)
        return rows if 2 * repeated > len(group.records) else []
    held = [[by_line[line.index] for line in record.lines if line.index in by_line] for record in group.records]
    if any(len(own) != 1 for own in held):
        return []
    return [replace(own[0], record=record) for own, record in zip(held, group.records, strict=True)]


def _usual_slots(sample: Sequence[Record]) -> set[tuple[str, str]]:
    counts = Counter(each for record in sample for each in set(map(slot, record.lines[:40])))
    return {each for each, count in counts.items() if 3 * count > 2 * len(sample)}


def _is_built_like(record: Record, usual: set[tuple[str, str]]) -> bool:
    return 3 * len(usual.intersection(map(slot, record.lines[:40]))) > len(usual)


def _is_copy(one: Record, other: Record) -> bool:
    ours, theirs = ({line.live for line in record.lines} for record in (one, other))
    return ours <= theirs or theirs <= ours


def stray_records(page: ParsedPage, request: ListRequest, chosen: Selection) -> list[Row]:
    """What the list may lack: records of its group that gave no item, and names elsewhere in its names' style."""
    read = {row.record for row in (*chosen.rows, *chosen.left_out)}
    usual, links = _usual_slots([row.record for row in chosen.rows[:12]]), {each.identity[0] for each in read} - {""}
    unread = (each for each in chosen.group.records if each not in read and each.identity[0] not in links)
    strays = [Row(record, record) for record in unread if _is_built_like(record, usual)]
    names = [row.name for row in (*chosen.rows, *chosen.left_out) if row.name]
    lines = [row.name.line for row in chosen.rows[:12] if row.name and row.name.line.pieces and request.has_titles]
    builds = {
        (slot(line), build_of(line.box, 3)) for line in lines if any(box.classes for box in islice(line.box.path(), 3))
    }
    slots, known = {each for each, _ in builds}, {name.line.live for name in names}
    taken = {line.index for record in chosen.group.records for line in record.lines} if builds else set()
    for line in page.outline.lines if builds else ():
        if slot(line) in slots and line.index not in taken and line.live not in known and not line.style.chrome:
            is_aside = list_topics(line.headings[-1:]) & request.other_lists
            if (slot(line), build_of(line.box, 3)) in builds and not is_aside:
                record = Record(page.outline.lines[line.index : line.index + 3])
                strays.append(Row(record, record, Cell(line.live, line)))
    return strays


def names_are_clear(page: ParsedPage, request: ListRequest, group: Group) -> bool:
    """Whether one column clearly names the records. The other fields would be of no use without it."""
    return _name_column(page, request, group)[0] >= COLUMN_BAR
