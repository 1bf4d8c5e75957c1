"""The `body` and `sealed` columns of a row that is encrypted only if it is private."""

import asyncio
from functools import partial

from browsergate.store.database import AnyRow, Store


def encode(store: Store, plain: bytes, label: str, *, sealed: bool) -> dict[str, object]:
    return {"body": store.cipher.seal(plain, label) if sealed else plain, "sealed": sealed}


def decode(store: Store, row: AnyRow, label: str) -> bytes:
    # SQLite returns text for a body that somebody has edited by hand.
    body = row.body if isinstance(row.body, bytes) else str(row.body).encode()
    return store.cipher.unseal(body, label) if row.sealed else body


async def to_columns(store: Store, plain: bytes, label: str, *, sealed: bool) -> dict[str, object]:
    """Encrypts in a thread, since the first use of the key may wait for the keyring."""
    work = partial(encode, store, plain, label, sealed=sealed)
    return await asyncio.to_thread(work) if sealed else work()


async def from_row(store: Store, row: AnyRow, label: str) -> bytes:
    work = partial(decode, store, row, label)
    return await asyncio.to_thread(work) if row.sealed else work()
