"""Queries on extraction templates."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, func, or_, select

from browsergate.policy.grants import Principal
from browsergate.store.database import AnyRow, owned_by, upsert
from browsergate.store.tables import template_layouts as layouts


def put(connection: Connection, row: Mapping[str, Any], keep: int) -> None:
    """Stores a layout, and deletes all but the newest `keep` of its template."""
    statement = upsert(connection, layouts).values(row)
    connection.execute(statement.on_conflict_do_update(index_elements=layouts.primary_key.columns, set_=row))
    same = layouts.c.template == row["template"]
    newest = select(layouts.c.page).where(same).order_by(layouts.c.updated.desc()).limit(keep)
    connection.execute(layouts.delete().where(same, layouts.c.page.not_in(newest)))


def count_others(connection: Connection, owner: Principal, template: str) -> int:
    query = select(func.count(layouts.c.template.distinct())).where(owned_by(layouts, owner))
    return connection.scalar(query.where(layouts.c.template != template)) or 0


def owned(connection: Connection, owner: Principal, template: str | None = None) -> Sequence[AnyRow]:
    """The layouts of one of an owner's templates, or of all of them, oldest first."""
    query = select(layouts).where(owned_by(layouts, owner)).order_by(layouts.c.site, layouts.c.updated)
    return connection.execute(query.filter_by(template=template) if template else query).all()


def delete(connection: Connection, owner: Principal, id_or_site: str) -> int:
    """Deletes one template, or every template of a site. Returns how many there were."""
    named = owned_by(layouts, owner) & or_(layouts.c.template == id_or_site, layouts.c.site == id_or_site)
    return len(set(connection.scalars(layouts.delete().where(named).returning(layouts.c.template))))
