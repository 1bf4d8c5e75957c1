"""The audit log as JSON Lines: entries, the signed head of each chain, the page texts if wanted, then a manifest."""

import json
from collections.abc import Iterator
from typing import Any

from sqlalchemy import Connection, select

from browsergate.store import tables
from browsergate.store.audit import AuditLog, canonical, digest

Record = dict[str, Any]


def chain_records(connection: Connection) -> Iterator[Record]:
    audit = tables.audit
    query = select(audit).order_by(audit.c.chain, audit.c.seq).execution_options(yield_per=1000)
    for row in connection.execute(query):
        try:
            entry = dict(json.loads(row.entry))
        except (ValueError, TypeError):
            entry = {"kind": "unreadable"}
        # The columns are what queries go by, so they are what the hash is checked against.
        yield {**entry, "chain": row.chain, "seq": row.seq, "run": row.run, "hash": row.hash}
    for head in connection.execute(select(tables.heads).order_by(tables.heads.c.chain)).mappings():
        yield {"kind": "head", **head}


def text_records(connection: Connection) -> Iterator[Record]:
    """Text read with a profile is encrypted, and stays behind."""
    exhibits = tables.exhibits
    query = select(exhibits).where(exhibits.c.media_type == "text/plain", ~exhibits.c.sealed)
    for row in connection.execute(query.execution_options(yield_per=100)):
        yield {"kind": "text", "run": row.run, "sha256": row.sha256, "text": row.body.decode(errors="replace")}


def manifest_statement(heads: list[Record]) -> str:
    return f"browsergate export {digest(canonical([[head['chain'], head['seq'], head['hash']] for head in heads]))}"


def export(log: AuditLog, *, texts: bool = False) -> Iterator[Record]:
    heads = []
    with log.store.snapshot() as connection:
        for record in chain_records(connection):
            if record["kind"] == "head":
                heads.append(record)
            yield record
        if texts:
            yield from text_records(connection)
    yield {"kind": "manifest", "key": log.signer.public_key, "signature": log.signer.sign(manifest_statement(heads))}
