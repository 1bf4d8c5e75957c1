"""Tracks the tabs of a browser context, with their dialogs, file pickers and downloads."""

import asyncio
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from browsergate.browser.actions.page_text import Quoter
from browsergate.browser.actions.tab import Tab
from browsergate.browser.actions.waits import Waits
from browsergate.browser.actions.worlds import Worlds
from browsergate.browser.page import BrowserContext, BrowserPage, Dialog, Download, FileChooser
from browsergate.errors import ActionFailed

_MAX_DOWNLOADS = 20


class Tabs:
    def __init__(self, context: BrowserContext, waits: Waits, quoter: Quoter) -> None:
        self.open: list[Tab] = []
        self.current: Tab
        self.dialogs: deque[Dialog] = deque()
        self.downloads: deque[Download] = deque()
        self.chooser: FileChooser | None = None
        self.popup: Tab | None = None
        self.overflow_error: str | None = None
        self.dialogs_in_a_row = 0
        self._context = context
        self._waits = waits
        self._quoter = quoter
        self._worlds: dict[Tab, Worlds] = {}
        self._pages: set[BrowserPage] = set()
        self._tab_to_close: Tab | None = None
        self._count = 0
        # A picture for the record is taken beside the calls, and must not open a second tab in place of a lost one.
        self._replacing = asyncio.Lock()
        self._handlers: dict[Any, Callable[..., None]] = {
            "page": self._on_page,
            "dialog": self._on_dialog,
            "download": self._on_download,
        }

    async def start(self) -> None:
        for event, handler in self._handlers.items():
            self._context.on(event, handler)
        if self._context.pages:
            page = self._context.pages[0]
            self._on_page(page)
            self.current = await self._tab_of(page)
        else:
            await self.new()

    def stop(self) -> None:
        for event in list(self._handlers):
            with suppress(KeyError):
                self._context.remove_listener(event, self._handlers.pop(event))

    @property
    def worlds(self) -> Worlds:
        return self._worlds[self.current]

    async def new(self) -> None:
        if len(self._pages) >= self._waits.limits.tabs:
            raise ActionFailed(f"{len(self._pages)} tabs are open, which is the limit. Close one first.")
        opening = self._waits.spawn(self._context.new_page())
        if not await self._waits.until(opening.done, self._waits.limits.navigation, despite_hold=True):
            raise ActionFailed("The browser did not open a tab. Close the session and open another.")
        self.current = await self._tab_of(opening.result())

    def numbered(self, number: int | None) -> Tab:
        for tab in self.open:
            if tab.number == number or (number is None and tab is self.current):
                return tab
        raise ActionFailed(f"There is no tab {number}. Open tabs: {', '.join(str(tab.number) for tab in self.open)}.")

    def switch(self, tab: Tab) -> None:
        self.current, self.chooser = tab, None
        self._waits.spawn(tab.page.bring_to_front())

    async def close(self, tab: Tab) -> None:
        await self._close_page(tab)
        await self.repair()

    async def _close_page(self, tab: Tab) -> None:
        closing = self._waits.spawn(tab.page.close())
        await self._waits.until(closing.done, self._waits.limits.script, despite_hold=True)

    async def repair(self) -> None:
        """Makes sure that `current` is an open tab."""
        if self.current is self._tab_to_close:
            await self._close_page(self.current)
        async with self._replacing:
            if self.current.page.is_closed():
                self._worlds = {tab: self._worlds[tab] for tab in (*self.open, self.current)}
                if self.open:
                    self.switch(self.open[-1])
                else:
                    await self.new()

    async def answer(self, *, accept: bool, text: str | None = None) -> None:
        dialog = self.dialogs.popleft()
        reply = dialog.accept(dialog.default_value if text is None else text) if accept else dialog.dismiss()
        await self._waits.until(self._waits.spawn(reply).done, self._waits.limits.script, despite_hold=True)

    async def clear(self) -> None:
        """Makes the current tab ready to navigate: dismisses dialogs, and replaces a tab that has crashed."""
        tab, self.chooser = self.current, None
        if self.dialogs:
            # Answered only once the script behind the dialog has ended, or its tab has.
            free = self._waits.spawn(tab.page.evaluate("0"))
            while (
                await self._waits.until(lambda: self.dialogs or free.done(), self._waits.limits.script) and self.dialogs
            ):
                await self.answer(accept=False)
            self.dialogs_in_a_row = 0
        if tab.crashed or tab is self._tab_to_close:
            self.overflow_error = None
            async with self._replacing:
                if tab is self.current:
                    await self._close_page(tab)
                    await self.new()

    def describe_dialog(self) -> str:
        dialog, quote = self.dialogs[0], self._quoter.quote
        value = f" [value={quote(dialog.default_value, 200)}]" if dialog.default_value else ""
        return f"dialog {dialog.type} {quote(dialog.message, 1000)}{value}"

    async def refresh_titles(self) -> None:
        for tab in list(self.open):
            tab.title = await tab.ask_browser(tab.page.title()) or tab.title

    def listing(self) -> list[str]:
        return [
            f"tab {tab.number} {self._quoter.quote(tab.title, 80)} {self._quoter.url(tab.url)}"
            + (" [current]" if tab is self.current else "")
            for tab in self.open
        ]

    async def _tab_of(self, page: BrowserPage) -> Tab:
        def find() -> Tab | None:
            return next((tab for tab in self.open if tab.page is page), None)

        await self._waits.until(find, self._waits.limits.script, despite_hold=True)
        if not (tab := find()):
            raise ActionFailed("The browser did not open a tab. Close the session and open another.")
        self.popup = None
        return tab

    def _on_page(self, page: BrowserPage) -> None:
        if len(self._pages) >= self._waits.limits.tabs:
            self._waits.spawn(page.close())
            self._waits.spawn(self.current.page.main_frame.stop_script())
            self.overflow_error = (
                f"The page opened more than {self._waits.limits.tabs} tabs. The rest were closed: close more."
            )
            return
        self._pages.add(page)
        page.on("close", self._on_close)
        page.on("filechooser", self._on_chooser)
        self._count += 1
        tab = self.popup = Tab(self._count, page, self._waits, lambda: bool(self.dialogs))
        self._worlds[tab] = Worlds(tab)
        self.open.append(tab)
        self._waits.wake()

    def _on_close(self, page: BrowserPage) -> None:
        self._pages.discard(page)
        for tab in self.open:
            if tab.page is page:
                tab.navigating = tab.parsing = tab.loading = False
        self.open = [tab for tab in self.open if tab.page is not page]
        self.dialogs = deque(dialog for dialog in self.dialogs if dialog.page is not page)
        self._waits.wake()

    def _on_dialog(self, dialog: Dialog) -> None:
        self.dialogs_in_a_row += 1
        if dialog.type == "beforeunload":
            self._waits.spawn(dialog.accept())
        elif self.dialogs_in_a_row > self._waits.limits.dialogs:
            # Terminating its script is not enough: V8 notices that only after many more turns of the loop.
            self.overflow_error = "The page opened one dialog after another, so its tab was closed. Navigate to go on."
            self._tab_to_close = next((tab for tab in self.open if tab.page is dialog.page), self.current)
            self._waits.spawn(self._tab_to_close.page.close())
        else:
            self.dialogs.append(dialog)
        self._waits.wake()

    def _on_download(self, download: Download) -> None:
        if len(self.downloads) < _MAX_DOWNLOADS:
            self.downloads.append(download)
        else:
            self._waits.spawn(download.discard())
        self._waits.wake()

    def _on_chooser(self, chooser: FileChooser) -> None:
        self.chooser = chooser
        self._waits.wake()
