"""The `demo` command, which runs an extraction against a small local site."""

import asyncio
import json
import os
import sys
import time
from contextlib import suppress
from typing import Annotated, Any

import typer
from mcp import Client, StdioServerParameters
from mcp_types import TextContent

from browsergate.cli.demo_server import DemoServer, demo_server, serve_site
from browsergate.cli.runs import show_record
from browsergate.cli.terminal import print_table, say
from browsergate.cli.tool_output import exit_status, show_extraction
from browsergate.config.loading import PolicyFiles
from browsergate.config.service import StoreSettings
from browsergate.runs.reply import Reply
from browsergate.runs.repositories import open_repositories
from browsergate.store import run_history
from browsergate.store.audit_verify import verify_store

_PLAN = {"type": "object", "properties": {"name": {"type": "string"}, "price": {"type": "number"}}}
_SCHEMA = {
    "type": "object",
    "properties": {
        "regions": {"type": "array", "items": {"type": "string"}, "description": "Supported regions"},
        "plans": {"type": "array", "items": _PLAN},
        "highestPrice": {"type": "number", "description": "The highest monthly plan price"},
    },
    "required": ["regions", "plans", "highestPrice"],
}


def demo(
    serve: Annotated[
        int | None, typer.Option(metavar="PORT", min=0, max=65535, help="Only serve the site, for the tutorial.")
    ] = None,
) -> None:
    """Serve a small vendor site, and ask a real browsergate server about it over MCP."""
    if serve is not None:
        with serve_site(serve) as address, suppress(KeyboardInterrupt):
            say(f"The practice site is at http://{address}. Ctrl-C stops it.")
            while True:
                time.sleep(1)
        return
    with demo_server(PolicyFiles().current().config.browser) as site:
        raise typer.Exit(asyncio.run(_show(site)))


async def _show(site: DemoServer) -> int:
    say(f"A vendor site is up at {site.origin}: a plain home page, regions drawn by a script, a blog post with")
    say("a price in it, and a price table behind a consent wall that is laid out differently on phones.\n")
    environment = os.environ | {"BROWSERGATE_HOME": str(site.home), "BROWSERGATE_CONFIG": str(site.config)}
    server = StdioServerParameters(command=sys.executable, args=["-m", "browsergate"], env=environment)
    async with Client(server) as client:
        _heading(f'One MCP call: extract_structured_data on "{site.origin}/*"')
        desktop = await _extract(client, site, "desktop")
        if isinstance(desktop, str):
            say(desktop)
            return exit_status(Reply(error=desktop))
        say(json.dumps(desktop["data"], indent=2, ensure_ascii=False))
        _heading("Evidence")
        show_extraction(desktop)
        phone = await _extract(client, site, "mobile")
    async with open_repositories(site.home, StoreSettings()) as repositories:
        entries = await run_history.entries(repositories.store, [desktop["run"]])
        verdict = verify_store(repositories.audit)
    _heading("Rungs")
    pages = [event for event in entries[-1]["events"] if event["event"] == "page"]
    print_table(
        ("Page", "Rung", "Why"),
        [(p["url"], p.get("rung"), p.get("error") or p["reason"] or "plain HTTP was enough") for p in pages],
    )
    _heading("Audit record")
    show_record(entries, timeline=False)
    same = isinstance(phone, dict) and phone["data"] == desktop["data"]
    say(f"The audit chain {'has faults: ' + '; '.join(verdict.faults) if verdict.faults else 'verifies'}.")
    say(f"The same call as a phone gave {'the same data' if same else f'something else: {phone}'}.")
    say(f"The first call took {desktop['seconds']:.1f} s, starting Chromium included.")
    if not desktop["valid"]:
        say(desktop["notes"])
    say("\nNext: browsergate install claude-code (or claude-desktop, cursor, vscode, codex)")
    return 0 if same and desktop["valid"] and not verdict.faults else 1


async def _extract(client: Client, site: DemoServer, device: str) -> dict[str, Any] | str:
    """Returns the result, or the text of the error."""
    prompt = "The vendor's supported regions, its plans and its highest price"
    arguments = {"urls": [f"{site.origin}/*"], "prompt": prompt, "schema": _SCHEMA, "device": device}
    started = time.monotonic()
    result = await client.call_tool("extract_structured_data", arguments)
    texts = [block.text for block in result.content if isinstance(block, TextContent)]
    if result.is_error:
        return texts[0]
    found = {"data": json.loads(texts[0]), **json.loads(texts[1]), "notes": texts[-1]}
    return found | dict((result.meta or {})["browsergate"]) | {"seconds": time.monotonic() - started}


def _heading(text: str) -> None:
    typer.secho(f"\n{text}", bold=True)
