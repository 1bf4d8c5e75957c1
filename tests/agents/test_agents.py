"""What holds for all three agents, each through its own SDK."""

import json
import re
from dataclasses import dataclass

import genai_prices
import pytest

from tests.agents.providers import KEY, Failure, Reply, act, use


@dataclass
class Dialect:
    tool: str
    path: str

    def click(self, x, y, **options):
        if self.tool == "claude_computer_use_agent":
            return use("left_click", {"coordinate": [x, y]}, **options)
        if self.tool == "openai_computer_use_agent":
            return use("computer", [{"type": "click", "button": "left", "x": x, "y": y}], **options)
        return act({"action": "click", "x": x, "y": y}, **options)

    def go(self, url, **options):
        if self.tool == "browser_use_agent":
            return act({"action": "navigate", "url": url}, **options)
        return use("navigate", {"url": url}, **options)

    def parse(self, text):
        if self.tool == "browser_use_agent":
            return json.loads(text)["finalResult"], json.loads(text)["steps"]
        answer, _, steps = text.removeprefix("Final Result: ").partition("\n\nSteps: ")
        return answer, json.loads(steps)


HOURS, BUY, NOWHERE = (50, 10), (50, 125), (900, 600)


@pytest.fixture(
    params=[
        Dialect("browser_use_agent", "/v1/messages"),
        Dialect("claude_computer_use_agent", "/v1/messages"),
        Dialect("openai_computer_use_agent", "/v1/responses"),
    ],
    ids=lambda dialect: dialect.tool,
)
def agent(request):
    return request.param


async def test_a_key_in_the_environment_is_enough_and_the_result_has_upstreams_shape(rig, shop, agent):
    rig.models.script(agent.go(shop.url), agent.click(*HOURS), Reply("9 to 5"))
    result = await rig.call(agent.tool, task="Find the opening hours")
    shape = '{"steps":[],"finalResult":"9 to 5"}' if "browser" in agent.tool else "Final Result: 9 to 5\n\nSteps: []"
    assert (result.code, result.text) == (None, shape)
    assert result.meta["step"] == "agent"
    assert "/hours" in shop.paths
    assert {request.path for request in rig.models.requests} == {agent.path}
    assert KEY in str(rig.models.requests[0].headers)
    # Three requests of 1,000 tokens in at $2 a million, and 100 out at $10.
    assert "$0.0090" in result.notes


async def test_the_agent_starts_at_the_tasks_address_and_can_give_its_steps(rig, shop, agent):
    rig.models.script(agent.click(*HOURS, text="The link."), Reply("9 to 5"))
    result = await rig.call(agent.tool, task=f"Find the hours (see {shop.url}/).", returnStepInfo=True)
    _, (first, last) = agent.parse(result.text)
    assert first["thought"] == "The link."
    assert first["actions"] == [{"action": "click", "x": 50, "y": 10}]
    assert 'link "Hours"' in first["results"][0]
    assert (first["url"], last["number"]) == (f"{shop.url}/hours", 2)


async def test_a_purchase_that_the_person_denies_is_not_sent_and_ends_the_task(rig, shop, agent):
    rig.models.script(then=agent.click(*BUY))
    result = await rig.call(agent.tool, task=f"Look at {shop.url}")
    assert result.code == "approval_denied"
    assert "/orders" not in shop.paths
    assert len(rig.questions) == len(rig.models.requests) == 1
    assert f"POST {shop.url}/orders" in rig.questions[0]


async def test_leaving_the_granted_sites_ends_the_task(rig, shop, serve, agent):
    elsewhere = serve({"/": "<p>Elsewhere</p>"})
    rig.grant(f'domains = ["{shop.address}"]')
    rig.models.script(then=agent.go(elsewhere.url))
    result = await rig.call(agent.tool, task=f"Look at {shop.url}")
    assert result.code == "policy_denied"
    assert elsewhere.connections == 0
    assert [f"only these sites: {shop.address}" in request.text for request in rig.models.requests] == [True]


async def test_a_model_that_repeats_itself_is_warned_and_then_stopped(rig, shop, agent):
    rig.models.script(then=agent.click(*NOWHERE))
    result = await rig.call(agent.tool, task=f"Look at {shop.url}")
    assert result.code == "agent_failed"
    assert "stuck in a loop" in result.text
    assert len(rig.models.requests) <= 6
    assert "You are repeating steps" in rig.models.requests[-1].text


async def test_a_model_that_wanders_meets_max_steps_and_its_work_is_returned(rig, shop, agent):
    rig.models.script(*(agent.go(f"{shop.url}/hours?{n}", text=f"Finding {n}.") for n in range(5)))
    result = await rig.call(agent.tool, task="Wander", maxSteps=2)
    assert result.code == "budget_exceeded"
    assert len(rig.models.requests) == 2
    assert "your last step" in rig.models.requests[-1].text
    answer, _ = agent.parse(result.texts[1])
    assert answer.startswith("Not finished")
    assert "Finding 1." in answer


async def test_the_cost_follows_the_providers_figures_for_cached_input_and_thinking(rig, agent):
    rig.models.script(Reply("done", input_tokens=10_000, cached_tokens=8_000, thinking_tokens=900))
    result = await rig.call(agent.tool, task="Say done")
    (request,) = rig.models.requests
    price = genai_prices.calc_price(genai_prices.Usage(), request.body["model"]).model_price
    rates = [getattr(rate, "base", rate) for rate in (price.input_mtok, price.cache_read_mtok, price.output_mtok)]
    usd = float(2_000 * rates[0] + 8_000 * rates[1] + 1_000 * rates[2]) / 1e6
    assert rates[1] < rates[0]
    assert f"${usd:.4f}" in result.notes
    audited = next(json.dumps(entry) for entry in reversed(rig.product.audit()) if result.meta["run"] in str(entry))
    event = json.loads(re.search(r'\{[^{}]*"event": "model"[^{}]*\}', audited)[0])
    assert [event[key] for key in ("input", "cache_read", "output", "usd")] == pytest.approx(
        [10_000, 8_000, 1_000, usd]
    )


async def test_a_model_may_think_for_longer_than_its_reply_may_be(rig, agent):
    rig.models.script(Reply("done", thinking_tokens=10_000))
    result = await rig.call(agent.tool, task="Think hard")
    (request,) = rig.models.requests
    assert agent.parse(result.text) == ("done", [])
    assert (request.body.get("max_tokens") or request.body["max_output_tokens"]) == 4096 + 12_000


async def test_temporary_faults_are_retried_and_cost_nothing(rig, agent):
    rig.models.script(Failure(429), Failure(503), Reply("done"))
    result = await rig.call(agent.tool, task="Say done")
    assert agent.parse(result.text) == ("done", [])
    assert "$0.0030" in result.notes


async def test_a_refusal_by_the_provider_ends_the_task(rig, agent):
    rig.models.script(Reply(ending="refusal"))
    assert (await rig.call(agent.tool, task="Do it")).code == "agent_failed"


async def test_the_calls_of_a_reply_that_was_cut_are_not_carried_out(rig, shop, agent):
    rig.models.script(agent.go(shop.url, ending="cut"), Reply("done"))
    assert (await rig.call(agent.tool, task="Do it")).code is None
    assert shop.paths == []


async def test_an_agents_run_becomes_a_recipe_that_needs_no_model(rig, shop, agent):
    rig.models.script(agent.go(shop.url), agent.click(*HOURS), Reply("9 to 5"))
    done = await rig.call(agent.tool, task="Find the opening hours")
    assert 'click link "Hours"' in (await rig.call("save_recipe", name="hours", id=done.meta["run"])).text
    asked = len(rig.models.requests)
    assert (await rig.call("run_recipe", name="hours")).code is None
    assert shop.paths.count("/hours") == 2 and len(rig.models.requests) == asked
