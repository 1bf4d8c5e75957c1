"""Stores the halts that are in force, and audits each change to them."""

from collections.abc import Iterable
from dataclasses import asdict

from browsergate.policy.grants import Principal
from browsergate.policy.halt import Halt
from browsergate.policy.urls import Site
from browsergate.store.audit import AuditLog
from browsergate.store.database import Connection
from browsergate.store.queries import approvals as queries


class Halts:
    def __init__(self, audit: AuditLog) -> None:
        self._audit = audit
        # As last read: at the start of each call, and several times a second while there is work.
        self.current: tuple[Halt, ...] = ()

    def stopping(self, principal: Principal, sites: Iterable[Site]) -> Halt | None:
        return next((halt for halt in self.current if halt.stops(principal, sites)), None)

    def read(self, connection: Connection) -> tuple[Halt, ...]:
        self.current = queries.all_halts(connection)
        return self.current

    async def refresh(self) -> tuple[Halt, ...]:
        return await self._audit.store.read(self.read)

    async def add(self, halt: Halt) -> None:
        await self._audit.append("halt", None, {"halt": asdict(halt)}, lambda db: queries.add_halt(db, halt))

    async def lift(self, halt: Halt) -> bool:
        """Ends a halt. Returns False if there was no such halt."""
        key = {"kind": halt.kind, "target": halt.target, "tenant": halt.tenant}
        if not any(key.items() <= asdict(each).items() for each in await self.refresh()):
            return False
        await self._audit.append("resume", None, {"halt": key, "by": halt.by}, lambda db: queries.delete_halt(db, halt))
        return True
