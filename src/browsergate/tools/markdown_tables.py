"""Reads the tables of a page's Markdown as rows."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt

from browsergate.tools.rows import Row

_TABLE = re.compile(r"^(\|.*)\n\|[ :|-]*-[ :|-]*\n((?:\|.*\n?)*)", re.MULTILINE)
_CELL_BORDER = re.compile(r"(?<!\\)\|")
_MARKUP = re.compile(r"[\\\[*_`<&]")


def markdown_tables(markdown: str, *, has_markup: bool) -> Iterator[list[Row]]:
    """The rows of each table, keyed by its headings. An empty or repeated heading gets the column's number.

    With `has_markup`, as in a converted HTML page, links and emphasis are reduced to their text.
    """
    parser = MarkdownIt() if has_markup else None
    for table in _TABLE.finditer(markdown):
        headings = _cells(table[1], parser)
        names = [
            heading if heading and headings.count(heading) == 1 else f"{heading or 'column'} {number}"
            for number, heading in enumerate(headings, 1)
        ]
        yield [dict(zip(names, _cells(line, parser), strict=False)) for line in table[2].split("\n") if line]


def _cells(line: str, parser: MarkdownIt | None) -> list[str]:
    cells = (cell.strip().replace("\\|", "|") for cell in _CELL_BORDER.split(line.strip())[1:-1])
    return [_plain_text(cell, parser) if parser and _MARKUP.search(cell) else cell for cell in cells]


def _plain_text(cell: str, parser: MarkdownIt) -> str:
    tokens = parser.parseInline(cell)[0].children or []
    return "".join(" " if token.content == "<br>" else token.content for token in tokens)
