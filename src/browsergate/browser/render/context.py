"""The browser context, tab and proxy that serve one render at a time, and their wiping between renders."""

import asyncio
import sys
from collections.abc import Callable, Hashable
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from typing import Any, Literal, Self

from browsergate.browser.launch import PROXY_HOST
from browsergate.browser.page import Browser, BrowserPage, CdpError, ContextOptions
from browsergate.browser.page.interception import Gate, refuse
from browsergate.browser.page.wipe import wipe
from browsergate.browser.render.page_caches import PageCaches
from browsergate.browser.render.script_cache import ScriptCache
from browsergate.browser.scripts import script
from browsergate.egress.socks_proxy import SocksProxy
from browsergate.scope.devices import Device

# The headless shell that loads no images or fonts, the shell as it is, or the full browser.
Build = Literal["text", "shell", "full"]

READER = 'window[Symbol.for("browsergate.reader")]'
_READER_PARTS = (
    "watch",
    "async_apis",
    "scroll",
    "grids",
    "consent",
    "visibility",
    "generated",
    "serialize",
    "local_storage",
)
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
    def __init__(self, kind: ContextKind, page: BrowserPage, proxy: SocksProxy | None, cache: ScriptCache) -> None:
        """`proxy` is None in a browser that runs elsewhere."""
        self.kind, self.page, self.context, self.proxy = kind, page, page.context, proxy
        self.gate: Gate = refuse
        # The anonymous caller that it serves. None for a render after which nothing is used again.
        self.user: Hashable = None
        # What the present render has added, and the next must not find.
        self.additions = AsyncExitStack()
        self.caches = PageCaches(page, cache)
        self._uses = 0

    @classmethod
    async def open(
        cls, browser: Browser, build: Build, kind: ContextKind, proxy: SocksProxy | None, cache: ScriptCache
    ) -> Self:
        parts = (*_READER_PARTS, "images") if build == "text" else _READER_PARTS
        options = ContextOptions(
            kind.device,
            thumbnail=build == "text",
            init_script=f"({script('reader')})({', '.join(map(script, parts))})",
            proxy=f"socks5://{PROXY_HOST}:{proxy.port}" if proxy else "",
            # What bypasses the proxy resolves to nothing.
            proxy_bypass="<-loopback>" if kind.sockets else "<-loopback>,ws://*,wss://*",
        )
        page = await (await browser.new_context(options)).new_page()
        if proxy and build == "full" and sys.platform == "linux":
            await page.hide_toolbar()
        return cls(kind, page, proxy, cache)

    def on(self, event: str, listener: Callable[[Any], object]) -> None:
        """Listens to the context and its pages for the present render."""
        self.context.on(event, listener)
        self.additions.callback(self.context.remove_listener, event, listener)

    async def add_init_script(self, source: str) -> None:
        """Runs it in each new document of the tab's own process, for the present render."""
        self.additions.callback(await self.page.add_init_script(source))

    def end_render(self) -> None:
        """From here on nothing leaves. Idle connections stay open if the context may be used again."""
        self.gate = refuse
        self.caches.end_render()
        if self.proxy:
            (self.proxy.unbind if self.user else self.proxy.cut)()

    async def wipe(self) -> bool:
        """Ends the page and removes what it stored. False unless all of that is certain to have gone."""
        self._uses += 1
        await self.additions.aclose()
        with suppress(CdpError, TimeoutError):
            async with asyncio.timeout(_WIPE_SECONDS):
                await self.caches.keep_scripts()
                if self._uses < _MAX_USES and await wipe(self.page):
                    await self.caches.clear_if_stale()
                    return True
        return False

    async def aclose(self) -> None:
        if self.proxy:
            self.proxy.cut()
        with suppress(CdpError, TimeoutError):
            await asyncio.wait_for(self.context.close(), _CLOSE_SECONDS)
