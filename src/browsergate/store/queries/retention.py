"""Deletes old results, checkpoints, screenshots and page texts."""

from sqlalchemy import ColumnElement, Table, select, tuple_

from browsergate.store.database import Store
from browsergate.store.tables import exhibits, journal, recipe_results, recordings, results, runs

_BATCH = 500
_IS_SCREENSHOT = exhibits.c.media_type.startswith("image/")


async def delete_results(store: Store, before: float) -> None:
    await _delete(store, results, results.c.created < before)
    await _delete(store, recordings, recordings.c.created < before)


async def delete_finished_checkpoints(store: Store) -> None:
    await _delete(store, journal, journal.c.run.not_in(select(runs.c.id).where(runs.c.outcome == "running")))


async def delete_screenshots(store: Store, before: float) -> None:
    await _delete(store, exhibits, _IS_SCREENSHOT & (exhibits.c.created < before))


async def delete_page_texts(store: Store, before: float) -> None:
    await _delete(store, exhibits, ~_IS_SCREENSHOT & (exhibits.c.created < before))
    await _delete(store, recipe_results, recipe_results.c.created < before)


async def _delete(store: Store, table: Table, where: ColumnElement[bool]) -> None:
    """Deletes in batches, so that no call waits long for the write lock."""
    key = table.primary_key.columns
    delete = table.delete().where(tuple_(*key).in_(select(*key).where(where).limit(_BATCH)))
    while await store.write(lambda connection: connection.execute(delete).rowcount):
        pass
