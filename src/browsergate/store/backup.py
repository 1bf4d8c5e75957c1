"""Copies one store into an empty one, for a backup, a restore or the move to PostgreSQL."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import select

from browsergate.errors import BackendFailed, InvalidInput
from browsergate.store.audit import anchors_path
from browsergate.store.database import Store
from browsergate.store.tables import LASTING, runs

_BATCH = 200


@dataclass(frozen=True)
class Installation:
    """A store, and the files that belong to it but may be kept outside its state folder."""

    store: Store
    signing_key: Path
    config: Path


def copy_store(old: Installation, new: Installation) -> int:
    """Copies a snapshot of `old`, which servers may go on using. Returns the number of rows."""
    source, target, rows = old.store, new.store, 0
    # Read before the snapshot, so that it names no entry which the copy lacks.
    anchors = anchors_path(source).read_text() if anchors_path(source).exists() else ""
    with source.snapshot() as reading, target.writing(durable=True) as writing:
        if any(writing.execute(select(table).limit(1)).first() for table in LASTING):
            raise InvalidInput("the store to copy into is not empty. Use a new state folder or database.")
        for table in LASTING:
            for batch in reading.execute(select(table).execution_options(yield_per=_BATCH)).mappings().partitions():
                writing.execute(table.insert(), [dict(row) for row in batch])
                rows += len(batch)
        # Their jobs stay behind, so they are closed as abandoned.
        writing.execute(runs.update().where(runs.c.outcome == "running").values(durable=False))
        try:
            _copy_files(old, new)
            anchors_path(target).write_text(anchors)
        except OSError as error:
            raise BackendFailed(f"cannot copy {error.filename}: {error.strerror}. No row was copied.") from None
    return rows


def _copy_files(old: Installation, new: Installation) -> None:
    source, source_key, target, target_key = old.store.home, old.signing_key, new.store.home, new.signing_key
    if source_key.exists() and target_key.exists() and source_key.read_bytes() != target_key.read_bytes():
        raise InvalidInput(f"{target_key} is not the key that signed this log. Put a copy of {source_key} there.")
    pairs = (source_key, target_key), (old.config, new.config), (source / "key-location", target / "key-location")
    for original, copy in pairs:
        if original.exists() and not copy.exists():
            shutil.copy2(original, copy)
    if (source / "files").is_dir() and not source.samefile(target):
        shutil.copytree(source / "files", target / "files", symlinks=True, dirs_exist_ok=True)
