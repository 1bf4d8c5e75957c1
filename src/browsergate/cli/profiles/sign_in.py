"""The commands `profiles login` and `profiles import`, which put a login into a profile."""

import asyncio
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from browsergate.cli.profiles.options import Name, Owner, Sites, Tenant, parse_terms
from browsergate.cli.terminal import AsJson, print_json, remark, say, with_repositories
from browsergate.config.loading import PolicyFiles, read_text
from browsergate.console.desktop import has_desktop
from browsergate.errors import BackendFailed, InvalidInput, NotFound
from browsergate.policy.grants import LOCAL, Principal
from browsergate.policy.patterns import SitePattern
from browsergate.policy.urls import Url
from browsergate.runs.repositories import Repositories
from browsergate.vault import Profile, ProfileSettings, StorageState
from browsergate.vault.cookie_import import parse_state
from browsergate.vault.credentials import is_new_login
from browsergate.vault.profiles import Profiles

if TYPE_CHECKING:
    from browsergate.browser.headed_login import LoginState

app = typer.Typer()


@app.command()
def login(
    name: Name,
    url: Annotated[str | None, typer.Argument(metavar="[URL]", help="Where to start.")] = None,
    sites: Sites = None,
    console: Annotated[
        bool | None,
        typer.Option("--console/--window", help="Where to sign in. Default: the console only if there is no desktop."),
    ] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Replace the stored sign-in without a check.")] = False,
    owner: Owner = LOCAL.name,
    tenant: Tenant = LOCAL.tenant,
    as_json: AsJson = False,
) -> None:
    """Sign in yourself, in a browser that nothing drives or through the console."""
    from browsergate.browser.chromium import HOW_TO_INSTALL, find_chromium
    from browsergate.browser.headed_login import sign_in

    start, given = Url.parse(url) if url else None, parse_terms(sites=sites).sites
    target = _Target(Principal(owner, tenant=tenant), name)
    executable = find_chromium(PolicyFiles().current().config.browser)
    if executable is None:
        raise BackendFailed(f"no browser was found. {HOW_TO_INSTALL}")
    # However this is stopped, the browser's folder must go: it holds the sign-in.
    for stop in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
        signal.signal(stop, signal.default_int_handler)
    if console or (console is None and not has_desktop()):
        from browsergate.cli.console import sign_in_through_console

        harvest = asyncio.run(sign_in_through_console(start))
    else:
        remark("Sign in, then quit the browser.")
        harvest = asyncio.run(sign_in(executable, start))
    if not harvest.state.entries:
        raise InvalidInput("no site stored anything, so there is no sign-in to keep. Sign in before you leave.")
    if not replace:
        _check_replacement(name, target.stored.within(harvest.state.sites), harvest)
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
    state, added = parse_state(read_text(file), str(file)), parse_terms(sites=sites).sites
    target = _Target(Principal(owner, tenant=tenant), name)
    if not added and not target.sites:
        # A browser's export may hold every sign-in that its owner has.
        added = state.sites if len({site.host for site in state.sites}) == 1 else _choose(state.sites)
    target.store(state, added, replace=False, as_json=as_json)
    remark(f"{file} still holds the sign-in unencrypted. Delete it if nothing else needs it.")


def _check_replacement(name: str, stored: StorageState, login: "LoginState") -> None:
    """Keeps a working sign-in from being replaced by a browser in which nobody signed in."""
    if not stored.entries:
        return
    looks_new = is_new_login(stored, login.initial or StorageState(), login.state)
    # In a window of its own nothing watches the browser, so only the person knows for certain.
    if sys.stdin.isatty() and not (looks_new and login.initial):
        looks_new = typer.confirm(f"Did you sign in? That replaces the sign-in of {name}", default=looks_new, err=True)
    if not looks_new:
        raise InvalidInput(
            f"it does not look as if you signed in, so {name} keeps its sign-in and nothing was saved. "
            "If you did, run this again with --replace."
        )


class _Target:
    """The profile that a sign-in is for. It is checked before the person signs in, and created only afterwards."""

    def __init__(self, owner: Principal, name: str) -> None:
        self._owner, self._name = owner, name
        self.stored = StorageState()
        self._profile = with_repositories(self._check)
        self.sites = self._profile.sites if self._profile else ()

    def store(self, state: StorageState, added: tuple[SitePattern, ...], *, replace: bool, as_json: bool) -> None:
        kept = state.within(self.sites + added)
        if not kept.entries:
            found = ", ".join(map(str, state.sites[:10]))
            raise InvalidInput(f"nothing there is for the profile's sites. Name with --site those to keep of: {found}.")

        async def save(repositories: Repositories) -> Profile:
            profiles = Profiles(repositories)
            profile = self._profile or await profiles.create(self._owner, ProfileSettings(name=self._name))
            profile = await profiles.add_sites(profile, added)
            earlier = (await profiles.state(profile)).within(kept.sites) if replace else StorageState()
            await profiles.save(profile, earlier, kept, prevail=True)
            return profile

        profile, counts = with_repositories(save), kept.counts()
        if as_json:
            print_json(profile.described() | counts)
        else:
            held = ", ".join(f"{kind}: {count}" for kind, count in counts.items())
            say(f"Saved {profile} for {', '.join(map(str, profile.sites))} ({held}).")

    async def _check(self, repositories: Repositories) -> Profile | None:
        repositories.store.cipher.header()
        try:
            profile = await Profiles(repositories).find(self._owner, self._name)
        except NotFound:
            ProfileSettings(name=self._name).check()
            return None
        if profile.expired:
            raise InvalidInput(f"{profile} has expired. Delete it, or choose another name.")
        if profile.hosted_id:
            raise InvalidInput(f"the hosted service keeps the sign-ins of {profile}. Choose another name.")
        self.stored = await Profiles(repositories).state(profile)
        return profile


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
