import os
import subprocess
from contextlib import AsyncExitStack

import pytest
from playwright.async_api import async_playwright

from browsergate.browser.chromium import find_chromium
from browsergate.config.browser import BrowserSettings
from tests.agents.providers import Providers
from tests.console.office import CONFIG, SHOP, Office
from tests.console.screen import DESKTOP, Screen
from tests.product import COMMAND, Product
from tests.server.http.service import Service

_ONLY_LOOPBACK = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"


@pytest.fixture(scope="session")
async def persons_browser(apart_from_the_user):
    async with async_playwright() as playwright:
        executable = find_chromium(BrowserSettings())
        async with await playwright.chromium.launch(executable_path=executable, args=[_ONLY_LOOPBACK]) as browser:
            yield browser


@pytest.fixture
async def screen(persons_browser):
    """A browser that is signed in nowhere."""
    async with await persons_browser.new_context(viewport=DESKTOP, ignore_https_errors=True) as context:
        screen = Screen(await context.new_page())
        yield screen
    assert screen.troubles == []


@pytest.fixture(scope="module")
async def office(tmp_path_factory, apart_from_the_user):
    models = Providers()
    with Service(Product(tmp_path_factory.mktemp("office") / "state", CONFIG), env=models.env) as service:
        async with Office(service, models) as office:
            office.alice, office.gus = await office.caller("alice"), await office.caller("gus")
            yield office
    models.site.close()


@pytest.fixture
async def alice(office):
    """A model that calls with alice's token."""
    yield office.alice
    while office.alice.sessions:
        await office.alice.close()


@pytest.fixture
def sitting(office, screen):
    async def sit(name):
        token = {"token": office.tokens[name]}
        answer = await screen.page.request.post(f"{office.url}/console/sign-in", form=token, max_redirects=0)
        await screen.page.goto(office.url + answer.headers["location"])
        await screen.arrive()
        return screen

    return sit


@pytest.fixture
def shop(serve):
    return serve(SHOP)


@pytest.fixture
async def launch(product):
    """Starts a command that goes on running."""

    def start(*arguments):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        process = stack.enter_context(subprocess.Popen([*COMMAND, *arguments], env=os.environ | product.env, **pipes))
        stack.callback(process.terminate)
        return process

    async with AsyncExitStack() as stack:
        yield start
