"""JSON and delimited text as Markdown."""

import csv
import io
import re
from collections.abc import Sequence
from itertools import islice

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
    """A table, split at whichever separator the first lines use most. What does not parse is returned as it is."""
    start = "".join(islice(io.StringIO(text), 5))
    separator = max(separators, key=re.sub(r'"[^"]*"', "", start).partition("\n")[0].count)
    try:
        rows = [row for row in csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=True) if row]
    except csv.Error:
        return text
    return pipe_table(rows) if rows else ""
