"""Queries on the open browser sessions that consoles can watch, and on the input that people send to them."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, select

from browsergate.store.console_tables import live_inputs, live_sessions
from browsergate.store.database import AnyRow
from browsergate.store.heartbeat import alive
from browsergate.store.tables import writers

_WITHOUT_FRAME = select(*(column for column in live_sessions.c if column.name not in ("frame", "writer"))).order_by(
    live_sessions.c.opened
)


def insert(connection: Connection, row: Mapping[str, Any]) -> None:
    connection.execute(live_sessions.insert(), row)


def living(connection: Connection, /, **columns: object) -> Sequence[AnyRow]:
    """Lists the sessions whose process is alive and whose columns have these values."""
    return connection.execute(_WITHOUT_FRAME.filter_by(**columns).where(live_sessions.c.writer.in_(alive()))).all()


def with_ids(connection: Connection, ids: Collection[str]) -> Sequence[AnyRow]:
    return connection.execute(_WITHOUT_FRAME.where(live_sessions.c.id.in_(ids))).all()


def update(connection: Connection, /, id: str, provided: Mapping[str, object], **values: object) -> bool:
    """Changes a session whose columns still have the `provided` values, and returns whether it did."""
    return bool(connection.execute(live_sessions.update().filter_by(id=id, **provided).values(values)).rowcount)


def frame(connection: Connection, /, id: str, **provided: object) -> bytes | None:
    return connection.execute(select(live_sessions.c.frame).filter_by(id=id, **provided)).scalar()


def delete(connection: Connection, id: str) -> None:
    connection.execute(live_sessions.delete().filter_by(id=id))
    connection.execute(live_inputs.delete().filter_by(session=id))


def delete_orphans(connection: Connection, since: float) -> None:
    """Deletes the sessions of processes that have sent no heartbeat after the time `since`."""
    seen = select(writers.c.id).where(writers.c.seen > since)
    connection.execute(live_sessions.delete().where(live_sessions.c.writer.not_in(seen)))
    connection.execute(live_inputs.delete().where(live_inputs.c.session.not_in(select(live_sessions.c.id))))


def add_input(connection: Connection, session: str, body: bytes) -> None:
    connection.execute(live_inputs.insert(), {"session": session, "body": body})


def inputs(connection: Connection, session: str) -> Sequence[AnyRow]:
    return connection.execute(select(live_inputs).filter_by(session=session).order_by(live_inputs.c.id)).all()


def delete_inputs(connection: Connection, ids: Collection[int]) -> None:
    connection.execute(live_inputs.delete().where(live_inputs.c.id.in_(ids)))
