import socket
import tempfile
from pathlib import Path

import pytest

from browsergate.browser.browsers import Browsers
from browsergate.browser.session.registry import SessionRegistry
from browsergate.config.browser import BrowserSettings
from browsergate.config.service import StoreSettings
from browsergate.content import read
from browsergate.egress.address_guard import AddressGuard
from browsergate.policy.addresses import known_addresses
from browsergate.policy.urls import Url
from browsergate.runs.repositories import open_repositories
from browsergate.vault import Vault


@pytest.fixture(scope="package")
def names():
    """What the shared browser's guard resolves. No other name does, and none is ever looked up for real."""
    return {}


@pytest.fixture(scope="package")
async def guard(tmp_path_factory, names, anyio_backend):
    async def resolve(host):
        if host not in names:
            raise socket.gaierror("unknown name")
        return known_addresses(names[host])

    async with open_repositories(tmp_path_factory.mktemp("browsers"), StoreSettings()) as repositories:
        yield AddressGuard(repositories.heartbeat, resolve, proxies={})


@pytest.fixture(scope="package")
async def browsers(guard):
    """Real Chromium, started once."""
    browsers = Browsers(BrowserSettings(), guard)
    yield browsers
    await browsers.aclose()


@pytest.fixture
def scratch(monkeypatch):
    """The temp folder, with a short path: Chromium puts a socket in it."""
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setattr(tempfile, "tempdir", folder)
        monkeypatch.setenv("TMPDIR", folder)
        yield Path(folder)


@pytest.fixture
def shown(browsers, run, serve):
    """Renders one page of a new site, and gives its Markdown."""

    async def render(body, routes=None, **options):
        render.site = serve({"/": f"<!doctype html><title>Test</title>{body}", **(routes or {})})
        render.result = await browsers.render(run, Url.parse(render.site.url), **options)
        return read(render.result.html, render.result.url.href, rendered=True, whole=True).markdown

    return render


@pytest.fixture
async def sessions(browsers, run):
    sessions = SessionRegistry(browsers, Vault(run.repositories), run.repositories)
    yield sessions
    await sessions.aclose()
