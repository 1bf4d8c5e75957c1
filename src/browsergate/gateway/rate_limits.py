"""Checks halts, rate limits and concurrency limits.

They share a transaction with the intent entry, and so hold across replicas.
"""

from browsergate.errors import Halted
from browsergate.gateway.scheduler import busy, over_limit
from browsergate.policy.grants import LOCAL
from browsergate.runs.run import Run
from browsergate.store import quotas
from browsergate.store.database import Connection, advisory_lock
from browsergate.store.queries import runs

# They do no work on any site, and a caller who is halted or at a limit needs them most.
ALWAYS_OPEN = ("read_result", "cancel_run", "browser_close")


def reserve(connection: Connection, run: Run) -> None:
    """Counts the call against its limits. Raises `Halted` or `RateLimited`."""
    principal, permit, limits = run.principal, run.permit, run.policy.config.limits
    shared, works = principal != LOCAL, run.tool not in ALWAYS_OPEN
    run.repositories.halts.read(connection)
    if works and (halt := run.repositories.halts.stopping(principal, [permit.site] if permit.site else [])):
        raise Halted(f"{halt}. An operator can lift that with browsergate resume.")
    if shared:
        advisory_lock(connection, principal.tenant)
    if per_minute := permit.budget.calls_per_minute or (shared and limits.calls_per_minute):
        quotas.take_call(connection, f"{principal.tenant}/{principal.name}", per_minute)
    if shared and limits.tenant_calls_per_minute:
        quotas.take_call(connection, f"tenant {principal.tenant}", limits.tenant_calls_per_minute)
    if shared and works:
        of_tenant, of_principal = runs.count_running(connection, principal, ALWAYS_OPEN)
        if limit := over_limit(of_tenant, of_principal, limits):
            raise busy(limit, limits)
