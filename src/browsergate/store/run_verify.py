"""Checks what is stored beside the audit log against it: each run's row, and its artifacts."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import groupby
from typing import Any

from sqlalchemy import Connection, exists, select

from browsergate.errors import BackendFailed
from browsergate.store.artifacts import checked_body
from browsergate.store.database import AnyRow, Store
from browsergate.store.tables import audit, exhibits, runs

_COMPARED = runs.c["id", "owner", "tenant", "tool", "outcome", "step", "session", "pages", "usd", "stopped_early"]


def row_faults(connection: Connection, only: str | None = None) -> Iterator[str]:
    """Compares the row of every run, or of `only` that one, with its audit entries."""
    joined = select(audit.c.run, audit.c.entry, *_COMPARED).outerjoin(runs, runs.c.id == audit.c.run)
    joined = joined.where(audit.c.run == only if only else audit.c.run.is_not(None)).order_by(audit.c.run)
    for run, group in groupby(connection.execute(joined.execution_options(yield_per=1000)), lambda row: row.run):
        rows = list(group)
        if fault := _row_fault(rows[0], [entry for row in rows for entry in _readable(row.entry)]):
            yield f"run {run} {fault}"
    unaudited = select(runs.c.id).where(~exists().where(audit.c.run == runs.c.id))
    for run in connection.scalars(unaudited.where(runs.c.id == only) if only else unaudited):
        yield f"run {run} has no audit entry"


def artifact_faults(store: Store, connection: Connection, only: str | None = None) -> Iterator[str | None]:
    """Yields one item for each artifact: its fault, "" if it is intact, or None if its key is not here."""
    try:
        has_key = store.cipher.location() is not None
    except BackendFailed:
        has_key = False
    query = select(exhibits).filter_by(run=only) if only else select(exhibits)
    for row in connection.execute(query.execution_options(yield_per=50)):
        if row.sealed and not has_key:
            yield None
            continue
        try:
            checked_body(store, row)
        except BackendFailed as error:
            yield str(error).rstrip(".")
        else:
            yield ""


def _readable(text: str) -> list[dict[str, Any]]:
    """A damaged entry is skipped here, because the check of its chain reports it."""
    with suppress(ValueError, TypeError, RecursionError):
        return [dict(json.loads(text))]
    return []


def _row_fault(row: AnyRow, entries: Sequence[Mapping[str, Any]]) -> str | None:
    by_kind = {str(entry.get("kind")): entry for entry in sorted(entries, key=lambda entry: str(entry.get("at")))}
    opening = by_kind.get("intent") or by_kind.get("refusal")
    if opening is None:
        return "has no entry for its start" if row.id else None
    if row.id is None:
        return "was deleted from the list of runs"
    ending = by_kind.get("outcome") or ({"outcome": "running"} if "intent" in by_kind else opening)
    expected = {"owner": opening.get("principal"), "tenant": opening.get("tenant"), "tool": opening.get("tool")}
    expected |= {name: ending[name] for name in ("outcome", "step", "session", "stopped_early") if name in ending}
    if isinstance(spend := ending.get("spend"), dict):
        expected |= {name: spend.get(name) for name in ("pages", "usd")}
    changed = [name for name, value in expected.items() if getattr(row, name) != value]
    return f"does not match its audit entries: its {' and '.join(changed)} was changed" if changed else None
