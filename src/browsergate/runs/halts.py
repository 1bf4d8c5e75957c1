"""The stop switch: for everyone, one principal, or one domain."""

import time
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Literal

from sqlalchemy import Connection, select

from browsergate.errors import InvalidInput
from browsergate.policy.grants import Principal
from browsergate.policy.patterns import SitePattern
from browsergate.policy.urls import Site
from browsergate.store.audit import AuditLog
from browsergate.store.database import upsert
from browsergate.store.tables import halts

_ALL = select(halts).order_by(halts.c.created)


@dataclass(frozen=True)
class Halt:
    kind: Literal["all", "principal", "domain"]
    # The principal's name, or the domain, which takes in its subdomains and all ports.
    target: str = ""
    # The tenant that it is limited to; empty for every tenant.
    tenant: str = ""
    by: str = ""
    reason: str = ""
    created: float = 0

    @classmethod
    def of(cls, principal: str | None, domain: str | None, tenant: str | None, by: str, reason: str = "") -> "Halt":
        common = (tenant or "").strip().lower(), by, reason[:500], time.time()
        if principal is not None and domain is not None:
            raise InvalidInput("name a principal or a domain, not both.")
        if principal is not None:
            return cls("principal", principal.strip().lower(), *common)
        if domain is None:
            return cls("all", "", *common)
        try:
            host = SitePattern.parse(domain).host
        except ValueError as error:
            raise InvalidInput(f"{error}.") from None
        return cls("all", "", *common) if host == "*" else cls("domain", host, *common)

    def stops(self, principal: Principal, sites: Iterable[Site]) -> bool:
        if self.tenant not in ("", principal.tenant.lower()):
            return False
        if self.kind == "domain":
            return any(f".{site.host}".endswith(f".{self.target}") for site in sites)
        return self.kind == "all" or self.target == principal.name.lower()

    @property
    def subject(self) -> str:
        what = {"all": "all work", "principal": f"the work of {self.target}", "domain": f"work on {self.target}"}
        return what[self.kind] + (f" in tenant {self.tenant}" if self.tenant else "")

    def __str__(self) -> str:
        return f"{self.by} has halted {self.subject}{f' ({self.reason})' if self.reason else ''}"


class Halts:
    def __init__(self, audit: AuditLog) -> None:
        self._audit = audit
        # As last read: at the start of each call, and several times a second while there is work.
        self.current: tuple[Halt, ...] = ()

    def stopping(self, principal: Principal, sites: Iterable[Site]) -> Halt | None:
        return next((halt for halt in self.current if halt.stops(principal, sites)), None)

    def read(self, connection: Connection) -> tuple[Halt, ...]:
        self.current = tuple(Halt(**row) for row in connection.execute(_ALL).mappings())
        return self.current

    async def refresh(self) -> tuple[Halt, ...]:
        return await self._audit.store.read(self.read)

    async def add(self, halt: Halt) -> None:
        def insert(connection: Connection) -> None:
            connection.execute(upsert(connection, halts).values(asdict(halt)).on_conflict_do_nothing())

        await self._audit.append("halt", None, {"halt": asdict(halt)}, insert)

    async def lift(self, halt: Halt) -> bool:
        """False if there was no such halt."""
        key = {"kind": halt.kind, "target": halt.target, "tenant": halt.tenant}
        if not any(key.items() <= asdict(each).items() for each in await self.refresh()):
            return False
        delete = halts.delete().filter_by(**key)
        await self._audit.append(
            "resume", None, {"halt": key, "by": halt.by}, lambda connection: connection.execute(delete)
        )
        return True
