"""Executes one admitted call and composes its reply. It runs as a task, because it may outlast its request."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from browsergate.errors import BackendFailed, GateError, Halted
from browsergate.gateway.audit_records import record_outcome
from browsergate.policy.grants import Principal
from browsergate.runs.reply import Progress, Reply
from browsergate.runs.run import Run
from browsergate.runs.run_status import awaiting_approval, still_running, with_cursor
from browsergate.tools.services import Services
from browsergate.tools.tool import Arguments, Tool


@dataclass(frozen=True)
class FinishedCall:
    run: str
    principal: Principal
    # "unknown" where the caller named no real tool.
    tool: str
    # "ok", "cancelled" or an error code.
    outcome: str
    # Seconds since 1970.
    started: float
    seconds: float
    host: str | None = None
    step: str | None = None
    pages: int = 0
    usd: float = 0


Observer = Callable[[FinishedCall], None]

log = logging.getLogger(__name__)

# Stages stop on time and return what they have. This is for work that does not.
_GRACE_SECONDS = 1.0
_PROGRESS_SECONDS = 0.05


class Call:
    def __init__(self, run: Run, tool: Tool[Any], arguments: Arguments, services: Services) -> None:
        self.run = run
        self._stopped: tuple[str, GateError] | None = None
        # Nobody waits on the task, so its reply must be stored.
        self.detached = run.durable
        self.outcome = "ok"
        # The reply that the caller got in place of the result, if the outcome could not be stored.
        self.withheld: Reply | None = None
        self.audited = self._ending = self._begun = self._abandoned = False
        self.task = asyncio.create_task(self._work(tool, arguments, services), name=run.id)
        self.task.add_done_callback(lambda _: run.trail.changed.set())

    def stop(self, outcome: str = "cancelled", why: str = "the run was cancelled") -> None:
        if self._stopped is None and not self._ending:
            self._stopped = outcome, Halted(f"{why}.")
            if self._begun:
                self.task.cancel()

    def abandon(self) -> None:
        """Stops a durable run without storing an outcome, so that another replica can resume it."""
        self._abandoned = True
        self.stop()

    async def reply(self, seconds: float | None, progress: Progress | None) -> Reply:
        """Waits for the result.

        If the call needs an approval or outlasts `seconds`, the reply says how to follow it.
        """
        trail, reported = self.run.trail, 0.0
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not self.task.done() and not trail.waiting_for:
                    await trail.changed.wait()
                    trail.changed.clear()
                    # The protocol wants each figure to be greater than the last.
                    if progress and trail.progress and trail.progress[0] > reported:
                        reported = trail.progress[0]
                        await progress(*trail.progress)
                        await asyncio.wait([self.task], timeout=_PROGRESS_SECONDS)
        if self._ending or self.task.done():
            return await asyncio.shield(self.task)
        self.detached = True
        if trail.waiting_for:
            return await awaiting_approval(self.run.repositories, self.run.id, trail.waiting_for[0].approval)
        await self.run.repositories.heartbeat.beat()
        return still_running(self.run.id, int(self.run.spend.used["pages"]))

    async def _work(self, tool: Tool[Any], arguments: Arguments, services: Services) -> Reply:
        run, self._begun = self.run, True
        failure: GateError | None = None
        try:
            if self._stopped:
                raise asyncio.CancelledError
            seconds = run.permit.budget.seconds
            async with run.clock.limit(seconds + _GRACE_SECONDS, run.spend.exceeded("budget.seconds", seconds)):
                await tool.handler(arguments, run, services)
        except asyncio.CancelledError:
            self.outcome, failure = self._stopped or ("cancelled", Halted("the run was cancelled."))
        except GateError as error:
            self.outcome, failure = error.code, error
        except Exception as error:
            log.exception("%s failed in run %s", run.tool, run.id)
            failure = BackendFailed(f"browsergate has a fault ({type(error).__name__}). Its log has the details.")
            self.outcome = failure.code
        self._ending = True
        reply = self._compose(failure)
        if self._abandoned:
            return reply
        try:
            if not run.scope.is_anonymous:
                await run.repositories.history.note_signed_in_read(run.principal, run.scope.visited)
            await record_outcome(run, self.outcome, reply, keep_reply=self.detached)
            self.audited = True
        except GateError as error:
            withheld = BackendFailed(f"the call ran, but its result is withheld since it could not be audited: {error}")
            self.withheld = Reply(error=withheld.text, meta=reply.meta)
            return self.withheld
        return with_cursor(reply, run.id)

    def _compose(self, failure: GateError | None) -> Reply:
        run = self.run
        trail, scope = run.trail, run.scope
        scope.on_emit()
        notes = list(trail.notes)
        if scope.blocked:
            remedy = "" if failure else f" {next(iter(scope.blocked.values())).remedy}"
            notes.append(f"Blocked by policy: {_some(list(scope.blocked))}.{remedy}")
        if reported := [site for (site, _), decision in scope.reached.items() if decision.reported]:
            notes.append(f"Outside the grant, and allowed only because it is report-only: {_some(reported)}.")
        meta = {"run": run.id, "step": trail.rung, "pages": int(run.spend.used["pages"]), "session": trail.session}
        return Reply(
            blocks=run.output.first,
            notes=tuple(scope.redactor.redact(notes)),
            error=scope.redactor.redact(failure.text) if failure else None,
            meta=meta | trail.meta,
            more=2 if run.output.parts > 1 else None,
        )


def _some(names: list[str]) -> str:
    names = list(dict.fromkeys(names))
    return ", ".join(names[:10]) + (f" and {len(names) - 10} more" if len(names) > 10 else "")
