"""The checks that share a transaction with a call's intent entry, and so hold across replicas."""

import time

from sqlalchemy import Connection, Double, bindparam, func, select

from browsergate.errors import Halted
from browsergate.gateway.scheduler import busy, over_limit
from browsergate.policy.grants import LOCAL
from browsergate.runs.run import Run
from browsergate.store import quotas
from browsergate.store.heartbeat import GONE_SECONDS
from browsergate.store.tables import runs, writers

# They do no work on any site, and a caller who is halted or at a limit needs them most.
ALWAYS_OPEN = ("read_result", "cancel_run", "browser_close")

_SINCE = bindparam("since", type_=Double)
_ATTENDED = (
    runs.c.durable | (runs.c.started > _SINCE) | runs.c.writer.in_(select(writers.c.id).where(writers.c.seen > _SINCE))
)
_RUNNING = select(func.count(), func.count().filter(runs.c.owner == bindparam("who"))).where(
    runs.c.outcome == "running", runs.c.tenant == bindparam("where"), runs.c.tool.not_in(ALWAYS_OPEN), _ATTENDED
)
_LOCK_TENANT = select(func.pg_advisory_xact_lock(func.hashtext(bindparam("where"))))


def reserve(connection: Connection, run: Run) -> None:
    """Raises `Halted` or `RateLimited`."""
    principal, permit, limits = run.principal, run.permit, run.policy.config.limits
    shared, works = principal != LOCAL, run.tool not in ALWAYS_OPEN
    run.repositories.halts.read(connection)
    if works and (halt := run.repositories.halts.stopping(principal, [permit.site] if permit.site else [])):
        raise Halted(f"{halt}. An operator can lift that with browsergate resume.")
    if shared and not run.repositories.store.is_sqlite:
        # SQLite lets in one writer at a time anyway.
        connection.execute(_LOCK_TENANT, {"where": principal.tenant})
    if per_minute := permit.budget.calls_per_minute or (shared and limits.calls_per_minute):
        quotas.take_call(connection, f"{principal.tenant}/{principal.name}", per_minute)
    if shared and limits.tenant_calls_per_minute:
        quotas.take_call(connection, f"tenant {principal.tenant}", limits.tenant_calls_per_minute)
    if shared and works:
        values = {"who": principal.name, "where": principal.tenant, "since": time.time() - GONE_SECONDS}
        of_tenant, of_principal = connection.execute(_RUNNING, values).one()
        if limit := over_limit(of_tenant, of_principal, limits):
            raise busy(limit, limits)
