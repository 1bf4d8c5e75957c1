"""The pages that a durable run has read, so that after a crash it goes on without asking the site again."""

import zlib
from hashlib import sha256

from pydantic import ConfigDict, TypeAdapter
from sqlalchemy import Connection, select

from browsergate.policy.urls import Url
from browsergate.runs.run import Run
from browsergate.scraping.page_read import PageRead
from browsergate.store.database import upsert
from browsergate.store.tables import journal

_READING = TypeAdapter(tuple[PageRead], config=ConfigDict(ser_json_bytes="base64", val_json_bytes="base64"))


def _key(url: Url) -> str:
    return sha256(url.href.encode()).hexdigest()


async def note(run: Run, url: Url, reading: PageRead) -> None:
    store, key = run.repositories.store, _key(url)
    body = store.cipher.seal(zlib.compress(_READING.dump_json((reading,)), 1), f"journal {run.id} {key}")

    def insert(connection: Connection) -> None:
        connection.execute(upsert(connection, journal).values(run=run.id, key=key, body=body).on_conflict_do_nothing())

    await store.write(insert)


async def recall(run: Run, url: Url) -> PageRead | None:
    store, key = run.repositories.store, _key(url)
    query = select(journal.c.body).where(journal.c.run == run.id, journal.c.key == key)
    body = await store.read(lambda connection: connection.scalar(query))
    if body is None:
        return None
    return _READING.validate_json(zlib.decompress(store.cipher.unseal(body, f"journal {run.id} {key}")))[0]
