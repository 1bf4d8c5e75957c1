"""What a session has done, kept so that a recipe can be made of it while it is open or after it has closed."""

import time
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import TypeAdapter

from browsergate.browser.actions.element_description import DescribedTarget, ElementDescription
from browsergate.browser.actions.schema import TYPING, Action
from browsergate.policy.grants import Principal
from browsergate.store import bodies
from browsergate.store.database import Store
from browsergate.store.queries import recipes
from browsergate.store.queries.encrypted_columns import recording_label

MAX_STEPS = 500
_MAX_TWINS = 40
# These serve the model that is finding its way, and a replay has no use for them.
_UNRECORDED = frozenset({"snapshot", "screenshot", "find", "console", "network"})


@dataclass(frozen=True)
class RecordedStep:
    """An action that succeeded. Secrets are placeholders in it, as the caller gave them."""

    action: Action
    description: str
    target: DescribedTarget | None = None
    to: DescribedTarget | None = None
    typed_password: bool = False
    # It led to a write; the site refused one; and the tab went to another page.
    wrote: bool = False
    rejected: bool = False
    navigated: bool = False


@dataclass
class Recording:
    # The tool whose grant the session has.
    tool: str
    # Those of browser_open that would open it again.
    arguments: dict[str, Any]
    steps: list[RecordedStep] = field(default_factory=list)
    overflowed: bool = False
    # A person took the session over, and what they did is not among the steps.
    taken_over: bool = False

    def add(self, step: RecordedStep) -> None:
        if step.action.action in _UNRECORDED or step.action.op == "list":
            return
        if len(self.steps) >= MAX_STEPS:
            self.overflowed = True
        else:
            self.steps.append(replace(step, target=_with_few_twins(step.target), to=_with_few_twins(step.to)))

    def mark_write(self, *, rejected: bool) -> None:
        acting = [at for at, step in enumerate(self.steps) if step.action.action not in ("wait", "read", "extract")]
        if acting:
            self.steps[acting[-1]] = replace(self.steps[acting[-1]], wrote=True, rejected=rejected)

    async def save(self, store: Store, owner: Principal, session: str, *, signed_in: bool) -> None:
        """Typed text may be a password that the model was told, so it is encrypted too."""
        sealed = signed_in or any(step.action.action in TYPING for step in self.steps)
        text = TypeAdapter(Recording).dump_json(self, exclude_defaults=True)
        row = {"session": session, "owner": owner.name, "tenant": owner.tenant, "created": time.time()}
        row |= await bodies.to_columns(store, text, recording_label(session), sealed=sealed)
        await store.write(recipes.put_recording, row)

    @classmethod
    async def load(cls, store: Store, owner: Principal, session: str) -> "Recording | None":
        row = await store.read(recipes.find_recording, owner, session)
        if row is None:
            return None
        return TypeAdapter(cls).validate_json(await bodies.from_row(store, row, recording_label(session)))


def _with_few_twins(target: DescribedTarget | None) -> DescribedTarget | None:
    """Keeps the twins that are hardest to tell from the element."""
    if target is None or len(target.elements) <= _MAX_TWINS:
        return target
    own = _traits(target.element)
    places = range(len(target.elements))
    nearest = sorted(places, key=lambda at: (at != target.index, -len(own & _traits(target.elements[at]))))
    kept = sorted(nearest[:_MAX_TWINS])
    return replace(target, elements=tuple(target.elements[at] for at in kept), index=kept.index(target.index))


def _traits(element: ElementDescription) -> set[str]:
    texts = (each.text for ring in element.rings for each in ring.texts)
    return {element.container, element.section, element.before, *element.clues.values(), *texts}
