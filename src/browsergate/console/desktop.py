"""Opens the console in the desktop's browser when a request needs the local user's approval."""

from __future__ import annotations

import asyncio
import logging
import os
import subprocess
import sys
import tempfile
import time
from contextlib import AsyncExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from browsergate.errors import GateError

if TYPE_CHECKING:
    from browsergate.console.request import ConsoleState
    from browsergate.gateway.gateway import Gateway

log = logging.getLogger(__name__)

_IN_VIEW_SECONDS = 3
# A page that writes in a loop must not fill the screen with tabs.
_PAUSE_SECONDS = 5


def has_desktop() -> bool:
    if told := os.environ.get("BROWSERGATE_DESKTOP"):
        return told == "1"
    if os.environ.get("CI"):
        return False
    if sys.platform in ("darwin", "win32"):
        return "SSH_CONNECTION" not in os.environ
    return bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


class Desktop:
    """Serves the console from the first time that it is needed."""

    def __init__(self) -> None:
        self._site: ConsoleState | None = None
        self._folder: Path
        self._opened = AsyncExitStack()
        self._lock = asyncio.Lock()
        self._shown: set[str] = set()
        self._quiet_until = 0.0
        self._openers: list[subprocess.Popen[bytes]] = []

    async def show_approval(self, gateway: Gateway, approval: str) -> None:
        if approval in self._shown or not (gateway.files.current().config.console.open_browser and has_desktop()):
            return
        self._shown.add(approval)
        try:
            async with self._lock:
                site = self._site = self._site or await self._start(gateway)
                if time.time() > max(self._quiet_until, site.inbox_seen + _IN_VIEW_SECONDS):
                    self._quiet_until = time.time() + _PAUSE_SECONDS
                    self._open(site, approval)
        except (GateError, OSError) as error:
            log.warning("Could not open the console in a browser: %s", error)

    async def aclose(self) -> None:
        async with self._lock:
            await self._opened.aclose()

    async def _start(self, gateway: Gateway) -> ConsoleState:
        from browsergate.console.local_server import serve_console

        folder = tempfile.TemporaryDirectory(prefix="console-", dir=gateway.repositories.store.home)
        self._folder = Path(self._opened.enter_context(folder))
        return await self._opened.enter_async_context(serve_console(gateway))

    def _open(self, site: ConsoleState, approval: str) -> None:
        from browsergate.console.login import link
        from browsergate.console.templating import render

        # Other users can read a command line, so the link goes in a file, in a folder that only this user can open.
        file = self._folder / "open.html"
        file.write_bytes(render("open.html", 200, link=link(site, f"/approvals/{approval}")).body)
        # In a process of its own, since the browser would inherit the streams that carry MCP.
        command, quiet = [sys.executable, "-I", "-m", "webbrowser", "-t", file.as_uri()], subprocess.DEVNULL
        self._openers = [opener for opener in self._openers if opener.poll() is None]
        self._openers.append(subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True))
