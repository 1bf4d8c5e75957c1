"""A hosted profile's sign-ins, from the context that the service loads them into to the scope, and back.

Pages are never opened in that context: it cannot be closed, so leaving it would send the writes that are held.
"""

from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager

from browsergate.backends.cdp import Cdp, Json, RemoteTab
from browsergate.backends.cleanup import to_the_end
from browsergate.backends.cookies import get_cookies, set_cookies
from browsergate.errors import BackendFailed
from browsergate.policy.patterns import SitePattern
from browsergate.policy.urls import DEFAULT_PORTS
from browsergate.runs.run import Run
from browsergate.scope.scope import Scope
from browsergate.vault import StorageState

_MAX_ORIGINS = 10
_LONG_AGO = 1


@asynccontextmanager
async def carrying(cdp: Cdp, run: Run, origins: Iterable[str], *, persist: bool) -> AsyncIterator[None]:
    """`origins` are those of the call's URLs: local storage can be read only for an origin that is named."""
    scope = run.scope
    cookies, storage = await get_cookies(cdp), []
    for origin in list(dict.fromkeys([*origins, *_origins(_sites(scope))]))[:_MAX_ORIGINS]:
        async with _blank_page(cdp, origin) as (tab, where):
            items = (await tab.send("DOMStorage.getDOMStorageItems", storageId=where))["entries"]
        storage.append({"origin": origin, "localStorage": [{"name": name, "value": value} for name, value in items]})
    loaded = StorageState.of(cookies, storage).within(_sites(scope))
    scope.cookies.replace(loaded.cookies)
    scope.storage = loaded.origins
    scope.on_emit()
    before = _state(scope)
    try:
        yield
    finally:
        if persist:
            await to_the_end(_save(cdp, run, before))


async def _save(cdp: Cdp, run: Run, before: StorageState) -> None:
    sites, after = _sites(run.scope), _state(run.scope)
    changed = StorageState({key: entry for key, entry in after.entries.items() if before.entries.get(key) != entry})
    removed = StorageState(
        {key: entry for key, entry in before.within(sites).entries.items() if key not in after.entries}
    )
    try:
        await set_cookies(cdp, [*changed.cookies, *(cookie | {"expires": _LONG_AGO} for cookie in removed.cookies)])
        for state, method in ((changed, "setDOMStorageItem"), (removed, "removeDOMStorageItem")):
            for origin in state.origins[:_MAX_ORIGINS]:
                async with _blank_page(cdp, origin["origin"]) as (tab, where):
                    for item in origin["localStorage"]:
                        await tab.send(f"DOMStorage.{method}", storageId=where, key=item["name"], value=item["value"])
    except BackendFailed as error:
        run.trail.cleanup["hosted profile"] = f"not saved: {error}"
        run.note(f"The hosted profile's changes were not saved: {error}")


@asynccontextmanager
async def _blank_page(cdp: Cdp, origin: str) -> AsyncIterator[tuple[RemoteTab, Json]]:
    """A page of that origin for which nothing is sent, and the id of its local storage."""
    try:
        async with cdp.tab() as tab:
            await tab.send("Page.enable")
            await tab.send("Network.enable")
            await tab.send("Network.setBypassServiceWorker", bypass=True)
            await cdp.navigate(tab.session, f"{origin}/")
            # The policy keeps the browser from asking the site for an icon.
            headers = {"Content-Type": "text/html", "Content-Security-Policy": "default-src 'none'"}
            await tab.send(
                "Fetch.fulfillRequest",
                requestId=(await tab.next("Fetch.requestPaused"))["requestId"],
                responseCode=200,
                responseHeaders=[{"name": name, "value": value} for name, value in headers.items()],
                body="",
            )
            await tab.next("Page.frameNavigated")
            yield tab, {"securityOrigin": origin, "isLocalStorage": True}
    except TimeoutError:
        raise BackendFailed(f"the hosted profile's storage for {origin} could not be opened. Try again.") from None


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
