"""Reads and edits JSON that may have comments and trailing commas, keeping the layout of what is not edited."""

import json
import re
from collections.abc import Callable, Sequence
from typing import Any

_STRING = r'"(?:[^"\\]|\\.)*"'
_COMMENT = re.compile(rf"{_STRING}|(//[^\n]*|/\*.*?\*/)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|(,)(?=\s*[\]}}])")
_KEY = re.compile(rf"[\s,]*({_STRING})\s*:\s*")


def loads(text: str) -> Any:
    return json.loads(_strict(text))


def update(text: str, path: Sequence[str], change: Callable[[Any], Any], *, append: bool = False) -> str:
    """Sets the member at `path` to what `change` makes of its value, or of None. Invalid JSON raises `ValueError`.

    A new member goes first in its object, which changes no other line, or last with `append`.
    """
    text = text if _blank(_COMMENT, text).strip() else f"{text}{{\n}}\n"
    strict = _strict(text)
    value, start, end = json.loads(strict), len(strict) - len(strict.lstrip()), len(strict.rstrip())
    indented = re.search(r"^([ \t]+)\"", strict, re.MULTILINE)
    indent = indented[1] if indented else "  "

    def dumps(new: object, depth: int) -> str:
        return json.dumps(new, indent=indent, ensure_ascii=False).replace("\n", "\n" + indent * depth)

    for depth, key in enumerate(path, 1):
        if not isinstance(value, dict):
            raise ValueError(f"{'.'.join(path[: depth - 1]) or 'the file'} is not an object")
        spans = _value_spans(strict, start)
        if key not in value:
            new = change(None)
            for outer in reversed(path[depth:]):
                new = {outer: new}
            member = f"\n{indent * depth}{json.dumps(key)}: {dumps(new, depth)}"
            if append and value:
                last = max(stop for _, stop in spans.values())
                return f"{text[:last]},{member}{text[last:]}"
            tail = "," if value else "" if "\n" in strict[start:end] else f"\n{indent * (depth - 1)}"
            return f"{text[: start + 1]}{member}{tail}{text[start + 1 :]}"
        value, (start, end) = value[key], spans[key]
    new = change(value)
    return text if new == value else f"{text[:start]}{dumps(new, len(path))}{text[end:]}"


def _strict(text: str) -> str:
    """Replaces comments and trailing commas with spaces, so that every offset stays the same."""
    return _blank(_TRAILING_COMMA, _blank(_COMMENT, text))


def _blank(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda found: re.sub(r"[^\n]", " ", found[0]) if found[1] else found[0], text)


def _value_spans(strict: str, start: int) -> dict[str, tuple[int, int]]:
    """Returns where each member's value begins and ends, in the object that opens at `start`."""
    spans, position = {}, start + 1
    while found := _KEY.match(strict, position):
        position = json.JSONDecoder().raw_decode(strict, found.end())[1]
        spans[json.loads(found[1])] = found.end(), position
    return spans
