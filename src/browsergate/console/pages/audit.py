"""The Audit page, which shows and verifies the audit log."""

from starlette.responses import Response

from browsergate.console.request import ConsoleRequest, page
from browsergate.store.queries import audit_checks


@page("/audit")
async def state(visit: ConsoleRequest) -> Response:
    chains, entries = await visit.store.read(audit_checks.log_size)
    # In this order, so that a check which ends meanwhile is not missed.
    checking = visit.site.checks.running
    return await visit.render(
        "audit.html",
        chains=chains,
        entries=entries,
        key=visit.repositories.audit.signer.public_key,
        checking=checking,
        check=await visit.site.checks.last(),
    )


@page("/audit/verify", "admin", "POST")
async def verify(visit: ConsoleRequest) -> Response:
    await visit.site.checks.start()
    return visit.redirect("/audit")


ROUTES = state, verify
