"""Decides whether what a caller sends to a site may carry what it has read while signed in to another.

Such data can be encoded in any way, so an address is judged by where it came from and not by what it looks like.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass

from browsergate.policy.domains import registrable_domain
from browsergate.policy.permit import Permit
from browsergate.policy.request_decision import EARLIER_APPROVAL, RequestDecision
from browsergate.policy.urls import Site, Url

# A longer subdomain, or one with digits, has room for data.
_ORDINARY_SUBDOMAIN = re.compile(r"(?:[a-z]{1,12}\.){0,2}")
_MAX_SUBDOMAIN_LENGTH = 16


@dataclass(frozen=True)
class Provenance:
    """What a caller has done so far, by registrable domain."""

    read_signed_in: Collection[str] = ()
    # A person has let it send its own text to these.
    cleared: Collection[str] = ()
    # The address in question has stood on a page or in search results.
    seen: bool = False


def decide_disclosure(permit: Permit, site: Site, url: Url | None, provenance: Provenance) -> RequestDecision:
    """`url` is an address that the caller gave, or None for text that it wrote, such as a search query."""
    domain = registrable_domain(site.host)
    sources = sorted(each for each in provenance.read_signed_in if each != domain)
    if not sources:
        return RequestDecision("read", "provenance", "nothing has been read signed in on another site")
    if domain in provenance.cleared:
        return RequestDecision("read", EARLIER_APPROVAL, f"a person has cleared {domain}")
    if permit.names(site):
        return RequestDecision("read", permit.rule, f"the grant names {site}")
    if url and provenance.seen:
        return RequestDecision("read", "provenance", "the address stood on a page")
    if url and _is_home_page(url, domain):
        return RequestDecision("read", "provenance", "the address is a home page")
    return RequestDecision("ask", "provenance", f"it may carry what was read while signed in to {', '.join(sources)}")


def _is_home_page(url: Url, domain: str) -> bool:
    subdomain = url.site.host.removesuffix(domain)
    ordinary = len(subdomain) <= _MAX_SUBDOMAIN_LENGTH and _ORDINARY_SUBDOMAIN.fullmatch(subdomain)
    return bool(ordinary) and url.path == "/" and not (url.query or url.fragment or url.credentials)
