"""Finds the rows of the likeliest readings of a list of anything, and what such a list may lack."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, repeat
from statistics import mode

from browsergate.extract.language import concepts, is_price_tag
from browsergate.extract.lists.cells import Cell, Column, build_of, classed_block
from browsergate.extract.lists.columns import COLUMN_BAR
from browsergate.extract.lists.groups import PageGroups, list_topics
from browsergate.extract.lists.records import Group, Record, mean, slot, spread
from browsergate.extract.lists.request import ListRequest
from browsergate.extract.lists.selection import Row, Scored, Selection
from browsergate.extract.page import ParsedPage, TextLine

# Finding a group's rows is costly, and is done only for the readings with this share of the best one's odds.
_MAX_READINGS = 4
_READING_BAR = 0.06
# The probability of a row that is unlike the others.
_ODD_ROW = 0.3
_KEYWORDS = concepts("tags keywords categories genres")


def with_rows(page: ParsedPage, request: ListRequest, likely: Sequence[Scored]) -> list[Scored]:
    """The likeliest readings with their rows. One whose records have no clear name loses to the others.

    A rival that holds the same names as the first reading agrees with it, and need not be read again.
    """
    # The parts of the likeliest list are no rivals of it, but speak for it.
    (_, first), *others = likely
    parts = [each for each in others if each[1].group.is_part_of(first.group)]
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
    # A lone line among records of several, such as "More articles", has few parts too.
    least = 2 * (mean(len(row.record.lines) > 2 for row in rows) > 0.8)
    for row, parent, holder in zip(rows, parents, holders, strict=True):
        has_few_parts = (len(usual) > 2 and _share_of_parts(row.record, usual) <= 1 / 3) or len(
            row.record.lines
        ) < least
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


def _share_of_parts(record: Record, usual: set[tuple[str, str]]) -> float:
    return len(usual.intersection(map(slot, record.lines[:40]))) / max(len(usual), 1)


def _is_copy(one: Record, other: Record) -> bool:
    ours, theirs = ({line.live for line in record.lines} for record in (one, other))
    return ours <= theirs or theirs <= ours


def stray_records(page: ParsedPage, request: ListRequest, chosen: Selection) -> list[Row]:
    """What the list may lack: records of its group that gave no item, and names or prices elsewhere in its style."""
    read, lines, sample = {row.record for row in (*chosen.rows, *chosen.left_out)}, page.outline.lines, chosen.rows[:12]
    usual, links = _usual_slots([row.record for row in sample]), {each.identity[0] for each in read} - {""}
    unread = (each for each in chosen.group.records if each not in read and each.identity[0] not in links)
    strays = [Row(record, record) for record in unread if _share_of_parts(record, usual) >= 1 / 3]
    if chosen.group.kind != "cards" or not request.has_titles:
        return strays
    titles = {style for row in sample if row.name and (style := _style(row.name.line))}
    prices = {slot(line) for row in sample for line in row.record.lines if request.priced and is_price_tag(line.live)}
    slots, taken = {each[0] for each in titles}, {line for each in chosen.group.records for line in each.lines}
    names = {row.name.line.live for row in (*chosen.rows, *chosen.left_out) if row.name}
    for line in (line for line in lines if line not in taken and not line.style.chrome):
        is_title = slot(line) in slots and _style(line) in titles
        if is_title or (line.classes and slot(line) in prices and is_price_tag(line.live)):
            own = lines[line.index : line.index + 3] if is_title else lines[max(line.index - 3, 0) : line.index + 1]
            taken.update(own[1:] if is_title else ())
            is_known = any(each.live in names for each in (own[:1] if is_title else own))
            if not (is_known or list_topics(line.headings[-1:]) & request.other_lists):
                strays.append(Row(Record(own), line, Cell(line.live, line) if is_title else None))
    return strays


def _style(line: TextLine) -> tuple[tuple[str, str], tuple[str, ...]] | None:
    """How a line is built, if it has a class nearby to know it by."""
    return (slot(line), build_of(line.box, 3)) if any(box.classes for box in islice(line.box.path(), 3)) else None


def names_are_clear(page: ParsedPage, request: ListRequest, group: Group) -> bool:
    """Whether one column clearly names the records. The other fields would be of no use without it."""
    return _name_column(page, request, group)[0] >= COLUMN_BAR


def are_too_wordy(request: ListRequest, rows: Sequence[Row]) -> bool:
    """Whether headlines stand where tags are wanted, or a story's paragraphs where linked titles are."""
    names = [row.name for row in spread(rows, 12) if row.name]
    if request.item.is_scalar:
        return bool(request.topic & _KEYWORDS) and mean(name.text.count(" ") > 4 for name in names) > 0.5
    wants_links = request.has_titles and any("url" in field.terms for field in request.fields)
    return wants_links and mean(len(name.text) > 60 and name.text[-1] in '."' and not name.link for name in names) > 0.5
