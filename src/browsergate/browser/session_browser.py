"""The browser of one session.

A session has a Chromium to itself. Only rules given at launch can send WebSockets to a listener of their own, and
every request in the process then has one owner, whichever worker or frame makes it.
"""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from browsergate.browser.launch import PROXY_HOST, installed, launched
from browsergate.browser.page import Browser
from browsergate.browser.page.interception import Interception, refuse
from browsergate.config.browser import BrowserSettings
from browsergate.egress.address_guard import AddressGuard
from browsergate.egress.socks_proxy import SocksProxy


@dataclass(frozen=True)
class SessionBrowser:
    browser: Browser
    interception: Interception
    # Both None for a browser that runs elsewhere.
    proxy: SocksProxy | None = None
    socket_proxy: SocksProxy | None = None

    async def is_alive(self) -> bool:
        return await self.browser.is_alive()

    def cut(self) -> None:
        """From here on nothing leaves, whatever the browser does with the requests that wait."""
        self.interception.gate = refuse
        for proxy in (self.proxy, self.socket_proxy):
            if proxy:
                proxy.cut()


@asynccontextmanager
async def launch_dedicated(settings: BrowserSettings, guard: AddressGuard) -> AsyncIterator[SessionBrowser]:
    async with AsyncExitStack() as stack:
        proxy, socket_proxy = SocksProxy(guard), SocksProxy(guard)
        for each in (proxy, socket_proxy):
            stack.push_async_callback(each.aclose)
            await each.start()
        web, sockets = (f"socks5://{PROXY_HOST}:{each.port}" for each in (proxy, socket_proxy))
        rules = f"http={web};https={web};socks={sockets}"
        browser = await stack.enter_async_context(launched(installed(settings), rules, headed=settings.headed))
        dedicated = SessionBrowser(browser, await Interception.start(browser, refuse), proxy, socket_proxy)
        stack.push_async_callback(dedicated.interception.aclose)
        stack.callback(dedicated.cut)
        yield dedicated
