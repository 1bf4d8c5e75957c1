"""Decides whether the scope lets a page's request go where it is going."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from browsergate.policy.decision import Decision
from browsergate.policy.patterns import any_matches
from browsergate.policy.requests import PageRequest
from browsergate.scope.scope import Scope

if TYPE_CHECKING:
    from browsergate.browser.page import BrowserContext

# Shorter cookie values are settings, such as a language, and stand in URLs by chance.
_MIN_COOKIE_LENGTH = 12


async def judge_destination(scope: Scope, request: PageRequest, context: "BrowserContext") -> Decision:
    site = request.url.site
    decision = scope.judge(site, asset=request.method == "GET" and request.kind != "Document")
    elsewhere = any(not any_matches(sites, site) for sites in scope.confinements.values())
    # The browser is asked, since the scope does not yet have a cookie that came with this very page.
    if decision.allowed and elsewhere and _carries_credential(scope, request, await context.cookies()):
        decision = Decision(False, "confinement", f"a request to {site} held a secret or a cookie of another site")
        scope.block(site, decision)
    return decision


def _carries_credential(scope: Scope, request: PageRequest, cookies: Sequence[Mapping[str, Any]]) -> bool:
    sent = " ".join([request.url.href, *(value for name, value in request.headers.items() if name != "cookie")])
    if scope.redactor.scrub(sent) != sent:
        return True
    address = unquote(request.url.href)
    return any(
        len(cookie["value"]) >= _MIN_COOKIE_LENGTH
        and unquote(cookie["value"]) in address
        and not f".{request.url.site.host}".endswith(f".{cookie['domain'].lstrip('.')}")
        for cookie in (*scope.cookies.export(), *cookies)
    )
