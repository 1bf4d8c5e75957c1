"""A lean MCP client, so that a load test spends the machine on the server."""

import itertools
import json

from browsergate.auth.api_tokens import named
from tests.server.http.service import ACCEPT, INITIALIZE, bearer, tool_call, with_tokens


def tokens_for(service, people):
    """`people` are pairs of a name and a tenant."""

    async def create(tokens):
        return [(await tokens.create(named(name, tenant=tenant)))[1] for name, tenant in people]

    return with_tokens(service.product, create)


class Caller:
    """A stateless one takes the replicas in turn. One with a session stays on the first."""

    def __init__(self, http, services, token):
        self._http, self._headers = http, ACCEPT | bearer(token)
        self._urls = itertools.cycle(f"{service.url}/mcp" for service in services)
        self._ids = itertools.count(2)

    async def open_session(self):
        url = next(self._urls)
        self._urls = itertools.repeat(url)
        async with self._http.post(url, json=INITIALIZE, headers=self._headers) as response:
            await response.read()
            self._headers |= {
                "Mcp-Session-Id": response.headers["mcp-session-id"],
                "MCP-Protocol-Version": "2025-11-25",
            }
        ready = {"jsonrpc": "2.0", "method": "notifications/initialized"}
        (await self._http.post(url, json=ready, headers=self._headers)).release()

    async def call(self, tool, /, **arguments):
        """The reply's text, and its `_meta.browsergate`."""
        headers, body = tool_call(tool, arguments)
        body["id"] = next(self._ids)
        if "Mcp-Session-Id" in self._headers:
            headers = {}
            del body["params"]["_meta"]
        async with self._http.post(next(self._urls), json=body, headers=headers | self._headers) as response:
            text = (await response.read()).decode()
        if response.content_type == "text/event-stream":
            text = [line for line in text.split("\r\n") if line.startswith("data: ")][-1].removeprefix("data: ")
        message = json.loads(text)
        assert message.get("id") == body["id"] and "result" in message, text
        result = message["result"]
        return "\n".join(block.get("text", "") for block in result["content"]), result["_meta"]["browsergate"]
