"""A company's outbound proxy, as the usual environment variables name it."""

from collections.abc import Mapping
from contextlib import suppress
from ipaddress import ip_network
from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

from browsergate.errors import GateError, InvalidInput
from browsergate.policy.addresses import classify, known_addresses
from browsergate.policy.urls import Site, Url


def proxy_for(site: Site, scheme: str, proxies: Mapping[str, str]) -> Url | None:
    """`proxies` is what `urllib.request.getproxies` gives."""
    named = (proxies.get(scheme) or proxies.get("all") or "").strip()
    if not named or _bypassed(site, proxies.get("no", "")):
        return None
    try:
        proxy = Url.parse(named if "://" in named else f"http://{named}")
    except GateError:
        raise InvalidInput(
            f"the outbound proxy for {scheme} must look like http://host:port. Check {scheme.upper()}_PROXY."
        ) from None
    # A proxy on another machine has a loopback of its own.
    return None if _is_loopback(site) and not _is_loopback(proxy.site) else proxy


def _bypassed(site: Site, no_proxy: str) -> bool:
    entries = [entry.removeprefix("*.") for entry in no_proxy.replace(",", " ").split()]
    for entry in entries:
        with suppress(ValueError):
            if any(address in ip_network(entry, strict=False) for address in known_addresses(site.host)):
                return True
    return "*" in entries or bool(proxy_bypass_environment(f"{site.host}:{site.port}", {"no": ",".join(entries)}))


def _is_loopback(site: Site) -> bool:
    return any(classify(address) == "loopback" for address in known_addresses(site.host))
