"""Exports one run, or its whole browser session, as a signed bundle that can be verified elsewhere."""

import base64
import json
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Row, select

from browsergate.errors import BackendFailed, NotFound
from browsergate.store.artifacts import checked_body
from browsergate.store.audit import AuditLog, canonical, digest
from browsergate.store.audit_export import Record, bundle_statement, export
from browsergate.store.audit_verify import verify
from browsergate.store.database import Store
from browsergate.store.run_verify import row_faults
from browsergate.store.tables import audit, exhibits, runs


def bundle(log: AuditLog, run: str) -> list[Record]:
    session = select(runs.c.session).filter_by(id=run).scalar_subquery()
    with log.store.reading() as connection:
        calls = {run, *connection.scalars(select(runs.c.id).where(runs.c.session == session))}
        # A row that was edited into this session must not bring another run into the bundle.
        for fault in (fault for call in calls for fault in row_faults(connection, call)):
            raise BackendFailed(f"{fault}. Run browsergate audit verify.")
        kept = connection.execute(select(exhibits).where(exhibits.c.run.in_(calls)).order_by(exhibits.c.created)).all()
    entries = _proven_entries(log, run, calls)
    named = json.dumps(entries)
    # An artifact is vouched for by the entry that gives its hash.
    shown = [_artifact(log.store, row) for row in kept if row.sha256 in named]
    records = [{"kind": "bundle", "run": run, "at": datetime.now(UTC).isoformat(timespec="seconds")}, *entries, *shown]
    signature = log.signer.sign(bundle_statement(run, [digest(canonical(record)) for record in records]))
    return [*records, {"kind": "manifest", "key": log.signer.public_key, "signature": signature}]


def _proven_entries(log: AuditLog, run: str, calls: set[str]) -> list[Record]:
    """Follows each chain that the run is in to its signed head, so that signing a bundle cannot launder an edit."""
    anchors = log.anchors()
    with log.store.reading() as connection:
        chains = set(connection.scalars(select(audit.c.chain).where(audit.c.run.in_(calls))))
    if not chains:
        raise NotFound(f"there is no run {run!r}. browsergate runs lists them.")
    entries = []

    def passing() -> Iterator[Record]:
        for record in export(log, chains=chains):
            if record.get("run") in calls:
                entries.append(record)
            yield record

    verdict = verify(passing(), {log.signer.public_key}, {chain: anchors.get(chain, 0) for chain in chains})
    if verdict.faults:
        raise BackendFailed(
            f"the audit log around {run} is not intact: {verdict.faults[0]}. Run browsergate audit verify."
        )
    return sorted(entries, key=lambda entry: (entry["at"], entry["seq"]))


def _artifact(store: Store, row: Row[Any]) -> Record:
    record = {"kind": "exhibit", "run": row.run, "sha256": row.sha256, "media_type": row.media_type}
    if row.sealed:
        return record | {"withheld": "it was read while signed in"}
    body = checked_body(store, row)
    if row.media_type.startswith("image/"):
        return record | {"base64": base64.b64encode(body).decode()}
    return record | {"text": body.decode(errors="replace")}
