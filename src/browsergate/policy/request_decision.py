"""The one decision on a request: whether it is sent, put to a person, held quietly, dropped or denied.

Sessions, renders, plain fetches, crawls and `policy explain` all call `decide`. Whether the site may be reached at all
is decided before, by `Permit.judge`.
"""

from dataclasses import dataclass
from typing import Literal

from browsergate.policy import housekeeping
from browsergate.policy.destructive import Audience, is_destructive_address, is_destructive_control, may_act
from browsergate.policy.graphql import graphql_call
from browsergate.policy.operations import Operation, operation_of
from browsergate.policy.permit import Permit, WriteAnswer
from browsergate.policy.read_evidence import read_evidence
from browsergate.policy.requests import SAFE_METHODS, PageRequest
from browsergate.policy.urls import Url

# "read" and "allow" are both sent, the second as a recorded write. "hold" waits without a question.
Verdict = Literal["read", "allow", "ask", "hold", "drop", "deny"]
# "fetch" is an address that the caller gave to a read tool, and "crawl" one that a read tool found by itself.
Channel = Literal["session", "render", "fetch", "crawl"]
# "load" is a page that nothing has been done to, "action" one that is answering an action, and "idle" any other.
Trigger = Literal["load", "action", "idle"]
# What a person has said earlier: of this operation, or for "denied" of this address.
EarlierAnswer = Literal["allowed", "read", "denied"]

# Rules that callers act on.
TELEMETRY, HOUSEKEEPING, COOKIE_NOTICE = "telemetry", "housekeeping", "cookie notice"
EARLIER_APPROVAL = "an earlier approval"

_ACTIONS = ("DOWNLOAD", "UPLOAD", "WEBMCP")


@dataclass(frozen=True)
class Control:
    """The control that was activated, or the link that a crawl would follow."""

    label: str
    href: Url | None = None
    # It is a checkbox, a switch or a list, whose new value is itself a change.
    sets_value: bool = False


@dataclass(frozen=True)
class RequestContext:
    """The circumstances of a request. The defaults are those of a signed-in session's action."""

    channel: Channel = "session"
    trigger: Trigger = "action"
    audience: Audience = "signed-in"
    # It goes to the site of a page that is open.
    same_site: bool = True
    control: Control | None = None
    # It holds text that the model typed.
    carries_typed: bool = False
    # The page has made this very request before without being prompted, as it does when it polls.
    routine: bool = False
    # The action has ended, and has led to no other write.
    only_write: bool = False
    # It is a synchronous request, so the page stands still for as long as it is held.
    blocks_page: bool = False
    # The gateway's own answer to a cookie notice is under way.
    consenting: bool = False
    earlier: EarlierAnswer | None = None


@dataclass(frozen=True)
class RequestDecision:
    verdict: Verdict
    # The place in the config, or the built-in rule, that decided.
    rule: str
    reason: str

    @property
    def sends(self) -> bool:
        return self.verdict in ("read", "allow")

    @property
    def is_incidental(self) -> bool:
        """Whether the page shows the same with or without the request."""
        return self.rule in (TELEMETRY, HOUSEKEEPING)


_SAFE_METHOD = RequestDecision("read", "safe method", "its method changes nothing")


def decide(permit: Permit, request: PageRequest, context: RequestContext) -> RequestDecision:
    graphql = graphql_call(request)
    safe = request.effective_method in SAFE_METHODS and not (graphql and graphql.mutates)
    if safe and not _says_it_changes(request, context):
        return _SAFE_METHOD
    operation = operation_of(request)
    answer = _configured_answer(permit, request, operation)
    if answer.specific and answer.action == "deny":
        return RequestDecision("deny", answer.rule, "a write rule denies it")
    if answer.action == "read":
        return RequestDecision("read", answer.rule, "a write rule says that it reads")
    if context.earlier == "read" and answer.action != "deny":
        return RequestDecision("read", EARLIER_APPROVAL, "a person has said that it reads")
    if not (safe or (answer.specific and answer.action == "ask")) and (passed := _as_read(request, operation, context)):
        return passed
    return _as_write(request, operation, context, answer)


def _says_it_changes(request: PageRequest, context: RequestContext) -> bool:
    """A GET is a write if its address or its control says so, or if a person has just refused it."""
    control, url = context.control, request.url
    if request.method != "GET":
        return False
    if context.earlier == "denied":
        return True
    if context.channel == "crawl":
        return may_act(url, control.label if control else "", context.audience)
    if is_destructive_address(url, context.audience):
        return True
    if control is None or context.trigger != "action" or not is_destructive_control(control.label, control.href):
        return False
    if request.kind == "Document":
        return True
    leads_there = control.href is None or control.href.fragment or control.href.path == url.path
    return request.is_scripted and bool(leads_there) and not context.routine


def _configured_answer(permit: Permit, request: PageRequest, operation: Operation) -> WriteAnswer:
    """A site may or may not heed a request's wish to be treated as another method, so the stricter rule holds."""
    answers = (permit.write(method, request.url, operation.names) for method in (operation.method, request.method))
    return min(answers, key=lambda answer: answer.leniency)


def _as_read(request: PageRequest, operation: Operation, context: RequestContext) -> RequestDecision | None:
    if evidence := read_evidence(request):
        return RequestDecision("read", "read by POST", evidence)
    anonymous = context.same_site and context.audience != "signed-in"
    if request.method == "WEBSOCKET":
        draws = context.trigger == "load" and (anonymous or context.channel == "session")
        return RequestDecision("read", "loading", "the page has not been acted on") if draws else None
    if operation.method != "POST" or not anonymous or housekeeping.is_telemetry(request):
        return None
    if context.consenting:
        return RequestDecision("read", COOKIE_NOTICE, "it records the answer to a cookie notice")
    graphql = graphql_call(request)
    changes = (graphql and graphql.mutates) or is_destructive_address(request.url, "signed-in")
    if context.trigger == "load" and context.audience == "public" and request.is_scripted and not changes:
        return RequestDecision("read", "loading", "an anonymous public page sends it to its own site to load")
    return None


def _as_write(
    request: PageRequest, operation: Operation, context: RequestContext, answer: WriteAnswer
) -> RequestDecision:
    in_session, incidental = context.channel == "session", _incidental_rule(request, operation, context)
    if context.channel == "crawl":
        return RequestDecision("drop", "crawl", "its address or its label says that it changes something")
    # A grant's `writes = "allow"` is for what the model does, and does not make a read tool write.
    if answer.action == "allow" and (answer.specific or in_session):
        return RequestDecision("allow", answer.rule, "the config allows it")
    if context.earlier == "allowed" and answer.action != "deny":
        return RequestDecision("allow", EARLIER_APPROVAL, "a person has allowed this operation")
    if context.channel == "render":
        return RequestDecision("drop", incidental or "read tool", "a page that is only being read sends no writes")
    if incidental == TELEMETRY and _is_sure_telemetry(request, context):
        return RequestDecision("drop", TELEMETRY, "it reports on the visit")
    asks = not in_session or _is_committed(request, operation, context, incidental)
    if answer.action == "deny":
        return RequestDecision("deny" if asks else "drop", answer.rule, "the grant allows no writes")
    if asks:
        return RequestDecision("ask", answer.rule, "it may change something")
    return RequestDecision("hold", incidental or "unprompted", "the page sent it by itself")


def _incidental_rule(request: PageRequest, operation: Operation, context: RequestContext) -> str | None:
    if request.kind == "Document":
        return None
    if context.control and housekeeping.label_names(context.control.label, operation):
        return None
    if housekeeping.is_telemetry(request) or (not context.same_site and housekeeping.may_be_telemetry(request)):
        return TELEMETRY
    # A page that is being left sends its beacons during the action that leaves it, so a link does not count.
    pressed = context.trigger == "action" and context.control is not None and context.control.href is None
    unprompted = not pressed and not context.carries_typed
    if unprompted and not context.same_site and operation.method == "POST" and not _wants_answer(request):
        return TELEMETRY
    is_beacon = unprompted and request.kind == "Ping"
    return HOUSEKEEPING if is_beacon or housekeeping.housekeeping_kind(operation) else None


def _wants_answer(request: PageRequest) -> bool:
    """A page that wants an answer sends JSON or a form. Trackers send plain text, which needs no preflight."""
    return request.is_scripted and request.media_type not in ("", "text/plain")


def _is_sure_telemetry(request: PageRequest, context: RequestContext) -> bool:
    """What a script sends at an action may be meant, so it is held instead, and can still be sent."""
    if context.trigger == "action" and request.is_scripted:
        return housekeeping.is_telemetry(request) and not (context.same_site or _wants_answer(request))
    return housekeeping.is_telemetry(request) or not _wants_answer(request)


def _is_committed(request: PageRequest, operation: Operation, context: RequestContext, incidental: str | None) -> bool:
    """Whether a write is the model's doing, and so is asked about at once."""
    control = context.control
    if request.kind == "Document" or request.method in _ACTIONS or context.blocks_page:
        return True
    kind = housekeeping.housekeeping_kind(operation) if incidental == HOUSEKEEPING else None
    # A draft is made of what was typed, but a preference that is typed in is a setting being changed.
    if context.carries_typed and (incidental is None or (kind == "preference" and context.trigger == "action")):
        return True
    if context.trigger != "action":
        return False
    if incidental is None and not context.routine:
        return True
    # What looks like the page's own doing is the action's after all, if a control that commits led to nothing else.
    if control is None or not context.only_write:
        return False
    removes = incidental is None and is_destructive_control(control.label, control.href)
    return removes or housekeeping.is_committing_label(control.label) or (control.sets_value and kind == "preference")
