"""Issues, checks and revokes browsergate's own API tokens. Only their hashes are stored."""

import math
import secrets
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from browsergate.auth.errors import Unauthenticated
from browsergate.auth.names import plain, tenant_name, user_name
from browsergate.config.server import Role
from browsergate.errors import InvalidInput, NotFound
from browsergate.policy.grants import LOCAL, Principal
from browsergate.store.audit import AuditLog, digest
from browsergate.store.database import AnyRow
from browsergate.store.queries import credentials

Purpose = Literal["mcp", "console", "metrics"]

PREFIX = "bgt_"
DEFAULT_DAYS = 90
_MAX_SECONDS = 3650 * 86400


@dataclass(frozen=True, slots=True)
class Token:
    id: str
    principal: Principal
    purpose: Purpose
    role: Role | None
    created: float
    expires: float
    revoked: float | None = None

    @property
    def state(self) -> Literal["active", "expired", "revoked"]:
        if self.revoked is not None:
            return "revoked"
        return "active" if self.expires > time.time() else "expired"


def named(name: str, groups: Iterable[str] = (), tenant: str = "default") -> Principal:
    """Validates the name, groups and tenant that an operator gave for a new token."""

    def checked(what: str, text: str, check: Callable[[str], str]) -> str:
        try:
            return check(text.strip()).lower()
        except ValueError as error:
            raise InvalidInput(f"{text[:100]!r} cannot be a token's {what}: {error}. Choose another.") from None

    return Principal(
        checked("name", name, lambda text: user_name(text, "")),
        frozenset(checked("group", group.removeprefix("group:"), plain) for group in groups),
        checked("tenant", tenant, tenant_name),
    )


class Tokens:
    def __init__(self, audit: AuditLog) -> None:
        self._audit, self._store = audit, audit.store

    async def create(
        self,
        principal: Principal,
        purpose: Purpose = "mcp",
        role: Role | None = None,
        seconds: float = DEFAULT_DAYS * 86400,
        by: Principal = LOCAL,
    ) -> tuple[Token, str]:
        """Returns the stored record and the secret, which cannot be shown again."""
        if (purpose == "console") != (role is not None):
            raise InvalidInput("a console token needs a role (viewer, approver or admin), and no other token has one.")
        if not (math.isfinite(seconds) and 0 < seconds <= _MAX_SECONDS):
            raise InvalidInput("a token must expire in the future, and within ten years.")
        if principal.name.casefold() == LOCAL.name:
            raise InvalidInput("no token can be for local, which is the person at this machine.")
        now, secret = time.time(), PREFIX + secrets.token_hex(32)
        token = Token(f"t_{secrets.token_hex(6)}", principal, purpose, role, now, now + seconds)
        terms = {"groups": sorted(principal.groups), "purpose": purpose, "role": role, "expires": token.expires}
        row = {"id": token.id, "owner": principal.name, "tenant": principal.tenant, "created": now, **terms}
        insert = partial(credentials.add_token, row=row | {"sha256": digest(secret)})
        await self._audit.append("token", None, _facts(token, "created", by) | terms, insert)
        return token, secret

    async def check(self, secret: str, purpose: Purpose) -> Token:
        """Looks a token up. It reads the store every time, so a revocation applies at once on every replica."""
        row = await self._store.read(credentials.token_by_hash, digest(secret))
        if row is None:
            raise Unauthenticated("unknown", "this service did not issue that token.")
        token = _token(row)
        if (state := token.state) != "active":
            raise Unauthenticated(state, f"token {token.id} is {state}. Ask for a new one.")
        if token.purpose != purpose:
            raise Unauthenticated("purpose", f"token {token.id} is for {token.purpose}, not for {purpose}.")
        return token

    async def is_active(self, id: str) -> bool:
        return any(token.state == "active" for token in await self._select(id=id))

    async def all(self) -> list[Token]:
        return await self._select()

    async def revoke(self, which: str, tenant: str | None = None, by: Principal = LOCAL) -> list[Token]:
        """Revokes by a token's id, by the token itself, or by a name, which stands for all of that name's tokens."""
        which = which.strip()
        within = {"tenant": tenant.lower()} if tenant else {}
        names = {"id": which}, {"sha256": digest(which)}, {"owner": which.lower()}
        found = list(dict.fromkeys([token for name in names for token in await self._select(**name, **within)]))
        if not found:
            raise NotFound("no token has that id or name. browsergate tokens list shows them.")
        active = [token for token in found if token.state == "active"]
        if len(tenants := sorted({token.principal.tenant for token in active})) > 1:
            raise InvalidInput(f"{which} has tokens in the tenants {', '.join(tenants)}. Choose one with --tenant.")
        for token in active:
            mark = partial(credentials.revoke_token, id=token.id)
            await self._audit.append("token", None, _facts(token, "revoked", by), mark)
        return active

    async def _select(self, **columns: object) -> list[Token]:
        return list(map(_token, await self._store.read(credentials.matching_tokens, **columns)))


def _token(row: AnyRow) -> Token:
    principal = Principal(row.owner, frozenset(row.groups), row.tenant, row.id)
    return Token(row.id, principal, row.purpose, row.role, row.created, row.expires, row.revoked)


def _facts(token: Token, action: str, by: Principal) -> dict[str, Any]:
    who = {"principal": token.principal.name, "tenant": token.principal.tenant}
    return {"action": action, "id": token.id, **who, "by": by.name}
