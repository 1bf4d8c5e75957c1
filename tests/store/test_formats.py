"""A state folder as each released format wrote it. Its keys were made for this test, and protect nothing else."""

import json
import shutil
from pathlib import Path

import pytest

from browsergate.config.service import StoreSettings
from browsergate.runs.repositories import open_repositories
from browsergate.runs.run import Run
from browsergate.vault import Vault
from tests.pages import page

EXTRACTION, LONG_READ = "r_6b389145bdd4df34d7", "r_6b3891466e977eedbf"
PAGE_TEXT = "173e86c072159f268e0c07594779e678919db321b293a9c6ab4134d47ee18faf"


@pytest.fixture
def stored(product, tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).with_name("format_1"), tmp_path, dirs_exist_ok=True)
    (tmp_path / "vault.key").chmod(0o600)
    monkeypatch.setenv("BROWSERGATE_KEY_FILE", str(tmp_path / "vault.key"))
    return product


def test_the_log_and_runs_of_format_1_open_whole(stored):
    assert stored.cli("audit", "verify").stdout.startswith("ok: 18 entries in 5 chains")
    runs = json.loads(stored.cli("runs", "--json").stdout)
    assert [run["outcome"] for run in runs] == ["halted", "ok", "ok", "ok"]
    assert "Price: $12" in stored.cli("runs", EXTRACTION, "--text", PAGE_TEXT).stdout
    by_site = json.loads(stored.cli("runs", "--domain", "127.0.0.1", "--json").stdout)
    assert {EXTRACTION, LONG_READ} <= {run["id"] for run in by_site}
    assert "alice" in stored.cli("tokens", "list").stdout


async def test_its_profiles_secrets_results_and_halts_still_work(stored, serve, run):
    site = serve({"/": page("Home")})
    async with stored.connect() as gate:
        assert {each["name"] for each in (await gate.call("list_profiles")).json()["profiles"]} == {"shop", "approved"}
        await gate.call("scrape_webpage", url=site.url, sessionOptions={"profile": {"id": "shop"}})
        assert site.log[0].headers["Cookie"] == "sid=kept-value"
        assert "Last words." in (await gate.call("read_result", id=LONG_READ, cursor="2")).text
    async with open_repositories(stored.home, StoreSettings()) as repositories:
        call = Run(run.id, run.permit, run.policy, repositories)
        assert await Vault(repositories).fill(call, "{{secret:shop}}", "https://shop.example/") == "kept-secret"
        assert [(halt.target, halt.reason) for halt in await repositories.halts.refresh()] == [
            ("halted.example", "kept")
        ]
