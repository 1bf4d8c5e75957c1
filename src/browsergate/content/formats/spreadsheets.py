"""A workbook's cells as Excel shows them. The library that reads other Office files gets times and postcodes wrong."""

import anydoc

from browsergate.content.formats.data import pipe_table

_MAX_REPEATED_LENGTH = 200


def read_sheets(body: bytes, only_title: str) -> list[str]:
    """A heading and a table for each visible sheet. The library names no sheet of a workbook that has just one."""
    sheets: list[str] = []
    title = only_title
    for block in anydoc.to_document(body).blocks:
        if block.table is None:
            title = _text([block])
        elif rows := [row for row in _rows(block.table) if any(row)]:
            sheets.append(f"## {title}\n\n{pipe_table(rows)}")
    return sheets


def _rows(table: anydoc.Table) -> list[list[str]]:
    """A merged cell's value stands in every place that it covers."""
    rows: list[list[str]] = []
    for slots in table.grid:
        rows.append(row := [])
        for slot in slots:
            row.append(
                _text(slot.cell.blocks)
                if slot.cell
                else rows[slot.origin_row or 0][slot.origin_col or 0][:_MAX_REPEATED_LENGTH]
            )
    return rows


def _text(blocks: list[anydoc.Block]) -> str:
    return " ".join(_inline_text(block.content or []) for block in blocks)


def _inline_text(inlines: list[anydoc.Inline]) -> str:
    return "".join(each.text or _inline_text(each.content or []) or " " for each in inlines)
