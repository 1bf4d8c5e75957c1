"""Copies one store into an empty one, for a backup, a restore or the move to PostgreSQL."""

import shutil
from pathlib import Path

from sqlalchemy import select

from browsergate.errors import BackendFailed, InvalidInput
from browsergate.store.audit import anchors_path
from browsergate.store.database import Store
from browsergate.store.schema import LASTING
from browsergate.store.tables import runs

_BATCH = 200


def copy_store(source: Store, source_key: Path, target: Store, target_key: Path) -> int:
    """Copies a snapshot of `source`, which servers may go on using. Returns the number of rows."""
    rows = 0
    # Read before the snapshot, so that it names no entry which the copy lacks.
    anchors = anchors_path(source).read_text() if anchors_path(source).exists() else ""
    with source.snapshot() as reading, target.writing() as writing:
        if any(writing.execute(select(table).limit(1)).first() for table in LASTING):
            raise InvalidInput("the store to copy into is not empty. Use a new state folder or database.")
        for table in LASTING:
            for batch in reading.execute(select(table).execution_options(yield_per=_BATCH)).mappings().partitions():
                writing.execute(table.insert(), [dict(row) for row in batch])
                rows += len(batch)
        # Their jobs stay behind, so they are closed as abandoned.
        writing.execute(runs.update().where(runs.c.outcome == "running").values(durable=False))
        try:
            _copy_files(source.home, source_key, target.home, target_key)
            anchors_path(target).write_text(anchors)
        except OSError as error:
            raise BackendFailed(f"cannot copy {error.filename}: {error.strerror}. No row was copied.") from None
    return rows


def _copy_files(source: Path, source_key: Path, target: Path, target_key: Path) -> None:
    if source_key.exists() and target_key.exists() and source_key.read_bytes() != target_key.read_bytes():
        raise InvalidInput(f"{target_key} is not the key that signed this log. Put a copy of {source_key} there.")
    names = ("config.toml", "key-location")
    for old, new in ((source_key, target_key), *((source / name, target / name) for name in names)):
        if old.exists() and not new.exists():
            shutil.copy2(old, new)
    if (source / "files").is_dir() and not source.samefile(target):
        shutil.copytree(source / "files", target / "files", symlinks=True, dirs_exist_ok=True)
