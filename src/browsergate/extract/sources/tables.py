"""Tables, read both ways: a record for each row, and a record for each column."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from browsergate.extract.language.numbers import CURRENCY_SIGN, numbers_in
from browsergate.extract.language.vocabulary import concepts
from browsergate.extract.page.outline import Box, Line, Outline
from browsergate.extract.sources.facts import Fact
from browsergate.extract.sources.prices import PER, PERIODS, PRICE_WORDS, Price, is_price_tag, prices_in, prices_of
from browsergate.extract.sources.records import Record, Series, lead_in, name_fact

_MAX_COLUMNS = 40
_MAX_ROWS = 2_000
_CELL_LINES = 30
_PLAIN = PRICE_WORDS | {"plan", "former"}
_NO_PRICE = frozenset({"addon", "discount", "shipping"})
# "Input (USD per 1M tokens)" holds the price of input.
_RATE = re.compile(r"([^(/]{1,40}?)((?: ?[(/].{0,60})?)")
_SUM = re.compile(r"total\b|summe|gesamt", re.IGNORECASE)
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
    for box in page.forks:
        rows = _table_rows(box) if box.tag == "table" else _drawn_rows(box, page) or _flowed_rows(box, page)
        # The visible tree puts an empty header over a table that has none.
        rows = [row for row in rows if any(map(len, row))]
        if len(rows) < 2:
            continue
        grid = _grid(rows, page)
        caption = next((page.lines[c.start].live for c in box.children if c.tag == "caption"), "")
        frame = Series("table", [], caption or lead_in(page.lines, box.start), page.lines[box.start].headings)
        frame = replace(frame, start=box.start, end=box.end)
        headed = _has_header(grid)
        yield _read(grid, headed, frame, page.decimal_comma, turned=False)
        if len(grid[0]) > 1 and headed:
            rows_named = not grid[0][0].text or not any(is_price_tag(row[0].text) for row in grid)
            columns = [list(column) for column in zip(*grid, strict=True)]
            yield _read(columns, rows_named, frame, page.decimal_comma, turned=True)


def _table_rows(table: Box) -> list[list[Box]]:
    rows: list[list[Box]] = []
    stack = list(reversed(table.children))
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
    if any(len(row) != width for row in rows[1:]) or len(rows[0]) not in (width, max(width - 1, 2)):
        return []
    # Rows that each label their own values are cards.
    if any(len(cell) > 3 for row in rows for cell in row) or ": " in page.lines[box.start].live:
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


def _flowed_rows(box: Box, page: Outline) -> list[list[Box]]:
    """A CSS grid of cells with no rows. Its width shows in the spacing of its prices."""
    cells = box.children
    if len(cells) < 4 or box.tag in ("tr", "ul", "ol") or any(len(cell) != 1 for cell in cells):
        return []
    priced = [at for at, cell in enumerate(cells) if is_price_tag(page.lines[cell.start].live)]
    steps = {after - before for before, after in pairwise(priced)}
    if len(steps) != 1:
        return []
    # Prices down a column are a row apart; prices along a row fill it, after its label.
    width = len(priced) + 1 if steps == {1} else steps.pop()
    if len(cells) % width or len(cells) < 2 * width:
        return []
    return [cells[start : start + width] for start in range(0, len(cells), width)]


def _grid(rows: list[list[Box]], page: Outline) -> _Grid:
    """A rectangle of cells. Spans and stacked headers are already written out in the visible tree."""
    width = min(max(map(len, rows)), _MAX_COLUMNS)

    def cell(box: Box) -> _Cell:
        lines = page.lines[box.start : min(box.end, box.start + _CELL_LINES)]
        return _Cell(lines, " ".join(line.live for line in lines).strip(), box.tag == "th")

    return [[*map(cell, row[:width]), *[_EMPTY] * (width - len(row))] for row in rows]


def _has_header(grid: _Grid) -> bool:
    first = grid[0]
    if all(cell.header or not cell.text for cell in first) or not first[0].text:
        return True
    # "Plan | Starter | Pro" heads the columns, even when only its first cell is marked up as a header.
    naming = bool(concepts(first[0].text)) and concepts(first[0].text) <= _NAMING | {"region", "feature"}
    if any(is_price_tag(cell.text) for cell in first):
        return False
    return naming or (len(first) > 2 and not first[0].header and not any(numbers_in(cell.text) for cell in first))


def _read(grid: _Grid, headed: bool, frame: Series, decimal_comma: bool, *, turned: bool) -> Series:
    labels = [cell.text if headed else "" for cell in grid[0]]
    naming = next((at for at, label in enumerate(labels) if concepts(label) and concepts(label) <= _NAMING), 0)
    records, part = [], ""
    pricing = _price_columns(grid[headed:], labels, naming)
    full = [at for at, row in enumerate(grid) if any(cell.text for cell in row[1:])]
    for at, row in enumerate(grid[headed:], headed):
        if not turned and full and at < full[-1] and not any(cell.text for cell in row[1:]):
            # A row that spans the table heads a part of it.
            part = row[0].text
        elif row[naming].text and not (row is grid[-1] and not turned and _SUM.match(row[naming].text)):
            records.append(_record(row, labels, naming, pricing, part, decimal_comma))
    # The corner of a table says what its rows are, and only seldom what its columns are.
    if turned and not concepts(labels[naming]) & {"plan", "name"}:
        for record in records:
            record.name = record.name and replace(record.name, label="")
    return replace(frame, records=records, build=f"{'columns' if turned else 'rows'} {'|'.join(labels)}")


def _price_columns(rows: _Grid, labels: list[str], naming: int) -> list[int]:
    """The columns that hold each row's own price. Under "Custom domain" or "SMS" an amount is that thing's."""
    said = {at: _named_by(label) for at, label in enumerate(labels) if at != naming}
    said = {at: words for at, words in said.items() if not words & _NO_PRICE}
    plain = [at for at, words in said.items() if words <= _PLAIN or "price" in words]
    # Beside "Price", "Support fee" is another thing's.
    if any(said[at] and said[at] <= _PLAIN for at in plain):
        plain = [at for at in plain if said[at] <= _PLAIN or said[at] & PERIODS]
    if any(said[at] for at in plain):
        return plain
    # In words that are not known, the one column of money is the price if it has a period, or is all there is.
    money = [at for at in said if 2 * sum(is_price_tag(row[at].text) for row in rows[:12]) >= len(rows[:12])]
    lone = len(money) == 1 and (said[money[0]] & PERIODS or len(labels) == 2) and "limit" not in said[money[0]]
    return sorted({*plain, *(money if lone else ())})


def _named_by(label: str) -> frozenset[str]:
    return concepts(PER.sub(lambda per: per[0] if concepts(per[1]) & PERIODS else "", label))


def _record(
    row: list[_Cell], labels: list[str], naming: int, pricing: list[int], part: str, decimal_comma: bool
) -> Record:
    head = row[naming]
    first = next(line for line in head.lines if line.live)
    first = next((line for line in head.lines if line.live and concepts(line.live) != {"badge"}), first)
    own = [
        price for price in prices_in(first.live, first.text, decimal_comma) if not first.live.startswith(price.written)
    ]
    name = name_fact(first, first.live.partition(own[0].written)[0].rstrip("( ") if own else None, labels[naming])
    if head.header and " / " in name.text and not own:
        # Stacked headers: "Teams / Pro" is the plan "Pro", and "Pro / Monthly" is too.
        upper, _, lower = name.text.rpartition(" / ")
        period = lower if concepts(lower) <= PRICE_WORDS else ""
        name = replace(name, text=upper if period else lower)
        labels = [f"{label} {period}".strip() if concepts(label) == {"price"} else label for label in labels]
    cells = [Fact("", part, part)] if part else []
    prices = own or [price for price in prices_of(head.lines, decimal_comma) if price.written != name.text]
    for at, (label, cell) in enumerate(zip(labels, row, strict=True)):
        if at != naming and cell.text:
            link = next((line.link for line in cell.lines if line.link), "")
            cells.append(Fact(label, cell.text, cell.quote, 0.85, link=link))
            if (rate := _RATE.fullmatch(label)) and (is_price_tag(cell.text) or CURRENCY_SIGN.search(rate[2])):
                cells.append(replace(cells[-1], label=f"{rate[1]} price"))
            if at in pricing and (not prices or (said := _named_by(label)) <= _PLAIN or said & PERIODS):
                prices += _cell_prices(cell, label, decimal_comma)
    if prices and all(price.role == "former" and price.written in " ".join(c.text for c in row) for price in prices):
        # A "list price" that is not struck through, and has no other beside it, is the price.
        prices = [replace(price, role="price") for price in prices]
    prices.sort(key=lambda price: price.amount is None)
    return Record(name, cells, prices, decimal_comma=decimal_comma)


def _cell_prices(cell: _Cell, label: str, decimal_comma: bool) -> list[Price]:
    said = _named_by(label)
    if prices := prices_of(cell.lines, decimal_comma, label) or prices_in(cell.text, cell.quote, decimal_comma, label):
        return prices
    numbers = numbers_in(cell.text, decimal_comma)
    sign = CURRENCY_SIGN.search(label) if "price" in said or said & PERIODS else None
    if len(numbers) == 1 and cell.text == cell.text[numbers[0].start : numbers[0].end] and (sign or "price" in said):
        # The header carries the currency: "Price (EUR)" over "49".
        found = prices_in(f"{sign[0] if sign else '$'} {cell.text}", cell.quote, decimal_comma, label)
        return [replace(price, written=cell.text, sign=sign[0] if sign else "") for price in found]
    return []
