"""Verifies the whole audit log in the background, and stores the result."""

import asyncio
import logging
import threading

from browsergate.errors import GateError
from browsergate.store.audit import AuditLog
from browsergate.store.audit_verify import verify_store
from browsergate.store.database import AnyRow
from browsergate.store.queries import audit_checks

log = logging.getLogger(__name__)

_PATIENCE_SECONDS = 1
_MAX_FAULTS = 50


class AuditCheck:
    def __init__(self, audit: AuditLog) -> None:
        self._audit = audit
        self._task: asyncio.Task[None] | None = None

    @property
    def running(self) -> bool:
        return self._task is not None and not self._task.done()

    async def start(self) -> None:
        """Starts a check, and waits for a moment, in which a small log is finished."""
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._check())
        await asyncio.wait([self._task], timeout=_PATIENCE_SECONDS)

    async def last(self) -> AnyRow | None:
        return await self._audit.store.read(audit_checks.last)

    async def _check(self) -> None:
        given_up = threading.Event()
        try:
            verdict = await asyncio.to_thread(verify_store, self._audit, (), lambda: not given_up.is_set())
            await self._audit.store.write(audit_checks.replace, verdict.entries, verdict.faults[:_MAX_FAULTS])
        except GateError as error:
            log.warning("The audit log could not be verified: %s", error)
        finally:
            # A thread cannot be cancelled, and the process would wait for it.
            given_up.set()
