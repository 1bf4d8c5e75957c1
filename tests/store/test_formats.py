"""A state folder as each released format wrote it. Its keys were made for this test, and protect nothing else."""

import json
import shutil
from contextlib import closing
from pathlib import Path

import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import create_engine, text

from browsergate.config.service import StoreSettings
from browsergate.runs.repositories import open_repositories
from browsergate.runs.run import Run
from browsergate.store import migrations
from browsergate.store.audit import canonical
from browsergate.store.database import SQLITE_FILE, Store
from browsergate.store.run_history import RunFilter, search
from browsergate.vault import Vault
from tests.pages import page

EXTRACTION, LONG_READ = "r_6b389145bdd4df34d7", "r_6b3891466e977eedbf"
PAGE_TEXT = "173e86c072159f268e0c07594779e678919db321b293a9c6ab4134d47ee18faf"


@pytest.fixture(params=["format_1", "format_2"])
def stored(request, product, tmp_path, monkeypatch):
    """The folder of format 2 is that of format 1, with a template, a recipe and their two runs added."""
    shutil.copytree(Path(__file__).with_name(request.param), tmp_path, dirs_exist_ok=True)
    (tmp_path / "vault.key").chmod(0o600)
    monkeypatch.setenv("BROWSERGATE_KEY_FILE", str(tmp_path / "vault.key"))
    return product


@pytest.mark.parametrize(
    ("stored", "entries", "added"), [("format_1", 18, 0), ("format_2", 25, 2)], indirect=["stored"]
)
def test_the_log_and_runs_open_whole(stored, entries, added):
    assert stored.cli("audit", "verify").stdout.startswith(f"ok: {entries} entries")
    runs = json.loads(stored.cli("runs", "--json").stdout)
    assert [run["outcome"] for run in runs] == ["ok"] * added + ["halted", "ok", "ok", "ok"]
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


@pytest.mark.parametrize("stored", ["format_2"], indirect=True)
def test_its_templates_and_recipes_open_and_move_to_postgresql(stored, postgres):
    def check():
        assert json.loads(stored.cli("templates", "list", "--json").stdout)[0]["fields"] == ["/fibre"]
        recipe = json.loads(stored.cli("recipes", "show", "rope", "--json").stdout)
        assert (recipe["tool"], [run["outcome"] for run in recipe["runs"]]) == ("scrape_webpage", ["ok"])

    check()
    stored.configure(f'[store]\nurl = "{postgres}"')
    assert stored.cli("store", "restore", stored.home).returncode == 0
    check()


@pytest.mark.parametrize("on_postgres", [False, True])
async def test_the_migration_indexes_the_sites_of_earlier_runs_and_of_their_sessions(tmp_path, postgres, on_postgres):
    address = postgres.replace("postgresql:", "postgresql+psycopg:")
    engine = create_engine(address if on_postgres else f"sqlite:///{tmp_path / SQLITE_FILE}")
    reached = canonical({"kind": "outcome", "sites": [{"site": "shop.example:8443", "asset": False}]})
    with engine.begin() as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(Path(migrations.__file__).parent))
        command.upgrade(config, "1")
        for number, entry in enumerate((reached, "damaged")):
            values = {"id": f"r_{number}", "number": number, "entry": entry}
            run = "id, owner, tenant, writer, tool, session, outcome, durable, cancel_requested, pages, usd, started"
            row = ":id, 'ann', 'default', 'w', 'browser_act', 's_1', 'ok', false, false, 0, 0, :number"
            connection.execute(text(f"INSERT INTO runs ({run}) VALUES ({row})"), values)
            connection.execute(text("INSERT INTO audit VALUES ('c', :number, :id, :entry, 'h')"), values)
    engine.dispose()
    with closing(Store(tmp_path, postgres if on_postgres else None)) as store:
        assert [run.id for run in await search(store, RunFilter(site="shop.example:8443"), 9)] == ["r_1", "r_0"]
