"""Queries on the rows of runs that are in progress. Finished runs are searched in `run_history`."""

import time
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Double, Text, bindparam, func, select

from browsergate.policy.grants import Principal
from browsergate.policy.urls import Site
from browsergate.store.database import AnyRow, owned_by
from browsergate.store.heartbeat import GONE_SECONDS, alive
from browsergate.store.tables import run_sites, runs, writers

# The statements that every call runs are built once, since building one takes longer than running it.
_INSERT = runs.insert()
_INSERT_SITE = run_sites.insert()
_INSERT_LATER_SITE = run_sites.insert().from_select(
    ["started", "run", "site"],
    select(runs.c.started, runs.c.id, bindparam("later", type_=Text)).where(runs.c.id == bindparam("which")),
)
_UPDATE = runs.update().where(runs.c.id == bindparam("which"))
_UPDATE_OWN = _UPDATE.where(runs.c.writer == bindparam("me"))
_UPDATE_RUNNING = _UPDATE.where(runs.c.outcome == "running")
_SINCE = bindparam("since", type_=Double)
_ATTENDED = (
    runs.c.durable | (runs.c.started > _SINCE) | runs.c.writer.in_(select(writers.c.id).where(writers.c.seen > _SINCE))
)
_COUNT_RUNNING = select(func.count(), func.count().filter(runs.c.owner == bindparam("who"))).where(
    runs.c.outcome == "running",
    runs.c.tenant == bindparam("where"),
    runs.c.tool.not_in(bindparam("exempt", expanding=True)),
    _ATTENDED,
)


def insert(connection: Connection, row: Mapping[str, Any], site: Site | None) -> None:
    """Stores a new run, with the site that it starts at."""
    connection.execute(_INSERT, {**row, "host": site and site.host})
    if site:
        connection.execute(_INSERT_SITE, {"started": row["started"], "run": row["id"], "site": str(site)})


def add_sites(connection: Connection, run: str, sites: Collection[str]) -> None:
    """Stores the other sites that a run went on to reach."""
    if sites:
        connection.execute(_INSERT_LATER_SITE, [{"which": run, "later": site} for site in sites])


def update(connection: Connection, /, run: str, **values: object) -> None:
    connection.execute(_UPDATE, {"which": run, **values})


def update_running(connection: Connection, /, run: str, **values: object) -> bool:
    """Changes a run that has not ended, and returns whether there was one."""
    return bool(connection.execute(_UPDATE_RUNNING, {"which": run, **values}).rowcount)


def update_own(connection: Connection, /, run: str, writer: str, **values: object) -> bool:
    """Changes a run that still belongs to the process `writer`, and returns whether it did."""
    return bool(connection.execute(_UPDATE_OWN, {"which": run, "me": writer, **values}).rowcount)


def find(connection: Connection, principal: Principal, id: str) -> AnyRow | None:
    """Finds a principal's run by its id or its approval's. The column `attended` says whether its process lives."""
    query = select(runs, runs.c.writer.in_(alive()).label("attended")).where(owned_by(runs, principal))
    named = runs.c.approval == id if id.startswith("a_") else runs.c.id == id
    return connection.execute(query.where(named).order_by(runs.c.started)).first()


def is_running(connection: Connection, run: str) -> bool:
    return connection.execute(select(runs.c.outcome).filter_by(id=run)).scalar() == "running"


def states(connection: Connection, ids: Collection[str]) -> Sequence[AnyRow]:
    query = select(runs.c.id, runs.c.cancel_requested, runs.c.writer, runs.c.pages).where(runs.c.id.in_(ids))
    return connection.execute(query).all()


def of_tenant(connection: Connection, ids: Collection[str], tenant: str) -> set[str]:
    """Those of the runs that belong to the tenant."""
    return set(connection.scalars(select(runs.c.id).where(runs.c.id.in_(ids), runs.c.tenant == tenant)))


def count_running(connection: Connection, principal: Principal, exempt_tools: Sequence[str]) -> tuple[int, int]:
    """Counts the calls in progress on all replicas: those of the principal's tenant, and the principal's own."""
    values = {"who": principal.name, "where": principal.tenant, "since": time.time() - GONE_SECONDS}
    in_tenant, of_principal = connection.execute(_COUNT_RUNNING, {**values, "exempt": exempt_tools}).one()
    return in_tenant, of_principal


def abandoned(connection: Connection, since: float) -> Sequence[AnyRow]:
    """Lists the unfinished runs whose process has sent no heartbeat after the time `since`."""
    return connection.execute(select(runs).where(_abandoned(since))).all()


def close_abandoned(connection: Connection, /, run: str, since: float, **values: object) -> bool:
    """Ends a run if it is still abandoned, and returns whether it was."""
    return bool(connection.execute(runs.update().where(runs.c.id == run, _abandoned(since)).values(values)).rowcount)


def _abandoned(since: float) -> ColumnElement[bool]:
    living = select(writers.c.id).where(writers.c.seen > since)
    return (runs.c.outcome == "running") & ~runs.c.durable & (runs.c.started < since) & runs.c.writer.not_in(living)
