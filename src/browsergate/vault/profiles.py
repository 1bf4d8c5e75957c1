"""Stores browser profiles: their settings, their encrypted state and the log of their uses."""

import asyncio
import re
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from typing import Any

from browsergate.errors import InvalidInput, NotFound
from browsergate.policy.grants import LOCAL, Principal
from browsergate.policy.patterns import SitePattern
from browsergate.policy.permit import Permit
from browsergate.policy.urls import Site
from browsergate.runs.repositories import Repositories
from browsergate.runs.run import Run
from browsergate.scope.redaction import Redactor
from browsergate.store.database import AnyRow, Connection
from browsergate.store.queries import profiles as queries
from browsergate.store.queries.encrypted_columns import profile_label
from browsergate.vault.storage_state import StorageState

_ID = re.compile(r"[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}")


@dataclass(frozen=True, kw_only=True)
class ProfileSettings:
    """The settings that are chosen when a profile is created."""

    name: str | None = None
    purpose: str | None = None
    environment: str | None = None
    sites: tuple[SitePattern, ...] = ()
    tools: tuple[str, ...] = ("*",)
    expires: float | None = None

    def check(self) -> None:
        name = self.name
        if name is not None and (not re.fullmatch(r"\w[\w .@+-]{0,63}(?<! )", name) or _ID.fullmatch(name)):
            raise InvalidInput("a profile's name is up to 64 letters, digits, spaces and . @ + - _, and is not an id.")
        if any(text and (len(text) > 300 or not text.isprintable()) for text in (self.purpose, self.environment)):
            raise InvalidInput("a profile's purpose and environment are each one line of up to 300 characters.")
        if any(site.host == "*" for site in self.sites):
            raise InvalidInput("a profile cannot be for every site. Name its sites, or give none to bind it on use.")
        if self.expired:
            raise InvalidInput(f"the expiry, {moment(self.expires)}, has passed. Give a later one.")

    @property
    def expired(self) -> bool:
        return self.expires is not None and self.expires <= time.time()

    def allows(self, tool: str) -> bool:
        return any(fnmatchcase(tool, pattern) for pattern in self.tools)


@dataclass(frozen=True, kw_only=True)
class Profile(ProfileSettings):
    id: str
    owner: str
    tenant: str
    created: float
    updated: float
    hosted_id: str | None = None

    def __str__(self) -> str:
        return f"profile {self.name or self.id}"

    def belongs_to(self, principal: Principal) -> bool:
        return (self.owner, self.tenant) == (principal.name, principal.tenant)

    def described(self) -> dict[str, Any]:
        """Returns the profile as JSON, with Hyperbrowser's fields first."""
        return {
            "id": self.id,
            "name": self.name,
            "teamId": self.tenant,
            "createdAt": moment(self.created),
            "updatedAt": moment(self.updated),
            "owner": self.owner,
            "purpose": self.purpose,
            "environment": self.environment,
            "sites": [str(site) for site in self.sites],
            "tools": list(self.tools),
            "expiresAt": moment(self.expires),
        } | ({"hostedId": self.hosted_id} if self.hosted_id else {})


@dataclass(frozen=True)
class ProfileUse:
    run: str
    owner: str
    tool: str
    site: str | None
    started: float


class Profiles:
    """The stored profiles. In each method, `by` is the run that makes the change, or None for the command line."""

    def __init__(self, repositories: Repositories) -> None:
        self._audit, self._store = repositories.audit, repositories.store

    async def create(
        self, owner: Principal, terms: ProfileSettings, *, by: Run | None = None, hosted_id: str | None = None
    ) -> Profile:
        await self.check_new(owner, terms)
        now, id = time.time(), str(uuid.uuid4())
        profile = Profile(
            **vars(terms), id=id, owner=owner.name, tenant=owner.tenant, created=now, updated=now, hosted_id=hosted_id
        )
        row = vars(profile) | {"sites": [str(site) for site in terms.sites]}

        def insert(connection: Connection) -> None:
            if not queries.insert(connection, row):
                raise _taken(terms.name or hosted_id)

        await self._change("created", profile, by, insert, terms=profile.described())
        return profile

    async def check_new(self, owner: Principal, terms: ProfileSettings) -> None:
        terms.check()
        if terms.name and await self._matching(tenant=owner.tenant, owner=owner.name, name=terms.name):
            raise _taken(terms.name)

    async def visible(self, principal: Principal, permit: Permit | None = None) -> list[Profile]:
        """Lists a principal's own profiles and those that the permit shares, the newest first."""
        return await self._usable(principal, permit)

    async def everyones(self) -> list[Profile]:
        return await self._matching()

    async def find(self, principal: Principal, reference: str, permit: Permit | None = None) -> Profile:
        """Finds a profile by id, name or `owner/name`. One that the principal may not use is reported as not found."""
        reference = reference.strip()
        found = await self._usable(principal, permit, reference) if reference.isprintable() else []
        found = [profile for profile in found if profile.belongs_to(principal)] or found
        if not found:
            raise NotFound(f"Profile with ID {reference[:100]} not found. List the profiles to see their ids.")
        if len(found) > 1:
            raise InvalidInput(f"several profiles are called {reference}. Give the id of one.")
        return found[0]

    async def refreshed(self, profile: Profile) -> Profile | None:
        return next(iter(await self._matching(id=profile.id)), None)

    async def delete(self, profile: Profile, *, by: Run | None = None) -> None:
        def delete(connection: Connection) -> None:
            _locked(connection, profile, "id")
            queries.delete(connection, profile.id)

        await self._change("deleted", profile, by, delete)

    async def add_sites(
        self, profile: Profile, sites: tuple[SitePattern, ...], *, by: Run | None = None, only_first: bool = False
    ) -> Profile:
        """Adds sites to a profile. With `only_first`, a profile that already has sites is returned unchanged."""
        ProfileSettings(sites=sites).check()
        added, result = [str(site) for site in sites], profile

        def add(connection: Connection) -> None:
            nonlocal result
            known: list[str] = _locked(connection, profile, "sites")
            listed = known if only_first and known else list(dict.fromkeys(known + added))
            result = replace(profile, sites=tuple(map(SitePattern.parse, listed)))
            if listed == known:
                raise _Unchanged
            queries.update(connection, profile.id, sites=listed)

        await self._change("sites added", profile, by, add, sites=added)
        return result

    async def state(self, profile: Profile) -> StorageState:
        return await self._store.read(lambda db: self._opened(profile, queries.encrypted_state(db, profile.id)))

    async def save(
        self, profile: Profile, before: StorageState, after: StorageState, *, prevail: bool, by: Run | None = None
    ) -> None:
        """Merges a change into the stored state, so that calls need no lock on a profile while they run."""

        def merge(connection: Connection) -> None:
            latest = self._opened(profile, _locked(connection, profile, "state"))
            merged = latest.merged(before, after, prevail=prevail)
            if merged == latest:
                raise _Unchanged
            queries.update(
                connection, profile.id, state=self._store.cipher.seal(merged.encode(), profile_label(profile.id))
            )

        # The keyring may ask to be unlocked, and the store must not be held while it waits.
        await asyncio.to_thread(self._store.cipher.header)
        await self._change("saved", profile, by, merge, **after.counts())

    async def log_use(self, profile: Profile, run: Run, site: Site | None) -> None:
        who = {"owner": run.principal.name, "tenant": run.principal.tenant}
        row = {"profile": profile.id, "run": run.id, "tool": run.tool, "site": site and str(site), **who}

        def insert(connection: Connection) -> None:
            _locked(connection, profile, "id")
            queries.add_use(connection, row)

        await self._change("used", profile, run, insert, tool=run.tool, site=row["site"])

    async def uses(self, profile: Profile, limit: int = 20, offset: int = 0) -> list[ProfileUse]:
        return [ProfileUse(*row) for row in await self._store.read(queries.uses, profile.id, limit, offset)]

    def _opened(self, profile: Profile, sealed: bytes | None) -> StorageState:
        return (
            StorageState.decode(self._store.cipher.unseal(sealed, profile_label(profile.id)))
            if sealed
            else StorageState()
        )

    async def _matching(self, **columns: object) -> list[Profile]:
        return list(map(_profile, await self._store.read(queries.matching, **columns)))

    async def _usable(self, principal: Principal, permit: Permit | None, name: str | None = None) -> list[Profile]:
        return list(map(_profile, await self._store.read(queries.usable, principal, permit, name)))

    async def _change(
        self, change: str, profile: Profile, by: Run | None, work: Callable[[Connection], None], **facts: Any
    ) -> None:
        who = {"principal": (by.principal if by else LOCAL).name, "owner": profile.owner, "tenant": profile.tenant}
        facts = Redactor().redact(facts) | who | {"change": change, "profile": profile.id}
        try:
            await self._audit.append("profile", by.id if by else None, facts, work)
        except _Unchanged:
            return


class _Unchanged(Exception):
    """Keeps a change that changed nothing out of the audit log."""


def moment(seconds: float | None) -> str | None:
    if seconds is None:
        return None
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _locked(connection: Connection, profile: Profile, column: str) -> Any:
    row = queries.lock(connection, profile.id, column)
    if row is None:
        raise NotFound(f"{profile} has been deleted. Use another, or none.")
    return row[0]


def _profile(row: AnyRow) -> Profile:
    parsed: dict[str, Any] = {"sites": tuple(map(SitePattern.parse, row.sites)), "tools": tuple(row.tools)}
    return Profile(**row._asdict() | parsed)


def _taken(name: str | None) -> InvalidInput:
    return InvalidInput(f"there is a profile called {name} already. Use it, or choose another name.")
