"""Tables whose cells are drawn with lines."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce

from browsergate.content.formats.pdf.geometry import Bounds, Word, joined, lines_from_top, merged

# Lines this close, in points, are one line: borders are often drawn twice, or in pieces.
_SNAP = 3.5
_MAX_GRID_CELLS = 20_000
_MAX_LINES = 2_000
NUMBER = re.compile(r"[-+−(]?[$€£¥]? ?\d[\d.,]*\)? ?[%€]?")

# For each position across its direction, the stretches that ruled lines cover.
Rules = dict[float, list[tuple[float, float]]]


@dataclass(frozen=True)
class RuledGrid:
    verticals: Rules
    horizontals: Rules
    xs: list[float]
    ys: list[float]

    @property
    def box(self) -> Bounds:
        return Bounds(self.xs[0], self.ys[0], self.xs[-1], self.ys[-1])

    def rows(self, words: list[Word]) -> list[list[str]]:
        """The text of each cell, from the top. Empty if the grid is a frame or a chart, and not a table."""
        cells: defaultdict[tuple[int, int], list[Word]] = defaultdict(list)
        for word in words:
            x, y = word.centre
            cells[self._origin(_slot(self.ys, y), _slot(self.xs, x))].append(word)
        columns = sorted({column for _, column in cells})
        bands = sorted({band for band, _ in cells}, reverse=True)
        if len(columns) < 2 or len(cells) < len(columns) * len(bands) / 4:
            return []
        rows = []
        for band in bands:
            origins = [self._origin(band, column) for column in columns]
            # A cell that spans rows or columns is repeated, unless it is a heading across the whole table.
            origins = origins if len(set(origins)) > 1 else [origins[0], *[(-1, -1)] * (len(columns) - 1)]
            rows += _split_band([cells.get(origin, []) for origin in origins])
        return rows

    def _origin(self, band: int, column: int) -> tuple[int, int]:
        """The top left position of the cell that covers this one."""
        y = (self.ys[band] + self.ys[band + 1]) / 2
        while column and not _covers(self.verticals.get(self.xs[column], []), y):
            column -= 1
        x = (self.xs[column] + self.xs[column + 1]) / 2
        while band < len(self.ys) - 2 and not _covers(self.horizontals.get(self.ys[band + 1], []), x):
            band += 1
        return band, column


def ruled_grids(lines: list[Bounds]) -> Iterator[RuledGrid]:
    upright = [line for line in lines if line.top - line.bottom > line.right - line.left]
    verticals = _snapped([((line.left + line.right) / 2, line.bottom, line.top) for line in upright])
    flat = [line for line in lines if line.top - line.bottom <= line.right - line.left]
    horizontals = _snapped([((line.bottom + line.top) / 2, line.left, line.right) for line in flat])
    if sum(map(len, [*verticals.values(), *horizontals.values()])) > _MAX_LINES:
        return
    for across, down in _connected(horizontals, verticals):
        # The outer edges may be left open, as where a table runs on to the next page.
        xs, ys = _with_edges(down, across), _with_edges(across, down)
        if len(xs) > 2 and len(across) > 1 and len(xs) * len(ys) <= _MAX_GRID_CELLS:
            yield RuledGrid(down, across, xs, ys)


def _snapped(lines: list[tuple[float, float, float]]) -> Rules:
    stretches: Rules = {}
    position = float("-inf")
    for at, start, end in sorted(lines):
        position = position if at - position <= _SNAP else at
        stretches.setdefault(position, []).append((start, end))
    return {at: merged(each, _SNAP) for at, each in stretches.items()}


def _connected(horizontals: Rules, verticals: Rules) -> Iterator[tuple[Rules, Rules]]:
    """Each set of lines that cross or touch one another."""
    waiting = [{(at, span) for at, spans in rules.items() for span in spans} for rules in (horizontals, verticals)]
    while waiting[1]:
        found: tuple[Rules, Rules] = {}, {}
        reached = [(1, waiting[1].pop())]
        while reached:
            way, (at, span) = reached.pop()
            found[way].setdefault(at, []).append(span)
            crossing = {line for line in waiting[1 - way] if _covers([span], line[0]) and _covers([line[1]], at)}
            waiting[1 - way] -= crossing
            reached += [(1 - way, line) for line in crossing]
        if found[0]:
            yield found


def _with_edges(rules: Rules, crossing: Rules) -> list[float]:
    ends = [end for spans in crossing.values() for span in spans for end in span]
    positions = sorted(rules)
    before = [min(ends)] if min(ends) < positions[0] - 2 * _SNAP else []
    after = [max(ends)] if max(ends) > positions[-1] + 2 * _SNAP else []
    return before + positions + after


def _covers(spans: list[tuple[float, float]], at: float) -> bool:
    return any(start - _SNAP <= at <= end + _SNAP for start, end in spans)


def _slot(edges: list[float], at: float) -> int:
    return min(max(bisect_right(edges, at) - 1, 0), len(edges) - 2)


def _split_band(cells: list[list[Word]]) -> list[list[str]]:
    """The rows between two ruled lines. There are several if a column holds nothing but numbers, one to a line."""
    columns = [lines_from_top(cell) for cell in cells]
    counted = [lines for lines in columns if len(lines) > 1 and all(NUMBER.fullmatch(line.text) for line in lines)]
    starts = max(counted, key=len, default=[])
    if len(starts) > len(next(filter(None, columns), [])):
        starts = []
    tops = [-(line.bottom + line.height) for line in starts[1:]]
    rows: list[list[list[str]]] = [[[] for _ in cells] for _ in range(len(tops) + 1)]
    for column, lines in enumerate(columns):
        for line in lines:
            rows[bisect_right(tops, -(line.bottom + line.height / 2))][column].append(line.text)
    return [[reduce(joined, texts, "") for texts in row] for row in rows]
