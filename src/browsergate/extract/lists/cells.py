"""Cuts records into cells, and lines the cells of different records up in columns by where they stand in the DOM."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from browsergate.extract.lists.records import Record
from browsergate.extract.page import DomBox, Span, TextLine
from browsergate.extract.page.outline import later_paragraphs

_MAX_LINES = 80
_MAX_SPANS = 16
_MAX_CLIMB = 8
_PIECES = re.compile(r" [|·•–—-] | ?… ?| ?\.{3,} ?")
_LABELLED = re.compile(r"([^\W\d][^:：]{0,24})[:：] ?(?!//)(?=\S)|(?:[Pp]osted |[Ww]ritten )?([Bb]y) ")


class Cell(NamedTuple):
    """A line of a record, or a part of one, that may be some field's value."""

    text: str
    line: TextLine
    # "line", "element" inside a line, bare "text" beside elements, "piece" between separators, or "joined" lines.
    form: str
    # The innermost element that holds all of it; None in JSON.
    box: DomBox | None = None
    link: str = ""
    # Its table header or JSON key.
    label: str = ""
    # The words before and after it in its line, or the line before.
    before: str = ""
    after: str = ""
    # All the lines of a joined cell.
    quote: str = ""


# A column has a cell, or None, for each record.
Column = Sequence[Cell | None]


def columns_of(records: Sequence[Record]) -> list[Column]:
    """Every way to line up the records' cells that gives a different column."""
    by_key: dict[Hashable, dict[int, Cell]] = defaultdict(dict)
    for row, record in enumerate(records):
        seen: Counter[Hashable] = Counter()
        for cell in _cells(record):
            for key in _keys(cell, record):
                by_key[key, seen[key]][row] = cell
                seen[key] += 1
    # A table or JSON names its columns, however sparse they are.
    least = 1 if records[0].labels else max(len(records) // 8, min(len(records) // 2, 2), 1)
    distinct = {tuple(map(id, cells.values())): cells for cells in by_key.values() if len(cells) >= least}
    return [[cells.get(row) for row in range(len(records))] for cells in distinct.values()]


def with_later_paragraphs(cell: Cell | None, record: Record) -> Cell | None:
    """A cell that is the first paragraph of a text, with the others."""
    if not cell or cell.form != "line" or cell.quote or cell.box is None:
        return cell
    lines = [cell.line, *later_paragraphs(cell.line, (line for line in record.lines if line.index > cell.line.index))]
    return cell._replace(text=" ".join(line.live for line in lines), quote="\n".join(line.text for line in lines))


def _keys(cell: Cell, record: Record) -> list[Hashable]:
    """The ways to know a cell again in another record, from the strictest to the loosest."""
    box, form = cell.box, cell.form
    if box is None:
        return [cell.label]
    if form == "line" and box.tag == "td":
        return [cell.label]
    first, last = record.lines[0].index, record.lines[-1].index
    tags, classes = [], ""
    for _ in range(_MAX_CLIMB):
        if box is None or (box.start <= first and box.end > last) or box.tag == "td":
            break
        tags.append(box.tag)
        classes = classes or box.classes
        box = box.parent
    # Whether an element has its line to itself depends on what else a record shows.
    form = "element" if form == "line" else form
    keys: list[Hashable] = [(cell.label, form, *tags)]
    if classes:
        keys += [(cell.label, form, "class", classes.partition(" ")[0]), (cell.label, form, "classes", classes)]
    if cell.form == "line":
        keys.append((cell.label, "heading") if cell.line.style.heading else (cell.label, "line"))
    if cell.link and form == "element":
        keys.append((cell.label, "link"))
    return keys


def _cells(record: Record) -> Iterator[Cell]:
    above = ""
    for at, (line, label) in zip(range(_MAX_LINES), record.labelled(), strict=False):
        if not (text := line.live):
            continue
        if not line.pieces:
            yield Cell(text, line, "line", None, line.link, label)
            continue
        spans = line.spans if len(line.pieces) > 1 and text == line.text else ()
        box = _common_box(spans) if len(spans) > 1 else line.box
        yield Cell(text, line, "line", box, line.link if line.style.control else "", label, above)
        if 1 < len(spans) <= _MAX_SPANS:
            yield from _elements(line, spans, box, label)
        if len(text) < 200:
            yield from _pieces(line, box, label)
        yield from _joined(record, at, box, label)
        above = text if len(text) < 30 else ""


def _common_box(spans: Sequence[Span]) -> DomBox:
    around_last = set(spans[-1].box.path())
    return next(box for box in spans[0].box.path() if box in around_last)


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
        text = line.text[start:end].strip(" ,|·•–—-:" if isinstance(holder, int) else " ")
        if (start, end) not in cut and any(map(str.isalnum, text)):
            cut.add((start, end))
            form, box = ("text", outer) if isinstance(holder, int) else ("element", holder)
            before, after = line.text[max(start - 24, 0) : start], line.text[end : end + 24]
            yield Cell(text, line, form, box, own[0].style.link, label, before, after)


def _pieces(line: TextLine, box: DomBox, label: str) -> Iterator[Cell]:
    """The parts of a line such as "Engineer – Berlin", and the value of one such as "Author: Ann"."""
    pieces = _PIECES.split(line.live)
    for piece in pieces:
        if labelled := _LABELLED.match(piece):
            before = labelled[1] or labelled[2]
            yield Cell(piece[labelled.end() :], line, f"labelled {before}", box, line.link, label, before)
        if len(pieces) > 1 and piece:
            yield Cell(piece, line, "piece", box, "", label)


def _joined(record: Record, at: int, box: DomBox, label: str) -> Iterator[Cell]:
    """The text of a link, a paragraph or a body that starts at this line and runs over several."""
    line = record.lines[at]
    block = next((each for each in box.path() if len(each) > 1), None)
    if block is None or block.start != line.index or len(block) >= len(record.lines):
        return
    lines = record.lines[at : at + len(block)]
    prose = all(each.tag in ("p", "li", block.tag) for each in lines) and any(len(each.live) > 60 for each in lines)
    if len(lines) == len(block) and ((block.tag == "a" and len(lines) <= 3) or prose):
        text, quote = " ".join(each.live for each in lines), "\n".join(each.text for each in lines)
        yield Cell(text, line, "line" if prose else "joined", block, line.style.link, label, quote=quote)
