from contextlib import asynccontextmanager

import pytest

from browsergate.config.schema import parse_config
from browsergate.config.service import StoreSettings
from browsergate.policy.grants import Principal
from browsergate.policy.permit import Policy
from browsergate.runs.repositories import open_repositories
from browsergate.runs.run import Run, new_run_id
from browsergate.vault import Vault

EVERYONE = '[network]\nprivate = ["127.0.0.1", "wiki.corp"]\n[[grant]]\nwho = ["*"]\n'


class Process:
    """One process's vault, with calls as the gateway would start them and a person who answers what they ask."""

    def __init__(self, repositories):
        self.repositories, self.vault = repositories, Vault(repositories)
        self.profiles, self.secrets = self.vault.profiles, self.vault.secrets
        self.approving, self.asked = False, []

    def call(self, who="alice", tool="scrape_webpage", *, tenant="default", grant=""):
        policy, principal = Policy(parse_config(EVERYONE + grant)), Principal(who, tenant=tenant)
        run = Run(new_run_id(), policy.admit(principal, tool), policy, self.repositories)
        wait = run.ask

        async def answer(held):
            self.asked.append(held.approval.question.summary)
            await self.repositories.approvals.decide(held.approval.id, principal, self.approving)
            return await wait(held)

        run.ask = answer
        return run


@pytest.fixture
def start(tmp_path, monkeypatch, anyio_backend):
    monkeypatch.setenv("BROWSERGATE_KEY_FILE", str(tmp_path / "vault.key"))

    @asynccontextmanager
    async def start():
        async with open_repositories(tmp_path / "vault", StoreSettings()) as repositories:
            yield Process(repositories)

    return start


@pytest.fixture
async def process(start):
    async with start() as started:
        yield started


@pytest.fixture
def on_disk(tmp_path):
    """Every byte in the state folder."""
    return lambda: b"".join(path.read_bytes() for path in (tmp_path / "vault").rglob("*") if path.is_file())
