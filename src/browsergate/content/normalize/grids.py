"""Tables built from other elements, by ARIA roles or by CSS, become real tables."""

import re

from turbohtml import Element

from browsergate.content.class_index import ClassIndex
from browsergate.content.css.cascade import Cascade
from browsergate.content.normalize.icons import CROSS, TICK
from browsergate.content.patterns import lazy_compile
from browsergate.content.visible_text import child_elements

_ARIA_TABLE = "[role=table], [role=grid], [role=treegrid]"
_ARIA_CELL = "[role=cell], [role=gridcell], [role=columnheader], [role=rowheader]"
_COLUMN_CLASS = lazy_compile(r"grid-cols-(?:(\d\d?)\b|\[(\S+)\])")
_REPEAT = lazy_compile(r"repeat\(\s*(\d\d?)\s*,")
_TABLE_CLASS = lazy_compile(r"(?:^|[-_])(?:table|matrix|comparison)(?:$|[-_]*body)|Table$")
_VALUE = lazy_compile(rf"[\d{TICK}{CROSS}✔✘]|^(?:yes|no)$", re.I)
_CELL_LENGTH = 120
_MIN_ROWS = 3
_MAX_TRACKS_LENGTH = 200

Rows = list[list[Element]]


def tabulate_grids(body: Element, classes: ClassIndex, cascade: Cascade) -> None:
    for grid in reversed(body.select(_ARIA_TABLE)):
        # A data grid is content, though Grid.js wraps each one as a side note.
        if (wrapper := grid.closest("div[role=complementary]")) is not None:
            del wrapper.attrs["role"]
        if grid.tag != "table" and not grid.select_one("tr") and (rows := _aria_rows(grid)):
            _tabulate(grid, rows)
    grids = [*cascade.having("grid-template-columns"), *classes.containing("grid-cols-")]
    parents = [grid.parent for grid in grids]
    named = [*body.select("[style*=table]"), *classes.containing("table", "matrix", "comparison", where=_TABLE_CLASS)]
    for grid in dict.fromkeys(grids):
        cells = child_elements(grid)
        width = _columns(grid, cascade) if len(cells) >= 2 * _MIN_ROWS else 0
        if width > 1 and not len(cells) % width:
            rows = [cells[start : start + width] for start in range(0, len(cells), width)]
            # Nothing but its text tells a grid of cells from a grid of tiles: a table starts with labels.
            if _is_table(rows) and sum(bool(_VALUE.search(cell.text)) for cell in rows[0]) < width / 2:
                _tabulate(grid, rows)
    for holder in dict.fromkeys(parents + named):
        if not isinstance(holder, Element) or holder.tag not in ("div", "section"):
            continue
        if _is_table(rows := [child_elements(row) for row in child_elements(holder)]):
            _tabulate(holder, rows)


def _aria_rows(grid: Element) -> Rows:
    rows: dict[Element | None, list[Element]] = {}
    for cell in grid.select(_ARIA_CELL):
        rows.setdefault(cell.closest("[role=row]"), []).append(cell)
    return [cells for row, cells in rows.items() if row]


def _columns(grid: Element, cascade: Cascade) -> int:
    """How many columns the grid has on a wide screen, whose classes come last."""
    tracks = cascade.style(grid).get("grid-template-columns", "")[:_MAX_TRACKS_LENGTH]
    if not tracks and (utilities := _COLUMN_CLASS.findall(grid.attr("class") or "")):
        count, tracks = utilities[-1]
        if count:
            return int(count)
    if "auto-fi" in tracks:
        return 0
    repeats = sum(int(count) - 1 for count in _REPEAT.findall(tracks))
    return repeats + len(re.sub(r"\([^()]*(?:\([^()]*\)[^()]*)?\)", "", tracks).replace("_", " ").split())


def _is_table(rows: Rows) -> bool:
    if len(rows) < _MIN_ROWS or len(rows[0]) < 2 or any(len(row) != len(rows[0]) for row in rows):
        return False
    if any(cell.select_one("ul, ol, table, img, h2, h3") for row in rows[1:] for cell in row):
        return False
    texts = [[" ".join(cell.text.split()) for cell in row] for row in rows]
    values = [text for row in texts[1:] for text in row[1:]]
    return (
        all(len(text) <= _CELL_LENGTH for row in texts for text in row)
        and all(row[0] for row in texts[1:])
        and sum(bool(_VALUE.search(text)) for text in values) >= len(values) / 3
    )


def _tabulate(holder: Element, rows: Rows) -> None:
    table = Element("table")
    for cells in rows:
        row = Element("tr")
        table.append(row)
        for source in cells:
            role = source.attrs.pop("role", None)
            spans = {name: span for name in ("colspan", "rowspan") if (span := source.attr(f"aria-{name}"))}
            cell = Element("th" if role in ("columnheader", "rowheader") else "td", spans)
            row.append(cell)
            cell.append(source)
            if source.tag in ("li", "dt", "dd"):
                source.tag = "div"
    holder.attrs.pop("role", None)
    holder.append(table)
