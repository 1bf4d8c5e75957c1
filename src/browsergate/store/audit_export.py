"""Exports the audit log as JSON Lines: entries, each chain's signed head, optionally page texts, and a manifest."""

from collections.abc import Collection, Iterator
from typing import Any

from sqlalchemy import Connection, select

from browsergate.store import tables
from browsergate.store.audit import AuditLog, canonical, digest, parse_entry

Record = dict[str, Any]


def chain_records(connection: Connection, only: Collection[str] | None = None) -> Iterator[Record]:
    audit = tables.audit
    entries = select(audit).order_by(audit.c.chain, audit.c.seq)
    heads = select(tables.heads).order_by(tables.heads.c.chain)
    if only is not None:
        entries, heads = entries.where(audit.c.chain.in_(only)), heads.where(tables.heads.c.chain.in_(only))
    for row in connection.execute(entries.execution_options(yield_per=1000)):
        yield parse_entry(row)
    for head in connection.execute(heads).mappings():
        yield {"kind": "head", **head}


def text_records(connection: Connection) -> Iterator[Record]:
    """Text read with a profile is encrypted, and stays behind."""
    exhibits = tables.exhibits
    query = select(exhibits).where(exhibits.c.media_type == "text/plain", ~exhibits.c.sealed)
    for row in connection.execute(query.execution_options(yield_per=100)):
        yield {"kind": "text", "run": row.run, "sha256": row.sha256, "text": row.body.decode(errors="replace")}


def manifest_statement(heads: list[Record]) -> str:
    return f"browsergate export {digest(canonical([[head['chain'], head['seq'], head['hash']] for head in heads]))}"


def bundle_statement(run: str, hashes: list[str]) -> str:
    return f"browsergate bundle {run} {digest(canonical(hashes))}"


def export(log: AuditLog, *, texts: bool = False, chains: Collection[str] | None = None) -> Iterator[Record]:
    heads = []
    with log.store.snapshot() as connection:
        for record in chain_records(connection, chains):
            if record["kind"] == "head":
                heads.append(record)
            yield record
        if texts:
            yield from text_records(connection)
    yield {"kind": "manifest", "key": log.signer.public_key, "signature": log.signer.sign(manifest_statement(heads))}
