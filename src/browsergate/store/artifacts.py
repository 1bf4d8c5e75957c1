"""Stores the page texts and screenshots that a run keeps as evidence."""

import hashlib
import time

from sqlalchemy import select

from browsergate.errors import BackendFailed
from browsergate.store import bodies
from browsergate.store.database import AnyRow, Store, upsert
from browsergate.store.queries.encrypted_columns import artifact_label
from browsergate.store.tables import exhibits

NOTES_MEDIA_TYPE = "text/x-notes"


async def keep(store: Store, run: str, body: bytes, media_type: str, *, sealed: bool) -> str:
    """Stores an artifact, and returns the SHA-256 by which the audit log refers to it."""
    sha256 = hashlib.sha256(body).hexdigest()
    row = {"run": run, "sha256": sha256, "media_type": media_type}
    columns = await bodies.to_columns(store, body, artifact_label(run, sha256), sealed=sealed)
    await store.write(
        lambda connection: connection.execute(
            upsert(connection, exhibits).values(created=time.time(), **row, **columns).on_conflict_do_nothing()
        )
    )
    return sha256


async def is_sealed(store: Store, run: str, sha256: str) -> bool | None:
    """Returns whether an artifact is encrypted, or None if it is not stored."""
    query = select(exhibits.c.sealed).where(exhibits.c.run == run, exhibits.c.sha256 == sha256)
    sealed: bool | None = await store.read(lambda connection: connection.scalar(query))
    return sealed


async def load(store: Store, run: str, sha256: str) -> tuple[bytes, str] | None:
    """Returns an artifact's bytes and media type. Raises `BackendFailed` if they no longer match their hash."""
    query = select(exhibits).where(exhibits.c.run == run, exhibits.c.sha256 == sha256)
    row = await store.read(lambda connection: connection.execute(query).first())
    return None if row is None else (checked_body(store, row), row.media_type)


def checked_body(store: Store, row: AnyRow) -> bytes:
    """Decrypts an artifact if need be, and checks it against the hash that the audit log knows it by."""
    body = bodies.decode(store, row, artifact_label(row.run, row.sha256))
    if hashlib.sha256(body).hexdigest() != row.sha256:
        kind = {"image/jpeg": "picture", "application/json": "extraction", NOTES_MEDIA_TYPE: "text of the notes"}
        raise BackendFailed(f"the {kind.get(row.media_type, 'page text')} {row.sha256} of run {row.run} was changed.")
    return body
