"""What a session is doing at this moment: the circumstances in which its requests are judged."""

from dataclasses import dataclass, field

from browsergate.browser.actions import ActionStep
from browsergate.errors import ActionFailed, ApprovalDenied, GateError
from browsergate.runs.run import Run

_MAX_LISTED = 20


@dataclass
class Activity:
    # The call under way, or else the last one.
    run: Run
    # The last step that did something to a page, as opposed to looking at it.
    step: ActionStep | None = None
    acting: bool = False
    # Who has taken the controls over, if anyone has.
    person: str | None = None
    # Something of the model's has reached a page.
    touched: bool = False
    # The tabs whose documents have loaded since, by frame id.
    untouched: set[str] = field(default_factory=set)
    # The step's control promises a change, and no request has been held for it yet.
    suspect: bool = False
    consent_requests: int = 0
    writes_sent: int = 0
    # What ends the action under way: a denial, or a refusal.
    failure: GateError | None = None
    # For the next reply.
    notes: dict[str, None] = field(default_factory=dict)
    dropped: dict[str, None] = field(default_factory=dict)

    def fail(self, error: GateError, *, caused: bool) -> None:
        """What the page did of its own accord is only noted, so that it cannot fail every call."""
        if caused and self.acting and not self.failure:
            self.failure = error
        elif caused and self.acting and isinstance(error, ApprovalDenied) and isinstance(self.failure, ActionFailed):
            # A denial says more than what was dropped because of it.
            self.note(f"Not sent: {self.failure}")
            self.failure = error
        else:
            self.note(f"Not sent: {error}")

    def note(self, text: str) -> None:
        if len(self.notes) < _MAX_LISTED:
            self.notes[text] = None

    def drop(self, what: str) -> None:
        if len(self.dropped) < _MAX_LISTED:
            self.dropped[what] = None

    def report(self) -> None:
        """Hands what has gathered to the call under way."""
        for note in self.notes:
            self.run.note(note)
        if dropped := list(self.dropped):
            more = f" and {len(dropped) - 3} more" if len(dropped) > 3 else ""
            self.run.note(f"Background writes dropped: {', '.join(dropped[:3])}{more}.")
            self.run.record("dropped", requests=dropped)
        self.notes, self.dropped = {}, {}
