"""Recipes: their steps, the writes that are approved for them, and their runs."""

from starlette.responses import Response

from browsergate.console.request import ConsoleRequest, page
from browsergate.console.templating import download
from browsergate.errors import NotFound, PolicyDenied
from browsergate.policy.grants import Principal
from browsergate.recipes.recipe import Recipe
from browsergate.recipes.repository import RecipeEntry, Recipes

_PAGE = 200
_RUNS = 50


@page("/recipes")
async def listing(visit: ConsoleRequest) -> Response:
    found, start = await Recipes(visit.repositories).of_tenant(visit.tenant), visit.number("from")
    later = start + _PAGE if start + _PAGE < len(found) else None
    return await visit.render("recipes.html", recipes=found[start : start + _PAGE], later=later)


@page("/recipes/{id}")
async def one(visit: ConsoleRequest) -> Response:
    entry, recipe = await _named(visit)
    runs = await Recipes(visit.repositories).runs(entry, _RUNS + 1)
    return await visit.render(
        "recipe.html",
        entry=entry,
        recipe=recipe if visit.sees_private(entry.owner) else None,
        rules=await Recipes(visit.repositories).approvals(entry),
        runs=runs[:_RUNS],
        more_runs=len(runs) > _RUNS,
        may_delete=_may_delete(visit, entry),
    )


@page("/recipes/{id}/export")
async def export(visit: ConsoleRequest) -> Response:
    entry, recipe = await _named(visit)
    if not visit.sees_private(entry.owner):
        raise PolicyDenied("a recipe holds what its owner typed, so only they and approvers may export it.")
    return download(recipe.to_json(), f"{entry.id}.json", "application/json")


@page("/recipes/{id}/delete", method="POST")
async def delete(visit: ConsoleRequest) -> Response:
    entry, _ = await _named(visit)
    if not _may_delete(visit, entry):
        raise PolicyDenied("only its owner or an admin may delete a recipe.")
    await Recipes(visit.repositories).delete(Principal(entry.owner, tenant=entry.tenant), entry.name, visit.principal)
    return visit.redirect("/recipes")


async def _named(visit: ConsoleRequest) -> tuple[RecipeEntry, Recipe]:
    found = await Recipes(visit.repositories).with_id(visit["id"])
    if found is None or not visit.sees(found[0].tenant):
        raise NotFound("there is no such recipe.")
    return found


def _may_delete(visit: ConsoleRequest, entry: RecipeEntry) -> bool:
    return visit.has("admin") or (entry.owner, entry.tenant) == (visit.principal.name, visit.principal.tenant)


ROUTES = listing, one, export, delete
