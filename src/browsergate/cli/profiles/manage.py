"""The commands that list, show, create, adopt and delete profiles."""

from contextlib import aclosing
from dataclasses import asdict
from typing import Annotated, Any

import typer

from browsergate.backends.hyperbrowser import profiles as hosted
from browsergate.backends.hyperbrowser.api import HyperbrowserApi
from browsergate.cli.profiles.options import Name, Owner, Sites, Tenant, Tools, parse_terms
from browsergate.cli.terminal import AsJson, local_time, print_json, print_table, remark, say, with_repositories
from browsergate.config.loading import PolicyFiles
from browsergate.errors import InvalidInput, NotFound
from browsergate.policy.grants import LOCAL, Principal
from browsergate.runs.repositories import Repositories
from browsergate.vault import Profile
from browsergate.vault.profiles import Profiles, moment

app = typer.Typer()


@app.command("list")
def list_(
    owner: Annotated[str | None, typer.Option(help="Only this caller's.")] = None,
    tenant: Annotated[str | None, typer.Option(help="Only this tenant's.")] = None,
    as_json: AsJson = False,
) -> None:
    """List everyone's profiles."""
    everyones = with_repositories(lambda repositories: Profiles(repositories).everyones())
    profiles = [each for each in everyones if owner in (None, each.owner) and tenant in (None, each.tenant)]
    if as_json:
        print_json([profile.described() for profile in profiles])
    elif profiles:
        print_table(("name", "owner", "sites", "expires", "id"), map(_row, profiles))
    else:
        remark("No profiles. To make one: browsergate profiles login NAME URL")


@app.command()
def show(name: Name, owner: Owner = LOCAL.name, tenant: Tenant = LOCAL.tenant, as_json: AsJson = False) -> None:
    """Show a profile's terms, how much it holds, and its latest runs."""

    async def read(repositories: Repositories) -> dict[str, Any]:
        profiles = Profiles(repositories)
        profile = await profiles.find(Principal(owner, tenant=tenant), name)
        runs = [asdict(use) | {"started": moment(use.started)} for use in await profiles.uses(profile)]
        return profile.described() | (await profiles.state(profile)).counts() | {"runs": runs}

    facts = with_repositories(read)
    if as_json:
        print_json(facts)
        return
    runs = facts.pop("runs")
    for label, value in facts.items():
        if value not in (None, []):
            say(f"{label:<14}{', '.join(value) if isinstance(value, list) else value}")
    if runs:
        print_table(list(runs[0]), [list(run.values()) for run in runs])


@app.command()
def create(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]")] = None,
    sites: Sites = None,
    tools: Tools = None,
    purpose: Annotated[str | None, typer.Option(help="What it is for.")] = None,
    environment: Annotated[str | None, typer.Option(help="Such as staging or production.")] = None,
    expires_in_days: Annotated[float | None, typer.Option(help="Default: never.")] = None,
    owner: Owner = LOCAL.name,
    tenant: Tenant = LOCAL.tenant,
    as_json: AsJson = False,
) -> None:
    """Create an empty profile, and print its id."""
    terms = parse_terms(
        name=name, sites=sites, tools=tools, purpose=purpose, environment=environment, expiresInDays=expires_in_days
    )
    profile = with_repositories(
        lambda repositories: Profiles(repositories).create(Principal(owner, tenant=tenant), terms)
    )
    if as_json:
        print_json(profile.described())
    else:
        say(profile.id)


@app.command()
def adopt(
    id: Annotated[str | None, typer.Argument(metavar="[ID]", help="Its id at the hosted service.")] = None,
    every: Annotated[bool, typer.Option("--all", help="Every one that has no owner here yet.")] = False,
    name: Annotated[str | None, typer.Option(help="Default: its name at the service.")] = None,
    sites: Sites = None,
    tools: Tools = None,
    owner: Owner = LOCAL.name,
    tenant: Tenant = LOCAL.tenant,
    as_json: AsJson = False,
) -> None:
    """Give an owner to a profile that the hosted service keeps."""
    if every == (id is not None) or (every and name):
        raise InvalidInput("give one hosted profile's id, or --all with no --name.")
    terms = parse_terms(name=name, sites=sites, tools=tools)

    async def take(repositories: Repositories) -> list[Profile]:
        profiles = Profiles(repositories)
        async with _service() as api:
            if id is None:
                owned = {profile.hosted_id for profile in await profiles.everyones()}
                found = [each for each in await hosted.every(api) if each.id not in owned]
            elif one := await hosted.find(api, id.strip()):
                found = [one]
            else:
                raise NotFound(f"the hosted service has no profile {id[:100]!r} under this key. Check the id.")
        return [await hosted.adopt(profiles, each, Principal(owner, tenant=tenant), terms) for each in found]

    adopted = with_repositories(take)
    if as_json:
        print_json([profile.described() for profile in adopted])
        return
    for profile in adopted:
        say(f"Adopted {profile.hosted_id} as {profile} of {profile.owner}.")
    if not adopted:
        remark("The hosted service has no profile that is without an owner here.")


@app.command()
def delete(
    name: Name,
    owner: Owner = LOCAL.name,
    tenant: Tenant = LOCAL.tenant,
    keep_hosted: Annotated[bool, typer.Option("--keep-hosted", help="Leave an adopted one at the service.")] = False,
) -> None:
    """Delete a profile and its sign-ins."""

    async def remove(repositories: Repositories) -> None:
        profiles = Profiles(repositories)
        profile = await profiles.find(Principal(owner, tenant=tenant), name)
        if profile.hosted_id and not keep_hosted:
            async with _service() as api:
                await hosted.delete(api, profile.hosted_id)
        await profiles.delete(profile)
        say(f"Deleted {profile}.")

    with_repositories(remove)


def _service() -> aclosing[HyperbrowserApi]:
    return aclosing(HyperbrowserApi(PolicyFiles().current().config.hosted))


def _row(profile: Profile) -> tuple[object, ...]:
    owner = profile.owner if profile.tenant == LOCAL.tenant else f"{profile.owner} ({profile.tenant})"
    expires = "expired" if profile.expired else profile.expires and local_time(profile.expires)
    return profile.name, owner, ", ".join(map(str, profile.sites)), expires, profile.id
