"""A booth: the context, page and proxy in which one render at a time takes place."""

import asyncio
import json
import sys
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from typing import Any, Self

from playwright.async_api import Browser, CDPSession, Error, Frame, Page

from browsergate.browser.interception import Gate, Interception, refuse
from browsergate.browser.launch import PROXY_HOST
from browsergate.browser.scripts import script
from browsergate.browser.storage_sync import context_options
from browsergate.egress.socks_proxy import SocksProxy
from browsergate.scope.devices import Device

READER = 'window[Symbol.for("browsergate.reader")]'
_READER_PARTS = ("watch", "scroll", "consent", "serialize", "local_storage")
_RUNNING = ("page", "iframe", "service_worker", "shared_worker")
_WIPE_SECONDS = 2
_CLOSE_SECONDS = 10
# A renderer process grows with each page.
_MAX_USES = 100


@dataclass(frozen=True)
class ContextOptions:
    """What cannot be changed once a context exists."""

    device: Device
    sockets: bool


class RenderContext:
    def __init__(
        self, kind: ContextOptions, page: Page, session: CDPSession, proxy: SocksProxy | None, ids: dict[str, str]
    ) -> None:
        """`proxy` is None in a browser that runs elsewhere."""
        self.kind, self.page, self.context, self.session, self.proxy = kind, page, page.context, session, proxy
        self.context_id, self.main_frame = ids["browserContextId"], ids["targetId"]
        self.frames = {self.main_frame}
        self.gate: Gate = refuse
        # What the present render has added, and the next must not find.
        self.additions = AsyncExitStack()
        self._origins: set[str] = set()
        self._uses = 0
        session.on("Page.frameAttached", lambda event: self.frames.add(event["frameId"]))
        page.on("framenavigated", self._on_document)

    @classmethod
    async def build(
        cls, browser: Browser, interception: Interception, kind: ContextOptions, proxy: SocksProxy | None
    ) -> Self:
        options = context_options(kind.device)
        # A true phone would lay a page with no viewport tag out 980 pixels wide, and so hide its narrow layout.
        options["is_mobile"] = False
        if proxy:
            # What bypasses the proxy resolves to nothing.
            bypass = "<-loopback>" if kind.sockets else "<-loopback>,ws://*,wss://*"
            options["proxy"] = {"server": f"socks5://{PROXY_HOST}:{proxy.port}", "bypass": bypass}
        context = await browser.new_context(accept_downloads=False, **options)
        await context.add_init_script(f"({script('reader')})({', '.join(map(script, _READER_PARTS))})")
        page = await context.new_page()
        await interception.claim(page)
        session = await context.new_cdp_session(page)
        booth = cls(kind, page, session, proxy, (await session.send("Target.getTargetInfo"))["targetInfo"])
        await session.send("Page.enable")
        if proxy and sys.platform == "linux":
            await _hide_toolbar(session)
        return booth

    def on(self, event: Any, listener: Callable[[Any], None]) -> None:
        """Listens to the page for the present render."""
        self.page.on(event, listener)
        self.additions.callback(self.page.remove_listener, event, listener)

    def shut(self) -> None:
        self.gate = refuse
        if self.proxy:
            self.proxy.cut()

    async def wipe(self, browser: CDPSession) -> bool:
        """Ends the page and removes what it stored. False unless all of that is certain to have gone."""
        self._uses += 1
        with suppress(Error, TimeoutError):
            async with asyncio.timeout(_WIPE_SECONDS):
                return self._uses < _MAX_USES and await self._wipe(browser)
        return False

    async def aclose(self) -> None:
        with suppress(Error, TimeoutError):
            await asyncio.wait_for(self.context.close(), _CLOSE_SECONDS)

    async def _wipe(self, browser: CDPSession) -> bool:
        send, left = self.session.send, asyncio.Event()
        await self.additions.aclose()
        # A blank document that the page opens has the page's origin, which is the only way to its session storage.
        self.on("load", lambda page: left.set() if page.url == "about:blank" else None)
        await send("Runtime.evaluate", {"expression": "location.replace('about:blank')"})
        await left.wait()
        await self.additions.aclose()
        if len(self._origins) != 1:
            return False
        origin = self._origins.pop()
        answers: Sequence[Any] = await asyncio.gather(
            send("Runtime.evaluate", {"expression": f"({script('forget')})({json.dumps(origin)})"}),
            browser.send("Target.getTargets"),
            browser.send("Storage.clearCookies", {"browserContextId": self.context_id}),
            send("Storage.clearDataForOrigin", {"origin": origin, "storageTypes": "all"}),
            send("Page.resetNavigationHistory"),
            send("Network.clearBrowserCache"),
            # This empties the renderer's own cache.
            send("Network.setCacheDisabled", {"cacheDisabled": True}),
        )
        forgotten, targets = answers[:2]
        self.frames = {self.main_frame}
        own = [each for each in targets["targetInfos"] if each.get("browserContextId") == self.context_id]
        return forgotten["result"].get("value") is True and sum(each["type"] in _RUNNING for each in own) == 1

    def _on_document(self, frame: Frame) -> None:
        if frame.url.startswith("http"):
            self._origins.add("/".join(frame.url.split("/", 3)[:3]))


async def _hide_toolbar(session: CDPSession) -> None:
    """Even headless, Chromium paints its tabs and buttons. A minimized window would save more, but gets no frames."""
    with suppress(Error):
        window = (await session.send("Browser.getWindowForTarget"))["windowId"]
        await session.send("Browser.setWindowBounds", {"windowId": window, "bounds": {"windowState": "fullscreen"}})
