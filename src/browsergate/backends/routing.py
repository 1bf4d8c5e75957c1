"""Which scopes run elsewhere, and their way there."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from dataclasses import replace

from browsergate.backends.backend_choice import BackendChoice, BrowserNeeds
from browsergate.backends.cleanup import keep_secret
from browsergate.backends.hyperbrowser import jobs
from browsergate.backends.hyperbrowser.api import HyperbrowserApi, api_key, base_url
from browsergate.backends.hyperbrowser.sessions import rented_browser
from browsergate.backends.lease import Lease
from browsergate.config.providers import HostedSettings
from browsergate.egress.address_guard import AddressGuard
from browsergate.egress.http_client import Response
from browsergate.errors import BackendFailed, GateError, PolicyDenied
from browsergate.policy.addresses import classify, known_addresses, looks_internal
from browsergate.policy.permit import strictest
from browsergate.policy.urls import Site, Url
from browsergate.runs.run import Run
from browsergate.scope.scope import Scope


class Backends:
    def __init__(self, guard: AddressGuard) -> None:
        self._guard = guard
        self._apis: dict[HostedSettings, HyperbrowserApi] = {}
        self._leases: dict[Scope, Lease] = {}
        self._shared: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def aclose(self) -> None:
        await asyncio.gather(*(lease.aclose() for lease in set(self._leases.values())), return_exceptions=True)
        await asyncio.gather(*(api.aclose() for api in self._apis.values()))

    def api(self, run: Run) -> HyperbrowserApi:
        settings = run.policy.config.hosted
        if settings not in self._apis:
            self._apis[settings] = HyperbrowserApi(settings)
        run.scope.redactor.add(api_key() or "")
        return self._apis[settings]

    @asynccontextmanager
    async def placed(
        self, run: Run, placement: BackendChoice, needs: BrowserNeeds, urls: Sequence[Url]
    ) -> AsyncIterator[None]:
        """Nothing is rented until something needs it."""
        if placement.backend == "local":
            run.scope.proxy = placement.proxy
            yield
            return
        origins = tuple(url.origin for url in urls)
        if placement.backend == "hosted":
            api = self.api(run)
            lease = Lease(run, placement, needs, lambda: rented_browser(api, run, needs), origins)
        else:
            address = run.policy.config.browser.cdp_url or ""
            keep_secret(run, address)
            # Any other kind of address is a service's, which starts a browser for each connection.
            one_browser = address.startswith("http") or "/devtools/browser" in address
            shared = self._shared[address] if one_browser else asyncio.Lock()
            lease = Lease(run, placement, needs, lambda: nullcontext(address), origins, shared)
        if not placement.fetches_here:
            run.scope.placed_remotely = True
        if needs.stealth and not run.scope.device.mobile:
            # Ours names browsergate. With none, the service's own is sent.
            run.scope.device = replace(run.scope.device, user_agent="")
        async with self._using(run.scope, lease):
            yield

    def lease(self, scope: Scope) -> Lease | None:
        """The one that must fetch for this scope; None if it fetches from here."""
        lease = self._leases.get(scope)
        if lease is None and scope.is_remote:
            raise BackendFailed("this call may fetch nothing from here, and has no remote browser. Make it again.")
        return None if lease is None or lease.placement.fetches_here else lease

    def endpoint(self, run: Run) -> AbstractAsyncContextManager[str] | None:
        """For `Browsers`: yields the CDP URL of the run's browser. None if that is one of our own."""
        lease = self.lease(run.scope) or self._leases.get(run.scope)
        return self._browser(run, lease) if lease else None

    def reads_by_job(self, run: Run) -> bool:
        """A job's requests cannot be judged, so it gets no credentials. Nor is one paid for beside an open browser."""
        scope, lease = run.scope, self.lease(run.scope)
        if lease is None or lease.placement.backend != "hosted" or run.policy.config.hosted.reads != "job":
            return False
        return not (scope.signed_in or scope.logins) and (lease.needs.captchas or not lease.started)

    async def scrape(self, run: Run, url: Url) -> jobs.Scraped | None:
        """None if the job's page cannot be trusted to be one that the call may read."""
        scope, lease = run.scope, self.lease(run.scope)
        assert lease
        await self.check(lease, scope, url.site)
        _tell(lease)
        async with lease.jobs:
            if not lease.users:
                raise BackendFailed("the call has ended.")
            scraped = await jobs.scrape(self.api(run), run, lease.needs, url)
        if scraped.url is None:
            if any(network.deny_domains for network in scope.permit.networks):
                return None
            run.note("The hosted service did not say where its job ended, so a redirect would not show.")
        return scraped

    async def relay(self, scope: Scope, url: Url, headers: dict[str, str], limit: int) -> Response:
        """Sends one request of a remote scope through its browser. The HTTP client has already judged the name."""
        lease = self.lease(scope)
        assert lease
        await self._check_address(lease, scope, url.site)
        _tell(lease)
        async with self._using(lease.run.scope, lease):
            return await lease.get(scope, url, headers, limit)

    async def check(self, lease: Lease, scope: Scope, site: Site) -> None:
        scope.check(site)
        await self._check_address(lease, scope, site)

    async def _check_address(self, lease: Lease, scope: Scope, site: Site) -> None:
        """A name that is fetched there is not looked up here, which would say nothing of the other network."""
        if known_addresses(site.host):
            await self._guard.addresses(scope, site)
        else:
            strictest(network.judge_unresolved(site) for network in scope.permit.networks).enforce()
        if lease.placement.backend != "hosted" or _service_is_inside(lease.run):
            return
        if _is_inside(site) or (lease.placement.fetches_here and await self._resolves_inside(scope, site)):
            raise PolicyDenied(
                f"{site} is on your own network, which the hosted service cannot reach and is not shown. "
                f"The call was bound there ({lease.placement.why}); make it with a browser on this machine."
            )

    async def _resolves_inside(self, scope: Scope, site: Site) -> bool:
        """A page that was fetched from here is handed to the browser, and so to the service."""
        if not any(network.private for network in scope.permit.networks):
            return False
        try:
            return any(classify(address) != "public" for address in await self._guard.addresses(scope, site))
        except OSError:
            return False

    @asynccontextmanager
    async def _browser(self, run: Run, lease: Lease) -> AsyncIterator[str]:
        if lease.placement.backend == "hosted":
            for origin in lease.origins:
                await self.check(lease, run.scope, Url.parse(origin).site)
        _tell(lease)
        async with self._using(run.scope, lease), lease.browser() as address:
            yield address

    @asynccontextmanager
    async def _using(self, scope: Scope, lease: Lease) -> AsyncIterator[None]:
        self._leases[scope] = lease
        lease.users += 1
        try:
            yield
        finally:
            lease.users -= 1
            if not lease.users:
                if self._leases.get(scope) is lease:
                    del self._leases[scope]
                await lease.aclose()


def _tell(lease: Lease) -> None:
    run, placement = lease.run, lease.placement
    if "backend" not in run.trail.meta:
        run.trail.meta["backend"] = placement.backend
        run.record("backend", backend=placement.backend, why=placement.why)
        run.note(f"Back end: {placement.backend} ({placement.why}).")


def _is_inside(site: Site) -> bool:
    return looks_internal(site.host) or any(classify(address) != "public" for address in known_addresses(site.host))


def _service_is_inside(run: Run) -> bool:
    try:
        return _is_inside(Url.parse(base_url(run.policy.config.hosted)).site)
    except GateError:
        return False
