"""Profiles as stored: their terms, their sealed state, and the log of their runs."""

import asyncio
import re
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, false, or_, select

from browsergate.errors import InvalidInput, NotFound
from browsergate.policy.grants import LOCAL, Principal
from browsergate.policy.patterns import SitePattern
from browsergate.policy.permit import Permit
from browsergate.policy.urls import Site
from browsergate.runs.repositories import Repositories
from browsergate.runs.run import Run
from browsergate.scope.redaction import Redactor
from browsergate.store.database import upsert
from browsergate.store.vault_tables import profile_runs, profiles
from browsergate.vault.storage_state import StorageState

_ID = re.compile(r"[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}")
_SELECT = select(*(column for column in profiles.c if column.name != "state"))


@dataclass(frozen=True, kw_only=True)
class ProfileSettings:
    """What whoever creates a profile chooses."""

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
        """Hyperbrowser's fields, then ours."""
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
    """`by` is the run that makes a change. Without one, it is the person at the terminal."""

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
            statement = upsert(connection, profiles).values(row).on_conflict_do_nothing().returning(profiles.c.id)
            if connection.scalar(statement) is None:
                raise _taken(terms.name or hosted_id)

        await self._change("created", profile, by, insert, terms=profile.described())
        return profile

    async def check_new(self, owner: Principal, terms: ProfileSettings) -> None:
        terms.check()
        if terms.name and await self._select(_owned(owner), profiles.c.name == terms.name):
            raise _taken(terms.name)

    async def visible(self, principal: Principal, permit: Permit | None = None) -> list[Profile]:
        """Their own, and those that the permit shares with them; the newest first."""
        return await self._select(_usable(principal, permit))

    async def everyones(self) -> list[Profile]:
        return await self._select()

    async def find(self, principal: Principal, reference: str, permit: Permit | None = None) -> Profile:
        """By id, name or `owner/name`. One that the principal may not use is reported like one that does not exist."""
        reference = reference.strip()
        named = or_(
            profiles.c.id == reference,
            profiles.c.hosted_id == reference,
            profiles.c.name == reference,
            profiles.c.owner + "/" + profiles.c.name == reference,
        )
        found = await self._select(_usable(principal, permit), named) if reference.isprintable() else []
        found = [profile for profile in found if profile.belongs_to(principal)] or found
        if not found:
            raise NotFound(f"Profile with ID {reference[:100]} not found. List the profiles to see their ids.")
        if len(found) > 1:
            raise InvalidInput(f"several profiles are called {reference}. Give the id of one.")
        return found[0]

    async def refreshed(self, profile: Profile) -> Profile | None:
        return next(iter(await self._select(profiles.c.id == profile.id)), None)

    async def delete(self, profile: Profile, *, by: Run | None = None) -> None:
        def delete(connection: Connection) -> None:
            _locked(connection, profile, profiles.c.id)
            connection.execute(profiles.delete().where(profiles.c.id == profile.id))
            connection.execute(profile_runs.delete().where(profile_runs.c.profile == profile.id))

        await self._change("deleted", profile, by, delete)

    async def add_sites(
        self, profile: Profile, sites: tuple[SitePattern, ...], *, by: Run | None = None, only_first: bool = False
    ) -> Profile:
        """With `only_first`, a profile that has been bound meanwhile is returned as it is."""
        ProfileSettings(sites=sites).check()
        added, result = [str(site) for site in sites], profile

        def add(connection: Connection) -> None:
            nonlocal result
            known: list[str] = _locked(connection, profile, profiles.c.sites)
            listed = known if only_first and known else list(dict.fromkeys(known + added))
            result = replace(profile, sites=tuple(map(SitePattern.parse, listed)))
            if listed == known:
                raise _Unchanged
            _update(connection, profile, sites=listed)

        await self._change("sites added", profile, by, add, sites=added)
        return result

    async def state(self, profile: Profile) -> StorageState:
        query = select(profiles.c.state).where(profiles.c.id == profile.id)
        return await self._store.read(lambda connection: self._opened(profile, connection.scalar(query)))

    async def save(
        self, profile: Profile, before: StorageState, after: StorageState, *, prevail: bool, by: Run | None = None
    ) -> None:
        """Merges into whatever is stored by now, so that calls need no lock on a profile while they run."""

        def merge(connection: Connection) -> None:
            latest = self._opened(profile, _locked(connection, profile, profiles.c.state))
            merged = latest.merged(before, after, prevail=prevail)
            if merged == latest:
                raise _Unchanged
            _update(connection, profile, state=self._store.cipher.seal(merged.encode(), context(profile.id)))

        # The keyring may ask to be unlocked, and the store must not be held while it waits.
        await asyncio.to_thread(self._store.cipher.header)
        await self._change("saved", profile, by, merge, **after.counts())

    async def log_use(self, profile: Profile, run: Run, site: Site | None) -> None:
        who = {"owner": run.principal.name, "tenant": run.principal.tenant}
        row = {"profile": profile.id, "run": run.id, "tool": run.tool, "site": site and str(site), **who}

        def insert(connection: Connection) -> None:
            _locked(connection, profile, profiles.c.id)
            connection.execute(
                upsert(connection, profile_runs).values(started=time.time(), **row).on_conflict_do_nothing()
            )

        await self._change("used", profile, run, insert, tool=run.tool, site=row["site"])

    async def uses(self, profile: Profile, limit: int = 20) -> list[ProfileUse]:
        columns = (profile_runs.c[name] for name in ProfileUse.__dataclass_fields__)
        query = select(*columns).where(profile_runs.c.profile == profile.id).order_by(profile_runs.c.started.desc())
        rows = await self._store.read(lambda connection: connection.execute(query.limit(limit)).all())
        return [ProfileUse(*row) for row in rows]

    def _opened(self, profile: Profile, sealed: bytes | None) -> StorageState:
        return StorageState.decode(self._store.cipher.unseal(sealed, context(profile.id))) if sealed else StorageState()

    async def _select(self, *where: ColumnElement[bool]) -> list[Profile]:
        query = _SELECT.where(*where).order_by(profiles.c.created.desc(), profiles.c.id)
        return [_profile(row) for row in await self._store.read(lambda connection: connection.execute(query).all())]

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


def context(id: str) -> str:
    return f"profile {id}"


def moment(seconds: float | None) -> str | None:
    if seconds is None:
        return None
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _owned(principal: Principal) -> ColumnElement[bool]:
    return (profiles.c.tenant == principal.tenant) & (profiles.c.owner == principal.name)


def _usable(principal: Principal, permit: Permit | None) -> ColumnElement[bool]:
    if permit is None:
        return _owned(principal)
    shared = profiles.c.tenant == principal.tenant
    for terms in permit.terms:
        shared &= or_(false(), *map(_shared_as, terms.grant.shared_profiles))
    return _owned(principal) | shared


def _shared_as(entry: str) -> ColumnElement[bool]:
    # A name alone means local's, or anyone could slip a profile to others by giving it that name.
    owner, _, name = entry.rpartition("/")
    return (profiles.c.id == entry) | ((profiles.c.owner == (owner or LOCAL.name)) & (profiles.c.name == name))


def _locked(connection: Connection, profile: Profile, column: ColumnElement[Any]) -> Any:
    row = connection.execute(select(column).where(profiles.c.id == profile.id).with_for_update()).first()
    if row is None:
        raise NotFound(f"{profile} has been deleted. Use another, or none.")
    return row[0]


def _update(connection: Connection, profile: Profile, **values: Any) -> None:
    connection.execute(profiles.update().where(profiles.c.id == profile.id).values(updated=time.time(), **values))


def _profile(row: Row[Any]) -> Profile:
    parsed: dict[str, Any] = {"sites": tuple(map(SitePattern.parse, row.sites)), "tools": tuple(row.tools)}
    return Profile(**row._asdict() | parsed)


def _taken(name: str | None) -> InvalidInput:
    return InvalidInput(f"there is a profile called {name} already. Use it, or choose another name.")
