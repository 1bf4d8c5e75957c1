"""`browsergate profiles`."""

import asyncio
import signal
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic import ValidationError

from browsergate.cli.shell import AsJson, local_time, print_json, print_table, remark, say, with_ledger
from browsergate.errors import BackendFailed, InvalidInput, NotFound
from browsergate.hosted import profiles as hosted
from browsergate.hosted.api import Api
from browsergate.policy.config import describe
from browsergate.policy.files import PolicyFiles, read_text
from browsergate.policy.grants import LOCAL, Principal
from browsergate.policy.patterns import SitePattern
from browsergate.policy.urls import Url
from browsergate.runs.ledger import Ledger
from browsergate.tools.profiles import CreateProfile
from browsergate.vault import Profile, State, Terms
from browsergate.vault.importing import parse_state
from browsergate.vault.profiles import Profiles, moment

app = typer.Typer(help="Keep signed-in browser state.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(metavar="NAME", help="The profile's name or id.")]
Owner = Annotated[str, typer.Option(help="The caller whose it is.")]
Tenant = Annotated[str, typer.Option(help="The owner's tenant.")]
Sites = Annotated[list[str] | None, typer.Option("--site", help="A site that it is for. Repeat for more.")]
Tools = Annotated[list[str] | None, typer.Option("--tool", help="A tool that may use it. Default: all.")]


@app.command("list")
def list_(
    owner: Annotated[str | None, typer.Option(help="Only this caller's.")] = None,
    tenant: Annotated[str | None, typer.Option(help="Only this tenant's.")] = None,
    as_json: AsJson = False,
) -> None:
    """List everyone's profiles."""
    everyones = with_ledger(lambda ledger: Profiles(ledger).everyones())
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

    async def read(ledger: Ledger) -> dict[str, Any]:
        profiles = Profiles(ledger)
        profile = await profiles.find(Principal(owner, tenant=tenant), name)
        runs = [asdict(use) | {"started": moment(use.started)} for use in await profiles.uses(profile)]
        return profile.described() | (await profiles.state(profile)).counts() | {"runs": runs}

    facts = with_ledger(read)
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
    terms = _terms(
        name=name, sites=sites, tools=tools, purpose=purpose, environment=environment, expiresInDays=expires_in_days
    )
    profile = with_ledger(lambda ledger: Profiles(ledger).create(Principal(owner, tenant=tenant), terms))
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
    terms = _terms(name=name, sites=sites, tools=tools)

    async def take(ledger: Ledger) -> list[Profile]:
        profiles = Profiles(ledger)
        async with _service() as api:
            if id is None:
                owned = {profile.hosted_id for profile in await profiles.everyones()}
                found = [each for each in await hosted.every(api) if each.id not in owned]
            elif one := await hosted.find(api, id.strip()):
                found = [one]
            else:
                raise NotFound(f"the hosted service has no profile {id[:100]!r} under this key. Check the id.")
        return [await hosted.adopt(profiles, each, Principal(owner, tenant=tenant), terms) for each in found]

    adopted = with_ledger(take)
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

    async def remove(ledger: Ledger) -> None:
        profiles = Profiles(ledger)
        profile = await profiles.find(Principal(owner, tenant=tenant), name)
        if profile.hosted_id and not keep_hosted:
            async with _service() as api:
                await hosted.delete(api, profile.hosted_id)
        await profiles.delete(profile)
        say(f"Deleted {profile}.")

    with_ledger(remove)


@app.command()
def login(
    name: Name,
    url: Annotated[str | None, typer.Argument(metavar="[URL]", help="Where to start.")] = None,
    sites: Sites = None,
    owner: Owner = LOCAL.name,
    tenant: Tenant = LOCAL.tenant,
    as_json: AsJson = False,
) -> None:
    """Sign in yourself, in a browser that nothing drives."""
    from browsergate.browser.chromium import HOW_TO_INSTALL, find_chromium
    from browsergate.browser.login import sign_in

    start, given = Url.parse(url) if url else None, _terms(sites=sites).sites
    target = _Target(Principal(owner, tenant=tenant), name)
    executable = find_chromium(PolicyFiles().current().config.browser)
    if executable is None:
        raise BackendFailed(f"no browser was found. {HOW_TO_INSTALL}")
    # However this is stopped, the browser's folder must go: it holds the sign-in.
    for stop in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
        signal.signal(stop, signal.default_int_handler)
    remark("Sign in, then quit the browser.")
    harvest = asyncio.run(sign_in(executable, start))
    if not harvest.state.entries:
        raise InvalidInput("no site stored anything, so there is no sign-in to keep. Sign in before you quit.")
    new = [site for site in harvest.sites if site not in target.sites]
    target.store(harvest.state, given or _choose(new), replace=True, as_json=as_json)


@app.command("import")
def import_(
    name: Name,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Playwright storage state, or cookies.txt.")],
    sites: Sites = None,
    owner: Owner = LOCAL.name,
    tenant: Tenant = LOCAL.tenant,
    as_json: AsJson = False,
) -> None:
    """Take a sign-in that another program saved."""
    state, added = parse_state(read_text(file), str(file)), _terms(sites=sites).sites
    target = _Target(Principal(owner, tenant=tenant), name)
    if not added and not target.sites:
        # A browser's export may hold every sign-in that its owner has.
        added = state.sites if len({site.host for site in state.sites}) == 1 else _choose(state.sites)
    target.store(state, added, replace=False, as_json=as_json)
    remark(f"{file} still holds the sign-in unencrypted. Delete it if nothing else needs it.")


class _Target:
    """The profile that a sign-in is for, checked before a person spends time on it and created only afterwards."""

    def __init__(self, owner: Principal, name: str) -> None:
        self._owner, self._name = owner, name
        self._profile = with_ledger(self._check)
        self.sites = self._profile.sites if self._profile else ()

    def store(self, state: State, added: tuple[SitePattern, ...], *, replace: bool, as_json: bool) -> None:
        kept = state.within(self.sites + added)
        if not kept.entries:
            found = ", ".join(map(str, state.sites[:10]))
            raise InvalidInput(f"nothing there is for the profile's sites. Name with --site those to keep of: {found}.")

        async def save(ledger: Ledger) -> Profile:
            profiles = Profiles(ledger)
            profile = self._profile or await profiles.create(self._owner, Terms(name=self._name))
            profile = await profiles.add_sites(profile, added)
            earlier = (await profiles.state(profile)).within(kept.sites) if replace else State()
            await profiles.save(profile, earlier, kept, prevail=True)
            return profile

        profile, counts = with_ledger(save), kept.counts()
        if as_json:
            print_json(profile.described() | counts)
        else:
            held = ", ".join(f"{kind}: {count}" for kind, count in counts.items())
            say(f"Saved {profile} for {', '.join(map(str, profile.sites))} ({held}).")

    async def _check(self, ledger: Ledger) -> Profile | None:
        ledger.store.sealer.header()
        try:
            profile = await Profiles(ledger).find(self._owner, self._name)
        except NotFound:
            Terms(name=self._name).check()
            return None
        if profile.expired:
            raise InvalidInput(f"{profile} has expired. Delete it, or choose another name.")
        if profile.hosted_id:
            raise InvalidInput(f"the hosted service keeps the sign-ins of {profile}. Choose another name.")
        await Profiles(ledger).state(profile)
        return profile


def _service() -> aclosing[Api]:
    return aclosing(Api(PolicyFiles().current().config.hosted))


def _terms(**given: object) -> Terms:
    try:
        terms = CreateProfile.model_validate(given).terms()
    except ValidationError as error:
        raise InvalidInput(f"{describe(error, first_index=1)}.") from None
    terms.check()
    return terms


def _choose(sites: Sequence[SitePattern]) -> tuple[SitePattern, ...]:
    numbered = {str(number): site for number, site in enumerate(sites, 1)}
    if not numbered:
        return ()
    remark("Calls with this profile will act as you on the sites that you keep:")
    for number, site in numbered.items():
        remark(f"{number:>4}  {site}")
    while True:
        try:
            answer = typer.prompt("Keep which (numbers, all or none)", default="all", err=True).strip().lower()
        except typer.Abort:
            raise InvalidInput("no sites were chosen, and nothing was saved. Answer, or give --site.") from None
        if answer in ("all", "y", "yes"):
            return tuple(sites)
        if answer in ("none", "n", "no"):
            return ()
        picked = answer.replace(",", " ").split()
        if picked and all(number in numbered for number in picked):
            return tuple(numbered[number] for number in picked)


def _row(profile: Profile) -> tuple[object, ...]:
    owner = profile.owner if profile.tenant == LOCAL.tenant else f"{profile.owner} ({profile.tenant})"
    expires = "expired" if profile.expired else profile.expires and local_time(profile.expires)
    return profile.name, owner, ", ".join(map(str, profile.sites)), expires, profile.id
