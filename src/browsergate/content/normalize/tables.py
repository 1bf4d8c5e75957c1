"""Every table becomes either a plain rectangle with one header row, or, if it only lays out the page, blocks."""

from turbohtml import Element, Text

from browsergate.errors import TooLarge

_BLOCK_CONTENT = "table, pre, blockquote, form, h1, article"
_PROSE_LENGTH = 600
_REPEATED_LENGTH = 200
# A rectangle this many times larger than the cells written is an attack or a mistake.
_MAX_GROWTH = 50

Grid = list[list[Element | None]]


def tidy_tables(body: Element) -> None:
    for table in reversed(body.select("table")):
        # A browser draws the footer last, wherever it is written.
        table.extend(_own(table, "tfoot"))
        rows = [row for part in _own(table, "tr", "thead", "tbody", "tfoot") for row in _rows(part)]
        cells = [_own(row, "td", "th") for row in rows]
        if _lays_out(table, cells):
            _to_blocks(table, rows, cells)
            continue
        for inner in table.select("table"):
            inner.replace_with(Text(_one_line(inner)))
        count = sum(map(len, cells))
        if len(rows) * max(map(len, cells)) > _MAX_GROWTH * count:
            raise _too_large()
        headers = _header_rows(rows, cells)
        if headers > 1 or len(set(map(len, cells))) > 1 or table.select_one("[colspan], [rowspan]"):
            _rebuild(table, _spread(cells, count), headers)
        if not headers and cells[0] and cells[0][0].tag == "th":
            # The first row of a list of labelled values is no header for the rest.
            table.insert(0, Element("thead", children=[Element("tr", children=[Element("th") for _ in cells[0]])]))


def _too_large() -> TooLarge:
    return TooLarge("a table spans far more rows and columns than it has cells, so the page's HTML is probably broken")


def _own(parent: Element, *tags: str) -> list[Element]:
    return [child for child in parent.children if isinstance(child, Element) and child.tag in tags]


def _rows(part: Element) -> list[Element]:
    return [part] if part.tag == "tr" else _own(part, "tr")


def _lays_out(table: Element, cells: list[list[Element]]) -> bool:
    if table.attr("role") in ("presentation", "none") or max(map(len, cells), default=0) < 2:
        return True
    # A code block cannot keep its lines in a cell.
    if any("\n" in block.text.strip() for block in table.select("pre")):
        return True
    if any(cell.tag == "th" for row in cells for cell in row):
        return False
    if len(cells) == 1 or table.select_one(_BLOCK_CONTENT):
        return True
    return any(len(cell.text) > _PROSE_LENGTH and cell.select_one("p, div, br") for row in cells for cell in row)


def _to_blocks(table: Element, rows: list[Element], cells: list[list[Element]]) -> None:
    for element in (*_own(table, "thead", "tbody", "tfoot", "caption"), table, *rows):
        element.tag = "div"
    for row in cells:
        # Short cells side by side, such as a label and its value, stay on one line.
        inline = all(len(cell.text) < _REPEATED_LENGTH and not cell.select_one("div, p, table, pre") for cell in row)
        for cell in row:
            cell.tag = "span" if inline else "div"
            cell.insert_after(Text(" "))


def _one_line(table: Element) -> str:
    rows = [[" ".join(cell.split()) for cell in row] for row in table.rows()]
    return " " + "; ".join((": " if len(row) == 2 else ", ").join(row) for row in rows if any(row)) + " "


def _header_rows(rows: list[Element], cells: list[list[Element]]) -> int:
    count, has_head = 0, False
    for row, own in zip(rows[:-1], cells, strict=False):
        in_head = isinstance(row.parent, Element) and row.parent.tag == "thead"
        if not in_head and (has_head or any(cell.tag == "td" and cell.text.strip() for cell in own)):
            break
        has_head = in_head
        # A single heading across the table, below the header, starts a section.
        if count and len(own) == 1 and len(cells[count - 1]) > 1:
            break
        count += 1
    return min(count, 3)


def _span(cell: Element, name: str, limit: int) -> int:
    value = (cell.attr(name) or "").strip()[:9]
    if not value.isdecimal():
        return 1
    return min(int(value) or (limit if name == "rowspan" else 1), limit)


def _spread(cells: list[list[Element]], count: int) -> Grid:
    """The cell that covers each position. Columns in which no cell starts are left out."""
    covered: list[dict[int, Element]] = [{} for _ in cells]
    starts: set[int] = set()
    budget = _MAX_GROWTH * count
    for top, row in enumerate(cells):
        left = 0
        for cell in row:
            while left in covered[top]:
                left += 1
            width, height = _span(cell, "colspan", min(count + 24, 100)), _span(cell, "rowspan", len(cells) - top)
            if (budget := budget - width * height) < 0:
                raise _too_large()
            starts.add(left)
            for line in covered[top : top + height]:
                line.update(dict.fromkeys(range(left, left + width), cell))
            left += width
    if len(starts) * len(cells) > _MAX_GROWTH * count:
        raise _too_large()
    columns = sorted(starts)
    return [[line.get(column) for column in columns] for line in covered if line]


def _shortened(text: str) -> str:
    return text if len(text) <= _REPEATED_LENGTH else f"{text[:_REPEATED_LENGTH]}…"


def _rebuild(table: Element, grid: Grid, headers: int) -> None:
    """A spanning cell is repeated at each position, so that every row can be read alone."""
    texts = {cell: " ".join(cell.to_text().split()) for line in grid for cell in dict.fromkeys(line) if cell}
    captions = _own(table, "caption")
    if headers > 1 and len(set(grid[0])) == 1 and (title := grid[0][0]):
        captions = captions or [Element("caption")]
        captions[0].append(Text(f" {texts[title]}"))
        grid, headers = grid[1:], headers - 1
    rows: list[Element] = []
    if headers > 1:
        stacks = [
            [texts[cell] for cell in dict.fromkeys(column) if cell] for column in zip(*grid[:headers], strict=True)
        ]
        names = [" / ".join(_shortened(text) for text in stack if text) for stack in stacks]
        rows.append(Element("tr", children=[Element("th", children=[Text(name)]) for name in names]))
        grid = grid[headers:]
    placed: set[Element] = set()
    for line in grid:
        rows.append(row := Element("tr"))
        banner = len(set(line)) == 1
        for index, cell in enumerate(line):
            if cell is None or (banner and index):
                row.append(Element("td"))
            elif cell in placed:
                ditto = "(as left)" if index and line[index - 1] == cell else "(as above)"
                row.append(
                    Element(cell.tag, children=[Text(texts[cell] if len(texts[cell]) <= _REPEATED_LENGTH else ditto)])
                )
            else:
                placed.add(cell)
                cell.attrs.pop("colspan", None)
                cell.attrs.pop("rowspan", None)
                row.append(cell.extract())
    table.clear()
    table.extend([*captions, Element("tbody", children=rows)])
