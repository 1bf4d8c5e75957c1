"""Builds the lines of a snapshot from all frames, and assigns the refs in them."""

import asyncio
import json
import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from browsergate.browser.actions.page_text import Quoter
from browsergate.browser.actions.waits import DocumentGone, Interrupted
from browsergate.browser.actions.worlds import World
from browsergate.browser.page.isolated_world import NodeFacts
from browsergate.errors import ActionFailed, InvalidInput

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

# Depth, role, name, the element's number in its world or 0, states.
_Line = tuple[int, str, str, int, list[list[str]]]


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
    lines: list[str] = []
    quote = quoter.quote
    for owner, base, (depth, role, name, element, states) in await _gather(world, 0, 0, thorough):
        parts = [role] if role else []
        if name:
            parts.append(quote(name, 300 if element else None))
        if element:
            parts.append(f"[ref={refs.of(owner, element)}]")
        for key, *values in states:
            limit = None if whole else _MAX_LENGTHS.get(key, 200)
            listed = values if whole else values[:_MAX_OPTIONS]
            shown = ",".join(quote(value, limit) for value in listed)
            more = f" and {len(values) - len(listed)} more" if len(values) > len(listed) else ""
            parts.append(f"[{key}={shown}{more}]" if values else f"[{key}]")
            if key == "value" and limit and len(values[0]) > limit:
                parts.append(f"[length={len(values[0])}, cut: use read or find]")
        lines.append(" " * min(base + depth, 20) + " ".join(parts))
    return lines if whole else list(folded(lines))


def folded(lines: list[str]) -> Iterator[str]:
    """Gives a long run of lines that differ only in their refs as its first line, and one that names the other refs."""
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


async def _gather(world: World, base: int, nesting: int, thorough: bool) -> list[tuple[World, int, _Line]]:
    lines = await _read(world, thorough)
    frames = [line for line in lines if line[1] == "iframe"]
    if not frames:
        return [(world, base, line) for line in lines]

    async def inside(index: int, line: _Line) -> list[tuple[World, int, _Line]]:
        try:
            if index < _MAX_CHILD_FRAMES and nesting < _MAX_FRAME_DEPTH:
                return await _gather(await world.child(line[3]), base + line[0] + 1, nesting + 1, thorough)
        except (DocumentGone, Interrupted, ActionFailed):
            pass
        line[4].append(["unread"])
        return []

    contents = iter(await asyncio.gather(*(inside(index, line) for index, line in enumerate(frames))))
    gathered = []
    for line in lines:
        gathered.append((world, base, line))
        if line[1] == "iframe":
            gathered += next(contents)
    return gathered


async def _read(world: World, thorough: bool) -> list[_Line]:
    page: dict[str, Any] = {"grown": True} if thorough else json.loads(await world.call("snapshot", False))
    for _ in range(3):
        if page.get("grown"):
            await _find_listeners(world)
        elif not await _open_closed_roots(world, page["hosts"]):
            break
        page = json.loads(await world.call("snapshot", True))
    if world.owner is None:
        world.tab.title = page["title"]
    lines: list[_Line] = page["lines"]
    return lines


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
