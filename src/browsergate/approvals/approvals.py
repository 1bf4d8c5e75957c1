"""Stores approvals and their answers, so that any process can answer what another one holds."""

import asyncio
import secrets
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace

from pydantic import TypeAdapter

from browsergate.approvals.questions import LASTING, Question, Reach, Ruling
from browsergate.approvals.recipe_rules import RecipeRule
from browsergate.errors import InvalidInput, NotFound, PolicyDenied
from browsergate.policy.grants import LOCAL, Principal
from browsergate.policy.operations import Operation
from browsergate.policy.request_decision import EarlierAnswer
from browsergate.policy.urls import Url
from browsergate.scope.scope import Scope
from browsergate.store.audit import AuditLog
from browsergate.store.database import AnyRow, Connection
from browsergate.store.heartbeat import Heartbeat
from browsergate.store.queries import approvals as queries
from browsergate.store.queries import credentials

_DELIVERY_SECONDS = 3
_QUESTION = TypeAdapter(Question)


@dataclass(frozen=True)
class Approval:
    id: str
    owner: str
    tenant: str
    run: str
    session: str | None
    question: Question
    state: str
    approvers: tuple[str, ...]
    self_approval: bool
    created: float
    expires: float
    decided_by: str | None = None
    reason: str | None = None
    reach: Reach | None = None

    @property
    def extent(self) -> str:
        """How much it covers as a lasting rule."""
        rule = self.question.recipe
        return (
            f"in the recipe {rule.name}, {rule.description}"
            if rule and self.reach == "recipe"
            else self.question.extent
        )

    @property
    def status(self) -> str:
        """The state in words. An approval counts as given only once the process that asked has taken it."""
        return {"used": "approved", "approved": "not delivered"}.get(self.state, self.state)

    def refusal(self, person: Principal) -> str | None:
        """Why `person` may not answer it. `local` at a terminal has the store itself, and so may answer any."""
        own = (person.name, person.tenant) == (self.owner, self.tenant)
        if own and not self.self_approval:
            return "its grant wants someone other than the caller to approve"
        if person == LOCAL and not own:
            return None
        if person.tenant != self.tenant or not (person.among(self.approvers) if self.approvers else own):
            return f"only {', '.join(self.approvers) or self.owner} may answer it"
        return None


class PendingApproval:
    """An approval that this process waits for."""

    def __init__(self, approval: Approval, caller: Principal) -> None:
        self.approval, self.caller = approval, caller
        self.ruling: asyncio.Future[Ruling] = asyncio.get_running_loop().create_future()

    async def wait(self) -> Ruling:
        return await asyncio.shield(self.ruling)


class Approvals:
    def __init__(self, audit: AuditLog, heartbeat: Heartbeat) -> None:
        self._audit, self._store, self._heartbeat = audit, audit.store, heartbeat
        self._polling = asyncio.Lock()
        self.held: dict[str, PendingApproval] = {}
        # Called with each new approval, to announce it.
        self.listeners: list[Callable[[Approval], None]] = []

    async def open(
        self, question: Question, scope: Scope, run: str, session: str | None, seconds: float
    ) -> PendingApproval:
        principal, grant, now = scope.permit.principal, scope.permit.grant, time.time()
        shown = scope.redactor.redact(asdict(replace(question, private=question.private or not scope.is_anonymous)))
        approval = Approval(
            id=f"a_{secrets.token_hex(6)}",
            owner=principal.name,
            tenant=principal.tenant,
            run=run,
            session=session,
            question=_QUESTION.validate_python(shown),
            state="pending",
            approvers=grant.approvers,
            self_approval=scope.permit.self_approval,
            created=now,
            expires=now + seconds,
        )
        row = {**asdict(approval), "writer": self._heartbeat.id, "covers": question.covers}
        facts = {"approval": approval.id, "principal": principal.name, "tenant": principal.tenant, "question": shown}
        await self._heartbeat.beat()
        await self._audit.append("question", run, facts, lambda db: queries.insert(db, row))
        self.held[approval.id] = held = PendingApproval(approval, principal)
        for listener in self.listeners:
            listener(approval)
        return held

    async def get(self, id: str) -> Approval:
        row = await self._store.read(queries.find, id.strip())
        if row is None:
            raise NotFound(f"there is no approval {id!r}. browsergate approvals list shows those that wait.")
        return _approval(row, row.held)

    async def pending(self) -> list[Approval]:
        return list(map(_approval, await self._store.read(queries.pending)))

    async def lasting(self, principal: Principal | None = None, *covers: str) -> list[Approval]:
        """The lasting rules: all of them, or those of one caller that cover one of `covers`."""
        return list(map(_approval, await self._store.read(queries.lasting, principal, covers)))

    async def lasting_answer(self, principal: Principal, operation: Operation, url: Url) -> EarlierAnswer | None:
        """Looks up what lasting rules say of an operation. One from an earlier release covers its whole path."""
        rules = await self.lasting(principal, str(operation), f"{operation.method} {url.origin}{url.path}")
        reaches = {
            rule.reach for rule in rules if not rule.question.by_operation or rule.question.covers == str(operation)
        }
        return "read" if "read" in reaches else "allowed" if reaches else None

    async def covers_for_recipe(self, principal: Principal, write: RecipeRule) -> bool:
        """Whether a person has approved such a write for the recipe that is sending it."""
        approved = (each.question.recipe for each in await self.lasting(principal) if each.reach == "recipe")
        return any(rule and rule.covers(write) for rule in approved)

    async def is_revoked(self, caller: Principal) -> bool:
        """Whether the API token that the caller came with is no longer valid."""
        if caller.token is None:
            return False
        tokens = await self._store.read(credentials.matching_tokens, id=caller.token, revoked=None)
        return not any(token.expires > time.time() for token in tokens)

    async def revoke(self, id: str, person: Principal) -> None:
        approval = await self.get(id)
        if approval.reach not in LASTING:
            raise InvalidInput(f"{approval.id} is not a lasting rule.")
        facts = {"approval": approval.id, "by": person.name}
        await self._audit.append(
            "revoked", approval.run, facts, lambda db: queries.update(db, approval.id, reach="once")
        )

    async def decide(self, id: str, person: Principal, approve: bool, reason: str = "", reach: Reach = "once") -> None:
        approval = await self.get(id)
        if refusal := approval.refusal(person):
            raise PolicyDenied(f"{person.name} may not answer {approval.id}: {refusal}.")
        if approval.state != "pending":
            raise InvalidInput(f"{approval.id} is no longer waiting: it was {approval.state}.")
        if reach == "recipe" and approval.question.recipe is None:
            raise InvalidInput(f"{approval.id} does not come from a recipe, so it cannot be approved for one.")
        if reach not in ("once", "recipe") and approval.question.covers is None:
            raise InvalidInput(f"{approval.id} can be approved only once.")
        if reach == "read" and not approval.question.may_be_read:
            raise InvalidInput(f"{approval.id} says that it changes something, so it cannot be treated as a read.")
        ruling = Ruling(
            "approved" if approve else "denied", person.name, reason[:500] or None, reach if approve else "once"
        )
        await self._close(approval, ruling, ("pending",))
        await self.poll()

    async def delivered(self, id: str) -> Approval:
        """Returns an approval after giving the process that holds its request a moment to take the answer."""
        deadline = time.monotonic() + _DELIVERY_SECONDS
        while (approval := await self.get(id)).state == "approved" and time.monotonic() < deadline:
            await asyncio.sleep(0.03)
        return approval

    async def withdraw(self, held: PendingApproval, reason: str) -> None:
        """Ends the approval of a request that no longer exists, even if it was given but not yet used."""
        async with self._polling:
            if held.approval.id in self.held:
                await self._end(held, Ruling("withdrawn", reason=reason))

    async def poll(self) -> None:
        """Hands answers to those who wait. An approval is marked used in the same step, so it works once."""
        async with self._polling:
            if not self.held:
                return
            for approval in map(_approval, await self._store.read(queries.with_ids, list(self.held))):
                if approval.state != "denied" and await self.is_revoked(self.held[approval.id].caller):
                    await self._end(
                        self.held[approval.id], Ruling("withdrawn", reason="the caller's token was revoked")
                    )
                elif approval.state == "approved":
                    await self._store.write(queries.update, approval.id, state="used")
                    ruling = Ruling("approved", approval.decided_by, approval.reason, approval.reach or "once")
                    self.held.pop(approval.id).ruling.set_result(ruling)
                elif approval.state == "denied":
                    self.held.pop(approval.id).ruling.set_result(Ruling("denied", approval.decided_by, approval.reason))
                elif approval.state == "expired":
                    await self._end(self.held[approval.id], Ruling("expired", reason="nobody answered in time"))

    async def _end(self, held: PendingApproval, ruling: Ruling) -> None:
        del self.held[held.approval.id]
        held.ruling.set_result(ruling)
        await self._close(held.approval, ruling, ("pending", "approved", "denied"))

    async def _close(self, approval: Approval, ruling: Ruling, from_states: tuple[str, ...]) -> None:
        def update(connection: Connection) -> None:
            values = {"state": ruling.state, "decided_by": ruling.by, "reason": ruling.reason, "reach": ruling.reach}
            if not queries.update(connection, approval.id, from_states, **values):
                raise InvalidInput(f"{approval.id} was answered by someone else a moment ago.")

        facts = {"approval": approval.id, "principal": approval.owner, "tenant": approval.tenant, **asdict(ruling)}
        await self._audit.append("ruling", approval.run, facts, update)


def _approval(row: AnyRow, held: bool = True) -> Approval:
    values = {name: getattr(row, name) for name in Approval.__dataclass_fields__}
    values |= {"question": _QUESTION.validate_python(row.question), "approvers": tuple(row.approvers)}
    if row.state == "pending" and (row.expires < time.time() or not held):
        values["state"] = "expired"
    return Approval(**values)
