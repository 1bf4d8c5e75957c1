"""The Audit page, which shows and verifies the audit log."""

import re

from starlette.responses import Response

from browsergate.console.request import ConsoleRequest, page
from browsergate.store.queries import audit_checks, runs

_RUN_ID = re.compile(r"\br_\w+")


@page("/audit")
async def state(visit: ConsoleRequest) -> Response:
    chains, entries = await visit.store.read(audit_checks.log_size)
    # In this order, so that a check which ends meanwhile is not missed.
    checking = visit.site.checks.running
    check = await visit.site.checks.last()
    return await visit.render(
        "audit.html",
        chains=chains,
        entries=entries,
        key=visit.repositories.audit.signer.public_key,
        checking=checking,
        check=check,
        faults=await _own_faults(visit, check.faults) if check else [],
    )


async def _own_faults(visit: ConsoleRequest, faults: list[str]) -> list[str]:
    """Leaves out the faults that name another tenant's run."""
    if visit.tenant is None:
        return faults
    own = await visit.store.read(runs.of_tenant, _RUN_ID.findall(" ".join(faults)), visit.tenant)
    return [fault for fault in faults if own.issuperset(_RUN_ID.findall(fault))]


@page("/audit/verify", "admin", "POST")
async def verify(visit: ConsoleRequest) -> Response:
    await visit.site.checks.start()
    return visit.redirect("/audit")


ROUTES = state, verify
