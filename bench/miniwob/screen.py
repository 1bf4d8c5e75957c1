"""All that a solver has: a function that runs actions and returns text, and a reader for that text."""

import json
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

Act = Callable[[list[dict[str, Any]]], Awaitable[str]]

_QUOTED = r'"(?:[^"\\]|\\.)*"'
_LINE = re.compile(rf"( *)(\w+)? ?({_QUOTED})? ?(?:\[ref=(e\d+)\])?(.*)")


@dataclass(frozen=True)
class Line:
    depth: int
    role: str
    name: str
    ref: str
    states: str

    def state(self, key: str) -> str:
        found = re.search(rf"\[{key}=({_QUOTED})", self.states)
        return json.loads(found[1]) if found else ""


class Screen:
    def __init__(self, act: Act) -> None:
        self.act = act
        self.lines: list[Line] = []

    async def look(self) -> None:
        text = await self.act([{"action": "snapshot"}])
        parts = (_LINE.fullmatch(line) for line in text[text.index('page "') :].splitlines()[1:])
        self.lines = [
            Line(len(p[1]), p[2] or "", json.loads(p[3]) if p[3] else "", p[4] or "", p[5]) for p in parts if p
        ]

    async def do(self, action: str, target: Line | None = None, **fields: Any) -> None:
        await self.act([{"action": action, **({"ref": target.ref} if target else {}), **fields}])
        await self.look()

    async def click(self, name: str, role: str | None = None) -> None:
        await self.do("click", self.one(role, name))

    def all(self, role: str | None = None, name: str | None = None, hint: str | None = None) -> list[Line]:
        return [
            line
            for line in self.lines
            if line.ref
            and role in (None, line.role)
            and name in (None, line.name)
            and (hint or "") in line.state("hint")
        ]

    def one(self, role: str | None = None, name: str | None = None, hint: str | None = None) -> Line:
        if not (found := self.all(role, name, hint)):
            raise LookupError(f"no {role or 'element'} {name or hint or ''} in the snapshot")
        return found[0]

    def after(self, line: Line) -> list[Line]:
        return self.lines[next(i for i, other in enumerate(self.lines) if other is line) + 1 :]

    def text(self, pattern: str) -> Line:
        for line in self.lines[1:]:
            if re.search(pattern, line.name):
                return line
        raise LookupError(f"no text {pattern} in the snapshot")

    def asks(self, pattern: str) -> tuple[str, ...]:
        """The parts of the task's instruction, which is the first line."""
        if not (found := re.search(pattern, self.lines[0].name)):
            raise LookupError(f"the instruction is {self.lines[0].name!r}")
        return found.groups()
