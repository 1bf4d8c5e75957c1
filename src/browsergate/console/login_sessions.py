"""Stores the console's login sessions. Only the hashes of their cookies are kept."""

import secrets
import time
from functools import partial

from browsergate.auth.authenticator import Authenticator, Person, role_of
from browsergate.auth.errors import Unauthenticated
from browsergate.gateway.gateway import Gateway
from browsergate.policy.grants import LOCAL, Principal
from browsergate.store.audit import digest
from browsergate.store.queries import credentials

_LINK_SECONDS = 600


class LoginSessions:
    def __init__(self, gateway: Gateway, authenticator: Authenticator, base_url: str) -> None:
        self._gateway, self._authenticator, self._base_url = gateway, authenticator, base_url
        self._repositories = gateway.repositories
        # In memory only: nothing that is stored, and no other process, can sign anyone in as `local`.
        self._codes: dict[str, float] = {}

    @property
    def seconds(self) -> float:
        return self._gateway.files.current().config.console.sign_in_hours * 3600

    def new_code(self) -> str:
        code = secrets.token_urlsafe(32)
        self._codes[digest(code)] = time.time() + _LINK_SECONDS
        return code

    def redeem(self, code: str) -> Person:
        if self._codes.pop(digest(code), 0) < time.time():
            raise Unauthenticated("expired", "that link was used or is too old. browsergate console prints a new one.")
        return Person(LOCAL, "admin")

    async def begin(self, person: Person) -> str:
        """Starts a session, and returns the value of its cookie."""
        secret, principal, now = secrets.token_urlsafe(32), person.principal, time.time()
        terms = {"tenant": principal.tenant, "role": person.role, "token": person.token}
        place = self._repositories.heartbeat.id if principal == LOCAL else self._base_url
        row = {"sha256": digest(secret), "owner": principal.name, "groups": sorted(principal.groups), **terms}
        insert = partial(credentials.add_login, row=row | {"place": place, "expires": now + self.seconds})
        await self._repositories.audit.append("sign_in", None, {"principal": principal.name, **terms}, insert)
        return secret

    async def person(self, secret: str) -> Person | None:
        """Returns who is signed in. A revoked token, or a role removed from the config, ends a session at once."""
        here = self._base_url, self._repositories.heartbeat.id
        row = await self._repositories.store.read(credentials.find_login, digest(secret), here)
        if row is None:
            return None
        principal = Principal(row.owner, frozenset(row.groups), row.tenant)
        if row.token:
            return (
                Person(principal, row.role, row.token)
                if await self._authenticator.tokens.is_active(row.token)
                else None
            )
        if row.place == self._repositories.heartbeat.id:
            return Person(principal, row.role)
        settings = self._authenticator.settings.console
        role = role_of(settings, principal) if settings else None
        if role is None:
            # Ending the session also releases any browser session that they had taken over.
            await self.end(secret)
        return Person(principal, role) if role else None

    async def end(self, secret: str) -> None:
        await self._repositories.store.write(credentials.delete_login, digest(secret))
