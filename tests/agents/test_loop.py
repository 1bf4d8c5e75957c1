"""The loop's limits and its care with secrets, seen through browser_use_agent."""

import json

import pytest

from tests.agents.providers import KEY, SILENCE, Failure, Reply, act, click, use
from tests.site import Site

AGENT = "browser_use_agent"


async def test_an_approved_purchase_is_sent_once_and_each_step_is_audited(rig, shop):
    rig.approves = True
    rig.models.script(click("Buy"), Reply("Bought."))
    result = await rig.call(AGENT, task=f"Buy tea at {shop.url}")
    assert result.json()["finalResult"] == "Bought."
    assert [seen.body for seen in shop.log if seen.path == "/orders"] == [b"item=tea"]
    assert "Ordered." in rig.models.requests[-1].latest
    audited = [json.dumps(entry) for entry in rig.product.audit() if result.meta["run"] in json.dumps(entry)]
    assert "".join(audited).count('"event": "step"') == "".join(audited).count('"event": "model"') == 2


async def test_a_grant_that_denies_writes_stops_a_purchase_unasked(rig, shop):
    rig.grant('writes = "deny"')
    rig.models.script(then=click("Buy"))
    assert (await rig.call(AGENT, task=f"Buy tea at {shop.url}")).code == "policy_denied"
    assert (rig.questions, "/orders" in shop.paths) == ([], False)


async def test_a_link_to_another_site_is_no_way_out(rig, serve):
    elsewhere = serve({"/": "<p>Elsewhere</p>"})
    site = serve({"/": f"<a href='{elsewhere.url}'>Away</a>"})
    rig.grant(f'domains = ["{site.address}"]')
    rig.models.script(then=click("Away"))
    assert (await rig.call(AGENT, task=f"Look at {site.url}")).code == "policy_denied"
    assert elsewhere.paths == []


@pytest.mark.parametrize(
    ("budget", "requests"), [("agent = { steps = 1 }", 1), ("usd = 0.01", 0), ("daily_usd = 0.01", 0), ("pages = 1", 2)]
)
async def test_no_request_is_made_that_a_budget_does_not_cover(rig, shop, budget, requests):
    rig.grant(f"budget = {{ {budget} }}")
    rig.models.script(*(act({"action": "navigate", "url": f"{shop.url}/hours?{n}"}) for n in range(5)))
    result = await rig.call(AGENT, task="Wander")
    assert (result.code, len(rig.models.requests)) == ("budget_exceeded", requests)
    assert budget.split()[0] in result.text


async def test_a_tight_budget_gives_a_model_less_room_to_think_and_is_kept(rig):
    rig.grant("budget = { usd = 0.12 }")
    rig.models.script(Reply("done"))
    assert (await rig.call(AGENT, task="Say done")).code is None
    # Output costs $10 a million tokens, so the whole 12,000 would reserve $0.16.
    assert rig.models.requests[0].body["max_tokens"] == 4096 + 6000


async def test_a_providers_model_that_cannot_think_is_not_asked_for_more_than_it_can_write(rig):
    rig.configure('[model]\nname = "openai:gpt-4-turbo"')
    rig.models.script(Reply("done"))
    await rig.call(AGENT, task="Say done")
    assert rig.models.requests[0].body["max_output_tokens"] == 4096


async def test_a_server_that_reports_no_usage_is_charged_the_estimate(rig):
    rig.configure(rig.local_model(price=10))
    rig.models.script(Reply("done", input_tokens=0))
    assert "for $0.05" in (await rig.call(AGENT, task="Say done")).notes


async def test_time_runs_out_even_while_a_model_is_silent(rig):
    rig.grant("budget = { sessions = 1, agent = { seconds = 1 } }")
    rig.models.script(then=SILENCE)
    assert "budget.agent.seconds" in (await rig.call(AGENT, task="Wait")).text
    rig.grant("budget = { sessions = 1 }")
    rig.models.script(Reply("The first browser was closed."))
    assert (await rig.call(AGENT, task="Again")).code is None


@pytest.mark.parametrize(
    ("tool", "fault", "code", "requests"),
    [
        (AGENT, Failure(429), "rate_limited", 2),
        ("claude_computer_use_agent", Failure(429, retry_after="3600"), "rate_limited", 1),
        ("openai_computer_use_agent", Failure(500), "backend_failed", 2),
        (AGENT, Failure(400), "backend_failed", 1),
    ],
)
async def test_a_fault_that_lasts_is_coded(rig, tool, fault, code, requests):
    rig.grant("budget = { retries = 1 }")
    rig.models.script(then=fault)
    assert ((await rig.call(tool, task="Do it")).code, len(rig.models.requests)) == (code, requests)


@pytest.mark.parametrize("tool", [AGENT, "claude_computer_use_agent", "openai_computer_use_agent"])
async def test_a_request_that_is_never_answered_times_out(rig, tool):
    rig.grant("budget = { retries = 0 }", "[model]\ntimeout_seconds = 0.1")
    rig.models.script(then=SILENCE)
    result = await rig.call(tool, task="Do it")
    assert (result.code, "model.timeout_seconds" in result.text) == ("backend_failed", True)


async def test_a_server_that_is_down_is_named(rig):
    gone = Site()
    gone.close()
    rig.grant("budget = { retries = 0 }", rig.local_model().replace(rig.models.url, gone.url))
    assert (await rig.call(AGENT, task="Do it")).text.startswith("backend_failed: the model small could not be reached")


async def test_a_key_that_the_provider_repeats_is_neither_shown_nor_stored(rig):
    rig.models.script(then=Failure(401, f"Nobody has {KEY} here."))
    result = await rig.call(AGENT, task="Do it")
    assert "ANTHROPIC_API_KEY" in result.text
    assert KEY not in str(result.raw)
    assert KEY.encode() not in rig.product.stored_bytes()


async def test_a_secret_is_typed_and_never_reaches_the_model(rig, serve):
    site = serve({"/": "<input aria-label=Code oninput='echo.textContent = this.value'><p id=echo></p>"})
    rig.product.cli("secrets", "set", "door", "--domain", site.address, input="opensesame42\n")
    rig.models.script(
        lambda request: act({"action": "fill", "ref": request.ref("Code"), "text": "{{secret:door}}"}),
        act({"action": "read"}),
        Reply("Typed."),
    )
    assert (await rig.call(AGENT, task=f"Type {{{{secret:door}}}} at {site.url}")).code is None
    assert "[redacted]" in rig.models.requests[-1].latest
    assert "opensesame42" not in str(rig.models.requests)


async def test_a_model_is_told_its_mistakes_and_may_put_them_right(rig, shop):
    rig.configure(rig.local_model())
    rig.models.script(
        use("act", "{not json"),
        use("fly"),
        act({"action": "click"}),
        Reply(calls=[("act", {"action": "click", "ref": "e999"}), ("act", {"action": "reload"})]),
        act(*[{"action": "reload"}] * 21),
        Reply(),
        Reply("Done after all."),
    )
    assert (await rig.call(AGENT, task=f"Look at {shop.url}")).json()["finalResult"] == "Done after all."
    told = ["Invalid", "no tool fly", "click needs", "Not executed", "at most 20", "empty or too long"]
    assert all(words in request.latest for words, request in zip(told, rig.models.requests[1:], strict=True))
    assert shop.paths.count("/") == 1


async def test_a_long_page_comes_in_parts_and_a_long_history_becomes_a_recap(rig, serve):
    site = serve({"/": "".join(f"<p>Paragraph {n} of a page that is far too long.</p>" for n in range(2000))})
    rig.configure(rig.local_model("context_tokens = 6000\nmax_output_tokens = 500"))
    rig.models.script(*(use("more", text=f"Part {n}.", input_tokens=0) for n in range(8)), Reply("Enough."))
    assert (await rig.call(AGENT, task=f"Read {site.url}")).code is None
    requests = rig.models.requests
    assert "Paragraph 60 " not in requests[0].text
    assert "Paragraph 60 " in requests[1].latest
    assert any("Paragraph 400 " in request.text for request in requests)
    assert max(len(request.text) for request in requests) < 6000 * 2.5
    assert "1. Part 0." in requests[-1].text


async def test_a_model_with_no_tools_can_write_its_actions_out(rig, shop):
    rig.configure(rig.local_model())
    rig.models.script(Reply('```json\n[{"action": "click", "text": "Hours"}]\n```'), Reply('{"hours": "9 to 5"}'))
    assert (await rig.call(AGENT, task=f"Look at {shop.url}")).json()["finalResult"] == '{"hours": "9 to 5"}'
    assert "Open from 9 to 5." in rig.models.requests[-1].latest
