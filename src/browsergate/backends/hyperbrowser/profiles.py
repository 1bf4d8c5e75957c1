"""Finds, adopts and deletes the profiles that the hosted service stores."""

from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count

from browsergate.backends.hyperbrowser.api import HyperbrowserApi, ServiceFailed, checked_id, is_id
from browsergate.errors import InvalidInput
from browsergate.policy.grants import Principal
from browsergate.runs.run import Run
from browsergate.vault.profiles import Profile, Profiles, ProfileSettings

_A_PAGE = 100


@dataclass(frozen=True)
class HostedProfile:
    id: str
    name: str | None


async def find(api: HyperbrowserApi, id: str) -> HostedProfile | None:
    if not is_id(id):
        return None
    try:
        found = await api.call("look the profile up", lambda sdk: sdk.profiles.get(id))
    except ServiceFailed as error:
        if error.status in (400, 404):
            return None
        raise
    return HostedProfile(id, found.name)


async def every(api: HyperbrowserApi) -> list[HostedProfile]:
    found: dict[str, HostedProfile] = {}
    for number in count(1):
        listed, more = await _page(api, number)
        new = {profile.id: profile for profile in listed if profile.id not in found}
        found |= new
        if not (more and new):
            break
    return list(found.values())


async def adopt(
    profiles: Profiles, hosted: HostedProfile, owner: Principal, terms: ProfileSettings, by: Run | None = None
) -> Profile:
    """Gives a hosted profile an owner and settings here.

    Its logins stay at the service, and it keeps its name if that is free.
    """
    if taken := next((each for each in await profiles.everyones() if each.hosted_id == hosted.id), None):
        raise InvalidInput(f"the hosted profile {hosted.id} has been adopted already, by {taken.owner}.")
    if terms.name is None:
        with suppress(InvalidInput):
            await profiles.check_new(owner, named := replace(terms, name=hosted.name))
            terms = named
    return await profiles.create(owner, terms, by=by, hosted_id=hosted.id)


async def delete(api: HyperbrowserApi, id: str) -> None:
    try:
        deleted = await api.call("delete the profile", lambda sdk: sdk.profiles.delete(checked_id(id)))
    except ServiceFailed as error:
        if error.status == 404:
            return
        raise
    if not deleted.success:
        raise ServiceFailed("the hosted service would not delete the profile. Try again when no session is using it.")


async def _page(api: HyperbrowserApi, number: int) -> tuple[list[HostedProfile], bool]:
    page = await api.call("list profiles", lambda sdk: sdk.profiles.list({"page": number, "limit": _A_PAGE}))
    return [HostedProfile(checked_id(profile.id), profile.name) for profile in page.profiles], page.has_more
