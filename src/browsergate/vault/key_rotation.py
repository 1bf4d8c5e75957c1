"""Encrypting everything again under a new key.

The new key is stored beside the old ones before any row changes, and each batch is a transaction, so all rows can be
read at whatever point this stops.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from sqlalchemy import Column, ColumnElement, Connection, LargeBinary, Row, func, select, text, tuple_

from browsergate.errors import BackendFailed
from browsergate.policy.grants import LOCAL
from browsergate.runs.repositories import Repositories
from browsergate.store.database import Store
from browsergate.store.encryption import HEADER_BYTES, Cipher
from browsergate.store.tables import exhibits, results
from browsergate.store.vault_tables import profiles, secrets
from browsergate.vault.profiles import context
from browsergate.vault.secrets import Secret

_BATCH = 50


@dataclass(frozen=True)
class _Sealed:
    column: Column[bytes]
    rows: ColumnElement[bool]
    context: Callable[[Row[Any]], str]


_SEALED = (
    _Sealed(profiles.c.state, profiles.c.state.is_not(None), lambda row: context(row.id)),
    _Sealed(secrets.c.value, secrets.c.value.is_not(None), lambda row: Secret.of(row).context),
    _Sealed(results.c.body, results.c.sealed, lambda row: f"result {row.run} {row.part}"),
    _Sealed(exhibits.c.body, exhibits.c.sealed, lambda row: f"exhibit {row.run} {row.sha256}"),
)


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
    for sealed in _SEALED:
        after: tuple[Any, ...] | None = ()
        while after is not None:
            after = await store.write(partial(_reseal, store.cipher, sealed, after, rotation))

    def forget(connection: Connection) -> None:
        # Rows that a running call sealed just before the new key, or that another rotation has yet to reach.
        late = sum(
            connection.scalar(select(func.count()).where(sealed.rows, _stale(sealed, header))) or 0
            for sealed in _SEALED
        )
        if late > rotation.unreadable or store.cipher.header() != header:
            raise BackendFailed("another process wrote meanwhile, so the old keys were kept. Run this again.")
        store.cipher.forget_old_keys()

    if forget_old:
        await repositories.audit.append("key", None, _facts("old keys forgotten"), partial(_alone, forget))
    await repositories.audit.append("key", None, _facts("rotated") | vars(rotation))
    await store.in_order(partial(_compact, store))
    return rotation


async def _change_keys(repositories: Repositories, change: str, work: Callable[[], None]) -> None:
    await repositories.audit.append("key", None, _facts(change), partial(_alone, lambda _: work()))


def _facts(change: str) -> dict[str, Any]:
    return {"change": change, "principal": LOCAL.name}


def _alone(work: Callable[[Connection], None], connection: Connection) -> None:
    """Two processes that rewrote the keys at once would lose one. SQLite's transaction excludes others by itself."""
    if connection.dialect.name != "sqlite":
        connection.execute(text("SELECT pg_advisory_xact_lock(hashtext('browsergate keys'))"))
    work(connection)


def _stale(sealed: _Sealed, header: bytes) -> ColumnElement[bool]:
    return func.substr(sealed.column, 1, HEADER_BYTES, type_=LargeBinary) != header


def _reseal(
    cipher: Cipher, sealed: _Sealed, after: tuple[Any, ...], rotation: Rotation, connection: Connection
) -> tuple[Any, ...] | None:
    """One batch. Returns the key to go on after, or None at the end."""
    table = sealed.column.table
    keys = list(table.primary_key.columns)
    query = select(table).where(sealed.rows, _stale(sealed, cipher.header())).order_by(*keys)
    if after:
        query = query.where(tuple_(*keys) > after)
    last = None
    for row in connection.execute(query.limit(_BATCH).with_for_update()).all():
        last = tuple(row._mapping[key] for key in keys)
        try:
            plain = cipher.unseal(row._mapping[sealed.column], sealed.context(row))
        except BackendFailed:
            rotation.unreadable += 1
            continue
        fresh = {sealed.column: cipher.seal(plain, sealed.context(row))}
        connection.execute(table.update().where(tuple_(*keys) == last).values(fresh))
        rotation.resealed += 1
    return last


def _compact(store: Store) -> None:
    """SQLite's free pages and its log still hold what the old key opens."""
    if store.is_sqlite:
        with store.reading() as connection:
            connection.exec_driver_sql("VACUUM")
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
