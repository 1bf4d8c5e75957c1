"""The browser context, tab and proxy that serve one render at a time, and their wiping between renders."""

import asyncio
import json
import sys
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from typing import Any, Self

from browsergate.browser.interception import Gate, refuse
from browsergate.browser.launch import PROXY_HOST
from browsergate.browser.page import Browser, BrowserPage, CdpError, CdpSession, ContextOptions
from browsergate.browser.scripts import script
from browsergate.egress.socks_proxy import SocksProxy
from browsergate.scope.devices import Device

READER = 'window[Symbol.for("browsergate.reader")]'
_READER_PARTS = ("watch", "scroll", "grids", "consent", "serialize", "local_storage")
_RUNNING = ("page", "iframe", "service_worker", "shared_worker")
_WIPE_SECONDS = 2
_CLOSE_SECONDS = 10
# A renderer process grows with each page.
_MAX_USES = 100


@dataclass(frozen=True)
class ContextKind:
    """What cannot be changed once a context exists."""

    device: Device
    sockets: bool


class RenderContext:
    def __init__(self, kind: ContextKind, page: BrowserPage, proxy: SocksProxy | None) -> None:
        """`proxy` is None in a browser that runs elsewhere."""
        self.kind, self.page, self.context, self.session, self.proxy = kind, page, page.context, page.session, proxy
        self.main_frame = page.id
        self.gate: Gate = refuse
        # What the present render has added, and the next must not find.
        self.additions = AsyncExitStack()
        self._uses = 0

    @classmethod
    async def build(cls, browser: Browser, kind: ContextKind, proxy: SocksProxy | None, *, shell: bool) -> Self:
        options = ContextOptions(
            kind.device,
            thumbnail=shell,
            init_script=f"({script('reader')})({', '.join(map(script, _READER_PARTS))})",
            proxy=f"socks5://{PROXY_HOST}:{proxy.port}" if proxy else "",
            # What bypasses the proxy resolves to nothing.
            proxy_bypass="<-loopback>" if kind.sockets else "<-loopback>,ws://*,wss://*",
        )
        page = await (await browser.new_context(options)).new_page()
        if proxy and not shell and sys.platform == "linux":
            await _hide_toolbar(page.session)
        return cls(kind, page, proxy)

    def on(self, event: str, listener: Callable[[Any], object]) -> None:
        """Listens to the context and its pages for the present render."""
        self.context.on(event, listener)
        self.additions.callback(self.context.remove_listener, event, listener)

    async def add_init_script(self, source: str) -> None:
        """Runs it in each new document of the tab's own process, for the present render."""
        added = await self.session.send("Page.addScriptToEvaluateOnNewDocument", {"source": source})
        self.additions.callback(self.session.post, "Page.removeScriptToEvaluateOnNewDocument", added)

    async def paint_in_full(self) -> None:
        """For the present render, which takes a screenshot."""
        if self.context.options.thumbnail:
            size = self.kind.device.width, self.kind.device.height
            await self.page.set_viewport(*size)
            # Its window stays large, so the context is not worth keeping.
            self._uses = _MAX_USES

    def shut(self) -> None:
        self.gate = refuse
        if self.proxy:
            self.proxy.cut()

    async def wipe(self, browser: CdpSession) -> bool:
        """Ends the page and removes what it stored. False unless all of that is certain to have gone."""
        self._uses += 1
        with suppress(CdpError, TimeoutError):
            async with asyncio.timeout(_WIPE_SECONDS):
                return self._uses < _MAX_USES and await self._wipe(browser)
        return False

    async def aclose(self) -> None:
        with suppress(CdpError, TimeoutError):
            await asyncio.wait_for(self.context.close(), _CLOSE_SECONDS)

    async def _wipe(self, browser: CdpSession) -> bool:
        send, left = self.session.send, asyncio.Event()
        await self.additions.aclose()
        # A blank document that the page opens has the page's origin, which is the only way to its session storage.
        self.on("framenavigated", lambda _: left.set() if self.page.url == "about:blank" else None)
        await send("Runtime.evaluate", {"expression": "location.replace('about:blank')"})
        await left.wait()
        await self.additions.aclose()
        if len(self.context.origins) != 1:
            return False
        origin = self.context.origins.popitem()[0]
        if not await self.page.evaluate(f"({script('forget')})({json.dumps(origin)})"):
            return False
        answers: Sequence[Any] = await asyncio.gather(
            browser.send("Target.getTargets"),
            self.context.clear_cookies(),
            send("Storage.clearDataForOrigin", {"origin": origin, "storageTypes": "all"}),
            send("Page.resetNavigationHistory"),
            send("Network.clearBrowserCache"),
            # This empties the renderer's own cache.
            send("Network.setCacheDisabled", {"cacheDisabled": True}),
        )
        targets = answers[0]
        own = [each for each in targets["targetInfos"] if each.get("browserContextId") == self.context.id]
        return sum(each["type"] in _RUNNING for each in own) == 1


async def _hide_toolbar(session: CdpSession) -> None:
    """Even headless, Chromium paints its tabs and buttons. A minimized window would save more, but gets no frames."""
    with suppress(CdpError):
        window = (await session.send("Browser.getWindowForTarget"))["windowId"]
        await session.send("Browser.setWindowBounds", {"windowId": window, "bounds": {"windowState": "fullscreen"}})
