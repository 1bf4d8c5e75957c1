"""One tab: how its processes are set up, and what it reports."""

from __future__ import annotations

import asyncio
import base64
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from browsergate.browser.page.connection import CdpError, CdpSession, Json
from browsergate.browser.page.events import Emitter
from browsergate.browser.page.frames import Frame, FrameTree
from browsergate.browser.page.keyboard import Keyboard
from browsergate.browser.page.messages import follow_console
from browsergate.browser.page.mouse import Mouse
from browsergate.browser.page.navigation import follow_navigation
from browsergate.browser.page.network import NetworkTracker
from browsergate.browser.page.page_tools import PageTools
from browsergate.browser.page.prompts import Dialog, FileChooser
from browsergate.scope.devices import Device

if TYPE_CHECKING:
    from browsergate.browser.page.context import BrowserContext

_ATTACH_CHILDREN = {
    "autoAttach": True,
    "waitForDebuggerOnStart": True,
    "flatten": True,
    "filter": [{"type": "iframe"}, {"type": "worker"}],
}
_LANGUAGE = "en-US"
_JPEG_QUALITY = 75
DOWNLOADED = "net::ERR_ABORTED, for a download"


class HistoryEntry(NamedTuple):
    id: int
    url: str


class BrowserPage(Emitter):
    """A tab. Each of its events is also emitted by its context.

    | event | value |
    | frameattached | the `Frame`, before it has a document |
    | framenavigated | the `Frame`, also when only its fragment or history state changed |
    | request, response, requestfinished, requestfailed | the `NetworkRequest` |
    | socketsent, socketreceived | the id of the WebSocket |
    | dialog | a `Dialog`, which is dismissed if nothing listens |
    | console, filechooser | a `ConsoleMessage` or `FileChooser`, in an interactive context |
    | navigation, windowopening | see `follow_navigation`, in an interactive context |
    | crash, close | the page |
    """

    def __init__(self, context: BrowserContext, session: CdpSession, target: Json, *, hidden: bool) -> None:
        super().__init__()
        self.context, self.session = context, session
        # Also the id of its main frame.
        self.id: str = target["targetId"]
        self.announced = False
        self.keyboard = Keyboard(session)
        self.mouse = Mouse(session, self.keyboard)
        # Followed only in an interactive context: its WebMCP tools, and the address that an error page stands for.
        self.tools = PageTools(session)
        self.unreachable_url: str | None = None
        device = context.options.device
        # Width and height in CSS pixels; None if the browser's own window decides.
        self.viewport = (device.width, device.height) if device else None
        # Set while its document has been parsed, and once it has closed.
        self.parsed = asyncio.Event()
        self._hidden = hidden
        self._tree = FrameTree(self, self.id)
        self._network = NetworkTracker(self)
        self._closed = asyncio.Event()
        self._lookups: set[asyncio.Task[None]] = set()

    @property
    def main_frame(self) -> Frame:
        return self._tree.main

    @property
    def frames(self) -> list[Frame]:
        return self._tree.in_order()

    @property
    def url(self) -> str:
        return self.main_frame.url or "about:blank"

    def frame(self, id: str) -> Frame | None:
        return self._tree.by_id.get(id)

    def is_closed(self) -> bool:
        return self.session.closed

    def emit(self, event: str, value: object) -> bool:
        heard = super().emit(event, value)
        return (not self._hidden and self.context.emit(event, value)) or heard

    def start(self) -> None:
        """Sets the tab up and lets it run. Nothing is awaited: a pop-up's process may be busy with its opener."""
        session = self.session
        session.on("closed", self._on_closed)
        session.on("Inspector.targetCrashed", lambda _: self.emit("crash", self))
        session.on("Page.javascriptDialogOpening", self._on_dialog)
        session.on("Page.domContentEventFired", lambda _: self.parsed.set())
        session.on("Page.frameNavigated", self._on_document)
        if (device := self.context.options.device) and not self._hidden:
            session.post("Emulation.setDeviceMetricsOverride", self._metrics(device.width, device.height))
            # Every tab behaves as the one in front, whichever is.
            session.post("Emulation.setFocusEmulationEnabled", {"enabled": True})
        if self.context.options.interactive and not self._hidden:
            follow_navigation(self)
            self.tools.follow()
        self._start_process(session)

    def announce(self) -> None:
        """Tells the context of the tab. A pop-up is announced with its first document: it may be only a download."""
        if not (self.announced or self._hidden):
            self.announced = True
            self.context.emit("page", self)

    async def evaluate(self, expression: str) -> Any:
        return await self.main_frame.evaluate(expression)

    async def navigate(self, url: str) -> str | None:
        """Returns when the new document has been committed, or else Chromium's name for the error, or `DOWNLOADED`."""
        reply = await self.session.send("Page.navigate", {"url": url})
        error: str | None = reply.get("errorText")
        return DOWNLOADED if reply.get("isDownload") else error

    async def reload(self) -> None:
        await self.session.send("Page.reload")

    async def stop_loading(self) -> None:
        await self.session.send("Page.stopLoading")

    async def history_entry(self, offset: int) -> HistoryEntry | None:
        """The entry that many steps forward, or back. The blank document with which a tab starts is none."""
        history = await self.session.send("Page.getNavigationHistory")
        index, entries = history["currentIndex"] + offset, history["entries"]
        if not 0 <= index < len(entries) or (index == 0 and entries[0]["url"] == "about:blank"):
            return None
        return HistoryEntry(entries[index]["id"], entries[index]["url"])

    async def go_to(self, entry: HistoryEntry) -> None:
        await self.session.send("Page.navigateToHistoryEntry", {"entryId": entry.id})

    async def title(self) -> str:
        """As the browser knows it, so that a busy page is not waited for."""
        return str((await self.session.send("Target.getTargetInfo"))["targetInfo"]["title"])

    async def refresh_frames(self) -> None:
        """Learns of every frame that exists by now. A frame's first request can arrive before word of the frame."""
        sessions = {frame.session for frame in self.frames}
        await asyncio.gather(*map(self._refresh, sessions))

    async def add_init_script(self, source: str) -> Callable[[], None]:
        """Runs it in each new document of the tab's own process. Returns a function that removes it again."""
        added = await self.session.send("Page.addScriptToEvaluateOnNewDocument", {"source": source})
        return partial(self.session.post, "Page.removeScriptToEvaluateOnNewDocument", added)

    async def hide_toolbar(self) -> None:
        """Even headless, Chromium paints its toolbar. A minimized window would save more, but gets no frames."""
        with suppress(CdpError):
            window = (await self.session.send("Browser.getWindowForTarget"))["windowId"]
            bounds = {"windowState": "fullscreen"}
            await self.session.send("Browser.setWindowBounds", {"windowId": window, "bounds": bounds})

    async def set_viewport(self, width: int, height: int) -> None:
        await self.session.send("Emulation.setDeviceMetricsOverride", self._metrics(width, height))
        self.viewport = width, height

    async def bring_to_front(self) -> None:
        await self.session.send("Page.bringToFront")

    async def screenshot(self, size: tuple[float, float] | None = None) -> bytes:
        """A JPEG of the viewport, or of `size` CSS pixels from the top left of the whole page."""
        options: Json = {"format": "jpeg", "quality": _JPEG_QUALITY, "optimizeForSpeed": True}
        if size:
            clip = {"x": 0, "y": 0, "width": size[0], "height": size[1], "scale": 1}
            options |= {"clip": clip, "captureBeyondViewport": True}
        return base64.b64decode((await self.session.send("Page.captureScreenshot", options))["data"])

    async def content_size(self) -> tuple[float, float]:
        size = (await self.session.send("Page.getLayoutMetrics"))["cssContentSize"]
        return size["width"], size["height"]

    async def close(self) -> None:
        while not self.is_closed():
            self.context.browser.session.post("Target.closeTarget", {"targetId": self.id})
            # Chromium forgets the request if a navigation commits meanwhile.
            with suppress(TimeoutError):
                await asyncio.wait_for(self._closed.wait(), 1)

    def _start_process(self, session: CdpSession) -> None:
        """Sets up the session of the tab, or of a frame that runs in another process."""
        options = self.context.options
        self._tree.follow(session)
        session.post("Page.enable")
        if options.device:
            _emulate(session, options.device)
        if options.init_script and not self._hidden:
            session.post("Page.addScriptToEvaluateOnNewDocument", {"source": options.init_script})
        if options.interactive:
            session.on("Page.fileChooserOpened", partial(self._on_chooser, session))
            session.post("Page.setInterceptFileChooserDialog", {"enabled": True})
        self._start_target(session)
        lookup = asyncio.create_task(self._refresh(session))
        self._lookups.add(lookup)
        lookup.add_done_callback(self._lookups.discard)

    def _start_target(self, session: CdpSession) -> None:
        """The part of the set-up that workers have too."""
        self._network.follow(session)
        if self.context.options.interactive:
            follow_console(session, partial(self.emit, "console"))
        session.on("Target.attachedToTarget", partial(self._on_attached, session))
        session.post("Target.setAutoAttach", _ATTACH_CHILDREN)
        session.post("Runtime.runIfWaitingForDebugger")

    async def _refresh(self, session: CdpSession) -> None:
        with suppress(CdpError):
            await self._tree.refresh(session)
        if self.url.startswith("about:blank"):
            self.parsed.set()

    def _metrics(self, width: int, height: int) -> Json:
        options = self.context.options
        # A true phone lays a page with no viewport tag out 980 pixels wide, which hides its narrow layout from a read.
        mobile = bool(options.device and options.device.mobile and options.interactive)
        size = {"width": width, "height": height, "screenWidth": width, "screenHeight": height}
        small = {"scale": 0.05, "dontSetVisibleSize": True} if options.thumbnail else {}
        return {**size, "deviceScaleFactor": 1, "mobile": mobile, **small}

    def _on_attached(self, parent: CdpSession, event: Json) -> None:
        target, session = event["targetInfo"], parent.child(event["sessionId"])
        if target["type"] == "iframe":
            self._tree.place(session, target["targetId"], target.get("parentFrameId"))
            self._start_process(session)
        else:
            self._start_target(session)

    def _on_document(self, event: Json) -> None:
        if "parentId" not in event["frame"]:
            self.parsed.clear()

    def _on_dialog(self, event: Json) -> None:
        self.announce()
        if not self.emit("dialog", dialog := Dialog(self, event)):
            dialog.skip()

    def _on_chooser(self, session: CdpSession, event: Json) -> None:
        # The pickers of the File System Access API have no input element to give files to.
        if "backendNodeId" in event:
            self.emit("filechooser", FileChooser(session, event))

    def _on_closed(self, _: object) -> None:
        del self.context.targets[self.id]
        self._closed.set()
        self.parsed.set()
        self.emit("close", self)


def _emulate(session: CdpSession, device: Device) -> None:
    override: Json = {"userAgent": device.user_agent, "acceptLanguage": _LANGUAGE}
    if device.user_agent:
        # Without these, Chromium would send no client hints at all.
        platform, architecture = ("Android", "arm") if device.mobile else ("Linux", "x86")
        hints = {"platform": platform, "platformVersion": "", "architecture": architecture, "model": ""}
        override["userAgentMetadata"] = {**hints, "mobile": device.mobile}
    session.post("Emulation.setUserAgentOverride", override)
    session.post("Emulation.setLocaleOverride", {"locale": _LANGUAGE})
    session.post("Emulation.setEmulatedMedia", {"features": [{"name": "prefers-color-scheme", "value": "light"}]})
    if device.mobile:
        session.post("Emulation.setTouchEmulationEnabled", {"enabled": True})
