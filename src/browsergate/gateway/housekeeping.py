"""Deleting what is past its retention, and closing the record of runs whose server died."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from sqlalchemy import ColumnElement, Connection, Table, Update, select, tuple_

from browsergate.errors import BackendFailed, GateError, NotFound
from browsergate.policy.permit import Policy
from browsergate.policy.service import Retention
from browsergate.runs.ledger import Ledger
from browsergate.runs.usage import sum_past_hours
from browsergate.store.tables import exhibits, journal, results, runs, writers

log = logging.getLogger(__name__)

_FIRST_SECONDS = 5
_EVERY_SECONDS = 600
_DAY = 86_400
# Far longer than any pause of a living server.
_ABANDONED_SECONDS = 120
_BATCH = 500


async def keep_house(ledger: Ledger, policy: Callable[[], Policy]) -> None:
    await asyncio.sleep(_FIRST_SECONDS)
    while True:
        try:
            await close_abandoned(ledger, time.time())
            await sum_past_hours(ledger.store, time.time())
            await prune(ledger, policy().config.retention, time.time())
        except (GateError, OSError) as error:
            log.warning("Housekeeping failed: %s", error)
        await asyncio.sleep(_EVERY_SECONDS)


async def close_abandoned(ledger: Ledger, now: float) -> None:
    since = now - _ABANDONED_SECONDS
    living = select(writers.c.id).where(writers.c.seen > since)
    abandoned = runs.c.outcome == "running", ~runs.c.durable, runs.c.started < since, runs.c.writer.not_in(living)
    for row in await ledger.store.read(lambda connection: connection.execute(select(runs).where(*abandoned)).all()):
        update = runs.update().where(runs.c.id == row.id, *abandoned).values(outcome=BackendFailed.code, ended=now)

        def close(connection: Connection, update: Update = update) -> None:
            if not connection.execute(update).rowcount:
                raise NotFound("closed by another server")

        who = {"principal": row.owner, "tenant": row.tenant, "tool": row.tool}
        facts = who | {"outcome": BackendFailed.code, "error": "the server stopped before the call ended"}
        with suppress(NotFound):
            await ledger.audit.append("outcome", row.id, facts, close)


async def prune(ledger: Ledger, retention: Retention, now: float) -> None:
    picture = exhibits.c.media_type.startswith("image/")
    await _delete(ledger, results, results.c.created < now - retention.result_days * _DAY)
    await _delete(ledger, journal, journal.c.run.not_in(select(runs.c.id).where(runs.c.outcome == "running")))
    await _delete(ledger, exhibits, picture & (exhibits.c.created < now - retention.picture_days * _DAY))
    if retention.page_days:
        await _delete(ledger, exhibits, ~picture & (exhibits.c.created < now - retention.page_days * _DAY))
    if retention.download_days:
        await asyncio.to_thread(_delete_files, ledger.store.home / "files", now - retention.download_days * _DAY)


async def _delete(ledger: Ledger, table: Table, where: ColumnElement[bool]) -> None:
    """In batches, so that no call waits long for the write lock."""
    key = table.primary_key.columns
    delete = table.delete().where(tuple_(*key).in_(select(*key).where(where).limit(_BATCH)))
    while await ledger.store.write(lambda connection: connection.execute(delete).rowcount):
        pass


def _delete_files(folder: Path, before: float) -> None:
    for path in folder.rglob("*"):
        # The change time too, since a file that was just copied in for upload may carry an old date.
        if path.is_file() and max(path.lstat().st_mtime, path.lstat().st_ctime) < before:
            path.unlink(missing_ok=True)
