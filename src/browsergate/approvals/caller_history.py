"""What each caller has read and been refused, which bears on its later calls."""

import hashlib
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from browsergate.approvals.seen_addresses import SeenAddresses
from browsergate.policy.domains import registrable_domain
from browsergate.policy.grants import LOCAL, Principal
from browsergate.policy.urls import Site, Url
from browsergate.store.database import Store
from browsergate.store.queries import caller_marks as queries

MarkKind = Literal["read", "cleared", "denied"]

_LIFETIME_SECONDS: dict[MarkKind, int] = {"read": 12 * 3600, "cleared": 12 * 3600, "denied": 3600}


@dataclass
class CallerMarks:
    # Registrable domains that it has read while signed in.
    read: set[str] = field(default_factory=set)
    # Registrable domains that a person has since let it send its own text to.
    cleared: set[str] = field(default_factory=set)
    # The digests of addresses that a person has refused to let it open.
    denied: set[str] = field(default_factory=set)

    def deny(self, url: Url) -> None:
        self.denied.add(_digest(url))

    def denies(self, url: Url) -> bool:
        return bool(self.denied) and _digest(url) in self.denied


class CallerHistory:
    """Marks are stored, so that every replica has them.

    What `local` has read is kept in memory instead: its server lasts as long as its conversation, and a command in a
    script has no model that could carry anything to the next one.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._local = CallerMarks()
        self.seen = SeenAddresses()

    async def marks(self, principal: Principal) -> CallerMarks:
        marks = CallerMarks(self._local.read, self._local.cleared) if principal == LOCAL else CallerMarks()
        for row in await self._store.read_briefly(queries.current, principal):
            getattr(marks, row.kind).add(row.key)
        return marks

    async def note_signed_in_read(self, principal: Principal, sites: Iterable[Site]) -> None:
        await self._mark(principal, "read", {registrable_domain(site.host) for site in sites})

    async def note_cleared(self, principal: Principal, site: Site) -> None:
        await self._mark(principal, "cleared", {registrable_domain(site.host)})

    async def note_denied(self, principal: Principal, url: Url) -> None:
        await self._mark(principal, "denied", {_digest(url)})

    async def _mark(self, principal: Principal, kind: MarkKind, keys: set[str]) -> None:
        if principal == LOCAL and kind != "denied":
            getattr(self._local, kind).update(keys)
        elif keys:
            await self._store.write(queries.add, principal, kind, keys, time.time() + _LIFETIME_SECONDS[kind])


def _digest(url: Url) -> str:
    return hashlib.sha256(url.href.partition("#")[0].encode()).hexdigest()
