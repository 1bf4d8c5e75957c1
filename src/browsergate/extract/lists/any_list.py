"""Scores a page's groups of records for a list of anything: products, posts, jobs, rows, the items under a heading."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import accumulate, islice
from statistics import fmean

from browsergate.extract.fields.matching import LabelMatcher, all_concepts
from browsergate.extract.language.numbers import sums_in
from browsergate.extract.language.vocabulary import concepts
from browsergate.extract.lists.cells import Column
from browsergate.extract.lists.columns import COLUMN_BAR, Columns, kind_of_field, label_match
from browsergate.extract.lists.enumerations import enumerations
from browsergate.extract.lists.json_lists import json_groups, script_groups
from browsergate.extract.lists.records import Group, Record, fragment
from browsergate.extract.lists.repeats import repeated_boxes
from browsergate.extract.lists.request import ListRequest
from browsergate.extract.lists.selection import ListReading, Row, Selection, select
from browsergate.extract.lists.tables import same_tables, tables
from browsergate.extract.page.outline import TextLine
from browsergate.extract.page.page_type import page_type
from browsergate.extract.page.parsed_page import ParsedPage
from browsergate.extract.scoring import Features, scorer

# An item is data when the groups that have it are together this likely.
BAR = 0.5
# Only the groups with most text, and those under a heading that names the list, are scored.
_MAX_GROUPS = 14
_MAX_READINGS = 4
_ITEM_CLASS = re.compile(r"item|card|result|product|post|article|entry|row|listing|tile|thread|topic|message|event|job")
_ASIDE_CLASS = re.compile(
    r"menu|\bnav|filter|facet|footer|header|sidebar|widget|related|recommend|carousel|swiper|slick|slide|breadcrumb"
    r"|pagina|dropdown|recent|popular|trending|share|social|faq|accordion"
)
_ELSEWHERE = frozenset({"related", "testimonial", "rival", "question", "badge", "upcoming", "retired", "no", "addon"})
_DATED = re.compile(r"\b20\d\d\b|\bago\b|\d:\d\d")


class GroupProfiles:
    """The features of a page's groups that do not depend on what is asked for."""

    def __init__(self, page: ParsedPage) -> None:
        self._page = page
        lines = page.outline.lines
        self._before = [0, *accumulate(map(_weight, lines))]
        self._looks: dict[Group, Features] = {}
        self._columns: dict[Group, Columns] = {}

    @cached_property
    def groups(self) -> list[Group]:
        page = self._page
        found = page.derived(json_groups)
        if page.json is None:
            grids = page.derived(tables)
            found = [*page.derived(repeated_boxes), *grids, *same_tables(grids), *found]
            found += page.derived(script_groups) if page.derived(page_type).shell else []
        return sorted(found, key=lambda group: -self.weight(group) * math.log(1 + min(len(group.records), 20)))

    def weight(self, group: Group) -> float:
        """How much text a group has, with each line counted up to a limit."""
        sample = group.sample
        if group.kind == "cards":
            total = sum(self._before[each.lines[-1].index + 1] - self._before[each.lines[0].index] for each in sample)
        else:
            total = sum(_weight(line) for each in sample for line in each.lines[:12])
        return total * len(group.records) / len(sample)

    def columns(self, group: Group) -> Columns:
        if group not in self._columns:
            self._columns[group] = Columns(group.records)
        return self._columns[group]

    def looks(self, group: Group) -> Features:
        if group not in self._looks:
            self._looks[group] = self._profile(group)
        return self._looks[group]

    def _profile(self, group: Group) -> Features:
        page, sample, count = self._page, group.sample, len(group.records)
        share = min((self.weight(group) + 1) / (self._before[-1] + 1), 1)
        heads = [record.lines[:24] for record in sample]
        slots = [[(line.tag, line.classes[:12]) for line in lines] for lines in heads]
        shared = Counter(slot for each in slots for slot in set(each))
        sizes = sorted(len(record.lines) for record in sample)
        longest = [max(lines, key=lambda line: len(line.live)).live for lines in heads]
        links = [next((line.link for line in lines if line.link and len(line.live) > 3), "") for lines in heads]
        box = sample[len(sample) // 2].box
        around = list(islice(box.path(), 7)) if box is not None else []
        outer = " ".join(
            f"{each.tag} {each.classes[:60]}" for each in around if 2 * len(each) < len(page.outline.lines)
        )
        return {
            "bias": 1,
            f"kind {group.kind}": 1,
            f"origin {group.origin}": 1,
            "records": math.log(min(count, 30)),
            "one record": count == 1,
            "share of the page": math.log(share),
            "lines": math.log(min(sizes[len(sizes) // 2], 8)),
            "one line": sizes[len(sizes) // 2] == 1,
            "over 30 lines": math.log(max(fmean(sizes) / 30, 1)),
            "uneven": min(math.log(sizes[-1] / sizes[len(sizes) // 4]), 1.5),
            "alike": fmean(shared[slot] for each in slots for slot in set(each)) / len(sample),
            "start alike": max(Counter(each[0] for each in slots).values()) / len(sample),
            "one heading": fmean(sum(line.style.heading > 0 for line in lines) == 1 for lines in heads),
            "holds a list": fmean(_holds_a_list(record) for record in sample),
            "holds priced items": fmean(map(_holds_priced_items, sample)),
            "own link": len(set(links) - {""}) / len(sample),
            "only links": fmean(all(line.style.control for line in lines) for lines in heads),
            "bare links": fmean(
                len(lines) == 1 and lines[0].style.control and len(lines[0].live) < 30 for lines in heads
            ),
            "images": fmean(bool(record.image[0]) for record in sample[:4]),
            "distinct": len(set(longest)) / len(sample),
            "short texts": fmean(len(text) < 20 for text in longest),
            "prose": fmean(len(text) > 200 for text in longest),
            "dated": fmean(any(len(line.live) < 80 and _DATED.search(line.live) for line in lines) for lines in heads),
            "priced": fmean(any(sums_in(line.live[:80]) for line in lines) for lines in heads),
            "item class": any(_ITEM_CLASS.search(f"{each.tag} {each.classes}") for each in around[:1]),
            "aside class": bool(_ASIDE_CLASS.search(outer)) or "aside " in outer,
            "before the title": page.title is not None and group.kind != "markup" and group.end <= page.title.index,
        }


def _weight(line: TextLine) -> float:
    """How much a line adds to a group's text. The short links of menus and filters add little."""
    length = len(line.live)
    return 0 if line.style.chrome else 3 if line.style.control and length < 25 else min(length, 160) + 10


def _holds_a_list(record: Record) -> bool:
    """Whether a record has several like headings or titles, as a box around several records has."""
    titles = (line for line in record.lines[:60] if line.style.heading or (line.link and len(line.live) > 20))
    return max(Counter((line.tag, line.classes, line.style.heading) for line in titles).values(), default=0) > 1


def _holds_priced_items(record: Record) -> bool:
    """Whether a record is a section of a menu or a price list."""
    items = [line.live for line in record.lines[1:20] if line.tag == "li"]
    return len(items) > 1 and all(sums_in(text[:80]) for text in items)


def rival_groups(page: ParsedPage, request: ListRequest) -> list[tuple[Group, Features]]:
    profiles, topic = page.derived(GroupProfiles), request.topic
    named = (group for group in profiles.groups[_MAX_GROUPS:] if topic & _words_over(group))
    groups = [
        *profiles.groups[:_MAX_GROUPS],
        *islice(named, _MAX_GROUPS),
        *islice(_written(page, request), _MAX_GROUPS),
    ]
    matchers = [LabelMatcher(field) for field in request.fields]
    kinds = {kind_of_field(field) for field in request.fields}
    page_words = page.derived(page_type).topics | concepts(page.page.title) | concepts(page.source.title)
    text = page.source.text[:100_000].lower()
    mentions = max((text.count(word[: max(len(word) - 1, 3)]) for word in request.words), default=9)
    # A JSON page is an answer to a request, and need not say what it lists.
    mentions += page.json is not None
    shape = "records" if request.item.properties else "values"
    rivals: list[tuple[Group, Features]] = []
    nears = [_named(request, group) for group in groups]
    for group, near in zip(groups, nears, strict=True):
        looks, record = profiles.looks(group), group.sample[len(group.sample) // 2]

        boxes = islice(record.box.path(), 3) if record.box is not None else ()
        marks = all_concepts([*(box.classes[:80] for box in boxes), record.identity[0].partition("//")[2][-80:]])
        labels = set(record.labels) or {
            line.live.partition(":")[0] for line in record.lines[:20] if ":" in line.live[:30]
        }
        labelled = fmean(any(label_match(matcher, label) for label in labels) for matcher in matchers)
        if looks["bare links"] > 0.8 and looks["aside class"] and not near:
            # A menu can be far longer than the list beside it.
            continue
        dates_found = ("date" in kinds) * looks["dated"]
        features = {name: value for name, value in looks.items() if name not in ("priced", "dated")}
        features |= {
            f"{shape}: bias": 1,
            f"{shape}: one line": looks["one line"],
            f"{shape}: share of the page": looks["share of the page"],
            f"{shape}: heading names it": near,
            "outer heading names it": bool(topic & all_concepts(group.headings[:-1])),
            "another group is named": max(nears) - near,
            "heading names another list": bool(_words_over(group) & _ELSEWHERE - topic),
            "class or link names it": bool(topic & marks),
            "page names it": bool(topic & page_words),
            "page never says it": not (mentions or near or topic & marks or request.priced or dates_found),
            "any list will do": not topic,
            "writings wanted": bool(topic) and not request.words,
            "labelled fields": labelled if group.kind != "markup" and (len(matchers) > 1 or record.labels) else 0,
            "keys name the fields": labelled * (group.kind == "markup"),
            "unlabelled table": group.kind != "cards" and not labelled,
            "fewer lines than fields": len(record.lines) == 1 and len(matchers) > 1,
            "prices wanted and found": request.priced * looks["priced"],
            "prices wanted and absent": request.priced * (1 - max(looks["priced"], bool(record.labels) * labelled)),
            "prices unwanted": (not request.priced) * looks["priced"],
            "dated": looks["dated"],
            "dates wanted and found": dates_found,
            "people wanted, and dated": ("person" in kinds) * looks["dated"],
            "people wanted, and prose": ("person" in kinds) * looks["prose"],
        }
        rivals.append((group, features))
    return rivals


def _words_over(group: Group) -> frozenset[str]:
    return all_concepts(text for text in (group.caption, *group.headings[-1:]) if len(text) < 80)


def _named(request: ListRequest, group: Group) -> float:
    """How far the words over a group are the list's name, for each of a few of its records."""
    own = max(_overlap(request.name, text) for text in (group.caption, *group.records[0].labels[:1]))
    headings = (text for record in group.sample for text in record.lines[0].headings[-1:] or [""])
    return max(own, min(_overlap(request.name, text) for text in headings))


def _overlap(topic: frozenset[str], text: str) -> float:
    """From 0 to 1: how far a heading is the list's name and nothing else."""
    said = concepts(text)
    return 0.5 * len(topic & said) * (1 / len(topic) + 1 / len(said)) if topic & said else 0.0


def _written(page: ParsedPage, request: ListRequest) -> Iterator[Group]:
    """The lists in sentences that name the topic, or that follow a line which does."""
    if not request.item.properties and page.json is None:
        label = ""
        for line in page.outline.lines:
            named = not request.topic.isdisjoint(concepts(line.live[:200]))
            if named or label:
                yield from enumerations(page, line if named else fragment(line, f"{label}: {line.live}"))
            label = line.live.rstrip(": ") if named and len(line.live) < 50 else ""


def choose_list(page: ParsedPage, request: ListRequest) -> Selection | None:
    rivals = rival_groups(page, request)
    odds = scorer("records").probabilities([features for _, features in rivals])
    ranked = sorted(zip(odds, (group for group, _ in rivals), strict=True), key=lambda pair: -pair[0])
    likely = [(odd, group) for odd, group in ranked[:_MAX_READINGS] if odd > 0.04]
    readings: list[ListReading] = []
    for _, group in likely:
        readings.append(
            _reading(page, request, group) if not readings else _rival_reading(page, request, group, readings[0])
        )
    chosen = select(readings, [odd for odd, _ in likely], BAR)
    if chosen is None:
        return None
    ranked_leads = page.derived(GroupProfiles).columns(chosen.group).ranked(request.lead) if request.lead else None
    if (
        ranked_leads is not None
        and not chosen.group.records[0].labels
        and max([0, *(odd for odd, _ in ranked_leads)]) < COLUMN_BAR
    ):
        # The other fields would be of no use without the one that says whose they are.
        return replace(chosen, doubt=chosen.doubt or "the records were found, but not clearly what names each")
    if not chosen.doubt and (skipped := _skipped(chosen, next(r for r in readings if r.group is chosen.group))):
        short = chosen.short or f"records that look like the others, but gave no item: {len(skipped):,}"
        chosen = replace(chosen, short=short, left_out=[*chosen.left_out, *skipped])
    return replace(chosen, key=f"{chosen.group.kind} {chosen.group.build}" if request.item.properties else "")


def lead_column(page: ParsedPage, request: ListRequest, group: Group) -> Column | None:
    """The column of the field by which items are known. A record that has no cell in it is no item."""
    ranked = page.derived(GroupProfiles).columns(group).ranked(request.lead) if request.lead else []
    return ranked[0][1] if ranked and ranked[0][0] > 0.1 else None


def _reading(page: ParsedPage, request: ListRequest, group: Group) -> ListReading:
    column = None if group.records[0].labels else lead_column(page, request, group)
    if column is None:
        return ListReading(group, [Row(record, _place(record)) for record in group.records])
    usual, rows = _usual_slots(group.sample), []
    seen: dict[tuple[str, str], Record] = {}
    for record, cell in zip(group.records, column, strict=True):
        # A banner among the records has few of their parts.
        if cell and (len(usual) < 3 or 3 * len(usual & _slots(record)) > len(usual)):
            # A page may hold a record once for each size of screen.
            twin = seen.setdefault((cell.link, cell.text), record) if cell.link and request.has_titles else record
            if twin is record or not _is_copy(record, twin):
                rows.append(Row(record, (cell.line.index, cell.text)))
    return ListReading(group, rows)


def _slots(record: Record) -> set[tuple[str, str]]:
    return {(line.tag, line.classes[:12]) for line in record.lines[:40]}


def _usual_slots(sample: Sequence[Record]) -> set[tuple[str, str]]:
    counts = Counter(slot for record in sample for slot in _slots(record))
    return {slot for slot, count in counts.items() if 3 * count > 2 * len(sample)}


def _is_copy(one: Record, other: Record) -> bool:
    ours, theirs = ({line.live for line in record.lines} for record in (one, other))
    return ours <= theirs or theirs <= ours


def _rival_reading(page: ParsedPage, request: ListRequest, group: Group, best: ListReading) -> ListReading:
    """A record that holds the lead of just one row of the best reading is that row, which saves reading it again."""
    leads = {row.key[0]: row for row in best.rows if isinstance(row.key, tuple)}
    held = [[leads[line.index] for line in record.lines if line.index in leads] for record in group.records]
    if all(len(rows) == 1 for rows in held) and group.kind != "markup":
        return ListReading(
            group, [replace(rows[0], record=record) for rows, record in zip(held, group.records, strict=True)]
        )
    if group.kind == "markup" and best.group.kind != "markup":
        # Markup that repeats the list on show agrees with it.
        texts = {line.live for record in group.records for line in record.lines}
        same = [row for row in best.rows if isinstance(row.key, tuple) and row.key[1] in texts]
        if 2 * len(same) > len(group.records):
            return ListReading(best.group, best.rows)
    return _reading(page, request, group)


def _place(record: Record) -> tuple[int, str]:
    first = record.lines[0]
    return first.index, first.text if first.offset < 0 else first.live


def _skipped(chosen: Selection, reading: ListReading) -> Sequence[Row]:
    """The records without an item that are built like those with one."""
    read = {row.record for row in reading.rows}
    if len(read) == len(chosen.group.records):
        return []
    usual, leads = (
        _usual_slots([row.record for row in chosen.rows[:12]]),
        {row.record.identity[0] for row in reading.rows} - {""},
    )
    unread = (each for each in chosen.group.records if each not in read and each.identity[0] not in leads)
    alike = (each for each in unread if 3 * len(usual & _slots(each)) > len(usual))
    return [Row(record, _place(record), confidence=0.5) for record in alike]
