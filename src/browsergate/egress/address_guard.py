"""SSRF protection for each connection: resolves the name once, judges its addresses, and uses only those."""

import asyncio
import socket
from collections.abc import Awaitable, Callable, Mapping, Sequence
from ipaddress import ip_address
from urllib.request import getproxies

from cachetools import LRUCache

from browsergate.egress.upstream_proxy import UpstreamProxy, proxy_for
from browsergate.errors import GateError
from browsergate.policy.addresses import Address, classify, known_addresses, looks_internal
from browsergate.policy.decision import Decision, Refused
from browsergate.policy.permit import refuse_own, strictest
from browsergate.policy.urls import Site, Url
from browsergate.scope.scope import Scope
from browsergate.store.heartbeat import Heartbeat

Resolve = Callable[[str], Awaitable[Sequence[Address]]]
_LOOKUP_SECONDS = 10
_LOOKUP_BEHIND_PROXY_SECONDS = 1.0


async def system_resolve(host: str) -> list[Address]:
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except UnicodeError:
        raise socket.gaierror(socket.EAI_NONAME, "not a valid host name") from None
    return list(dict.fromkeys(ip_address(entry[4][0]) for entry in found))


class AddressGuard:
    """Judges addresses. Names are judged first, by `Scope.check`, so that a refused one is never even looked up."""

    def __init__(
        self, heartbeat: Heartbeat, resolve: Resolve = system_resolve, proxies: Mapping[str, str] | None = None
    ) -> None:
        self.heartbeat = heartbeat
        # For a site that sends an incomplete certificate chain, where a browser will go for the rest.
        self.issuer_sites: LRUCache[Site, set[Site]] = LRUCache(1000)
        self._resolve = resolve
        self._proxies = getproxies() if proxies is None else proxies
        self._unresolvable: set[str] = set()

    async def addresses(self, scope: Scope, site: Site) -> list[Address]:
        """Returns the addresses to connect to. Raises `Refused`, or `OSError` for a name that does not resolve."""
        found = known_addresses(site.host) or await self._resolve(site.host)
        decisions = {address: await self._judge(scope, site, address) for address in found}
        allowed = [address for address, decision in decisions.items() if decision.allowed]
        if not allowed:
            raise _refused(scope, site, strictest(decisions.values()))
        return allowed

    async def proxy(self, scope: Scope, site: Site, scheme: str) -> UpstreamProxy | None:
        """The outbound proxy that `site` is reached through, by name; None if direct. Raises `Refused`."""
        proxy = proxy_for(site, scheme, {"all": scope.proxy} if scope.proxy else self._proxies)
        if proxy is not None:
            # The proxy picks the address, so every one that we can see must pass.
            found = known_addresses(site.host) or await self._try_to_resolve(site.host)
            decisions = [await self._judge(scope, site, address) for address in found]
            decision = strictest(decisions or [network.judge_unresolved(site) for network in scope.permit.networks])
            if known_addresses(site.host) and any(each.allowed for each in decisions):
                return proxy
            if not decision.allowed:
                raise _refused(scope, site, decision)
        return proxy

    async def is_public(self, scope: Scope, site: Site, scheme: str) -> bool:
        """Whether all of a site's addresses are public. False if that cannot be told."""
        try:
            async with asyncio.timeout(_LOOKUP_SECONDS):
                outbound = await self.proxy(scope, site, scheme)
                try:
                    addresses = await self.addresses(scope, site)
                except OSError:
                    return outbound is not None and not looks_internal(site.host)
        except (GateError, TimeoutError):
            return False
        return all(classify(address) == "public" for address in addresses)

    async def _try_to_resolve(self, host: str) -> Sequence[Address]:
        if host in self._unresolvable:
            return ()
        try:
            return await asyncio.wait_for(self._resolve(host), _LOOKUP_BEHIND_PROXY_SECONDS)
        except TimeoutError:
            # A network that drops outside look-ups would otherwise cost this wait on every request.
            if len(self._unresolvable) < 10_000:
                self._unresolvable.add(host)
        except OSError:
            pass
        return ()

    async def _judge(self, scope: Scope, site: Site, address: Address) -> Decision:
        decision = strictest(network.judge_address(site, address) for network in scope.permit.networks)
        own_port = classify(address) != "public" and await self.heartbeat.is_own_port(site.port)
        if own_port or any(Url.parse(origin).site == site for origin in await self.heartbeat.consoles()):
            return refuse_own(site)
        return decision


def _refused(scope: Scope, site: Site, decision: Decision) -> Refused:
    scope.block(site, decision)
    return Refused(decision)
