import asyncio
import re
import shutil
from contextlib import contextmanager, suppress
from dataclasses import replace
from unittest.mock import patch

import pytest

from browsergate.browser.actions import Action, ActionHost, ActionLimits, Driver
from browsergate.browser.page import CdpError, ContextOptions
from browsergate.browser.page.wipe import wipe
from browsergate.config.schema import parse_config
from browsergate.errors import PolicyDenied
from browsergate.policy.grants import LOCAL
from browsergate.policy.permit import Policy
from browsergate.runs.repositories import open_repositories
from browsergate.runs.run import Run, new_run_id
from browsergate.scope.devices import DEVICES

SECRET = "tr0ub4dor-horse"
SIZE = 800, 600


class RecordingHost(ActionHost):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.steps = []
        self.typed_into = []
        self.secret = SECRET
        self.on_step = None

    def check_navigation(self, url):
        if "forbidden" in url:
            raise PolicyDenied("Not there.")

    async def resolve_text(self, text, frame_url):
        self.typed_into.append(frame_url)
        return text.replace("{{secret}}", self.secret)

    async def before(self, step):
        self.steps.append(step)
        if self.on_step:
            await self.on_step(step)

    async def upload_path(self, name):
        return self.folder / name

    async def save_download(self, download):
        shutil.copy(await download.path(), self.folder / download.suggested_filename)
        return f"Saved {download.suggested_filename}"

    async def read(self, page, action, pdfs):
        return await page.evaluate("document.body.innerText")


class User:
    """Drives a page as a model would: it knows the snapshots, and nothing else."""

    def __init__(self, driver, host, serve, limits):
        self.driver, self.host, self.serve, self.limits = driver, host, serve, limits
        self.seen = ""

    async def open(self, html, routes=None):
        self.site = self.serve({"/": f"<!doctype html><title>Test</title>{html}", **(routes or {})})
        await self.do("navigate", url=self.site.url)
        return (await self.look()).partition("\n")[2]

    async def look(self):
        self.seen = await self.driver.snapshot()
        return self.seen

    @contextmanager
    def limited(self, **seconds):
        """Shortens deadlines for one step only, so that a slow machine does not trip them while a page opens."""
        with patch.dict(vars(self.limits), seconds):
            yield

    def ref(self, name):
        return re.findall(rf'"{re.escape(name)}" \[ref=(e\d+)\]', self.seen)[-1]

    async def do(self, action, name=None, **fields):
        if name:
            fields["ref"] = self.ref(name)
        return await self.driver.perform(Action.model_validate({"action": action, **fields}))

    async def act(self, action, name=None, **fields):
        await self.do(action, name, **fields)
        changes = await self.driver.changes()
        self.seen += f"\n{changes}"
        return changes


@pytest.fixture(scope="package")
async def chromium(browsers, tmp_path_factory):
    """A session's browser, with its proxies open to loopback and no write gate."""
    config = parse_config('[network]\nprivate = ["127.0.0.1", "localhost"]')
    policy = Policy(config)
    async with open_repositories(tmp_path_factory.mktemp("driver"), config.store) as repositories:
        run = Run(new_run_id(), policy.admit(LOCAL, "browser_open"), policy, repositories)
        async with browsers.dedicated(run) as dedicated:
            dedicated.proxy.bind(run.scope)
            dedicated.socket_proxy.bind(run.scope)
            yield dedicated


@pytest.fixture
def limits():
    return ActionLimits(actionable=0.2)


@pytest.fixture(scope="package")
async def spare_contexts(chromium):
    """Holds the last test's context if it could be wiped, which costs a fifth of a new one."""
    spare = []
    yield spare
    for context in spare:
        await context.close()


async def is_wiped(context):
    if len(context.targets) == 1 and (page := next(iter(context.pages), None)) and page.viewport == SIZE:
        with suppress(CdpError, TimeoutError):
            async with asyncio.timeout(1):
                await page.mouse.move(-1, -1)
                return await wipe(page)
    return False


@pytest.fixture
async def user(chromium, spare_contexts, serve, tmp_path, limits):
    async def send(paused):
        for proxy in (chromium.proxy, chromium.socket_proxy):
            proxy.expect(paused.parse().url.site)
        await paused.send()

    chromium.interception.gate = send
    options = ContextOptions(replace(DEVICES["desktop"], width=SIZE[0], height=SIZE[1]), interactive=True)
    context = spare_contexts.pop() if spare_contexts else await chromium.browser.new_context(options)
    host = RecordingHost(tmp_path)
    driver = Driver(context, host, limits)
    await driver.start()
    yield User(driver, host, serve, limits)
    await driver.close()
    if await is_wiped(context):
        spare_contexts.append(context)
    else:
        await context.close()
