import asyncio

import mcp_types as types
import pytest

from browsergate.policy.grants import Principal
from browsergate.runs.files import files_folder
from tests.server.http.service import ACCEPT, TRANSPORTS, bearer, with_tokens

PING = {"jsonrpc": "2.0", "id": 2, "method": "ping"}


def answering(approve, asked):
    async def answer(_context, params):
        asked.append(params.message)
        return types.ElicitResult(action="accept", content={"approve": approve})

    return answer


@pytest.mark.parametrize("transport", TRANSPORTS)
async def test_a_held_call_is_put_to_the_clients_user(service, alice, transport):
    asked = []
    async with service.connect(alice, transport, elicitation_callback=answering(False, asked)) as gate:
        assert (await gate.call("create_profile", name=transport)).code == "approval_denied"
    async with service.connect(alice, transport, elicitation_callback=answering(True, asked)) as gate:
        assert (await gate.call("create_profile", name=transport)).code is None
    assert len(asked) == 2


@pytest.mark.parametrize("transport", TRANSPORTS)
async def test_callers_at_once_get_their_own_tools_and_replies(service, alice, serve, transport):
    site = serve({f"/{name}": f"<h1>For {name}</h1>" for name in ("alice", "reader")})
    reader = service.token(f"reader-{transport}", ["readers"])

    async def visit(token, name):
        async with service.connect(token, transport) as gate:
            for _ in range(3):
                result = await gate.call("scrape_webpage", url=f"{site.url}/{name}", outputFormat=["markdown"])
                assert f"For {name}" in result.text
            return {tool.name for tool in (await gate.client.list_tools()).tools}

    all_tools, few = await asyncio.gather(visit(alice, "alice"), visit(reader, "reader"))
    assert "scrape_webpage" in few and "create_profile" in all_tools - few


async def test_a_result_is_not_found_by_another_caller_or_the_same_name_in_another_tenant(service, alice, bob, serve):
    site = serve({"/": "".join(f"<p>Paragraph number {number} of a long page.</p>" for number in range(300))})
    async with service.connect(alice) as gate:
        first = await gate.call("scrape_webpage", url=site.url, outputFormat=["markdown"], maxTokens=500)
        rest = {"id": first.meta["run"], "cursor": first.meta["cursor"]}
        assert "Paragraph" in (await gate.call("read_result", **rest)).text
    for other in bob, service.token("alice", tenant="elsewhere"):
        async with service.connect(other) as gate:
            assert (await gate.call("read_result", **rest)).code == "not_found"


def in_session(service, token, session, method="POST"):
    headers = ACCEPT | bearer(token) | {"Mcp-Session-Id": session}
    return service.http.request(method, "/mcp", json=PING, headers=headers).status_code


def test_a_session_belongs_to_its_principal_and_ends_with_their_token(service, bob):
    first, second = service.token("erin"), service.token("erin")
    session = service.initialize(first).headers["mcp-session-id"]
    for other in bob, service.token("erin", tenant="elsewhere"):
        assert [in_session(service, other, session, method) for method in ("POST", "GET", "DELETE")] == [404] * 3
    with_tokens(service.product, lambda tokens: tokens.revoke(first))
    assert in_session(service, first, session) == 401
    assert in_session(service, second, session) == 200


def test_a_caller_with_too_many_sessions_loses_their_longest_unused_one(service, bob):
    token, bobs = service.token("frank"), service.initialize(bob).headers["mcp-session-id"]
    sessions = [service.initialize(token).headers["mcp-session-id"] for _ in range(3)]
    in_session(service, token, sessions[0])
    sessions.append(service.initialize(token).headers["mcp-session-id"])
    assert [in_session(service, token, session) for session in sessions] == [200, 404, 200, 200]
    assert in_session(service, bob, bobs) == 200


def test_only_its_owner_posts_to_an_sse_stream_and_streams_are_bounded(service, bob):
    headers = bearer(service.token("grace"))
    streams = [
        service.http.send(service.http.build_request("GET", "/sse", headers=headers), stream=True) for _ in "1234"
    ]
    try:
        assert [stream.status_code for stream in streams] == [200, 200, 200, 429]
        lines = streams[0].iter_lines()
        endpoint = next(line for line in lines if line.startswith("data: ")).removeprefix("data: ")
        assert service.http.post(endpoint, json=PING, headers=bearer(bob)).status_code == 404
        assert service.http.post(endpoint, json=PING, headers=headers).status_code == 202
    finally:
        for stream in streams:
            stream.close()


def test_a_download_goes_to_its_owner_alone_as_an_attachment(service, alice, bob):
    folder = files_folder(service.product.home, Principal("alice"))
    folder.mkdir(parents=True)
    (folder / "prices €.html").write_text("<script>1</script>")
    (folder / "link").symlink_to(service.product.config)
    url = service.http.get("/files", headers=bearer(alice)).json()["files"][-1]["url"]
    response = service.http.get(url, headers=bearer(alice))
    assert response.text == "<script>1</script>"
    assert response.headers["content-type"] == "application/octet-stream"
    assert response.headers["content-disposition"].startswith("attachment;")
    for other in bob, service.token("alice", tenant="elsewhere"):
        assert service.http.get("/files", headers=bearer(other)).json() == {"files": []}
        for path in url, "/files/..%2Falice%2Fprices €.html", f"/files/{folder}/prices €.html", "/files/%00":
            assert service.http.get(path, headers=bearer(other)).status_code == 404
    assert service.http.get("/files/link", headers=bearer(alice)).status_code == 404
    assert [entry["file"] for entry in service.product.audit("fetched")] == ["prices €.html"]


async def test_a_saved_result_is_downloaded_from_the_url_in_the_reply(service, bob, serve):
    token = service.token("saver", ["readers"])
    async with service.connect(token) as gate:
        saved = (await gate.call("scrape_webpage", url=serve({"/": "<h1>Kept</h1>"}).url, saveAs="my page.md")).json()
    assert service.http.get(saved["url"], headers=bearer(token)).text == "# Kept\n"
    assert service.http.get(saved["url"], headers=bearer(bob)).status_code == 404
