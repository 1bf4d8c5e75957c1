"""Putting a held call's question to the person behind the client, in either era of the protocol."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any

import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp.shared.exceptions import MCPError
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from browsergate.policy.grants import Principal
from browsergate.runs.reply import Reply

if TYPE_CHECKING:
    from browsergate.approvals.approvals import Approval
    from browsergate.approvals.questions import Reach
    from browsergate.gateway.gateway import Gateway

Context = ServerRequestContext[Any, Any]
# Shows a person an approval, given its id, by some way other than the client.
Beckon = Callable[["Gateway", str], Awaitable[None]]

_KEY = "approval"
_ELSEWHERE_SECONDS = 0.2
_FORM = types.ClientCapabilities(elicitation=types.ElicitationCapability(form=types.FormElicitationCapability()))


async def settle(
    context: Context, gateway: Gateway, principal: Principal, reply: Reply, beckon: Beckon | None = None
) -> Reply | types.InputRequiredResult:
    """Asks for as long as the call has questions that this client's user may answer."""
    while reply.meta.get("state") == "pending" and context.session.check_client_capability(_FORM):
        run, approval = reply.meta["run"], await gateway.repositories.approvals.get(reply.meta["approval"])
        if approval.refusal(principal):
            break
        if context.protocol_version in MODERN_PROTOCOL_VERSIONS:
            request = types.ElicitRequest(params=_form(approval))
            return types.InputRequiredResult(input_requests={_KEY: request}, request_state=f"{run} {approval.id}")
        try:
            result = await _elicit(context, gateway, approval)
        except MCPError:
            break
        except asyncio.CancelledError:
            gateway.stop(run)
            raise
        reply = await gateway.answer(principal, run, approval.id, *_answer(result))
    if beckon and reply.meta.get("state") == "pending":
        approval = await gateway.repositories.approvals.get(reply.meta["approval"])
        if not approval.refusal(principal):
            await beckon(gateway, approval.id)
    return reply


async def resume(gateway: Gateway, principal: Principal, params: types.CallToolRequestParams) -> Reply:
    """A repeated request joins the run that asked. It never starts another, so a replay sends nothing twice."""
    run, _, approval = (params.request_state or "").partition(" ")
    result = (params.input_responses or {}).get(_KEY)
    return await gateway.answer(principal, run, approval, *_answer(result))


def _form(approval: Approval) -> types.ElicitRequestFormParams:
    # Required, because some clients accept a form with no required field without showing it.
    properties: dict[str, Any] = {"approve": {"type": "boolean", "title": "Approve", "default": False}}
    if approval.question.covers and approval.session:
        title = f"Also allow, for this session: {approval.question.covers}"
        properties["remember"] = {"type": "boolean", "title": title, "default": False}
    schema = {"type": "object", "properties": properties, "required": ["approve"]}
    return types.ElicitRequestFormParams(
        message=f"browsergate holds this for your approval:\n{approval.question}", requested_schema=schema
    )


def _answer(result: object) -> tuple[bool | None, Reach]:
    if not isinstance(result, types.ElicitResult):
        return None, "once"
    content = (result.content or {}) if result.action == "accept" else {}
    return content.get("approve") is True, "session" if content.get("remember") is True else "once"


async def _elicit(context: Context, gateway: Gateway, approval: Approval) -> types.ElicitResult | None:
    """None if it was answered elsewhere first, or expired."""
    form = _form(approval)
    asking = asyncio.ensure_future(context.session.elicit_form(form.message, form.requested_schema, context.request_id))
    try:
        while not (await asyncio.wait([asking], timeout=_ELSEWHERE_SECONDS))[0]:
            if (await gateway.repositories.approvals.get(approval.id)).state != "pending":
                return None
        return asking.result()
    finally:
        asking.cancel()
