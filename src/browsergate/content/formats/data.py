"""JSON and delimited text as Markdown."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

_SAMPLE_ROWS = 20
_SAMPLE_LENGTH = 20_000
# Excel's own way to name the separator.
_SEPARATOR_LINE = re.compile(r"sep=([,;|\t])\r?\n")
_BACKTICKS = re.compile(r"`{3,}")


def fenced(text: str, language: str) -> str:
    fence = "`" * max((len(run) + 1 for run in _BACKTICKS.findall(text)), default=3)
    return f"{fence}{language}\n{text.strip()}\n{fence}"


def pipe_table(rows: Sequence[Sequence[str]]) -> str:
    """The first row is the header. Short rows are not padded, which Markdown allows."""
    width = max(map(len, rows))
    lines = [[*rows[0], *[""] * (width - len(rows[0]))], ["---"] * width, *rows[1:]]
    return "\n".join(
        "| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in line) + " |" for line in lines
    )


def delimited(text: str, separators: str) -> str:
    """A table, split at the separator that best fits the first rows. What does not parse is returned as it is."""
    if named := _SEPARATOR_LINE.match(text):
        separators, text = named[1], text[named.end() :]
    separator = max(separators, key=lambda each: _agreement(text, each))
    try:
        rows = list(_rows(text, separator))
    except csv.Error:
        return text
    # Exports often put a title or a date on lines of their own above the header.
    start = next((index for index, row in enumerate(rows[:_SAMPLE_ROWS]) if any(row[1:])), 0)
    return "\n\n".join([*(row[0] for row in rows[:start]), pipe_table(rows[start:])]) if rows else ""


def _rows(text: str, separator: str) -> Iterator[list[str]]:
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    return (row for row in rows if any(map(str.strip, row)))


def _agreement(text: str, separator: str) -> tuple[int, int]:
    """How many of the first rows have the same number of columns, and that number."""
    widths = Counter(len(row) for row in islice(_rows(text[:_SAMPLE_LENGTH], separator), _SAMPLE_ROWS) if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))
