"""Loopback sites, and the ways to act on them."""

import shutil
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from aiohttp import web
from playwright.async_api import Download, Page, async_playwright
from screen import Act

from browsergate.browser.driver import CHROMIUM_FEATURES, Action, Driver, Host, Step

FLAGS = [
    f"--enable-features={','.join(CHROMIUM_FEATURES)}",
    # With no gateway in front, this is what keeps the pages on this machine.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-proxy-server",
]


@asynccontextmanager
async def serving(routes: Iterable[web.AbstractRouteDef]) -> AsyncIterator[str]:
    app = web.Application()
    app.add_routes(routes)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        yield f"127.0.0.1:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()


class NoPolicy(Host):
    def check_navigation(self, url: str) -> None:
        pass

    async def before(self, step: Step) -> None:
        pass

    async def resolve_text(self, text: str, frame_url: str) -> str:
        return text

    async def upload_path(self, name: str) -> Path:
        raise NotImplementedError

    async def save_download(self, download: Download) -> str:
        raise NotImplementedError

    async def read(self, page: Page, action: Action) -> str:
        raise NotImplementedError


@asynccontextmanager
async def bare_driver() -> AsyncIterator[Driver]:
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        driver = Driver(await browser.new_context(), NoPolicy())
        try:
            await driver.start()
            yield driver
        finally:
            await driver.close()
            await browser.close()


@asynccontextmanager
async def through_driver(site: str) -> AsyncIterator[Act]:
    async with bare_driver() as driver:

        async def act(actions: list[dict[str, Any]]) -> str:
            texts = [(await driver.perform(Action.model_validate(action))).text for action in actions]
            return "\n".join([*texts, await driver.changes()])

        yield act


DOORS = {"driver": through_driver}
