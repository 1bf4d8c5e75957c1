"""Queries on the replicas of a shared service: their public keys, and which one holds a browser session."""

from sqlalchemy import Connection, select

from browsergate.policy.grants import Principal
from browsergate.store.database import AnyRow, owned_by
from browsergate.store.heartbeat import alive
from browsergate.store.tables import replica_keys, runs, writers


def publish_key(connection: Connection, replica: str, key: str) -> None:
    """Stores a replica's public key, and deletes the keys of replicas that have left."""
    connection.execute(replica_keys.delete().where(replica_keys.c.writer.not_in(select(writers.c.id))))
    connection.execute(replica_keys.insert().values(writer=replica, key=key))


def public_key(connection: Connection, replica: str | None) -> str | None:
    return connection.execute(select(replica_keys.c.key).filter_by(writer=replica)).scalar()


def session_owner(connection: Connection, principal: Principal, session: str, other_than: str) -> AnyRow | None:
    """Returns `url`, `key` and `alive` of the replica that ran the principal's first run in a session."""
    first = select(runs.c.writer).where(runs.c.session == session, owned_by(runs, principal))
    query = (
        select(writers.c.url, replica_keys.c.key, writers.c.id.in_(alive().correlate(None)).label("alive"))
        .join(replica_keys, replica_keys.c.writer == writers.c.id)
        .where(writers.c.id == first.order_by(runs.c.started).limit(1).scalar_subquery(), writers.c.id != other_than)
    )
    return connection.execute(query).first()
