"""Asks the client's user about a held call by MCP elicitation, in either era of the protocol."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp.shared.exceptions import MCPError
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from browsergate.approvals.questions import one_line
from browsergate.policy.grants import Principal
from browsergate.runs.reply import Reply

if TYPE_CHECKING:
    from browsergate.approvals.approvals import Approval
    from browsergate.approvals.questions import Reach
    from browsergate.gateway.gateway import Gateway

Context = ServerRequestContext[Any, Any]
# Shows a person an approval, given its id, by some way other than the client.
ShowInConsole = Callable[["Gateway", str], Awaitable[None]]

_KEY = "approval"
_REACHES: dict[str, Reach] = {"recipe": "recipe", "read": "read", "remember": "session"}
_POLL_SECONDS = 0.2
# These decline sooner than anyone could read: Codex where its approval policy is "never", and `copilot -p`.
_SELF_DECLINING_CLIENTS = ("codex", "copilot")
_READING_SECONDS = 1.5
_UNANSWERED = "The client closed the question without an answer, perhaps without showing it. Nobody has denied it."
_FORM = types.ClientCapabilities(elicitation=types.ElicitationCapability(form=types.FormElicitationCapability()))


async def settle(
    context: Context, gateway: Gateway, principal: Principal, reply: Reply, show: ShowInConsole | None = None
) -> Reply | types.InputRequiredResult:
    """Asks for as long as the call has questions that this client's user may answer."""
    while reply.meta.get("state") == "pending" and context.session.check_client_capability(_FORM):
        run, approval = reply.meta["run"], await gateway.repositories.approvals.get(reply.meta["approval"])
        if approval.refusal(principal):
            break
        asked = time.time()
        if context.protocol_version in MODERN_PROTOCOL_VERSIONS:
            requests: dict[str, Any] = {_KEY: types.ElicitRequest(params=_form(approval))}
            return types.InputRequiredResult(input_requests=requests, request_state=f"{run} {approval.id} {asked}")
        try:
            result = await _elicit(context, gateway, approval)
        except MCPError:
            break
        except asyncio.CancelledError:
            gateway.stop(run)
            raise
        reply = await gateway.answer(principal, run, approval.id, *_answer(context, result, asked))
        if _still_waits(reply, approval.id):
            return await _leave_held(gateway, principal, replace(reply, notes=(_UNANSWERED,)), show)
    return await _leave_held(gateway, principal, reply, show)


async def resume(
    context: Context,
    gateway: Gateway,
    principal: Principal,
    params: types.CallToolRequestParams,
    show: ShowInConsole | None = None,
) -> Reply | types.InputRequiredResult:
    """A repeated request joins the run that asked. It never starts another, so a replay sends nothing twice."""
    run, approval, asked = (params.request_state or "").split(" ")
    result = (params.input_responses or {}).get(_KEY)
    reply = await gateway.answer(principal, run, approval, *_answer(context, result, float(asked)))
    if result and _still_waits(reply, approval):
        return await _leave_held(gateway, principal, replace(reply, notes=(_UNANSWERED,)), show)
    return await settle(context, gateway, principal, reply, show)


def _still_waits(reply: Reply, approval: str) -> bool:
    return reply.meta.get("state") == "pending" and reply.meta["approval"] == approval


async def _leave_held(gateway: Gateway, principal: Principal, reply: Reply, show: ShowInConsole | None) -> Reply:
    if show and reply.meta.get("state") == "pending":
        approval = await gateway.repositories.approvals.get(reply.meta["approval"])
        if not approval.refusal(principal):
            await show(gateway, approval.id)
    return reply


def _form(approval: Approval) -> types.ElicitRequestFormParams:
    question = approval.question
    offers = {"approve": "Approve"}
    if question.covers and approval.session:
        offers["remember"] = f"Also allow, for this session: {one_line(question.covers)}"
    if rule := question.recipe:
        offers["recipe"] = one_line(f"Also allow, for this recipe ({rule.name}): {rule.description}")
    if question.may_be_read:
        offers["read"] = "It only reads: do not ask about this operation on this site again"
    properties = {name: {"type": "boolean", "title": title, "default": False} for name, title in offers.items()}
    # `approve` is required, because some clients accept a form with no required field without showing it.
    schema = {"type": "object", "properties": properties, "required": ["approve"]}
    message = str(question) if question.headline else f"browsergate holds this for your approval:\n{question}"
    return types.ElicitRequestFormParams(message=message, requested_schema=schema)


def _answer(context: Context, result: object, asked: float) -> tuple[bool | None, Reach]:
    """None if no person has answered: a client with nobody at it cancels, or accepts an empty form."""
    if not isinstance(result, types.ElicitResult) or result.action == "cancel":
        return None, "once"
    if result.action == "decline":
        client = context.session.client_params
        declines_itself = client and any(name in client.client_info.name.lower() for name in _SELF_DECLINING_CLIENTS)
        return None if declines_itself and time.time() < asked + _READING_SECONDS else False, "once"
    content = result.content or {}
    if "approve" not in content:
        return None, "once"
    reach: Reach = next((reach for offer, reach in _REACHES.items() if content.get(offer) is True), "once")
    return content["approve"] is True, reach if content["approve"] is True else "once"


async def _elicit(context: Context, gateway: Gateway, approval: Approval) -> types.ElicitResult | None:
    """None if it was answered elsewhere first, or expired."""
    form = _form(approval)
    asking = asyncio.ensure_future(context.session.elicit_form(form.message, form.requested_schema, context.request_id))
    try:
        while not (await asyncio.wait([asking], timeout=_POLL_SECONDS))[0]:
            if (await gateway.repositories.approvals.get(approval.id)).state != "pending":
                return None
        return asking.result()
    finally:
        asking.cancel()
