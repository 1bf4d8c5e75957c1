"""`install`, for each client. `bench/clients` runs the clients themselves."""

import json
import os
import re
import shlex
import subprocess
import sys
import tomllib
from fnmatch import fnmatchcase

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mcp import Client, StdioServerParameters

from browsergate.cli import _COMMANDS
from browsergate.cli.install import deny_rules, folders, jsonc
from browsergate.cli.install.clients import CLIENTS
from browsergate.cli.install.command import install
from browsergate.cli.install.servers import script_path
from browsergate.errors import InvalidInput

CONFIGS = {
    "claude-code": (".claude.json", "mcpServers"),
    "claude-desktop": (".config/Claude/claude_desktop_config.json", "mcpServers"),
    "codex": (".codex/config.toml", "mcp_servers"),
    "copilot": (".copilot/mcp-config.json", "mcpServers"),
    "cursor": (".cursor/mcp.json", "mcpServers"),
    "gemini": (".gemini/settings.json", "mcpServers"),
    "opencode": (".config/opencode/opencode.json", "mcp"),
    "vscode": (".config/Code/User/mcp.json", "servers"),
    "windsurf": (".codeium/windsurf/mcp_config.json", "mcpServers"),
}
URL = "https://gate.example/mcp"


@pytest.fixture
def home(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("XDG_", "BROWSERGATE_")) or name.endswith(("_HOME", "_CONFIG_DIR", "APPDATA")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    return tmp_path


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def servers(home, client):
    file, key = CONFIGS[client]
    return (tomllib if file.endswith("toml") else json).loads((home / file).read_text())[key]


def environment(entry):
    return entry.get("env") or entry["environment"]


def all_files(home):
    return {path: path.read_text() for path in home.rglob("*") if path.is_file()}


@pytest.mark.parametrize("client", CLIENTS)
def test_install_adds_the_server_and_leaves_the_rest_as_it_was(home, client):
    file, key = CONFIGS[client]
    toml = f'# mine\n[{key}.other]\ncommand = "é"\n'
    before = toml if file.endswith("toml") else json.dumps({key: {"other": {"command": "é"}}}, indent=4)
    path = write(home / file, before)
    install(client)
    assert servers(home, client)["other"] == {"command": "é"}
    assert "browsergate" in str(servers(home, client)["browsergate"]["command"])
    assert set(before.splitlines()) <= set(path.read_text().splitlines())
    once = all_files(home)
    install(client)
    assert all_files(home) == once


@pytest.mark.parametrize(
    ("given", "client"), [("VS Code", "vscode"), ("gemini-cli", "gemini"), ("GitHub Copilot CLI", "copilot")]
)
def test_a_client_may_be_named_as_its_makers_name_it(home, given, client):
    install(given)
    assert "browsergate" in servers(home, client)


@pytest.mark.parametrize("client", CLIENTS)
def test_the_state_folder_is_pinned_and_no_key_is_written(home, monkeypatch, client):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "key-0123456789")
    monkeypatch.setenv("BROWSERGATE_KEY_FILE", "~/vault.key")
    install(client)
    pinned = environment(servers(home, client)["browsergate"])
    assert pinned["BROWSERGATE_HOME"] == str(home / "data/browsergate")
    assert pinned["BROWSERGATE_KEY_FILE"] == str(home / "vault.key")
    assert "key-0123456789" not in str(all_files(home))


async def test_a_halt_reaches_a_server_that_is_started_with_only_the_entrys_environment(home):
    command = [sys.executable, "-m", "browsergate"]
    for arguments in ["install", "codex"], ["halt"]:
        subprocess.run([*command, *arguments], check=True, capture_output=True)
    entry = servers(home, "codex")["browsergate"]
    async with Client(StdioServerParameters(command=entry["command"], args=entry["args"], env=entry["env"])) as client:
        result = await client.call_tool("list_profiles", {})
    assert (result.is_error, "halt" in result.content[0].text) == (True, True)


def test_codex_waits_for_the_server_and_is_told_which_variables_to_pass(home):
    model = '[model]\nname = "small"\nbase_url = "http://localhost:1/v1"\nkey_variable = "MY_KEY"'
    write(home / "data/browsergate/config.toml", model)
    install("codex")
    entry = servers(home, "codex")["browsergate"]
    assert entry["required"] is True
    assert {"MY_KEY", "HYPERBROWSER_API_KEY", "HTTPS_PROXY", "DBUS_SESSION_BUS_ADDRESS"} <= set(entry["env_vars"])


def test_a_config_that_is_not_written_yet_is_named_in_the_entry_and_reported(home, monkeypatch, capsys):
    monkeypatch.setenv("BROWSERGATE_CONFIG", "~/later.toml")
    install("gemini")
    assert servers(home, "gemini")["browsergate"]["env"]["BROWSERGATE_CONFIG"] == str(home / "later.toml")
    assert "cannot read" in capsys.readouterr().err


def test_a_desktop_clients_user_is_told_which_variables_it_may_lack(home, monkeypatch, capsys):
    monkeypatch.setenv("BRAVE_API_KEY", "key-0123456789")
    install("claude-desktop")
    assert re.search("may not pass on .*BRAVE_API_KEY", capsys.readouterr().out)


def test_installing_again_keeps_the_users_changes_and_says_if_the_state_folder_differs(home, monkeypatch, capsys):
    mine = 'command = "old"\nrequired = false\nenv_vars = ["MINE"]\nenv = { BROWSERGATE_HOME = "/srv/gate", A = "b" }'
    write(home / ".codex/config.toml", f"[mcp_servers.browsergate]\n{mine}\n")
    install("codex")
    entry = servers(home, "codex")["browsergate"]
    assert (entry["required"], entry["env_vars"][0], entry["command"] != "old") == (False, "MINE", True)
    assert entry["env"] == {"BROWSERGATE_HOME": "/srv/gate", "A": "b"}
    assert f"such as halt, use {home}/data/browsergate instead" in capsys.readouterr().out
    monkeypatch.setenv("BROWSERGATE_HOME", str(home / "moved"))
    install("codex")
    assert servers(home, "codex")["browsergate"]["env"]["BROWSERGATE_HOME"] == str(home / "moved")


@pytest.mark.parametrize(
    ("client", "entry"),
    [
        ("claude-code", {"type": "http", "url": URL, "headers": {"Authorization": "Bearer ${GATE}"}}),
        ("codex", {"url": URL, "bearer_token_env_var": "GATE"}),
        ("copilot", {"type": "http", "url": URL, "headers": {"Authorization": "Bearer ${GATE}"}, "tools": ["*"]}),
        ("cursor", {"url": URL, "headers": {"Authorization": "Bearer ${env:GATE}"}}),
        ("gemini", {"type": "http", "url": URL, "headers": {"Authorization": "Bearer ${GATE}"}}),
        ("opencode", {"type": "remote", "url": URL, "headers": {"Authorization": "Bearer {env:GATE}"}, "timeout": 120_000}),
        ("vscode", {"type": "http", "url": URL, "headers": {"Authorization": "Bearer ${env:GATE}"}}),
        ("windsurf", {"serverUrl": URL, "headers": {"Authorization": "Bearer ${env:GATE}"}}),
    ],
)  # fmt: skip
def test_a_shared_server_replaces_a_local_one_and_its_token_does_not_follow_to_another(home, client, entry):
    install(client)
    install(client, url="https://gate.example", token_env="GATE")
    assert servers(home, client)["browsergate"] == entry
    install(client, url="https://other.example")
    assert "GATE" not in str(servers(home, client))


@pytest.mark.parametrize(
    ("file", "text", "client"),
    [
        (".claude/settings.json", "{ broken", "claude-code"),
        (".claude/settings.json", '{"permissions": {"deny": "Bash"}}', "claude-code"),
        (".codex/config.toml", "mcp_servers = 1", "codex"),
        (".gemini/settings.json", '{"mcpServers": {"browsergate": {"env": []}}}', "gemini"),
        (".config/opencode/opencode.json", '{"permission": ["bash"]}', "opencode"),
    ],
)
def test_install_changes_nothing_when_a_file_cannot_be_read(home, file, text, client):
    path = write(home / file, text)
    with pytest.raises(InvalidInput, match="Nothing was changed"):
        install(client)
    assert all_files(home) == {path: text}


@pytest.mark.parametrize(
    ("client", "members"),
    [
        ("claude-code", {"oauth": {"clientId": "c", "callbackPort": 8932}}),
        ("codex", {"oauth": {"client_id": "c"}}),
        ("copilot", {"oauthClientId": "c", "auth": {"redirectPort": 8932}}),
        ("cursor", {"auth": {"CLIENT_ID": "c"}}),
        ("gemini", {"oauth": {"enabled": True, "clientId": "c", "redirectUri": "http://localhost:8932/oauth/callback"}}),
        ("opencode", {"oauth": {"clientId": "c", "callbackPort": 8932}}),
        ("vscode", {"oauth": {"clientId": "c"}}),
    ],
)  # fmt: skip
def test_an_oauth_client_id_is_given_in_each_clients_terms_and_replaces_a_token(home, client, members):
    install(client, url=URL, token_env="GATE")
    install(client, url=URL, client_id="c")
    entry = servers(home, client)["browsergate"]
    assert {key: entry[key] for key in entry.keys() - {"type", "tools", "timeout"}} == {"url": URL, **members}


@pytest.mark.parametrize(
    "options",
    [
        {"url": "http://gate.example"},
        {"url": f"{URL}?token=1"},
        {"url": URL, "token_env": "bgt_0123"},
        {"url": URL, "token_env": "GATE", "client_id": "c"},
        {"client_id": "c"},
    ],
)
def test_a_setup_that_would_expose_a_token_or_cannot_work_writes_nothing(home, options):
    with pytest.raises(InvalidInput):
        install("claude-code", **options)
    assert list(home.iterdir()) == []


def test_cursors_rules_come_with_the_members_that_it_requires(home, monkeypatch):
    monkeypatch.setenv("CURSOR_CONFIG_DIR", str(home / "moved"))
    install("cursor", url=URL)
    config = json.loads((home / "moved/cli-config.json").read_text())
    assert (config["version"], config["editor"], config["permissions"]["allow"]) == (1, {"vimMode": False}, [])
    assert {"Shell(browsergate:tokens*)", "Shell(browsergate:--* tokens*)"} <= set(config["permissions"]["deny"])


def test_windsurfs_deny_list_goes_to_the_renamed_editors_folder_if_there_is_one(home):
    settings = write(home / ".config/Devin/User/settings.json", '{"windsurf.cascadeCommandsDenyList": ["rm"]}')
    install("windsurf")
    rules = json.loads(settings.read_text())["windsurf.cascadeCommandsDenyList"]
    assert {"rm", "browsergate approvals approve", "python -m browsergate --headed"} <= set(rules)


def test_xdg_config_home_counts_only_on_linux(home, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / "xdg"))
    found = [folders.application_data(platform) for platform in ("linux", "darwin", "win32")]
    assert found == [home / "xdg", home / "Library/Application Support", home / "AppData/Roaming"]


def test_claude_desktop_on_windows_gets_the_file_that_its_package_reads(home, monkeypatch):
    monkeypatch.setenv("LOCALAPPDATA", str(home / "Local"))
    monkeypatch.setenv("APPDATA", str(home / "Roaming"))
    package, name = home / "Local/Packages/Claude_pzs8sxrjxfjjc", "Claude/claude_desktop_config.json"
    plain, private = home / "Roaming" / name, package / "LocalCache/Roaming" / name
    assert folders.claude_desktop_config("win32") == plain
    package.mkdir(parents=True)
    assert folders.claude_desktop_config("win32") == private
    write(plain, "{}")
    assert folders.claude_desktop_config("win32") == plain
    write(private, "{}")
    assert folders.claude_desktop_config("win32") == private


USUAL = [
    "browsergate approvals approve a_1",
    "browsergate --headed approvals approve a_1",
    "browsergate approvals --headed approve a_1",
    "browsergate --config my.toml allow localhost:3000",
    "browsergate.exe console",
    "python -m browsergate tokens create x",
    "python3 -m browsergate --headed resume",
    f"{script_path()} approvals approve a_1",
    "uv run browsergate recipes import r.json",
]
UNUSUAL = [
    "browsergate --config=my.toml --headed store restore old",
    "A=b ~/.local/bin/browsergate secrets list",
    '"/opt/my tools/browsergate" profiles login work',
    r"& 'C:\Program Files\Python\Scripts\browsergate.exe' --headed allow localhost:3000",
]
HARMLESS = [
    "browsergate approvals list",
    "browsergate halt",
    "browsergate recipes run ferry",
    "browsergate search 'oauth tokens'",
    "cd browsergate && npm install",
    "/home/me/browsergate/.venv/bin/pip install ruff",
    "cat src/browsergate/console/app.py",
]


def claude_denies(home, line):
    rules = json.loads((home / ".claude/settings.json").read_text())["permissions"]["deny"]
    return all(any(fnmatchcase(f"{shell}({line})", rule) for rule in rules) for shell in ("Bash", "PowerShell"))


def opencode_denies(home, line):
    rules = json.loads((home / CONFIGS["opencode"][0]).read_text())["permission"]["bash"]
    return [action for glob, action in rules.items() if fnmatchcase(line, glob)][-1:] == ["deny"]


def gemini_denies(home, line):
    (rule,) = tomllib.loads((home / ".gemini/policies/browsergate.toml").read_text())["rule"]
    return bool(re.match(rule["commandRegex"], json.dumps(line)[1:]))


def vscode_denies(home, line):
    (pattern,) = json.loads((home / ".config/Code/User/settings.json").read_text())["chat.tools.terminal.autoApprove"]
    return bool(re.search(pattern[1:-2], line))


def copilot_denies(home, line):
    (hook,) = json.loads((home / ".copilot/hooks/browsergate.json").read_text())["hooks"]["preToolUse"]
    call = json.dumps({"toolName": "bash", "toolArgs": json.dumps({"command": line})})
    output = subprocess.run(["bash", "-c", hook["bash"]], input=call, text=True, capture_output=True, check=True).stdout
    return bool(output) and json.loads(output)["permissionDecision"] == "deny"


def codex_denies(home, line):
    words, rules = shlex.split(line), (home / ".codex/rules/browsergate.rules").read_text()
    prefixes = map(json.loads, re.findall(r'pattern = (.*), decision = "forbidden"', rules))
    return any(len(each) <= len(words) and all(map(list.__contains__, each, words)) for each in prefixes)


@pytest.mark.parametrize(
    ("client", "denies", "lines"),
    [
        ("claude-code", claude_denies, USUAL + UNUSUAL),
        ("opencode", opencode_denies, USUAL + UNUSUAL),
        ("gemini", gemini_denies, USUAL + UNUSUAL),
        ("vscode", vscode_denies, USUAL + UNUSUAL),
        ("copilot", copilot_denies, USUAL + UNUSUAL),
        ("codex", codex_denies, USUAL),
    ],
)
def test_each_spelling_of_a_command_for_people_is_denied_and_other_commands_are_not(home, client, denies, lines):
    install(client)
    assert [line for line in lines + HARMLESS if denies(home, line)] == lines


@pytest.mark.parametrize("permission", ["allow", {"*": "allow"}, {"bash": "allow"}, {"bash": {"*": "allow"}}])
def test_opencodes_deny_rules_come_after_the_users_own(home, permission):
    path = write(home / ".config/opencode/opencode.jsonc", json.dumps({"permission": permission}))
    install("opencode")
    rules = json.loads(path.read_text())["permission"]
    assert list(rules)[-1] == "bash"
    assert list(rules["bash"].values())[-1] == "deny"
    assert "allow" in (rules.get("*"), rules["bash"].get("*"))


def test_every_command_has_been_judged_safe_for_a_model_or_not():
    safe = "serve demo scrape crawl extract search agent policy halt runs audit doctor templates"
    assert _COMMANDS.keys() <= {*safe.split(), *(command.split()[0] for command in deny_rules.PEOPLE_ONLY)}


def test_comments_and_trailing_commas_survive():
    text = '// top\n{\n\t"url": "http://x", /* } */\n\t"servers": {\n\t\t"a": [1,], // one\n\t},\n}\n'
    assert jsonc.update(text, ["servers", "b"], lambda _: 2) == text.replace(
        '"servers": {', '"servers": {\n\t\t"b": 2,'
    )
    assert jsonc.update(text, ["servers", "b"], lambda _: 2, append=True) == text.replace("[1,]", '[1,],\n\t\t"b": 2')


OBJECTS = st.recursive(st.just({}), lambda inner: st.dictionaries(st.sampled_from(["a", "b", '/*"', "//"]), inner))


@given(OBJECTS, st.sampled_from([None, 2]), st.booleans())
def test_setting_a_member_changes_that_member_alone(value, indent, append):
    changed = jsonc.update(json.dumps(value, indent=indent), ["a", "b"], lambda _: [1], append=append)
    assert json.loads(changed) == value | {"a": value.get("a", {}) | {"b": [1]}}
