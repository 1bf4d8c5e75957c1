"""Each contender as an object with a method for every job that it can do. A method returns (seconds, texts)."""

import asyncio
import json
import os
import re
import tempfile
import time
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial, wraps
from pathlib import Path

import psutil
from mcp import Client, StdioServerParameters

from bench.peers.install import FOLDER, MODULES
from browsergate.browser.chromium import find_chromium
from browsergate.config.browser import BrowserSettings
from tests.product import Gate, Product

# Every tool is fastest on the headless shell.
CHROMIUM = str(find_chromium(BrowserSettings(), prefer_shell=True))
FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
FLAGS += ["--no-sandbox"] * (os.geteuid() == 0)
WHOLE = 10**8


def timed(job):
    @wraps(job)
    async def run(*arguments):
        started = time.perf_counter()
        texts = await job(*arguments)
        return time.perf_counter() - started, texts

    return run


async def in_turns(read, urls, at_once):
    turns = asyncio.Semaphore(at_once)

    async def one(url):
        async with turns:
            return (await read(url))[1][0]

    return await asyncio.gather(*map(one, urls))


def ref(snapshot, name):
    return re.search(rf'"{name}\s*".*?\bref=(\w+)', snapshot)[1]


class Browsergate:
    """As shipped: over MCP, with policy, isolation and audit on, and no hint of what to wait for."""

    def __init__(self, gate):
        self._gate, self._session = gate, None

    @timed
    async def read(self, url):
        return ["\n".join((await self._gate.call("scrape_webpage", url=url, maxTokens=WHOLE)).texts)]

    @timed
    async def read_many(self, urls, at_once):
        return await in_turns(self.read, urls, at_once)

    @timed
    async def crawl(self, url, pages, at_once):
        return (await self._gate.call("crawl_webpages", url=url, maxPages=pages, maxTokens=WHOLE)).texts[:-1]

    def cpu_seconds(self):
        """Of the server and all its browsers, so far."""
        [server] = [each for each in psutil.Process().children() if "browsergate" in each.cmdline()[1:3]]
        total = 0
        for process in (server, *server.children(recursive=True)):
            with suppress(psutil.Error):
                total += sum(process.cpu_times()[:4])
        return total

    async def open(self, url):
        opened = await self._gate.call("browser_open", url=url)
        self._session = opened.meta["session"]
        return "\n".join(opened.texts)

    @timed
    async def click(self, target):
        return await self._act({"action": "click", "ref": target})

    async def answer(self, field, text, button):
        return await self._act({"action": "fill", "ref": field, "text": text}, {"action": "click", "ref": button})

    async def _act(self, *actions):
        return ["\n".join((await self._gate.call("browser_act", session=self._session, actions=actions)).texts)]


@asynccontextmanager
async def browsergate():
    with tempfile.TemporaryDirectory() as home:
        async with Product(Path(home)).connect(mode="legacy") as gate:
            yield Browsergate(gate)


class PlaywrightMcp:
    """Its replies name a file that holds the snapshot, so the snapshot is asked for apart."""

    def __init__(self, gate, waits):
        self._gate, self._waits = gate, waits

    async def _snapshot(self):
        return (await self._gate.call("browser_snapshot")).text

    @timed
    async def read(self, url):
        await self._gate.call("browser_navigate", url=url)
        text = await self._snapshot()
        # Asking again is quicker than its own browser_wait_for.
        for _ in range(200 * self._waits):
            if "is confirmed" in text:
                break
            text = await self._snapshot()
        return [text]

    @timed
    async def read_many(self, urls, at_once):
        """It has one current tab, so it reads one page at a time."""
        return await in_turns(self.read, urls, 1)

    async def open(self, url):
        return (await self._gate.call("browser_navigate", url=url)).text + await self._snapshot()

    @timed
    async def click(self, target):
        return [(await self._gate.call("browser_click", target=target)).text + await self._snapshot()]

    async def answer(self, field, text, button):
        typed = await self._gate.call("browser_type", target=field, text=text)
        return [typed.text + (await self.click(button))[1][0]]


@asynccontextmanager
async def playwright_mcp(waits):
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "config.json")
        config.write_text(json.dumps({"browser": {"launchOptions": {"args": FLAGS}}}))
        options = ["--headless", "--isolated", "--no-webmcp", "--codegen=none"]
        options += ["--timeout-settle=0", "--snapshot-mode=none"]
        options += ["--executable-path", CHROMIUM, "--config", str(config)]
        server = StdioServerParameters(command=str(MODULES / ".bin" / "playwright-mcp"), args=options, cwd=folder)
        async with Client(server, mode="legacy", validate_tool_results=False) as client:
            yield PlaywrightMcp(Gate(client, None), waits)


class AgentBrowser:
    """By its own program, which its MCP server also starts for each call."""

    def __init__(self, folder, waits):
        system = os.uname()
        machine = "x64" if system.machine == "x86_64" else "arm64"
        self._program = MODULES / "agent-browser" / "bin" / f"agent-browser-{system.sysname.lower()}-{machine}"
        self._program.chmod(0o755)
        own = {"EXECUTABLE_PATH": CHROMIUM, "ARGS": ",".join(FLAGS), "SOCKET_DIR": folder}
        self._env = os.environ | {"HOME": folder} | {f"AGENT_BROWSER_{name}": value for name, value in own.items()}
        self._waits = waits
        self._sessions = [f"s{number}" for number in range(4)]

    async def run(self, *arguments):
        session = self._sessions.pop()
        command, pipe = [self._program, "--session", session, *arguments], asyncio.subprocess.PIPE
        process = await asyncio.create_subprocess_exec(*command, env=self._env, stdout=pipe, stderr=pipe)
        output, _ = await process.communicate()
        self._sessions.append(session)
        return output.decode()

    @timed
    async def read(self, url):
        return [
            await (self.run("batch", f"open {url}", "wait #done", "read") if self._waits else self.run("read", url))
        ]

    @timed
    async def read_many(self, urls, at_once):
        return await in_turns(self.read, urls, at_once)

    async def open(self, url):
        return await self.run("batch", f"open {url}", "snapshot")

    @timed
    async def click(self, target):
        return [await self.run("batch", f"click @{target}", "snapshot")]


@asynccontextmanager
async def agent_browser(waits):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        peer = AgentBrowser(folder, waits)
        try:
            yield peer
        finally:
            await peer.run("close", "--all")


class Lightpanda:
    """Through its own MCP server. It is not Chromium: it runs scripts, but has no layout."""

    def __init__(self, gates, waits):
        self._gates, self._waits = gates, waits

    @timed
    async def read(self, url):
        gate = self._gates.pop()
        try:
            if not self._waits:
                return [(await gate.call("markdown", url=url)).text]
            await gate.call("goto", url=url, waitUntil="domcontentloaded")
            await gate.call("waitForSelector", selector="#done")
            return [(await gate.call("markdown")).text]
        finally:
            self._gates.append(gate)

    @timed
    async def read_many(self, urls, at_once):
        return await in_turns(self.read, urls, at_once)

    async def open(self, url):
        tree = (await self._gates[-1].call("tree", url=url)).text
        return re.sub(r"(?m)^\s*(\d+) .*?'(.*?)'.*$", r'"\2" ref=\1', tree)

    @timed
    async def click(self, target):
        await self._gates[-1].call("click", backendNodeId=int(target))
        return [(await self._gates[-1].call("tree")).text]


@asynccontextmanager
async def lightpanda(waits):
    [program] = (FOLDER / "lightpanda").glob("lib/*/site-packages/lightpanda/lightpanda")
    server = StdioServerParameters(command=str(program), args=["mcp"], env={"LIGHTPANDA_DISABLE_TELEMETRY": "true"})
    async with AsyncExitStack() as stack:
        clients = [
            await stack.enter_async_context(Client(server, mode="legacy", validate_tool_results=False))
            for _ in range(4)
        ]
        yield Lightpanda([Gate(client, None) for client in clients], waits)


class Library:
    def __init__(self, process):
        self._process = process
        self.read, self.read_many, self.crawl = (partial(self._ask, job) for job in ("read", "read_many", "crawl"))

    async def _ask(self, job, *arguments):
        self._process.stdin.write(json.dumps({"job": job, "arguments": arguments}).encode() + b"\n")
        answer = json.loads(await self._process.stdout.readline())
        return answer["seconds"], answer["texts"]


@asynccontextmanager
async def library(name, setting):
    worker, pipe = Path(__file__).with_name("libraries") / "worker.py", asyncio.subprocess.PIPE
    env = os.environ | {"CHROMIUM": CHROMIUM, "CHROMIUM_FLAGS": " ".join(FLAGS)}
    env |= {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "CRAWL4AI_NO_CLOUD_NOTICE": "1"}
    command = [FOLDER / name / "bin" / "python", worker, f"with_{name}", setting]
    process = await asyncio.create_subprocess_exec(*command, env=env, stdin=pipe, stdout=pipe, limit=2**30)
    try:
        yield Library(process)
    finally:
        process.stdin.close()
        await process.wait()


PLAIN = {
    "agent-browser": partial(agent_browser, waits=False),
    "Crawlberg": partial(library, "crawlberg", "never"),
    "Crawl4AI": partial(library, "crawl4ai", "http"),
    "Scrapling": partial(library, "scrapling", "http"),
    "Playwright MCP": partial(playwright_mcp, waits=False),
    "Lightpanda": partial(lightpanda, waits=False),
}
# These are told what to wait for.
SCRIPTED = {
    "Playwright MCP": partial(playwright_mcp, waits=True),
    "agent-browser": partial(agent_browser, waits=True),
    "Crawlberg": partial(library, "crawlberg", "always"),
    "Crawl4AI": partial(library, "crawl4ai", "browser"),
    "Scrapling": partial(library, "scrapling", "browser"),
    "Lightpanda": partial(lightpanda, waits=True),
}
MIXED = {
    "Crawlberg, browser on need": partial(library, "crawlberg", "auto"),
    **SCRIPTED,
}
