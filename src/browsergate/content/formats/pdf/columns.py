"""Columns of prose in a file that draws each line across the whole page."""

from browsergate.content.formats.pdf.bidi import is_right_to_left
from browsergate.content.formats.pdf.geometry import CELL_GAP, PdfLine, merged, spans_of

# In line heights.
_MIN_WIDTH = 9
_MAX_DROP = 4
_MIN_LINES = 3
_MAX_TRIES = 10


def by_columns(lines: list[PdfLine]) -> list[PdfLine]:
    """The lines in reading order, with those that cross columns of prose cut apart."""
    ordered: list[PdfLine] = []
    start = failures = 0
    while start < len(lines):
        end, spans = _gutter_run(lines, start)
        columns = [_inside(lines[start:end], *span) for span in spans] if len(spans) > 1 else []
        if columns and all(map(_is_prose, columns)):
            backwards = is_right_to_left("".join(line.text for line in columns[0]))
            ordered += [line for column in columns[:: -1 if backwards else 1] for line in by_columns(column)]
        else:
            # A heading or a table's last row may have begun the run, so its first lines each have a try. After
            # those, a long table is passed over in strides, which keeps the cost near linear.
            end = start + (1 if failures < _MAX_TRIES else max(1, (end - start) // 4))
            failures += len(spans) > 1
            ordered += lines[start:end]
        start = end
    return ordered


def _gutter_run(lines: list[PdfLine], start: int) -> tuple[int, list[tuple[float, float]]]:
    """How far the lines leave a gutter free, and the stretches on either side of it."""
    gap = CELL_GAP * lines[start].height
    spans, end = spans_of(lines[start].cells, gap), start + 1
    while end < len(lines) and abs(lines[end - 1].bottom - lines[end].bottom) < _MAX_DROP * lines[end].height:
        wider = merged([*spans, *((cell.left, cell.right) for cell in lines[end].cells)], gap)
        if len(wider) < 2:
            break
        spans, end = wider, end + 1
    return end, spans


def _inside(lines: list[PdfLine], left: float, right: float) -> list[PdfLine]:
    parts = ([word for word in line.words if left <= word.left <= right] for line in lines)
    return [PdfLine(words) for words in parts if words]


def _is_prose(lines: list[PdfLine]) -> bool:
    """Whether the lines mostly fill their width and run on from one to the next, as the cells of a table do not."""
    if len(lines) < _MIN_LINES:
        return False
    width = max(line.right for line in lines) - min(line.left for line in lines)
    full = sum(line.right - line.left > 0.75 * width and len(line.cells) < 3 for line in lines)
    run_on = sum(line.text[0].isalpha() and not line.text[0].isupper() for line in lines[1:])
    return width > _MIN_WIDTH * lines[0].height and full >= 0.6 * len(lines) and run_on >= 0.35 * (len(lines) - 1)
