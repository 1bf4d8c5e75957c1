"""Writes that a page makes by itself. They wait without a question, until the model asks for one with `send`."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field

from browsergate.browser.session.activity import Activity, Interaction
from browsergate.browser.session.pending_writes import PendingWrite, PendingWrites
from browsergate.browser.session.write_preview import WritePreview
from browsergate.errors import ActionFailed
from browsergate.policy.housekeeping import housekeeping_kind
from browsergate.runs.request_checks import listed

_MAX_HELD = 20
_MAX_NAME_LENGTH = 160


@dataclass(eq=False)
class QuietHold:
    preview: WritePreview
    # The page shows the same without it.
    incidental: bool
    # The tab or frame that sent it, and the id by which the browser reports it.
    frame: str = ""
    network_id: str | None = None
    # It is asked about if this action ends without any other write.
    unless_other_write: Interaction | None = None
    # Gives the write once it is to be asked about, or None if it is dropped.
    outcome: asyncio.Future[PendingWrite | None] = field(default_factory=asyncio.Future)

    @property
    def name(self) -> str:
        return str(self.preview.operation or self.preview.summary)[:_MAX_NAME_LENGTH]


class QuietHolds:
    def __init__(self, activity: Activity, writes: PendingWrites) -> None:
        self._activity, self._writes = activity, writes
        self._held: list[QuietHold] = []
        self._reported: set[str] = set()

    @property
    def needed(self) -> list[str]:
        """The names of those without which the page may be incomplete or wrong."""
        return list(dict.fromkeys(each.name for each in self._held if not each.incidental))

    async def wait(self, hold: QuietHold) -> PendingWrite | None:
        # A newer draft or layout replaces the older one.
        self.drop(
            lambda each: hold.incidental and each.name == hold.name and each.preview.summary == hold.preview.summary
        )
        if len(self._held) >= _MAX_HELD:
            oldest = min(self._held, key=lambda each: not each.incidental)
            self._activity.drop(oldest.name)
            self.drop(lambda each: each is oldest)
        self._held.append(hold)
        try:
            return await hold.outcome
        finally:
            self.drop(lambda each: each is hold)

    def drop(self, chosen: Callable[[QuietHold], bool] = lambda _: True) -> None:
        for hold in self._take(chosen):
            hold.outcome.set_result(None)

    def ask(self, chosen: Callable[[QuietHold], bool]) -> None:
        for hold in self._take(chosen):
            hold.outcome.set_result(self._writes.add(hold.preview))

    def drop_drafts(self) -> None:
        """Call it before a save, which makes them obsolete. An editor may wait for its draft before it saves."""
        self.drop(
            lambda each: each.preview.operation is not None and housekeeping_kind(each.preview.operation) == "draft"
        )

    def ask_if_only_write(self) -> None:
        """Call it when an action has ended."""
        interaction = self._activity.interaction
        if interaction and not interaction.writes:
            self.ask(lambda each: each.unless_other_write is interaction)

    def send(self, text: str | None) -> None:
        """Asks about those that `text` names or, without it, about those that the page may be waiting for."""
        words, names = (text or "").lower().split(), list(dict.fromkeys(each.name for each in self._held))
        if not names:
            raise ActionFailed("No request is being held quietly. Repeat the action that makes the page send it.")
        if words:
            described = ((each.name, f"{each.name} {each.preview.summary}".lower()) for each in self._held)
            chosen = [name for name, description in described if all(word in description for word in words)]
        else:
            chosen = names if len(names) == 1 else self.needed
        if not chosen:
            raise ActionFailed(f"Give `text` with words from one of the held requests: {', '.join(names)}.")
        self.ask(lambda each: each.name in chosen)

    def report(self) -> None:
        """Housekeeping is listed once. What the page may need is listed in every reply, for as long as it is held."""
        run, needed = self._activity.run, self.needed
        new = [name for name in dict.fromkeys(each.name for each in self._held) if name not in self._reported]
        self._reported.update(new)
        if new:
            run.record("held", requests=new)
        if needed:
            run.trail.meta["held"] = needed
            run.note(
                f"Held, not sent: {listed(needed)}. The page sent this by itself, and may be incomplete or wrong "
                "without it. If so, the send action asks the user for it."
            )
        if incidental := [name for name in new if name not in needed]:
            run.note(
                f"Held, not sent, as the page's own housekeeping: {listed(incidental)}. If the page is stuck or this "
                "is the change that you meant, the send action, with words of it as text, asks the user for it."
            )

    def _take(self, chosen: Callable[[QuietHold], bool]) -> list[QuietHold]:
        taken = [each for each in self._held if chosen(each)]
        self._held = [each for each in self._held if each not in taken]
        return [each for each in taken if not each.outcome.done()]
