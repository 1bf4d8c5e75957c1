"""The Profiles pages, which show owners, expiry and uses, but never what a profile holds."""

from starlette.responses import Response

from browsergate.console.request import ConsoleRequest, page
from browsergate.errors import NotFound
from browsergate.store.queries import profiles
from browsergate.vault.profiles import Profile, Profiles

_PAGE = 200
_USES_A_PAGE = 100


@page("/profiles")
async def listing(visit: ConsoleRequest) -> Response:
    visible, start = await _visible(visit), visit.number("from")
    return await visit.render(
        "profiles.html",
        profiles=visible[start : start + _PAGE],
        later=start + _PAGE if start + _PAGE < len(visible) else None,
        last_used=await visit.store.read(profiles.last_used),
    )


@page("/profiles/{id}")
async def one(visit: ConsoleRequest) -> Response:
    for profile in await _visible(visit):
        if profile.id == visit["id"]:
            uses = await Profiles(visit.repositories).uses(profile, _USES_A_PAGE + 1, start := visit.number("from"))
            older = start + _USES_A_PAGE if len(uses) > _USES_A_PAGE else None
            return await visit.render("profile.html", profile=profile, uses=uses[:_USES_A_PAGE], older=older)
    raise NotFound("there is no such profile.")


async def _visible(visit: ConsoleRequest) -> list[Profile]:
    return [profile for profile in await Profiles(visit.repositories).everyones() if visit.sees(profile.tenant)]


ROUTES = listing, one
