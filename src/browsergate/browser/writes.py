"""What a request would do, as far as the request itself and the moment of it can tell. Nothing here acts."""

import re
from dataclasses import dataclass
from typing import Literal
from urllib.parse import parse_qsl, unquote

from browsergate.browser.graphql import operation
from browsergate.browser.request import Request
from browsergate.policy.permit import Permit
from browsergate.policy.urls import Url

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
_VERBS = (
    "delete|remove|destroy|erase|purge|wipe|trash|buy|purchase|pay|unsubscribe|deactivate|revoke|terminate|approve"
    "|(?:place|confirm|cancel|submit) (?:my |the |this |your )?(?:order|subscription|booking|payment|account|plan)"
    "|order now|close (?:my )?account|(?:log|sign) ?out|löschen|entfernen|kaufen|abbestellen|kündigen|supprimer|acheter"
    "|se désabonner|eliminar|borrar|comprar|darse de baja|elimina|acquista|excluir|verwijderen|kopen|usuń"
    "|удалить|купить"
)
_DESTRUCTIVE_LABEL = re.compile(
    rf"^\W*(?:yes\W+|permanently |confirm )?(?:{_VERBS})\b(?!\()|\b(?:löschen|kaufen|kündigen|verwijderen)\W*$"
    r"|^\W*(?:click here to |one.click )(?:unsubscribe|delete|buy)|削除|購入|删除|购买|退订"
)
_DESTRUCTIVE_WORD = re.compile(
    r"(?:^|[/=&?])(?:delete|remove|destroy|purge|trash|buy|unsubscribe|deactivate|revoke|logout|signout)(?:$|[/=&?._])"
)
_LONGEST_LABEL = 80


@dataclass(frozen=True)
class Moment:
    """The circumstances of a request."""

    # It goes to the site of a page that is open.
    same_site: bool = True
    # No profile, secret or login is in use, and the address is a public one.
    anonymous_public: bool = False
    # The page is still being loaded, and nothing has been done to it.
    loading: bool = False
    # An action of the model's is under way.
    acting: bool = False


def classify(request: Request, moment: Moment) -> Nature:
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


def effective_method(request: Request) -> str:
    """Frameworks let a header or a parameter stand in for the method. That can make a request worse, never better."""
    named = [request.headers.get(name, "") for name in _OVERRIDES]
    named += [value for name, value in parse_qsl(request.url.query) if name == "_method"]
    return next((name.upper() for name in named if name.isalpha() and name.upper() not in _SAFE), request.method)


def is_forbidden(permit: Permit, request: Request) -> bool:
    """Whether a write rule names it. That holds even for a request that would pass as a query or as loading."""
    rules = (
        next((rule for rule in terms.grant.write_rules if rule.matches(request.method, request.url)), None)
        for terms in permit.terms
    )
    return any(rule and rule.action == "deny" for rule in rules)


def says_destructive(label: str) -> bool:
    """Whether a control's name promises a change, whatever method it then uses."""
    return len(label) <= _LONGEST_LABEL and bool(_DESTRUCTIVE_LABEL.search(label.lower()))


def looks_destructive(url: Url, *, anonymous_public: bool) -> bool:
    """On the open web such a word alone is usually a page about it, so there the URL must also name something."""
    address = unquote(f"{url.path}?{url.query}").lower()
    address = re.sub(r"(?<=[?&])(?:q|s|query|search|term|next)=[^&]*", "", address)
    names_something = bool(url.query or re.search(r"/\d+(?:/|$)", url.path))
    return bool(_DESTRUCTIVE_WORD.search(address)) and (names_something or not anonymous_public)


def _is_telemetry(request: Request, moment: Moment) -> bool:
    path = request.url.path.lower()
    unattended = request.kind not in _SCRIPTED or not moment.acting
    if moment.same_site:
        return request.kind == "CSPViolationReport" or (unattended and bool(_TELEMETRY.search(path)))
    # A page that wants an answer sends JSON or a form. Trackers send plain text, which needs no preflight.
    unanswered = request.method == "POST" and request.media_type in ("", "text/plain")
    return unattended or unanswered or bool(_TELEMETRY.search(path) or _THIRD_PARTY_TELEMETRY.search(path))
