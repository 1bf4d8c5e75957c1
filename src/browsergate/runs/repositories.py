"""Opens the store together with the audit log, heartbeat, halts and approvals that are kept in it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from browsergate.approvals.approvals import Approvals
from browsergate.approvals.caller_history import CallerHistory
from browsergate.approvals.halts import Halts
from browsergate.config.service import StoreSettings
from browsergate.errors import BackendFailed
from browsergate.store.audit import AuditLog
from browsergate.store.database import Store
from browsergate.store.heartbeat import Heartbeat


class Repositories:
    def __init__(self, store: Store, audit: AuditLog) -> None:
        self.store = store
        self.audit = audit
        self.heartbeat = Heartbeat(store)
        self.halts = Halts(audit)
        self.approvals = Approvals(audit, self.heartbeat)
        self.history = CallerHistory(store)


@asynccontextmanager
async def open_repositories(home: Path, settings: StoreSettings) -> AsyncIterator[Repositories]:
    store = Store(home, settings.url)
    try:
        repositories = Repositories(store, AuditLog(store, settings.signing_key and settings.signing_key.expanduser()))
        try:
            yield repositories
        finally:
            with suppress(BackendFailed):
                await repositories.audit.close()
                await repositories.heartbeat.leave()
    finally:
        store.close()
