"""One run as a file that can be checked elsewhere: its audit entries and exhibits, and nothing of any other run."""

import base64
import hashlib
import json
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Row, select

from browsergate.errors import BackendFailed, NotFound
from browsergate.store.audit import AuditLog, canonical, digest
from browsergate.store.audit_export import Record, bundle_statement, export
from browsergate.store.audit_verify import verify
from browsergate.store.tables import audit, exhibits


def bundle(log: AuditLog, run: str) -> list[Record]:
    entries = _proven_entries(log, run)
    with log.store.reading() as connection:
        kept = connection.execute(select(exhibits).filter_by(run=run).order_by(exhibits.c.created)).all()
    named = json.dumps(entries)
    # An exhibit is vouched for by the entry that gives its hash.
    shown = [_exhibit(row) for row in kept if row.sha256 in named]
    records = [{"kind": "bundle", "run": run, "at": datetime.now(UTC).isoformat(timespec="seconds")}, *entries, *shown]
    signature = log.signer.sign(bundle_statement(run, [digest(canonical(record)) for record in records]))
    return [*records, {"kind": "manifest", "key": log.signer.public_key, "signature": signature}]


def _proven_entries(log: AuditLog, run: str) -> list[Record]:
    """Follows each chain that the run is in to its signed head, so that signing a bundle cannot launder an edit."""
    anchors = log.anchors()
    with log.store.reading() as connection:
        chains = set(connection.scalars(select(audit.c.chain).filter_by(run=run)))
    if not chains:
        raise NotFound(f"there is no run {run!r}. browsergate runs lists them.")
    entries = []

    def passing() -> Iterator[Record]:
        for record in export(log, chains=chains):
            if record.get("run") == run:
                entries.append(record)
            yield record

    verdict = verify(passing(), {log.signer.public_key}, {chain: anchors.get(chain, 0) for chain in chains})
    if verdict.faults:
        raise BackendFailed(
            f"the audit log around {run} is not intact: {verdict.faults[0]}. Run browsergate audit verify."
        )
    return sorted(entries, key=lambda entry: (entry["at"], entry["seq"]))


def _exhibit(row: Row[Any]) -> Record:
    record = {"kind": "exhibit", "run": row.run, "sha256": row.sha256, "media_type": row.media_type}
    if row.sealed:
        return record | {"withheld": "it was read while signed in"}
    if hashlib.sha256(row.body).hexdigest() != row.sha256:
        raise BackendFailed(f"the exhibit {row.sha256} of {row.run} was changed. Run browsergate audit verify.")
    if row.media_type.startswith("image/"):
        return record | {"base64": base64.b64encode(row.body).decode()}
    return record | {"text": row.body.decode(errors="replace")}
