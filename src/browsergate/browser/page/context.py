"""A browser context: tabs that share cookies and storage with one another and with nothing else."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from browsergate.browser.page.connection import CdpError, CdpSession, Json
from browsergate.browser.page.events import Emitter
from browsergate.browser.page.page import BrowserPage
from browsergate.scope.devices import Device

if TYPE_CHECKING:
    from browsergate.browser.page.browser import Browser

_THUMBNAIL_WINDOW = {"width": 64, "height": 48, "newWindow": True}
_COOKIE_FIELDS = ("name", "value", "domain", "path", "expires", "httpOnly", "secure", "sameSite")


@dataclass(frozen=True)
class ContextOptions:
    # None leaves the browser's own screen and user agent.
    device: Device | None = None
    # A person or a model acts in it, so it reports console messages and file pickers, and keeps downloads.
    interactive: bool = False
    # Pages are laid out at the device's size but painted tiny, which saves most of the cost of a frame.
    thumbnail: bool = False
    # Runs in every document before the page's own scripts.
    init_script: str = ""
    # In Chromium's syntax. Empty leaves the rules that the browser was started with.
    proxy: str = ""
    proxy_bypass: str = ""


class BrowserContext(Emitter):
    """Emits `page` for each new tab, `download`, and every event of its pages."""

    def __init__(self, browser: Browser, id: str | None, options: ContextOptions) -> None:
        super().__init__()
        self.browser, self.id, self.options = browser, id, options
        # By target id. Unlike `pages`, it has hidden tabs and pop-ups that have no document yet.
        self.targets: dict[str, BrowserPage] = {}
        # Those that have had a document or were given storage, and so may hold some.
        self.origins: dict[str, None] = {}
        # The parameter by which a command to the browser names this context.
        self.selector = {"browserContextId": id} if id else {}
        self._hidden = 0

    @property
    def pages(self) -> list[BrowserPage]:
        return [page for page in self.targets.values() if page.announced]

    async def new_page(self, *, hidden: bool = False) -> BrowserPage:
        """A hidden page is for our own use: the context does not list it or pass on its events."""
        # The address tells the tab from a pop-up that opens at the same moment.
        self._hidden += hidden
        url = f"about:blank#{self._hidden}" if hidden else "about:blank"
        where = {"background": hidden and bool(self.targets), **self.selector}
        window = _THUMBNAIL_WINDOW if self.options.thumbnail else {}
        created = await self.browser.session.send("Target.createTarget", {"url": url, **where, **window})
        if self.id is None:
            await self.browser.adopt(created["targetId"])
        if not (page := self.targets.get(created["targetId"])):
            raise CdpError("the new tab closed at once")
        # A navigation that overtakes the set-up can crash the tab.
        await page.parsed.wait()
        page.announce()
        return page

    def attach(self, session: CdpSession, target: Json) -> None:
        hidden = "openerId" not in target and target["url"].startswith("about:blank#")
        page = self.targets[target["targetId"]] = BrowserPage(self, session, target, hidden=hidden)
        page.start()

    async def cookies(self, *, partitioned: bool = True) -> list[Json]:
        """In the shape of Playwright's storage state, which does not say whether a cookie is partitioned."""
        cookies = (await self.browser.session.send("Storage.getCookies", self.selector))["cookies"]
        kept = (each for each in cookies if partitioned or "partitionKey" not in each)
        return [{field: each.get(field, "Lax") for field in _COOKIE_FIELDS} for each in kept]

    async def add_cookies(self, cookies: Iterable[Mapping[str, Any]]) -> None:
        """A cookie that has expired is removed, and one that Chromium finds malformed is left out."""
        listed = [{key: value for key, value in each.items() if (key, value) != ("expires", -1)} for each in cookies]
        send = self.browser.session.send
        try:
            await send("Storage.setCookies", {"cookies": listed, **self.selector})
        except CdpError:
            if not self.browser.is_connected():
                raise
            # One malformed cookie fails them all.
            for cookie in listed:
                with suppress(CdpError):
                    await send("Storage.setCookies", {"cookies": [cookie], **self.selector})

    async def clear_cookies(self) -> None:
        await self.browser.session.send("Storage.clearCookies", self.selector)

    async def close(self) -> None:
        await self.browser.session.send("Target.disposeBrowserContext", self.selector)
        for page in list(self.targets.values()):
            page.session.close()
        if self in self.browser.contexts:
            self.browser.contexts.remove(self)
