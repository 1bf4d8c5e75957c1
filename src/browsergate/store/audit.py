"""Writes the audit log. Each process keeps a hash chain of its own, and signs its head with every entry."""

import hashlib
import json
import secrets
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, bindparam

from browsergate.errors import BackendFailed
from browsergate.store import tables
from browsergate.store.database import AnyRow, Store
from browsergate.store.signing import Signer

SIGNING_KEY = "signing.key"
_OF_EVERY_CALL = ("intent", "outcome")
# These only describe reads. Every other kind records a decision or a change, and is flushed to the disk.
_NOT_FLUSHED = (*_OF_EVERY_CALL, "refusal", "events", "picture", "session_closed")
_INSERT_ENTRY = tables.audit.insert()
_INSERT_HEAD = tables.heads.insert()
_UPDATE_HEAD = tables.heads.update().where(tables.heads.c.chain == bindparam("which"))


@dataclass(frozen=True, slots=True)
class Head:
    chain: str
    seq: int = 0
    hash: str = ""

    @property
    def statement(self) -> str:
        return f"browsergate head {self.chain} {self.seq} {self.hash}"


def canonical(value: object) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"))


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()


def entry_hash(entry: Mapping[str, Any]) -> str:
    return digest(canonical({key: value for key, value in entry.items() if key != "hash"}))


def parse_entry(row: AnyRow) -> dict[str, Any]:
    """Returns a stored entry with its hash. Queries go by the columns, so they replace what the JSON says."""
    try:
        entry = dict(json.loads(row.entry))
    except (ValueError, TypeError, RecursionError):
        entry = {"kind": "unreadable"}
    return {**entry, "chain": row.chain, "seq": row.seq, "run": row.run, "hash": row.hash}


def anchors_path(store: Store) -> Path:
    """Returns the file that lists the chains written from here.

    Without this record outside the database, a whole chain could vanish unnoticed.
    """
    return store.home / ("chains" if store.is_sqlite else f"chains-{digest(f'{store.engine.url.database}')[:12]}")


class AuditLog:
    def __init__(self, store: Store, key_path: Path | None = None) -> None:
        self.store = store
        self.signer = Signer(key_path or store.home / SIGNING_KEY)
        self.anchors_path = anchors_path(store)
        self._head = Head(secrets.token_hex(8))

    async def append(
        self, kind: str, run: str | None, facts: Mapping[str, Any], also: Callable[[Connection], object] | None = None
    ) -> None:
        """Appends an entry whose facts are already redacted.

        `also` runs in the same transaction, and may veto it by raising.
        """
        entry = {**facts, "kind": kind, "run": run}
        if kind in _OF_EVERY_CALL and (transaction := self.store.writing_at_once()):
            self._append(transaction, entry, also)
        else:
            await self.store.in_order(
                lambda: self._append(self.store.writing(durable=kind not in _NOT_FLUSHED), entry, also)
            )

    async def close(self) -> None:
        await self.store.in_order(self._anchor)

    def anchors(self) -> dict[str, int]:
        """Returns the minimum length of each chain that was written from here."""
        if not self.anchors_path.exists():
            return {}
        lines = (line.split() for line in self.anchors_path.read_text().splitlines())
        return {words[0]: int(words[1]) for words in lines if len(words) == 2 and words[1].isdecimal()}

    def _append(
        self,
        transaction: AbstractContextManager[Connection],
        facts: Mapping[str, Any],
        also: Callable[[Connection], object] | None,
    ) -> None:
        try:
            with transaction as connection:
                if also:
                    also(connection)
                head = self._insert(connection, facts)
        except BackendFailed:
            # A failed commit may have landed all the same. A new chain is right either way.
            self._head = Head(secrets.token_hex(8))
            raise
        self._head = head
        if head.seq == 1:
            self._anchor()

    def _insert(self, connection: Connection, facts: Mapping[str, Any]) -> Head:
        last = self._head
        at = datetime.now(UTC).isoformat(timespec="milliseconds")
        place = {"chain": last.chain, "seq": last.seq + 1}
        entry = canonical({**facts, **place, "at": at, "previous": last.hash})
        head = Head(last.chain, last.seq + 1, digest(entry))
        signed = {"seq": head.seq, "hash": head.hash, "signature": self.signer.sign(head.statement)}
        connection.execute(_INSERT_ENTRY, {**place, "run": facts["run"], "entry": entry, "hash": head.hash})
        if last.seq:
            connection.execute(_UPDATE_HEAD, {"which": head.chain, **signed})
        else:
            connection.execute(_INSERT_HEAD, {"chain": head.chain, "key": self.signer.public_key, **signed})
        return head

    def _anchor(self) -> None:
        if not self._head.seq:
            return
        try:
            with self.anchors_path.open("a") as file:
                file.write(f"{self._head.chain} {self._head.seq}\n")
        except OSError as error:
            raise BackendFailed(f"cannot write {self.anchors_path}: {error.strerror}.") from None
