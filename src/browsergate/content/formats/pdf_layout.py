"""Lines of positioned words as paragraphs, headings and tables. A PDF marks none of these."""

import re
from bisect import bisect_right
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise
from typing import NamedTuple

from browsergate.content.formats.data import pipe_table

# In line heights.
_CELL_GAP = 0.8
_PARAGRAPH_GAP = 1.5
_ROW_GAP = 3.5
_HEADING_SIZE = 1.2
_MAX_COLUMNS = 40
_BULLET = re.compile(r"[•◦▪●\uf0b7]\s*")
# The row of dots that leads to a page number or a price.
_LEADER = re.compile(r"(?: ?\.){5,} ?")
_DOTS = " … "
_ITEM = re.compile(r"[-–*] |\d+[.)] ")


class Word(NamedTuple):
    text: str
    left: float
    right: float


@dataclass(frozen=True)
class Line:
    words: list[Word]
    bottom: float
    height: float

    @cached_property
    def text(self) -> str:
        text = " ".join([word.text for word in self.words])
        return _LEADER.sub(_DOTS, text) if text.count(".") > 4 else text

    @cached_property
    def cells(self) -> list[Word]:
        """Runs of words with wide gaps between them. A bullet or item number belongs to the text after it."""
        runs = [[self.words[0]]]
        for index, (before, word) in enumerate(pairwise(self.words)):
            marker = not index and (_BULLET.fullmatch(before.text) or _ITEM.fullmatch(f"{before.text} "))
            if word.left - before.right > _CELL_GAP * self.height and not marker:
                runs.append([])
            runs[-1].append(word)
        return [Word(" ".join(word.text for word in run), run[0].left, run[-1].right) for run in runs]


def body_size(pages: list[list[Line]]) -> float:
    sizes: Counter[float] = Counter()
    for lines in pages:
        for line in lines:
            sizes[round(line.height, 1)] += len(line.words)
    return sizes.most_common(1)[0][0]


def page_markdown(lines: list[Line], size: float) -> str:
    parts: list[str] = []
    prose: list[Line] = []
    start = 0
    while start < len(lines):
        end = _table_end(lines, start)
        if rows := _rows(lines[start:end]):
            parts += [*_paragraphs(prose, size), pipe_table(rows)]
            prose = []
        else:
            prose += lines[start:end]
        start = end
    return "\n\n".join([*parts, *_paragraphs(prose, size)])


def _table_end(lines: list[Line], start: int) -> int:
    """Where a run of lines with several cells ends. A lone cell inside the run is a wrapped one."""
    first = lines[start].cells
    end = start + 1
    if len(first) < 2:
        return end
    for index in range(start + 1, len(lines)):
        line, cells = lines[index], lines[index].cells
        drop = lines[index - 1].bottom - line.bottom
        crosses = len(cells) == 1 and cells[0].left < first[0].right and cells[0].right > first[1].left
        if abs(drop) > _ROW_GAP * line.height or crosses or index - end > 4:
            break
        if len(cells) > 1 or (index == end and cells[0].left > first[0].right and drop < _PARAGRAPH_GAP * line.height):
            end = index + 1
    return end


def _rows(lines: list[Line]) -> list[list[str]]:
    if len(lines) < 2:
        return []
    cells = [line.cells for line in lines]
    widest = max(map(len, cells))
    # Columns are the stretches that the fuller rows cover; a heading across several would fuse them.
    lefts: list[float] = []
    reach = float("-inf")
    for left, right in sorted(
        (cell.left, cell.right) for row in cells if len(row) >= max(2, widest - 1) for cell in row
    ):
        if left > reach:
            lefts.append(left)
        reach = max(reach, right)
    if not max(2, widest) <= len(lefts) <= _MAX_COLUMNS:
        lefts = [cell.left for cell in max(cells, key=len)]
        if len(lefts) > _MAX_COLUMNS or sum(len(row) == widest for row in cells) < len(cells) / 2 + 0.5:
            return []
    rows: list[list[str]] = []
    for index, (line, row) in enumerate(zip(lines, cells, strict=True)):
        places = [max(0, bisect_right(lefts, (cell.left + cell.right) / 2) - 1) for cell in row]
        close = index > 0 and lines[index - 1].bottom - line.bottom < _PARAGRAPH_GAP * line.height
        if not (close and len(row) == 1 and (places[0] or row[0].text[0].islower())):
            rows.append([""] * len(lefts))
        for place, cell in zip(range(widest) if len(row) == len(lefts) else places, row, strict=False):
            rows[-1][place] = _joined(rows[-1][place], cell.text)
    return rows if len(rows) > 1 else []


def _paragraphs(lines: list[Line], size: float) -> list[str]:
    numbered: list[tuple[int, Line]] = []
    number = 0
    for before, line in zip([None, *lines], lines, strict=False):
        number += (
            before is None
            or not 0 < before.bottom - line.bottom < _PARAGRAPH_GAP * line.height
            or (before.height > _HEADING_SIZE * size) != (line.height > _HEADING_SIZE * size)
            or bool(_BULLET.match(line.text) or _ITEM.match(line.text))
        )
        numbered.append((number, line))
    parts = []
    for _, group in groupby(numbered, key=lambda pair: pair[0]):
        own = [line for _, line in group]
        text = own[0].text
        # A line that stops well short of the others was ended on purpose, as in an address or a list of values.
        margin = max(line.words[-1].right for line in own)
        for before, line in pairwise(own):
            room = margin - before.words[-1].right
            ended = room > line.words[0].right - line.words[0].left + 2 * line.height or len(before.words) < 6
            ended = ended or _DOTS in before.text
            text = f"{text}\n{line.text}" if ended and not text.endswith("\u00ad") else _joined(text, line.text)
        if own[0].height > _HEADING_SIZE * size and len(text) < 200:
            text = "### " + text.replace("\n", " ")
        elif bullet := _BULLET.match(text):
            text = "- " + text[bullet.end() :]
        parts.append(text.replace("\u00ad", "-"))
    return parts


def _joined(first: str, second: str) -> str:
    return first[:-1] + second if first.endswith("\u00ad") else f"{first} {second}".strip()
