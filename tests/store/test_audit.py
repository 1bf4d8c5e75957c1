import json

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlalchemy import text

from browsergate.errors import BackendFailed
from browsergate.store import artifacts, tables
from browsergate.store.audit import AuditLog, digest
from browsergate.store.audit_export import export
from browsergate.store.audit_verify import verify, verify_store
from browsergate.store.database import Store


@pytest.fixture(params=["sqlite", "postgres"])
def database(request):
    return request.getfixturevalue("postgres") if request.param == "postgres" else None


@pytest.fixture
async def log(database, tmp_path):
    """Two writers' chains of three entries each, and a page text."""
    store = Store(tmp_path, database)
    for writer in (AuditLog(store), AuditLog(store)):
        for number in range(3):
            await writer.append("outcome", f"r_{number}", {"principal": "ann", "usd": 0.1, "text": "é\0\ud800"})
        await writer.close()
    await artifacts.keep(store, "r_0", b"Team $49", "text/plain", sealed=False)
    yield writer
    store.close()


async def test_an_untouched_log_verifies(log):
    verdict = verify_store(log)
    assert (verdict.entries, verdict.chains, verdict.texts, verdict.faults) == (6, 2, 1, [])


@pytest.mark.parametrize(
    "statements",
    [
        "UPDATE audit SET entry = replace(entry, 'ann', 'bob') WHERE seq = 2",
        "UPDATE audit SET run = 'r_other' WHERE seq = 2",
        "DELETE FROM audit WHERE seq = 1",
        "DELETE FROM audit WHERE seq = 2",
        "DELETE FROM audit WHERE seq = 3",
        "DELETE FROM heads",
        "DELETE FROM audit WHERE seq = 3; "
        "UPDATE heads SET seq = 2, hash = (SELECT hash FROM audit a WHERE a.chain = heads.chain AND a.seq = 2)",
        "DELETE FROM audit; DELETE FROM heads",
        "UPDATE exhibits SET body = substr(body, 2)",
    ],
)
async def test_tampering_with_the_store_shows(log, statements):
    with log.store.writing() as connection:
        for statement in statements.split("; "):
            connection.execute(text(statement))
    assert verify_store(log).faults


async def test_a_last_entry_rewritten_with_its_hash_and_head_shows_by_the_signature(log):
    with log.store.writing() as connection:
        chain, entry = connection.execute(text("SELECT chain, entry FROM audit WHERE seq = 3")).first()
        forged = {"chain": chain, "entry": (entry := entry.replace("ann", "bob")), "hash": digest(entry)}
        connection.execute(
            text("UPDATE audit SET entry = :entry, hash = :hash WHERE chain = :chain AND seq = 3"), forged
        )
        connection.execute(text("UPDATE heads SET hash = :hash WHERE chain = :chain"), forged)
    assert "sign" in verify_store(log).faults[0]


async def test_a_chain_signed_with_another_key_shows(log, tmp_path):
    await AuditLog(log.store, tmp_path / "forger.key").append("intent", "r_9", {})
    assert "not trusted" in verify_store(log).faults[0]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)
@given(st.sets(st.integers(0, 8), min_size=1))
async def test_an_export_with_any_lines_removed_does_not_verify(log, removed):
    lines = [json.loads(json.dumps(record)) for record in export(log)]
    assert len(lines) == 9
    assert not verify(lines, set()).faults
    assert verify([line for number, line in enumerate(lines) if number not in removed], set()).faults


async def test_the_migrations_give_the_tables_that_the_code_uses(log):
    with log.store.reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []


def test_a_store_from_a_later_release_is_left_alone(tmp_path):
    store = Store(tmp_path)
    with store.writing() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '999'"))
    store.close()
    with pytest.raises(BackendFailed, match="later browsergate"):
        Store(tmp_path)
