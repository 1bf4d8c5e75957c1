"""Finding past runs and what was audited of them."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, select

from browsergate.store.database import Store
from browsergate.store.tables import audit, runs

# As an outcome to search for: any error code.
FAILED = "failed"


@dataclass(frozen=True)
class RunFilter:
    id: str | None = None
    owner: str | None = None
    tenant: str | None = None
    tool: str | None = None
    # Of the first site; it takes in subdomains.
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


async def search(store: Store, wanted: RunFilter, limit: int) -> list[PastRun]:
    """The newest first."""
    newest = runs.c.started.desc()
    # The ids come from an index alone, so that no row is read only to be passed over.
    found = select(runs.c.id).where(*_conditions(wanted)).order_by(newest).limit(limit).correlate(None)
    query = select(*(runs.c[name] for name in PastRun.__dataclass_fields__)).where(runs.c.id.in_(found))
    rows = await store.read(lambda connection: connection.execute(query.order_by(newest)).all())
    return [PastRun(*row) for row in rows]


def _conditions(wanted: RunFilter) -> Iterator[ColumnElement[bool]]:
    for name in ("id", "owner", "tenant", "tool", "session"):
        if value := getattr(wanted, name):
            yield runs.c[name] == value
    if wanted.host:
        yield (runs.c.host == wanted.host) | runs.c.host.endswith(f".{wanted.host}", autoescape=True)
    if wanted.outcome == FAILED:
        yield runs.c.outcome.not_in(("ok", "running", "cancelled"))
    elif wanted.outcome:
        # As an expression, or the planner takes the index of outcomes and reads every row that it names.
        yield runs.c.outcome + "" == wanted.outcome
    if wanted.since is not None:
        yield runs.c.started >= wanted.since
    if wanted.before is not None:
        yield runs.c.started < wanted.before


async def intent(store: Store, run: str) -> dict[str, Any]:
    """Empty if the run has none."""
    query = select(audit.c.entry).where(audit.c.run == run, audit.c.entry.contains('"kind":"intent"'))
    found = map(json.loads, await store.read(lambda connection: connection.scalars(query).all()))
    return next((entry for entry in found if entry["kind"] == "intent"), {})


def task_of(intent: Mapping[str, Any]) -> str:
    """What the caller said that the call is for, if its tool takes that."""
    arguments = intent.get("arguments")
    return str(arguments.get("task") or arguments.get("prompt") or "") if isinstance(arguments, dict) else ""


async def entries(store: Store, run_ids: Sequence[str]) -> list[dict[str, Any]]:
    """In the order in which they happened."""
    query = select(audit.c.entry, audit.c.hash).where(audit.c.run.in_(run_ids))
    rows = await store.read(lambda connection: connection.execute(query).all())
    found = [json.loads(row.entry) | {"hash": row.hash} for row in rows]
    return sorted(found, key=lambda entry: (entry["at"], entry["seq"]))
