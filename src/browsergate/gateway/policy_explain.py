"""Explains what the gateway would decide, without making the call."""

from contextlib import suppress
from dataclasses import replace

from browsergate.config.schema import LoadedPolicy
from browsergate.egress.address_guard import system_resolve
from browsergate.errors import InvalidInput, PolicyDenied
from browsergate.gateway.admission import granted_as
from browsergate.policy.addresses import classify, known_addresses
from browsergate.policy.decision import Decision, Refused
from browsergate.policy.destructive import Audience
from browsergate.policy.grants import TOOL_NAMES, Principal
from browsergate.policy.operations import operation_of
from browsergate.policy.permit import Permit, refuse_own, strictest
from browsergate.policy.request_decision import Channel, RequestContext, decide
from browsergate.policy.requests import PageRequest
from browsergate.policy.urls import Url
from browsergate.runs.repositories import Repositories
from browsergate.tools.catalog import TOOLS

_VERDICTS = {
    "read": "is sent as a read",
    "allow": "is sent without asking",
    "ask": "is held until a person approves",
    "hold": "is held without a question",
    "drop": "is not sent",
    "deny": "is refused",
}
_READ_TOOLS = ("scrape_webpage", "crawl_webpages", "extract_structured_data", "search_with_bing")


async def explain(
    repositories: Repositories,
    policy: LoadedPolicy,
    principal: Principal,
    tool: str,
    address: str,
    method: str,
    body: str = "",
    *,
    signed_in: bool = False,
) -> Decision:
    if tool not in TOOL_NAMES:
        raise InvalidInput(f"there is no tool {tool!r}. The tools are {', '.join(TOOL_NAMES)}.")
    try:
        url = Url.parse(address)
        permit = policy.admit(principal, granted_as(policy, principal, TOOLS[tool]), url.site)
    except Refused as refusal:
        return refusal.decision
    except PolicyDenied as error:
        return Decision(False, "scheme", str(error).rstrip("."))
    decision, audience = await _explain_site(permit, url)
    if not decision.allowed:
        return decision
    if any(Url.parse(origin).site == url.site for origin in await repositories.heartbeat.consoles()):
        return refuse_own(url.site)
    await repositories.halts.refresh()
    if halt := repositories.halts.stopping(principal, [url.site]):
        return Decision(False, "halt", str(halt), "Without the halt it would be allowed.")
    media_type = "application/json" if body.lstrip().startswith(("{", "[")) else "application/x-www-form-urlencoded"
    request = PageRequest(method.upper(), url, headers={"content-type": media_type}, body=body.encode())
    return await _explain_request(repositories, permit, request, "signed-in" if signed_in else audience) or decision


async def _explain_site(permit: Permit, url: Url) -> tuple[Decision, Audience]:
    decision = permit.judge(url.site)
    addresses = list(known_addresses(url.site.host))
    if not addresses:
        with suppress(OSError):
            addresses = await system_resolve(url.site.host)
    judged = [strictest(network.judge_address(url.site, each) for network in permit.networks) for each in addresses]
    if judged and not any(each.allowed for each in judged):
        decision = judged[0]
    elif not judged:
        decision = replace(decision, remedy="The name does not resolve here; its address is judged when it does.")
    return decision, "public" if all(classify(each) == "public" for each in addresses) else "private"


async def _explain_request(
    repositories: Repositories, permit: Permit, request: PageRequest, audience: Audience
) -> Decision | None:
    """None for an ordinary GET. A read tool meets any other request as a page loads, and a session at an action."""
    channel: Channel = "session" if permit.tool not in _READ_TOOLS else "fetch" if request.method == "GET" else "render"
    operation = operation_of(request)
    earlier = await repositories.approvals.lasting_answer(permit.principal, operation, request.url)
    context = RequestContext(channel, "action" if channel == "session" else "load", audience, earlier=earlier)
    decision = decide(permit, request, context)
    if request.method == "GET" and decision.verdict == "read":
        return None
    reason = f"{request.method} {request.url} {_VERDICTS[decision.verdict]}: {decision.reason}"
    return Decision(decision.verdict not in ("drop", "deny"), decision.rule, reason, f"Its operation is {operation}")
