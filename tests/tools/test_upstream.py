"""Calls as clients of hyperbrowser-mcp make them, and the shapes that they expect back."""

import json

import pytest

from browsergate.tools.catalog import TOOLS
from tests.product import OPEN_LOOPBACK

DEFAULTS = {"useProxy": False, "useStealth": False, "solveCaptchas": False, "acceptCookies": False, "profile": {}}
AGENT = {"task": "Find the price", "returnStepInfo": True, "maxSteps": 100, "sessionOptions": DEFAULTS}
READ = {"url": "https://a.example/", "outputFormat": ["links", "links", "html"], "sessionOptions": DEFAULTS}
CALLS = {
    "scrape_webpage": READ,
    "crawl_webpages": READ | {"followLinks": False, "maxPages": 100, "ignoreSitemap": True},
    "extract_structured_data": {"urls": ["https://a.example/*"], "prompt": "", "schema": "{", "sessionOptions": {}},
    "search_with_bing": {"query": "tea", "numResults": 50.0, "sessionOptions": DEFAULTS},
    "browser_use_agent": AGENT,
    "openai_computer_use_agent": AGENT,
    "claude_computer_use_agent": AGENT,
    "create_profile": {},
    "list_profiles": {"page": 2**53, "limit": 2**53},
    "delete_profile": {"profileId": ""},
}
PAGE = '<title>Tea</title><h1>Tea</h1><dl><dt>Origin</dt><dd>Assam</dd></dl><a href="/more">More</a>'


@pytest.mark.parametrize(("name", "call"), CALLS.items())
def test_every_upstream_argument_is_offered_and_taken_and_an_unknown_one_is_ignored(name, call):
    assert call.keys() <= TOOLS[name].input_schema["properties"].keys()
    TOOLS[name].arguments.model_validate(call | {"unheardOf": 1})


def _nested(schema):
    yield schema
    for member in [*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])]:
        yield from _nested(member)


@pytest.mark.parametrize("name", TOOLS)
def test_every_argument_has_one_type_and_a_free_form_object_is_marked_open(name):
    for schema in _nested(TOOLS[name].input_schema):
        assert schema["type"] in ("string", "integer", "number", "boolean", "array", "object")
        assert schema["type"] != "array" or "items" in schema
        assert schema["type"] != "object" or "properties" in schema or schema["additionalProperties"] is True


async def test_an_unknown_session_option_is_refused(shared_gate):
    result = await shared_gate.call("scrape_webpage", **READ | {"sessionOptions": {"useProxies": True}})
    assert result.code == "invalid_input"


@pytest.mark.parametrize("option", ["useProxy", "useStealth", "solveCaptchas"])
async def test_what_needs_the_service_is_an_error_without_a_key_and_is_not_done_some_other_way(
    shared_gate, serve, option
):
    site = serve({"/": PAGE})
    result = await shared_gate.call("scrape_webpage", url=site.url, sessionOptions={option: True})
    assert (result.code, site.log) == ("invalid_input", [])
    assert "HYPERBROWSER_API_KEY" in result.text


async def test_a_scrape_gives_its_formats_in_a_fixed_order_and_no_structured_content(shared_gate, serve):
    site = serve({"/": PAGE})
    formats = ["screenshot", "links", "html", "markdown"]
    result = await shared_gate.call("scrape_webpage", url=site.url, outputFormat=formats, sessionOptions=DEFAULTS)
    markdown, html, link, picture, _notes = result.content
    assert (markdown.text.startswith("# Tea"), "<dl>" in html.text) == (True, True)
    assert (link.type, str(link.resource.uri), link.resource.text) == ("resource", *[f"{site.url}/more"] * 2)
    assert (picture.type, picture.mime_type, result.raw.structured_content) == ("image", "image/jpeg", None)


async def test_a_crawl_gives_each_pages_blocks_in_one_flat_list(shared_gate, serve):
    site = serve({"/": PAGE, "/more": "<h1>More</h1><p>About tea.</p>"})
    result = await shared_gate.call(
        "crawl_webpages", url=site.url, outputFormat=["links", "markdown"], followLinks=True
    )
    assert [block.type for block in result.content[:-1]] == ["text", "resource", "text"]


@pytest.mark.parametrize("written", [dict, json.dumps])
async def test_an_extraction_gives_its_data_first_and_pretty_whichever_way_the_schema_came(shared_gate, serve, written):
    schema = written({"type": "object", "properties": {"origin": {"type": "string"}}})
    urls = [serve({"/": PAGE}).url]
    result = await shared_gate.call("extract_structured_data", urls=urls, prompt="The origin", schema=schema)
    assert result.text == '{\n  "origin": "Assam"\n}'


async def test_the_profile_tools_answer_in_upstreams_words(gate):
    gate.product.configure(f'{OPEN_LOOPBACK}[[grant]]\nwho = ["local"]\nprofiles = "allow"')
    id = (await gate.call("create_profile")).json()["id"]
    listed = (await gate.call("list_profiles")).json()
    assert list(listed) == ["profiles", "totalCount", "page", "perPage"]
    assert listed["profiles"][0].keys() >= {"id", "name", "teamId", "createdAt", "updatedAt"}
    assert (await gate.call("delete_profile", profileId=id)).text == f"Successfully deleted profile with ID: {id}"
    assert f"Profile with ID {id} not found." in (await gate.call("delete_profile", profileId=id)).text


async def test_the_tool_list_is_small_and_has_nothing_that_clients_refuse(shared_gate):
    listed = (await shared_gate.client.list_tools()).tools
    text = json.dumps(
        [tool.model_dump(mode="json", by_alias=True, exclude_none=True) for tool in listed], separators=",:"
    )
    assert CALLS.keys() <= {tool.name for tool in listed}
    assert len(text) <= 14_000
    assert not [
        word for word in ('"anyOf"', '"$ref"', '"const"', '"exclusiveMinimum"', '"format":"uri"') if word in text
    ]
