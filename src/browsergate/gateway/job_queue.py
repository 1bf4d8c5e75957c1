"""Queues long reads as Procrastinate jobs on PostgreSQL.

Any replica can run one, and another resumes it after a crash.
"""

import asyncio
import base64
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

import procrastinate
from procrastinate.exceptions import ConnectorException
from procrastinate.schema import SchemaManager
from pydantic import TypeAdapter

from browsergate.errors import BackendFailed
from browsergate.gateway.admission import CallRequest
from browsergate.store.database import Store, create_once
from browsergate.tasks import in_background

log = logging.getLogger(__name__)

JOBS_AT_ONCE = 4
_HEARTBEAT_SECONDS = 1
_STALLED_SECONDS = 8


_REQUEST = TypeAdapter(CallRequest)
# Takes the request, and how many tries came before.
Perform = Callable[[CallRequest, int], Awaitable[None]]


class JobQueue:
    def __init__(self, store: Store, app: procrastinate.App, perform: Perform) -> None:
        self._store, self._app = store, app

        async def read(context: procrastinate.JobContext, /, run: str, sealed: str) -> None:
            request = _REQUEST.validate_json(store.cipher.unseal(base64.b64decode(sealed), f"job {run}"))
            await perform(request, context.job.attempts)

        retry = procrastinate.RetryStrategy(max_attempts=20, wait=1)
        self._task = app.task(name="read", pass_context=True, retry=retry)(read)

    async def submit(self, request: CallRequest) -> None:
        # Sealed, since a URL may carry a token.
        sealed = base64.b64encode(self._store.cipher.seal(_REQUEST.dump_json(request), f"job {request.id}")).decode()
        try:
            await self._task.defer_async(run=request.id, sealed=sealed)
        except ConnectorException:
            raise BackendFailed("the job could not be stored. Check PostgreSQL, and try again.") from None

    async def work(self) -> None:
        while True:
            try:
                await self._app.run_worker_async(
                    concurrency=JOBS_AT_ONCE,
                    install_signal_handlers=False,
                    update_heartbeat_interval=_HEARTBEAT_SECONDS,
                    shutdown_graceful_timeout=0,
                    delete_jobs="always",
                )
            except Exception:
                log.exception("The job worker stopped, and will start again")
            await asyncio.sleep(1)

    async def rescue(self) -> None:
        """Puts the jobs of dead workers back in the queue."""
        manager = self._app.job_manager
        while True:
            await asyncio.sleep(_HEARTBEAT_SECONDS)
            # Another replica may be first, or the database away for a moment.
            with suppress(ConnectorException):
                for job in await manager.get_stalled_jobs(seconds_since_heartbeat=_STALLED_SECONDS):
                    await manager.retry_job(job)


@asynccontextmanager
async def open_jobs(store: Store, perform: Perform) -> AsyncIterator[JobQueue]:
    await store.write(create_once, "procrastinate_jobs", SchemaManager.get_schema())
    address = store.engine.url.set(drivername="postgresql").render_as_string(hide_password=False)
    app = procrastinate.App(connector=procrastinate.PsycopgConnector(conninfo=address, min_size=1, max_size=4))
    jobs = JobQueue(store, app, perform)
    async with app.open_async(), in_background(jobs.work()), in_background(jobs.rescue()):
        yield jobs
