"""The writes of a session that wait, and how each is cleared: by the config, by an earlier answer, or by a person."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from browsergate.approvals.approvals import PendingApproval
from browsergate.approvals.questions import Question
from browsergate.approvals.recipe_rules import RecipeRule
from browsergate.browser.actions import ActionStep
from browsergate.browser.session.activity import Activity
from browsergate.browser.session.write_preview import WritePreview
from browsergate.errors import ActionFailed, ApprovalDenied, PolicyDenied
from browsergate.policy.operations import Operation
from browsergate.policy.request_decision import RequestContext, RequestDecision, decide
from browsergate.runs.request_checks import record_write
from browsergate.runs.run import Run

# More would only teach the approver to click yes.
_MAX_WAITING = 8
_MAX_DENIALS = 3
_COVERED = "an answer to another question covers it"
_STILL_DENIED = "a person has denied such a write since the last action"


class WriteAbandoned(ActionFailed):
    """The request no longer exists, so nobody has said no to it."""


@dataclass(eq=False)
class PendingWrite:
    """A write from the moment that it is to be cleared until it is sent or dropped."""

    preview: WritePreview
    approval: PendingApproval | None = None
    # What an approval for the recipe that is running would cover.
    recipe_rule: RecipeRule | None = None
    # A call has put it to a person.
    asked: bool = False
    # Why it is not to be asked about after all.
    withdrawn: str | None = None
    changed: asyncio.Event = field(default_factory=asyncio.Event)


class PendingWrites:
    def __init__(
        self, activity: Activity, waiting: asyncio.Event, capture: Callable[[], Awaitable[tuple[str, str | None]]]
    ) -> None:
        """`waiting` is set when a request of the page begins to wait. `capture` gives the page's URL and screenshot."""
        self.open: list[PendingWrite] = []
        # What a person has allowed for the rest of the session.
        self.allowed: set[str] = set()
        self._activity, self._waiting, self._capture = activity, waiting, capture
        # What has been denied since the model last acted, and that step.
        self._denied: list[WritePreview] = []
        self._denied_at: ActionStep | None = None

    def add(self, preview: WritePreview) -> PendingWrite:
        """From now on a call waits for it, until `holding` it has ended."""
        self.open.append(write := PendingWrite(preview))
        return write

    @contextmanager
    def holding(self, write: PendingWrite) -> Iterator[None]:
        try:
            yield
        finally:
            self.open.remove(write)
            write.changed.set()

    async def decide_action(self, preview: WritePreview, context: RequestContext) -> RequestDecision:
        """Decides what is not an HTTP request: a download, an upload, a WebSocket or a page's tool."""
        run, covers = self._activity.run, preview.covers
        if covers and (covers in self.allowed or await run.repositories.approvals.lasting(run.principal, covers)):
            context = replace(context, earlier="allowed")
        return decide(run.permit, preview.request, context)

    async def confirm(self, preview: WritePreview) -> bool:
        """Clears what the call itself is about to do. True if a person was asked."""
        decision = await self.decide_action(preview, RequestContext())
        with self.holding(write := self.add(preview)):
            return await self.clear(write, decision, asker=self._activity.run)

    async def clear(self, write: PendingWrite, decision: RequestDecision, asker: Run | None = None) -> bool:
        """Returns once the write is allowed and on record, with True if a person approved this very one."""
        preview, activity, url = write.preview, self._activity, write.preview.request.url
        cause, rule, approval = activity.cause, decision.rule, None
        facts = {"method": preview.request.effective_method, "url": url.href, "fingerprint": preview.fingerprint}
        if preview.operation and preview.operation.names:
            facts["operation"] = " ".join(preview.operation.names)
        # It may have got this far as a subresource, which can be fetched from sites that take no writes.
        activity.run.scope.check(url.site)
        _refuse_if_denied(preview, decision)
        if activity.person:
            # What they typed may be in the query, and is not yet known to be secret.
            rule, cause = "take-over", activity.person
            facts = {"method": facts["method"], "url": url.origin + url.path}
        elif decision.verdict != "allow" and await self._is_approved_for_recipe(write):
            rule = "an approval for the recipe"
        elif decision.verdict != "allow":
            approval = await self._ask(write, asker)
            # The policy may have changed, or the profile ended, while the person thought.
            _refuse_if_denied(preview, decide(activity.run.permit, preview.request, RequestContext(earlier="denied")))
            await activity.run.repositories.halts.refresh()
            activity.run.scope.check(url.site)
        await record_write(activity.run, preview.summary, cause=cause, rule=rule, approval=approval, **facts)
        return approval is not None

    async def put_to(self, run: Run, *, only_new: bool = False) -> None:
        """Has the call ask about each write that waits, and returns when none is left."""
        while write := next((each for each in self.open if not (only_new and each.asked)), None):
            if write.approval and not write.approval.ruling.done():
                write.asked = True
                await run.ask(write.approval)
            else:
                write.changed.clear()
                await write.changed.wait()

    async def withdraw(self, write: PendingWrite, reason: str) -> None:
        write.withdrawn = write.withdrawn or reason
        if write.approval:
            await self._activity.run.repositories.approvals.withdraw(write.approval, reason)

    async def withdraw_all(self, reason: str) -> None:
        for write in list(self.open):
            await self.withdraw(write, reason)

    async def _is_approved_for_recipe(self, write: PendingWrite) -> bool:
        run, request = self._activity.run, write.preview.request
        if run.trail.recipe and (write.preview.operation or request.method == "DOWNLOAD"):
            operation = write.preview.operation or Operation(request.method, request.url.origin, "")
            sent = (*request.query_fields, *request.parsed_body.fields) if write.preview.operation else ()
            fields = [(each.name, each.value if each.file is None else f"{each.file} {each.value}") for each in sent]
            write.recipe_rule = run.trail.recipe.rule_for(operation, fields, run.scope.redactor)
        rule = write.recipe_rule
        return rule is not None and await run.repositories.approvals.covers_for_recipe(run.principal, rule)

    def _denials(self) -> list[WritePreview]:
        if self._denied_at is not self._activity.step:
            self._denied, self._denied_at = [], self._activity.step
        return self._denied

    def _stays_denied(self, preview: WritePreview) -> bool:
        """A page that tries again must not wear the approver down, so a denial stands until the model next acts."""
        denied = self._denials()
        return len(denied) >= _MAX_DENIALS or any(
            (each.operation or each.summary) == (preview.operation or preview.summary) for each in denied
        )

    async def _ask(self, write: PendingWrite, asker: Run | None) -> str | None:
        """The id of the approval, or None if another one came to cover it."""
        preview = write.preview
        if self.open.index(write) >= _MAX_WAITING:
            raise WriteAbandoned(f"{preview.summary} was dropped, since {_MAX_WAITING} writes are waiting already.")
        if asker is None:
            if self._stays_denied(preview):
                raise WriteAbandoned(f"{preview.summary} was dropped: {_STILL_DENIED}.")
            self._waiting.set()
        question = await self._question(write)
        if write.withdrawn == _COVERED:
            return None
        write.approval = approval = await self._activity.run.hold(question)
        if write.withdrawn:
            await self.withdraw(write, write.withdrawn)
        write.asked = asker is not None
        write.changed.set()
        ruling = await (asker.ask(approval) if asker else approval.wait())
        if ruling.state == "withdrawn":
            if ruling.reason == _COVERED:
                return None
            raise WriteAbandoned(f"{preview.summary} was not sent: {ruling.reason}.")
        if not ruling.approved:
            await self._note_denial(write)
            raise ApprovalDenied(f"{preview.summary} was {ruling}. Nothing was sent; do not try it again unasked.")
        if preview.covers and (ruling.reach not in ("once", "recipe") or preview.for_session):
            # A lasting rule is looked up each time instead, so that revoking it takes effect.
            if ruling.reach not in ("always", "read"):
                self.allowed.add(preview.covers)
            for other in [each for each in self.open if each is not write and each.preview.covers == preview.covers]:
                await self.withdraw(other, _COVERED)
        return approval.approval.id

    async def _question(self, write: PendingWrite) -> Question:
        preview, cause, subject = write.preview, self._activity.cause, self._activity.subject
        page, screenshot = await self._capture()
        return Question(
            preview.summary,
            preview.fields,
            cause,
            page,
            caveats=preview.caveats,
            covers=preview.covers,
            fingerprint=preview.fingerprint,
            picture=screenshot,
            headline=f"On {preview.request.url.site}, {subject} {preview.effect}.",
            by_operation=preview.operation is not None,
            may_be_read=preview.may_be_read and preview.covers is not None,
            recipe=write.recipe_rule,
        )

    async def _note_denial(self, write: PendingWrite) -> None:
        run, request = self._activity.run, write.preview.request
        self._denials().append(write.preview)
        for other in [each for each in self.open if each is not write and self._stays_denied(each.preview)]:
            await self.withdraw(other, _STILL_DENIED)
        if request.method == "GET":
            await run.repositories.history.note_denied(run.principal, request.url)
            (await run.marks()).deny(request.url)


def _refuse_if_denied(preview: WritePreview, decision: RequestDecision) -> None:
    if decision.verdict == "deny":
        raise PolicyDenied(f"{preview.summary} is a write that the policy denies ({decision.rule}). Nothing was sent.")
