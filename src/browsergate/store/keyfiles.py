"""Files that hold a key."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path


def read_or_create(path: Path, fresh: bytes) -> bytes:
    """The file's bytes; `fresh` becomes them if it is new. Of two processes that race, both get the winner's."""
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        handle, draft = tempfile.mkstemp(dir=path.parent)
        try:
            with os.fdopen(handle, "wb") as file:
                file.write(fresh)
                file.flush()
                os.fsync(handle)
            with suppress(FileExistsError):
                os.link(draft, path)
        finally:
            Path(draft).unlink()
    return path.read_bytes()
