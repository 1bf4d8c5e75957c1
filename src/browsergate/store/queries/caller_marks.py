"""Queries on the marks that a caller's earlier calls have left."""

import time
from collections.abc import Collection, Sequence

from sqlalchemy import Connection, bindparam, select

from browsergate.policy.grants import Principal
from browsergate.store.database import AnyRow, upsert
from browsergate.store.tables import caller_marks

_CURRENT = select(caller_marks.c.kind, caller_marks.c.key).where(
    caller_marks.c.tenant == bindparam("tenant"),
    caller_marks.c.owner == bindparam("owner"),
    caller_marks.c.expires > bindparam("now"),
)


def current(connection: Connection, principal: Principal) -> Sequence[AnyRow]:
    return connection.execute(_CURRENT, {"tenant": principal.tenant, "owner": principal.name, "now": time.time()}).all()


def add(connection: Connection, principal: Principal, kind: str, keys: Collection[str], expires: float) -> None:
    """Stores marks or renews them, and deletes those that have expired."""
    connection.execute(caller_marks.delete().where(caller_marks.c.expires < time.time()))
    caller = {"tenant": principal.tenant, "owner": principal.name, "kind": kind, "expires": expires}
    statement = upsert(connection, caller_marks).values([caller | {"key": key} for key in sorted(keys)])
    connection.execute(
        statement.on_conflict_do_update(index_elements=caller_marks.primary_key, set_={"expires": expires})
    )
