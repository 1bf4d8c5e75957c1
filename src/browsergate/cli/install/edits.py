"""The changes that `install` makes to a client's files. Each keeps what the user has put there."""

import tomllib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import tomlkit

from browsergate.cli.install import jsonc
from browsergate.cli.install.servers import NAME
from browsergate.config.loading import read_text

ServerEntry = dict[str, Any]
_URL_KEYS = ("url", "serverUrl", "httpUrl")
_SIGN_IN_KEYS = frozenset({"headers", "oauth", "auth", "oauthClientId", "bearer_token_env_var"})
_ENVIRONMENT_KEYS = ("env", "environment")


class FileEdit(NamedTuple):
    path: Path
    # Takes the file's text, and returns its new text. It raises `ValueError` if the text is damaged.
    change: Callable[[str], str]


def whole_file(path: Path, text: str) -> FileEdit:
    """Replaces a file that belongs to browsergate alone."""
    return FileEdit(path, lambda _: text)


def add_to_list(path: Path, member: Sequence[str], items: Sequence[str]) -> FileEdit:
    """Appends to a list in a JSON file those of `items` that it lacks."""

    def extended(present: Any) -> list[str]:
        if not isinstance(present := present or [], list):
            raise ValueError(f"{'.'.join(member)} is not a list")
        return [*present, *(item for item in items if item not in present)]

    return FileEdit(path, lambda text: jsonc.update(text, member, extended))


def set_default(path: Path, member: Sequence[str], value: object) -> FileEdit:
    """Sets a member of a JSON file, unless it has a value."""
    return FileEdit(path, lambda text: jsonc.update(text, member, lambda old: value if old is None else old))


@dataclass(frozen=True)
class ClientSetup:
    """All that is written for one client."""

    # The JSON or TOML file that lists the client's servers, and the member of it that holds them.
    config: Path
    servers_key: str
    entry: ServerEntry
    # Members of the entry that the user may change. Installing again leaves them as they are.
    defaults: ServerEntry = field(default_factory=dict)
    deny_rules: Sequence[FileEdit] = ()
    # False for a desktop application, which does not see the variables of a shell.
    started_from_shell: bool = True

    def edits(self) -> list[FileEdit]:
        return [FileEdit(self.config, self._edit_toml if self._is_toml else self._edit_json), *self.deny_rules]

    def installed_environment(self) -> dict[str, str]:
        """Reads back the variables that the entry sets."""
        entry = (tomllib if self._is_toml else jsonc).loads(read_text(self.config))[self.servers_key][NAME]
        return {name: value for key in _ENVIRONMENT_KEYS for name, value in entry.get(key, {}).items()}

    @property
    def _is_toml(self) -> bool:
        return self.config.suffix == ".toml"

    def _edit_json(self, text: str) -> str:
        return jsonc.update(text, [self.servers_key, NAME], self._merged)

    def _edit_toml(self, text: str) -> str:
        document = tomlkit.parse(text)
        servers = document.setdefault(self.servers_key, tomlkit.table(is_super_table=True))
        if not isinstance(servers, dict):
            raise ValueError(f"{self.servers_key} is not a table")
        present = document.unwrap()[self.servers_key].get(NAME)
        if (merged := self._merged(present)) != present:
            servers[NAME] = merged
        return tomlkit.dumps(document)

    def _merged(self, present: Any) -> ServerEntry:
        """Returns the new entry, with what the user added to an earlier one, such as an API key."""
        # Credentials for one server must not follow the entry to another.
        if not isinstance(present, dict) or _url(present) != _url(self.entry):
            present = {}
        if not _SIGN_IN_KEYS.isdisjoint(self.entry):
            present = {key: value for key, value in present.items() if key not in _SIGN_IN_KEYS}
        layers = self.defaults, present, self.entry
        merged: ServerEntry = self.entry | self.defaults | present | self.entry
        for key in merged.keys() & _ENVIRONMENT_KEYS:
            if not isinstance(present.get(key, {}), dict):
                raise ValueError(f"{key} of the server {NAME} is not an object")
            merged[key] = {name: value for layer in layers for name, value in layer.get(key, {}).items()}
        if "env_vars" in self.entry:
            names = present.get("env_vars", [])
            merged["env_vars"] = [*names, *(name for name in self.entry["env_vars"] if name not in names)]
        return merged


def _url(entry: ServerEntry) -> object:
    return next((entry[key] for key in _URL_KEYS if key in entry), None)
