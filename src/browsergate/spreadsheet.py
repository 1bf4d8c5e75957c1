"""Protection against formula injection in CSV files."""

import re

_FORMULA = re.compile(r"[\t\r]|[\s\ufeff\x00]*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"-\d+(?:\.\d+)?")


def as_text(cell: str) -> str:
    """Puts an apostrophe before a cell that a spreadsheet would run as a formula. Quoting alone does not stop that."""
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell
