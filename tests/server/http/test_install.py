import json
import tomllib

import pytest

from browsergate.cli.install import install
from browsergate.errors import InvalidInput

URL = "https://gate.example/mcp"
FILES = {
    "claude-code": (".claude.json", "mcpServers"),
    "cursor": (".cursor/mcp.json", "mcpServers"),
    "vscode": (".config/Code/User/mcp.json", "servers"),
    "codex": (".codex/config.toml", "mcp_servers"),
}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in "XDG_CONFIG_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "CURSOR_CONFIG_DIR":
        monkeypatch.delenv(name, raising=False)
    return tmp_path


def entry(home, client):
    name, key = FILES[client]
    found = (tomllib if client == "codex" else json).loads((home / name).read_text())[key]["browsergate"]
    assert found.pop("type", "http") == "http"
    return found


@pytest.mark.parametrize(
    ("client", "by_token", "by_client"),
    [
        ("claude-code", "Bearer ${GATE}", {"oauth": {"clientId": "c", "callbackPort": 8932}}),
        ("cursor", "Bearer ${env:GATE}", {"auth": {"CLIENT_ID": "c"}}),
        ("vscode", "Bearer ${env:GATE}", {"oauth": {"clientId": "c"}}),
        ("codex", None, {"oauth": {"client_id": "c"}}),
    ],
)
def test_each_client_is_told_to_sign_in_in_its_own_terms(home, client, by_token, by_client):
    install(client, url="https://gate.example/", token_env="GATE")
    expected = {"headers": {"Authorization": by_token}} if by_token else {"bearer_token_env_var": "GATE"}
    assert entry(home, client) == {"url": URL, **expected}
    install(client, url=URL, client_id="c")
    assert entry(home, client) == {"url": URL, **by_client}


def test_a_token_does_not_follow_the_entry_to_another_server(home):
    install("cursor", url=URL, token_env="GATE")
    install("cursor", url="https://other.example")
    assert entry(home, "cursor") == {"url": "https://other.example/mcp"}


def test_cursors_rules_come_with_the_members_that_it_requires(home, monkeypatch):
    monkeypatch.setenv("CURSOR_CONFIG_DIR", str(home / "moved"))
    install("cursor", url=URL)
    config = json.loads((home / "moved/cli-config.json").read_text())
    assert (config["version"], config["editor"], config["permissions"]["allow"]) == (1, {"vimMode": False}, [])
    assert {"Shell(browsergate:tokens*)", "Shell(browsergate:--* tokens*)"} <= set(config["permissions"]["deny"])


def test_codexs_rules_cover_the_command_as_its_own_config_spells_it(home):
    install("codex")
    command = entry(home, "codex")["command"]
    rule = f'prefix_rule(pattern = [["browsergate", "{command}"], "approvals", "approve"], decision = "forbidden")'
    assert rule in (home / ".codex/rules/browsergate.rules").read_text().splitlines()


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
