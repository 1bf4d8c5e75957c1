"""Edits a config file that a person also edits, without losing its formatting."""

import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from browsergate.config.loading import read_text
from browsergate.errors import InvalidInput


def edit(path: Path, change: Callable[[str], str]) -> bool:
    """Replaces a file atomically, keeping its mode, line ends and any link to it. Returns whether it changed."""
    path = path.resolve()
    before = read_text(path) if path.exists() else ""
    after = change(before)
    if after == before:
        return False
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        newline = "\r\n" if before and b"\r\n" in path.read_bytes() else "\n"
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder, path.name)
            draft.touch(mode=0o600)
            draft.write_text(after, encoding="utf-8", newline=newline)
            if path.exists():
                shutil.copymode(path, draft)
            draft.replace(path)
    except OSError as error:
        raise InvalidInput(f"cannot write {path}: {error.strerror}.") from None
    return True
