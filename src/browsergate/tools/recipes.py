"""The save_recipe and run_recipe tools."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any

from pydantic import ConfigDict, Field, PrivateAttr, StringConstraints, WithJsonSchema, field_validator

from browsergate.policy.grants import DRIVING_TOOLS, READING_TOOLS, Principal
from browsergate.policy.urls import Url
from browsergate.scope.redaction import masked
from browsergate.tools.tool import Arguments, Paged, Tool

if TYPE_CHECKING:
    from browsergate.runs.repositories import Repositories
    from browsergate.runs.run import Run
    from browsergate.tools.recipe_running import RecipeCall
    from browsergate.tools.services import Services

_Values = Annotated[dict[str, str], WithJsonSchema({"type": "object"})]
_Word = Annotated[str, StringConstraints(strip_whitespace=True, max_length=64), WithJsonSchema({"type": "string"})]


class _WithParameters(Arguments):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    parameters: _Values = Field({}, max_length=50)

    @field_validator("parameters")
    @classmethod
    def _strip_names(cls, given: dict[str, str]) -> dict[str, str]:
        return {name.strip(): value for name, value in given.items()}

    def for_audit(self) -> dict[str, Any]:
        """A value is text to be typed, which the audit log never holds."""
        hidden = {name: masked(value) for name, value in self.parameters.items()}
        return super().for_audit() | ({"parameters": hidden} if hidden else {})


class SaveRecipe(_WithParameters):
    parameters: _Values = Field({}, max_length=50, description='Values used that may differ later: {"port":"Kiel"}')
    name: _Word
    id: _Word = Field(description="Session or run")


class RunRecipe(_WithParameters, Paged):
    name: _Word = ""
    _call: RecipeCall | None = PrivateAttr(None)

    async def resolve(self, principal: Principal, repositories: Repositories) -> None:
        if self.name:
            from browsergate.tools.recipe_running import RecipeCall

            self._call = await RecipeCall.load(repositories, principal, self.name, self.parameters)

    @property
    def call(self) -> RecipeCall | None:
        """The recipe that was named, once `resolve` has loaded it."""
        return self._call

    def acts_as(self) -> str | None:
        return self._call.recipe.tool if self._call else None

    def first_url(self) -> Url | None:
        return self._call.arguments.first_url() if self._call else None

    def addresses(self) -> list[str]:
        return self._call.arguments.addresses() if self._call else []


async def save_recipe(arguments: SaveRecipe, run: Run, services: Services) -> None:
    from browsergate.tools import recipe_saving

    await recipe_saving.save(run, services, arguments.name, arguments.id, arguments.parameters)


async def run_recipe(arguments: RunRecipe, run: Run, services: Services) -> None:
    from browsergate.tools.recipe_running import list_recipes

    await (arguments.call.perform(run, services) if arguments.call else list_recipes(run))


SAVE_RECIPE = Tool(
    "save_recipe",
    "Save what a session, agent, scrape or extraction did, to repeat it with run_recipe.",
    SaveRecipe,
    save_recipe,
    follows=(*DRIVING_TOOLS, *READING_TOOLS),
)
RUN_RECIPE = Tool(
    "run_recipe",
    "Repeat a saved task with no model. Returns what it read, and what changed since its last run. "
    "With no name, lists recipes.",
    RunRecipe,
    run_recipe,
    destructive=True,
    follows=(*DRIVING_TOOLS, *READING_TOOLS),
)
