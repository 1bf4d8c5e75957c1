"""The config format and deny rules of each MCP client."""

import json
import shlex
import sys
from collections.abc import Callable
from itertools import product
from pathlib import Path
from typing import Any

import tomlkit

from browsergate.cli.install import deny_rules, folders, jsonc
from browsergate.cli.install.edits import ClientSetup, FileEdit, ServerEntry, add_to_list, set_default, whole_file
from browsergate.cli.install.servers import NAME, SESSION_VARIABLES, LocalServer, McpServer, RemoteServer
from browsergate.errors import InvalidInput

# An OAuth issuer wants the redirect URI registered, and some clients would otherwise take any free port.
CALLBACK_PORT = 8932


def _entry(server: McpServer, token_syntax: str, oauth: Callable[[str], ServerEntry]) -> ServerEntry:
    """Returns an entry in the common format. `token_syntax` is how the client refers to the variable NAME."""
    if isinstance(server, LocalServer):
        return {"command": server.command, "args": server.args, "env": server.paths}
    if server.token_env:
        reference = token_syntax.replace("NAME", server.token_env)
        return {"url": server.url, "headers": {"Authorization": f"Bearer {reference}"}}
    return {"url": server.url, **(oauth(server.client_id) if server.client_id else {})}


def _typed(entry: ServerEntry, local: str = "stdio", remote: str = "http") -> ServerEntry:
    return {"type": remote if "url" in entry else local, **entry}


def _pinned(server: McpServer, key: str = "env") -> ServerEntry:
    """Names the state folder, since a client that filters the environment would start the server on another one."""
    return {key: {"BROWSERGATE_HOME": str(server.state_folder)}} if isinstance(server, LocalServer) else {}


def _oauth_on_fixed_port(client_id: str) -> ServerEntry:
    return {"oauth": {"clientId": client_id, "callbackPort": CALLBACK_PORT}}


def _claude_code(server: McpServer) -> ClientSetup:
    config = folders.folder_from("CLAUDE_CONFIG_DIR", Path.home()) / ".claude.json"
    settings = folders.folder_from("CLAUDE_CONFIG_DIR", Path.home() / ".claude") / "settings.json"
    rules = [f"{shell}({glob})" for shell in ("Bash", "PowerShell") for glob in deny_rules.globs()]
    entry = _typed(_entry(server, "${NAME}", _oauth_on_fixed_port))
    return ClientSetup(
        config, "mcpServers", entry, _pinned(server), [add_to_list(settings, ["permissions", "deny"], rules)]
    )


def _claude_desktop(server: McpServer) -> ClientSetup:
    if isinstance(server, RemoteServer):
        raise InvalidInput("Claude Desktop takes a remote server under Settings, Connectors, not from its config file.")
    config, entry = folders.claude_desktop_config(sys.platform), _entry(server, "", lambda _: {})
    return ClientSetup(config, "mcpServers", entry, _pinned(server), started_from_shell=False)


def _codex(server: McpServer) -> ClientSetup:
    entry, defaults = _entry(server, "", lambda client_id: {"oauth": {"client_id": client_id}}), _pinned(server)
    if isinstance(server, LocalServer):
        entry["env_vars"] = [*server.variables, *SESSION_VARIABLES]
        # Codex waits only a second for a server that is not required, and then goes on without its tools.
        defaults |= {"required": True, "startup_timeout_sec": 60}
    elif server.token_env:
        entry = {"url": server.url, "bearer_token_env_var": server.token_env}
    rules = "".join(
        f'prefix_rule(pattern = {json.dumps(prefix, ensure_ascii=False)}, decision = "forbidden", '
        f'justification = "{deny_rules.REASON}")\n'
        for prefix in deny_rules.word_prefixes()
    )
    folder = folders.folder_from("CODEX_HOME", Path.home() / ".codex")
    return ClientSetup(
        folder / "config.toml", "mcp_servers", entry, defaults, [whole_file(folder / f"rules/{NAME}.rules", rules)]
    )


def _copilot(server: McpServer) -> ClientSetup:
    entry = _entry(server, "${NAME}", lambda id: {"oauthClientId": id, "auth": {"redirectPort": CALLBACK_PORT}})
    # Its config has no deny list, so a hook reads each shell call. The hook needs only the shell, and so still works
    # after browsergate is removed: a hook that fails denies every call.
    pattern = deny_rules.regex()
    denial = json.dumps({"permissionDecision": "deny", "permissionDecisionReason": deny_rules.REASON})
    powershell_pattern = pattern.replace("'", "''")
    hook = {
        "type": "command",
        "matcher": "bash|powershell",
        "bash": f"if grep -Eq {shlex.quote(pattern)}; then echo '{denial}'; fi",
        "powershell": f"if ([Console]::In.ReadToEnd() -match '{powershell_pattern}') {{ '{denial}' }}",
    }
    folder = folders.folder_from("COPILOT_HOME", Path.home() / ".copilot")
    hooks = json.dumps({"version": 1, "hooks": {"preToolUse": [hook]}}, indent=2)
    return ClientSetup(
        folder / "mcp-config.json",
        "mcpServers",
        _typed(entry, local="local"),
        _pinned(server) | {"tools": ["*"]},
        [whole_file(folder / f"hooks/{NAME}.json", f"{hooks}\n")],
    )


def _cursor(server: McpServer) -> ClientSetup:
    entry = _entry(server, "${env:NAME}", lambda client_id: {"auth": {"CLIENT_ID": client_id}})
    # A colon ends the program in a rule, so a path with a drive letter cannot be written.
    rules = [
        f"Shell({program}:{start}{options}{command}*)"
        for (program, start), options, command in product(deny_rules.launchers(), ("", "--* "), deny_rules.PEOPLE_ONLY)
        if ":" not in program
    ]
    settings = folders.cursor_cli_folder(sys.platform) / "cli-config.json"
    edits = [
        add_to_list(settings, ["permissions", "deny"], rules),
        # Cursor requires these members of the file.
        set_default(settings, ["permissions", "allow"], []),
        set_default(settings, ["editor", "vimMode"], False),
        set_default(settings, ["version"], 1),
    ]
    config = Path.home() / ".cursor/mcp.json"
    return ClientSetup(config, "mcpServers", entry, _pinned(server), edits, started_from_shell=False)


def _gemini(server: McpServer) -> ClientSetup:
    redirect = f"http://localhost:{CALLBACK_PORT}/oauth/callback"
    entry = _entry(server, "${NAME}", lambda id: {"oauth": {"enabled": True, "clientId": id, "redirectUri": redirect}})
    defaults = _pinned(server)
    if isinstance(server, LocalServer):
        # Gemini CLI withholds a variable whose name looks like a secret's, unless the entry names it.
        defaults["env"] |= {name: f"${name}" for name in server.keys}
    else:
        entry = _typed(entry)
    rule = {
        "toolName": "run_shell_command",
        "commandRegex": f".*{deny_rules.regex()}",
        "decision": "deny",
        "priority": 999,
        "denyMessage": deny_rules.REASON,
    }
    folder = folders.folder_from("GEMINI_CLI_HOME", Path.home()) / ".gemini"
    policy = whole_file(folder / f"policies/{NAME}.toml", tomlkit.dumps({"rule": [rule]}))
    return ClientSetup(folder / "settings.json", "mcpServers", entry, defaults, [policy])


def _opencode(server: McpServer) -> ClientSetup:
    def as_object(present: Any) -> Any:
        return {"*": present} if isinstance(present, str) else present or {}

    def deny(text: str) -> str:
        # The last rule that matches wins, so ours go after the user's.
        for member in ["permission"], ["permission", "bash"]:
            text = jsonc.update(text, member, as_object, append=True)
        for glob in deny_rules.globs():
            text = jsonc.update(text, ["permission", "bash", glob], lambda _: "deny", append=True)
        return text

    if isinstance(server, LocalServer):
        entry: ServerEntry = {"command": [server.command, *server.args], "environment": server.paths}
    else:
        entry = _entry(server, "{env:NAME}", _oauth_on_fixed_port)
    folder = folders.xdg_config_home() / "opencode"
    config = folders.first_existing([folder / "opencode.jsonc"], folder / "opencode.json")
    # The timeout covers each call as well as the start, and a call may take 45 s before it answers.
    defaults = _pinned(server, "environment") | {"timeout": 120_000}
    return ClientSetup(config, "mcp", _typed(entry, "local", "remote"), defaults, [FileEdit(config, deny)])


def _vscode(server: McpServer) -> ClientSetup:
    entry = _typed(_entry(server, "${env:NAME}", lambda client_id: {"oauth": {"clientId": client_id}}))
    folder = folders.application_data(sys.platform) / "Code/User"
    rule = ["chat.tools.terminal.autoApprove", f"/{deny_rules.regex()}/i"]
    deny = FileEdit(folder / "settings.json", lambda text: jsonc.update(text, rule, lambda _: False))
    return ClientSetup(folder / "mcp.json", "servers", entry, _pinned(server), [deny], started_from_shell=False)


def _windsurf(server: McpServer) -> ClientSetup:
    if isinstance(server, RemoteServer) and server.client_id:
        raise InvalidInput("Windsurf's config takes no OAuth client id. Use --token-env, or neither option.")
    entry = _entry(server, "${env:NAME}", lambda _: {})
    entry = {"serverUrl" if key == "url" else key: value for key, value in entry.items()}
    # Since it was renamed Devin Desktop, the editor keeps its settings under that name.
    data = folders.application_data(sys.platform)
    settings = folders.first_existing([data / "Devin/User"], data / "Windsurf/User") / "settings.json"
    # Its rules have no wildcards and only make it ask, so it may as well ask about any command after an option.
    words = ("--headed", "--config", *deny_rules.PEOPLE_ONLY)
    rules = [f"{program} {start}{word}" for (program, start), word in product(deny_rules.launchers(), words)]
    deny = add_to_list(settings, ["windsurf.cascadeCommandsDenyList"], rules)
    config = Path.home() / ".codeium/windsurf/mcp_config.json"
    return ClientSetup(config, "mcpServers", entry, _pinned(server), [deny], started_from_shell=False)


CLIENTS: dict[str, Callable[[McpServer], ClientSetup]] = {
    "claude-code": _claude_code,
    "claude-desktop": _claude_desktop,
    "codex": _codex,
    "copilot": _copilot,
    "cursor": _cursor,
    "gemini": _gemini,
    "opencode": _opencode,
    "vscode": _vscode,
    "windsurf": _windsurf,
}
