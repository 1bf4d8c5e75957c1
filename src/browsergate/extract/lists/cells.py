"""Cuts records into cells, and lines the cells of different records up in columns by where they stand in the DOM."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import islice
from statistics import mode
from typing import NamedTuple

from browsergate.extract.language import PRICE_WORDS, concepts, stand_in, sums_in
from browsergate.extract.lists.records import Record, mean
from browsergate.extract.page import DomBox, Span, TextLine
from browsergate.extract.page.outline import later_paragraphs

_MAX_SPANS = 16
_MAX_CLIMB = 8
_MAX_SEARCHED = 80
_MAX_LABEL = 30
_PIECES = re.compile(r" [|·•–—-] | ?… ?| ?\.{3,} ?")
_HAS_PARTS = re.compile(r"[:：|·•–—…\d-]|\.{3}|[Bb]y ")
_LABELLED = re.compile(r"([^\W\d][^:：]{0,24})(?:(?<!\d)[:：]|: ) ?(?!//)(?=\S)|(?:[Pp]osted |[Ww]ritten )?([Bb]y) ")
_MARK = "[\u2190-\u2bff\ufe0f\U0001f000-\U0001faff •·*†‡:…–—-]{1,8}"
_MARKS = re.compile(f"^{_MARK}|{_MARK}$")
_REMARK = re.compile(r" ?[(\[（][^()\[\]（）]{1,40}[)\]）]$")
_BODY_CLASS = re.compile("content|body|message|answer|desc|comment|prose")


class Cell(NamedTuple):
    """A line of a record, or a part of one, that may be some field's value."""

    text: str
    line: TextLine
    # "line", "element" inside a line, "text" beside elements, "piece" or "opening" of a line, or "joined" lines.
    form: str = "line"
    # The innermost element that holds all of it; None in JSON.
    box: DomBox | None = None
    link: str = ""
    # Its table header or JSON key.
    label: str = ""
    # The words before and after it in its line, or else the short line before or after.
    before: str = ""
    after: str = ""
    # All the lines of a joined cell.
    quote: str = ""


# A column has a cell, or None, for each record.
Column = Sequence[Cell | None]


def columns_of(records: Sequence[Record], depth: int) -> list[Column]:
    """Every way to line up the cells of the records' first lines that gives a different column."""
    by_key: dict[Hashable, dict[int, Cell]] = defaultdict(dict)
    for row, record in enumerate(records):
        seen: dict[Hashable, int] = {}
        for cell in _cells(record, depth):
            for key in _keys(cell, record):
                seen[key] = rank = seen.get(key, 0) + 1
                by_key[key, rank][row] = cell
    # A table or JSON names its columns, however sparse they are.
    least = 1 if records[0].labels else max(len(records) // 8, min(len(records) // 2, 2), 1)
    distinct = {tuple(map(id, cells.values())): cells for cells in by_key.values() if len(cells) >= least}
    return [list(map(cells.get, range(len(records)))) for cells in distinct.values()]


def build_of(box: DomBox | None, depth: int = 2) -> tuple[str, ...]:
    """The first class, or else the tag, of an element and of those around it."""
    return (
        tuple([each.classes.partition(" ")[0] or each.tag for each in islice(box.path(), depth)])
        if box is not None
        else ()
    )


def whole_texts(column: Column, records: Sequence[Record]) -> Column:
    """A column of paragraphs, widened to the block that holds each record's text, or else to the like paragraphs."""
    cells = [cell for cell in column if cell]
    if not cells or any(cell.form != "line" or cell.box is None for cell in cells):
        return column
    build = mode(build_of(classed_block(cell.line), 1) for cell in cells)
    bodies = [_body(record, build) for record in records]
    found = [lines for lines in bodies[:20] if lines]
    # Free text has as many lines as its writer gave it, and a template the same number, each with a class or a role.
    is_free = len(set(map(len, found))) > 2 or _BODY_CLASS.search(build[0])
    plain = (mean(_is_plain(line, build) for line in lines) for lines in found)
    if is_free and mean(plain) > 0.6:
        return [joined(lines, cells[0]._replace(box=lines[0].box, link="")) if lines else None for lines in bodies]
    return [cell and _with_later_paragraphs(cell, record) for cell, record in zip(column, records, strict=True)]


def _is_plain(line: TextLine, build: tuple[str, ...]) -> bool:
    return build_of(classed_block(line), 1) == build and not (line.style.heading or line.style.control)


def _with_later_paragraphs(cell: Cell, record: Record) -> Cell:
    return joined([cell.line, *later_paragraphs(cell.line, record.lines[record.lines.index(cell.line) + 1 :])], cell)


def classed_block(line: TextLine) -> DomBox:
    """The nearest block with a class around a line."""
    return next((box for box in line.box.path() if box.classes and len(box)), line.box)


def _body(record: Record, build: tuple[str, ...]) -> Sequence[TextLine]:
    """The lines of a record's first block of one class, without a last link such as "Read more"."""
    around = (box for line in record.lines[:_MAX_SEARCHED] for box in islice(line.box.path(), _MAX_CLIMB))
    block = next((box for box in around if 0 < len(box) < len(record.lines) and build_of(box, 1) == build), None)
    lines = [line for line in record.lines if block is not None and block.start <= line.index < block.end]
    return lines[:-1] if len(lines) > 1 and lines[-1].style.control and "action" in concepts(lines[-1].live) else lines


def joined(lines: Sequence[TextLine], cell: Cell) -> Cell:
    """A cell widened to some consecutive lines."""
    text, quote = " ".join([line.live for line in lines]), "\n".join([line.text for line in lines])
    return cell._replace(text=text, line=lines[0], quote=quote)


def bare_name(text: str, remarks: frozenset[str] = frozenset()) -> str:
    """A name without bullets and pictograms, and without a last remark, such as "(new)", of certain concepts."""
    text = _MARKS.sub("", text)
    if (remark := _REMARK.search(text[-50:])) and frozenset() < concepts(re.sub(r"\d", "", remark[0])) <= remarks:
        return text.removesuffix(remark[0]) or text
    bare = remarks - PRICE_WORDS - {"free", "custom"}
    parts = text.split() if concepts(text) & bare and not concepts(text) <= bare else []
    for keep in range(max(len(parts) - 3, 1), len(parts)):
        if frozenset() < concepts(" ".join(parts[keep:])) <= bare:
            return _MARKS.sub("", " ".join(parts[:keep]))
    return text


def _keys(cell: Cell, record: Record) -> list[Hashable]:
    """The ways to know a cell again in another record, from the strictest to the loosest."""
    box, form, label = cell.box, cell.form, cell.label
    if box is None or (form == "line" and box.tag == "td" and record.labels):
        return [label]
    first, last = record.lines[0].index, record.lines[-1].index
    tags, classes = [], ""
    for _ in range(_MAX_CLIMB):
        if box is None or (box.start <= first and box.end > last) or (label and box.tag == "td"):
            break
        tags.append(box.tag)
        classes, box = classes or box.classes, box.parent
    # Whether an element has its line to itself depends on what else a record shows.
    form = "element" if form == "line" else form
    keys: list[Hashable] = [(label, form, *tags)]
    if classes:
        keys += [(label, form, "class", classes.partition(" ")[0]), (label, form, "classes", classes)]
    if cell.form == "line":
        keys.append((label, "heading" if cell.line.style.heading else "line"))
    if cell.link and form == "element":
        keys.append((label, "link"))
    return keys


def _cells(record: Record, depth: int) -> Iterator[Cell]:
    lines, above = record.lines, ""
    for at, (line, label) in enumerate(islice(record.labelled(), depth)):
        if not (text := line.live):
            continue
        if not line.pieces:
            yield Cell(text, line, "line", None, line.link, label)
            continue
        spans = line.spans if len(line.pieces) > 1 and text == line.text else ()
        box = common_box(spans[0].box, spans[-1].box) if len(spans) > 1 else line.box
        # Of two lines alone in a box, one labels the other, as in "996" over "posts".
        below = lines[at + 1].live if line.leads == 1 and at + 1 < len(lines) else ""
        around = ("", below) if 0 < len(below) < _MAX_LABEL else (above, "")
        yield (cell := Cell(text, line, "line", box, line.link if line.style.control else "", label, *around))
        if 1 < len(spans) <= _MAX_SPANS:
            yield from _elements(line, spans, box, label)
        if len(text) < 200 and _HAS_PARTS.search(text):
            yield from _pieces(line, box, label)
        if line.link and line.leads and (link := next(each for each in box.path() if len(each) > 1)).tag == "a":
            # A link's text may run over a few lines.
            yield joined(lines[at : at + len(link)], cell._replace(form="joined", box=link))
        above = text if len(text) < _MAX_LABEL else ""


def common_box(one: DomBox, other: DomBox) -> DomBox:
    """The innermost element that holds two others."""
    around = set(other.path())
    return next((box for box in one.path() if box in around), one)


def _elements(line: TextLine, spans: Sequence[Span], outer: DomBox, label: str) -> Iterator[Cell]:
    """Each element inside a line, and each run of text between them."""
    parts: dict[DomBox | int, list[Span]] = defaultdict(list)
    for at, span in enumerate(spans):
        box: DomBox | None = span.box
        if box is outer:
            parts[at].append(span)
        while box is not None and box is not outer:
            parts[box].append(span)
            box = box.parent
    cut = set()
    for holder, own in parts.items():
        start, end = own[0].start, own[-1].end
        text = (
            line.text[start:end]
            .strip(" ,|·•–—:" if isinstance(holder, int) else " ")
            .removeprefix("- ")
            .removesuffix(" -")
        )
        if (start, end) not in cut and any(map(str.isalnum, text)):
            cut.add((start, end))
            form, box = ("text", outer) if isinstance(holder, int) else ("element", holder)
            before, after = line.text[max(start - 24, 0) : start], line.text[end : end + 24]
            yield Cell(text, line, form, box, own[0].style.link, label, before, after)


def _pieces(line: TextLine, box: DomBox, label: str) -> Iterator[Cell]:
    """The parts of "Engineer – Berlin", the value of "Author: Ann", and the name that "Soup $6" opens with."""
    pieces, amounts = _PIECES.split(line.live), sums_in(line.live)
    opening = line.live[: amounts[0].start if amounts else None].partition(": ")[0].strip(" (,")
    is_priced = amounts or stand_in(line.live.rpartition(": ")[2], "")
    if is_priced and 0 < len(opening) < len(pieces[0]) and opening.count(" ") < 4:
        yield Cell(opening, line, "opening", box, line.link, label)
    for piece in pieces:
        if labelled := _LABELLED.match(piece):
            before = labelled[1] or labelled[2]
            yield Cell(piece[labelled.end() :], line, f"labelled {before}", box, line.link, label, before)
        if len(pieces) > 1 and piece:
            yield Cell(piece, line, "piece", box, "", label)
