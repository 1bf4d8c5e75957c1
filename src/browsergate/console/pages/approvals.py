"""The inbox, one approval, and answering it."""

import time
from dataclasses import dataclass, replace

from starlette.responses import JSONResponse, Response

from browsergate.approvals.approvals import Approval
from browsergate.approvals.questions import Reach
from browsergate.console.request import ConsoleRequest, page
from browsergate.errors import InvalidInput, NotFound, PolicyDenied
from browsergate.store import run_history

_ANSWERS: dict[str, tuple[bool, Reach]] = {
    "once": (True, "once"),
    "session": (True, "session"),
    "always": (True, "always"),
    "recipe": (True, "recipe"),
    "read": (True, "read"),
    "deny": (False, "once"),
}
_MAX_SHOWN = 30


@dataclass(frozen=True)
class ApprovalCard:
    approval: Approval
    tool: str
    task: str
    # Why this visitor may not answer it.
    refusal: str | None
    pictured: bool


@page("/")
async def inbox(visit: ConsoleRequest) -> Response:
    waiting = await visit.waiting()
    rules = [rule for rule in await visit.repositories.approvals.lasting() if visit.sees(rule.tenant)]
    return await visit.render(
        "inbox.html",
        cards=[await _card(visit, approval) for approval in waiting[:_MAX_SHOWN]],
        most=_MAX_SHOWN,
        rules=[(rule, _may_revoke(visit, rule)) for rule in rules],
        answered=await _find(visit, visit["answered"]) if visit["answered"] else None,
    )


@page("/waiting")
async def waiting(visit: ConsoleRequest) -> Response:
    if visit["seen"]:
        visit.site.inbox_seen = time.time()
    return JSONResponse([approval.id for approval in await visit.waiting()])


@page("/approvals/{id}")
async def one(visit: ConsoleRequest) -> Response:
    return await visit.render("approval.html", card=await _card(visit, await _find(visit, visit["id"])))


@page("/approvals/{id}", "approver", "POST")
async def answer(visit: ConsoleRequest) -> Response:
    approval = await _find(visit, visit["id"])
    if visit["answer"] not in _ANSWERS:
        raise InvalidInput(f"the answer is one of {', '.join(_ANSWERS)}.")
    approve, reach = _ANSWERS[visit["answer"]]
    approvals = visit.repositories.approvals
    try:
        await approvals.decide(approval.id, visit.principal, approve, visit["reason"], reach)
    except InvalidInput:
        # A double click sends the same answer twice, which is no error.
        now = await approvals.get(approval.id)
        if (now.decided_by, now.state != "denied", now.reach) != (visit.principal.name, approve, reach):
            raise
    await approvals.delivered(approval.id)
    return visit.redirect(f"/?answered={approval.id}")


@page("/approvals/{id}/revoke", "approver", "POST")
async def revoke(visit: ConsoleRequest) -> Response:
    rule = await _find(visit, visit["id"])
    if not _may_revoke(visit, rule):
        raise PolicyDenied("a lasting rule is ended by an admin, or by someone who could have given it.")
    await visit.repositories.approvals.revoke(rule.id, visit.principal)
    return visit.redirect("/")


def _may_revoke(visit: ConsoleRequest, rule: Approval) -> bool:
    return visit.has("admin") or (visit.has("approver") and not rule.refusal(visit.principal))


async def _find(visit: ConsoleRequest, id: str) -> Approval:
    try:
        if visit.sees((approval := await visit.repositories.approvals.get(id)).tenant):
            return _as_seen_by(visit, approval)
    except NotFound:
        pass
    raise NotFound("there is no such approval.")


def _as_seen_by(visit: ConsoleRequest, approval: Approval) -> Approval:
    """A question stored by an earlier release does not say whether its session was signed in, and counts as such."""
    question = approval.question
    if (question.private or (approval.session and not question.headline)) and not visit.sees_private(approval.owner):
        return replace(approval, question=question.without_values())
    return approval


async def _card(visit: ConsoleRequest, approval: Approval) -> ApprovalCard:
    approval = _as_seen_by(visit, approval)
    intent = await run_history.intent(visit.store, approval.run)
    task = approval.question.task or run_history.task_of(intent)
    refusal = approval.refusal(visit.principal) if visit.has("approver") else "your role, viewer, cannot answer"
    picture = approval.question.picture
    pictured = picture is not None and await visit.may_open(approval.owner, approval.run, picture)
    return ApprovalCard(approval, intent.get("tool", ""), task, refusal, pictured)


ROUTES = inbox, waiting, one, answer, revoke
