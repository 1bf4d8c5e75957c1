"""Queries on browser profiles and the log of their uses."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, desc, false, func, or_, select

from browsergate.policy.grants import LOCAL, Principal
from browsergate.policy.permit import Permit
from browsergate.store.database import AnyRow, owned_by, upsert
from browsergate.store.tables import profile_runs, profiles, runs

_WITHOUT_STATE = select(*(column for column in profiles.c if column.name != "state"))


def insert(connection: Connection, row: Mapping[str, Any]) -> bool:
    """Adds a profile. Returns False if its name or its hosted id is taken."""
    statement = upsert(connection, profiles).values(row).on_conflict_do_nothing().returning(profiles.c.id)
    return connection.scalar(statement) is not None


def matching(connection: Connection, /, **columns: object) -> Sequence[AnyRow]:
    """Lists the profiles whose columns have these values, the newest first."""
    return _select(connection, *(profiles.c[name] == value for name, value in columns.items()))


def usable(connection: Connection, principal: Principal, permit: Permit | None, name: str | None) -> Sequence[AnyRow]:
    """Lists the profiles that a principal owns or that the permit shares. `name` may be an id or `owner/name`."""
    where = owned_by(profiles, principal)
    if permit:
        shared = profiles.c.tenant == principal.tenant
        for applied in permit.terms:
            shared &= or_(false(), *map(_shared_as, applied.grant.shared_profiles))
        where |= shared
    if name is not None:
        spellings = profiles.c.id, profiles.c.hosted_id, profiles.c.name, profiles.c.owner + "/" + profiles.c.name
        where &= or_(*(spelling == name for spelling in spellings))
    return _select(connection, where)


def lock(connection: Connection, id: str, column: str) -> AnyRow | None:
    """Reads one column of a profile, and locks its row until the transaction ends."""
    return connection.execute(select(profiles.c[column]).where(profiles.c.id == id).with_for_update()).first()


def encrypted_state(connection: Connection, id: str) -> bytes | None:
    return connection.execute(select(profiles.c.state).filter_by(id=id)).scalar()


def update(connection: Connection, /, id: str, **values: object) -> None:
    connection.execute(profiles.update().filter_by(id=id).values(updated=time.time(), **values))


def delete(connection: Connection, id: str) -> None:
    connection.execute(profiles.delete().filter_by(id=id))
    connection.execute(profile_runs.delete().filter_by(profile=id))


def add_use(connection: Connection, row: Mapping[str, Any]) -> None:
    connection.execute(upsert(connection, profile_runs).values(started=time.time(), **row).on_conflict_do_nothing())


def uses(connection: Connection, id: str, limit: int, offset: int) -> Sequence[AnyRow]:
    """Lists the runs that loaded a profile and the later calls in their browser sessions, the newest first."""
    loaded = select(*profile_runs.c["run", "owner", "tool", "site", "started"]).filter_by(profile=id)
    ids, openers = loaded.with_only_columns(profile_runs.c.run), runs.alias()
    in_session = runs.c.session.in_(select(openers.c.session).where(openers.c.id.in_(ids)))
    later = select(*runs.c["id", "owner", "tool", "host", "started"]).where(in_session, runs.c.id.not_in(ids))
    return connection.execute(loaded.union_all(later).order_by(desc("started")).limit(limit).offset(offset)).all()


def last_used(connection: Connection) -> dict[str, float | None]:
    """Returns the time at which each profile was last used, by its id."""
    latest = select(func.max(profile_runs.c.started)).where(profile_runs.c.profile == profiles.c.id).scalar_subquery()
    return {row[0]: row[1] for row in connection.execute(select(profiles.c.id, latest))}


def _select(connection: Connection, *where: ColumnElement[bool]) -> Sequence[AnyRow]:
    return connection.execute(_WITHOUT_STATE.where(*where).order_by(profiles.c.created.desc(), profiles.c.id)).all()


def _shared_as(entry: str) -> ColumnElement[bool]:
    # A name alone means a profile of `local`. Otherwise anyone could share a profile by giving it that name.
    owner, _, name = entry.rpartition("/")
    return (profiles.c.id == entry) | ((profiles.c.owner == (owner or LOCAL.name)) & (profiles.c.name == name))
