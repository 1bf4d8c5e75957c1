"""A page's tree of frames, across the processes that they run in, and evaluation in each."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

from browsergate.browser.page.connection import CdpError, CdpSession, Json

if TYPE_CHECKING:
    from browsergate.browser.page.page import BrowserPage

# What Chromium calls the address of a frame that has had no document yet.
_NO_DOCUMENT = ("", ":")


class ScriptError(CdpError):
    """An evaluated script threw. The message describes what it threw, with the stack."""

    def __init__(self, details: Json) -> None:
        thrown = details.get("exception", {})
        super().__init__(str(thrown.get("description", thrown.get("value", details["text"]))))
        self.class_name: str | None = thrown.get("className")


class Frame:
    def __init__(self, page: BrowserPage, id: str, parent: Frame | None, session: CdpSession) -> None:
        self.page, self.id, self.parent = page, id, parent
        # That of the process which it now runs in.
        self.session = session
        self.url = ""
        self.children: list[Frame] = []
        self.detached = False
        # How many documents it has been given.
        self.documents = 0
        # The unique id of its main world, known only once the Runtime domain is on.
        self.context_id = ""

    @property
    def origin(self) -> str | None:
        """None unless it shows an HTTP or HTTPS address."""
        if not self.url.startswith(("http://", "https://")):
            return None
        scheme, _, authority = self.url.split("/", 3)[:3]
        return f"{scheme}//{authority.rpartition('@')[2]}"

    @property
    def is_out_of_process(self) -> bool:
        """Whether it runs in another process than its tab's main frame."""
        return self.session is not self.page.session

    async def stop_script(self) -> None:
        """Ends the script that its process is running, which the browser can do even for one that never returns."""
        await self.session.send("Runtime.terminateExecution")

    async def evaluate(self, expression: str, *, isolated: bool = False, gesture: bool = False) -> Any:
        """Returns the expression's value as JSON, awaited if it is a promise.

        An isolated world shares the DOM and storage with the page, but none of its scripts' objects.
        """
        where: Json = {}
        if isolated:
            world = await self.session.send("Page.createIsolatedWorld", {"frameId": self.id, "worldName": "storage"})
            where = {"contextId": world["executionContextId"]}
        elif self.parent and self.parent.session is self.session:
            if not self.context_id:
                # Only now, since the domain costs every document and every console call something.
                await self.session.send("Runtime.enable")
            if not self.context_id:
                raise CdpError("Cannot find context of the frame")
            where = {"uniqueContextId": self.context_id}
        options = {"awaitPromise": True, "returnByValue": True, "userGesture": gesture}
        return _value(await self.session.send("Runtime.evaluate", {"expression": expression, **options, **where}))

    async def call_on_element(self, function: str) -> Any:
        """Calls a function, in the parent's document, with the `iframe` element that shows this frame."""
        session = (self.parent or self).session
        owner = await session.send("DOM.getFrameOwner", {"frameId": self.id})
        element = (await session.send("DOM.resolveNode", {"backendNodeId": owner["backendNodeId"]}))["object"]
        if "objectId" not in element:
            raise CdpError("the frame's element has gone")
        handle = {"objectId": element["objectId"]}
        try:
            call = {**handle, "functionDeclaration": function, "arguments": [handle], "returnByValue": True}
            return _value(await session.send("Runtime.callFunctionOn", call))
        finally:
            session.post("Runtime.releaseObject", handle)


class FrameTree:
    """Follows the events of each of a page's sessions."""

    def __init__(self, page: BrowserPage, id: str) -> None:
        self.main = Frame(page, id, None, page.session)
        self.by_id = {id: self.main}
        self._page = page

    def in_order(self) -> list[Frame]:
        """Parents before their children."""
        frames = [self.main]
        for frame in frames:
            frames += frame.children
        return frames

    def follow(self, session: CdpSession) -> None:
        session.on("Page.frameAttached", lambda event: self.place(session, event["frameId"], event["parentFrameId"]))
        session.on("Page.frameNavigated", partial(self._on_navigated, session))
        session.on("Page.navigatedWithinDocument", self._on_moved)
        session.on("Page.frameDetached", self._on_detached)
        session.on("Runtime.executionContextCreated", partial(self._on_context, session))
        session.on("Runtime.executionContextDestroyed", self._on_context_gone)
        session.on("closed", self._on_session_closed)

    def place(self, session: CdpSession, id: str, parent_id: str | None) -> Frame | None:
        """Records that the frame runs in the session's process, whether it is new or has moved there."""
        if frame := self.by_id.get(id):
            if frame.session is not session:
                frame.session, frame.context_id = session, ""
        elif parent := self.by_id.get(parent_id or ""):
            frame = self.by_id[id] = Frame(self._page, id, parent, session)
            parent.children.append(frame)
            self._page.emit("frameattached", frame)
        return frame

    async def refresh(self, session: CdpSession) -> None:
        """Asks a process for its frames, for those that it had before we listened or has yet to tell of."""
        trees = [(await session.send("Page.getFrameTree"))["frameTree"]]
        for tree in trees:
            described = tree["frame"]
            frame = self.by_id.get(described["id"]) or self.place(session, described["id"], described.get("parentId"))
            if frame and not frame.url and described["url"] not in _NO_DOCUMENT:
                self._set_url(frame, described["url"] + described.get("urlFragment", ""))
            trees += tree.get("childFrames", [])

    def _on_navigated(self, session: CdpSession, event: Json) -> None:
        described = event["frame"]
        if frame := self.place(session, described["id"], described.get("parentId")):
            frame.documents += 1
            self._remove_children(frame)
            self._set_url(frame, described["url"] + described.get("urlFragment", ""))

    def _on_moved(self, event: Json) -> None:
        if frame := self.by_id.get(event["frameId"]):
            self._set_url(frame, event["url"])

    def _set_url(self, frame: Frame, url: str) -> None:
        frame.url = url
        if origin := frame.origin:
            self._page.context.origins[origin] = None
        if frame is self.main:
            self._page.announce()
        self._page.emit("framenavigated", frame)

    def _on_detached(self, event: Json) -> None:
        # With `swap` it has only moved to another process, whose own events replace its children.
        if event.get("reason") != "swap" and (frame := self.by_id.get(event["frameId"])) and frame.parent:
            frame.parent.children.remove(frame)
            self._remove(frame)

    def _on_context(self, session: CdpSession, event: Json) -> None:
        about = event["context"].get("auxData", {})
        if about.get("isDefault") and (frame := self.by_id.get(about.get("frameId"))) and frame.session is session:
            frame.context_id = event["context"]["uniqueId"]

    def _on_context_gone(self, event: Json) -> None:
        for frame in self.by_id.values():
            if frame.context_id == event.get("executionContextUniqueId"):
                frame.context_id = ""

    def _on_session_closed(self, session: CdpSession) -> None:
        for frame in self.in_order():
            if frame.session is session and frame.parent:
                frame.session, frame.context_id = frame.parent.session, ""

    def _remove_children(self, frame: Frame) -> None:
        for child in frame.children:
            self._remove(child)
        frame.children = []

    def _remove(self, frame: Frame) -> None:
        self._remove_children(frame)
        frame.detached = True
        del self.by_id[frame.id]


def result_of(reply: Json) -> Json:
    """The remote object in the reply to an evaluation or a call."""
    if details := reply.get("exceptionDetails"):
        raise ScriptError(details)
    result: Json = reply["result"]
    return result


def _value(reply: Json) -> Any:
    return result_of(reply).get("value")
