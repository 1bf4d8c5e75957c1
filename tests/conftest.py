import os
from contextlib import AsyncExitStack

import pytest
from hypothesis import settings

from browsergate.config.schema import parse_config
from browsergate.policy.grants import LOCAL
from browsergate.policy.permit import Policy
from browsergate.runs.repositories import open_repositories
from browsergate.runs.run import Run, new_run_id
from tests.postgres import Postgres
from tests.product import OPEN_LOOPBACK, Product
from tests.site import Site

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def anyio_backend():
    """For every test, so that one which is not async can be the first to want an async fixture."""
    return "asyncio"


@pytest.fixture(scope="session", autouse=True)
def apart_from_the_user(tmp_path_factory):
    """No test reaches the real keyring, state folder, desktop, proxy or API keys."""
    folder = tmp_path_factory.mktemp("user")
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.upper().endswith(("_PROXY", "_API_KEY")) or name.startswith("BROWSERGATE_"):
                patch.delenv(name)
        patch.setenv("BROWSERGATE_KEY_FILE", str(folder / "vault.key"))
        patch.setenv("BROWSERGATE_DESKTOP", "0")
        patch.setenv("BROWSERGATE_HOME", str(folder / "state"))
        yield


@pytest.fixture
def serve():
    """Starts loopback sites that close with the test."""
    sites = []

    def start(routes=None, **options):
        sites.append(Site(routes, **options))
        return sites[-1]

    yield start
    for site in sites:
        site.close()


@pytest.fixture
def product(tmp_path):
    """A state folder of this test's own, whose config opens 127.0.0.1 alone."""
    return Product(tmp_path / "state")


@pytest.fixture
def cli(product):
    return product.cli


@pytest.fixture
async def gate(product):
    """A real MCP client of a real server on stdio. `product.configure` takes effect on the next call."""
    async with product.connect() as gate:
        yield gate


@pytest.fixture(scope="module")
async def shared_gate(tmp_path_factory, apart_from_the_user):
    """One server, and so one Chromium, for all the tests that need no config or state of their own."""
    async with Product(tmp_path_factory.mktemp("shared") / "state").connect() as gate:
        yield gate


@pytest.fixture(scope="session")
def postgres_server():
    with Postgres() as server:
        yield server


@pytest.fixture
def postgres(postgres_server):
    """The URL of a new, empty database."""
    return postgres_server.new_database()


@pytest.fixture
async def new_run(tmp_path):
    """Makes runs in this process, on one ledger."""
    async with AsyncExitStack() as stack:
        repositories = await stack.enter_async_context(open_repositories(tmp_path / "ledger", parse_config("").store))

        def make(config=OPEN_LOOPBACK, tool="scrape_webpage", principal=LOCAL):
            policy = Policy(parse_config(config))
            return Run(new_run_id(), policy.admit(principal, tool), policy, repositories)

        yield make


@pytest.fixture
async def run(new_run):
    return new_run()
