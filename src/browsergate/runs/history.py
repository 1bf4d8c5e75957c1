"""Finding past runs and what was audited of them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import select

from browsergate.store.database import Store
from browsergate.store.tables import audit, runs


@dataclass(frozen=True)
class Filter:
    id: str | None = None
    owner: str | None = None
    tenant: str | None = None
    tool: str | None = None
    host: str | None = None
    outcome: str | None = None
    session: str | None = None
    since: float | None = None
    before: float | None = None


@dataclass(frozen=True)
class PastRun:
    id: str
    owner: str
    tenant: str
    tool: str
    host: str | None
    session: str | None
    outcome: str
    step: str | None
    pages: int
    usd: float
    started: float
    ended: float | None


async def search(store: Store, wanted: Filter, limit: int) -> list[PastRun]:
    """The newest first."""
    query = (
        select(*(runs.c[name] for name in PastRun.__dataclass_fields__)).order_by(runs.c.started.desc()).limit(limit)
    )
    query = query.filter_by(**{name: value for name, value in vars(wanted).items() if name in runs.c and value})
    if wanted.since is not None:
        query = query.where(runs.c.started >= wanted.since)
    if wanted.before is not None:
        query = query.where(runs.c.started < wanted.before)
    return [PastRun(*row) for row in await store.read(lambda connection: connection.execute(query).all())]


async def entries(store: Store, run_ids: Sequence[str]) -> list[dict[str, Any]]:
    """In the order in which they happened."""
    query = select(audit.c.entry, audit.c.hash).where(audit.c.run.in_(run_ids))
    rows = await store.read(lambda connection: connection.execute(query).all())
    found = [json.loads(row.entry) | {"hash": row.hash} for row in rows]
    return sorted(found, key=lambda entry: (entry["at"], entry["seq"]))
