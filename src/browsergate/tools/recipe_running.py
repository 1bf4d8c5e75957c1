"""Runs a stored recipe as a call of the tool that it recorded, and compares the result with the last one."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from typing import Self

from pydantic import ValidationError

from browsergate.approvals.questions import one_line
from browsergate.approvals.recipe_rules import RunningRecipe
from browsergate.config.schema import LoadedPolicy, describe
from browsergate.errors import ActionFailed, BudgetExceeded, InvalidInput, NeedsInteraction
from browsergate.policy.grants import Principal
from browsergate.recipes.changes import RecipeResult, compare
from browsergate.recipes.recipe import Recipe, filled
from browsergate.recipes.repository import RecipeEntry, Recipes
from browsergate.runs.blocks import Block
from browsergate.runs.repositories import Repositories
from browsergate.runs.run import Run
from browsergate.tools import browse
from browsergate.tools.catalog import TOOLS
from browsergate.tools.formats import UNTRUSTED
from browsergate.tools.services import Services
from browsergate.tools.tool import Arguments

_CHANGES_IN_NOTES = 20
_CHANGES_IN_META = 200


@dataclass(frozen=True)
class RecipeCall:
    """A recipe with the values for one run."""

    entry: RecipeEntry
    recipe: Recipe
    values: dict[str, str]
    # Those of the recorded tool, or of browser_open.
    arguments: Arguments

    @classmethod
    async def load(cls, repositories: Repositories, owner: Principal, name: str, given: Mapping[str, str]) -> Self:
        entry, recipe = await Recipes(repositories).load(owner, name)
        values = recipe.values(given)
        return cls(entry, recipe, values, _arguments(recipe, values))

    async def perform(self, run: Run, services: Services) -> None:
        recipes = Recipes(run.repositories)
        await recipes.log_run(self.entry, run.id)
        run.record("recipe", recipe=self.entry.id, name=self.entry.name, revision=self.entry.revision)
        run.trail.meta["recipe"] = self.entry.name
        for name, default in self.recipe.parameters.items():
            if default is None:
                run.scope.redactor.add(self.values[name])
        blocks = await (self._drive if self.recipe.drives else self._read)(run, services)
        result = RecipeResult.of([*blocks, *_saved_files(run)])
        if self.recipe.drives and result == RecipeResult():
            return
        # A credential that is renewed must not start the comparison afresh.
        key = {name: value for name, value in self.values.items() if self.recipe.parameters[name] is not None}
        last = await recipes.swap_result(self.entry, key, result, sealed=run.scope.signed_in)
        if last is None:
            run.note("No earlier run with these parameters to compare.")
        else:
            await recipes.log_run(self.entry, run.id, _report_changes(run, *last, result))

    async def _read(self, run: Run, services: Services) -> list[Block]:
        run.policy = _without_model(run.policy)
        run.trail.emitted = []
        await TOOLS[self.recipe.tool].handler(self.arguments, run, services)
        # The reply for a saved file names a new path each time.
        return [] if "saved" in run.trail.meta else run.trail.emitted

    async def _drive(self, run: Run, services: Services) -> list[Block]:
        from browsergate.recipes.replay import Replay

        assert isinstance(self.arguments, browse.Open)
        # Better not to begin than to stop half way through a form.
        if len(self.recipe.steps) > run.permit.budget.steps:
            raise BudgetExceeded(run.spend.exceeded("budget.steps", run.permit.budget.steps))
        running = run.trail.recipe = RunningRecipe(self.entry.id, self.entry.name, self.entry.revision, self.values)
        session = await browse.start_session(self.arguments, run, services)
        replay, handed_over = Replay(run, session, self.recipe, running), False
        try:
            await replay.perform()
            await session.finish(run)
        except NeedsInteraction:
            # A person has taken the session over.
            handed_over = True
            raise
        except ActionFailed:
            handed_over = not session.closed and run.policy.allows(run.principal, browse.BROWSER_OPEN.name)
            if not session.closed:
                with suppress(ActionFailed):
                    await run.emit(Block("text", await session.driver.snapshot()))
            raise
        finally:
            if handed_over:
                # What happens next in the session is not the recipe's doing.
                run.trail.recipe = None
                run.note(f"Session: {session.id}. Finish with browser_act; save_recipe then mends the recipe.")
            else:
                await session.close()
                run.trail.cleanup["session"] = "closed"
            run.note(UNTRUSTED)
        run.note("Done.")
        return replay.results


async def list_recipes(run: Run) -> None:
    listed = [
        {"name": entry.name, "tool": entry.tool, "site": entry.host, "parameters": recipe.parameters}
        for entry, recipe in await Recipes(run.repositories).owned(run.principal)
    ]
    await run.emit(Block.json({"recipes": listed}, pretty=False))


def default_host(recipe: Recipe) -> str | None:
    """The host that a recipe starts at with its default values. Raises if its arguments do not suit its tool."""
    values = {name: default or name for name, default in recipe.parameters.items()}
    url = _arguments(recipe, values).first_url()
    return url.site.host if url else None


def _arguments(recipe: Recipe, values: Mapping[str, str]) -> Arguments:
    model: type[Arguments] = browse.Open if recipe.drives else TOOLS[recipe.tool].arguments
    given = filled(recipe.arguments, values)
    if given.get("escalateTo") == "agent":
        given["escalateTo"] = "render"
    try:
        return model.model_validate(given)
    except ValidationError as error:
        raise InvalidInput(f"the arguments of the recipe {recipe.name} are wrong: {describe(error)}.") from None


def _without_model(policy: LoadedPolicy) -> LoadedPolicy:
    model = policy.config.model.model_copy(update={"extract": False})
    return replace(policy, config=policy.config.model_copy(update={"model": model}))


def _saved_files(run: Run) -> list[Block]:
    """A file counts as changed if its size or hash has."""
    facts = {"download": "file", "saved": "content"}
    return [Block("text", f"file: {e[facts[e['event']]]}") for e in run.trail.events if e["event"] in facts]


def _report_changes(run: Run, last: RecipeResult, then: float, result: RecipeResult) -> bool:
    changes = compare(last, result)
    since = f"since the last run, at {datetime.fromtimestamp(then, UTC):%Y-%m-%d %H:%M} UTC"
    run.trail.meta |= {"changed": bool(changes), "changes": [asdict(each) for each in changes[:_CHANGES_IN_META]]}
    if not changes:
        run.note(f"Nothing changed {since}.")
        return False
    lines = [one_line(str(each)) for each in changes[:_CHANGES_IN_NOTES]]
    if len(changes) > _CHANGES_IN_NOTES:
        run.trail.meta["changeCount"] = len(changes)
        lines.append(f"and {len(changes) - _CHANGES_IN_NOTES:,} more")
    run.note("\n".join([f"Changed {since}:", *lines]))
    return True
