"""Queries on stored passwords and one-time-code keys."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, select

from browsergate.policy.grants import Principal
from browsergate.store.database import AnyRow, owned_by, upsert
from browsergate.store.tables import secrets


def put(connection: Connection, row: Mapping[str, Any]) -> None:
    statement = upsert(connection, secrets).values(row)
    connection.execute(statement.on_conflict_do_update(index_elements=secrets.primary_key.columns, set_=row))


def owned(connection: Connection, owner: Principal) -> Sequence[AnyRow]:
    query = select(secrets).where(owned_by(secrets, owner)).order_by(secrets.c.name, secrets.c.kind)
    return connection.execute(query).all()


def delete(connection: Connection, owner: Principal, name: str, kind: str | None) -> bool:
    """Deletes the secrets of that name, or only the one of that kind. Returns whether there were any."""
    statement = secrets.delete().where(owned_by(secrets, owner), secrets.c.name == name)
    return bool(connection.execute(statement.filter_by(kind=kind) if kind else statement).rowcount)
