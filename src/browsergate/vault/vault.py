"""Gives calls access to profiles, for the life of a scope, and to secrets, at the moment that they are typed."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from browsergate.errors import InvalidInput
from browsergate.policy.grants import Principal
from browsergate.policy.urls import Site
from browsergate.runs.repositories import Repositories
from browsergate.runs.run import Run
from browsergate.scope.scope import Scope
from browsergate.vault.attached_profile import Attachment
from browsergate.vault.profiles import Profile, Profiles
from browsergate.vault.secrets import Secrets


class Vault:
    def __init__(self, repositories: Repositories) -> None:
        self.profiles = Profiles(repositories)
        self.secrets = Secrets(repositories)
        self._attached: dict[Scope, Attachment] = {}

    @asynccontextmanager
    async def attach(self, run: Run, reference: str, site: Site | None, *, persist: bool) -> AsyncIterator[Profile]:
        """Signs the run's scope in, and saves what it changed however the block ends. Any task may end it."""
        scope = run.scope
        if scope in self._attached:
            raise InvalidInput(f"this call carries {self._attached[scope].profile} already. Use one profile a call.")
        profile = await self.profiles.find(run.principal, reference, run.permit)
        attachment = Attachment(self.profiles, profile, run, persist)
        await attachment.load(site)
        self._attached[scope] = attachment
        try:
            yield attachment.profile
        finally:
            del self._attached[scope]
            # A site that has rotated its cookie accepts only the new one, so a cancelled call must save too.
            await asyncio.shield(attachment.save())

    def attached(self, scope: Scope) -> Profile | None:
        return self._attached[scope].profile if scope in self._attached else None

    async def checkpoint(self, scope: Scope) -> None:
        """Saves the scope's changes so far. If its profile has expired or been deleted, confines it to no site."""
        if attachment := self._attached.get(scope):
            await attachment.save()

    async def widen(self, run: Run, site: Site) -> None:
        """Adds a site to the attached profile, if there is one. For any but its first, a person must approve."""
        if attachment := self._attached.get(run.scope):
            await attachment.widen(run, site)

    async def fill(self, run: Run, text: str, frame_url: str) -> str:
        """Replaces `{{secret:NAME}}` and `{{totp:NAME}}` for the frame that is about to receive the keys."""
        return await self.secrets.fill(run, text, frame_url)

    async def placeholders(self, principal: Principal) -> list[str]:
        return [secret.placeholder for secret in await self.secrets.owned(principal)]
