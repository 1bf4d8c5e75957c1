"""What a run of a recipe read, and how that differs from what the run before it read."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from pydantic import JsonValue

from browsergate.browser.actions.diff import changed_ranges
from browsergate.pointers import join
from browsergate.runs.blocks import Block

_MAX_SHOWN = 200
_ABSENT: Any = object()


@dataclass(frozen=True)
class RecipeResult:
    data: tuple[JsonValue, ...] = ()
    lines: tuple[str, ...] = ()

    @classmethod
    def of(cls, blocks: Iterable[Block]) -> "RecipeResult":
        """Pictures and evidence are left out, since they differ when nothing that was asked for does."""
        data, lines = [], []
        for block in blocks:
            if block.kind == "json":
                value = json.loads(block.text)
                if not (isinstance(value, dict) and {"evidence", "missing"} <= value.keys()):
                    data.append(value)
                elif "data" in value:
                    data.append(value["data"])
            elif not block.is_picture:
                lines.append((block.source or "", [line.strip() for line in block.text.splitlines() if line.strip()]))
        # A crawl's pages arrive in any order.
        ordered = sorted(lines, key=lambda page: page[0])
        return cls(tuple(data), tuple(line for _, page in ordered for line in page))


@dataclass(frozen=True)
class ResultChange:
    """`before` is None for what is new, and `after` for what is gone."""

    before: JsonValue
    after: JsonValue
    # A JSON pointer into the data. None for a line of text.
    pointer: str | None = None

    def __str__(self) -> str:
        place = f"{self.pointer}: " if self.pointer else ""
        if self.before is None or self.after is None:
            return f"+ {place}{_shown(self.after)}" if self.before is None else f"- {place}{_shown(self.before)}"
        before, after = self.before, self.after
        if isinstance(before, str) and isinstance(after, str):
            same = next((at for at, pair in enumerate(zip_longest(before, after)) if pair[0] != pair[1]), 0)
            if (skip := same - _MAX_SHOWN // 2) > 0:
                before, after = f"…{before[skip:]}", f"…{after[skip:]}"
        return f"~ {place}{_shown(before)} → {_shown(after)}"


def compare(before: RecipeResult, after: RecipeResult) -> list[ResultChange]:
    changes: list[ResultChange] = []
    for old, new in zip_longest(before.data, after.data, fillvalue=_ABSENT):
        changes += _data_changes(old, new, "")
    old_lines, new_lines = list(before.lines), list(after.lines)
    for gone, added in changed_ranges(old_lines, new_lines):
        changes += [ResultChange(old, new) for old, new in zip_longest(old_lines[gone], new_lines[added])]
    return changes


def _data_changes(old: Any, new: Any, pointer: str) -> Iterator[ResultChange]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _data_changes(old.get(key, _ABSENT), new.get(key, _ABSENT), join(pointer, key))
    elif isinstance(old, list) and isinstance(new, list):
        yield from _list_changes(old, new, pointer)
    elif old != new and not {id(old), id(new)} <= {id(None), id(_ABSENT)}:
        yield ResultChange(None if old is _ABSENT else old, None if new is _ABSENT else new, pointer)


def _list_changes(old: list[Any], new: list[Any], pointer: str) -> Iterator[ResultChange]:
    """Pairs items by content, then by name, so that one new item does not show as a change to all that follow it."""
    gone, added = _only_in(old, new), _only_in(new, old)
    by_name = {_name(item): index for index, item in gone.items() if _name(item) is not None}
    for index, item in added.items():
        earlier = by_name.pop(_name(item), None)
        yield from _data_changes(_ABSENT if earlier is None else gone.pop(earlier), item, join(pointer, index))
    for index, item in gone.items():
        yield ResultChange(item, None, join(pointer, index))


def _only_in(items: list[Any], others: list[Any]) -> dict[int, Any]:
    spare = Counter(json.dumps(item, sort_keys=True) for item in others)
    found = {}
    for index, item in enumerate(items):
        spare[key := json.dumps(item, sort_keys=True)] -= 1
        if spare[key] < 0:
            found[index] = item
    return found


def _name(item: Any) -> str | None:
    """An object's first text, which is usually what it is called."""
    return next((value for value in item.values() if isinstance(value, str)), None) if isinstance(item, dict) else None


def _shown(value: JsonValue) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _MAX_SHOWN else f"{text[:_MAX_SHOWN]}…"
