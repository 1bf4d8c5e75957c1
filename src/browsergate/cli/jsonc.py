"""Sets one member of a JSON file that may have comments, and leaves every other character as it is."""

import json
import re
from collections.abc import Callable, Sequence
from typing import Any

_STRING = r'"(?:[^"\\]|\\.)*"'
_COMMENT = re.compile(rf"{_STRING}|(//[^\n]*|/\*.*?\*/)", re.DOTALL)
_LAST_COMMA = re.compile(rf"{_STRING}|(,)(?=\s*[\]}}])")
_KEY = re.compile(rf"[\s,]*({_STRING})\s*:\s*")


def update(text: str, path: Sequence[str], change: Callable[[Any], Any]) -> str:
    """Sets the member at `path` to what `change` makes of its value, or of None. Invalid JSON raises ValueError."""
    text = text if _blank(_COMMENT, text).strip() else f"{text}{{\n}}\n"
    plain = _blank(_LAST_COMMA, _blank(_COMMENT, text))
    value, start, end = json.loads(plain), len(plain) - len(plain.lstrip()), len(plain.rstrip())
    indented = re.search(r"^([ \t]+)\"", plain, re.MULTILINE)
    step = indented[1] if indented else "  "

    def written(new: object, depth: int) -> str:
        return json.dumps(new, indent=step, ensure_ascii=False).replace("\n", "\n" + step * depth)

    for depth, key in enumerate(path, 1):
        if not isinstance(value, dict):
            raise ValueError(f"{'.'.join(path[: depth - 1]) or 'the file'} is not an object")
        if key not in value:
            new = change(None)
            for outer in reversed(path[depth:]):
                new = {outer: new}
            member = f"\n{step * depth}{json.dumps(key)}: {written(new, depth)}"
            tail = "," if value else "" if "\n" in plain[start:end] else f"\n{step * (depth - 1)}"
            return f"{text[: start + 1]}{member}{tail}{text[start + 1 :]}"
        value, (start, end) = value[key], _member(plain, start, key)
    new = change(value)
    return text if new == value else f"{text[:start]}{written(new, len(path))}{text[end:]}"


def _blank(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda found: re.sub(r"[^\n]", " ", found[0]) if found[1] else found[0], text)


def _member(plain: str, start: int, key: str) -> tuple[int, int]:
    """Where the value of `key` stands in the object that opens at `start`."""
    spans, position = {}, start + 1
    while found := _KEY.match(plain, position):
        position = json.JSONDecoder().raw_decode(plain, found.end())[1]
        spans[json.loads(found[1])] = found.end(), position
    return spans[key]
