"""Resolves a ref, a point, a text or the focus to an element and its position on the screen."""

from __future__ import annotations

import time
from dataclasses import dataclass, replace
from typing import Literal

from browsergate.browser.actions.action_context import ActionContext
from browsergate.browser.actions.describing import described_target, note_target
from browsergate.browser.actions.host import ActionStep, Rect
from browsergate.browser.actions.schema import Action
from browsergate.browser.actions.waits import DocumentGone, TargetNotReady
from browsergate.browser.actions.worlds import World
from browsergate.browser.page import Json
from browsergate.errors import ActionFailed, InvalidInput

Point = tuple[float, float]
Pointer = Literal["press", "move"]

_PROBLEMS = {
    "stale": "is stale: it is no longer on the page. Use a ref from a new snapshot.",
    "disabled": "is disabled. Do first what the page needs to enable it.",
    "hidden": "is not visible now. Open or hover over what holds it, or take a new snapshot.",
    "outside": "is outside the viewport, and scrolling does not bring it in. Resize, or take a new snapshot.",
}


@dataclass(frozen=True)
class ElementTarget:
    world: World
    element: int
    role: str
    name: str
    label: str
    frame_url: str
    href: str | None
    box: Rect | None
    field: str
    checked: bool | str | None
    point: Point = (0, 0)
    nudge: bool = False
    saves: bool = False
    is_password: bool = False
    # It has no place on the screen, and is activated as a screen reader would do it.
    intangible: bool = False

    def step(self, action: Action, verb: str, suffix: str = "") -> ActionStep:
        description = f"{verb} {self.label}{suffix}"
        return ActionStep(action, description, self.role, self.name, self.href, self.box, self.frame_url, self.saves)


@dataclass(frozen=True)
class FramePosition:
    """Where a frame's viewport lies in the tab's."""

    x: float = 0
    y: float = 0
    scale: float = 1

    def point(self, point: Point) -> Point:
        return self.x + point[0] * self.scale, self.y + point[1] * self.scale

    def box(self, x: float, y: float, width: float, height: float) -> Rect:
        return Rect(*self.point((x, y)), width * self.scale, height * self.scale)

    def nested(self, inner: Json) -> FramePosition:
        return FramePosition(*self.point((inner["x"], inner["y"])), self.scale * inner["scale"])


async def named(context: ActionContext, action: Action, pointer: Pointer, *, enabled: bool = False) -> ElementTarget:
    """The target that an action names. With a ref, `x` and `y` count from that element's top left."""
    offset = None if action.x is None or action.y is None else (action.x, action.y)
    if action.ref:
        return await by_ref(context, action.ref, pointer, enabled=enabled, offset=offset)
    if offset:
        return await at_point(context, offset, note_as="point")
    return await by_ref(context, await ref_with_text(context, action.text or ""), pointer, enabled=enabled)


async def by_ref(
    context: ActionContext,
    ref: str,
    pointer: Pointer | None = None,
    *,
    enabled: bool = False,
    offset: Point | None = None,
) -> ElementTarget:
    """Resolves a ref. With `pointer`, also scrolls to the element and finds a point at which it can be hit."""
    world, element = context.refs.find(ref)
    if world.tab is not context.tab:
        raise ActionFailed(f"{ref} is in tab {world.tab.number}. Switch to that tab first.")
    deadline = time.monotonic() + context.limits.actionable
    options = {"pointer": pointer, "enabled": enabled, "offset": offset, "fields": enabled}
    notes = context.notes
    try:
        while True:
            aim = await world.call("aim", element, {**options, "describe": ref not in notes.targets})
            notes.targets.setdefault(ref, described_target(context, aim["described"]))
            notes.form_fields = aim.get("fields")
            problem, where = aim, world
            if aim.get("intangible"):
                return replace(_target(context, world, aim["target"], FramePosition()), intangible=True)
            if "problem" not in aim:
                placement, problem, where = await _place(world, aim.get("point"))
                # The browser routes input between frames by the last picture drawn, so a scroll must be drawn first.
                if not problem and not (aim.get("scrolled") and len(context.tab.page.frames) > 1):
                    target = _target(context, world, aim["target"], placement)
                    return (
                        replace(target, point=placement.point(aim["point"]), nudge=aim["nudge"]) if pointer else target
                    )
            if problem and (problem["problem"] == "stale" or time.monotonic() > deadline):
                raise _not_ready_error(context, ref, world, aim, problem, where)
            if problem and where is not world:
                await world.call("reveal", element)
            await (await context.top()).call("frames")
    except DocumentGone:
        raise TargetNotReady(f"{ref} {_PROBLEMS['stale']}") from None


async def in_view(context: ActionContext, ref: str, offset: Point | None) -> ElementTarget | None:
    """Returns the element if it can be hit without scrolling."""
    world, element = context.refs.find(ref)
    aim = await world.call("aim", element, {"pointer": "move", "offset": offset, "stay": True})
    if "problem" in aim:
        return None
    placement, problem, _ = await _place(world, aim["point"])
    return (
        None
        if problem
        else replace(_target(context, world, aim["target"], placement), point=placement.point(aim["point"]))
    )


async def brought_into_view(context: ActionContext, ref: str, offset: Point | None) -> Point:
    """Scrolls to the element and gives a point on it, whatever covers it."""
    world, element = context.refs.find(ref)
    await world.call("reveal", element)
    await world.call("frames")
    box = (await by_ref(context, ref)).box or Rect(0, 0, 0, 0)
    across, down = offset or (box.width / 2, box.height / 2)
    return box.x + across, box.y + down


async def at_point(context: ActionContext, point: Point, *, note_as: str | None = None) -> ElementTarget:
    world, placement = await context.top(), FramePosition()
    size = context.tab.page.viewport
    if min(point) < 0 or (size and (point[0] >= size[0] or point[1] >= size[1])):
        view = await world.call("viewport")
        if not (0 <= point[0] < view["width"] and 0 <= point[1] < view["height"]):
            raise InvalidInput(
                f"{point[0]:g},{point[1]:g} is outside the {view['width']:.0f}x{view['height']:.0f} viewport. "
                "Scroll first, or use a ref."
            )
    while True:
        x, y = (point[0] - placement.x) / placement.scale, (point[1] - placement.y) / placement.scale
        found = await world.call("at", x, y)
        if found["role"] != "iframe":
            if note_as:
                await note_target(context, note_as, world, found["id"], (x, y))
            return replace(_target(context, world, found, placement), point=point)
        world, placement = await enter(world, found["id"], placement)


async def focused(context: ActionContext) -> ElementTarget:
    world, placement = await context.top(), FramePosition()
    while (found := await world.call("focused"))["role"] == "iframe":
        world, placement = await enter(world, found["id"], placement)
    await note_target(context, "focus", world, found["id"])
    return _target(context, world, found, placement)


async def enter(world: World, frame: int, placement: FramePosition) -> tuple[World, FramePosition]:
    inner = await world.call("placement", frame, None)
    if "problem" in inner:
        raise DocumentGone
    return await world.child(frame), placement.nested(inner)


async def ref_with_text(context: ActionContext, text: str) -> str:
    text = " ".join(text.split())
    # Asking the page alone would let a model spell out a secret that the snapshot hides.
    if text and any(context.quoter.quote(text)[1:-1] in line for line in await context.lines()):
        for world in await context.worlds():
            if element := await world.call("withText", text):
                return context.refs.of(world, element)
    raise ActionFailed(f"No element shows the text {context.quoter.quote(text, 80)}. Use a ref from the snapshot.")


async def _place(world: World, point: Point | None) -> tuple[FramePosition, Json, World]:
    """Maps a point through its parent frames. Also returns whatever covers it, and that element's world."""
    placement = FramePosition()
    while world.owner:
        world, frame = world.owner
        outer = await world.call("placement", frame, placement.point(point) if point else None)
        if "problem" in outer:
            return placement, outer, world
        placement = FramePosition().nested(outer).nested(vars(placement))
    return placement, {}, world


def _target(context: ActionContext, world: World, found: Json, placement: FramePosition) -> ElementTarget:
    label = f"{found['role']} {context.quoter.quote(found['name'], 80)}" if found["name"] else found["role"]
    return ElementTarget(
        world=world,
        element=found["id"],
        role=found["role"],
        name=context.quoter.line(found["name"], 300),
        label=label,
        frame_url=found["url"],
        href=found.get("href"),
        box=placement.box(*found["box"]) if "box" in found else None,
        field=found.get("field", ""),
        checked=found.get("checked"),
        saves=found.get("saves", False),
        is_password=found.get("password", False),
    )


def _not_ready_error(
    context: ActionContext, ref: str, world: World, aim: Json, problem: Json, where: World
) -> TargetNotReady:
    subject = f"{_target(context, world, aim['target'], FramePosition()).label} [ref={ref}]" if "target" in aim else ref
    if problem["problem"] != "covered":
        return TargetNotReady(f"{subject} {_PROBLEMS[problem['problem']]}")
    cover = _target(context, where, problem["cover"], FramePosition())
    if not cover.element:
        return TargetNotReady(f"{subject} takes no pointer input now. Close any open dialog, or use the keyboard.")
    return TargetNotReady(
        f"{subject} is covered by {cover.label} [ref={context.refs.of(where, cover.element)}]. Deal with that first."
    )
