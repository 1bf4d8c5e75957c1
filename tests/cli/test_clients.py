import json
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from browsergate.cli import jsonc


@pytest.fixture
def home(product, tmp_path):
    product.env |= {
        "HOME": str(tmp_path),
        "XDG_CONFIG_HOME": str(tmp_path / ".config"),
        "CLAUDE_CONFIG_DIR": "",
        "CODEX_HOME": "",
    }
    return tmp_path


@pytest.mark.parametrize(
    ("client", "file", "key"),
    [
        ("claude-code", ".claude.json", "mcpServers"),
        ("Claude Desktop", ".config/Claude/claude_desktop_config.json", "mcpServers"),
        ("cursor", ".cursor/mcp.json", "mcpServers"),
        ("vs-code", ".config/Code/User/mcp.json", "servers"),
        ("codex", ".codex/config.toml", "mcp_servers"),
    ],
)
def test_install_adds_the_server_and_leaves_the_rest_as_it_was(cli, home, client, file, key):
    path, is_toml = home / file, file.endswith("toml")
    before = (
        f'# mine\n[{key}.other]\ncommand = "é"\n'
        if is_toml
        else json.dumps({key: {"other": {"command": "é"}}}, indent=4)
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(before)
    assert cli("install", client).returncode == 0
    after = path.read_text()
    servers = (tomllib if is_toml else json).loads(after)[key]
    assert servers["other"] == {"command": "é"}
    assert "browsergate" in servers["browsergate"]["command"]
    assert set(before.splitlines()) <= set(after.splitlines())
    assert "Updated" not in cli("install", client).stdout


def test_install_denies_the_model_the_commands_that_are_for_people(cli, home):
    cli("install", "claude-code")
    denied = " ".join(json.loads((home / ".claude/settings.json").read_text())["permissions"]["deny"])
    assert all(f"browsergate {command}" in denied for command in ("approvals approve", "allow", "console"))


def test_install_changes_nothing_when_a_file_cannot_be_read(cli, home):
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").write_text("{ broken")
    assert cli("install", "claude-code").returncode == 2
    assert not (home / ".claude.json").exists()


def test_comments_and_last_commas_survive():
    text = '// top\n{\n\t"url": "http://x", /* } */\n\t"servers": {\n\t\t"a": [1,], // one\n\t},\n}\n'
    assert jsonc.update(text, ["servers", "b"], lambda _: 2) == text.replace(
        '"servers": {', '"servers": {\n\t\t"b": 2,'
    )


OBJECTS = st.recursive(st.just({}), lambda inner: st.dictionaries(st.sampled_from(["a", "b", '/*"', "//"]), inner))


@given(OBJECTS, st.sampled_from([None, 2]))
def test_setting_a_member_changes_that_member_alone(value, indent):
    changed = jsonc.update(json.dumps(value, indent=indent), ["a", "b"], lambda _: [1])
    assert json.loads(changed) == value | {"a": value.get("a", {}) | {"b": [1]}}
