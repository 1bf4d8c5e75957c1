"""Creates key files atomically."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path


def read_or_create(path: Path, fresh: bytes) -> bytes:
    """Returns the file's bytes, writing `fresh` first if it is new. Two racing processes both get the winner's."""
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
