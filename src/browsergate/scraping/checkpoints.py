"""Stores the pages that a durable run has read, so that after a crash it goes on without asking the site again."""

import zlib
from dataclasses import replace
from hashlib import sha256

from pydantic import ConfigDict, TypeAdapter

from browsergate.content import StyleSheet
from browsergate.policy.urls import Url
from browsergate.runs.run import Run
from browsergate.scraping.page_read import PageRead
from browsergate.store.queries import results

_CONFIG = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64", arbitrary_types_allowed=True)
_READING = TypeAdapter(tuple[PageRead], config=_CONFIG)


def _key(url: Url) -> str:
    return sha256(url.href.encode()).hexdigest()


async def save(run: Run, url: Url, reading: PageRead) -> None:
    """Of its style sheets, which many pages share, only the addresses are stored. Its tree is not stored."""
    store, key = run.repositories.store, _key(url)
    sheets = dict.fromkeys(reading.page.style_sheets, StyleSheet(""))
    reading = replace(reading, page=replace(reading.page, style_sheets=sheets, tree=None))
    body = store.cipher.seal(zlib.compress(_READING.dump_json((reading,)), 1), f"journal {run.id} {key}")
    await store.write(results.save_checkpoint, run.id, key, body)


async def load(run: Run, url: Url) -> PageRead | None:
    store, key = run.repositories.store, _key(url)
    body = await store.read(results.checkpoint, run.id, key)
    if body is None:
        return None
    return _READING.validate_json(zlib.decompress(store.cipher.unseal(body, f"journal {run.id} {key}")))[0]
