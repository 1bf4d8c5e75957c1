"""Builds the lines of a snapshot from all frames, and assigns the refs in them."""

import asyncio
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from browsergate.browser.actions.page_text import Quoter
from browsergate.browser.actions.waits import DocumentGone, Interrupted
from browsergate.browser.actions.worlds import World
from browsergate.browser.page.isolated_world import NodeFacts
from browsergate.errors import ActionFailed, InvalidInput
from browsergate.tasks import run_all

_POINTER_EVENTS = frozenset({
    "click", "dblclick", "contextmenu", "mousedown", "mouseup", "pointerdown", "pointerup", "mouseenter", "mouseover",
    "dragstart", "drop",
})  # fmt: skip
_MAX_LISTENERS = 500
_MAX_CHILD_FRAMES = 20
_MAX_FRAME_DEPTH = 4
_MAX_OPTIONS = 40
_MAX_LENGTHS = {"value": 10_000, "hint": 50, "url": 100, "src": 2000}
_MAX_UNFOLDED_RUN = 12
_REF = re.compile(r"\[ref=e(\d+)\]")
_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*)"')


@dataclass
class _FrameSnapshot:
    world: World
    # Each is a JSON array: depth, role, name, the element's number in its world or 0, and states.
    lines: list[str]
    # By the index of an `iframe` line: its depth, and what it shows unless that could not be read.
    frames: dict[int, tuple[int, "_FrameSnapshot | None"]]


class Refs:
    """Maps refs to elements. They are numbered across all tabs, so an old ref never names a new element."""

    def __init__(self) -> None:
        self._count = 0
        self._elements: dict[str, tuple[World, int]] = {}
        self._worlds: set[World] = set()

    def of(self, world: World, element: int) -> str:
        if element not in world.refs:
            self._count += 1
            world.refs[element] = f"e{self._count}"
            self._elements[world.refs[element]] = world, element
            self._worlds.add(world)
        return world.refs[element]

    def find(self, given: str) -> tuple[World, int]:
        if not (found := re.fullmatch(r"\[?(?:ref=|@)?(e\d{1,12})\]?", given.strip())):
            raise InvalidInput(f"{given[:40]!r} is not a ref. Give one from the snapshot, such as e3.")
        ref = found[1]
        if ref in self._elements and self._elements[ref][0].alive:
            return self._elements[ref]
        if 0 < int(ref[1:]) <= self._count:
            raise ActionFailed(f"{ref} is stale: its page has been left or reloaded. Use a ref from a new snapshot.")
        raise ActionFailed(f"{ref} is unknown: no snapshot has shown it. Use a ref from the latest snapshot.")

    def prune(self) -> None:
        for world in [world for world in self._worlds if not world.alive]:
            self._worlds.remove(world)
            for ref in world.refs.values():
                self._elements.pop(ref, None)


async def lines_of(world: World, refs: Refs, quoter: Quoter, *, thorough: bool, whole: bool = False) -> list[str]:
    """Takes a snapshot. `thorough` always looks for new listeners; `whole` neither cuts values nor folds runs."""
    lines = _frame_lines(await _gather(world, 0, thorough), 0, refs, quoter, whole)
    return lines if whole else list(folded(lines))


def _frame_lines(frame: _FrameSnapshot, indent: int, refs: Refs, quoter: Quoter, whole: bool) -> list[str]:
    """An action changes few lines, so the others are taken from the last snapshot."""
    world, settings, lines = frame.world, (indent, whole, quoter.hidden), []
    known = world.lines if world.line_settings == settings else {}
    world.lines, world.line_settings = {}, settings
    for at, raw in enumerate(frame.lines):
        line = world.lines[raw] = known.get(raw) or _line(raw, world, indent, refs, quoter, whole)
        if at not in frame.frames:
            lines.append(line)
        elif (shown := frame.frames[at])[1]:
            lines += [line, *_frame_lines(shown[1], indent + shown[0] + 1, refs, quoter, whole)]
        else:
            lines.append(f"{line} [unread]")
    return lines


def _line(raw: str, world: World, indent: int, refs: Refs, quoter: Quoter, whole: bool) -> str:
    depth, role, name, element, states = json.loads(raw)
    parts = [role] if role else []
    if name:
        parts.append(quoter.quote(name, 300 if element else None))
    if element:
        parts.append(f"[ref={refs.of(world, element)}]")
    for key, *values in states:
        limit = None if whole else _MAX_LENGTHS.get(key, 200)
        listed = values if whole else values[:_MAX_OPTIONS]
        shown = ",".join(quoter.quote(value, limit) for value in listed)
        more = f" and {len(values) - len(listed)} more" if len(values) > len(listed) else ""
        parts.append(f"[{key}={shown}{more}]" if values else f"[{key}]")
        if key == "value" and limit and len(values[0]) > limit:
            parts.append(f"[length={len(values[0])}, cut: use read or find]")
    return " " * min(indent + depth, 20) + " ".join(parts)


def folded(lines: list[str]) -> Iterator[str]:
    """Gives a long run of lines that differ only in their refs as its first line, and one that names the other refs."""
    for _, group in groupby(lines, key=lambda line: line.partition("[ref=")[0]):
        alike = list(group)
        yield from alike if len(alike) <= _MAX_UNFOLDED_RUN else _folded_runs(alike)


def _folded_runs(lines: list[str]) -> Iterator[str]:
    for shape, group in groupby(lines, key=lambda line: _REF.sub("[ref]", line)):
        run = list(group)
        if len(run) <= _MAX_UNFOLDED_RUN or shape == run[0]:
            yield from run
            continue
        numbers = [int(found[1]) for line in run[1:] if (found := _REF.search(line))]
        spans = ([number for _, number in span] for _, span in groupby(enumerate(numbers), lambda at: at[1] - at[0]))
        refs = ", ".join(f"e{span[0]} to e{span[-1]}" if len(span) > 1 else f"e{span[0]}" for span in spans)
        yield run[0]
        yield f"{shape[: len(shape) - len(shape.lstrip())]}({len(numbers)} more of the same: {refs})"


def texts_of(lines: list[str]) -> list[str]:
    """What the page itself says in a snapshot: everything that stands in quotes."""
    return [re.sub(r'\\(["\\])', r"\1", text) for line in lines for text in _QUOTED.findall(line)]


async def _gather(world: World, nesting: int, thorough: bool) -> _FrameSnapshot:
    page = await _read(world, thorough)

    async def inside(index: int, element: int) -> _FrameSnapshot | None:
        with suppress(DocumentGone, Interrupted, ActionFailed):
            if index < _MAX_CHILD_FRAMES and nesting < _MAX_FRAME_DEPTH:
                return await _gather(await world.child(element), nesting + 1, thorough)
        return None

    frames = page["frames"]
    contents = await run_all(inside(index, element) for index, (_, _, element) in enumerate(frames)) if frames else []
    shown = {at: (depth, content) for (at, depth, _), content in zip(frames, contents, strict=True)}
    return _FrameSnapshot(world, page["lines"], shown)


async def _read(world: World, thorough: bool) -> dict[str, Any]:
    page: dict[str, Any] = {"grown": True} if thorough else json.loads(await world.call("snapshot", False))
    for _ in range(3):
        if page.get("grown"):
            await _find_listeners(world)
        elif not await _open_closed_roots(world, page["hosts"]):
            break
        page = json.loads(await world.call("snapshot", True))
    if world.owner is None:
        world.tab.title = page["title"]
    return page


async def _find_listeners(world: World) -> None:
    nodes = await world.listening_nodes(_POINTER_EVENTS)
    new = [node for node in nodes if node not in world.listeners]
    world.listeners = set(nodes)
    if new:
        await world.adopt(new[:_MAX_LISTENERS])


async def _open_closed_roots(world: World, hosts: list[int]) -> bool:
    nodes = await asyncio.gather(*map(world.node, hosts), return_exceptions=True) if hosts else []
    closed = [root for node in nodes if isinstance(node, NodeFacts) for root in node.closed_roots]
    if closed:
        await world.adopt(closed)
    return bool(closed)
