"""browsergate as its users meet it: a command line, and an MCP server on stdio."""

import json
import os
import pty
import subprocess
import sys
from contextlib import asynccontextmanager

from mcp import Client, StdioServerParameters

OPEN_LOOPBACK = '[network]\nprivate = ["127.0.0.1"]\n'
COMMAND = [sys.executable, "-m", "browsergate"]


class Result:
    def __init__(self, raw):
        self.raw = raw
        self.content = raw.content
        self.texts = [block.text for block in raw.content if block.type == "text"]
        self.text = self.texts[0] if self.texts else ""
        self.notes = self.texts[-1] if self.texts else ""
        self.meta = (raw.meta or {}).get("browsergate", {})
        # The error code, or None.
        self.code = self.text.partition(":")[0] if raw.is_error else None

    def json(self, block=0):
        assert self.code is None, self.text
        return json.loads(self.texts[block])

    def __repr__(self):
        return f"Result({self.texts!r:.2000})"


class Gate:
    def __init__(self, client, product):
        self.client = client
        self.product = product

    async def call(self, tool, /, **arguments):
        return Result(await self.client.call_tool(tool, arguments))


class Product:
    def __init__(self, home, config=OPEN_LOOPBACK):
        self.home = home
        self.config = home / "config.toml"
        self.env = {"BROWSERGATE_HOME": str(home)}
        home.mkdir(parents=True, exist_ok=True)
        self.configure(config)

    def configure(self, text):
        self.config.write_text(text)

    @asynccontextmanager
    async def connect(self, **options):
        """`options` go to the MCP client, such as `mode="legacy"` or `elicitation_callback`."""
        server = StdioServerParameters(command=COMMAND[0], args=COMMAND[1:], env=os.environ | self.env)
        async with Client(server, validate_tool_results=False, **options) as client:
            yield Gate(client, self)

    def cli(self, *arguments, input="", terminal=False):
        """`terminal` gives it one as standard input."""
        options = {"env": os.environ | self.env, "capture_output": True, "text": True, "timeout": 100, "cwd": self.home}
        command = [*COMMAND, *map(str, arguments)]
        if not terminal:
            return subprocess.run(command, input=input, **options)
        leader, follower = pty.openpty()
        try:
            os.write(leader, input.encode())
            return subprocess.run(command, stdin=follower, **options)
        finally:
            os.close(leader)
            os.close(follower)

    def audit(self, kind=None):
        records = [json.loads(line) for line in self.cli("audit", "export").stdout.splitlines()]
        return [record for record in records if kind in (None, record["kind"])]

    def stored_bytes(self):
        return b"".join(path.read_bytes() for path in self.home.rglob("*") if path.is_file())
