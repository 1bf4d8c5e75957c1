"""Tracks one tab's navigation state, and gives each call into it a timeout."""

from __future__ import annotations

import time
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

from browsergate.browser.actions.waits import DocumentGone, Interrupted, Waits
from browsergate.browser.page import BrowserPage, CdpError, CdpSession
from browsergate.errors import ActionFailed

T = TypeVar("T")
Json = dict[str, Any]

# A held fetch leaves the page able to answer, and a held frame does not. This is how long we take to tell.
_HELD_GRACE_SECONDS = 0.5


class Tab:
    def __init__(self, number: int, page: BrowserPage, waits: Waits, dialog_open: Callable[[], bool]) -> None:
        self.number = number
        self.page = page
        self.session = page.session
        self.waits = waits
        self.title = ""
        self.frame_id = page.id
        self.navigations = 0
        self.commits = 0
        self.committed_at = 0.0
        self.unreachable: str | None = None
        self.navigating = False
        self.parsing = False
        self.loading = False
        self.crashed = False
        self.popup_due = False
        self.tools: dict[str, Json] = {}
        self._dialog_open = dialog_open
        self._started = False
        self._stalled_at = float("-inf")

    def attach(self) -> None:
        handlers: dict[str, Callable[[Json], None]] = {
            "Page.frameRequestedNavigation": self._on_requested,
            "Page.frameStartedNavigating": self._on_started,
            "Page.frameNavigated": self._on_committed,
            "Page.navigatedWithinDocument": self._on_moved,
            "Page.domContentEventFired": self._on_parsed,
            "Page.frameStoppedLoading": self._on_stopped,
            "Page.frameDetached": lambda event: self._drop_tools(event["frameId"]),
            "Page.windowOpen": self._on_window,
            "WebMCP.toolsAdded": self._on_tools,
            "WebMCP.toolsRemoved": self._on_tools_removed,
        }
        for name, handler in handlers.items():
            self.session.on(name, handler)
        self.page.on("crash", self._on_crash)
        self.session.post("WebMCP.enable")

    @property
    def url(self) -> str:
        return self.unreachable or self.page.url

    @property
    def blocked(self) -> bool:
        """Whether calls would hang: Chromium queues them while a dialog is open or a navigation is held."""
        return self._dialog_open() or (self.navigating and self.waits.held.is_set())

    async def send(self, method: str, params: Json | None = None) -> Json:
        return await self.run(self.session.send(method, params))

    async def run(
        self, call: Coroutine[Any, Any, T], *, session: CdpSession | None = None, seconds: float | None = None
    ) -> T:
        """Awaits a call into the page; `session` is that of the frame's own process, if it has one."""
        if self.blocked:
            call.close()
            raise Interrupted
        waits, limits = self.waits, self.waits.limits
        # Left to finish if we stop waiting: cancelling could leave a key or button down.
        task = waits.spawn(call)

        def over() -> bool:
            return task.done() or self._dialog_open() or self.crashed

        commits = self.commits
        in_time = await self._ends_in_time(over, seconds or limits.script)
        if not over() and self.navigating:
            await self.await_commit()
        if not over() and self.commits != commits:
            in_time = await self._ends_in_time(over, limits.script)
        if not over() and waits.held.is_set() and not self.navigating:
            await waits.until(over, _HELD_GRACE_SECONDS, despite_hold=True)
        if self.crashed:
            raise ActionFailed("The tab crashed. Navigate to open a new one.")
        if task.done():
            return task.result()
        # A hold that cut the wait short may be over by now, and the page's script has done nothing wrong.
        if in_time or self._dialog_open() or waits.held.is_set():
            raise Interrupted
        if self.page.is_closed():
            raise DocumentGone
        raise await self._stop_hung_script(session or self.session)

    async def _ends_in_time(self, over: Callable[[], bool], seconds: float) -> bool:
        """Whether the wait ended before its time was up."""
        started = time.monotonic()
        await self.waits.until(over, seconds)
        return time.monotonic() - started < 0.9 * seconds

    async def await_commit(self) -> None:
        waits = self.waits
        # A request that the page withdraws, or that its policy forbids, is never started and never ended.
        await waits.until(lambda: self._started or not self.navigating, _HELD_GRACE_SECONDS)
        if not self._started and not waits.held.is_set():
            self.navigating = False
        in_time = await self._ends_in_time(lambda: not self.navigating or self._dialog_open(), waits.limits.navigation)
        if self.navigating and not (in_time or self._dialog_open() or waits.held.is_set()):
            await self.command("Page.stopLoading")
            self.navigating = False
            raise ActionFailed(f"The site did not answer in {waits.limits.navigation:g} s. Try again later.")

    async def command(self, method: str, session: CdpSession | None = None) -> Json:
        """Sends a command that the browser process answers even for a busy page. Returns {} on failure."""
        task = self.waits.spawn((session or self.session).send(method))
        await self.waits.until(task.done, 2, despite_hold=True)
        try:
            return task.result() if task.done() else {}
        except CdpError:
            return {}

    async def _stop_hung_script(self, session: CdpSession) -> ActionFailed:
        again = time.monotonic() - self._stalled_at < 3 * self.waits.limits.script
        if session is self.session:
            self._stalled_at = time.monotonic()
            if again:
                await self.waits.until(self.waits.spawn(self.page.close()).done, self.waits.limits.script)
                return ActionFailed("The page hung again, so its tab was closed. Navigate to go on.")
        await self.command("Runtime.terminateExecution", session)
        return ActionFailed("A script on the page ran without end and was stopped. Take a snapshot, or reload.")

    def _on_requested(self, event: Json) -> None:
        if event["disposition"] in ("newTab", "newWindow"):
            self.popup_due = True
        elif event["frameId"] == self.frame_id and event["disposition"] == "currentTab":
            self.navigating = True
        self.waits.wake()

    def _on_started(self, event: Json) -> None:
        if event["frameId"] == self.frame_id:
            self.navigations += 1
            self.navigating = self._started = True
            self.waits.wake()

    def _on_committed(self, event: Json) -> None:
        frame = event["frame"]
        self._drop_tools(frame["id"])
        if "parentId" not in frame:
            self.frame_id, self.unreachable = frame["id"], frame.get("unreachableUrl")
            self.commits += 1
            self.committed_at = time.monotonic()
            self.navigating = self._started = False
            self.parsing = self.loading = event.get("type") != "BackForwardCacheRestore"
            self.tools.clear()
            self.waits.wake()

    def _on_moved(self, event: Json) -> None:
        # `pushState` does not end a navigation that is under way.
        if event["frameId"] == self.frame_id and event.get("navigationType") != "historyApi":
            self.navigating = self._started = False
            self.waits.wake()

    def _on_parsed(self, _: Json) -> None:
        self.parsing = False
        self.waits.wake()

    def _on_stopped(self, event: Json) -> None:
        if event["frameId"] == self.frame_id:
            self.navigating = self._started = self.parsing = self.loading = False
            self.waits.wake()

    def _on_window(self, event: Json) -> None:
        # Without a gesture the browser blocks it, and nothing would come.
        if event.get("userGesture"):
            self.popup_due = True
            self.waits.wake()

    def _on_crash(self, _: BrowserPage) -> None:
        self.crashed = True
        self.navigating = self.parsing = self.loading = False
        self.waits.wake()

    def _on_tools(self, event: Json) -> None:
        for tool in event["tools"]:
            if len(self.tools) < 50:
                self.tools[tool["name"]] = tool

    def _on_tools_removed(self, event: Json) -> None:
        for tool in event["tools"]:
            self.tools.pop(tool["name"], None)

    def _drop_tools(self, frame_id: str) -> None:
        self.tools = {name: tool for name, tool in self.tools.items() if tool["frameId"] != frame_id}
