import pytest
from sqlalchemy import select

from browsergate.policy.grants import Principal
from browsergate.policy.patterns import SitePattern
from browsergate.runs import output
from browsergate.store import artifacts
from browsergate.store.queries import results
from browsergate.store.tables import profiles
from browsergate.vault import ProfileSettings, StorageState, key_rotation
from browsergate.vault.key_rotation import Rotation, rotate_key

ALICE = Principal("alice")
STATE = StorageState.of([{"name": "sid", "value": "1", "domain": "shop.example", "path": "/"}])


@pytest.fixture
async def read_everything(process, monkeypatch):
    """Seals one profile, secret and exhibit, and five results. Gives the check that a process can read them all."""
    monkeypatch.setattr(key_rotation, "_BATCH", 2)
    run = process.call()
    run.scope.signed_in = True
    profile = await process.profiles.create(ALICE, ProfileSettings())
    await process.profiles.save(profile, StorageState(), STATE, prevail=True)
    await process.secrets.put(ALICE, "shop", "hunter22", (SitePattern("shop.example"),))
    page = await run.keep(b"page", "text/plain")
    rows = [run.output.row(part, output.Reply(more=part), sealed=part < 5) for part in range(6)]
    await process.repositories.store.write(results.save_parts, rows)

    async def read(reader):
        store = reader.repositories.store
        assert await reader.profiles.state(profile) == STATE
        assert await reader.vault.fill(reader.call(), "{{secret:shop}}", "https://shop.example/") == "hunter22"
        assert await artifacts.load(store, run.id, page) == (b"page", "text/plain")
        assert [(await output.load(store, run.id, part)).more for part in range(6)] == list(range(6))

    return read


async def test_after_rotation_nothing_needs_the_old_key(process, start, read_everything, tmp_path, on_disk):
    old_key = (tmp_path / "vault.key").read_text()
    old_row = await process.repositories.store.read(lambda db: db.scalar(select(profiles.c.state)))
    async with start() as terminal:
        assert await rotate_key(terminal.repositories, forget_old=True) == Rotation(resealed=8)
    assert old_key not in (tmp_path / "vault.key").read_text()
    assert old_row not in on_disk()
    await read_everything(process)


async def test_an_interrupted_rotation_leaves_everything_readable(process, start, read_everything, monkeypatch):
    seal, sealed = process.repositories.store.cipher.seal, []

    def interrupted(plain, context):
        if len(sealed) == 5:
            raise InterruptedError
        sealed.append(context)
        return seal(plain, context)

    monkeypatch.setattr(process.repositories.store.cipher, "seal", interrupted)
    with pytest.raises(InterruptedError):
        await rotate_key(process.repositories, forget_old=True)
    async with start() as later:
        await read_everything(later)
        assert await rotate_key(later.repositories, forget_old=True) == Rotation(resealed=8)
        await read_everything(later)


async def test_a_damaged_row_is_counted_and_does_not_stop_the_rest(process, read_everything):
    await process.repositories.store.write(lambda db: db.execute(profiles.update().values(state=b"damaged")))
    assert await rotate_key(process.repositories) == Rotation(resealed=7, unreadable=1)
