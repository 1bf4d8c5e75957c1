"""Decides which links a crawl follows, and gives the reason for each one that it does not. No I/O happens here."""

from collections import Counter
from dataclasses import dataclass
from fnmatch import fnmatchcase

from browsergate.policy.addresses import classify, known_addresses, looks_internal
from browsergate.policy.destructive import Audience
from browsergate.policy.permit import Permit
from browsergate.policy.request_decision import Control, RequestContext, decide
from browsergate.policy.requests import PageRequest
from browsergate.policy.urls import Url, site_key
from browsergate.scraping.crawl_stats import Skip
from browsergate.scraping.escalation import has_route
from browsergate.scraping.frontier import is_file, is_trap

_DUPLICATES_TO_LEARN = 3


@dataclass(frozen=True)
class CrawlLimits:
    pages: int
    depth: int | None = None
    follow_links: bool = True
    sitemap: bool = True
    # A path pattern with `*`, which every page but the first must match.
    within: str = "*"


class LinkFilter:
    def __init__(self, start: Url, limits: CrawlLimits, permit: Permit, *, signed_in: bool) -> None:
        # The start's site, and the one that it redirects to.
        self.sites = {site_key(start)}
        self._limits, self._permit = limits, permit
        self._audience = _audience(start, signed_in=signed_in)
        self._duplicate_routes: Counter[frozenset[str]] = Counter()
        self._distinct_routes: set[frozenset[str]] = set()

    def skip_reason(self, url: Url, text: str, depth: int, linked_from: Url | None) -> Skip | None:
        """`linked_from` is None for an address in a sitemap."""
        limits = self._limits
        if site_key(url) not in self.sites:
            return Skip.OTHER_SITE
        if is_file(url):
            return Skip.FILE
        if not (fnmatchcase(url.path, limits.within) or fnmatchcase(f"{url.path}/", limits.within)):
            return Skip.OUTSIDE_PATTERN
        context = RequestContext("crawl", "idle", self._audience, control=Control(text, url))
        if not decide(self._permit, PageRequest("GET", url, "Document"), context).sends:
            return Skip.MAY_ACT
        if linked_from and is_trap(url, linked_from):
            return Skip.TRAP
        if linked_from and not limits.follow_links:
            return Skip.NOT_FOLLOWED
        return Skip.TOO_DEEP if limits.depth is not None and depth > limits.depth else None

    def learn(self, url: Url, *, duplicate: bool) -> None:
        """Takes note of whether a page that was read had the text of an earlier one."""
        if names := _route_parameters(url):
            if duplicate:
                self._duplicate_routes[names] += 1
            else:
                self._distinct_routes.add(names)

    def is_route_anchor(self, url: Url) -> bool:
        """In `#/boat?id=2` the query picks a page, but in some apps it only picks a heading. Reading a few tells."""
        names = _route_parameters(url)
        return self._duplicate_routes[names] >= _DUPLICATES_TO_LEARN and names not in self._distinct_routes


def _audience(start: Url, *, signed_in: bool) -> Audience:
    """Goes by the name alone. The ladder decides each address again, by what the name resolves to."""
    host = start.site.host
    private = looks_internal(host) or any(classify(address) != "public" for address in known_addresses(host))
    return "signed-in" if signed_in else "private" if private else "public"


def _route_parameters(url: Url) -> frozenset[str]:
    query = url.fragment.partition("?")[2] if has_route(url) else ""
    return frozenset(pair.partition("=")[0] for pair in query.split("&") if pair)
