"""One process's view of the stored state."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from browsergate.errors import BackendFailed
from browsergate.policy.service import StoreSettings
from browsergate.runs.approvals import Approvals
from browsergate.runs.halts import Halts
from browsergate.runs.presence import Presence
from browsergate.store.audit import AuditLog
from browsergate.store.database import Store


class Ledger:
    def __init__(self, store: Store, audit: AuditLog) -> None:
        self.store = store
        self.audit = audit
        self.presence = Presence(store)
        self.halts = Halts(audit)
        self.approvals = Approvals(audit, self.presence)


@asynccontextmanager
async def open_ledger(home: Path, settings: StoreSettings) -> AsyncIterator[Ledger]:
    store = Store(home, settings.url)
    try:
        ledger = Ledger(store, AuditLog(store, settings.signing_key and settings.signing_key.expanduser()))
        try:
            yield ledger
        finally:
            with suppress(BackendFailed):
                await ledger.audit.close()
                await ledger.presence.leave()
    finally:
        store.close()
