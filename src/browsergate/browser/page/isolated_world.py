"""An object of ours in a frame's isolated world, which shares the DOM with the page but none of its scripts."""

import asyncio
from collections.abc import Container, Sequence
from dataclasses import dataclass
from typing import Any, Self

from browsergate.browser.page.connection import CdpError, Json
from browsergate.browser.page.frames import Frame, result_of

_CALL = "function (name, ...args) { return this[name](...args); }"


@dataclass(frozen=True)
class NodeFacts:
    """What only the browser knows of an element. Nodes are named by the browser's own ids."""

    id: int
    # The frame that it shows, if it is an `iframe`.
    frame_id: str | None
    closed_roots: tuple[int, ...]


class IsolatedWorld:
    """Calls go to the object and not to its context, since context ids start again in each new process."""

    def __init__(self, frame: Frame) -> None:
        self._session = frame.session
        self._context = 0
        self._object = self._document = ""

    @classmethod
    async def create(cls, frame: Frame, expression: str) -> Self:
        """`expression` gives the object, whose methods can then be called."""
        self = cls(frame)
        # A world for each frame: in a shared one, an element keeps the prototypes of the first frame that saw it.
        world = {"frameId": frame.id, "worldName": f"browsergate {frame.id}"}
        self._context = (await self._session.send("Page.createIsolatedWorld", world))["executionContextId"]
        reply = await self._session.send("Runtime.evaluate", {"expression": expression, "contextId": self._context})
        self._object = result_of(reply)["objectId"]
        return self

    async def call(self, method: str, arguments: Sequence[Any], *, gesture: bool = False) -> Any:
        """Arguments and result are JSON. A promise is awaited."""
        values = [{"value": value} for value in arguments]
        return (await self._invoke(method, values, returnByValue=True, userGesture=gesture)).get("value")

    async def call_with_nodes(self, method: str, nodes: Sequence[int]) -> None:
        """Passes it the nodes that have these ids, less those that have gone."""
        where = {"executionContextId": self._context, "objectGroup": "nodes"}
        lookups = (self._session.send("DOM.resolveNode", {"backendNodeId": node, **where}) for node in nodes)
        found = [
            each["object"] for each in await asyncio.gather(*lookups, return_exceptions=True) if isinstance(each, dict)
        ]
        await self._invoke(method, [{"objectId": each["objectId"]} for each in found if "objectId" in each])
        self._session.post("Runtime.releaseObjectGroup", {"objectGroup": "nodes"})

    async def describe(self, method: str, *arguments: Any) -> NodeFacts | None:
        """Describes the node that a method returns, if it returns one."""
        if not (handle := (await self._invoke(method, [{"value": value} for value in arguments])).get("objectId")):
            return None
        node = (await self._session.send("DOM.describeNode", {"objectId": handle, "depth": 0, "pierce": True}))["node"]
        self._session.post("Runtime.releaseObject", {"objectId": handle})
        closed = (root["backendNodeId"] for root in node.get("shadowRoots", ()) if root["shadowRootType"] == "closed")
        return NodeFacts(node["backendNodeId"], node.get("frameId"), tuple(closed))

    async def listening_nodes(self, events: Container[str]) -> list[int]:
        """The nodes on which the page's scripts listen for these events. The object's `document()` must return it."""
        if not self._document:
            if not (document := await self.describe("document")):
                raise CdpError("the frame has no document")
            # The page's own handle: asked with ours, Chromium 156 crashes a few navigations later.
            # It is in no object group, so that the browser makes no handle for each listener.
            resolved = await self._session.send("DOM.resolveNode", {"backendNodeId": document.id})
            self._document = resolved["object"]["objectId"]
        query = {"objectId": self._document, "depth": -1, "pierce": True}
        listeners = (await self._session.send("DOMDebugger.getEventListeners", query))["listeners"]
        return list(dict.fromkeys(each["backendNodeId"] for each in listeners if each["type"] in events))

    async def _invoke(self, method: str, arguments: list[Json], **options: bool) -> Json:
        call = {"objectId": self._object, "functionDeclaration": _CALL, "arguments": [{"value": method}, *arguments]}
        return result_of(await self._session.send("Runtime.callFunctionOn", {**call, "awaitPromise": True, **options}))
