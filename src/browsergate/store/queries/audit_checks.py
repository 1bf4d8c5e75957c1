"""Queries on the audit log: its size, its latest refusals, and the last time that the console verified it."""

import time
from collections.abc import Sequence

from sqlalchemy import Connection, func, select

from browsergate.store.database import AnyRow
from browsergate.store.tables import audit, audit_checks, heads, runs


def log_size(connection: Connection) -> tuple[int, int]:
    """Returns the number of chains and the number of entries."""
    query = select(func.count(), func.coalesce(func.sum(heads.c.seq), 0)).select_from(heads)
    chains, entries = connection.execute(query).one()
    return chains, entries


def recent_refusal_mentions(connection: Connection, text: str) -> bool:
    refused = select(runs.c.id).filter_by(outcome="policy_denied").order_by(runs.c.started.desc()).limit(5)
    query = select(audit.c.seq).where(audit.c.run.in_(refused), audit.c.entry.contains(text, autoescape=True))
    return connection.execute(query).first() is not None


def last(connection: Connection) -> AnyRow | None:
    return connection.execute(select(audit_checks).order_by(audit_checks.c.ended.desc())).first()


def replace(connection: Connection, entries: int, faults: Sequence[object]) -> None:
    connection.execute(audit_checks.delete())
    connection.execute(audit_checks.insert(), {"ended": time.time(), "entries": entries, "faults": faults})
