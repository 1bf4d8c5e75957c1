"""Choosing a model, pricing it, and what is said when something is missing."""

import json
import sys

import pytest

from browsergate.agents.agent import Agent
from browsergate.agents.conversation import TokenUsage
from browsergate.agents.endpoints import Endpoint, chat_endpoint
from browsergate.agents.pricing import TokenPrice
from browsergate.config.models import ModelSettings
from browsergate.config.schema import parse_config
from browsergate.errors import InvalidInput
from browsergate.tools.agents import AGENT_TOOLS, AgentArguments
from tests.agents.providers import KEY, Reply


@pytest.mark.parametrize(
    ("adapter", "variables"),
    [
        ("snapshots", "ANTHROPIC_API_KEY or OPENAI_API_KEY"),
        ("claude", "ANTHROPIC_API_KEY"),
        ("openai", "OPENAI_API_KEY"),
    ],
)
async def test_with_no_key_the_error_names_the_variable_and_browser_open(run, adapter, variables):
    with pytest.raises(InvalidInput, match=f"Set {variables} .*browser_open"):
        await Agent.prepare(run, adapter)


async def test_without_the_sdks_the_error_says_what_to_install(run, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    monkeypatch.setitem(sys.modules, "anthropic", None)
    monkeypatch.delitem(sys.modules, "browsergate.agents.providers.claude", raising=False)
    with pytest.raises(InvalidInput, match=r"pip install 'browsergate\[agents\]'"):
        await Agent.prepare(run, "claude")


@pytest.mark.parametrize(("base_url", "provider"), [("", "openai"), ("http://localhost:1/v1", "openai-chat")])
def test_an_openai_key_alone_chooses_the_api_that_its_server_is_sure_to_speak(monkeypatch, base_url, provider):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_BASE_URL", base_url)
    endpoint = chat_endpoint(ModelSettings())
    assert endpoint.provider == provider
    assert TokenPrice(endpoint).of(TokenUsage(1000, 1000)) > 0
    assert KEY not in repr(endpoint)


async def test_a_server_of_ones_own_is_never_sent_a_providers_key(rig):
    rig.configure(rig.local_model())
    rig.models.script(Reply("done"))
    result = await rig.call("browser_use_agent", task="Say done")
    (request,) = rig.models.requests
    assert (request.path, request.body["max_tokens"]) == ("/v1/chat/completions", 4096)
    assert KEY not in str(request.headers)
    assert "$0.0000" in result.notes


async def test_a_server_of_ones_own_is_sent_the_key_that_the_config_names(rig):
    rig.configure(rig.local_model('key_variable = "UNSET_KEY"'))
    assert "Set UNSET_KEY" in (await rig.call("browser_use_agent", task="Say done")).text
    rig.configure(rig.local_model('key_variable = "OPENAI_API_KEY"'))
    rig.models.script(Reply("done"))
    await rig.call("browser_use_agent", task="Say done")
    assert rig.models.requests[0].headers["authorization"] == f"Bearer {KEY}"


async def test_the_config_can_name_a_providers_model(rig):
    rig.configure('[model]\nname = "openai:gpt-6-luna"')
    rig.models.script(Reply("done"))
    assert (await rig.call("browser_use_agent", task="Say done")).code is None
    (request,) = rig.models.requests
    assert (request.path, request.body["model"], request.body["store"]) == ("/v1/responses", "gpt-6-luna", False)


async def test_a_model_with_no_price_is_not_asked(rig):
    rig.configure('[model]\nclaude = "claude-unheard-of"')
    result = await rig.call("claude_computer_use_agent", task="Do it")
    assert (result.code, rig.models.requests) == ("invalid_input", [])
    assert '[model.prices]\n"claude-unheard-of" = {' in result.text


async def test_an_unknown_provider_is_named(rig):
    rig.configure('[model]\nname = "nobody:small"\nprices.small = { input = 0, output = 0 }')
    result = await rig.call("browser_use_agent", task="Do it")
    assert (result.code, "nobody" in result.text) == ("invalid_input", True)


def test_a_listed_model_without_figures_is_not_free():
    with pytest.raises(InvalidInput, match="no price is known"):
        TokenPrice(Endpoint("google", "gemma-3", ModelSettings()))


def test_cached_input_is_cheaper_and_a_reservation_covers_writing_to_the_cache():
    price = TokenPrice(Endpoint("anthropic", ModelSettings().claude, ModelSettings()))
    read, plain, written = (TokenUsage(1000, 10, **cache) for cache in ({"cache_read": 900}, {}, {"cache_write": 1000}))
    assert price.of(read) < price.of(plain) < price.of(written) == price.at_most(1000, 10)


@pytest.mark.parametrize(
    ("table", "fault"),
    [
        ('name = "llama"', "provider:model"),
        ('base_url = "http://localhost:8080/v1"', "needs a name"),
        ('key_variable = "MY_KEY"', "goes with base_url"),
        ("context_tokens = 4000", "at most half"),
        ("prices.small = { input = -1, output = 0 }", "prices.small.input"),
    ],
)
def test_a_model_table_that_cannot_work_is_refused(table, fault):
    with pytest.raises(InvalidInput, match=fault):
        parse_config(f"[model]\n{table}")


@pytest.mark.parametrize(
    ("task", "start"),
    [
        ("Go to https://a.example/x, then https://b.example.", "https://a.example/x"),
        ("See [this](https://a.example/wiki/Tea_(drink)).", "https://a.example/wiki/Tea_(drink)"),
        ("Why is http://[broken wrong?", None),
        ("Find tea", None),
    ],
)
def test_the_start_is_the_first_address_in_the_task(task, start):
    url = AgentArguments(task=task).first_url()
    assert (url and url.href) == start


def test_the_three_tools_take_little_of_a_clients_context():
    listed = [{"name": t.name, "description": t.description, "inputSchema": t.input_schema} for t in AGENT_TOOLS]
    assert len(json.dumps(listed, separators=(",", ":"))) <= 2500


async def test_the_command_line_chooses_among_the_agents(rig):
    rig.models.script(Reply("done"))
    ran = rig.product.cli("agent", "Say done", "--with", "openai", "--max-steps", "1")
    assert (ran.returncode, ran.stdout.splitlines()[0]) == (0, "Final Result: done")
    assert rig.models.requests[0].path == "/v1/responses"
