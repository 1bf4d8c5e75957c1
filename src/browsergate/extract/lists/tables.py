"""Proposes the rows and the columns of each table, also of one that is drawn with plain boxes."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from browsergate.extract.language import concepts, is_price_tag
from browsergate.extract.lists.records import Group, Record, lead_in
from browsergate.extract.page import DomBox, ParsedPage, TextLine

# A table with more rows than this is not read by column: nothing has so many properties.
_MAX_PROPERTIES = 400
_TOTAL = re.compile(r"(?:grand |sub-?)?totals?(?:\W*$| (?:for|of|due|per)\b)|summe\W*$|gesamt", re.IGNORECASE)
_NAMING = frozenset({"name", "plan", "product", "title", "region", "feature", "organization", "date", "type", "rank"})
_NUMBER = re.compile(r"\W?\d[\d.,:/ -]*\w{0,3}\W?")
_NO_CELL = DomBox("th", "", 0)

Grid = Sequence[Sequence[DomBox]]


def tables(page: ParsedPage) -> list[Group]:
    """Each table outside the navigation, once by its rows and once by its columns."""
    lines = page.outline.lines
    found: list[Group] = []
    for box in page.outline.forks:
        if lines[box.start].style.chrome:
            continue
        rows = _table_rows(box) if box.tag == "table" else _drawn_rows(box, lines) or _flowed_rows(box, lines)
        # The visible tree puts an empty header over a table that has none.
        if len(rows := [row for row in rows if any(map(len, row))]) > 1:
            found += _both_ways(box, rows, lines)
    return [group for group in found if group.records]


def same_tables(grids: Sequence[Group]) -> Iterator[Group]:
    """The tables with the same header, or with plans in their columns, as one."""
    by_build = defaultdict(list)
    for group in grids:
        by_build[group.build].append(group)
    for groups in by_build.values():
        if len(groups) > 1:
            records = [record for group in groups for record in group.records]
            yield replace(groups[0], records=records, origin="same header", end=groups[-1].end)


def _both_ways(box: DomBox, rows: Grid, lines: Sequence[TextLine]) -> Iterator[Group]:
    caption = next((lines[child.start].live for child in box.children[:1] if child.tag == "caption"), "")
    if len(rows) > 3 and sum(map(bool, rows[0])) == 1 < sum(map(bool, rows[1])) and _is_header(rows[1:], lines):
        # A title spans the table above its header.
        caption, rows = caption or _text(max(rows[0], key=len), lines), rows[1:]
    origin = "table" if box.tag == "table" else "drawn table"
    caption, headings = caption or lead_in(lines, box.start), lines[box.start].headings
    frame = Group("rows", [], origin, "", caption, headings, box.start, box.end)
    headed = _is_header(rows, lines)
    labels = [_text(cell, lines) if headed else "" for cell in rows[0]]
    if headed:
        # A long table repeats its header in its footer, or every so many rows.
        rows = [rows[0], *(row for row in rows[1:] if [_text(cell, lines) for cell in row] != labels)]
    yield replace(frame, records=list(_records(rows[headed:], labels, lines)), build=f"rows {'|'.join(labels)}")
    if len(rows[0]) > 1 and len(rows) <= _MAX_PROPERTIES:
        width = len(rows[0])
        columns = list(zip(*([*row[:width], *[_NO_CELL] * (width - len(row))] for row in rows), strict=True))
        named = not len(rows[0][0]) or not any(is_price_tag(_text(cell, lines)) for cell in columns[0])
        # The corner of a table says what its rows are, and only seldom what its columns are.
        labels = [_text(cell, lines) if named else "" for cell in columns[0]]
        labels[0] = labels[0] if not headed or concepts(labels[0]) & {"plan", "name"} else ""
        records = [_record(column, labels, lines) for column in columns[named:]]
        yield replace(frame, kind="columns", records=[each for each in records if each.lines], build="columns")


def _records(rows: Grid, labels: Sequence[str], lines: Sequence[TextLine]) -> Iterator[Record]:
    section = ""
    last_full = max((at for at, row in enumerate(rows) if any(map(len, row[1:]))), default=0)
    filled = [[cell for cell in row if len(cell)] for row in rows]
    plain = any(len(cells) > 1 and not any(_stands_out(cell, lines) for cell in cells) for cells in filled)
    for at, (row, (first, *others)) in enumerate(zip(rows, filled, strict=True)):
        # A lone cell heads the rows below it if it is in the first column, or stands out where theirs do not.
        heads = not others and (first is row[0] or (plain and _stands_out(first, lines)))
        if heads and at < last_full and row[0].tag != "text" and len(labels) > 1:
            section = _text(first, lines)
        elif at < last_full - 2 or not _is_a_total(row, first, lines):
            record = _record(row, labels, lines)
            record.section, record.box = section, row[0].parent if row[0].tag in ("td", "th") else None
            yield from [record] if record.lines else []


def _is_a_total(row: Sequence[DomBox], first: DomBox, lines: Sequence[TextLine]) -> bool:
    """Whether a row sums up the others. "Total Wine" is a name, unless its row is set apart from the others."""
    text, is_apart = _text(first, lines), first is not row[0] or _stands_out(first, lines)
    return bool(_TOTAL.match(text)) or (is_apart and text.lower().startswith("total "))


def _stands_out(cell: DomBox, lines: Sequence[TextLine]) -> bool:
    style = lines[cell.start].style
    return cell.tag == "th" or style.bold or style.heading > 0


def _record(cells: Sequence[DomBox], labels: Sequence[str], lines: Sequence[TextLine]) -> Record:
    own: list[TextLine] = []
    named: list[str] = []
    for at, cell in enumerate(cells):
        own += lines[cell.start : cell.end]
        # A column without a header is still told from the others, by a label of spaces.
        named += [(at < len(labels) and labels[at]) or " " * at] * len(cell)
    return Record(own, named)


def _text(cell: DomBox, lines: Sequence[TextLine]) -> str:
    return " ".join([line.live for line in lines[cell.start : min(cell.end, cell.start + 3)]]).strip()


def _is_header(rows: Grid, lines: Sequence[TextLine]) -> bool:
    """Whether the first of some rows heads the others: by its markup, by its words, or as words over numbers."""
    head, *body = rows[:6]
    texts = [_text(cell, lines) for cell in head]
    marked = [all(_stands_out(cell, lines) for cell in row if len(cell)) for row in (head, body[-1])]
    if all(cell.tag == "th" or not len(cell) for cell in head):
        return True
    if any(len(cell) > 2 or len(text) > 40 or is_price_tag(text) for cell, text in zip(head, texts, strict=True)):
        return False
    if marked == [True, False] or any(map(_is_number, texts)):
        return marked == [True, False]
    # "Plan | Starter | Pro" heads the columns, even when only its first cell is marked up as a header.
    naming = not texts[0] or frozenset() < concepts(texts[0]) <= _NAMING
    columns = zip(*body, strict=False)
    numbered = any(all(_is_number(_text(cell, lines)) for cell in column) for column in columns)
    return naming or (len(head) > 2 and head[0].tag != "th" and numbered)


def _is_number(text: str) -> bool:
    return is_price_tag(text) or bool(_NUMBER.fullmatch(text))


def _table_rows(table: DomBox) -> list[list[DomBox]]:
    rows: list[list[DomBox]] = []
    stack = list(reversed(table.children))
    while stack:
        box = stack.pop()
        if box.tag == "tr":
            rows.append(box.children)
        elif box.tag != "table":
            stack.extend(reversed(box.children))
    return rows


def _drawn_rows(box: DomBox, lines: Sequence[TextLine]) -> list[list[DomBox]]:
    """A table made of plain boxes: equal rows of short cells, under a first row that reads as a header."""
    children = box.children
    if len(children) < 2 or box.tag in ("tbody", "thead", "tr") or (width := len(children[1].children)) < 2:
        return []
    head, rows = children[0], [child.children for child in children[1:]]
    if len(head.children) not in (width, max(width - 1, 2)) or len(head) != len(head.children):
        return []
    if any(len(row) != width or any(len(cell) > 3 for cell in row) for row in rows):
        return []
    texts = [line.live for line in lines[head.start : head.end]]
    if any(len(text) > 40 or ":" in text or any(map(str.isdigit, text)) for text in texts):
        return []
    marked = "head" in head.classes and "head" not in children[1].classes
    if not marked and not any(is_price_tag(line.live) for line in lines[head.end : children[:4][-1].end]):
        return []
    # An empty corner leaves no box.
    return [[_NO_CELL] * (width - len(head.children)) + [replace(cell, tag="th") for cell in head.children], *rows]


def _flowed_rows(box: DomBox, lines: Sequence[TextLine]) -> list[list[DomBox]]:
    """A grid of cells with no rows. Its width shows in the spacing of its prices."""
    cells = box.children
    if len(cells) < 4 or len(cells) != len(box) or box.tag in ("tr", "ul", "ol"):
        return []
    priced = [at for at, cell in enumerate(cells) if is_price_tag(lines[cell.start].live)]
    steps = {after - before for before, after in pairwise(priced)}
    if len(steps) != 1:
        return []
    # Prices down a column are a row apart; prices along a row fill it, after its label.
    width = len(priced) + 1 if steps == {1} else steps.pop()
    if len(cells) % width or len(cells) < 2 * width:
        return []
    return [cells[start : start + width] for start in range(0, len(cells), width)]
