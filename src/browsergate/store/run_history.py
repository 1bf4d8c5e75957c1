"""Searches past runs, and reads their audit entries."""

import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import ColumnElement, func, literal, select

from browsergate.errors import ApprovalRequired, InvalidInput
from browsergate.policy.patterns import SitePattern
from browsergate.policy.urls import Site
from browsergate.store.audit import entry_hash, parse_entry
from browsergate.store.database import AnyRow, Store
from browsergate.store.tables import audit, run_sites, runs

# As an outcome to search for: any error code, except that of a poll that found an approval still pending.
FAILED = "failed"
DAMAGED = "damaged"


@dataclass(frozen=True)
class RunFilter:
    id: str | None = None
    owner: str | None = None
    tenant: str | None = None
    tool: str | None = None
    # A host, host:port or URL that the run reached. It takes in subdomains.
    site: str | None = None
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
    stopped_early: bool


async def search(store: Store, wanted: RunFilter, limit: int) -> list[PastRun]:
    """Returns the runs that match, the newest first."""
    newest = runs.c.started.desc()
    # The ids come from an index alone, so that no row is read only to be passed over.
    found = select(runs.c.id).where(*_conditions(wanted))
    if wanted.site:
        same_run = (run_sites.c.started == runs.c.started) & (run_sites.c.run == runs.c.id)
        keys = run_sites.c.started, run_sites.c.run
        found = found.with_only_columns(run_sites.c.run).select_from(run_sites).join(runs, same_run)
        found = found.where(_at_site(wanted.site)).group_by(*keys).order_by(*(key.desc() for key in keys))
    else:
        found = found.order_by(newest)
    found = found.limit(limit).correlate(None)
    query = select(*(runs.c[name] for name in PastRun.__dataclass_fields__)).where(runs.c.id.in_(found))
    rows = await store.read(lambda connection: connection.execute(query.order_by(newest)).all())
    return [PastRun(*row) for row in rows]


def _conditions(wanted: RunFilter) -> Iterator[ColumnElement[bool]]:
    for name in ("id", "tenant", "tool", "session"):
        if value := getattr(wanted, name):
            yield runs.c[name] == value
    if wanted.owner:
        # Tokens store names in lower case, and issuers as they come. SQLite's lower() knows only ASCII.
        name = unicodedata.normalize("NFKC", wanted.owner.strip())
        yield runs.c.owner.in_((name, name.lower())) | (func.lower(runs.c.owner) == name.lower())
    if wanted.outcome == FAILED:
        yield runs.c.outcome.not_in(("ok", "running", "cancelled", ApprovalRequired.code))
    elif wanted.outcome:
        # As an expression, or the planner takes the index of outcomes and reads every row that it names.
        yield runs.c.outcome + "" == wanted.outcome
    if wanted.since is not None:
        yield runs.c.started >= wanted.since
    if wanted.before is not None:
        yield runs.c.started < wanted.before


def _at_site(text: str) -> ColumnElement[bool]:
    try:
        pattern = SitePattern.from_address(text)
    except ValueError as error:
        raise InvalidInput(f"{error}.") from None
    dotted = literal(".") + run_sites.c.site
    if pattern.port is not None:
        return dotted.endswith(f".{Site(pattern.host, pattern.port)}", autoescape=True)
    return (dotted + ":").contains(f".{pattern.host}:", autoescape=True)


async def intent(store: Store, run: str) -> dict[str, Any]:
    """Returns a run's intent entry, or an empty dictionary if it has none."""
    query = select(audit).where(audit.c.run == run, audit.c.entry.contains('"kind":"intent"'))
    found = map(_checked, await store.read(lambda connection: connection.execute(query).all()))
    return next((entry for entry in found if entry["kind"] == "intent"), {})


def task_of(intent: Mapping[str, Any]) -> str:
    """Returns the task or prompt that the caller gave, if its tool takes one."""
    arguments = intent.get("arguments")
    return str(arguments.get("task") or arguments.get("prompt") or "") if isinstance(arguments, dict) else ""


async def entries(store: Store, run_ids: Sequence[str]) -> list[dict[str, Any]]:
    """Returns the audit entries of these runs, in the order in which they happened."""
    query = select(audit).where(audit.c.run.in_(run_ids))
    found = map(_checked, await store.read(lambda connection: connection.execute(query).all()))
    return sorted(found, key=lambda entry: (entry["at"], entry["seq"]))


def _checked(row: AnyRow) -> dict[str, Any]:
    """An entry that does not match its hash is not shown: an entry of the kind `damaged` stands in for it."""
    entry = parse_entry(row)
    if entry_hash(entry) == row.hash:
        return entry
    at = datetime.now(UTC).isoformat(timespec="milliseconds")
    return {"kind": DAMAGED, "chain": row.chain, "seq": row.seq, "run": row.run, "hash": row.hash, "at": at}
