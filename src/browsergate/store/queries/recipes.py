"""Queries on recipes, their runs and last results, and the recordings that they are made from."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, Table, func, select

from browsergate.policy.grants import Principal
from browsergate.store.database import AnyRow, owned_by, upsert
from browsergate.store.tables import approvals, recipe_results, recipe_runs, recipes, recordings, runs


def put_recording(connection: Connection, row: Mapping[str, Any]) -> None:
    _put(connection, recordings, row)


def find_recording(connection: Connection, owner: Principal, session: str) -> AnyRow | None:
    query = select(recordings).where(owned_by(recordings, owner), recordings.c.session == session)
    return connection.execute(query).first()


def put(connection: Connection, row: Mapping[str, Any]) -> None:
    """Stores a new revision. The approvals and the results of the last one do not carry over."""
    _put(connection, recipes, row)
    _end_approvals(connection, row["id"])
    connection.execute(recipe_results.delete().where(recipe_results.c.recipe == row["id"]))


def find(connection: Connection, owner: Principal, name: str) -> AnyRow | None:
    query = select(recipes).where(owned_by(recipes, owner), func.lower(recipes.c.name) == func.lower(name))
    return connection.execute(query).first()


def with_id(connection: Connection, id: str) -> AnyRow | None:
    return connection.execute(select(recipes).where(recipes.c.id == id)).first()


def listing(connection: Connection, owner: Principal | None = None, tenant: str | None = None) -> Sequence[AnyRow]:
    """Lists the recipes of an owner, of a tenant or of everyone. `last_run` is when each was last started."""
    last_run = (
        select(func.max(runs.c.started))
        .join(recipe_runs, recipe_runs.c.run == runs.c.id)
        .where(recipe_runs.c.recipe == recipes.c.id)
        .scalar_subquery()
    )
    query = select(recipes, last_run.label("last_run")).order_by(recipes.c.name, recipes.c.owner)
    if owner:
        query = query.where(owned_by(recipes, owner))
    if tenant:
        query = query.where(recipes.c.tenant == tenant)
    return connection.execute(query).all()


def delete(connection: Connection, id: str) -> None:
    connection.execute(recipes.delete().where(recipes.c.id == id))
    _end_approvals(connection, id)
    for table in (recipe_runs, recipe_results):
        connection.execute(table.delete().where(table.c.recipe == id))


def put_run(connection: Connection, recipe: str, run: str, changed: bool | None = None) -> None:
    _put(connection, recipe_runs, {"recipe": recipe, "run": run, "changed": changed})


def latest_runs(connection: Connection, recipe: str, limit: int) -> Sequence[AnyRow]:
    query = (
        select(runs.c.id, runs.c.outcome, runs.c.stopped_early, runs.c.started, recipe_runs.c.changed)
        .join(recipe_runs, recipe_runs.c.run == runs.c.id)
        .where(recipe_runs.c.recipe == recipe)
    )
    return connection.execute(query.order_by(runs.c.started.desc()).limit(limit)).all()


def last_result(connection: Connection, recipe: str, parameters: str) -> AnyRow | None:
    return connection.execute(select(recipe_results).filter_by(recipe=recipe, parameters=parameters)).first()


def put_result(connection: Connection, revision: str, row: Mapping[str, Any]) -> None:
    """Stores nothing if the recipe has been edited or deleted since the run began."""
    if connection.scalar(select(recipes.c.revision).where(recipes.c.id == row["recipe"])) == revision:
        _put(connection, recipe_results, row)


def _end_approvals(connection: Connection, recipe: str) -> None:
    of_recipe = approvals.c.reach == "recipe", approvals.c.question[("recipe", "recipe")].as_string() == recipe
    connection.execute(approvals.update().where(*of_recipe).values(reach="once"))


def _put(connection: Connection, table: Table, row: Mapping[str, Any]) -> None:
    statement = upsert(connection, table).values(row)
    connection.execute(statement.on_conflict_do_update(index_elements=table.primary_key.columns, set_=row))
