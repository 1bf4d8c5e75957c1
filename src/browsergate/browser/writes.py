"""What a request would do, as far as the request itself and the moment of it can tell. Nothing here acts."""

import re
from dataclasses import dataclass
from typing import Literal
from urllib.parse import parse_qsl

from browsergate.browser.graphql import operation
from browsergate.browser.request import PageRequest
from browsergate.policy.permit import Permit

# read: a safe method. query: GraphQL that only reads. loading: a POST by which an anonymous public page draws itself.
Nature = Literal["read", "query", "loading", "telemetry", "write"]

_SAFE = ("GET", "HEAD", "OPTIONS")
_OVERRIDES = ("x-http-method-override", "x-http-method", "x-method-override")
_SCRIPTED = ("XHR", "Fetch")
_TELEMETRY = re.compile(
    r"(?:^|[/._-])(?:analytics|telemetry|collect|rum|metrics|insights|vitals|matomo|piwik|pageviews?)(?:$|[/._-])"
)
_THIRD_PARTY_TELEMETRY = re.compile(
    r"(?:^|[/._-])(?:track(?:ing)?|beacon|pixel|events?|logs?|stats|envelope|ingest|capture|batch|[a-z])(?:$|[/._-])"
)
_OVERRIDE_IN_BODY = re.compile(
    rb'(?:^|&)(?:_|%5f)method=([a-z]+)|name="_method"\r\n\r\n([a-z]+)|"_method"\s*:\s*"([a-z]+)"', re.IGNORECASE
)


@dataclass(frozen=True)
class RequestContext:
    """The circumstances of a request."""

    # It goes to the site of a page that is open.
    same_site: bool = True
    # No profile, secret or login is in use, and the address is a public one.
    anonymous_public: bool = False
    # The page is still being loaded, and nothing has been done to it.
    loading: bool = False
    # An action of the model's is under way.
    acting: bool = False


def classify(request: PageRequest, moment: RequestContext) -> Nature:
    method, graphql = effective_method(request), operation(request)
    if method in _SAFE and graphql != "mutation":
        return "read"
    if request.kind == "Document":
        return "write"
    if method == "POST" and graphql == "query":
        return "query"
    if _is_telemetry(request, moment):
        return "telemetry"
    draws_page = method == "POST" and request.kind in _SCRIPTED and graphql is None and moment.loading
    return "loading" if draws_page and moment.same_site and moment.anonymous_public else "write"


def effective_method(request: PageRequest) -> str:
    """Frameworks let a header, parameter or field stand in for the method. A safe one is not believed."""
    named = [request.headers.get(name, "") for name in _OVERRIDES]
    named += [value for name, value in parse_qsl(request.url.query) if name == "_method"]
    named += [b"".join(found).decode() for found in _OVERRIDE_IN_BODY.findall(request.body)]
    return next((name.upper() for name in named if name.isalpha() and name.upper() not in _SAFE), request.method)


def is_forbidden(permit: Permit, request: PageRequest) -> bool:
    """Whether a write rule names it. That holds even for a request that would pass as a query or as loading."""
    rules = (
        next((rule for rule in terms.grant.write_rules if rule.matches(method, request.url)), None)
        for terms in permit.terms
        for method in {request.method, effective_method(request)}
    )
    return any(rule and rule.action == "deny" for rule in rules)


def _is_telemetry(request: PageRequest, moment: RequestContext) -> bool:
    path = request.url.path.lower()
    unattended = request.kind not in _SCRIPTED or not moment.acting
    if effective_method(request) != "POST":
        return unattended and not moment.same_site
    if moment.same_site:
        return request.kind == "CSPViolationReport" or (unattended and bool(_TELEMETRY.search(path)))
    # A page that wants an answer sends JSON or a form. Trackers send plain text, which needs no preflight.
    unanswered = request.media_type in ("", "text/plain")
    return unattended or unanswered or bool(_TELEMETRY.search(path) or _THIRD_PARTY_TELEMETRY.search(path))
