"""browsergate install"""

import json
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any

import platformdirs
import tomlkit
import typer

from browsergate.cli import jsonc
from browsergate.cli.saving import edit
from browsergate.cli.shell import say
from browsergate.errors import InvalidInput
from browsergate.policy.files import read_text

NAME = "browsergate"
# Commands that widen what a model may do, and so are not for a model to run.
FOR_PEOPLE = ("approvals approve", "allow", "console", "profiles", "secrets", "tokens", "resume")

Entry = dict[str, Any]
Edits = Iterator[tuple[Path, Callable[[str], str]]]


def _merged(present: Any, entry: Entry) -> Entry:
    """An earlier entry keeps what the user added to it, such as an API key."""
    if not isinstance(present, dict) or ("url" in present) != ("url" in entry):
        return entry
    environment = {**present.get("env", {}), **entry.get("env", {})}
    return {**present, **entry} | ({"env": environment} if environment else {})


def _server(key: str, entry: Entry) -> Callable[[str], str]:
    return lambda text: jsonc.update(text, [key, NAME], lambda present: _merged(present, entry))


def _denying(rules: list[str]) -> Callable[[str], str]:
    def added(present: Any) -> list[str]:
        return [*(present or []), *(rule for rule in rules if rule not in (present or []))]

    return lambda text: jsonc.update(text, ["permissions", "deny"], added)


def _typed(entry: Entry) -> Entry:
    return {"type": "http" if "url" in entry else "stdio", **entry}


def _application_folder(name: str) -> Path:
    return platformdirs.user_config_path(name, False, roaming=True)


def _claude_code(entry: Entry) -> Edits:
    folder = os.environ.get("CLAUDE_CONFIG_DIR")
    yield Path(folder or Path.home(), ".claude.json"), _server("mcpServers", _typed(entry))
    settings = Path(folder or Path.home() / ".claude", "settings.json")
    yield settings, _denying([f"Bash(*{NAME} {command}*)" for command in FOR_PEOPLE])


def _claude_desktop(entry: Entry) -> Edits:
    if "url" in entry:
        raise InvalidInput("Claude Desktop takes a remote server under Settings, Connectors, not from its config file.")
    yield _application_folder("Claude") / "claude_desktop_config.json", _server("mcpServers", entry)


def _cursor(entry: Entry) -> Edits:
    yield Path.home() / ".cursor/mcp.json", _server("mcpServers", entry)
    yield Path.home() / ".cursor/cli-config.json", _denying([f"Shell({NAME}:{command}*)" for command in FOR_PEOPLE])


def _vscode(entry: Entry) -> Edits:
    folder = _application_folder("Code") / "User"
    yield folder / "mcp.json", _server("servers", _typed(entry))
    rule = ["chat.tools.terminal.autoApprove", f"/{NAME}.*({'|'.join(FOR_PEOPLE)})/"]
    yield folder / "settings.json", lambda text: jsonc.update(text, rule, lambda _: False)


def _codex(entry: Entry) -> Edits:
    def add(text: str) -> str:
        document = tomlkit.parse(text)
        servers = document.setdefault("mcp_servers", tomlkit.table(is_super_table=True))
        present = servers[NAME].unwrap() if NAME in servers else None
        if (merged := _merged(present, entry)) != present:
            servers[NAME] = merged
        return tomlkit.dumps(document)

    folder = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
    patterns = (json.dumps([NAME, *command.split()]) for command in FOR_PEOPLE)
    rules = "".join(f'prefix_rule(pattern = {pattern}, decision = "forbidden")\n' for pattern in patterns)
    yield folder / "config.toml", add
    yield folder / f"rules/{NAME}.rules", lambda _: rules


_CLIENTS = {
    "claude-code": _claude_code,
    "claude-desktop": _claude_desktop,
    "cursor": _cursor,
    "vscode": _vscode,
    "codex": _codex,
}


def install(client: Annotated[str, typer.Argument(help=", ".join(_CLIENTS))]) -> None:
    """Add browsergate to an MCP client's config, leaving the rest of it as it is."""
    spelled = "".join(filter(str.isalnum, client.lower()))
    edits_for = next((edits for name, edits in _CLIENTS.items() if name.replace("-", "") == spelled), None)
    if edits_for is None:
        raise InvalidInput(f"{client!r} is not a client that install knows. Choose from {', '.join(_CLIENTS)}.")
    edits = list(edits_for(_local_entry()))
    for path, change in edits:
        try:
            change(read_text(path) if path.exists() else "")
        except ValueError as error:
            raise InvalidInput(f"{path} cannot be read: {error}. Nothing was changed; mend it and try again.") from None
    for path, change in edits:
        say(f"{'Updated' if edit(path, change) else 'Already set up:'} {path}")
    say(f"Restart {client} to load it.")


def _local_entry() -> Entry:
    # A desktop client does not have the shell's PATH, so the path is a whole one.
    script = Path(sys.executable).with_name(f"{NAME}.exe" if os.name == "nt" else NAME)
    entry: Entry = (
        {"command": str(script), "args": []} if script.exists() else {"command": sys.executable, "args": ["-m", NAME]}
    )
    named = (name for name in ("BROWSERGATE_HOME", "BROWSERGATE_CONFIG") if os.environ.get(name))
    environment = {name: str(Path(os.environ[name]).expanduser().absolute()) for name in named}
    return entry | ({"env": environment} if environment else {})
