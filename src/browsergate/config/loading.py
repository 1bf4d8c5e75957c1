"""Finds the state folder and the config files, and reloads the files when they change."""

import logging
import os
import sys
from pathlib import Path

import platformdirs

from browsergate.config.schema import Config, LoadedPolicy, parse_config
from browsergate.errors import InvalidInput
from browsergate.policy.permit import Policy

log = logging.getLogger(__name__)

_STRAY_POLICY = Path("C:/ProgramData/browsergate/policy.toml")


def state_folder() -> Path:
    named = os.environ.get("BROWSERGATE_HOME", "").strip()
    return Path(named).expanduser().absolute() if named else platformdirs.user_data_path("browsergate", False)


def system_policy_path(platform: str = sys.platform) -> Path:
    """Returns a path that only an administrator can create. It is fixed, since a user could repoint a variable."""
    return Path("C:/Program Files/browsergate/policy.toml" if platform == "win32" else "/etc/browsergate/policy.toml")


def check_no_stray_policy(system: Path, platform: str = sys.platform) -> None:
    """Refuses to run on Windows with a policy only under ProgramData, where any user can create files.

    It cannot be trusted, and ignoring it would lift the bounds that an administrator put there.
    """
    if platform == "win32" and _stamp(_STRAY_POLICY) is not None and _stamp(system) is None:
        raise InvalidInput(
            f"{_STRAY_POLICY} is in a folder that any user can write to. As an administrator, check that file, "
            f"move it to {system} or delete it, and restart browsergate."
        )


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InvalidInput(f"cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InvalidInput(f"{path} is not UTF-8 text. Save it with the encoding UTF-8.") from None


class PolicyFiles:
    """The user's config and the system policy. After a bad edit, the last good policy stays in force."""

    def __init__(self, named: Path | None = None, system: Path | None = None) -> None:
        from_environment = os.environ.get("BROWSERGATE_CONFIG", "").strip()
        named = named or (Path(from_environment) if from_environment else None)
        self.path = named.expanduser().absolute() if named else state_folder() / "config.toml"
        self.system_path = system or system_policy_path()
        # Why the files as they now stand are not in force.
        self.fault: str | None = None
        # A missing file means the open default, so one that was named or once seen may not just vanish.
        self._required = {self.path} if named else set()
        self._written: set[Path] = set()
        self._stamps: object = None
        self._policy: LoadedPolicy | None = None

    def current(self) -> LoadedPolicy:
        stamps = _stamp(self.path), _stamp(self.system_path)
        if stamps != self._stamps:
            self._stamps = stamps
            try:
                self._policy = Policy(self._read(self.path) or Config(), self.bounds())
                self.fault = None
            except InvalidInput as error:
                self.fault = str(error)
                if self._policy:
                    log.warning("%s The last good policy stays in force.", error)
        if self._policy is None:
            raise InvalidInput(f"{self.fault} Nothing runs until that is fixed; browsergate policy check tests it.")
        return self._policy

    def bounds(self) -> Config | None:
        check_no_stray_policy(self.system_path)
        return self._read(self.system_path)

    def _read(self, path: Path) -> Config | None:
        if path not in self._required and _stamp(path) is None:
            return None
        self._required.add(path)
        text = read_text(path)
        # An editor empties a file before it writes it, and no grants would mean every public site.
        if not text.strip() and path in self._written:
            raise InvalidInput(f"{path} is empty. To go back to the defaults, leave a comment in it.")
        if text.strip():
            self._written.add(path)
        return parse_config(text, str(path))


def _stamp(path: Path) -> object:
    try:
        status = path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        return error.errno
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino
