"""A model fills what the deterministic pass leaves, and is believed only as far as its quotes go."""

import json

import pytest

from tests.agents.providers import Failure, Reply, report

FOUNDING = "Maren Okafor got the company going in a garage, long ago."
FILLER = "".join(f"<h2>Season {n}</h2><p>{'Leaves are picked and dried with care. ' * 12}</p>" for n in range(60))
ABOUT = f"<title>Acme</title><h1>Acme</h1><p>Employees: 120</p>{FILLER}<h2>Who started it</h2><p>{FOUNDING}</p>"
SCHEMA = {
    "type": "object",
    "properties": {
        "employees": {"type": "integer"},
        "originator": {"type": "string", "description": "Who got the company going"},
    },
}


@pytest.fixture
def extract(rig, serve):
    site = serve({"/": ABOUT})
    rig.configure(rig.local_model())

    async def call(**arguments):
        return await rig.call("extract_structured_data", **{"urls": [site.url], "schema": SCHEMA} | arguments)

    return call


async def test_only_the_missing_field_and_its_passages_go_to_the_model(rig, extract):
    rig.models.script(report(("/originator", "Maren Okafor", FOUNDING)))
    result = await extract()
    assert result.json() == {"employees": 120, "originator": "Maren Okafor"}
    assert result.json(1)["evidence"]["/originator"]["quote"] == FOUNDING
    assert "Chosen by the model small" in result.notes
    (request,) = rig.models.requests
    assert "/employees" not in request.text
    assert len(request.text) < len(ABOUT) / 5


async def test_values_that_the_page_does_not_support_are_dropped(rig, extract):
    invented_quote = "/originator", "Ada Byron", "Ada Byron got the company going."
    unrelated_quote = "/originator", "Ada Byron", FOUNDING
    wrong_type = "/originator", 120, "Employees: 120"
    already_found = "/employees", 59, "Season 59"
    not_asked_for = "/place", "garage", FOUNDING
    rig.models.script(report(invented_quote, unrelated_quote, wrong_type, already_found, not_asked_for))
    result = await extract()
    assert result.json() == {"employees": 120}
    assert [each["pointer"] for each in result.json(1)["missing"]] == ["/originator"]
    assert "unsupported or unwanted: 5" in result.notes


async def test_a_prompt_with_no_schema_is_answered_with_evidence_even_by_a_model_that_calls_no_tool(rig, extract):
    values = {"values": [{"pointer": "founder", "value": "Maren Okafor", "quote": FOUNDING}]}
    rig.models.script(Reply(f"```json\n{json.dumps(values)}\n```"))
    result = await extract(schema=None, prompt="Who started the company?")
    assert result.json() == {"founder": "Maren Okafor"}
    assert (list(result.json(1)["evidence"]), result.json(1)["missing"]) == (["/founder"], [])


@pytest.mark.parametrize(
    ("reply", "code"), [(Failure(500), "backend_failed"), (Reply("I am a teapot."), "extraction_failed")]
)
async def test_when_the_model_fails_the_deterministic_result_stands(rig, extract, reply, code):
    rig.models.script(then=reply)
    result = await extract()
    assert result.json() == {"employees": 120}
    assert f"No model filled the rest. {code}" in result.notes


async def test_the_extract_stage_has_a_budget_of_its_own(rig, extract):
    rig.grant("budget = { extract = { usd = 0.001 } }", rig.local_model(price=10))
    result = await extract()
    assert (result.json(), rig.models.requests) == ({"employees": 120}, [])
    assert "budget.extract.usd" in result.notes


async def test_no_model_is_asked_unless_the_config_names_one_and_something_is_missing(rig, extract):
    await extract(schema={"type": "object", "properties": {"employees": {"type": "integer"}}})
    rig.configure(rig.local_model("extract = false"))
    await extract()
    rig.configure()
    assert (await extract()).json() == {"employees": 120}
    assert rig.models.requests == []


async def test_what_a_model_found_teaches_the_site_so_that_later_calls_need_none(rig, extract):
    rig.models.script(report(("/originator", "Maren Okafor", FOUNDING)))
    await extract()
    later = await extract()
    assert (later.json()["originator"], len(rig.models.requests)) == ("Maren Okafor", 1)


async def test_a_model_may_overrule_a_value_that_was_only_just_accepted(rig, serve, extract):
    site = serve(
        {"/": f"<h1>Acme</h1><p>{FOUNDING}</p><p>Our first shop had 12 employees.</p><p>Today 120 work here.</p>"}
    )
    rig.models.script(report(("/employees", 120, "Today 120 work here.")))
    assert (await extract(urls=[site.url])).json() == {"employees": 120}
    assert "12 employees" in rig.models.requests[0].text


async def test_a_providers_model_reports_by_a_tool_and_a_local_one_is_held_to_a_schema(rig, extract):
    claim = report(("/originator", "Maren Okafor", FOUNDING))
    rig.models.script(claim, claim)
    await extract(schema=SCHEMA | {"title": "First"})
    rig.configure('[model]\nname = "anthropic:claude-haiku-5-5"')
    assert (await extract()).json()["originator"] == "Maren Okafor"
    local, hosted = rig.models.requests
    assert local.body["response_format"]["type"] == "json_schema"
    assert [tool["name"] for tool in hosted.body["tools"]] == ["report"]
