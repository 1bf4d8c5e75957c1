"""Queries on API tokens and console logins. Both are stored as hashes only."""

import time
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, bindparam, select

from browsergate.store.database import AnyRow
from browsergate.store.tables import sign_ins, tokens

_TOKEN_BY_HASH = select(tokens).where(tokens.c.sha256 == bindparam("sha256"))


def add_token(connection: Connection, row: Mapping[str, Any]) -> None:
    connection.execute(tokens.insert(), row)


def token_by_hash(connection: Connection, sha256: str) -> AnyRow | None:
    return connection.execute(_TOKEN_BY_HASH, {"sha256": sha256}).first()


def matching_tokens(connection: Connection, /, **columns: object) -> Sequence[AnyRow]:
    return connection.execute(select(tokens).filter_by(**columns).order_by(tokens.c.created)).all()


def revoke_token(connection: Connection, id: str) -> None:
    connection.execute(tokens.update().filter_by(id=id).values(revoked=time.time()))


def add_login(connection: Connection, row: Mapping[str, Any]) -> None:
    """Stores a console login, and deletes those that have expired."""
    connection.execute(sign_ins.delete().where(sign_ins.c.expires < time.time()))
    connection.execute(sign_ins.insert(), row)


def find_login(connection: Connection, sha256: str, places: Collection[str]) -> AnyRow | None:
    valid = sign_ins.c.expires > time.time(), sign_ins.c.place.in_(places)
    return connection.execute(select(sign_ins).where(sign_ins.c.sha256 == sha256, *valid)).first()


def delete_login(connection: Connection, sha256: str) -> None:
    connection.execute(sign_ins.delete().filter_by(sha256=sha256))
