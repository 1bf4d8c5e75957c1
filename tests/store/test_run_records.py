"""What is stored beside the audit log is checked against it, and every run can be found."""

import sqlite3
from contextlib import closing

import pytest

from browsergate.config.loading import PolicyFiles
from browsergate.errors import BackendFailed
from browsergate.gateway.gateway import open_gateway
from browsergate.gateway.policy_suggest import suggest_grant
from browsergate.policy.grants import LOCAL, Principal
from browsergate.store import artifacts
from browsergate.store.audit_verify import verify_run, verify_store
from browsergate.store.run_export import bundle
from browsergate.store.run_history import RunFilter, entries, search
from browsergate.vault import ProfileSettings
from tests.pages import page
from tests.product import OPEN_LOOPBACK
from tests.site import redirect

SCHEMA = {"type": "object", "properties": {"colour": {"type": "string"}}}


@pytest.fixture
async def gateway(product):
    async with open_gateway(PolicyFiles(product.config), product.home) as gateway:
        yield gateway


@pytest.fixture
async def extracted(gateway, serve):
    """The id of an extraction, which is followed by another run."""
    site = serve({"/": page("Rope", body="<dl><dt>Colour<dd>red</dl>")})
    reply = await gateway.call(LOCAL, "extract_structured_data", {"urls": [site.url], "schema": SCHEMA})
    await gateway.call(LOCAL, "list_profiles", {})
    assert verify_store(gateway.repositories.audit).faults == []
    return reply.meta["run"]


def tamper(product, statement, run):
    with closing(sqlite3.connect(product.home / "browsergate.db")) as database, database:
        assert database.execute(statement, [run]).rowcount


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE exhibits SET body = replace(body, 'red', 'tan') WHERE media_type = 'application/json' AND run = ?",
        "UPDATE exhibits SET body = x'00' WHERE media_type = 'text/plain' AND run = ?",
        "UPDATE runs SET owner = 'mallory' WHERE id = ?",
        "UPDATE runs SET tenant = 'other' WHERE id = ?",
        "UPDATE runs SET outcome = 'policy_denied' WHERE id = ?",
        "UPDATE runs SET usd = 5 WHERE id = ?",
        "DELETE FROM runs WHERE id = ?",
        "DELETE FROM audit WHERE run = ?",
    ],
)
async def test_an_edit_beside_the_log_is_a_fault_that_names_its_run(gateway, product, extracted, statement):
    tamper(product, statement, extracted)
    repositories = gateway.repositories
    assert any(extracted in fault for fault in verify_store(repositories.audit).faults)
    assert verify_run(repositories.store, extracted)
    with pytest.raises(BackendFailed):
        bundle(repositories.audit, extracted)


async def test_a_damaged_entry_is_named_and_is_not_shown_as_data(gateway, product, extracted):
    tamper(product, "UPDATE audit SET entry = '{' WHERE seq = 1 AND run = ?", extracted)
    assert extracted in verify_store(gateway.repositories.audit).faults[0]
    assert {entry["kind"] for entry in await entries(gateway.repositories.store, [extracted])} >= {"damaged", "outcome"}


@pytest.mark.parametrize("signed_in", [False, True])
async def test_a_replaced_screenshot_is_a_fault_and_is_not_served(run, signed_in):
    store, run.scope.signed_in = run.repositories.store, signed_in
    sha256 = await run.keep(b"real", "image/jpeg")
    assert verify_run(store, run.id) == []
    await store.write(lambda connection: connection.exec_driver_sql("UPDATE exhibits SET body = x'00', sealed = 0"))
    assert f"picture {sha256} of run {run.id}" in verify_run(store, run.id)[0]
    with pytest.raises(BackendFailed):
        await artifacts.load(store, run.id, sha256)


async def test_a_run_is_found_by_every_site_that_it_reached_however_that_is_typed(gateway, serve):
    last, other = serve({"/": page("There")}), serve({"/": page("Other")})
    first = serve({"/": redirect(last.url)})
    moved, stayed, refused = [
        (await gateway.call(LOCAL, "scrape_webpage", {"url": url})).meta["run"]
        for url in (first.url, other.url, "http://10.1.2.3/")
    ]

    async def found(site):
        return [run.id for run in await search(gateway.repositories.store, RunFilter(site=site), 10)]

    assert await found("127.0.0.1") == [stayed, moved]
    assert await found(first.address) == await found(f" HTTP://{last.address}/a?b#c") == [moved]
    assert await found("10.1.2.3:80") == await found("10.1.2.3") == [refused]
    assert await found("10.1.2.3:81") == await found("example.com") == []


async def test_a_caller_and_a_site_are_found_in_any_letter_case_and_script(gateway):
    url = "https://shop.zoë.example/"
    runs = [
        (await gateway.call(Principal(name), "scrape_webpage", {"url": url})).meta["run"] for name in ("zoë", "Zoë")
    ]
    for wanted in (RunFilter(owner="Zoë"), RunFilter(owner="ZOE\u0308"), RunFilter(site="Zoë.example")):
        assert {run.id for run in await search(gateway.repositories.store, wanted, 10)} == set(runs)


async def test_a_crawl_that_its_budget_stopped_says_so_and_keeps_its_notes(gateway, product, serve):
    product.configure(f'{OPEN_LOOPBACK}[[grant]]\nwho = ["local"]\nbudget = {{ pages = 2 }}')
    site = serve({"*": page("Docs", body="".join(f"<a href=/{n}>Part {n}</a>" for n in range(9)))})
    reply = await gateway.call(LOCAL, "crawl_webpages", {"url": site.url, "followLinks": True, "maxPages": 9})
    [run] = await search(gateway.repositories.store, RunFilter(id=reply.meta["run"]), 1)
    assert (run.outcome, run.stopped_early) == ("ok", True)
    assert "budget.pages" in " ".join((await entries(gateway.repositories.store, [run.id]))[-1]["notes"])
    assert "stopped early" in product.cli("runs").stdout


async def test_a_grant_is_suggested_for_a_run_that_bound_a_profile_to_its_first_site(gateway, serve):
    site = serve({"/": page("Home")})
    await gateway.services.vault.profiles.create(LOCAL, ProfileSettings(name="fresh"))
    reply = await gateway.call(
        LOCAL, "scrape_webpage", {"url": site.url, "sessionOptions": {"profile": {"id": "fresh"}}}
    )
    assert reply.error is None
    assert site.address in await suggest_grant(gateway.repositories, "local", [], 1)


@pytest.mark.parametrize(("kind", "level"), [("ruling", 2), ("write", 2), ("profile", 2), ("secret", 2), ("events", 1)])
async def test_decisions_and_changes_are_flushed_to_the_disk_before_they_are_acknowledged(run, kind, level):
    """SQLite's level 2 is FULL, which syncs the log at each commit."""
    seen = []
    for each in ("events", kind):
        await run.repositories.audit.append(
            each, None, {}, lambda connection: seen.append(connection.exec_driver_sql("PRAGMA synchronous").scalar())
        )
    assert seen == [1, level]
