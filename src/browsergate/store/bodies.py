"""The `body` and `sealed` columns of a row that is encrypted only if it is private."""

import asyncio

from browsergate.store.database import AnyRow, Store


async def to_columns(store: Store, plain: bytes, label: str, *, sealed: bool) -> dict[str, object]:
    """Encrypts in a thread, since the first use of the key may wait for the keyring."""
    return {"body": await asyncio.to_thread(store.cipher.seal, plain, label) if sealed else plain, "sealed": sealed}


async def from_row(store: Store, row: AnyRow, label: str) -> bytes:
    return await asyncio.to_thread(store.cipher.unseal, row.body, label) if row.sealed else bytes(row.body)
