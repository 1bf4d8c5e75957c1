"""browsergate install"""

import json
import os
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import platformdirs
import tomlkit
import typer

from browsergate.cli import jsonc
from browsergate.cli.file_edit import edit
from browsergate.cli.terminal import say
from browsergate.config.loading import read_text
from browsergate.config.server import secure_url
from browsergate.errors import InvalidInput
from browsergate.policy.urls import Url

NAME = "browsergate"
# An issuer wants the redirect URI registered, and Claude Code would otherwise take any free port.
CALLBACK_PORT = 8932
# Commands that widen what a model may do, and so are not for a model to run.
FOR_PEOPLE = ("approvals approve", "allow", "console", "profiles", "secrets", "tokens", "resume")

_SIGN_IN_KEYS = frozenset({"headers", "oauth", "auth", "bearer_token_env_var"})

Entry = dict[str, Any]
Edits = Iterator[tuple[Path, Callable[[str], str]]]


@dataclass(frozen=True)
class ClientAuth:
    """How a client proves itself to a shared server. With neither, it tries to register itself with the issuer."""

    # The variable that holds a token, so that the token itself is in no file.
    token_env: str | None = None
    client_id: str | None = None

    def members(self, by_token: Entry, by_client: Entry) -> Entry:
        return by_token if self.token_env else by_client if self.client_id else {}

    def header(self, prefix: str = "") -> Entry:
        return {"headers": {"Authorization": f"Bearer ${{{prefix}{self.token_env}}}"}}


def _merged(present: Any, entry: Entry) -> Entry:
    """An earlier entry keeps what the user added to it, such as an API key."""
    # Credentials for one server must not follow the entry to another.
    if not isinstance(present, dict) or present.get("url") != entry.get("url"):
        return entry
    if not _SIGN_IN_KEYS.isdisjoint(entry):
        present = {key: value for key, value in present.items() if key not in _SIGN_IN_KEYS}
    environment = {**present.get("env", {}), **entry.get("env", {})}
    return {**present, **entry} | ({"env": environment} if environment else {})


def _server(key: str, entry: Entry) -> Callable[[str], str]:
    return lambda text: jsonc.update(text, [key, NAME], lambda present: _merged(present, entry))


def _denying(rules: list[str]) -> Callable[[str], str]:
    def added(present: Any) -> list[str]:
        return [*(present or []), *(rule for rule in rules if rule not in (present or []))]

    return lambda text: jsonc.update(text, ["permissions", "deny"], added)


def _or_else(default: object, present: object) -> object:
    return default if present is None else present


def _typed(entry: Entry) -> Entry:
    return {"type": "http" if "url" in entry else "stdio", **entry}


def _application_folder(name: str) -> Path:
    return platformdirs.user_config_path(name, False, roaming=True)


def _script() -> Path:
    return Path(sys.executable).with_name(f"{NAME}.exe" if os.name == "nt" else NAME)


def _spellings() -> list[str]:
    """For clients that compare a command's first word whole. A model can read the path in the client's own config."""
    return [NAME, str(_script())]


def _command_patterns() -> list[str]:
    """An option such as --config may stand before the command."""
    return [f"{options}{command}*" for options in ("", "--* ") for command in FOR_PEOPLE]


def _claude_code(entry: Entry, sign_in: ClientAuth) -> Edits:
    entry |= sign_in.members(
        sign_in.header(), {"oauth": {"clientId": sign_in.client_id, "callbackPort": CALLBACK_PORT}}
    )
    folder = os.environ.get("CLAUDE_CONFIG_DIR")
    yield Path(folder or Path.home(), ".claude.json"), _server("mcpServers", _typed(entry))
    settings = Path(folder or Path.home() / ".claude", "settings.json")
    yield settings, _denying([f"Bash(*{NAME} {pattern})" for pattern in _command_patterns()])


def _claude_desktop(entry: Entry, _sign_in: ClientAuth) -> Edits:
    if "url" in entry:
        raise InvalidInput("Claude Desktop takes a remote server under Settings, Connectors, not from its config file.")
    yield _application_folder("Claude") / "claude_desktop_config.json", _server("mcpServers", entry)


def _cursor(entry: Entry, sign_in: ClientAuth) -> Edits:
    def deny(text: str) -> str:
        # A colon ends the command in a rule, so a path with a drive letter cannot be written.
        names = [name for name in _spellings() if ":" not in name]
        text = _denying([f"Shell({name}:{pattern})" for name in names for pattern in _command_patterns()])(text)
        for path, default in (["permissions", "allow"], []), (["editor", "vimMode"], False), (["version"], 1):
            text = jsonc.update(text, path, partial(_or_else, default))
        return text

    entry |= sign_in.members(sign_in.header("env:"), {"auth": {"CLIENT_ID": sign_in.client_id}})
    shared = os.environ.get("XDG_CONFIG_HOME") if sys.platform not in ("darwin", "win32") else None
    folder = os.environ.get("CURSOR_CONFIG_DIR") or (Path(shared, "cursor") if shared else Path.home() / ".cursor")
    yield Path.home() / ".cursor/mcp.json", _server("mcpServers", entry)
    yield Path(folder, "cli-config.json"), deny


def _vscode(entry: Entry, sign_in: ClientAuth) -> Edits:
    entry |= sign_in.members(sign_in.header("env:"), {"oauth": {"clientId": sign_in.client_id}})
    folder = _application_folder("Code") / "User"
    yield folder / "mcp.json", _server("servers", _typed(entry))
    rule = ["chat.tools.terminal.autoApprove", f"/{NAME}.*({'|'.join(FOR_PEOPLE)})/"]
    yield folder / "settings.json", lambda text: jsonc.update(text, rule, lambda _: False)


def _codex(entry: Entry, sign_in: ClientAuth) -> Edits:
    entry |= sign_in.members({"bearer_token_env_var": sign_in.token_env}, {"oauth": {"client_id": sign_in.client_id}})

    def add(text: str) -> str:
        document = tomlkit.parse(text)
        servers = document.setdefault("mcp_servers", tomlkit.table(is_super_table=True))
        present = servers[NAME].unwrap() if NAME in servers else None
        if (merged := _merged(present, entry)) != present:
            servers[NAME] = merged
        return tomlkit.dumps(document)

    folder = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
    patterns = (json.dumps([_spellings(), *command.split()], ensure_ascii=False) for command in FOR_PEOPLE)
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


def install(
    client: Annotated[str, typer.Argument(help=", ".join(_CLIENTS))],
    url: Annotated[str | None, typer.Option(help="A shared server to use, in place of one on this machine.")] = None,
    token_env: Annotated[str | None, typer.Option(metavar="NAME", help="The variable that holds your token.")] = None,
    client_id: Annotated[str | None, typer.Option(help="The OAuth client that is registered for it.")] = None,
) -> None:
    """Add browsergate to an MCP client's config, leaving the rest of it as it is."""
    spelled = "".join(filter(str.isalnum, client.lower()))
    edits_for = next((edits for name, edits in _CLIENTS.items() if name.replace("-", "") == spelled), None)
    if edits_for is None:
        raise InvalidInput(f"{client!r} is not a client that install knows. Choose from {', '.join(_CLIENTS)}.")
    if (token_env or client_id) and url is None:
        raise InvalidInput("--token-env and --client-id are for a shared server. Name it with --url.")
    if token_env and client_id:
        raise InvalidInput("give --token-env or --client-id, not both: a client signs in one way.")
    if token_env and (token_env.startswith("bgt_") or not re.fullmatch(r"[A-Za-z_]\w*", token_env)):
        raise InvalidInput("--token-env takes the name of a variable, such as BROWSERGATE_TOKEN, not the token.")
    edits = list(edits_for(_local_entry() if url is None else _remote_entry(url), ClientAuth(token_env, client_id)))
    for path, change in edits:
        try:
            change(read_text(path) if path.exists() else "")
        except ValueError as error:
            raise InvalidInput(f"{path} cannot be read: {error}. Nothing was changed; mend it and try again.") from None
    for path, change in edits:
        say(f"{'Updated' if edit(path, change) else 'Already set up:'} {path}")
    say(f"Restart {client} to load it{f', with {token_env} set to your token' if token_env else ''}.")
    if url and not token_env:
        say("It will sign you in by OAuth. If you were given a token instead, add --token-env BROWSERGATE_TOKEN.")


def _remote_entry(text: str) -> Entry:
    url = Url.parse(text)
    try:
        secure_url(text)
    except ValueError as error:
        raise InvalidInput(f"--url: {error}.") from None
    if url.credentials or url.query:
        raise InvalidInput("--url takes no password or query. A token goes in a variable, named with --token-env.")
    return {"url": url.origin + (url.path.rstrip("/") or "/mcp")}


def _local_entry() -> Entry:
    # A desktop client does not have the shell's PATH, so the path is a whole one.
    script = _script()
    entry: Entry = (
        {"command": str(script), "args": []} if script.exists() else {"command": sys.executable, "args": ["-m", NAME]}
    )
    named = (name for name in ("BROWSERGATE_HOME", "BROWSERGATE_CONFIG") if os.environ.get(name))
    environment = {name: str(Path(os.environ[name]).expanduser().absolute()) for name in named}
    return entry | ({"env": environment} if environment else {})
