"""Stores passwords and one-time codes that a model can type without seeing them."""

import asyncio
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from browsergate.errors import GateError, InvalidInput, NotFound, PolicyDenied
from browsergate.policy.addresses import classify, known_addresses
from browsergate.policy.grants import LOCAL, Principal
from browsergate.policy.patterns import SitePattern, any_matches
from browsergate.policy.urls import Url
from browsergate.runs.repositories import Repositories
from browsergate.runs.run import Run
from browsergate.store.database import AnyRow, Connection
from browsergate.store.queries import secrets as queries
from browsergate.store.queries.encrypted_columns import secret_label
from browsergate.vault import totp

Kind = Literal["secret", "totp"]
_NAME = re.compile(r"\w[\w.-]{0,63}")
_PLACEHOLDER = re.compile(r"\{\{\s*(secret|totp)\s*:\s*([\w.-]{1,64})\s*\}\}")
# The redactor leaves shorter values alone.
_MIN_LENGTH = 4


@dataclass(frozen=True)
class Secret:
    """A secret's metadata, without its value."""

    tenant: str
    owner: str
    name: str
    kind: Kind
    domains: tuple[SitePattern, ...]
    updated: float

    @classmethod
    def of(cls, row: AnyRow) -> "Secret":
        domains = tuple(map(SitePattern.parse, row.domains))
        return cls(row.tenant, row.owner, row.name, row.kind, domains, row.updated)

    @property
    def placeholder(self) -> str:
        return f"{{{{{self.kind}:{self.name}}}}}"

    @property
    def where(self) -> str:
        return ", ".join(map(str, self.domains))

    @property
    def label(self) -> str:
        """The associated data that its ciphertext is bound to."""
        return secret_label(self.tenant, self.owner, self.name, self.kind, [str(domain) for domain in self.domains])


def has_placeholder(text: str) -> bool:
    return _PLACEHOLDER.search(text) is not None


class Secrets:
    def __init__(self, repositories: Repositories) -> None:
        self._audit, self._store = repositories.audit, repositories.store

    async def put(
        self, owner: Principal, name: str, value: str, domains: tuple[SitePattern, ...], kind: Kind = "secret"
    ) -> Secret:
        """Stores a secret, replacing any of the same name and kind."""
        if not _NAME.fullmatch(name):
            raise InvalidInput("a secret's name is up to 64 letters, digits and . - _, such as shop-password.")
        if not domains or any(domain.host == "*" for domain in domains):
            raise InvalidInput("a secret needs the sites where it may be typed, such as login.example.com.")
        if kind == "totp":
            value = totp.checked(value)
        elif len(value) < _MIN_LENGTH:
            raise InvalidInput(f"a value of under {_MIN_LENGTH} characters cannot be kept out of page text.")
        secret = Secret(owner.tenant, owner.name, name, kind, domains, time.time())
        sealed = await asyncio.to_thread(self._store.cipher.seal, value.encode(), secret.label)
        row = vars(secret) | {"domains": [str(domain) for domain in domains], "value": sealed}
        await self._change("set", owner, lambda db: queries.put(db, row), name=name, type=kind, domains=row["domains"])
        return secret

    async def owned(self, owner: Principal) -> list[Secret]:
        return [Secret.of(row) for row in await self._store.read(queries.owned, owner)]

    async def delete(self, owner: Principal, name: str, kind: Kind | None = None) -> None:
        """Deletes a secret. Without `kind`, it deletes both the password and the one-time code of that name."""

        def delete(connection: Connection) -> None:
            if not queries.delete(connection, owner, name, kind):
                raise NotFound(f"there is no secret {name}. browsergate secrets list shows them.")

        await self._change("deleted", owner, delete, name=name, type=kind)

    async def fill(self, run: Run, text: str, frame_url: str) -> str:
        wanted = dict.fromkeys(_PLACEHOLDER.findall(text))
        if not wanted:
            return text
        rows = {(row.kind, row.name): row for row in await self._store.read(queries.owned, run.principal)}
        for kind, name in wanted:
            if (kind, name) not in rows:
                known = ", ".join(Secret.of(row).placeholder for row in rows.values()) or "none"
                raise NotFound(
                    f"{{{{{kind}:{name}}}}} is not stored (those that are: {known}). A person adds it with: "
                    f"browsergate secrets set {name} --domain SITE{' --totp' if kind == 'totp' else ''}"
                )
            _check_frame(Secret.of(rows[kind, name]), frame_url, run)
        values = {key: await self._release(rows[key], Url.parse(frame_url), run) for key in wanted}
        # One pass, so that a value which looks like a placeholder is typed as it is.
        return _PLACEHOLDER.sub(lambda found: values[found[1], found[2]], text)

    async def _release(self, row: AnyRow, frame: Url, run: Run) -> str:
        secret = Secret.of(row)
        value = (await asyncio.to_thread(self._store.cipher.unseal, row.value, secret.label)).decode()
        if secret.kind == "totp":
            value = await totp.code(value)
        run.scope.redactor.add(value)
        run.scope.confine(f"the {secret.kind} named {secret.name}", secret.domains)
        await run.audit("secret", change="used", name=secret.name, type=secret.kind, origin=frame.origin)
        return value

    async def _change(self, change: str, owner: Principal, work: Callable[[Connection], None], **facts: Any) -> None:
        who = {"principal": LOCAL.name, "owner": owner.name, "tenant": owner.tenant}
        await self._audit.append("secret", None, {"change": change, **who, **facts}, work)


def _check_frame(secret: Secret, frame_url: str, run: Run) -> None:
    if run.scope.scripted:
        raise PolicyDenied(
            f"your own JavaScript has run in this session, and could read {secret.name}. Open a new session for it."
        )
    try:
        frame = Url.parse(frame_url)
    except GateError:
        frame = None
    if frame is None or not any_matches(secret.domains, frame.site):
        place = f"on {frame.site}" if frame else "in a frame without an address"
        raise PolicyDenied(
            f"{secret.name} is typed only on {secret.where}, and this field is {place}. Nothing was typed."
        )
    if frame.scheme != "https" and not _is_private(frame, run):
        raise PolicyDenied(f"{secret.name} is not typed on a public site over plain HTTP. Open the page with https://.")
    run.scope.check(frame.site)


def _is_private(frame: Url, run: Run) -> bool:
    if addresses := known_addresses(frame.site.host):
        return all(classify(address) in ("loopback", "private") for address in addresses)
    return any(place.names(frame.site) for network in run.permit.networks for place in network.private)
