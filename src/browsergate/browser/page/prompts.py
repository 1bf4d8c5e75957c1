"""What a page puts before its user: dialogs, file pickers and downloads."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from browsergate.browser.page.connection import CdpError, CdpSession, Json

if TYPE_CHECKING:
    from browsergate.browser.page.context import BrowserContext
    from browsergate.browser.page.page import BrowserPage


class Dialog:
    """An alert, confirm, prompt or beforeunload dialog. Its page stands still until it is answered."""

    def __init__(self, page: BrowserPage, event: Json) -> None:
        self.page = page
        self.type: str = event["type"]
        self.message: str = event["message"]
        self.default_value: str = event.get("defaultPrompt", "")

    async def accept(self, text: str = "") -> None:
        await self.page.session.send("Page.handleJavaScriptDialog", {"accept": True, "promptText": text})

    async def dismiss(self) -> None:
        await self.page.session.send("Page.handleJavaScriptDialog", {"accept": False})

    def skip(self) -> None:
        """Dismisses it without waiting, but lets a page that asks be left."""
        self.page.session.post("Page.handleJavaScriptDialog", {"accept": self.type == "beforeunload"})


class FileChooser:
    def __init__(self, session: CdpSession, event: Json) -> None:
        self.multiple: bool = event["mode"] == "selectMultiple"
        self._session, self._input = session, event["backendNodeId"]

    async def set_files(self, paths: Sequence[Path]) -> None:
        files = [str(path) for path in paths]
        await self._session.send("DOM.setFileInputFiles", {"backendNodeId": self._input, "files": files})


class Download:
    def __init__(self, context: BrowserContext, event: Json) -> None:
        self.url: str = event["url"]
        self.suggested_filename: str = event["suggestedFilename"]
        self.ended = asyncio.Event()
        self._context, self._id = context, event["guid"]
        # A remote browser chooses the id, so it is not trusted to be a plain name.
        self._file = context.browser.downloads / Path(self._id).name

    async def path(self) -> Path:
        """Waits until it has arrived whole."""
        await self.ended.wait()
        if not self._file.is_file():
            raise CdpError("the download broke off, or stayed on the browser's machine")
        return self._file

    async def discard(self) -> None:
        """Stops it if it is still under way, and removes the browser's copy."""
        if not self.ended.is_set():
            browser = self._context.browser
            await browser.session.send("Browser.cancelDownload", {"guid": self._id, **self._context.selector})
            await self.ended.wait()
        if self._file.is_file():
            self._file.unlink()
