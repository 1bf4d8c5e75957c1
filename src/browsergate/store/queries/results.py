"""Queries on what a run has produced: the parts of its reply, and the checkpoints of a durable run."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, select

from browsergate.store.database import AnyRow, upsert
from browsergate.store.tables import journal, results

_INSERT = results.insert()


def save_parts(connection: Connection, rows: Sequence[Mapping[str, Any]]) -> None:
    if rows:
        connection.execute(_INSERT, rows)


def part(connection: Connection, run: str, number: int) -> AnyRow | None:
    return connection.execute(select(results).filter_by(run=run, part=number)).first()


def parts(connection: Connection, run: str) -> Sequence[AnyRow]:
    return connection.execute(select(results).filter_by(run=run).order_by(results.c.part)).all()


def delete_parts(connection: Connection, run: str) -> None:
    connection.execute(results.delete().filter_by(run=run))


def save_checkpoint(connection: Connection, run: str, key: str, body: bytes) -> None:
    connection.execute(upsert(connection, journal).values(run=run, key=key, body=body).on_conflict_do_nothing())


def checkpoint(connection: Connection, run: str, key: str) -> bytes | None:
    return connection.execute(select(journal.c.body).filter_by(run=run, key=key)).scalar()


def delete_checkpoints(connection: Connection, run: str) -> None:
    connection.execute(journal.delete().filter_by(run=run))
