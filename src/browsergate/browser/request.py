"""A request that a page wants to make, and whether the scope lets it go where it is going."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from publicsuffixlist import PublicSuffixList

from browsergate.policy.addresses import known_addresses
from browsergate.policy.decision import Decision
from browsergate.policy.patterns import any_matches
from browsergate.policy.urls import Site, Url
from browsergate.scope.scope import Scope

if TYPE_CHECKING:
    from browsergate.browser.page import BrowserContext

# Shorter cookie values are settings, such as a language, and stand in URLs by chance.
_SHORTEST_COOKIE = 12


@dataclass(frozen=True)
class PageRequest:
    method: str
    url: Url
    # Chromium's resource type: Document, XHR, Fetch, Ping, Image and so on.
    kind: str = "Fetch"
    # By lower-case name.
    headers: Mapping[str, str] = field(default_factory=dict)
    body: bytes = b""
    # False when the body holds files or a stream, whose bytes Chromium does not show.
    whole: bool = True

    @property
    def media_type(self) -> str:
        return self.headers.get("content-type", "").partition(";")[0].strip().lower()

    def __str__(self) -> str:
        return f"{self.method} {self.url.origin}{self.url.path[:120]}"


async def judge(scope: Scope, request: PageRequest, context: "BrowserContext") -> Decision:
    site = request.url.site
    decision = scope.judge(site, asset=request.method == "GET" and request.kind != "Document")
    elsewhere = any(not any_matches(sites, site) for sites in scope.confinements.values())
    # The browser is asked, since the scope does not yet have a cookie that came with this very page.
    if decision.allowed and elsewhere and _carries_credential(scope, request, await context.cookies()):
        decision = Decision(False, "confinement", f"a request to {site} held a secret or a cookie of another site")
        scope.block(site, decision)
    return decision


def is_anonymous(scope: Scope) -> bool:
    return not (scope.signed_in or scope.logins)


def same_site(one: Site, other: Site) -> bool:
    if one.host == other.host:
        return True
    if known_addresses(one.host) or known_addresses(other.host):
        return False
    domain = _suffixes().privatesuffix(one.host)
    return domain is not None and domain == _suffixes().privatesuffix(other.host)


@cache
def _suffixes() -> PublicSuffixList:
    return PublicSuffixList()


def _carries_credential(scope: Scope, request: PageRequest, cookies: Sequence[Mapping[str, Any]]) -> bool:
    sent = " ".join([request.url.href, *(value for name, value in request.headers.items() if name != "cookie")])
    if scope.redactor.scrub(sent) != sent:
        return True
    address = unquote(request.url.href)
    return any(
        len(cookie["value"]) >= _SHORTEST_COOKIE
        and unquote(cookie["value"]) in address
        and not f".{request.url.site.host}".endswith(f".{cookie['domain'].lstrip('.')}")
        for cookie in (*scope.cookies.export(), *cookies)
    )
