"""Turns a JSON value into the rows of a file. Nothing here does any I/O."""

import json
from collections.abc import Iterable
from typing import Any

Row = dict[str, Any]


def rows_of(value: Any, name: str = "value") -> list[Row]:
    """Gives a row for each item of the value's lists. The fields that stand beside a list are repeated in its rows.

    Where there are several lists, the column `list` says which one a row comes from.
    """
    if isinstance(value, list):
        return [item if isinstance(item, dict) else {name: item} for item in value]
    if not isinstance(value, dict):
        return [] if value is None else [{name: value}]
    fields = flatten(value)
    lists = {key: member for key, member in fields.items() if _is_table(member, alone=len(fields) == 1)}
    if not lists:
        return [value] if value else []
    beside = {key: member for key, member in fields.items() if key not in lists}
    rows = []
    for key, items in lists.items():
        rows += with_fields(rows_of(items, key), {"list": key} if len(lists) > 1 else {})
    return with_fields(rows, beside) if rows or not beside else [beside]


def with_fields(rows: list[Row], fields: Row) -> list[Row]:
    """Adds the same fields to each row. One whose name the rows already use gets the prefix `parent.`."""
    if not fields:
        return rows
    taken = set(fields).union(*rows)
    renamed = {}
    for key, value in fields.items():
        if any(key in row for row in rows):
            while key in taken:
                key = f"parent.{key}"
        renamed[key] = value
    return [row | renamed for row in rows]


def flatten(row: Row, prefix: str = "") -> Row:
    """Gives the members of nested objects columns of their own, such as `price.amount`."""
    flat: Row = {}
    for key, value in row.items():
        if isinstance(value, dict) and value and not any(other.startswith(f"{key}.") for other in row):
            flat |= flatten(value, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = value
    return flat


def columns_of(rows: Iterable[Row]) -> list[str]:
    """Every key of the rows. One that the first rows lack still takes its place after the key that precedes it."""
    columns: list[str] = []
    for keys in dict.fromkeys(map(tuple, rows)):
        place = 0
        for key in keys:
            if key not in columns:
                columns.insert(place, key)
            place = columns.index(key) + 1
    return columns


def cell_text(value: Any) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _is_table(value: Any, *, alone: bool) -> bool:
    """A list of plain values beside other fields, such as a product's features, stays in one cell."""
    return isinstance(value, list) and (alone or any(isinstance(item, dict) for item in value))
