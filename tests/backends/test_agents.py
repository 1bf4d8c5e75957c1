"""The service's own agents."""

import json

import pytest

from tests.backends.calls import audited, eventually, grant
from tests.backends.service import edited, failing
from tests.product import OPEN_LOOPBACK

ALLOWED = 'hosted_agents = true\ndomains = ["vendor.example"]\n'


def step(url):
    return {"state": {"url": url, "screenshot": "iVBORw0KGgo"}, "result": []}


@pytest.fixture
def agent(keyed):
    def call(lines="", tool="browser_use_agent", before=OPEN_LOOPBACK, **arguments):
        keyed.product.configure(grant(lines=ALLOWED + lines, before=before))
        return keyed.call(tool, task="Find the price", **arguments)

    return call


@pytest.mark.parametrize(
    ("tool", "path", "text"),
    [
        ("browser_use_agent", "browser-use", '{"steps":[],"finalResult":"done"}'),
        ("openai_computer_use_agent", "cua", "Final Result: done\n\nSteps: []"),
        ("claude_computer_use_agent", "claude-computer-use", "Final Result: done\n\nSteps: []"),
    ],
)
async def test_each_runs_inside_the_grants_sites_and_answers_as_upstream_does(service, agent, tool, path, text):
    result = await agent(tool=tool, maxSteps=7, sessionOptions={"useStealth": True})
    assert result.text == text
    (sent,) = service.sent(f"POST /task/{path}")
    assert (sent["task"], sent["maxSteps"], sent["keepBrowserOpen"]) == ("Find the price", 7, False)
    assert sent["sessionOptions"].items() >= {"allowOut": ["vendor.example"], "useStealth": True}.items()


@pytest.mark.parametrize("config", [OPEN_LOOPBACK, grant()])
async def test_none_runs_without_an_explicit_grant_whose_lines_the_error_gives(keyed, service, config):
    keyed.product.configure(config)
    result = await keyed.call("claude_computer_use_agent", task="Find the price", sessionOptions={"useStealth": True})
    assert result.code == "invalid_input" and "ANTHROPIC_API_KEY" in result.text
    assert (service.tasks, service.running) == ({}, [])
    keyed.product.configure(config + result.text.partition("\n")[2])
    assert "done" in (await keyed.call("claude_computer_use_agent", task="Find the price")).text


async def test_none_runs_under_a_grant_that_denies_writes(service, agent):
    assert ((await agent('writes = "deny"')).code, service.log) == ("policy_denied", [])


async def test_steps_are_returned_counted_and_paid_for(keyed, service, agent):
    service.task["data"]["steps"] = [step("about:blank"), step("https://vendor.example/plans")]
    result = await agent(returnStepInfo=True)
    assert result.json()["steps"][1] == {"state": {"url": "https://vendor.example/plans"}, "result": []}
    spend = audited(keyed, result.meta["run"], "outcome")[0]["spend"]
    assert (spend["steps"], spend["usd"]) == (2, pytest.approx(0.04, abs=0.002))


async def test_the_result_of_one_that_left_its_sites_is_withheld(service, agent):
    service.task["data"]["steps"] = [step("https://other.example/")]
    assert (await agent()).code == "policy_denied"


async def test_the_budget_bounds_its_steps(service, agent):
    service.task = {"status": "completed", "data": {"steps": [step("about:blank")] * 4}}
    assert (await agent("budget = { usd = 0.1 }")).code == "budget_exceeded"
    assert service.sent("POST /task/browser-use")[0]["maxSteps"] == 4


@pytest.mark.parametrize(
    "task", [{"status": "failed", "error": "crashed"}, {"status": "stopped"}, {"status": "completed"}]
)
async def test_a_task_with_no_result_is_a_failure(service, agent, task):
    service.task = task
    assert (await agent()).code == "agent_failed"


async def test_a_live_view_in_its_answer_is_not_passed_on(service, agent):
    async def telling(request, usual):
        live_url = json.loads((await usual()).text)["liveUrl"]
        return await edited(data={"steps": [], "finalResult": f"Watch {live_url}"})(request, usual)

    service.faults["GET /task/browser-use/*"] += [telling]
    assert (await agent()).json()["finalResult"] == "Watch [redacted]"


async def test_a_task_that_cannot_be_followed_is_stopped(keyed, service, agent):
    service.task = {"status": "running"}
    service.faults["GET /task/browser-use/*/status"] += [failing(400)]
    result = await agent()
    assert (result.code, service.running) == ("backend_failed", [])
    assert audited(keyed, result.meta["run"], "hosted")[-1]["outcome"] == "stopped"


async def test_a_task_is_stopped_when_its_time_is_up(service, agent):
    service.task = {"status": "running"}
    assert (await agent("budget = { agent = { seconds = 1 } }")).code == "budget_exceeded"
    assert service.running == []


async def test_a_task_is_stopped_when_its_run_is_cancelled(keyed, service, agent):
    service.task = {"status": "running"}
    run = (await agent(before="[limits]\nreply_seconds = 0.1")).meta["run"]
    await eventually(lambda: service.running)
    await keyed.call("cancel_run", id=run)
    await eventually(lambda: audited(keyed, run, "outcome"))
    assert service.running == []
