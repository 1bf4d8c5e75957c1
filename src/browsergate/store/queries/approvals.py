"""Queries on approval requests, lasting rules and halts."""

import time
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, select

from browsergate.policy.grants import Principal
from browsergate.policy.halt import Halt
from browsergate.store.database import AnyRow, owned_by, upsert
from browsergate.store.heartbeat import alive
from browsergate.store.tables import approvals, halts

_ALL_HALTS = select(halts).order_by(halts.c.created)


def insert(connection: Connection, row: Mapping[str, Any]) -> None:
    connection.execute(approvals.insert(), row)


def find(connection: Connection, id: str) -> AnyRow | None:
    """Finds an approval. The column `held` says whether the process that asked is still alive."""
    query = select(approvals, approvals.c.writer.in_(alive()).label("held")).where(approvals.c.id == id)
    return connection.execute(query).first()


def with_ids(connection: Connection, ids: Collection[str]) -> Sequence[AnyRow]:
    return _select(connection, approvals.c.id.in_(ids))


def pending(connection: Connection) -> Sequence[AnyRow]:
    waiting = approvals.c.state == "pending", approvals.c.expires > time.time(), approvals.c.writer.in_(alive())
    return _select(connection, *waiting)


def lasting(connection: Connection, principal: Principal | None, covers: Collection[str]) -> Sequence[AnyRow]:
    """Lists the lasting rules. One for a recipe covers less than its `covers` says, so it is never found by that."""
    reaches = ("always", "read") if covers else ("always", "read", "recipe")
    where: list[ColumnElement[bool]] = [
        approvals.c.reach.in_(reaches),
        approvals.c.state.in_(("approved", "used")),
    ]
    if principal:
        where.append(owned_by(approvals, principal))
    if covers:
        where.append(approvals.c.covers.in_(covers))
    return _select(connection, *where)


def update(connection: Connection, /, id: str, from_states: Collection[str] = (), **values: object) -> bool:
    """Changes an approval, provided that it is in one of `from_states` if any are given. Returns whether it did."""
    statement = approvals.update().where(approvals.c.id == id).values(values)
    if from_states:
        statement = statement.where(approvals.c.state.in_(from_states))
    return bool(connection.execute(statement).rowcount)


def all_halts(connection: Connection) -> tuple[Halt, ...]:
    return tuple(Halt(**row) for row in connection.execute(_ALL_HALTS).mappings())


def add_halt(connection: Connection, halt: Halt) -> None:
    connection.execute(upsert(connection, halts).values(vars(halt)).on_conflict_do_nothing())


def delete_halt(connection: Connection, halt: Halt) -> None:
    connection.execute(halts.delete().filter_by(kind=halt.kind, target=halt.target, tenant=halt.tenant))


def _select(connection: Connection, *where: ColumnElement[bool]) -> Sequence[AnyRow]:
    return connection.execute(select(approvals).where(*where).order_by(approvals.c.created)).all()
