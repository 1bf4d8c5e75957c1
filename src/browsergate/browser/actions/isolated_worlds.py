"""Runs our scripts in each document, in an isolated world that the page's scripts cannot reach."""

from __future__ import annotations

import asyncio
from collections import Counter
from functools import cache
from importlib.resources import files
from typing import Any

from browsergate.browser.actions.tab import Json, Tab
from browsergate.browser.actions.waits import DocumentGone
from browsergate.browser.page import CdpError, CdpSession
from browsergate.errors import ActionFailed

_SCRIPTS = ("elements", "settle", "snapshot", "targets", "fields", "form_fields", "editors", "surroundings")
_CALL = "function (name, ...args) { return this[name](...args); }"
# An advertisement that hangs should not cost the page its whole deadline.
_FOREIGN_FRAME_SECONDS = 3


@cache
def script(name: str) -> str:
    return (files(__package__) / "scripts" / f"{name}.js").read_text(encoding="utf-8")


@cache
def _bundle() -> str:
    return "(() => { 'use strict'; const api = {};\n" + "\n".join(map(script, _SCRIPTS)) + "\nreturn api; })()"


class World:
    """One frame's isolated world. Calls go to an object, since context ids start again in each new process."""

    def __init__(self, worlds: Worlds, session: CdpSession, frame_id: str, owner: tuple[World, int] | None) -> None:
        self.worlds = worlds
        self.tab = worlds.tab
        self.session = session
        self.frame_id = frame_id
        self.owner = owner
        self.children: dict[int, World] = {}
        self.refs: dict[int, str] = {}
        self.listeners: set[int] = set()
        self._generation = worlds.generations[frame_id]
        self._lost = False
        self._context = 0
        self._api = ""
        self._document = ""

    @property
    def alive(self) -> bool:
        if self._lost or self.tab.page.is_closed() or self._generation != self.worlds.generations[self.frame_id]:
            return False
        return self.owner is None or self.owner[0].alive

    async def install(self) -> World:
        # A world for each frame: in a shared one, an element keeps the prototypes of the first frame that saw it.
        name = f"browsergate {self.frame_id}"
        made = await self.send("Page.createIsolatedWorld", {"frameId": self.frame_id, "worldName": name})
        self._context = made["executionContextId"]
        reply = await self.send("Runtime.evaluate", {"expression": _bundle(), "contextId": self._context})
        if not self.alive:
            raise DocumentGone
        self._api = _result(reply)["objectId"]
        return self

    async def send(self, method: str, params: Json) -> Json:
        seconds = (
            None if self.session is self.tab.session else min(_FOREIGN_FRAME_SECONDS, self.tab.waits.limits.script)
        )
        try:
            return await self.tab.run(self.session.send(method, params), session=self.session, seconds=seconds)
        except CdpError as error:
            raise DocumentGone from error

    async def call(self, name: str, *args: Any, gesture: bool = False) -> Any:
        arguments = [{"value": value} for value in args]
        return (await self._invoke(name, arguments, returnByValue=True, userGesture=gesture)).get("value")

    async def node(self, element: int) -> Json:
        """Describes an element over CDP, which also gives its frame id and closed shadow root."""
        handle = (await self._invoke("element", [{"value": element}], objectGroup="nodes")).get("objectId")
        if not handle:
            raise DocumentGone
        node: Json = (await self.send("DOM.describeNode", {"objectId": handle, "depth": 0, "pierce": True}))["node"]
        self.release(handle)
        return node

    async def event_listeners(self) -> list[Json]:
        if not self._document:
            # The page's own handle: asked with ours, Chromium 156 crashes a few navigations later.
            # It is in no object group, so that the browser makes no handle for each listener.
            ours = (await self._invoke("document", []))["objectId"]
            node = (await self.send("DOM.describeNode", {"objectId": ours}))["node"]["backendNodeId"]
            self._document = (await self.send("DOM.resolveNode", {"backendNodeId": node}))["object"]["objectId"]
        query = {"objectId": self._document, "depth": -1, "pierce": True}
        listeners: list[Json] = (await self.send("DOMDebugger.getEventListeners", query))["listeners"]
        return listeners

    async def adopt(self, nodes: list[int]) -> None:
        async def resolve() -> list[Json | BaseException]:
            where = {"executionContextId": self._context, "objectGroup": "adopted"}
            calls = (self.session.send("DOM.resolveNode", {"backendNodeId": node, **where}) for node in nodes)
            return await asyncio.gather(*calls, return_exceptions=True)

        replies = await self.tab.run(resolve(), session=self.session)
        objects = [reply["object"] for reply in replies if isinstance(reply, dict)]
        await self._invoke("adopt", [{"objectId": found["objectId"]} for found in objects if "objectId" in found])
        self.tab.waits.spawn(self.session.send("Runtime.releaseObjectGroup", {"objectGroup": "adopted"}))

    def release(self, handle: str) -> None:
        self.tab.waits.spawn(self.session.send("Runtime.releaseObject", {"objectId": handle}))

    async def child(self, element: int) -> World:
        """The world of the frame that this iframe element shows."""
        if (known := self.children.get(element)) and known.alive:
            return known
        frame_id = (await self.node(element)).get("frameId")
        if not frame_id:
            raise DocumentGone
        try:
            world = await World(self.worlds, self.session, frame_id, (self, element)).install()
        except DocumentGone:
            session = self.worlds.session_of(frame_id)
            world = await World(self.worlds, session, frame_id, (self, element)).install()
        self.children[element] = world
        return world

    async def _invoke(self, name: str, arguments: list[Json], **options: Any) -> Json:
        if not self.alive:
            raise DocumentGone
        call = {"objectId": self._api, "functionDeclaration": _CALL, "arguments": [{"value": name}, *arguments]}
        try:
            return _result(await self.send("Runtime.callFunctionOn", {**call, "awaitPromise": True, **options}))
        except DocumentGone as gone:
            self._lost = "terminated" not in str(gone.__cause__)
            raise


class Worlds:
    """The worlds of one tab."""

    def __init__(self, tab: Tab) -> None:
        self.tab = tab
        self.generations: Counter[str] = Counter()
        self._top: World | None = None
        self._installing = asyncio.Lock()
        self._followed: set[CdpSession] = set()
        self.session_of(tab.frame_id)

    async def top(self) -> World:
        async with self._installing:
            if not (self._top and self._top.alive):
                self._top = await World(self, self.tab.session, self.tab.frame_id, None).install()
            return self._top

    def session_of(self, frame_id: str) -> CdpSession:
        """Finds the CDP session of an out-of-process frame."""
        if not (frame := self.tab.page.frame(frame_id)):
            raise DocumentGone
        if frame.session not in self._followed:
            self._followed = {frame.session, *(each for each in self._followed if not each.closed)}
            frame.session.on("Page.frameNavigated", self._on_navigated)
        return frame.session

    def _on_navigated(self, event: Json) -> None:
        self.generations[event["frame"]["id"]] += 1


def _result(reply: Json) -> Json:
    if "exceptionDetails" in reply:
        kind = reply["exceptionDetails"].get("exception", {}).get("className", "an error")
        raise ActionFailed(f"The page changed while it was being read ({kind}). Take a snapshot and try again.")
    result: Json = reply["result"]
    return result
