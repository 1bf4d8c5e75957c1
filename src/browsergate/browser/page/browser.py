"""A connected Chromium: its contexts, and the routing of new tabs and downloads to them."""

from pathlib import Path

from browsergate.browser.page.connection import CdpError, Connection, Json
from browsergate.browser.page.context import BrowserContext, ContextOptions
from browsergate.browser.page.events import Emitter
from browsergate.browser.page.frames import Frame
from browsergate.browser.page.prompts import Download


class Browser(Emitter):
    """Emits `disconnected`. It leaves alone the tabs that it did not open, since a remote browser may be shared."""

    def __init__(self, connection: Connection, downloads: Path) -> None:
        super().__init__()
        self.session = connection.root
        self.downloads = downloads
        self.contexts: list[BrowserContext] = []
        # The one that holds the profile on disk, and that cannot be closed.
        self.default_context = BrowserContext(self, None, ContextOptions())
        self._attaching = False
        self._adopted: set[str] = set()
        self._running_downloads: dict[str, Download] = {}
        self.session.on("Target.attachedToTarget", self._on_attached)
        self.session.on("Browser.downloadWillBegin", self._on_download)
        self.session.on("Browser.downloadProgress", self._on_download_progress)
        self.session.on("closed", self._on_closed)

    def is_connected(self) -> bool:
        return not self.session.closed

    async def is_alive(self) -> bool:
        """Asks the browser, since word of its end may still be on its way."""
        try:
            await self.session.send("Browser.getVersion")
        except CdpError:
            return False
        return True

    async def new_context(self, options: ContextOptions) -> BrowserContext:
        if not self._attaching:
            self._attaching = True
            # Each new tab waits until it has been set up, so that a pop-up runs no script before that.
            attach = {"autoAttach": True, "waitForDebuggerOnStart": True, "flatten": True, "filter": [{"type": "page"}]}
            self.session.post("Target.setAutoAttach", attach)
        proxy = {"proxyServer": options.proxy, "proxyBypassList": options.proxy_bypass} if options.proxy else {}
        created = await self.session.send("Target.createBrowserContext", {"disposeOnDetach": True, **proxy})
        self.contexts.append(context := BrowserContext(self, created["browserContextId"], options))
        keep = {"behavior": "allowAndName", "downloadPath": str(self.downloads), "eventsEnabled": True}
        behavior = keep if options.interactive else {"behavior": "deny"}
        await self.session.send("Browser.setDownloadBehavior", {**created, **behavior})
        return context

    async def renderer_ids(self) -> list[int]:
        """The process ids of its renderers."""
        processes = (await self.session.send("SystemInfo.getProcessInfo"))["processInfo"]
        return [process["id"] for process in processes if process["type"] == "renderer"]

    async def cancel_download(self, id: str) -> None:
        for context in list(self.contexts):
            await self.session.send("Browser.cancelDownload", {"guid": id, **context.selector})

    def frame(self, id: str) -> Frame | None:
        frames = (page.frame(id) for context in self.contexts for page in context.targets.values())
        return next(filter(None, frames), None)

    async def adopt(self, target: str) -> None:
        """Makes a tab of the default context one of ours."""
        self._adopted.add(target)
        try:
            await self.session.send("Target.attachToTarget", {"targetId": target, "flatten": True})
        finally:
            self._adopted.discard(target)

    def _on_attached(self, event: Json) -> None:
        target, session = event["targetInfo"], self.session.child(event["sessionId"])
        context = next((each for each in self.contexts if each.id == target.get("browserContextId")), None)
        if context is None and target["targetId"] in self._adopted:
            context = self.default_context
        if context and target["targetId"] not in context.targets:
            context.attach(session, target)
        else:
            session.post("Runtime.runIfWaitingForDebugger")
            self.session.post("Target.detachFromTarget", {"sessionId": session.id})

    def _on_download(self, event: Json) -> None:
        frame = self.frame(event["frameId"])
        # The frame may be gone already, as is a pop-up that opened only to download.
        owners = [frame.page.context] if frame else [each for each in self.contexts if each.options.interactive]
        if len(owners) == 1:
            download = self._running_downloads[event["guid"]] = Download(owners[0], event)
            owners[0].emit("download", download)

    def _on_download_progress(self, event: Json) -> None:
        if event["state"] != "inProgress" and (download := self._running_downloads.pop(event["guid"], None)):
            download.ended.set()

    def _on_closed(self, _: object) -> None:
        for download in self._running_downloads.values():
            download.ended.set()
        self.emit("disconnected", self)
