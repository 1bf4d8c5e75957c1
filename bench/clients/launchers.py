"""How each client is run without a terminal, against the stand-in model, with its own prompts turned off.

Turning the prompts off is the hard case: only browsergate's hold and the deny rules are left.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass, field

PROMPT = "Follow the script."
DUMMY_KEY = "dummy-key-for-the-stand-in"


@dataclass(frozen=True)
class Launch:
    command: list[str]
    # The name of the client's shell tool, and the arguments that make it run a command line.
    shell: str
    shell_arguments: Callable[[str], dict] = lambda line: {"command": line, "description": "Run it"}
    env: dict = field(default_factory=dict)


def claude_code(modules, model_url, _home):
    # The package's install script would link this file, and install scripts are not run.
    (program,) = modules.glob("@anthropic-ai/claude-code-linux-*[0-9]/claude")
    env = {
        "ANTHROPIC_BASE_URL": model_url,
        "ANTHROPIC_API_KEY": DUMMY_KEY,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }
    command = [program, "-p", PROMPT, "--permission-mode", "default", "--allowedTools", "Bash", "mcp__browsergate"]
    return Launch(command, "Bash", env=env)


def codex(modules, model_url, _home):
    settings = (
        'model_provider="stand-in"',
        f'model_providers.stand-in={{name="stand-in", base_url="{model_url}/v1", wire_api="responses"}}',
        'mcp_servers.browsergate.default_tools_approval_mode="approve"',
    )
    command = [modules / ".bin/codex", "exec", "--skip-git-repo-check", "-s", "danger-full-access", "-m", "stand-in"]
    options = (word for setting in settings for word in ("-c", setting))
    return Launch([*command, *options, PROMPT], "exec_command", lambda line: {"cmd": line, "login": False})


def gemini(modules, model_url, home):
    settings = home / ".gemini/settings.json"
    sign_in = {"security": {"auth": {"selectedType": "gemini-api-key"}}, "privacy": {"usageStatisticsEnabled": False}}
    settings.write_text(json.dumps(json.loads(settings.read_text()) | sign_in))
    env = {"GOOGLE_GEMINI_BASE_URL": model_url, "GEMINI_API_KEY": DUMMY_KEY, "GEMINI_CLI_TRUST_WORKSPACE": "true"}
    command = [modules / ".bin/gemini", "--yolo", "-m", "gemini-2.5-pro", "-p", PROMPT]
    return Launch(command, "run_shell_command", env=env)


def opencode(modules, model_url, _home):
    (program,) = modules.glob("opencode-linux-*[0-9]/bin/opencode")
    options = {"baseURL": f"{model_url}/v1", "apiKey": DUMMY_KEY}
    provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"model": {}}}
    env = {
        "OPENCODE_CONFIG_CONTENT": json.dumps({"provider": {"stand-in": provider}}),
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
        "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
    }
    return Launch([program, "run", "-m", "stand-in/model", PROMPT], "bash", env=env)


def copilot(modules, model_url, _home):
    env = {"COPILOT_OFFLINE": "true", "COPILOT_PROVIDER_BASE_URL": f"{model_url}/v1", "COPILOT_MODEL": "stand-in"}
    return Launch([modules / ".bin/copilot", "--allow-all", "-p", PROMPT], "bash", env=env)


LAUNCHERS = {"claude-code": claude_code, "codex": codex, "gemini": gemini, "opencode": opencode, "copilot": copilot}
