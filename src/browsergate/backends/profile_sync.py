"""A hosted profile's sign-ins, from the context that the service loads them into to the scope, and back.

Pages are never opened in that context: it cannot be closed, so leaving it would send the writes that are held.
"""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager

from browsergate.backends.cleanup import to_the_end
from browsergate.browser.page import Browser, BrowserContext, CdpError
from browsergate.browser.page.storage import read_storage, write_storage
from browsergate.errors import BackendFailed
from browsergate.policy.patterns import SitePattern
from browsergate.policy.urls import DEFAULT_PORTS
from browsergate.runs.run import Run
from browsergate.scope.scope import Scope
from browsergate.vault import StorageState

_MAX_ORIGINS = 10
_LONG_AGO = 1
_SYNC_SECONDS = 120


@asynccontextmanager
async def synced_profile(browser: Browser, run: Run, origins: Iterable[str], *, persist: bool) -> AsyncIterator[None]:
    """`origins` are those of the call's URLs: storage can be read only for an origin that is named."""
    scope, context = run.scope, browser.default_context
    named = list(dict.fromkeys([*origins, *_origins(_sites(scope))]))[:_MAX_ORIGINS]
    try:
        async with asyncio.timeout(_SYNC_SECONDS):
            cookies, storage = await context.cookies(partitioned=False), await read_storage(context, named)
    except (CdpError, TimeoutError):
        raise BackendFailed("the hosted profile's cookies and storage could not be read. Try again.") from None
    loaded = StorageState.of(cookies, storage).within(_sites(scope))
    scope.cookies.replace(loaded.cookies)
    scope.storage = loaded.origins
    scope.on_emit()
    before = _state(scope)
    try:
        yield
    finally:
        if persist:
            await to_the_end(_save(context, run, before))


async def _save(context: BrowserContext, run: Run, before: StorageState) -> None:
    sites, after = _sites(run.scope), _state(run.scope)
    changed = StorageState({key: entry for key, entry in after.entries.items() if before.entries.get(key) != entry})
    removed = StorageState(
        {key: entry for key, entry in before.within(sites).entries.items() if key not in after.entries}
    )
    removals = [
        {"origin": each["origin"], "localStorage": [item | {"value": None} for item in each["localStorage"]]}
        for each in removed.origins[:_MAX_ORIGINS]
    ]
    try:
        async with asyncio.timeout(_SYNC_SECONDS):
            await context.add_cookies([*changed.cookies, *(each | {"expires": _LONG_AGO} for each in removed.cookies)])
            await write_storage(context, [*changed.origins[:_MAX_ORIGINS], *removals])
    except (CdpError, TimeoutError) as error:
        cause = str(error) or "the remote browser did not answer"
        run.trail.cleanup["hosted profile"] = f"not saved: {cause}"
        run.note(f"The hosted profile's changes were not saved: {cause}.")


def _state(scope: Scope) -> StorageState:
    return StorageState.of(scope.cookies.export(), scope.storage).within(_sites(scope))


def _sites(scope: Scope) -> tuple[SitePattern, ...]:
    """Those of the profile, which is the first credential that a scope takes. None once it has been revoked."""
    confinements = list(scope.confinements.values())
    return confinements[0] if confinements and all(confinements) else ()


def _origins(sites: tuple[SitePattern, ...]) -> list[str]:
    return [
        f"https://{site.host}" for site in sites if not site.subdomains and site.port in (None, DEFAULT_PORTS["https"])
    ]
