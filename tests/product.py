"""browsergate as its users meet it: a command line, and an MCP server on stdio."""

import json
import os
import pty
import sqlite3
import subprocess
import sys
from contextlib import asynccontextmanager, closing, contextmanager, suppress

import psutil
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

    @property
    def environment(self):
        return os.environ | self.env

    @contextmanager
    def paused(self):
        """Freezes the stdio server of this state folder, as a laptop's sleep does. No write of its is left open."""
        [server] = (
            child
            for child in psutil.Process().children()
            if child.status() != "zombie"
            and child.cmdline()[-1:] == COMMAND[-1:]
            and child.environ().get("BROWSERGATE_HOME") == str(self.home)
        )
        with closing(sqlite3.connect(self.home / "browsergate.db", timeout=30)) as database:
            database.execute("BEGIN IMMEDIATE")
            server.suspend()
        try:
            yield server
        finally:
            with suppress(psutil.NoSuchProcess):
                server.resume()

    def configure(self, text):
        self.config.write_text(text)

    @asynccontextmanager
    async def connect(self, **options):
        """`options` go to the MCP client, such as `mode="legacy"` or `elicitation_callback`."""
        server = StdioServerParameters(command=COMMAND[0], args=COMMAND[1:], env=self.environment)
        async with Client(server, validate_tool_results=False, **options) as client:
            yield Gate(client, self)

    def cli(self, *arguments, input="", terminal=False):
        """`terminal` gives it one as standard input."""
        options = {"env": self.environment, "capture_output": True, "text": True, "timeout": 100, "cwd": self.home}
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
