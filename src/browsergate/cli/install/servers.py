"""The server that a client is pointed at: one that it starts on this machine, or a shared one."""

import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from browsergate.cli.terminal import remark
from browsergate.config.loading import PolicyFiles, state_folder
from browsergate.config.server import secure_url
from browsergate.errors import InvalidInput
from browsergate.policy.urls import Url

NAME = "browsergate"
# These decide which state, config and encryption key the server finds, so their values go in the client's config.
_PATH_VARIABLES = ("BROWSERGATE_HOME", "BROWSERGATE_CONFIG", "BROWSERGATE_KEY_FILE", "XDG_CONFIG_HOME")
_KEY_VARIABLES = (
    *("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "HYPERBROWSER_API_KEY", "HB_API_KEY", "BRAVE_API_KEY"),
    "PGPASSWORD",
)
_PROXY_VARIABLES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY")
_SETTING_VARIABLES = (
    *("ANTHROPIC_BASE_URL", "OPENAI_BASE_URL", "HYPERBROWSER_BASE_URL"),
    *("PGPASSFILE", "PGSERVICEFILE", "PGSSLMODE", "PGSSLROOTCERT"),
    *_PROXY_VARIABLES,
    *map(str.lower, _PROXY_VARIABLES),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "PLAYWRIGHT_BROWSERS_PATH", "BROWSERGATE_DESKTOP", "BROWSERGATE_HEADED"),
)
# The keyring, the browser that shows the console, and the search for Chromium need these.
SESSION_VARIABLES = (
    *("DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR", "XDG_CURRENT_DESKTOP", "XDG_CACHE_HOME"),
    *("DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "BROWSER", "SSH_CONNECTION", "CI"),
)


def script_path() -> Path:
    """Returns where pip puts the `browsergate` command for this interpreter."""
    return Path(sys.executable).with_name(f"{NAME}.exe" if sys.platform == "win32" else NAME)


@dataclass(frozen=True)
class LocalServer:
    command: str
    args: list[str]
    state_folder: Path
    # The path variables that are set in this shell, with their values.
    paths: dict[str, str]
    # The names of the variables that hold keys and passwords. Their values are never written to a file.
    keys: tuple[str, ...]

    @classmethod
    def here(cls) -> Self:
        """Describes this installation, by absolute paths, since a desktop client does not have the shell's PATH."""
        script = script_path()
        command, args = (str(script), []) if script.exists() else (sys.executable, ["-m", NAME])
        given = {name: os.environ.get(name, "").strip() for name in _PATH_VARIABLES}
        paths = {name: str(Path(value).expanduser().absolute()) for name, value in given.items() if value}
        keys = dict.fromkeys([*_KEY_VARIABLES, *_model_key()])
        return cls(command, args, state_folder(), paths, tuple(keys))

    @property
    def variables(self) -> tuple[str, ...]:
        """The names of the keys and settings that the server reads from its environment."""
        return (*self.keys, *_SETTING_VARIABLES)


def _model_key() -> list[str]:
    """Returns the variable that holds the configured model's key. Providers name it after themselves."""
    try:
        model = PolicyFiles().current().config.model
    except InvalidInput as error:
        remark(f"The config has a fault: {error}")
        return []
    if model.name and not model.base_url:
        return [f"{re.split('[-:/]', model.name)[0].upper()}_API_KEY"]
    return [model.key_variable] if model.key_variable else []


@dataclass(frozen=True)
class RemoteServer:
    """A shared server. With neither a token nor a client id, the client registers itself with the OAuth issuer."""

    url: str
    # The variable that holds a token, so that the token itself is in no file.
    token_env: str | None = None
    client_id: str | None = None

    @classmethod
    def parse(cls, address: str, token_env: str | None, client_id: str | None) -> Self:
        if token_env and client_id:
            raise InvalidInput("give --token-env or --client-id, not both: a client signs in one way.")
        if token_env and (token_env.startswith("bgt_") or not re.fullmatch(r"[A-Za-z_]\w*", token_env)):
            raise InvalidInput("--token-env takes the name of a variable, such as BROWSERGATE_TOKEN, not the token.")
        url = Url.parse(address)
        try:
            secure_url(address)
        except ValueError as error:
            raise InvalidInput(f"--url: {error}.") from None
        if url.credentials or url.query:
            raise InvalidInput("--url takes no password or query. A token goes in a variable, named with --token-env.")
        return cls(url.origin + (url.path.rstrip("/") or "/mcp"), token_env, client_id)


McpServer = LocalServer | RemoteServer
