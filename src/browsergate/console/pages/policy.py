"""Would this be allowed, and by which rule."""

from starlette.responses import Response

from browsergate.config.schema import LoadedPolicy
from browsergate.console.request import ConsoleRequest, page
from browsergate.errors import InvalidInput
from browsergate.gateway.policy_explain import explain
from browsergate.policy.decision import Decision
from browsergate.policy.grants import LOCAL, TOOL_NAMES, Principal

_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "DOWNLOAD", "UPLOAD", "WEBSOCKET", "WEBMCP")


@page("/policy")
async def ask(visit: ConsoleRequest) -> Response:
    files, caller = visit.site.gateway.files, _caller(visit)
    policy, decision, problem = files.current(), None, None
    try:
        decision = await _decide(visit, policy, caller) if visit["url"] else None
    except InvalidInput as error:
        problem = error
    # One file serves every tenant, so only the person who has that file sees the whole of it.
    whole = visit.tenant is None
    grants = [(n, grant) for n, grant in enumerate(policy.config.grant, 1) if whole or caller.among(grant.who)]
    return await visit.render(
        "policy.html",
        caller=caller,
        decision=decision,
        problem=problem,
        policy=policy,
        grants=grants,
        whole=whole,
        fault=files.fault,
        tools=TOOL_NAMES,
        methods=_METHODS,
    )


def _caller(visit: ConsoleRequest) -> Principal:
    """Only an admin may ask about someone else."""
    if not (visit.has("admin") and visit["who"]):
        return visit.principal
    groups = frozenset(visit["groups"].replace(",", " ").split())
    return Principal(visit["who"], groups, visit.tenant or visit["tenant"] or LOCAL.tenant)


async def _decide(visit: ConsoleRequest, policy: LoadedPolicy, caller: Principal) -> Decision:
    if (method := visit["method"] or "GET") not in _METHODS:
        raise InvalidInput(f"the method is one of {', '.join(_METHODS)}.")
    return await explain(visit.repositories, policy, caller, visit["tool"] or TOOL_NAMES[0], visit["url"], method)


ROUTES = (ask,)
