"""What a session is doing at this moment: the circumstances in which its requests are judged."""

import time
from dataclasses import dataclass, field

from browsergate.browser.actions import ActionStep
from browsergate.browser.session.edits import Edits
from browsergate.browser.session.uploads import ApprovedUploads
from browsergate.errors import ActionFailed, ApprovalDenied, GateError
from browsergate.policy.destructive import is_destructive_control
from browsergate.policy.request_decision import Control, Trigger
from browsergate.policy.requests import PageRequest
from browsergate.policy.urls import Url
from browsergate.runs.request_checks import listed
from browsergate.runs.run import Run

_MAX_LISTED = 20
# For this long after an action, what the page sends is still taken for its answer to it.
_REQUEST_AFTERMATH_SECONDS = 5
_MESSAGE_AFTERMATH_SECONDS = 1.5
_GERUNDS = {
    "click": "clicking", "double-click": "double-clicking", "fill": "filling", "type": "typing", "select": "selecting",
    "press": "pressing", "check": "ticking", "drag": "dragging",
}  # fmt: skip


@dataclass(eq=False)
class Interaction:
    """An action that gives the page some input, as opposed to looking at it or scrolling it."""

    step: ActionStep
    page: Url | None
    # What it activates, if anything.
    control: Control | None
    ended: float | None = None
    # The writes that it has led to, apart from the page's housekeeping.
    writes: int = 0

    @property
    def is_destructive(self) -> bool:
        return self.control is not None and is_destructive_control(self.control.label, self.control.href)

    def is_within(self, seconds: float) -> bool:
        return self.ended is None or time.monotonic() < self.ended + seconds


@dataclass
class Activity:
    # The call under way, or else the last one.
    run: Run
    # The last step that did something to a page, as opposed to looking at it.
    step: ActionStep | None = None
    # None until something of the model's has reached a page.
    interaction: Interaction | None = None
    # An action of any kind is under way.
    acting: bool = False
    # Who has taken the controls over, if anyone has.
    person: str | None = None
    # By frame id: the tabs whose documents have loaded since the last interaction, and those that it opened.
    untouched: set[str] = field(default_factory=set)
    popups: set[str] = field(default_factory=set)
    edits: Edits = field(default_factory=Edits)
    uploads: ApprovedUploads = field(default_factory=ApprovedUploads)
    consent_requests: int = 0
    writes_sent: int = 0
    # What ends the action under way: a denial, or a refusal.
    failure: GateError | None = None
    # For the next reply.
    notes: dict[str, None] = field(default_factory=dict)
    dropped: dict[str, None] = field(default_factory=dict)

    @property
    def is_interacting(self) -> bool:
        return self.interaction is not None and self.interaction.ended is None

    @property
    def has_just_interacted(self) -> bool:
        return self.interaction is not None and self.interaction.is_within(_MESSAGE_AFTERMATH_SECONDS)

    @property
    def cause(self) -> str:
        """What led to a request, for the record."""
        step = self.interaction.step if self.interaction else self.step
        if step is None or (self.interaction is None and not self.acting):
            return "the page, as it loaded"
        direct = self.is_interacting or self.interaction is None
        return step.description if direct else f"the page, some time after {step.description}"

    @property
    def subject(self) -> str:
        """The same as the subject of a sentence, such as 'clicking the button "Save"'."""
        step = self.step if self.interaction is None else self.interaction.step
        if step is None or step.action.action in ("navigate", "tabs"):
            return "opening the page"
        verb, _, rest = step.description.partition(" ")
        if verb == "send":
            return "the page by itself, as the model now asks,"
        doing = f"{_GERUNDS[verb]} {rest}" if verb in _GERUNDS else f"the action {step.description}"
        doing = doing.replace(f' {step.role} "', f' the {step.role} "', 1)
        return doing if self.is_interacting else f"after {doing}, the page"

    def trigger(self, frame: str) -> Trigger:
        """What a request from this tab, frame or worker is an answer to."""
        interaction = self.interaction
        if frame in self.untouched:
            return "load"
        if interaction is None or (self.untouched - self.popups and interaction.step.action.action != "send"):
            return "idle"
        return "action" if not interaction.writes or interaction.is_within(_REQUEST_AFTERMATH_SECONDS) else "idle"

    def begin(self, interaction: Interaction) -> None:
        self.interaction = interaction
        if interaction.step.action.action != "send":
            self.untouched.clear()
            self.popups.clear()

    def end_action(self) -> None:
        self.acting = False
        if self.interaction and self.interaction.ended is None:
            self.interaction.ended = time.monotonic()

    def note_new_document(self, tab: str) -> None:
        self.untouched.add(tab)
        if tab not in self.popups:
            self.edits.reset()
            self.uploads.clear()

    def note_sent(self, request: PageRequest, *, incidental: bool) -> None:
        self.note(f"Sent: {request}")
        if not incidental:
            self.writes_sent += 1
            if self.edits.carried_by(request):
                self.edits.reset()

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
        elif text not in self.notes:
            self.notes["More happened than these notes have room for. The network action lists every request."] = None

    def drop(self, what: str) -> None:
        if len(self.dropped) < _MAX_LISTED:
            self.dropped[what] = None

    def report(self) -> None:
        """Hands what has gathered to the call under way."""
        for note in self.notes:
            self.run.note(note)
        if dropped := list(self.dropped):
            self.run.note(f"Background writes dropped: {listed(dropped)}.")
            self.run.record("dropped", requests=dropped)
        self.notes, self.dropped = {}, {}
