"""Runs our scripts in each document, in an isolated world that the page's scripts cannot reach."""

from __future__ import annotations

import asyncio
from collections.abc import Container, Coroutine
from functools import cache
from importlib.resources import files
from typing import Any, TypeVar

from browsergate.browser.actions.tab import Tab
from browsergate.browser.actions.waits import DocumentGone
from browsergate.browser.page import CdpError, Frame, ScriptError
from browsergate.browser.page.isolated_world import IsolatedWorld, NodeFacts
from browsergate.browser.scripts import script
from browsergate.errors import ActionFailed

T = TypeVar("T")

_SCRIPTS = ("elements", "settle", "snapshot", "targets", "fields", "form_fields", "editors", "surroundings")
# An advertisement that hangs should not cost the page its whole deadline.
_FOREIGN_FRAME_SECONDS = 3


@cache
def _bundle() -> str:
    parts = "\n".join((files(__package__) / "scripts" / f"{name}.js").read_text("utf-8") for name in _SCRIPTS)
    return f"((makeVisibility) => {{ 'use strict'; const api = {{}};\n{parts}\nreturn api; }})({script('visibility')})"


class World:
    """Our scripts in one document of a frame. Each call has the tab's timeouts."""

    def __init__(self, tab: Tab, frame: Frame, owner: tuple[World, int] | None) -> None:
        self.tab, self.frame = tab, frame
        # The world around it, and the number that its `iframe` element has there.
        self.owner = owner
        self.children: dict[int, World] = {}
        self.refs: dict[int, str] = {}
        self.listeners: set[int] = set()
        # The lines of its last snapshot, by the script's text for each, and the settings that they were made with.
        self.lines: dict[str, str] = {}
        self.line_settings: object = None
        self._document = frame.documents
        self._lost = False
        self._scripts: IsolatedWorld

    @property
    def alive(self) -> bool:
        if self._lost or self.tab.page.is_closed() or self._document != self.frame.documents:
            return False
        return self.owner is None or self.owner[0].alive

    async def install(self) -> World:
        self._scripts = await self._run(IsolatedWorld.create(self.frame, _bundle()))
        if not self.alive:
            raise DocumentGone
        return self

    async def call(self, name: str, *args: Any, gesture: bool = False) -> Any:
        return await self._run(self._scripts.call(name, args, gesture=gesture))

    async def node(self, element: int) -> NodeFacts:
        if not (node := await self._run(self._scripts.describe("element", element))):
            raise DocumentGone
        return node

    async def listening_nodes(self, events: Container[str]) -> list[int]:
        return await self._run(self._scripts.listening_nodes(events))

    async def adopt(self, nodes: list[int]) -> None:
        """Hands the scripts what they cannot find by themselves: nodes with listeners, and closed shadow roots."""
        await self._run(self._scripts.call_with_nodes("adopt", nodes))

    async def child(self, element: int) -> World:
        """The world of the frame that this iframe element shows."""
        if (known := self.children.get(element)) and known.alive:
            return known
        if not (frame := self.tab.page.frame((await self.node(element)).frame_id or "")):
            raise DocumentGone
        world = self.children[element] = await World(self.tab, frame, (self, element)).install()
        return world

    async def _run(self, call: Coroutine[Any, Any, T]) -> T:
        if not self.alive:
            call.close()
            raise DocumentGone
        seconds = min(_FOREIGN_FRAME_SECONDS, self.tab.waits.limits.script) if self.frame.is_out_of_process else None
        try:
            return await self.tab.run(call, frame=self.frame, seconds=seconds)
        except ScriptError as error:
            kind = error.class_name or "an error"
            raise ActionFailed(
                f"The page changed while it was being read ({kind}). Take a snapshot and try again."
            ) from None
        except CdpError as error:
            self._lost = not error.script_stopped
            raise DocumentGone from error


class Worlds:
    """Keeps the world of a tab's main frame, which leads to the others."""

    def __init__(self, tab: Tab) -> None:
        self._tab = tab
        self._top: World | None = None
        self._installing = asyncio.Lock()

    async def top(self) -> World:
        async with self._installing:
            if not (self._top and self._top.alive):
                self._top = await World(self._tab, self._tab.page.main_frame, None).install()
            return self._top
