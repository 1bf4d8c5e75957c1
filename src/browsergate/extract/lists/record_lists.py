"""Reads groups as a list of anything: products, posts, jobs, rows, the items under a heading."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from browsergate.extract.fields.matching import LabelMatcher, all_concepts
from browsergate.extract.language import concepts, sums_in
from browsergate.extract.lists.cells import Column
from browsergate.extract.lists.columns import COLUMN_BAR, kind_of_field, label_match
from browsergate.extract.lists.groups import PageGroups
from browsergate.extract.lists.records import Group, Record, fragment, mean, slot
from browsergate.extract.lists.request import ListRequest
from browsergate.extract.lists.selection import ListReading, Row, Selection
from browsergate.extract.lists.sentences import enumerations
from browsergate.extract.page import ParsedPage
from browsergate.extract.scoring import Features

# Only the groups with most text, and those under a heading that names the list, are scored.
_MAX_GROUPS = 14
# Finding a group's rows is costly, and is done for the likeliest readings only.
_MAX_READINGS = 4
_READING_BAR = 0.04
_DATED = re.compile(r"\b20\d\d\b|\bago\b|\d:\d\d")


def record_readings(page: ParsedPage, request: ListRequest) -> Iterator[ListReading]:
    """A reading for each group that may be the list. Their rows are left to `with_rows`."""
    known = page.derived(PageGroups)
    largest = sorted(known.all, key=lambda each: -known.share_of_text(each) * math.log1p(min(len(each.records), 20)))
    named = (each for each in largest[_MAX_GROUPS:] if _heading_match(request, each, each.records[:1]))
    groups = [*largest[:_MAX_GROUPS], *islice(named, _MAX_GROUPS), *islice(_sentences(page, request), _MAX_GROUPS)]
    if request.priced:
        # A short price list may have little of the page's text.
        priced = (
            each for each in largest[_MAX_GROUPS:] if _is_priced(each.records[0]) and _is_priced(each.records[-1])
        )
        groups = list(dict.fromkeys([*groups, *islice(priced, _MAX_GROUPS // 3)]))
    text = page.source.text[:100_000].lower()
    # A JSON page is an answer to a request, and need not say what it lists.
    stems = [word[: max(len(word) - 1, 3)] for word in request.words]
    mentioned = page.json is not None or not stems or any(stem in text for stem in stems)
    shape = "records" if request.item.properties else "values"
    matchers = [LabelMatcher(field) for field in request.fields]
    for group in groups:
        layout, near = known.layout(group), _heading_match(request, group, group.sample)
        # A menu can be far longer than the list beside it.
        if near or not (layout["bare links"] > 0.8 and layout["aside class"]):
            features = {
                f"{shape} wanted": 1,
                f"{shape} of one line": layout["one line"],
                f"{shape} by share of the page": math.log(known.share_of_text(group)),
                f"{shape} named by their heading": near,
                "any list will do": not request.topic,
                "writings wanted": bool(request.topic) and not request.words,
            }
            fields = _field_features(request, group, matchers, bool(mentioned or near))
            yield ListReading(group, (), {**features, **_record_features(group), **fields})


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
        "own link": len(links - {""}) / len(heads),
        "images": mean(bool(record.image[0]) for record in group.sample[:4]),
        "prose": mean(any(len(line.live) > 200 for line in lines) for lines in heads),
    }


def _is_priced(record: Record) -> bool:
    return any(sums_in(line.live[:80]) for line in record.lines[:24])


def _holds_a_list(record: Record) -> bool:
    """Whether a record has several like headings or titles, as a box around several records has."""
    lines = record.lines[:60]
    titles = [(line.tag, line.classes) for line in lines if line.style.heading or (line.link and len(line.live) > 20)]
    return len(set(titles)) < len(titles)


def _holds_priced_items(record: Record) -> bool:
    """Whether a record is a section of a menu or a price list."""
    items = [line.live for line in record.lines[1:20] if line.tag == "li"]
    return len(items) > 1 and all(sums_in(text[:80]) for text in items)


def _field_features(request: ListRequest, group: Group, matchers: Sequence[LabelMatcher], mentioned: bool) -> Features:
    """Whether the records have the fields that are asked for. `mentioned` says that the page names the list."""
    kinds = {kind_of_field(field) for field in request.fields}
    texts = ["\n".join([line.live for line in each.lines[:24] if len(line.live) < 80]) for each in group.sample]
    dated = mean(bool(_DATED.search(text)) for text in texts)
    priced = mean(map(_is_priced, group.sample))
    record = group.sample[len(texts) // 2]
    labels = set(record.labels) or {line.live.partition(":")[0] for line in record.lines[:20] if ":" in line.live[:30]}
    labelled = mean(any(label_match(matcher, label) for label in labels) for matcher in matchers)
    boxes = islice(record.box.path(), 3) if record.box is not None else ()
    marks = all_concepts([*(box.classes[:80] for box in boxes), record.identity[0].partition("//")[2][-80:]])
    dates_found = ("date" in kinds) * dated
    return {
        "class or link says it": bool(request.topic & marks),
        "page never says it": not (mentioned or request.topic & marks or request.priced or dates_found),
        "labelled fields": labelled if group.kind != "markup" and (len(matchers) > 1 or record.labels) else 0,
        "keys name the fields": labelled * (group.kind == "markup"),
        "prices wanted and found": request.priced * priced,
        "prices wanted and absent": request.priced * (1 - max(priced, bool(record.labels) * labelled)),
        "prices unwanted": (not request.priced) * priced,
        "dates wanted and found": dates_found,
        "people wanted, and dated": ("person" in kinds) * dated,
    }


def with_rows(
    page: ParsedPage, request: ListRequest, likely: Sequence[tuple[float, ListReading]]
) -> list[tuple[float, ListReading]]:
    """The likeliest readings with their rows, each weighed by how clearly its records have a name.

    A rival that holds the same names as the first reading agrees with it, and need not be read again.
    """
    read: list[tuple[float, ListReading]] = []
    first: Sequence[Row] = ()
    clarity, lost = 1.0, 0.0
    for probability, reading in likely[:_MAX_READINGS]:
        if read and probability < _READING_BAR:
            break
        rows, own = _same_rows(reading.group, first), clarity
        if not rows:
            rows, own = _rows(page, request, reading.group), _clarity(page, request, reading.group)
        if not read:
            first, clarity = rows, own
        lost += probability * (1 - own)
        read.append((probability * own, replace(reading, rows=rows)))
    return sorted(((each / (1 - lost), reading) for each, reading in read), key=lambda pair: -pair[0])


def _name_columns(page: ParsedPage, request: ListRequest, group: Group) -> list[tuple[float, Column]] | None:
    """The likeliest columns for the field by which items are known. A table's or JSON's rows need none."""
    if request.lead is None or group.records[0].labels:
        return None
    return page.derived(PageGroups).columns(group).ranked(request.lead)


def _clarity(page: ParsedPage, request: ListRequest, group: Group) -> float:
    """The probability that the likeliest column names the records."""
    ranked = _name_columns(page, request, group)
    return 1.0 if ranked is None else max([0.05, *(probability for probability, _ in ranked)])


def _rows(page: ParsedPage, request: ListRequest, group: Group) -> list[Row]:
    """A row for each record that has a name. Its key is the place and the text of that."""
    ranked = _name_columns(page, request, group)
    if not ranked or ranked[0][0] < 0.1:
        return [Row(record, (record.lines[0].index, record.lines[0].text)) for record in group.records]
    usual, rows = _usual_slots(group.sample), []
    seen: dict[tuple[str, str], Record] = {}
    for record, cell in zip(group.records, ranked[0][1], strict=True):
        # A banner among the records has few of their parts.
        if cell and (len(usual) < 3 or _is_built_like(record, usual)):
            # A page may hold a record once for each size of screen.
            twin = seen.setdefault((cell.link, cell.text), record) if cell.link and request.has_titles else record
            if twin is record or not _is_copy(record, twin):
                rows.append(Row(record, (cell.line.index, cell.text)))
    return rows


def _same_rows(group: Group, rows: Sequence[Row]) -> Sequence[Row]:
    """The rows of another reading that a group repeats: in markup, or with one in each of its records."""
    keyed = [(row.key, row) for row in rows if isinstance(row.key, tuple) and row.key[0] >= 0]
    if not keyed:
        return []
    if group.kind == "markup":
        texts = {line.live for record in group.records for line in record.lines}
        return rows if 2 * sum(key[1] in texts for key, _ in keyed) > len(group.records) else []
    by_line = {key[0]: row for key, row in keyed}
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


def checked(page: ParsedPage, request: ListRequest, chosen: Selection) -> Selection:
    """The list in doubt if its items' names are, or marked as short if records like the others gave no item."""
    group = chosen.group
    if _clarity(page, request, group) < COLUMN_BAR:
        # The other fields would be of no use without the one that says whose they are.
        return replace(chosen, doubt="the records were found, but not clearly what names each")
    read = {row.record for row in (*chosen.rows, *chosen.left_out)}
    if not (unread := [record for record in group.records if record not in read]):
        return chosen
    usual = _usual_slots([row.record for row in chosen.rows[:12]])
    links = {record.identity[0] for record in read} - {""}
    skipped = [each for each in unread if each.identity[0] not in links and _is_built_like(each, usual)]
    short = f"records that look like the others, but gave no item: {len(skipped):,}" if skipped else ""
    rows = [Row(record, record, confidence=0.5) for record in skipped]
    return replace(chosen, short=chosen.short or short, left_out=[*chosen.left_out, *rows])
