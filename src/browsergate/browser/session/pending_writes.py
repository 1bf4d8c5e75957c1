"""Clearing a write: by the grant, by an earlier answer, or by a person."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from browsergate.approvals.approvals import PendingApproval
from browsergate.approvals.questions import Question
from browsergate.browser.actions import ActionStep
from browsergate.browser.session.activity import Activity
from browsergate.browser.session.write_preview import WritePreview
from browsergate.errors import ActionFailed, ApprovalDenied, Halted, PolicyDenied
from browsergate.runs.run import Run

# More would only teach the approver to click yes.
_MAX_WAITING = 8
_MAX_DENIALS = 3
_CLEARED = "an answer to another question covers it"
_STILL_DENIED = "a person has denied such a write since the last action"


class Abandoned(ActionFailed):
    """The request no longer exists, so nobody has said no to it."""


@dataclass(eq=False)
class PendingWrite:
    """A write on its way through, from the moment that it is seen until it is sent or dropped."""

    write: WritePreview
    held: PendingApproval | None = None
    # A call has put it to a person.
    asked: bool = False
    # Why it is not to be asked about after all.
    void: str | None = None
    moved: asyncio.Event = field(default_factory=asyncio.Event)


class PendingWrites:
    def __init__(
        self, activity: Activity, waiting: asyncio.Event, scene: Callable[[], Awaitable[tuple[str, str | None]]]
    ) -> None:
        """`waiting` is set when a request of the page begins to wait. `scene` gives the page's URL and picture."""
        self.open: list[PendingWrite] = []
        self._activity, self._waiting, self._scene = activity, waiting, scene
        self._allowed: set[str] = set()
        # What has been denied since the model last acted, and that step.
        self._denied: list[WritePreview] = []
        self._denied_at: ActionStep | None = None

    @contextmanager
    def holding(self, write: WritePreview) -> Iterator[PendingWrite]:
        self.open.append(hold := PendingWrite(write))
        try:
            yield hold
        finally:
            self.open.remove(hold)
            hold.moved.set()

    async def confirm(self, write: WritePreview) -> None:
        """For what the call itself is about to do."""
        with self.holding(write) as hold:
            await self.clear(hold, asker=self._activity.run)

    async def clear(self, hold: PendingWrite, asker: Run | None = None) -> bool:
        """Returns once the write is allowed and on record: True if a person approved this very one. Else raises."""
        write, activity = hold.write, self._activity
        cause = self._cause()
        # It may have got this far as a subresource, which can be fetched from sites that take no writes.
        activity.run.scope.check(write.url.site)
        answer, rule = self._answer(write)
        approval = None
        facts = {"method": write.method, "url": write.url.href, "fingerprint": write.fingerprint}
        if activity.person:
            # What they typed may be in the query, and is not yet known to be secret.
            rule, cause = "take-over", activity.person
            facts = {"method": write.method, "url": write.url.origin + write.url.path}
        elif answer == "ask" and await self._is_covered(write):
            rule = "an earlier approval"
        elif answer == "ask":
            approval = await self._put(hold, cause, asker)
            # The policy may have changed, or the profile ended, while the person thought.
            self._answer(write)
            await activity.run.repositories.halts.refresh()
            activity.run.scope.check(write.url.site)
        if halt := activity.run.scope.halted():
            raise Halted(f"{halt}. {write.summary} was not sent.")
        run = activity.run
        await run.audit("write", session=run.trail.session, cause=cause, rule=rule, approval=approval, **facts)
        return approval is not None

    def is_allowed(self, write: WritePreview) -> bool:
        return self._ruled(write)[0] == "allow" or write.covers in self._allowed

    async def put_to(self, run: Run, *, only_new: bool = False) -> None:
        """Has the call ask about each write that waits, and returns when none is left."""
        while hold := next((each for each in self.open if not (only_new and each.asked)), None):
            if hold.held and not hold.held.ruling.done():
                hold.asked = True
                await run.ask(hold.held)
            else:
                hold.moved.clear()
                await hold.moved.wait()

    async def withdraw(self, hold: PendingWrite, reason: str) -> None:
        hold.void = hold.void or reason
        if hold.held:
            await self._activity.run.repositories.approvals.withdraw(hold.held, reason)

    async def withdraw_all(self, reason: str) -> None:
        for hold in list(self.open):
            await self.withdraw(hold, reason)

    def _ruled(self, write: WritePreview) -> tuple[str, str]:
        """A site may or may not heed a request's wish to be treated as another method, so the stricter rule holds."""
        permit = self._activity.run.permit
        answers = [permit.write(method, write.url)[:2] for method in (write.method, write.sent_as) if method]
        return min(answers, key=lambda answer: ("deny", "ask", "allow").index(answer[0]))

    def _answer(self, write: WritePreview) -> tuple[str, str]:
        answer, rule = self._ruled(write)
        if answer == "deny":
            raise PolicyDenied(f"{write.summary} is a write that the policy denies ({rule}). Nothing was sent.")
        return answer, rule

    async def _is_covered(self, write: WritePreview) -> bool:
        run = self._activity.run
        if write.covers is None:
            return False
        return write.covers in self._allowed or bool(
            await run.repositories.approvals.lasting(run.principal, write.covers)
        )

    def _denials(self) -> list[WritePreview]:
        if self._denied_at is not self._activity.step:
            self._denied, self._denied_at = [], self._activity.step
        return self._denied

    def _stays_denied(self, write: WritePreview) -> bool:
        """A page that tries again must not wear the approver down: a no stands until the model next acts."""
        denied = self._denials()
        return len(denied) >= _MAX_DENIALS or any(
            (each.method, each.url.origin, each.url.path) == (write.method, write.url.origin, write.url.path)
            for each in denied
        )

    def _cause(self) -> str:
        step = self._activity.step
        if step is None:
            return "the page, as it loaded"
        return step.description if self._activity.acting else f"the page, some time after {step.description}"

    async def _put(self, hold: PendingWrite, cause: str, asker: Run | None) -> str | None:
        """The id of the approval; None if another one came to cover it."""
        write = hold.write
        if self.open.index(hold) >= _MAX_WAITING:
            raise Abandoned(f"{write.summary} was dropped, since {_MAX_WAITING} writes are waiting already.")
        if asker is None:
            if self._stays_denied(write):
                raise Abandoned(f"{write.summary} was dropped: {_STILL_DENIED}.")
            self._waiting.set()
        page, picture = await self._scene()
        question = Question(
            write.summary, write.fields, cause, page, caveats=write.caveats, covers=write.covers,
            fingerprint=write.fingerprint, picture=picture,
        )  # fmt: skip
        if hold.void == _CLEARED:
            return None
        hold.held = held = await self._activity.run.hold(question)
        if hold.void:
            await self.withdraw(hold, hold.void)
        hold.asked = asker is not None
        hold.moved.set()
        ruling = await (asker.ask(held) if asker else held.wait())
        if ruling.state == "withdrawn":
            if ruling.reason == _CLEARED:
                return None
            raise Abandoned(f"{write.summary} was not sent: {ruling.reason}.")
        if not ruling.approved:
            self._denials().append(write)
            for other in [each for each in self.open if each is not hold and self._stays_denied(each.write)]:
                await self.withdraw(other, _STILL_DENIED)
            raise ApprovalDenied(f"{write.summary} was {ruling}. Nothing was sent; do not try it again unasked.")
        if write.covers and (ruling.reach != "once" or write.for_session):
            # A lasting rule is looked up each time instead, so that revoking it takes effect.
            if ruling.reach != "always":
                self._allowed.add(write.covers)
            for other in [each for each in self.open if each is not hold and each.write.covers == write.covers]:
                await self.withdraw(other, _CLEARED)
        return held.approval.id
