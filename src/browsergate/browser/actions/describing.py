"""Describes elements by their surroundings: an action's target for the recording, and the candidates for a replay."""

from collections.abc import Callable
from contextlib import suppress

from browsergate.browser.actions.action_context import ActionContext
from browsergate.browser.actions.element_description import DescribedTarget, ElementDescription, NearbyText, Ring
from browsergate.browser.actions.waits import DocumentGone
from browsergate.browser.actions.worlds import World
from browsergate.browser.page import Json
from browsergate.errors import ActionFailed

_MAX_CANDIDATES = 2000


async def note_target(
    context: ActionContext, key: str, world: World, element: int, point: tuple[float, float] | None = None
) -> None:
    """Describes the target once for each action, before the action changes the page. `point` is in its frame."""
    notes = context.notes
    if key in notes.targets:
        return
    notes.targets[key] = None
    with suppress(DocumentGone):
        notes.targets[key] = described_target(context, await world.call("describeWithTwins", element, point))


def described_target(context: ActionContext, found: Json | None) -> DescribedTarget | None:
    """Parses what the script's `describeWithTwins` gave."""
    if found is None:
        return None
    elements = tuple(_description(context, each) for each in found["elements"])
    offset = tuple(found["offset"]) if found["offset"] else None
    return DescribedTarget(elements, found["index"], found["numbered"], offset)


async def elements_named(
    context: ActionContext, role: str, has_name: Callable[[str], bool]
) -> list[ElementDescription]:
    """The elements of the last snapshot that have a role and an accepted name, in every frame."""
    found = []
    for world in await context.worlds():
        with suppress(DocumentGone):
            named = [each for each in await world.call("names", role) if has_name(context.quoter.clean(each[1]))]
            if len(named) > _MAX_CANDIDATES:
                raise ActionFailed(
                    f"over {_MAX_CANDIDATES:,} elements have that name, which is too many to tell apart."
                )
            for each in await world.call("describeAll", role, named) if named else ():
                found.append(_description(context, each, context.refs.of(world, each["id"])))
    return found


def _description(context: ActionContext, found: Json, ref: str = "") -> ElementDescription:
    clean = context.quoter.clean
    rings = (
        Ring(
            tuple(NearbyText(clean(each["text"]), each["key"]) for each in ring["texts"]), ring["shared"], ring["item"]
        )
        for ring in found["rings"]
    )
    texts = ("role", "name", "frame", "container", "section", "before", "effect", "value")
    return ElementDescription(
        **{name: clean(found[name]) for name in texts},
        rings=tuple(rings),
        clues={kind: clean(clue) for kind, clue in found["clues"].items()},
        is_title=found["isTitle"],
        checked=found["checked"],
        ref=ref,
    )
