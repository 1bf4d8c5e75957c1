import json
import os
import subprocess
import sys

import mcp_types as types
import pytest
from mcp.shared.exceptions import MCPError

from tests.product import Result

ERAS = pytest.mark.parametrize("mode", ["legacy", "auto"])


def answering(content, asked, action="accept"):
    async def elicit(_context, params):
        asked.append(params)
        return types.ElicitResult(action=action, content=content)

    return elicit


async def profile_count(gate):
    return (await gate.call("list_profiles")).json()["totalCount"]


async def test_the_tool_list_keeps_to_what_every_client_takes(shared_gate):
    tools = (await shared_gate.client.list_tools()).tools
    listed = json.dumps([tool.model_dump(by_alias=True, exclude_none=True) for tool in tools])
    assert len(listed) <= 14_000
    assert not [word for word in ("anyOf", "$ref", '"const"', "exclusiveMinimum", '"format"') if word in listed]
    assert listed.count('"type": "array"') == listed.count('"items"')


async def test_only_the_tools_that_the_caller_may_use_are_listed(gate):
    gate.product.configure('[[grant]]\nwho = ["local"]\ntools = ["scrape_webpage"]')
    assert [tool.name for tool in (await gate.client.list_tools()).tools] == [
        "scrape_webpage",
        "save_recipe",
        "run_recipe",
        "read_result",
        "cancel_run",
    ]


async def test_the_manual_is_served_as_resources(shared_gate):
    resources = {resource.name: resource.uri for resource in (await shared_gate.client.list_resources()).resources}
    assert "deny_domains" in (await shared_gate.client.read_resource(resources["policy"])).contents[0].text
    assert (await shared_gate.client.list_resource_templates()).resource_templates == []
    with pytest.raises(MCPError):
        await shared_gate.client.read_resource("browsergate:///../README")


@ERAS
async def test_a_person_approves_by_elicitation(product, mode):
    asked = []
    async with product.connect(mode=mode, elicitation_callback=answering({"approve": True}, asked)) as gate:
        assert "id" in (await gate.call("create_profile")).json()
        assert await profile_count(gate) == 1
    assert [params.requested_schema["required"] for params in asked] == [["approve"]]


@ERAS
@pytest.mark.parametrize(("content", "action"), [({"approve": False}, "accept"), (None, "decline")])
async def test_a_no_is_a_denial(product, mode, content, action):
    async with product.connect(mode=mode, elicitation_callback=answering(content, [], action)) as gate:
        assert (await gate.call("create_profile")).code == "approval_denied"
        assert await profile_count(gate) == 0


@ERAS
@pytest.mark.parametrize(
    ("client", "content", "action"),
    [
        ("claude-code", None, "cancel"),
        ("any", {}, "accept"),
        ("codex", None, "decline"),
        ("copilot-cli", None, "decline"),
    ],
)
async def test_a_question_that_nobody_saw_stays_held_for_the_console(product, mode, client, content, action):
    asked, info = [], types.Implementation(name=client, version="1")
    async with product.connect(
        mode=mode, elicitation_callback=answering(content, asked, action), client_info=info
    ) as gate:
        held = await gate.call("create_profile")
        assert (held.code, len(asked), await profile_count(gate)) == ("approval_required", 1, 0)
        assert "console" in held.text and "Nobody has denied it" in held.notes
        assert product.cli("approvals", "approve", held.meta["approval"], terminal=True).returncode == 0
        assert "id" in (await gate.call("read_result", id=held.meta["run"])).json()


async def test_a_repeated_answer_does_the_work_once(product):
    async with product.connect(elicitation_callback=answering({}, [])) as gate:
        asking = await gate.client.session.call_tool("create_profile", {}, allow_input_required=True)
        yes = {key: types.ElicitResult(action="accept", content={"approve": True}) for key in asking.input_requests}
        again = {"input_responses": yes, "request_state": asking.request_state}
        first, second = [Result(await gate.client.call_tool("create_profile", {}, **again)) for _ in range(2)]
        assert first.json() == second.json()
        assert await profile_count(gate) == 1


async def test_without_elicitation_the_call_stays_held_for_a_person_at_a_terminal(gate):
    cli, held = gate.product.cli, await gate.call("create_profile")
    assert held.code == "approval_required"
    (pending,) = json.loads(cli("approvals", "list", "--json").stdout)
    assert pending["id"] in held.text
    assert cli("approvals", "approve", pending["id"]).returncode == 3
    assert (await gate.call("read_result", id=pending["id"])).code == "approval_required"
    assert await profile_count(gate) == 0
    assert cli("approvals", "approve", pending["id"], terminal=True).returncode == 0
    assert "id" in (await gate.call("read_result", id=held.meta["run"])).json()


async def test_the_model_is_told_the_reason_for_a_denial(gate):
    held = await gate.call("create_profile")
    gate.product.cli(
        "approvals", "deny", held.meta["approval"], "--reason", "the password is confidential, so use the shared one"
    )
    result = await gate.call("read_result", id=held.meta["run"])
    assert result.code == "approval_denied"
    assert "the password is confidential, so use the shared one" in result.text


@pytest.mark.parametrize("to_file", [False, True])
def test_the_server_answers_through_a_pipe_or_a_file_whatever_the_length_of_a_line(tmp_path, to_file):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "é" * 200_000, "version": "1"}}
    request = {"jsonrpc": "2.0", "id": "é" * 100_000, "method": "initialize", "params": hello}
    with (tmp_path / "out").open("wb") as file:
        ended = subprocess.run(
            [sys.executable, "-m", "browsergate"],
            input=json.dumps(request, ensure_ascii=False).encode() + b"\r\n",
            stdout=file if to_file else subprocess.PIPE,
            env=os.environ | {"BROWSERGATE_HOME": str(tmp_path)},
            timeout=60,
            check=True,
        )
    assert json.loads(ended.stdout or (tmp_path / "out").read_bytes())["id"] == request["id"]
