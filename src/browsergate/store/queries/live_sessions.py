"""Queries on the open browser sessions that consoles can watch, and on the input that people send to them."""

import time
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, exists, select

from browsergate.policy.grants import LOCAL
from browsergate.store.database import AnyRow
from browsergate.store.heartbeat import alive
from browsergate.store.tables import live_inputs, live_sessions, sign_ins, tokens, writers


def insert(connection: Connection, row: Mapping[str, Any]) -> None:
    connection.execute(live_sessions.insert(), row)


def living(connection: Connection, /, **columns: object) -> Sequence[AnyRow]:
    """Lists the sessions whose process is alive and whose columns have these values."""
    return connection.execute(
        _select(
            *(live_sessions.c[name] == value for name, value in columns.items()), live_sessions.c.writer.in_(alive())
        )
    ).all()


def with_ids(connection: Connection, ids: Collection[str]) -> Sequence[AnyRow]:
    return connection.execute(_select(live_sessions.c.id.in_(ids))).all()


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


def _select(*where: ColumnElement[bool]) -> Select[*tuple[Any, ...]]:
    """Selects sessions without their screenshot, and with whether the person who claims each is still signed in."""
    now = time.time()
    active_tokens = select(tokens.c.id).where(tokens.c.revoked.is_(None), tokens.c.expires > now)
    signed_in = exists().where(
        sign_ins.c.owner == live_sessions.c.wanted_by,
        (sign_ins.c.tenant == live_sessions.c.tenant) | (sign_ins.c.owner == LOCAL.name),
        sign_ins.c.expires > now,
        sign_ins.c.token.is_(None) | sign_ins.c.token.in_(active_tokens),
    )
    columns = (column for column in live_sessions.c if column.name not in ("frame", "writer"))
    return select(*columns, signed_in.label("claimant_signed_in")).where(*where).order_by(live_sessions.c.opened)
