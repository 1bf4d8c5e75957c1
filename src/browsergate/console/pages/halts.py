"""The Halt page. Anyone but `local` can halt only their own tenant."""

from starlette.responses import Response

from browsergate.console.request import ConsoleRequest, page
from browsergate.errors import NotFound, PolicyDenied
from browsergate.policy.halt import Halt


@page("/halt")
async def switch(visit: ConsoleRequest) -> Response:
    return await visit.render("halt.html")


@page("/halt", "admin", "POST")
async def halt(visit: ConsoleRequest) -> Response:
    if visit["by_enter"] and not (visit["who"] or visit["domain"]):
        return await visit.render("halt.html")
    only = visit["who"] or None, visit["domain"] or None, visit.tenant or visit["tenant"]
    await visit.repositories.halts.add(Halt.of(*only, visit.principal.name, visit["reason"]))
    return visit.redirect("/halt")


@page("/resume", "admin", "POST")
async def resume(visit: ConsoleRequest) -> Response:
    if visit.tenant is not None and visit["tenant"] != visit.tenant.lower():
        raise PolicyDenied("that halt is not your tenant's own. The server's operator can lift it.")
    for each in await visit.halts():
        if (each.kind, each.target, each.tenant) == (visit["kind"], visit["target"], visit["tenant"]):
            await visit.repositories.halts.lift(Halt(each.kind, each.target, each.tenant, by=visit.principal.name))
            return visit.redirect("/halt")
    raise NotFound("that halt has been lifted already.")


ROUTES = switch, halt, resume
