"""One tool call: its caller, permit, budget, output and timeline."""

import asyncio
import copy
import hashlib
import math
import secrets
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from browsergate.approvals.approvals import PendingApproval
from browsergate.approvals.caller_history import CallerMarks
from browsergate.approvals.questions import Question, Ruling
from browsergate.approvals.recipe_rules import RunningRecipe
from browsergate.config.schema import LoadedPolicy
from browsergate.errors import ApprovalDenied
from browsergate.policy.permit import Permit
from browsergate.policy.urls import Site
from browsergate.runs.blocks import Block
from browsergate.runs.budget import BudgetTracker
from browsergate.runs.clock import Clock
from browsergate.runs.output import Output
from browsergate.runs.repositories import Repositories
from browsergate.scope.scope import Scope
from browsergate.store import artifacts, quotas
from browsergate.store.database import Connection
from browsergate.store.queries import runs

Rung = Literal["fetch", "render", "browser", "agent"]
_RUNGS: tuple[Rung, ...] = ("fetch", "render", "browser", "agent")
_EVENTS_AN_ENTRY = 500


def new_run_id() -> str:
    # Time first, so that new rows land at the end of each index.
    return f"r_{int(time.time()):x}{secrets.token_hex(5)}"


@dataclass
class Trail:
    """What the gateway reports and audits when the call ends."""

    rung: Rung | None = None
    session: str | None = None
    # The site that the session was on when this call joined it.
    session_site: Site | None = None
    events: list[dict[str, Any]] = field(default_factory=list)
    notes: dict[str, None] = field(default_factory=dict)
    # Added to `_meta.browsergate`.
    meta: dict[str, Any] = field(default_factory=dict)
    cleanup: dict[str, str] = field(default_factory=dict)
    # The device and session options that the call asked for, which a session's recording keeps.
    session_arguments: dict[str, Any] = field(default_factory=dict)
    # The recipe that the call is running, whose approvals then apply.
    recipe: RunningRecipe | None = None
    # Set to a list, it receives each block that is emitted.
    emitted: list[Block] | None = None
    progress: tuple[float, float | None, str] | None = None
    waiting_for: list[PendingApproval] = field(default_factory=list)
    # Set when `progress` or `waiting_for` changes.
    changed: asyncio.Event = field(default_factory=asyncio.Event)
    output_hash: Any = field(default_factory=hashlib.sha256)


@dataclass
class Charge:
    """The cost of one paid step. It starts as the estimate; set `usd` to the real cost once that is known."""

    usd: float


class Run:
    def __init__(
        self,
        id: str,
        permit: Permit,
        policy: LoadedPolicy,
        repositories: Repositories,
        max_tokens: int | None = None,
        *,
        tool: str = "",
    ) -> None:
        self.id, self.policy, self.repositories = id, policy, repositories
        self.principal, self.tool = permit.principal, tool or permit.tool
        # The site that its arguments name, if they name one.
        self.first_site = permit.site
        self.scope = Scope(permit, find_halt=repositories.halts.stopping)
        # It runs from the job queue; and this is not its first try.
        self.durable = self.resumed = False
        self.clock = Clock()
        self.spend = BudgetTracker(permit.budget, permit.rule, self.clock)
        self.output = Output(repositories.store, id, max_tokens)
        self.trail = Trail()
        self._marks: CallerMarks | None = None

    @property
    def permit(self) -> Permit:
        return self.scope.permit

    def attach(self, scope: Scope, session: str) -> None:
        """Joins a session's scope and inherits its grant, as the policy now stands."""
        scope.permit = self.policy.admit(self.principal, scope.permit.tool, scope.permit.site)
        scope.redactor.absorb(self.scope.redactor)
        self.scope, self.trail.session, self.trail.session_site = scope, session, scope.last_site
        self.spend = BudgetTracker(scope.permit.budget, scope.permit.rule, self.clock)

    def branch(self) -> "Run":
        """Returns a copy for a part of this call that has a budget of its own."""
        branch = copy.copy(self)
        branch.spend = BudgetTracker(self.permit.budget, self.permit.rule, self.clock, within=self.spend)
        return branch

    async def marks(self) -> CallerMarks:
        """Returns what the caller's earlier calls mean for this one. The store is read once."""
        self._marks = self._marks or await self.repositories.history.marks(self.principal)
        return self._marks

    def climb(self, rung: Rung) -> None:
        self.trail.rung = max(rung, self.trail.rung or rung, key=_RUNGS.index)

    def note(self, text: str) -> None:
        """Adds one line to the notes at the end of the reply."""
        self.trail.notes[text] = None

    def record(self, event: str, **facts: Any) -> None:
        """Adds to the timeline in the audit log. The facts are JSON values, and are redacted there."""
        self.trail.events.append({"event": event, "ms": round(self.clock.elapsed * 1000), **facts})

    def report(self, done: float, total: float | None, message: str) -> None:
        self.trail.progress = done, total, self.scope.redactor.redact(message)
        self.trail.changed.set()

    async def audit(self, kind: str, **facts: Any) -> None:
        """Writes an audit entry at once, for something that must be on record before it is sent."""
        who = {"principal": self.principal.name, "tenant": self.principal.tenant}
        await self.repositories.audit.append(kind, self.id, who | self.scope.redactor.redact(facts))

    async def emit(self, *blocks: Block, send: bool = True) -> None:
        """Adds to the reply. What was emitted is returned even if the call then fails.

        Without `send`, the blocks are only stored, for a later `read_result` with a query.
        """
        self.scope.on_emit()
        for block in blocks:
            if not block.is_picture:
                block = replace(block, text=self.scope.redactor.scrub(_well_formed(block.text)))
            if block.source:
                block = replace(block, source=self.scope.redactor.scrub(block.source))
            if send:
                self.trail.output_hash.update(block.text.encode())
                self.output.add(block)
            else:
                self.output.add_unsent(block)
            if self.trail.emitted is not None:
                self.trail.emitted.append(block)
        await self.output.spill(self.scope.signed_in)
        if len(self.trail.events) >= _EVENTS_AN_ENTRY:
            events, self.trail.events = self.trail.events, []
            await self.audit("events", events=events)

    async def keep(self, body: bytes, media_type: str) -> str:
        return await artifacts.keep(self.repositories.store, self.id, body, media_type, sealed=self.scope.signed_in)

    async def hold(self, question: Question) -> PendingApproval:
        """Stores a question, which can then be answered from anywhere. Works after the call has ended, too."""
        seconds = self.policy.config.approvals.expire_seconds
        return await self.repositories.approvals.open(question, self.scope, self.id, self.trail.session, seconds)

    async def ask(self, held: PendingApproval) -> Ruling:
        """Has this call's transport put the question to a person, and waits for the answer."""
        try:
            with self.clock.paused():
                await self.repositories.store.write(runs.update, self.id, approval=held.approval.id)
                self.trail.waiting_for.append(held)
                self.trail.changed.set()
                ruling = await held.wait()
        except asyncio.CancelledError:
            await self.repositories.approvals.withdraw(held, "the call was cancelled")
            raise
        finally:
            self.trail.waiting_for = [each for each in self.trail.waiting_for if each is not held]
        if ruling.by and ruling.reason and " " in ruling.reason:
            self.scope.redactor.spare(ruling.reason)
        self.record("approval", approval=held.approval.id, summary=held.approval.question.summary, ruling=str(ruling))
        return ruling

    async def confirm(self, question: Question) -> Ruling:
        """Raises `ApprovalDenied` unless a person approves."""
        ruling = await self.ask(await self.hold(question))
        if not ruling.approved:
            raise ApprovalDenied(f"{question.summary} was {ruling}. Nothing was done; do not try it again unasked.")
        return ruling

    @asynccontextmanager
    async def paying(self, estimate: float) -> AsyncIterator[Charge]:
        """Reserves the most that a step can cost, in the call's budget and the day's, before it is taken."""
        day, charge, principal = quotas.today(), Charge(estimate), self.principal
        daily = {
            f"{principal.tenant}/{principal.name}": self.permit.budget.daily_usd,
            f"tenant {principal.tenant}": self.policy.config.limits.tenant_daily_usd,
        }

        def add(connection: Connection, usd: float, bounded: bool) -> None:
            for subject, limit in daily.items():
                quotas.add_usd(connection, subject, day, usd, limit if bounded and limit is not None else math.inf)

        self.spend.take("usd", estimate)
        try:
            await self.repositories.store.write(lambda connection: add(connection, estimate, bounded=estimate > 0))
        except BaseException:
            self.spend.add("usd", -estimate)
            raise
        try:
            yield charge
        finally:
            self.spend.add("usd", charge.usd - estimate)
            await self.repositories.store.write(
                lambda connection: add(connection, charge.usd - estimate, bounded=False)
            )


def _well_formed(text: str) -> str:
    """Replaces lone surrogates, which a script can put in a page and no JSON writer accepts."""
    return text if text.isascii() else text.encode(errors="replace").decode()
