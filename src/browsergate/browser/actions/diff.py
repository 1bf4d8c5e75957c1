"""Diffs two snapshots in nearly linear time."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher

from browsergate.browser.actions.page_text import shared_prefix

_REF = re.compile(r"\[ref=(e\d+)\]")
_VALUE = re.compile(r'\[ref=e\d+\][^"]*\[value="((?:[^"\\]|\\.)*)"')
_MAX_COMPARISONS = 40_000
_REMOVED_SHOWN = 6
_LONG_LINE = 1000
_MARGIN = 60


def difference(old: list[str], new: list[str]) -> list[str]:
    """Returns lines marked `+` (new), `-` (gone) or `~` (changed or moved), with unmarked lines for context."""
    hunks = list(changed_ranges(old, new))
    earlier = {ref: line for gone, _ in hunks for line in old[gone] if (ref := _ref(line))}
    added_refs = {_ref(line) for _, added in hunks for line in new[added]} - {None}
    lines = []
    for gone, added in hunks:
        removed = [line for line in old[gone] if _ref(line) not in added_refs]
        came = new[added]
        edited = {_ref(line) for line in old[gone]} - {None}
        if added.start and came and _ref(came[0]) not in edited:
            lines.append(f"  {_shorten(new[added.start - 1])}")
        if len(removed) > _REMOVED_SHOWN:
            removed[3:-1] = [f"({len(removed) - 4} more lines)"]
        lines += [f"- {_shorten(line)}" for line in removed]
        for line in came:
            before = earlier.get(_ref(line) or "")
            lines.append(f"+ {line}" if before is None else f"~ {_changed_part(before, line)}")
    return lines


def _changed_part(old: str, new: str) -> str:
    """Of a field with a long value, gives only the part that differs, if that lies inside the value."""
    value = _VALUE.search(new)
    if len(new) <= _LONG_LINE or not value:
        return new
    start = max(value.start(1), shared_prefix(old, new) - _MARGIN)
    end = min(value.end(1), len(new) - shared_prefix(old[::-1], new[::-1]) + _MARGIN)
    if "[length=" in new:
        # What is cut off shifts with every edit, so the ends differ although nothing changed there.
        end = min(end, start + _LONG_LINE)
    part = new[start:end].lstrip('"').rstrip("\\")
    lead, tail = "…" * (start > value.start(1)), "…" * (end < value.end(1))
    return f"{new[: value.start(1)]}{lead}{part}{tail}{new[value.end(1) :]}"


def _ref(line: str) -> str | None:
    found = _REF.search(line)
    return found[1] if found else None


def _shorten(line: str) -> str:
    if found := _REF.search(line):
        return line[: found.end()]
    return line if len(line) <= 100 else line[:80].rstrip("\\") + '…"'


def changed_ranges(old: list[str], new: list[str]) -> Iterator[tuple[slice, slice]]:
    """Each stretch of the old lines that is gone, with the stretch of the new ones that stands in its place."""
    i, end_i, j, end_j = _trimmed(old, new, 0, len(old), 0, len(new))
    anchors = [(i + a, j + b) for a, b in _anchors(old[i:end_i], new[j:end_j])]
    for next_i, next_j in [*anchors, (end_i, end_j)]:
        if i < next_i or j < next_j:
            yield from _gap(old, new, i, next_i, j, next_j)
        i, j = next_i + 1, next_j + 1


def _trimmed(old: list[str], new: list[str], i: int, end_i: int, j: int, end_j: int) -> tuple[int, int, int, int]:
    """The two ranges without the lines that both start and end with."""
    while i < end_i and j < end_j and old[i] == new[j]:
        i, j = i + 1, j + 1
    while i < end_i and j < end_j and old[end_i - 1] == new[end_j - 1]:
        end_i, end_j = end_i - 1, end_j - 1
    return i, end_i, j, end_j


def _gap(old: list[str], new: list[str], i: int, end_i: int, j: int, end_j: int) -> Iterator[tuple[slice, slice]]:
    i, end_i, j, end_j = _trimmed(old, new, i, end_i, j, end_j)
    if i == end_i and j == end_j:
        return
    if (end_i - i) * (end_j - j) > _MAX_COMPARISONS:
        yield slice(i, end_i), slice(j, end_j)
        return
    for tag, a, b, c, d in SequenceMatcher(None, old[i:end_i], new[j:end_j]).get_opcodes():
        if tag != "equal":
            yield slice(i + a, i + b), slice(j + c, j + d)


def _anchors(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    """The longest run, in order, of the lines that stand once on each side (patience diff)."""
    in_old, in_new = Counter(old), Counter(new)
    places = {line: i for i, line in enumerate(old) if in_old[line] == 1 and in_new[line] == 1}
    pairs = [(places[line], j) for j, line in enumerate(new) if line in places]
    tops: list[int] = []
    top_pairs: list[int] = []
    previous = []
    for index, (i, _) in enumerate(pairs):
        pile = bisect_left(tops, i)
        previous.append(top_pairs[pile - 1] if pile else -1)
        tops[pile : pile + 1], top_pairs[pile : pile + 1] = [i], [index]
    run = []
    index = top_pairs[-1] if top_pairs else -1
    while index >= 0:
        run.append(pairs[index])
        index = previous[index]
    return run[::-1]
