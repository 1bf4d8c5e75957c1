"""The `browsergate recipes` commands."""

import sys
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Any

import typer

from browsergate.approvals.questions import one_line
from browsergate.cli.profiles.options import Owner, Tenant
from browsergate.cli.terminal import AsJson, local_time, print_json, print_table, say, with_repositories
from browsergate.errors import InvalidInput, NotFound
from browsergate.policy.grants import LOCAL, Principal
from browsergate.recipes.recipe import MAX_FILE_BYTES, Recipe
from browsergate.recipes.repository import Recipes
from browsergate.runs.repositories import Repositories

app = typer.Typer(help="Run saved tasks again, with no model.", no_args_is_help=True)

# Apart from the statuses of errors, which are 1 to 8.
CHANGED_STATUS = 10
_RUNS_SHOWN = 10


@app.command("list")
def list_recipes(owner: Owner = LOCAL.name, tenant: Tenant = LOCAL.tenant, json: AsJson = False) -> None:
    """List the recipes."""
    found = with_repositories(lambda repositories: Recipes(repositories).owned(Principal(owner, tenant=tenant)))
    if json:
        print_json([asdict(entry) | {"parameters": recipe.parameters} for entry, recipe in found])
    elif found:
        rows = [
            (entry.name, entry.tool, entry.host, ", ".join(recipe.parameters), _when(entry.last_run))
            for entry, recipe in found
        ]
        print_table(("Recipe", "Tool", "Site", "Parameters", "Last run"), rows)
    else:
        say("No recipes. A model saves one with save_recipe.")


@app.command()
def show(name: str, owner: Owner = LOCAL.name, tenant: Tenant = LOCAL.tenant, json: AsJson = False) -> None:
    """Show a recipe's steps, the writes that are approved for it, and its latest runs."""

    async def gather(repositories: Repositories) -> tuple[Recipe, list[dict[str, Any]], list[dict[str, Any]]]:
        recipes = Recipes(repositories)
        entry, recipe = await recipes.load(Principal(owner, tenant=tenant), name)
        rules = await recipes.approvals(entry)
        approved = [{"id": each.id, "covers": each.extent, "by": each.decided_by} for each in rules]
        return recipe, approved, [asdict(each) for each in await recipes.runs(entry, _RUNS_SHOWN)]

    recipe, approved, runs = with_repositories(gather)
    if json:
        print_json(recipe.model_dump(mode="json", exclude_defaults=True) | {"approvals": approved, "runs": runs})
        return
    say(f"{recipe.name}\n{recipe.outline()}\n")
    if approved:
        print_table(("Approval", "Covers", "By"), [(a["id"], one_line(a["covers"]), a["by"]) for a in approved])
    if runs:
        changed = {True: "changed", False: "the same", None: ""}
        rows = [(each["id"], _when(each["started"]), each["outcome"], changed[each["changed"]]) for each in runs]
        print_table(("Run", "Started", "Outcome", "Result"), rows)


@app.command()
def run(
    name: str,
    values: Annotated[list[str] | None, typer.Argument(metavar="[NAME=VALUE]...", help="Parameters.")] = None,
    json: AsJson = False,
) -> None:
    """Run a recipe. The exit status is 10 if its result differs from the last run's."""
    from browsergate.cli.tool_commands import call
    from browsergate.cli.tool_output import as_json, exit_status
    from browsergate.cli.tool_output import show as show_reply

    reply = call("run_recipe", {"name": name, "parameters": dict(map(_pair, values or []))})
    # A session that was handed over has ended with this process.
    reply = replace(reply, notes=tuple(note for note in reply.notes if not note.startswith("Session: ")))
    if json:
        print_json(as_json(reply) | {"changed": reply.meta.get("changed"), "changes": reply.meta.get("changes", [])})
    else:
        show_reply(reply)
    raise typer.Exit(CHANGED_STATUS if reply.meta.get("changed") else exit_status(reply))


@app.command()
def delete(name: str, owner: Owner = LOCAL.name, tenant: Tenant = LOCAL.tenant) -> None:
    """Delete a recipe, and end the approvals that were given for it."""
    with_repositories(lambda repositories: Recipes(repositories).delete(Principal(owner, tenant=tenant), name, LOCAL))
    say(f"Deleted {name}.")


@app.command()
def export(name: str, owner: Owner = LOCAL.name, tenant: Tenant = LOCAL.tenant) -> None:
    """Print a recipe as JSON. It holds no secret, sign-in or approval."""
    _, recipe = with_repositories(
        lambda repositories: Recipes(repositories).load(Principal(owner, tenant=tenant), name)
    )
    sys.stdout.buffer.write(f"{recipe.to_json()}\n".encode())


@app.command("import")
def import_recipe(
    file: Annotated[Path, typer.Argument(help="An exported recipe; - is standard input.")],
    name: Annotated[str | None, typer.Option(help="Save it under this name instead of its own.")] = None,
    owner: Owner = LOCAL.name,
    tenant: Tenant = LOCAL.tenant,
) -> None:
    """Save a recipe from a file. It replaces one of the same name, whose approvals then end."""
    from browsergate.tools.recipe_running import default_host

    recipe = Recipe.parse(_read(file), name)
    host, principal = default_host(recipe), Principal(owner, tenant=tenant)
    replaced = with_repositories(lambda repositories: Recipes(repositories).save(principal, recipe, host))
    say(f"Imported {recipe.name}.{' It replaces the earlier one, whose approvals have ended.' if replaced else ''}")


def _read(file: Path) -> bytes:
    if str(file) == "-":
        return sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
    try:
        with file.open("rb") as opened:
            return opened.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise NotFound(f"cannot read {file}: {error.strerror}.") from None


def _pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise InvalidInput(f"{text[:40]!r} is not a parameter. Write it as NAME=VALUE, such as port=Kiel.")
    return name, value


def _when(seconds: float | None) -> str:
    return local_time(seconds) if seconds else "never"
