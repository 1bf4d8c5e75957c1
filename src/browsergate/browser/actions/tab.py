"""Tracks one tab's navigation state, and gives each call into it a timeout."""

from __future__ import annotations

import time
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

from browsergate.browser.actions.waits import DocumentGone, Interrupted, Waits
from browsergate.browser.page import BrowserPage, CdpError, Frame
from browsergate.errors import ActionFailed

T = TypeVar("T")

# A held fetch leaves the page able to answer, and a held frame does not. This is how long we take to tell.
_HELD_GRACE_SECONDS = 0.5
_BROWSER_SECONDS = 2


class Tab:
    def __init__(self, number: int, page: BrowserPage, waits: Waits, dialog_open: Callable[[], bool]) -> None:
        self.number = number
        self.page = page
        self.waits = waits
        self.title = ""
        self.navigations = 0
        self.commits = 0
        self.committed_at = 0.0
        self.navigating = False
        self.parsing = False
        self.loading = False
        self.crashed = False
        self.popup_due = False
        self._dialog_open = dialog_open
        self._started = False
        self._stalled_at = float("-inf")
        page.on("navigation", self._on_navigation)
        page.on("windowopening", self._on_window)
        page.on("crash", self._on_crash)

    @property
    def url(self) -> str:
        return self.page.unreachable_url or self.page.url

    @property
    def blocked(self) -> bool:
        """Whether calls would hang: Chromium queues them while a dialog is open or a navigation is held."""
        return self._dialog_open() or (self.navigating and self.waits.held.is_set())

    async def run(self, call: Coroutine[Any, Any, T], *, frame: Frame | None = None, seconds: float | None = None) -> T:
        """Awaits a call into the page, or into one of its frames, and stops a script that keeps it from answering."""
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
        raise await self._stop_hung_script(frame or self.page.main_frame)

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
            await self.ask_browser(self.page.stop_loading())
            self.navigating = False
            raise ActionFailed(f"The site did not answer in {waits.limits.navigation:g} s. Try again later.")

    async def ask_browser(self, call: Coroutine[Any, Any, T]) -> T | None:
        """Awaits a call that the browser process answers even for a busy page. Returns None on failure."""
        task = self.waits.spawn(call)
        await self.waits.until(task.done, _BROWSER_SECONDS, despite_hold=True)
        try:
            return task.result() if task.done() else None
        except CdpError:
            return None

    async def _stop_hung_script(self, frame: Frame) -> ActionFailed:
        again = time.monotonic() - self._stalled_at < 3 * self.waits.limits.script
        if not frame.is_out_of_process:
            self._stalled_at = time.monotonic()
            if again:
                await self.waits.until(self.waits.spawn(self.page.close()).done, self.waits.limits.script)
                return ActionFailed("The page hung again, so its tab was closed. Navigate to go on.")
        await self.ask_browser(frame.stop_script())
        return ActionFailed("A script on the page ran without end and was stopped. Take a snapshot, or reload.")

    def _on_navigation(self, stage: str) -> None:
        match stage:
            case "requested":
                self.navigating = True
            case "started":
                self.navigations += 1
                self.navigating = self._started = True
            case "committed" | "restored":
                self.commits += 1
                self.committed_at = time.monotonic()
                self.navigating = self._started = False
                self.parsing = self.loading = stage == "committed"
            case "moved":
                self.navigating = self._started = False
            case "parsed":
                self.parsing = False
            case "stopped":
                self.navigating = self._started = self.parsing = self.loading = False
        self.waits.wake()

    def _on_window(self, _: BrowserPage) -> None:
        self.popup_due = True
        self.waits.wake()

    def _on_crash(self, _: BrowserPage) -> None:
        self.crashed = True
        self.navigating = self.parsing = self.loading = False
        self.waits.wake()
