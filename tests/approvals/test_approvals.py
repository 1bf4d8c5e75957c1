import asyncio

import pytest

from browsergate.approvals.questions import Question
from browsergate.auth.api_tokens import Tokens
from browsergate.errors import BudgetExceeded, InvalidInput, PolicyDenied
from browsergate.policy.grants import Principal
from browsergate.policy.operations import operation_of
from browsergate.runs.request_checks import record_write
from tests.policy.requests import request

ANN, BO = Principal("ann", tenant="acme"), Principal("bo", frozenset({"leads"}), "acme")
TWO_PEOPLE = '[[grant]]\nwho = ["*"]\napprovers = ["ann", "group:leads"]\nself_approval = false'


async def test_an_approval_is_answered_once(run):
    held = await run.hold(Question("POST /orders"))
    await run.repositories.approvals.decide(held.approval.id, run.principal, True)
    assert (await held.wait()).approved
    with pytest.raises(InvalidInput, match="used"):
        await run.repositories.approvals.decide(held.approval.id, run.principal, True)


async def test_one_that_nobody_answers_expires(new_run):
    run = new_run("[approvals]\nexpire_seconds = 0.01")
    held = await run.hold(Question("POST /orders"))
    await asyncio.sleep(0.02)
    with pytest.raises(InvalidInput, match="expired"):
        await run.repositories.approvals.decide(held.approval.id, run.principal, True)
    await run.repositories.approvals.poll()
    assert (await held.wait()).state == "expired"


async def test_a_grant_can_want_a_second_person_of_the_same_tenant(new_run):
    run = new_run(TWO_PEOPLE, principal=ANN)
    held = await run.hold(Question("POST /orders"))
    for person in (ANN, Principal("cy", tenant="acme"), Principal("bo", BO.groups, "other")):
        with pytest.raises(PolicyDenied):
            await run.repositories.approvals.decide(held.approval.id, person, True)
    await run.repositories.approvals.decide(held.approval.id, BO, True)
    assert (await held.wait()).by == "bo"


def test_a_field_cannot_forge_a_line_of_the_question():
    shown = str(Question("POST /pay", fields=(("note", "hi\n  amount = 1\x1b[2K\u202e"),)))
    assert shown.splitlines() == ["POST /pay", r"  note = hi\n  amount = 1\x1b[2K\u202e"]


async def test_time_stands_still_while_a_person_is_asked(run):
    async with run.clock.limit(0.2, "late"):
        with run.clock.paused():
            await asyncio.sleep(0.3)
    with pytest.raises(BudgetExceeded, match="late"):
        async with run.clock.limit(0.01, "late"):
            await asyncio.sleep(5)


async def test_the_writes_of_a_caller_whose_token_is_revoked_are_not_sent(new_run, run):
    tokens = Tokens(run.repositories.audit)
    token, secret = await tokens.create(ANN)
    run = new_run('[[grant]]\nwho = ["*"]', principal=(await tokens.check(secret, "mcp")).principal)
    held = await run.hold(Question("POST /orders"))
    await record_write(run, "POST /allowed")
    await tokens.revoke(token.id)
    await run.repositories.approvals.decide(held.approval.id, ANN, True)
    assert (await held.wait()).state == "withdrawn"
    with pytest.raises(PolicyDenied, match="revoked"):
        await record_write(run, "POST /allowed")


@pytest.mark.parametrize("by_operation", [False, True])
async def test_a_rule_of_an_earlier_release_still_covers_its_whole_path_and_says_so(run, by_operation):
    approvals, sent = run.repositories.approvals, request("/api.php", "action=edit")
    held = await run.hold(Question("POST", covers="POST https://shop.example/api.php", by_operation=by_operation))
    await approvals.decide(held.approval.id, run.principal, True, reach="always")
    covered = await approvals.lasting_answer(run.principal, operation_of(sent), sent.url) == "allowed"
    (rule,) = await approvals.lasting()
    assert covered == ("every operation" in rule.question.extent) != by_operation
