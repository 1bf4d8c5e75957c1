"""Which addresses and names are public, and the entries of `network.private` that open the rest."""

import re
from dataclasses import dataclass
from functools import lru_cache
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from typing import Literal, Self

from browsergate.policy.patterns import SitePattern, StringValue
from browsergate.policy.urls import Site

Address = IPv4Address | IPv6Address
Kind = Literal["public", "loopback", "private", "link-local", "metadata", "reserved"]

LOOPBACK = (ip_address("127.0.0.1"), ip_address("::1"))
# Clash, Surge and sing-box answer every DNS query from this range, and route by the name behind the address.
FAKE_IP_RANGE = ip_network("198.18.0.0/15")
_METADATA = frozenset(
    ip_address(text)
    for text in (
        "169.254.169.254",
        "169.254.170.2",
        "169.254.170.23",
        "100.100.100.200",
        "168.63.129.16",
        "192.0.0.192",
    )
) | {ip_address("fd00:ec2::254"), ip_address("fd00:ec2::23"), ip_address("fd20:ce::254")}
_PRIVATE = [ip_network(net) for net in ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "fc00::/7")]
# Older Pythons call parts of these global.
_RESERVED = [ip_network(net) for net in ("192.0.0.0/24", "192.88.99.0/24", "2001::/23", "2002::/16", "3fff::/20")]
_GLOBAL_V6 = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
_BARE_HOST = re.compile(r"(?P<host>[\w-][\w.-]*|\[[\da-fA-F:]+\])(?::\d+)?(?:[/?#]|$)")
_INTERNAL_SUFFIXES = (
    ".internal",
    ".local",
    ".localdomain",
    ".lan",
    ".home",
    ".home.arpa",
    ".corp",
    ".intranet",
    ".svc",
)


def unwrapped(address: Address) -> Address:
    """Returns the IPv4 address that is embedded in an IPv6 one, or else the address itself."""
    if isinstance(address, IPv6Address) and (address.ipv4_mapped or address in _NAT64):
        return IPv4Address(int(address) & 0xFFFFFFFF)
    return address


@lru_cache(maxsize=1024)
def classify(address: Address) -> Kind:
    address = unwrapped(address)
    if address in _METADATA:
        return "metadata"
    if address.is_loopback or address.is_unspecified:
        return "loopback"
    if address.is_link_local:
        return "link-local"
    if any(address in network for network in _PRIVATE):
        return "private"
    routed = address.is_global and not address.is_multicast and (address.version == 4 or address in _GLOBAL_V6)
    return "public" if routed and not any(address in network for network in _RESERVED) else "reserved"


@lru_cache(maxsize=1024)
def known_addresses(host: str) -> tuple[Address, ...]:
    """The addresses of a host that needs no resolver: a literal, or localhost. Empty for any other."""
    if host == "localhost" or host.endswith(".localhost"):
        return LOOPBACK
    try:
        return (ip_address(host.strip("[]")),)
    except ValueError:
        return ()


def looks_internal(host: str) -> bool:
    return not known_addresses(host) and ("." not in host or host.endswith(_INTERNAL_SUFFIXES))


def with_scheme(address: str) -> str:
    """Completes `host:port/path` as an address bar does: https, except for this machine and the local network."""
    bare = _BARE_HOST.match(address.strip())
    if bare is None:
        return address
    host = bare["host"].lower()
    return f"{'http' if known_addresses(host) or looks_internal(host) else 'https'}://{address.strip()}"


@dataclass(frozen=True)
class PrivateRange(StringValue):
    """An address range, or a name or address with an optional port."""

    place: IPv4Network | IPv6Network | SitePattern

    @classmethod
    def parse(cls, text: str) -> Self:
        try:
            return cls(ip_network(text, strict=False))
        except ValueError:
            pattern = SitePattern.parse(text)
        if pattern.host == "*":
            raise ValueError('"*" would open every internal service. Name a host or a range, such as 10.20.0.0/16')
        return cls(pattern)

    def names(self, site: Site) -> bool:
        return isinstance(self.place, SitePattern) and self.place.matches(site)

    def opens(self, site: Site, address: Address) -> bool:
        address = unwrapped(address)
        # These hand out cloud credentials, so no range or name covers one by accident.
        exact_only = classify(address) == "metadata"
        if not isinstance(self.place, SitePattern):
            return address in self.place and (not exact_only or self.place.num_addresses == 1)
        if self.place.matches(site) and not exact_only:
            return True
        if self.place.subdomains or self.place.port not in (None, site.port):
            return False
        # A stranger's name that resolves to an opened address stays shut: that is DNS rebinding.
        return bool(known_addresses(site.host)) and address in known_addresses(self.place.host)

    def __str__(self) -> str:
        return str(self.place)
