"""Loopback sites, and the ways to act on them."""

import os
import shutil
import sys
import tempfile
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from aiohttp import web
from mcp import Client, StdioServerParameters
from screen import Act

from browsergate.browser.actions import Action, ActionHost, ActionStep, Driver
from browsergate.browser.page import BrowserPage, ContextOptions, Download
from browsergate.browser.page.pipe import spawn
from browsergate.browser.temp_folder import browser_folder
from browsergate.scope.devices import DEVICES

CONFIG = """
[network]
private = ["{site}"]

[[grant]]
who = ["local"]
tools = ["browser_*"]
domains = ["{site}"]
budget = {{ steps = 200 }}
"""
FLAGS = [
    "--headless",
    "--no-startup-window",
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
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


class NoPolicy(ActionHost):
    def check_navigation(self, url: str) -> None:
        pass

    async def before(self, step: ActionStep) -> None:
        pass

    async def resolve_text(self, text: str, frame_url: str) -> str:
        return text

    async def upload_path(self, name: str) -> Path:
        raise NotImplementedError

    async def save_download(self, download: Download) -> str:
        raise NotImplementedError

    async def read(self, page: BrowserPage, action: Action) -> str:
        raise NotImplementedError


@asynccontextmanager
async def bare_driver() -> AsyncIterator[Driver]:
    async with browser_folder() as folder, spawn(Path(shutil.which("chromium")), FLAGS, folder) as browser:
        driver = Driver(await browser.new_context(ContextOptions(DEVICES["desktop"], interactive=True)), NoPolicy())
        try:
            await driver.start()
            yield driver
        finally:
            await driver.close()


@asynccontextmanager
async def through_driver(site: str) -> AsyncIterator[Act]:
    async with bare_driver() as driver:

        async def act(actions: list[dict[str, Any]]) -> str:
            texts = [(await driver.perform(Action.model_validate(action))).text for action in actions]
            return "\n".join([*texts, await driver.changes()])

        yield act


@asynccontextmanager
async def through_mcp(site: str) -> AsyncIterator[Act]:
    """The real server on stdio, with its write gate on. A question for a person would fail the episode."""
    with tempfile.TemporaryDirectory() as home:
        Path(home, "config.toml").write_text(CONFIG.format(site=site))
        env = {name: value for name, value in os.environ.items() if not name.startswith("BROWSERGATE_")}
        env |= {"BROWSERGATE_HOME": home, "BROWSERGATE_KEY_FILE": str(Path(home, "key"))}
        async with Client(StdioServerParameters(command=sys.executable, args=["-m", "browsergate"], env=env)) as client:
            session = None

            async def act(actions: list[dict[str, Any]]) -> str:
                nonlocal session
                if actions[0]["action"] != "navigate":
                    result = await client.call_tool("browser_act", {"session": session, "actions": actions})
                else:
                    if session:
                        await client.call_tool("browser_close", {"session": session})
                    result = await client.call_tool("browser_open", {"url": actions[0]["url"]})
                    session = (result.meta or {}).get("browsergate", {}).get("session")
                text = next(block.text for block in result.content if block.type == "text")
                if result.is_error:
                    raise RuntimeError(text)
                return text

            yield act


TRANSPORTS = {"mcp": through_mcp, "driver": through_driver}
