"""Encrypting everything again under a new key.

The new key is stored beside the old ones before any row changes, and each batch is a transaction, so all rows can be
read at whatever point this stops.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from browsergate.errors import BackendFailed
from browsergate.policy.grants import LOCAL
from browsergate.runs.repositories import Repositories
from browsergate.store.database import AnyRow, Connection, advisory_lock
from browsergate.store.encryption import Cipher
from browsergate.store.queries.encrypted_columns import ENCRYPTED_COLUMNS, EncryptedColumn

_BATCH = 50


@dataclass
class Rotation:
    resealed: int = 0
    # Damaged, or sealed with a key that is gone. They are left as they are.
    unreadable: int = 0


async def rotate_key(repositories: Repositories, *, forget_old: bool = False) -> Rotation:
    store, rotation = repositories.store, Rotation()
    await store.in_order(store.cipher.header)
    await _change_keys(repositories, "added", store.cipher.add_key)
    header = store.cipher.header()
    for column in ENCRYPTED_COLUMNS:
        last = None
        while (last := await store.write(_reencrypt_batch, store.cipher, column, last, rotation)) is not None:
            pass

    def forget(connection: Connection) -> None:
        # Rows that a running call sealed just before the new key, or that another rotation has yet to reach.
        late = sum(column.count_stale(connection, header) for column in ENCRYPTED_COLUMNS)
        if late > rotation.unreadable or store.cipher.header() != header:
            raise BackendFailed("another process wrote meanwhile, so the old keys were kept. Run this again.")
        store.cipher.forget_old_keys()

    if forget_old:
        await repositories.audit.append("key", None, _facts("old keys forgotten"), partial(_alone, forget))
    await repositories.audit.append("key", None, _facts("rotated") | vars(rotation))
    await store.in_order(store.compact)
    return rotation


async def _change_keys(repositories: Repositories, change: str, work: Callable[[], None]) -> None:
    await repositories.audit.append("key", None, _facts(change), partial(_alone, lambda _: work()))


def _facts(change: str) -> dict[str, Any]:
    return {"change": change, "principal": LOCAL.name}


def _alone(work: Callable[[Connection], None], connection: Connection) -> None:
    """Runs `work` under a lock, because two processes that rewrote the keys at once would lose one."""
    advisory_lock(connection, "browsergate keys")
    work(connection)


def _reencrypt_batch(
    connection: Connection, cipher: Cipher, column: EncryptedColumn, after: AnyRow | None, rotation: Rotation
) -> AnyRow | None:
    """Encrypts the next batch of rows under the newest key. Returns the last of them, or None at the end."""
    rows = column.lock_stale(connection, cipher.header(), after, _BATCH)
    for row in rows:
        try:
            plain = cipher.unseal(column.ciphertext(row), column.label(row))
        except BackendFailed:
            rotation.unreadable += 1
            continue
        column.replace(connection, row, cipher.seal(plain, column.label(row)))
        rotation.resealed += 1
    return rows[-1] if rows else None
