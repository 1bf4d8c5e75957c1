"""Deleting what is past its retention, and closing the record of runs whose server died."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from sqlalchemy import ColumnElement, Connection, Table, Update, select, tuple_

from browsergate.config.schema import LoadedPolicy
from browsergate.config.service import Retention
from browsergate.errors import BackendFailed, GateError, NotFound
from browsergate.runs.repositories import Repositories
from browsergate.store.tables import exhibits, journal, results, runs, writers
from browsergate.store.usage import sum_past_hours

log = logging.getLogger(__name__)

_FIRST_SECONDS = 5
_EVERY_SECONDS = 600
_DAY = 86_400
# Far longer than any pause of a living server.
_ABANDONED_SECONDS = 120
_BATCH = 500


async def keep_house(repositories: Repositories, policy: Callable[[], LoadedPolicy]) -> None:
    await asyncio.sleep(_FIRST_SECONDS)
    while True:
        try:
            await close_abandoned(repositories, time.time())
            await sum_past_hours(repositories.store, time.time())
            await prune(repositories, policy().config.retention, time.time())
        except (GateError, OSError) as error:
            log.warning("Housekeeping failed: %s", error)
        await asyncio.sleep(_EVERY_SECONDS)


async def close_abandoned(repositories: Repositories, now: float) -> None:
    since = now - _ABANDONED_SECONDS
    living = select(writers.c.id).where(writers.c.seen > since)
    abandoned = runs.c.outcome == "running", ~runs.c.durable, runs.c.started < since, runs.c.writer.not_in(living)
    for row in await repositories.store.read(
        lambda connection: connection.execute(select(runs).where(*abandoned)).all()
    ):
        update = runs.update().where(runs.c.id == row.id, *abandoned).values(outcome=BackendFailed.code, ended=now)

        def close(connection: Connection, update: Update = update) -> None:
            if not connection.execute(update).rowcount:
                raise NotFound("closed by another server")

        who = {"principal": row.owner, "tenant": row.tenant, "tool": row.tool}
        facts = who | {"outcome": BackendFailed.code, "error": "the server stopped before the call ended"}
        with suppress(NotFound):
            await repositories.audit.append("outcome", row.id, facts, close)


async def prune(repositories: Repositories, retention: Retention, now: float) -> None:
    picture = exhibits.c.media_type.startswith("image/")
    await _delete(repositories, results, results.c.created < now - retention.result_days * _DAY)
    await _delete(repositories, journal, journal.c.run.not_in(select(runs.c.id).where(runs.c.outcome == "running")))
    await _delete(repositories, exhibits, picture & (exhibits.c.created < now - retention.picture_days * _DAY))
    if retention.page_days:
        await _delete(repositories, exhibits, ~picture & (exhibits.c.created < now - retention.page_days * _DAY))
    if retention.download_days:
        await asyncio.to_thread(_delete_files, repositories.store.home / "files", now - retention.download_days * _DAY)


async def _delete(repositories: Repositories, table: Table, where: ColumnElement[bool]) -> None:
    """In batches, so that no call waits long for the write lock."""
    key = table.primary_key.columns
    delete = table.delete().where(tuple_(*key).in_(select(*key).where(where).limit(_BATCH)))
    while await repositories.store.write(lambda connection: connection.execute(delete).rowcount):
        pass


def _delete_files(folder: Path, before: float) -> None:
    for path in folder.rglob("*"):
        # The change time too, since a file that was just copied in for upload may carry an old date.
        if path.is_file() and max(path.lstat().st_mtime, path.lstat().st_ctime) < before:
            path.unlink(missing_ok=True)
