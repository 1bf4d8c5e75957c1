"""Tables, read both ways: a record for each row, and a record for each column."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from browsergate.extract.facts import Fact
from browsergate.extract.numbers import CURRENCY_SIGN, numbers_in
from browsergate.extract.outline import Box, Line, Outline
from browsergate.extract.prices import PERIODS, PRICE_WORDS, Price, is_price_tag, prices_in, prices_of
from browsergate.extract.records import Record, Series, lead_in, name_fact
from browsergate.extract.vocabulary import concepts

_MAX_COLUMNS = 40
_MAX_ROWS = 2_000
_NAMING = frozenset({"name", "plan", "product", "title"})


@dataclass(frozen=True, slots=True, eq=False)
class _Cell:
    lines: list[Line]
    text: str
    header: bool

    @property
    def quote(self) -> str:
        return "\n".join(line.text for line in self.lines)


_EMPTY = _Cell([], "", True)
_Grid = list[list[_Cell]]


def tables(page: Outline) -> Iterator[Series]:
    for box in page.root.walk():
        rows = _table_rows(box) if box.tag == "table" else _drawn_rows(box, page)
        if len(rows) < 2 or len((grid := _grid(rows, page))[0]) < 1 or not len(box):
            continue
        caption = next((page.lines[c.start].live for c in box.children if c.tag == "caption"), "")
        frame = Series("table", [], caption or lead_in(page.lines, box.start), page.lines[box.start].headings)
        frame = replace(frame, start=box.start, end=box.end)
        header_rows = _header_rows(grid)
        yield _read(grid, header_rows, frame, page.decimal_comma)
        if len(grid[0]) > 1 and header_rows:
            turned = [list(column) for column in zip(*grid, strict=True)]
            # Columns are named by the lowest header row that tells them apart.
            naming = max(range(header_rows), key=lambda at: (len({c.text for c in grid[at][1:]}), -at))
            labelled = not grid[naming][0].text or not any(is_price_tag(row[0].text) for row in grid)
            yield _read(turned, int(labelled), frame, page.decimal_comma, naming)


def _table_rows(table: Box) -> list[list[Box]]:
    rows, stack = [], list(reversed(table.children))
    while stack and len(rows) < _MAX_ROWS:
        box = stack.pop()
        if box.tag == "tr":
            rows.append(box.children)
        elif box.tag != "table":
            stack.extend(reversed(box.children))
    return rows


def _drawn_rows(box: Box, page: Outline) -> list[list[Box]]:
    """A table made of plain boxes: equal rows of short cells, with prices under a first row that has none."""
    rows = [child.children for child in box.children[:_MAX_ROWS]]
    if len(rows) < 2 or box.tag in ("tbody", "thead", "tr") or len(rows[1]) < 2:
        return []
    width = len(rows[1])
    if any(len(row) != width for row in rows[1:]) or len(rows[0]) not in (width, width - 1):
        return []
    if any(len(cell) > 3 for row in rows for cell in row):
        return []
    priced = [any(is_price_tag(line.live) for line in page.within(child)) for child in box.children[:4]]
    headed = "head" in box.children[0].classes and "head" not in box.children[1].classes
    if not headed and (
        priced[0] or not any(priced) or any(len(line.live) > 40 for line in page.within(box.children[0]))
    ):
        return []
    # An empty corner leaves no box.
    corner = [Box("th", "", 0)] * (width - len(rows[0]))
    return [corner + [replace(cell, tag="th") for cell in rows[0]], *rows[1:]]


def _grid(rows: list[list[Box]], page: Outline) -> _Grid:
    """Every cell at each place that it spans."""
    places: list[dict[int, _Cell]] = [{} for _ in rows]
    for at, row in enumerate(rows):
        column = 0
        for box in row:
            while column in places[at]:
                column += 1
            lines = page.within(box)[:30]
            cell = _Cell(lines, " ".join(line.live for line in lines).strip(), box.tag == "th")
            for spanned in places[at : at + box.rows]:
                spanned.update(dict.fromkeys(range(column, min(column + box.columns, _MAX_COLUMNS)), cell))
            column += box.columns
    width = max(max(row, default=-1) for row in places) + 1
    return [[row.get(column, _EMPTY) for column in range(width)] for row in places]


def _header_rows(grid: _Grid) -> int:
    count = 0
    while count < min(len(grid) - 1, 3) and all(cell.header or not cell.text for cell in grid[count]):
        count += 1
    # A heading across the whole table, under the real header, starts a part of the body.
    while count > 1 and len(set(grid[count - 1])) == 1:
        count -= 1
    if count:
        return count
    first = grid[0]
    unmarked = not any(numbers_in(cell.text) for cell in first) and not first[0].header
    names_columns = len(first) > 2 or not first[0].text or concepts(first[0].text) & (_NAMING | {"region"})
    return int(unmarked and bool(names_columns))


def _read(grid: _Grid, header_rows: int, frame: Series, decimal_comma: bool, naming: int | None = None) -> Series:
    labels = [
        " ".join(dict.fromkeys(row[column].text for row in grid[:header_rows])).strip()
        for column in range(len(grid[0]))
    ]
    body = grid[header_rows:]
    turned = naming is not None
    if naming is None:
        naming = next((at for at, label in enumerate(labels) if concepts(label) and concepts(label) <= _NAMING), 0)
    records, part = [], ""
    for row in body:
        if len(row) > 1 and len(set(row)) == 1:
            part = row[0].text
        elif row[naming].text:
            records.append(_record(row, labels, naming, part, decimal_comma))
    # The corner of a table says what its rows are; of its columns it says nothing, unless it is their own label.
    if turned and not concepts(labels[naming]) & {"plan", "region", "name", "product"}:
        for record in records:
            record.name = record.name and replace(record.name, label="")
    return replace(frame, records=records, build=f"{'columns' if turned else 'rows'} {'|'.join(labels)}")


def _record(row: list[_Cell], labels: list[str], naming: int, part: str, decimal_comma: bool) -> Record:
    head = row[naming]
    first = next(line for line in head.lines if line.live)
    first = next((line for line in head.lines if line.live and concepts(line.live) != {"badge"}), first)
    own = [
        price for price in prices_in(first.live, first.text, decimal_comma) if not first.live.startswith(price.written)
    ]
    name = name_fact(first, first.live.partition(own[0].written)[0].rstrip("( ") if own else None, labels[naming])
    cells = [Fact("", part, part)] if part else []
    prices = own or [price for price in prices_of(head.lines, decimal_comma) if price.written != name.text]
    for at, (label, cell) in enumerate(zip(labels, row, strict=True)):
        if at != naming and cell.text:
            link = next((line.link for line in cell.lines if line.link), "")
            cells.append(Fact(label, cell.text, cell.quote, 0.85, link=link))
            prices += _cell_prices(cell, label, decimal_comma, first=not prices)
    prices.sort(key=lambda price: price.amount is None)
    return Record(name, cells, prices, decimal_comma=decimal_comma)


def _cell_prices(cell: _Cell, label: str, decimal_comma: bool, first: bool) -> list[Price]:
    said = concepts(label)
    if said & {"addon", "discount", "shipping"}:
        return []
    # Under any other label ("Custom domain", "SMS") an amount is the price of that thing.
    if not (said <= PRICE_WORDS | {"plan"} or ("price" in said and (first or said & PERIODS))):
        return []
    if prices := prices_of(cell.lines, decimal_comma, label):
        return prices
    numbers = numbers_in(cell.text, decimal_comma)
    sign = CURRENCY_SIGN.search(label) if "price" in said or said & PERIODS else None
    if len(numbers) == 1 and cell.text == cell.text[numbers[0].start : numbers[0].end] and (sign or "price" in said):
        # The header carries the currency: "Price (EUR)" over "49".
        found = prices_in(f"{sign[0] if sign else '$'} {cell.text}", cell.quote, decimal_comma, label)
        return [replace(price, written=cell.text, sign=sign[0] if sign else "") for price in found]
    return []
