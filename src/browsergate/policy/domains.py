"""Registrable domains, by the Public Suffix List."""

from functools import cache

from publicsuffixlist import PublicSuffixList

from browsergate.policy.addresses import known_addresses
from browsergate.policy.urls import Site


def registrable_domain(host: str) -> str:
    """`example.co.uk` for `www.example.co.uk`. An address, or a name with no such part, stands for itself."""
    return host if known_addresses(host) else _suffixes().privatesuffix(host) or host


def is_public_suffix(host: str) -> bool:
    return bool(_suffixes().is_public(host))


def same_site(one: Site, other: Site) -> bool:
    return one.host == other.host or registrable_domain(one.host) == registrable_domain(other.host)


@cache
def _suffixes() -> PublicSuffixList:
    return PublicSuffixList()
