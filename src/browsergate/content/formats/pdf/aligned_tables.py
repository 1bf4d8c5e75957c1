"""Tables that show only in how their cells line up."""

from bisect import bisect_right
from collections import Counter
from itertools import pairwise

from browsergate.content.formats.pdf.geometry import PdfLine, joined, lines_from_top, spans_of
from browsergate.content.formats.pdf.ruled_tables import NUMBER

# In line heights.
_WRAP_GAP = 1.45
_ROW_GAP = 3.5
_MAX_LABEL_WIDTH = 14
_MAX_COLUMNS = 40
_MAX_WRAPPED_LINES, _MAX_COLUMN_LINES = 12, 60


def table_end(lines: list[PdfLine], start: int) -> int:
    """Where the run of lines that may be a table ends. Some files draw a table by lines, and others by cells."""
    first = lines[start]
    end = start + 1
    if len(first.cells) < 2 and (end := _next_cell(lines, start) or end) == start + 1:
        return end
    widest, lowest = first.cells, first.bottom
    for index in range(start + 1, len(lines)):
        line, cells = lines[index], lines[index].cells
        crosses = any(cells[0].left < one.right and cells[0].right > two.left for one, two in pairwise(widest))
        drop = lowest - line.bottom
        if drop > _ROW_GAP * line.height or line.bottom > first.bottom + _ROW_GAP * line.height:
            break
        if (crosses and len(cells) == 1) or index - end > _MAX_WRAPPED_LINES:
            break
        beside = line.left > widest[0].right
        if len(cells) > 1 or (beside and drop < _WRAP_GAP * line.height):
            end = index + 1
        widest, lowest = max(widest, cells, key=len), min(lowest, line.bottom)
    return end


def table_rows(drawn: list[PdfLine]) -> list[list[str]]:
    """The cells of these lines, or nothing if they do not line up."""
    lines = lines_from_top(word for line in drawn for word in line.words)
    lefts = _column_lefts(lines) if len(lines) > 1 else []
    if not lefts or not _is_aligned(lines):
        return []
    drops = [(above.bottom - line.bottom) / line.height for above, line in pairwise(lines)]
    # Where most rows have space between them, lines without it belong to one row.
    padded = sum(drop > _WRAP_GAP for drop in drops) > sum(len(line.cells) == len(lefts) for line in lines) / 3
    rows: list[list[str]] = []
    for line, drop in zip(lines, [_ROW_GAP, *drops], strict=True):
        cells = _by_column(line, lefts)
        if not (drop < _WRAP_GAP and _continues(rows[-1], cells, padded=padded or drop < 0.7)):
            rows.append([""] * len(lefts))
        rows[-1] = [joined(above, text) if text else above for above, text in zip(rows[-1], cells, strict=True)]
    return rows if len(rows) > 1 else []


def _next_cell(lines: list[PdfLine], start: int) -> int | None:
    """The line that goes back up to stand beside this one, after the rest of a wrapped cell or of a column."""
    first = lines[start]
    for index, line in enumerate(lines[start : start + _MAX_COLUMN_LINES], start):
        if index > start + 1 and line.left > first.right and abs(line.bottom - first.bottom) < 0.6 * first.height:
            has_number = any(NUMBER.fullmatch(each.text) for each in lines[index : index + 3])
            return index if index < start + 5 or has_number else None
        if (index == start or index > start + 4) and line.right - line.left > _MAX_LABEL_WIDTH * first.height:
            break
    return None


def _is_aligned(lines: list[PdfLine]) -> bool:
    """Whether most cells line up with another. The wide spaces in justified prose do not."""
    margin = max(line.right for line in lines)
    cells = [cell for line in lines for cell in (line.cells[1:] or line.cells) if cell.left > lines[0].cells[0].right]
    edges = [
        {("left", round(cell.left / 3)), ("middle", round((cell.left + cell.right) / 6))}
        # Justified lines all end at the margin too.
        | ({("right", round(cell.right / 3))} if cell.right < margin - 1 or any(map(str.isdigit, cell.text)) else set())
        for cell in cells
    ]
    counts = Counter(edge for each in edges for edge in each)
    short = all(len(cell.words) < 5 for line in lines for cell in line.cells)
    return short or sum(any(counts[edge] > 1 for edge in each) for each in edges) >= len(cells) / 2 > 0


def _column_lefts(lines: list[PdfLine]) -> list[float]:
    widest = max(len(line.cells) for line in lines)
    # Columns are the stretches that the fuller rows cover; a heading across several would fuse them.
    for fewest in (2, max(2, widest - 1)):
        spans = spans_of(cell for line in lines if len(line.cells) >= fewest for cell in line.cells)
        if max(2, widest) <= len(spans) <= _MAX_COLUMNS:
            return [left for left, _ in spans]
    full = [line for line in lines if len(line.cells) == widest]
    return [cell.left for cell in full[0].cells] if 2 <= widest <= _MAX_COLUMNS and len(full) > len(lines) / 2 else []


def _by_column(line: PdfLine, lefts: list[float]) -> list[str]:
    if len(line.cells) == len(lefts):
        return [cell.text for cell in line.cells]
    texts = [""] * len(lefts)
    for cell in line.cells:
        place = max(0, bisect_right(lefts, (cell.left + cell.right) / 2) - 1)
        texts[place] = joined(texts[place], cell.text)
    return texts


def _continues(row: list[str], cells: list[str], *, padded: bool) -> bool:
    """Whether a line close under a row holds the rest of its wrapped cells."""
    if any(NUMBER.fullmatch(above) and NUMBER.fullmatch(text) for above, text in zip(row, cells, strict=True)):
        return False
    if padded:
        return True
    filled = list(filter(None, cells))
    wrapped = all(text[0].islower() for text in filled)
    return len(filled) < len(cells) and (wrapped or (not cells[0] and len(filled) <= len(cells) / 2))
