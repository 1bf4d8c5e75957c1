"""Deletes old results, screenshots, page texts and downloads, and closes the runs of servers that died."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from browsergate.config.schema import LoadedPolicy
from browsergate.config.service import Retention
from browsergate.errors import BackendFailed, NotFound
from browsergate.runs.repositories import Repositories
from browsergate.store.database import Connection
from browsergate.store.queries import retention as expired
from browsergate.store.queries import runs
from browsergate.store.usage import sum_past_hours
from browsergate.tasks import repeat

_FIRST_SECONDS = 5
_EVERY_SECONDS = 600
_DAY = 86_400
# Far longer than any pause of a living server.
_ABANDONED_SECONDS = 120


async def run_maintenance(repositories: Repositories, policy: Callable[[], LoadedPolicy]) -> None:
    async def maintain() -> None:
        await close_abandoned(repositories, time.time())
        await sum_past_hours(repositories.store, time.time())
        await prune(repositories, policy().config.retention, time.time())

    await repeat("Maintenance", maintain, _EVERY_SECONDS, _FIRST_SECONDS)


async def close_abandoned(repositories: Repositories, now: float) -> None:
    since = now - _ABANDONED_SECONDS

    def close(run: str, connection: Connection) -> None:
        if not runs.close_abandoned(connection, run, since, outcome=BackendFailed.code, ended=now):
            raise NotFound("closed by another server")

    for row in await repositories.store.read(runs.abandoned, since):
        if await repositories.heartbeat.is_only_paused(row.writer):
            continue
        who = {"principal": row.owner, "tenant": row.tenant, "tool": row.tool}
        facts = who | {"outcome": BackendFailed.code, "error": "the server stopped before the call ended"}
        with suppress(NotFound):
            await repositories.audit.append("outcome", row.id, facts, partial(close, row.id))


async def prune(repositories: Repositories, retention: Retention, now: float) -> None:
    store = repositories.store
    await expired.delete_results(store, now - retention.result_days * _DAY)
    await expired.delete_finished_checkpoints(store)
    await expired.delete_screenshots(store, now - retention.picture_days * _DAY)
    if retention.page_days:
        await expired.delete_page_texts(store, now - retention.page_days * _DAY)
    if retention.download_days:
        await asyncio.to_thread(_delete_files, store.home / "files", now - retention.download_days * _DAY)


def _delete_files(folder: Path, before: float) -> None:
    for path in folder.rglob("*"):
        # The change time too, since a file that was just copied in for upload may carry an old date.
        if path.is_file() and max(path.lstat().st_mtime, path.lstat().st_ctime) < before:
            path.unlink(missing_ok=True)
