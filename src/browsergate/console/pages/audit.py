"""The state of the audit log."""

from sqlalchemy import func, select
from starlette.responses import Response

from browsergate.console.request import ConsoleRequest, page
from browsergate.store.tables import heads


@page("/audit")
async def state(visit: ConsoleRequest) -> Response:
    size = select(func.count(), func.coalesce(func.sum(heads.c.seq), 0)).select_from(heads)
    chains, entries = await visit.store.read(lambda connection: connection.execute(size).one())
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
