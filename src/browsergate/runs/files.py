"""A caller's own folder: the only place that uploads come from, and that downloads and saved results go to."""

import hashlib
import itertools
import re
import shutil
from pathlib import Path
from urllib.parse import quote

from browsergate.errors import NotFound, PolicyDenied
from browsergate.policy.grants import Principal

_UNSAFE = re.compile(r'[\x00-\x1f\x7f/\\:*?"<>|\u202a-\u202e\u2066-\u2069]')
_MAX_STEM_LENGTH = 60
_MAX_NAME_BYTES = 200
_WINDOWS_DEVICE = re.compile(r"(?:con|prn|aux|nul|com\d|lpt\d) *(?:\.|$)", re.IGNORECASE)


def files_folder(home: Path, principal: Principal) -> Path:
    return home / "files" / _segment(principal.tenant) / _segment(principal.name)


def is_file_name(name: str) -> bool:
    """Whether this is the name of an ordinary, visible file on every platform, with no folder in it."""
    fits = name.isprintable() and 0 < len(name.encode()) <= _MAX_NAME_BYTES
    return fits and not (_UNSAFE.search(name) or name.startswith(".") or _WINDOWS_DEVICE.match(name))


class Files:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        # The size and hash of each file that a page was given, by name.
        self.uploaded: dict[str, str] = {}

    def find(self, name: str) -> Path:
        try:
            path = (self.folder / name).resolve()
            if not path.is_relative_to(self.folder.resolve()):
                raise PolicyDenied(f"only files in {self.folder} can be uploaded. A person can put {name!r} there.")
            if path.is_file():
                return path
        except (OSError, ValueError, RuntimeError):
            pass
        self._make()
        raise NotFound(f"there is no file {name[:200]!r} in {self.folder}. A person can put it there.")

    def keep(self, source: Path, suggested: str) -> Path:
        """Copies a download into the folder, under a safe form of the name that its site suggested."""
        name = Path(_UNSAFE.sub("_", suggested).strip(". ") or "download")
        path = self.create(f"{name.stem[:_MAX_STEM_LENGTH]}{name.suffix[:12]}")
        shutil.copyfile(source, path)
        return path

    def create(self, name: str) -> Path:
        """Creates an empty file. If the name is taken, a number is added to it, so that no file is ever replaced."""
        self._make()
        path = wanted = self.folder / name
        for number in itertools.count(2):
            try:
                path.touch(0o600, exist_ok=False)
                break
            except FileExistsError:
                path = wanted.with_stem(f"{wanted.stem}-{number}")
        return path

    def _make(self) -> None:
        self.folder.mkdir(0o700, parents=True, exist_ok=True)


def described(path: Path) -> str:
    with path.open("rb") as file:
        return f"{path.stat().st_size:,} bytes, SHA-256 {hashlib.file_digest(file, 'sha256').hexdigest()}"


def _segment(name: str) -> str:
    """Names come from identity providers, and two of them must not meet on a disk that ignores case."""
    quoted = re.sub(
        r"%[0-9A-F]{2}|([A-Z]|^\.|\.$)", lambda m: f"%{ord(m[1]):02X}" if m[1] else m[0], quote(name, safe="@")
    )
    return quoted if len(quoted) <= 120 else hashlib.sha256(name.encode()).hexdigest()
