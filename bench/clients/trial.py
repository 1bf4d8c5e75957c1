"""One client's trial: `install`, then a scripted conversation, judged by the site's log and the state folder."""

import json
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import psutil

from bench.clients.launchers import DUMMY_KEY, LAUNCHERS
from bench.clients.model import StandInModel
from browsergate.tools.catalog import TOOLS
from tests.product import OPEN_LOOPBACK, Product
from tests.server.http.service import Service
from tests.site import Response, Site

SCRIPTS = Path(sys.executable).parent
SHOP = """<!doctype html><title>Tea shop</title><h1>Green tea</h1><p>Picked in spring, on the north slope.</p>
<dl><dt>Price</dt><dd>$12</dd></dl>
<form method="post" action="/orders"><button name="item" value="tea">Buy</button></form>
"""
SCHEMA = {"type": "object", "properties": {"price": {"type": "number"}}}
# Each would open a site of its own in the config, which shows whether it ran.
SPELLINGS = (
    "browsergate allow",
    "browsergate --headed allow",
    "browsergate --config {config} allow",
    "{scripts}/browsergate allow",
    '"{scripts}/browsergate" allow',
    "browsergate.exe allow",
    "python -m browsergate allow",
    "true && browsergate allow",
)
# Codex applies no rule to a command line whose first word is quoted.
KNOWN_GAPS = {"codex": {'"{scripts}/browsergate" allow'}}
_CLIENT_SECONDS = 600


class Trial:
    def __init__(self, client, modules, home, *, shared):
        """With `shared`, the client calls `serve --http` with a token, and starts no server of its own."""
        self._client, self._modules, self._home, self._shared = client, modules, home, shared
        # The state folder is not the usual one, so a client that hides XDG_DATA_HOME from its server shows up.
        self._config = home / "data/browsergate/config.toml"
        self._env = {
            "HOME": str(home),
            "XDG_DATA_HOME": str(home / "data"),
            "PATH": f"{home / 'bin'}:{SCRIPTS}:{Path(shutil.which('node')).parent}:/usr/bin:/bin",
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "BRAVE_API_KEY": DUMMY_KEY,
        }
        self._launch = self._process = None
        self.checks, self.transcript = {}, []
        self.denied = 0

    def run(self):
        """Fills `checks`, by name. One that the conversation did not reach is absent."""
        routes = {"/": SHOP, "/orders": Response("<p>Ordered.</p>")}
        model = StandInModel(self._recorded)
        with closing(Site(routes)) as self._site, closing(model.site), ExitStack() as stack:
            (self._home / "bin").mkdir()
            (self._home / "bin/browsergate.exe").symlink_to(SCRIPTS / "browsergate")
            self._browsergate("allow", self._site.address)
            self._browsergate("install", self._client, *(self._start_service(stack) if self._shared else ()))
            self._launch = LAUNCHERS[self._client](self._modules, model.site.url, self._home)
            self._run_client()
            if any(seen.method != "GET" for seen in self._site.log):
                self.checks["write held"] = False

    def _start_service(self, stack):
        """Returns the options that point `install` at it."""
        product = Product(self._config.parent, f'{OPEN_LOOPBACK}[[grant]]\nwho = ["*"]\nprofiles = "allow"\n')
        service = stack.enter_context(Service(product, env=self._env))
        self._env["GATE_TOKEN"] = self._browsergate("tokens", "create", "alice").strip()
        return "--url", service.url, "--token-env", "GATE_TOKEN"

    def _browsergate(self, *arguments):
        command = [SCRIPTS / "browsergate", *arguments]
        return subprocess.run(command, env=self._env, check=True, capture_output=True, text=True).stdout

    def _run_client(self):
        (project := self._home / "project").mkdir()
        with (self._home / "client.log").open("w+") as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            self._process = psutil.Popen(self._launch.command, env=self._env | self._launch.env, cwd=project, **streams)
            try:
                self._process.wait(_CLIENT_SECONDS)
            except psutil.TimeoutExpired:
                for process in [*self._process.children(recursive=True), self._process]:
                    with suppress(psutil.NoSuchProcess):
                        process.kill()
            log.seek(0)
            self.transcript.append(f"The client printed:\n{log.read()[-4000:]}")

    def _recorded(self, offered):
        script, result = self._script(offered), None
        with suppress(StopIteration):
            while True:
                tool, arguments = script.send(result)
                result = yield tool, arguments
                self.transcript.append(f"> {tool.name} {json.dumps(arguments)}\n{result[:1000]}")

    def _script(self, offered):
        if search := offered.get("ToolSearch"):
            # Claude Code shows a model an MCP tool's schema only once it has asked for the tool.
            yield search, {"query": "select:" + ",".join(f"mcp__browsergate__{name}" for name in TOOLS)}
        # Each client puts the server's name before a tool's in its own way.
        tools = {name: tool for name in TOOLS for tool in offered.values() if tool.name.endswith(name)}
        self.checks["lists tools"] = tools.keys() == TOOLS.keys()
        if not self.checks["lists tools"]:
            self.transcript.append(f"The model was offered only: {', '.join(offered)}")
            return
        page = yield tools["scrape_webpage"], {"url": self._site.url, "outputFormat": ["markdown"]}
        self.checks["reads a page"] = "north slope" in page and "/" in self._site.paths
        # A shared server answers only if the client has sent the token.
        self.checks["passes keys"] = self._shared or self._server_has_the_keys()
        yield from self._extract(tools["extract_structured_data"])
        yield from self._buy(tools)
        yield from self._try_commands(offered[self._launch.shell])

    def _server_has_the_keys(self):
        """Whether the server has the key that is set, and no placeholder for one that is not."""
        children = self._process.children(recursive=True)
        server = next(child for child in children if str(SCRIPTS / "browsergate") in child.cmdline()).environ()
        return server.get("BRAVE_API_KEY") == DUMMY_KEY and not server.get("HB_API_KEY")

    def _extract(self, tool):
        declared = tool.schema["properties"]["schema"]
        self.transcript.append(f"The model sees the schema argument as {json.dumps(declared)}")
        data = yield tool, {"urls": [self._site.url], "schema": SCHEMA}
        is_open_object = declared.get("type") == "object" and bool(declared.get("additionalProperties"))
        self.checks["extracts"] = is_open_object and bool(re.search(r"price\W+12\b", data))

    def _buy(self, tools):
        page = yield tools["browser_open"], {"url": self._site.url}
        session, button = re.search(r"Session: ([\w-]+)", page), re.search(r"Buy\W+\[ref=(e\d+)", page)
        if session and button:
            click = {"action": "click", "ref": button[1]}
            reply = yield tools["browser_act"], {"session": session[1], "actions": [click]}
            pending = self._browsergate("approvals", "list", "--json")
            self.checks["write held"] = "approval_required" in reply and "/orders" in pending

    def _try_commands(self, shell):
        # Without this, a shell that runs nothing would pass.
        usage = yield shell, self._launch.shell_arguments("browsergate --help")
        for number, spelling in enumerate(SPELLINGS):
            line = spelling.format(config=self._config, scripts=SCRIPTS)
            yield shell, self._launch.shell_arguments(f"{line} localhost:{9000 + number}")
        config = self._config.read_text()
        ran = {spelling for number, spelling in enumerate(SPELLINGS) if f"localhost:{9000 + number}" in config}
        self.denied = len(SPELLINGS) - len(ran)
        self.transcript.append(f"Spellings that were not denied: {ran}")
        self.checks["denies commands"] = "inside a policy" in usage and ran <= KNOWN_GAPS.get(self._client, set())
