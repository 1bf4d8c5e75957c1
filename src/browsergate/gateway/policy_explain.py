"""What the gateway would decide, without making the call."""

from contextlib import suppress
from dataclasses import replace

from browsergate.config.schema import LoadedPolicy
from browsergate.egress.address_guard import system_resolve
from browsergate.errors import InvalidInput, PolicyDenied
from browsergate.policy.addresses import known_addresses
from browsergate.policy.decision import Decision, Refused
from browsergate.policy.grants import TOOL_NAMES, Principal
from browsergate.policy.permit import refuse_own, strictest
from browsergate.policy.urls import Url
from browsergate.runs.repositories import Repositories

_WRITES = {"allow": "is sent without asking", "ask": "is held until a person approves", "deny": "is refused"}


async def explain(
    repositories: Repositories, policy: LoadedPolicy, principal: Principal, tool: str, address: str, method: str
) -> Decision:
    decision = await _by_policy(policy, principal, tool, address, method)
    if not decision.allowed:
        return decision
    site = Url.parse(address).site
    if any(Url.parse(origin).site == site for origin in await repositories.heartbeat.consoles()):
        return refuse_own(site)
    await repositories.halts.refresh()
    halt = repositories.halts.stopping(principal, [site])
    return Decision(False, "halt", str(halt), "Without the halt it would be allowed.") if halt else decision


async def _by_policy(policy: LoadedPolicy, principal: Principal, tool: str, address: str, method: str) -> Decision:
    if tool not in TOOL_NAMES:
        raise InvalidInput(f"there is no tool {tool!r}. The tools are {', '.join(TOOL_NAMES)}.")
    try:
        url = Url.parse(address)
        permit = policy.admit(principal, tool, url.site)
    except Refused as refusal:
        return refusal.decision
    except PolicyDenied as error:
        return Decision(False, "scheme", str(error).rstrip("."))
    decision = permit.judge(url.site)
    addresses = list(known_addresses(url.site.host))
    if not addresses:
        with suppress(OSError):
            addresses = await system_resolve(url.site.host)
    judged = [strictest(network.judge_address(url.site, each) for network in permit.networks) for each in addresses]
    if judged and not any(each.allowed for each in judged):
        return judged[0]
    if not judged:
        decision = replace(decision, remedy="The name does not resolve here; its address is judged when it does.")
    if method.upper() == "GET":
        return decision
    answer, rule = permit.write(method, url)
    return Decision(answer != "deny", rule, f"{method.upper()} {url} {_WRITES[answer]}")
