"""Loads a profile into a scope, and saves what the scope changed."""

import asyncio

from browsergate.approvals.questions import Question
from browsergate.errors import NotFound, PolicyDenied
from browsergate.policy.patterns import SitePattern, any_matches
from browsergate.policy.urls import Site
from browsergate.runs.run import Run
from browsergate.vault.credentials import credentials
from browsergate.vault.profiles import Profile, Profiles, moment
from browsergate.vault.storage_state import StorageState


class Attachment:
    def __init__(self, profiles: Profiles, profile: Profile, run: Run, persist: bool) -> None:
        self.profile = profile
        self._profiles, self._run, self._scope = profiles, run, run.scope
        # A hosted profile's state goes back to the service. A copy here would only go stale.
        self._persist = persist and not profile.hosted_id
        # The scope's state when it was last loaded or saved: only what differs from it is this scope's doing.
        self._saved = StorageState()
        self._learnt = StorageState()
        self._saving, self._widening = asyncio.Lock(), asyncio.Lock()

    async def load(self, site: Site | None) -> None:
        profile, run = self.profile, self._run
        if profile.expired:
            raise PolicyDenied(f"{profile} expired at {moment(profile.expires)}. Create a new one and sign in again.")
        if not profile.allows(run.permit.tool):
            raise PolicyDenied(f"{profile} is only for {', '.join(profile.tools)}. Use one of those, or no profile.")
        if site:
            await self.widen(run, site)
        state = (await self._profiles.state(profile)).within(self.profile.sites)
        await self._profiles.log_use(profile, run, site)
        self._confine()
        self._scope.cookies.replace(state.cookies)
        self._scope.storage = state.origins
        self._saved = self._observe()
        # A page may show the very cookie that came with it.
        self._scope.on_emit = self._observe
        run.record("profile", profile=profile.id, persist=self._persist)

    async def widen(self, run: Run, site: Site) -> None:
        async with self._widening:
            if any_matches(self.profile.sites, site):
                return
            # Nobody is asked about a site that would be refused whatever they said.
            run.permit.judge(site).enforce()
            for credential, sites in self._scope.confinements.items():
                if credential != str(self.profile) and not any_matches(sites, site):
                    raise PolicyDenied(f"this call carries {credential}, which is not for {site}. Open it in another.")
            self.profile = await self._with(site, run)
            self._confine()

    async def save(self) -> None:
        async with self._saving:
            state = self._observe()
            latest = await self._profiles.refreshed(self.profile)
            if latest is None or latest.expired:
                self._revoke()
            elif self._persist and state != self._saved:
                # Only a call that acts can have signed in. What a read was handed meanwhile is a visitor's cookie.
                acted = self._run.tool == "browser_open" or self._run.trail.rung in ("browser", "agent")
                try:
                    await self._profiles.save(self.profile, self._saved, state, prevail=acted, by=self._run)
                except NotFound:
                    self._revoke()
                self._saved = state

    async def _with(self, site: Site, run: Run) -> Profile:
        profile = await self._profiles.refreshed(self.profile) or self.profile
        if any_matches(profile.sites, site):
            return profile
        if not profile.belongs_to(run.principal):
            raise PolicyDenied(f"{profile} is not for {site}, and only {profile.owner} can add a site to it.")
        added = (pattern_for(site),)
        if not profile.sites:
            profile = await self._profiles.add_sites(profile, added, by=run, only_first=True)
            if any_matches(profile.sites, site):
                return profile
        question = Question(
            f"Adding {site} to {profile}",
            fields=(("its sites now", ", ".join(map(str, profile.sites))),),
            caveats=("From then on, what is read while signed in can be sent to that site.",),
        )
        await run.confirm(question)
        return await self._profiles.add_sites(profile, added, by=run)

    def _observe(self) -> StorageState:
        """Returns the scope's state on the profile's sites, after adding its credentials to the redactor."""
        state = StorageState.of(self._scope.cookies.export(), self._scope.storage).within(self.profile.sites)
        new = {key: entry for key, entry in state.entries.items() if self._learnt.entries.get(key) != entry}
        for value in credentials(StorageState(new)):
            self._scope.redactor.add(value)
        self._learnt = state
        return state

    def _confine(self) -> None:
        self._scope.confine(str(self.profile), self.profile.sites)

    def _revoke(self) -> None:
        self._scope.confine(f"{self.profile}, which has expired or been deleted", ())


def pattern_for(site: Site) -> SitePattern:
    """Builds a pattern without parsing, because a host with `*` in its name must not become a wildcard."""
    if "*" in site.host:
        raise PolicyDenied(f"{site} is not a host name. Check the address.")
    return SitePattern(site.host, port=None if str(site) == site.host else site.port)
