"""Stored recipes, each with its runs and its last results. Every change is audited."""

import hashlib
import json
import secrets
import time
from collections.abc import Mapping
from dataclasses import dataclass

from pydantic import TypeAdapter

from browsergate.approvals.approvals import Approval
from browsergate.errors import NotFound
from browsergate.policy.grants import Principal
from browsergate.recipes.changes import RecipeResult
from browsergate.recipes.recipe import Recipe
from browsergate.runs.repositories import Repositories
from browsergate.store import bodies
from browsergate.store.database import AnyRow
from browsergate.store.queries import recipes as queries
from browsergate.store.queries.encrypted_columns import recipe_label, recipe_result_label

_RESULT = TypeAdapter(RecipeResult)


@dataclass(frozen=True)
class RecipeEntry:
    """What is known of a stored recipe without decrypting it."""

    id: str
    owner: str
    tenant: str
    name: str
    revision: str
    tool: str
    host: str | None
    sealed: bool
    updated: float
    last_run: float | None = None

    @classmethod
    def of(cls, row: AnyRow) -> "RecipeEntry":
        return cls(**{name: row._mapping[name] for name in cls.__dataclass_fields__ if name in row._mapping})


@dataclass(frozen=True)
class RecipeRun:
    id: str
    outcome: str
    stopped_early: bool
    started: float
    changed: bool | None


class Recipes:
    def __init__(self, repositories: Repositories) -> None:
        self._audit, self._store, self._approvals = repositories.audit, repositories.store, repositories.approvals

    async def save(self, owner: Principal, recipe: Recipe, host: str | None, run: str | None = None) -> bool:
        """Returns whether it replaced another of that name, whose approvals then end."""
        earlier = await self._store.read(queries.find, owner, recipe.name)
        if earlier and await self._recipe(earlier) == recipe:
            return False
        id, text = earlier.id if earlier else f"rc_{secrets.token_hex(6)}", recipe.to_json().encode()
        row = {"id": id, "owner": owner.name, "tenant": owner.tenant, "name": recipe.name, "tool": recipe.tool}
        row |= {"revision": secrets.token_hex(6), "host": host, "updated": time.time()}
        row |= await bodies.to_columns(self._store, text, recipe_label(id), sealed=recipe.is_private)

        facts = {"recipe": id, "name": recipe.name, "revision": row["revision"], "tool": recipe.tool, "host": host}
        await self._audit.append(
            "recipe", run, _change("edited" if earlier else "saved", owner) | facts, lambda db: queries.put(db, row)
        )
        return earlier is not None

    async def load(self, owner: Principal, name: str) -> tuple[RecipeEntry, Recipe]:
        row = await self._row(owner, name)
        return RecipeEntry.of(row), await self._recipe(row)

    async def with_id(self, id: str) -> tuple[RecipeEntry, Recipe] | None:
        row = await self._store.read(queries.with_id, id)
        return (RecipeEntry.of(row), await self._recipe(row)) if row else None

    async def owned(self, owner: Principal) -> list[tuple[RecipeEntry, Recipe]]:
        return [
            (RecipeEntry.of(row), await self._recipe(row)) for row in await self._store.read(queries.listing, owner)
        ]

    async def of_tenant(self, tenant: str | None) -> list[RecipeEntry]:
        """None stands for every tenant."""
        return [RecipeEntry.of(row) for row in await self._store.read(queries.listing, tenant=tenant)]

    async def delete(self, owner: Principal, name: str, by: Principal) -> None:
        row = await self._row(owner, name)
        facts = {"recipe": row.id, "name": row.name, "by": by.name}
        await self._audit.append(
            "recipe", None, _change("deleted", owner) | facts, lambda db: queries.delete(db, row.id)
        )

    async def approvals(self, entry: RecipeEntry) -> list[Approval]:
        """The writes that are approved for a recipe as it now stands."""
        rules = await self._approvals.lasting(Principal(entry.owner, tenant=entry.tenant))
        for_recipes = (each for each in rules if each.reach == "recipe")
        return [
            each for each in for_recipes if each.question.recipe and each.question.recipe.revision == entry.revision
        ]

    async def log_run(self, entry: RecipeEntry, run: str, changed: bool | None = None) -> None:
        await self._store.write(queries.put_run, entry.id, run, changed)

    async def runs(self, entry: RecipeEntry, limit: int) -> list[RecipeRun]:
        return [RecipeRun(*row) for row in await self._store.read(queries.latest_runs, entry.id, limit)]

    async def swap_result(
        self, entry: RecipeEntry, values: Mapping[str, str], result: RecipeResult, *, sealed: bool
    ) -> tuple[RecipeResult, float] | None:
        """Keeps a result, and returns the one before it for the same values, with its time."""
        key = hashlib.sha256(json.dumps(dict(values), sort_keys=True).encode()).hexdigest()
        label = recipe_result_label(entry.id, key)
        earlier = await self._store.read(queries.last_result, entry.id, key)
        last = (
            (_RESULT.validate_json(await bodies.from_row(self._store, earlier, label)), earlier.created)
            if earlier
            else None
        )
        body = await bodies.to_columns(self._store, _RESULT.dump_json(result), label, sealed=sealed)
        row = {"recipe": entry.id, "parameters": key, "created": time.time(), **body}
        await self._store.write(queries.put_result, entry.revision, row)
        return last

    async def _row(self, owner: Principal, name: str) -> AnyRow:
        row = await self._store.read(queries.find, owner, name.strip()) if name.isprintable() else None
        if row is None:
            names = ", ".join(each.name for each in (await self._store.read(queries.listing, owner))[:20])
            raise NotFound(f"there is no recipe {name[:64]!r}. Saved: {names or 'none'}.")
        return row

    async def _recipe(self, row: AnyRow) -> Recipe:
        return Recipe.parse(await bodies.from_row(self._store, row, recipe_label(row.id)))


def _change(change: str, owner: Principal) -> dict[str, str | None]:
    return {"change": change, "principal": owner.name, "tenant": owner.tenant}
