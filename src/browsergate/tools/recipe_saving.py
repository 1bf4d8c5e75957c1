"""Makes a recipe of a caller's session or run, and stores it."""

import copy
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from browsergate.browser.session.recording import Recording
from browsergate.config.schema import describe
from browsergate.errors import InvalidInput, NotFound
from browsergate.policy.grants import READING_TOOLS
from browsergate.recipes import authoring
from browsergate.recipes.recipe import Recipe
from browsergate.recipes.repository import Recipes
from browsergate.runs.blocks import Block
from browsergate.runs.run import Run
from browsergate.store import run_history
from browsergate.store.queries import runs
from browsergate.tools.formats import UNTRUSTED
from browsergate.tools.recipe_running import default_host
from browsergate.tools.services import Services


async def save(run: Run, services: Services, name: str, id: str, values: Mapping[str, str]) -> None:
    try:
        recipe = await _from_session_or_run(run, services, name, id, values)
    except ValidationError as error:
        raise InvalidInput(f"{describe(error)}.") from None
    if await Recipes(run.repositories).save(run.principal, recipe, default_host(recipe), run.id):
        run.note("It replaces the recipe of that name, whose approvals have ended.")
    await run.emit(Block("text", f"Saved {recipe.name}.\n{recipe.outline()}"))
    for doubt in authoring.doubts(recipe):
        run.note(doubt)
    if unstored := [each for each, default in recipe.parameters.items() if default is None]:
        run.note(f"A credential is not stored, so each run must give: {', '.join(unstored)}. A secret would do better.")
    if len(recipe.steps) > (allowed := run.permit.budget.steps):
        run.note(f"It has more steps than a call may take ({allowed}). Raise budget.steps in the grant to run it.")
    if recipe.steps:
        run.note(UNTRUSTED)


async def _from_session_or_run(run: Run, services: Services, name: str, id: str, values: Mapping[str, str]) -> Recipe:
    store, session = run.repositories.store, id
    if not id.startswith("s_"):
        past = await store.read(runs.find, run.principal, id) if id.isprintable() else None
        if past is None:
            raise NotFound(f"there is no session or run {id!r}. Give the session, or the run of a reply's _meta.")
        if past.tool in READING_TOOLS:
            if past.outcome != "ok":
                raise InvalidInput(f"run {id} is {past.outcome}, and only one that succeeded can be saved.")
            arguments = await _with_profile_name((await run_history.intent(store, past.id))["arguments"], run, services)
            return authoring.from_call(name, past.tool, arguments, values)
        if past.session is None:
            raise InvalidInput(f"run {id} is a call of {past.tool} with no browser session here, and cannot be saved.")
        session = past.session
    recording = copy.copy(await _recording(run, services, session))
    recording.arguments = await _with_profile_name(recording.arguments, run, services)
    if recording.taken_over:
        run.note("A person took that session over, and what they did is not in the recipe.")
    return authoring.from_recording(name, recording, values)


async def _recording(run: Run, services: Services, session: str) -> Recording:
    found = services.sessions.recording(run.principal, session)
    if not found and session.isprintable():
        found = await Recording.load(run.repositories.store, run.principal, session)
    if not found:
        raise NotFound(f"there is no recording of session {session!r}. One is kept for as long as results are.")
    return found


async def _with_profile_name(arguments: Mapping[str, Any], run: Run, services: Services) -> dict[str, Any]:
    """By its name, a recipe finds the profile again after it has been made anew, or on another machine."""
    named = copy.deepcopy(dict(arguments))
    choice = named.get("sessionOptions", {}).get("profile", {})
    if choice.get("id"):
        profile = await services.vault.profiles.find(run.principal, choice["id"], run.permit)
        if profile.name:
            choice["id"] = profile.name if profile.belongs_to(run.principal) else f"{profile.owner}/{profile.name}"
    return named
