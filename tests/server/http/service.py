"""`browsergate serve --http` as a process of its own, and the clients that call it."""

import asyncio
import json
import os
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

import httpx2
from mcp import Client
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from browsergate.auth.api_tokens import Tokens, named
from browsergate.config.schema import parse_config
from browsergate.runs.repositories import open_repositories
from tests.product import COMMAND, OPEN_LOOPBACK, Gate

EVERYONE = OPEN_LOOPBACK + '[[grant]]\nwho = ["*"]\n'
TRANSPORTS = ("modern", "legacy", "sse")
MODERN = "2026-07-28"
ACCEPT = {"Accept": "application/json, text/event-stream"}
INITIALIZE = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "initialize",
    "params": {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}},
}


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
    return found


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def tool_call(tool, arguments, **meta):
    """The headers and body of a call in the stateless era."""
    meta["io.modelcontextprotocol/protocolVersion"] = MODERN
    meta["io.modelcontextprotocol/clientCapabilities"] = {}
    headers = {**ACCEPT, "MCP-Protocol-Version": MODERN, "Mcp-Method": "tools/call", "Mcp-Name": tool}
    params = {"name": tool, "arguments": arguments, "_meta": meta}
    return headers, {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}


def with_tokens(product, work):
    """In this process, since a command takes a second to start."""

    async def run():
        async with open_repositories(product.home, parse_config(product.config.read_text()).store) as repositories:
            return await work(Tokens(repositories.audit))

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, run()).result()


def new_token(product, name, groups=(), tenant="default", **terms):
    return with_tokens(product, lambda tokens: tokens.create(named(name, groups, tenant), **terms))[1]


class Service:
    def __init__(self, product, *arguments, env=None, command=COMMAND, tls=True):
        self.product, self.tls = product, tls
        handle, name = tempfile.mkstemp(".log", dir=product.home.parent)
        self._log = Path(name)
        with os.fdopen(handle, "w") as log:
            self.process = subprocess.Popen(
                [*command, "serve", "--http", "--port", "0", *arguments],
                env=os.environ | product.env | (env or {}),
                stdin=subprocess.DEVNULL,
                stderr=log,
            )

    def __enter__(self):
        try:
            until(lambda: self.process.poll() is not None or "Serving MCP" in self.log)
            assert self.process.poll() is None, self.log
        except BaseException:
            self.process.kill()
            raise
        started = self.logged("Serving MCP")
        self.url, self.port = started["url"], started["port"]
        self.http = httpx2.Client(base_url=self.url, verify=self.tls, trust_env=False, timeout=60)
        return self

    def __exit__(self, *_):
        self.http.close()
        self.process.terminate()
        try:
            self.process.wait(60)
        finally:
            self.process.kill()

    @property
    def log(self):
        return self._log.read_text()

    def logged(self, words):
        """The first record with those words, once there is one."""
        return until(lambda: [json.loads(line) for line in self.log.split("\n")[:-1] if words in line])[0]

    def token(self, name, groups=(), tenant="default", **terms):
        return new_token(self.product, name, groups, tenant, **terms)

    def initialize(self, token=None, **headers):
        return self.http.post("/mcp", json=INITIALIZE, headers=ACCEPT | (bearer(token) if token else {}) | headers)

    def call(self, token, tool, arguments, **meta):
        headers, body = tool_call(tool, arguments, **meta)
        return self.http.post("/mcp", json=body, headers=headers | bearer(token))

    @asynccontextmanager
    async def connect(self, token, transport="modern", **options):
        async with AsyncExitStack() as stack:
            if transport == "sse":
                streams = sse_client(f"{self.url}/sse", bearer(token), timeout=60)
            else:
                http = httpx2.AsyncClient(headers=bearer(token), verify=self.tls, trust_env=False, timeout=60)
                streams = streamable_http_client(f"{self.url}/mcp", http_client=await stack.enter_async_context(http))
            mode = MODERN if transport == "modern" else "legacy"
            client = await stack.enter_async_context(Client(streams, mode=mode, validate_tool_results=False, **options))
            yield Gate(client, self.product)
