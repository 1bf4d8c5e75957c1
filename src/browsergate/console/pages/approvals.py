"""The inbox, one approval, and answering it."""

import time
from dataclasses import dataclass

from starlette.responses import JSONResponse, Response

from browsergate.console.visits import Visit, page
from browsergate.errors import InvalidInput, NotFound, PolicyDenied
from browsergate.runs import history
from browsergate.runs.approvals import Approval
from browsergate.runs.questions import Reach

_ANSWERS: dict[str, tuple[bool, Reach]] = {
    "once": (True, "once"),
    "session": (True, "session"),
    "always": (True, "always"),
    "deny": (False, "once"),
}
_MOST_SHOWN = 30


@dataclass(frozen=True)
class Card:
    approval: Approval
    tool: str
    task: str
    # Why this visitor may not answer it.
    refusal: str | None
    pictured: bool


@page("/")
async def inbox(visit: Visit) -> Response:
    waiting = await visit.waiting()
    rules = [rule for rule in await visit.ledger.approvals.lasting() if visit.sees(rule.tenant)]
    return await visit.render(
        "inbox.html",
        cards=[await _card(visit, approval) for approval in waiting[:_MOST_SHOWN]],
        most=_MOST_SHOWN,
        rules=[(rule, _may_revoke(visit, rule)) for rule in rules],
        answered=await _find(visit, visit["answered"]) if visit["answered"] else None,
    )


@page("/waiting")
async def waiting(visit: Visit) -> Response:
    if visit["seen"]:
        visit.site.inbox_seen = time.time()
    return JSONResponse([approval.id for approval in await visit.waiting()])


@page("/approvals/{id}")
async def one(visit: Visit) -> Response:
    return await visit.render("approval.html", card=await _card(visit, await _find(visit, visit["id"])))


@page("/approvals/{id}", "approver", "POST")
async def answer(visit: Visit) -> Response:
    approval = await _find(visit, visit["id"])
    if visit["answer"] not in _ANSWERS:
        raise InvalidInput(f"the answer is one of {', '.join(_ANSWERS)}.")
    approve, reach = _ANSWERS[visit["answer"]]
    await visit.ledger.approvals.decide(approval.id, visit.principal, approve, visit["reason"], reach)
    return visit.redirect(f"/?answered={approval.id}")


@page("/approvals/{id}/revoke", "approver", "POST")
async def revoke(visit: Visit) -> Response:
    rule = await _find(visit, visit["id"])
    if not _may_revoke(visit, rule):
        raise PolicyDenied("a lasting rule is ended by an admin, or by someone who could have given it.")
    await visit.ledger.approvals.revoke(rule.id, visit.principal)
    return visit.redirect("/")


def _may_revoke(visit: Visit, rule: Approval) -> bool:
    return visit.has("admin") or (visit.has("approver") and not rule.refusal(visit.principal))


async def _find(visit: Visit, id: str) -> Approval:
    try:
        if visit.sees((approval := await visit.ledger.approvals.get(id)).tenant):
            return approval
    except NotFound:
        pass
    raise NotFound("there is no such approval.")


async def _card(visit: Visit, approval: Approval) -> Card:
    intent = await history.intent(visit.store, approval.run)
    task = approval.question.task or history.task_of(intent)
    refusal = approval.refusal(visit.principal) if visit.has("approver") else "your role, viewer, cannot answer"
    picture = approval.question.picture
    pictured = picture is not None and await visit.may_open(approval.owner, approval.run, picture)
    return Card(approval, intent.get("tool", ""), task, refusal, pictured)


ROUTES = inbox, waiting, one, answer, revoke
