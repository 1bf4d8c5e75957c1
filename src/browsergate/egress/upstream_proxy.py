"""The outbound HTTP or SOCKS proxy, as the usual environment variables name it."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from ipaddress import ip_network
from typing import Any
from urllib.parse import unquote, urlsplit
from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

from browsergate.errors import FetchFailed, InvalidInput
from browsergate.policy.addresses import classify, known_addresses
from browsergate.policy.urls import Site, normal_host

# For each scheme, the protocol and its default port. Names always go to the proxy unresolved, as browsers send them.
_PROTOCOLS = {
    "http": ("http", 80),
    "https": ("https", 443),
    **dict.fromkeys(("socks", "socks5", "socks5h"), ("socks5", 1080)),
    **dict.fromkeys(("socks4", "socks4a"), ("socks4", 1080)),
}
CHECK_THE_PROXY = "Check HTTP_PROXY, HTTPS_PROXY and ALL_PROXY."


@dataclass(frozen=True)
class UpstreamProxy:
    scheme: str
    site: Site
    credentials: tuple[str, str] | None = field(default=None, repr=False)

    @classmethod
    def parse(cls, text: str) -> "UpstreamProxy":
        """Raises `ValueError` or `KeyError`."""
        parts = urlsplit(text if "://" in text else f"http://{text}")
        scheme, port = _PROTOCOLS[parts.scheme]
        login = (unquote(parts.username or ""), unquote(parts.password or ""))
        return cls(scheme, Site(normal_host(parts.hostname or ""), parts.port or port), login if any(login) else None)

    @property
    def origin(self) -> str:
        return f"{self.scheme}://{self.site.host}:{self.site.port}"

    @property
    def is_socks(self) -> bool:
        return self.scheme.startswith("socks")

    def socks_options(self) -> dict[str, Any]:
        """The keyword arguments by which python-socks and aiohttp-socks take this proxy."""
        from python_socks import ProxyType

        username, password = self.credentials or (None, None)
        address = {"proxy_type": ProxyType[self.scheme.upper()], "host": self.site.host.strip("[]")}
        return address | {"port": self.site.port, "username": username, "password": password, "rdns": True}

    def unreachable(self) -> FetchFailed:
        return FetchFailed(f"cannot reach the outbound proxy {self.site}. {CHECK_THE_PROXY}")

    def refusal(self, site: Site, answer: str) -> FetchFailed:
        return FetchFailed(f"the outbound proxy refused {site} with {answer}. {CHECK_THE_PROXY}")


def proxy_for(site: Site, scheme: str, proxies: Mapping[str, str]) -> UpstreamProxy | None:
    """`proxies` is what `urllib.request.getproxies` gives."""
    named = (proxies.get(scheme) or proxies.get("all") or "").strip()
    if not named or _bypassed(site, proxies.get("no", "")):
        return None
    try:
        proxy = UpstreamProxy.parse(named)
    except (ValueError, KeyError):
        raise InvalidInput(
            f"the outbound proxy for {scheme} must look like http://host:port or socks5://host:port. "
            f"Check {scheme.upper() if proxies.get(scheme) else 'ALL'}_PROXY."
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
