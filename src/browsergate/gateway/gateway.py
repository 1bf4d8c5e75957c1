"""The gateway, through which every transport makes its calls."""

from __future__ import annotations

import asyncio
import logging
import time
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from browsergate.approvals.questions import Reach
from browsergate.config.loading import PolicyFiles
from browsergate.config.schema import LoadedPolicy
from browsergate.config.service import StoreSettings
from browsergate.egress.address_guard import AddressGuard
from browsergate.errors import BackendFailed, GateError, InvalidInput
from browsergate.gateway import audit_records
from browsergate.gateway.admission import CallRequest
from browsergate.gateway.call import Call, FinishedCall, Observer
from browsergate.gateway.poller import poll
from browsergate.gateway.rate_limits import ALWAYS_OPEN
from browsergate.gateway.retention import run_maintenance
from browsergate.gateway.scheduler import Busy, Scheduler
from browsergate.live.publisher import publish_sessions
from browsergate.policy.grants import Principal
from browsergate.runs.reply import Progress, Reply
from browsergate.runs.repositories import Repositories, open_repositories
from browsergate.runs.run import Run, new_run_id
from browsergate.runs.run_status import follow, request_cancel
from browsergate.scope.redaction import redact
from browsergate.tasks import in_background, repeat
from browsergate.tools.catalog import TOOLS
from browsergate.tools.services import Services

if TYPE_CHECKING:
    from browsergate.gateway.job_queue import JobQueue

log = logging.getLogger(__name__)

_BUSY_PAUSE_SECONDS = 0.05
_MAX_TRIES = 5
_LATE_OUTCOME_SECONDS = 0.5


class Gateway:
    def __init__(self, files: PolicyFiles, repositories: Repositories, store_settings: StoreSettings) -> None:
        self.files, self.repositories = files, repositories
        self.services = Services(repositories, files.current, AddressGuard(repositories.heartbeat))
        self.calls: dict[str, Call] = {}
        self.scheduler = Scheduler()
        self.jobs: JobQueue | None = None
        self.observers: list[Observer] = []
        # Forwards a call to the replica that owns its browser session.
        self.forward: Callable[[Principal, str, object], Awaitable[Reply | None]] | None = None
        self._store_settings = store_settings
        # Outcomes that could not be stored. Until they are, their runs count as running against each limit.
        self._unrecorded: deque[Callable[[], Awaitable[None]]] = deque()

    async def call(
        self, principal: Principal, name: str, given: object, progress: Progress | None = None, *, whole: bool = False
    ) -> Reply:
        """Makes a tool call, and returns any `GateError` as a reply.

        With `whole` it waits to the end, and does not split the result.
        """
        request = CallRequest(new_run_id(), principal, name, given)
        try:
            if self.forward and (routed := await self.forward(principal, name, given)):
                return routed
            await request.arguments.resolve(principal, self.repositories)
            run = self._admit(request, whole)
            # Shielded, so that an intent entry is never left without the work that will give it an outcome.
            starting = asyncio.ensure_future(self._start(request, run))
            try:
                call = await asyncio.shield(starting)
            except asyncio.CancelledError:
                starting.add_done_callback(lambda done: self._drop(run.id, done))
                raise
        except GateError as error:
            return await self._refuse(request, error)
        seconds = run.policy.config.limits.reply_seconds
        try:
            if call:
                # Following a run has a deadline of its own, and must not become one more run to follow.
                reply = await call.reply(None if whole or run.tool in ALWAYS_OPEN else seconds, progress)
            else:
                reply = await follow(self.repositories, principal, run.id, seconds, progress=progress)
        except asyncio.CancelledError:
            self.stop(run.id)
            if call is None:
                await asyncio.shield(request_cancel(self.repositories, run.id))
            raise
        except GateError as error:
            return Reply(error=redact(error.text), meta={"run": run.id})
        if self.files.fault:
            return replace(reply, notes=(*reply.notes, f"The last good config is in force. {redact(self.files.fault)}"))
        return reply

    async def answer(
        self, principal: Principal, run: str, approval: str, approve: bool | None, reach: Reach = "once"
    ) -> Reply:
        """Applies the caller's own answer to an approval request, if any, and resumes waiting for the run."""
        try:
            if approve is not None and (await self.repositories.approvals.get(approval)).state == "pending":
                await self.repositories.approvals.decide(approval, principal, approve, reach=reach)
            return await follow(self.repositories, principal, run, self.files.current().config.limits.reply_seconds)
        except GateError as error:
            return Reply(error=redact(error.text), meta={"run": run})

    def stop(self, run: str) -> None:
        if call := self.calls.get(run):
            call.stop()

    async def perform(self, request: CallRequest, earlier_tries: int) -> None:
        """Executes a durable run from the job queue on this replica."""
        if not await audit_records.take_over(self.repositories, request.id, earlier_tries):
            return
        try:
            if earlier_tries >= _MAX_TRIES:
                raise BackendFailed(f"the run was interrupted {earlier_tries} times, and is given up. Ask for less.")
            run = self._admit(request, whole=False)
        except GateError as error:
            await audit_records.record_unperformed(self.repositories, request, error)
            return
        run.durable, run.resumed = True, earlier_tries > 0
        call = self._launch(request, run)
        try:
            await asyncio.wait([call.task])
        except asyncio.CancelledError:
            call.abandon()
            raise
        if not call.audited:
            raise BackendFailed(f"{run.id} has no outcome yet")

    async def record_late_outcomes(self) -> None:
        while self._unrecorded:
            await self._unrecorded[0]()
            self._unrecorded.popleft()

    async def aclose(self) -> None:
        calls = list(self.calls.values())
        for call in calls:
            call.stop(why="the server stopped")
        await asyncio.gather(*(call.task for call in calls), return_exceptions=True)
        await self.services.aclose()

    def _admit(self, request: CallRequest, whole: bool) -> Run:
        arguments, policy = request.arguments, self._policy()
        tokens = None if whole else arguments.reply_tokens()
        run = Run(request.id, request.admit(policy), policy, self.repositories, tokens, tool=request.name)
        for address in arguments.addresses():
            run.scope.redactor.learn(address)
        for note in request.ignored:
            run.note(note)
        run.durable = self.jobs is not None and not whole and arguments.is_long_read()
        return run

    def _policy(self) -> LoadedPolicy:
        policy = self.files.current()
        if policy.config.store != self._store_settings:
            raise InvalidInput("[store] in the config has changed. Restart browsergate, so that it audits there.")
        return policy

    async def _start(self, request: CallRequest, run: Run) -> Call | None:
        """Waits for a free slot, stores the intent and starts the call. Returns None if it went to the job queue."""
        limits, principal = run.policy.config.limits, run.principal
        deadline = time.monotonic() + limits.queue_seconds
        queues = not run.durable and run.tool not in ALWAYS_OPEN
        async with AsyncExitStack() as held:
            if queues:
                await self.scheduler.take(principal, limits)
                held.callback(self.scheduler.give_back, principal)
            while True:
                try:
                    await audit_records.record_intent(run, request.audited)
                    break
                except Busy:
                    # The calls in the way are on other replicas.
                    if time.monotonic() > deadline:
                        raise
                    await asyncio.sleep(_BUSY_PAUSE_SECONDS)
                except BackendFailed as error:
                    # A commit whose answer was lost may have landed all the same.
                    self._record_unperformed_later(request, error)
                    raise
            held.pop_all()
        if self.jobs and run.durable:
            try:
                await self.jobs.submit(request)
            except GateError as error:
                self._record_unperformed_later(request, error)
            return None
        call = self._launch(request, run)
        if queues:
            call.task.add_done_callback(lambda _: self.scheduler.give_back(principal))
        return call

    def _record_unperformed_later(self, request: CallRequest, error: GateError) -> None:
        self._unrecorded.append(partial(audit_records.record_unperformed, self.repositories, request, error))

    def _launch(self, request: CallRequest, run: Run) -> Call:
        self.calls[run.id] = call = Call(run, request.tool, request.arguments, self.services)

        def finished(_task: object) -> None:
            self.calls.pop(run.id, None)
            if call.withheld and not run.durable:
                self._unrecorded.append(partial(audit_records.record_late_outcome, run, call.withheld))
            if call.audited:
                used = run.spend.used
                self._observe(request, call.outcome, step=run.trail.rung, pages=int(used["pages"]), usd=used["usd"])

        call.task.add_done_callback(finished)
        return call

    def _drop(self, run: str, starting: asyncio.Future[Call | None]) -> None:
        if not starting.cancelled() and starting.exception() is None:
            self.stop(run)

    async def _refuse(self, request: CallRequest, error: GateError) -> Reply:
        try:
            await audit_records.record_refusal(self.repositories, request, error)
        except GateError as failure:
            log.error("A refused call could not be audited: %s", failure)
        self._observe(request, error.code)
        return Reply(error=redact(error.text), meta={"run": request.id, "step": None, "pages": 0, "session": None})

    def _observe(
        self, request: CallRequest, outcome: str, step: str | None = None, pages: int = 0, usd: float = 0
    ) -> None:
        tool, seconds = request.name if request.name in TOOLS else "unknown", time.time() - request.started
        host = request.site_if_valid.host if request.site_if_valid else None
        finished = FinishedCall(
            request.id, request.principal, tool, outcome, request.started, seconds, host, step, pages, usd
        )
        for observer in self.observers:
            observer(finished)


@asynccontextmanager
async def open_gateway(files: PolicyFiles, home: Path, *, replica: bool = False) -> AsyncIterator[Gateway]:
    """Opens the store and starts the background loops. A `replica` on PostgreSQL also takes jobs from the queue."""
    try:
        store_settings = files.current().config.store
    except InvalidInput as error:
        # The server goes on, so that each call can tell its caller what is wrong until the file is mended.
        log.error("%s", error)
        store_settings = StoreSettings()
    async with AsyncExitStack() as stack:
        repositories = await stack.enter_async_context(open_repositories(home, store_settings))
        gateway = Gateway(files, repositories, store_settings)
        await stack.enter_async_context(in_background(poll(repositories, gateway.calls, gateway.services)))
        await stack.enter_async_context(in_background(publish_sessions(repositories, gateway.services)))
        await stack.enter_async_context(in_background(run_maintenance(repositories, files.current)))
        late = repeat("Storing late outcomes", gateway.record_late_outcomes, _LATE_OUTCOME_SECONDS)
        await stack.enter_async_context(in_background(late))
        stack.push_async_callback(gateway.aclose)
        if replica and not repositories.store.is_sqlite:
            from browsergate.gateway.job_queue import open_jobs

            gateway.jobs = await stack.enter_async_context(open_jobs(repositories.store, gateway.perform))
        yield gateway
