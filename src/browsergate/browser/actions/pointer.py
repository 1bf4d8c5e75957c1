"""Actions of the mouse. Every event is a real one, which the page sees as trusted."""

import time
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

from browsergate.browser.actions import targets
from browsergate.browser.actions.action_context import ActionContext
from browsergate.browser.actions.schema import Action
from browsergate.browser.actions.targets import ElementTarget
from browsergate.browser.actions.waits import DocumentGone
from browsergate.browser.page import CdpError
from browsergate.errors import ActionFailed, InvalidInput

# An announcement that took longer than this has waited for something, and the page may have moved on.
_FRESH_SECONDS = 0.05
_MAX_ATTEMPTS = 3


async def click(context: ActionContext, action: Action) -> None:
    by_position = action.x is not None and not action.ref and action.op != "up"
    if by_position and await (await context.top()).call("moveOpenListIntoPage", gesture=True):
        raise ActionFailed("A drop-down list was open, so nothing under it was clicked. Click its option again.")
    if action.op:
        return await _hold_or_release(context, action)
    if action.count > 3:
        raise InvalidInput("click takes a `count` of 1, 2 or 3. Repeat the action for more.")
    verb = {2: "double-click", 3: "triple-click"}.get(action.count, "click")
    target = await targets.named(context, action, "press", enabled=True)
    await press_on(context, action, target, verb if action.button == "left" else f"{action.button}-{verb}")
    return None


async def check(context: ActionContext, action: Action) -> None:
    ref, verb = action.ref or "", "check" if action.checked else "uncheck"
    target = await targets.by_ref(context, ref, enabled=True)
    if target.checked is None:
        raise ActionFailed(f"{target.label} is not a checkbox, radio button or switch. Use click.")
    if target.checked == action.checked:
        return await context.announce(target.step(action, verb, " (it already was)"))
    if target.role == "radio" and not action.checked:
        raise ActionFailed("A radio button cannot be unchecked. Check another of its group.")
    await press_on(context, action, await targets.by_ref(context, ref, "press"), verb)
    after = {}
    with suppress(DocumentGone):
        after = await target.world.call("aim", target.element, {})
    if "target" in after and after["target"]["checked"] != action.checked and not context.waits.held.is_set():
        raise ActionFailed(f"{target.label} was clicked, but the page did not {verb} it. Take a snapshot to see why.")
    return None


async def press_on(context: ActionContext, action: Action, target: ElementTarget, verb: str) -> None:
    """Announces a click, makes it and waits for its effects."""
    asked = time.monotonic()
    await context.announce(target.step(action, verb))
    for attempt in range(_MAX_ATTEMPTS):
        if attempt or time.monotonic() - asked > _FRESH_SECONDS:
            again = await targets.named(context, action, "press", enabled=True)
            if (again.world, again.element, again.href) != (target.world, target.element, target.href):
                break
            if again.name != target.name:
                raise ActionFailed(f"{target.label} became {again.label}, and was not clicked. Take a snapshot.")
            target = again
        await _click(context, action, target)
        if target.href and (action.button == "middle" or {"Control", "Meta", "Shift"} & set(action.modifiers)):
            context.tab.popup_due = target.role == "link" and not context.tabs.popup
        if await context.settle(target.world):
            if target.field == "file":
                await context.waits.until(lambda: context.tabs.chooser, context.limits.actionable)
            elif target.saves and action.button == "left":
                await context.waits.until(
                    lambda: context.tabs.downloads or context.tabs.dialogs, context.limits.requests
                )
            return
        # Hovering may have set off a change, such as a new picture, that is over in a moment.
        await context.settle(target.world, frames=2)
    raise ActionFailed(f"Something else took the place of {target.label}, and was not clicked. Take a snapshot.")


async def _click(context: ActionContext, action: Action, target: ElementTarget) -> None:
    if target.intangible:
        await target.world.call("activate", target.element, gesture=True)
        return
    await _draw_list_in_page(action, target)
    if target.nudge:
        await _move(context, context.pointer)
    await _send(context, context.tab.page.mouse.click(*target.point, action.button, action.count, action.modifiers))
    context.pointer = target.point


async def _draw_list_in_page(action: Action, target: ElementTarget) -> None:
    """Has a native drop-down open inside the page, where a click by position can reach its options."""
    if target.field == "select" and not action.ref:
        await target.world.call("drawListInPage", target.element)


async def hover(context: ActionContext, action: Action) -> None:
    target = await targets.named(context, action, "move")
    await context.announce(target.step(action, "hover over"))
    if target.nudge:
        await _move(context, context.pointer)
    await _move(context, target.point)
    await context.settle(target.world, frames=1, debounced=True)


async def drag(context: ActionContext, action: Action) -> None:
    """Drags with the page's mouse, which turns a move into drag events when the page starts an HTML5 drag."""
    goal = await targets.by_ref(context, action.to_ref) if action.to_ref else None
    source = await targets.named(context, action, "move", enabled=True)
    x, y = source.point
    to = None if action.to_x is None or action.to_y is None else (action.to_x, action.to_y)
    end = to or (x + (action.dx or 0), y + (action.dy or 0))
    if to and not goal:
        with suppress(InvalidInput):
            await targets.at_point(context, to, note_as="drop")
    await context.announce(source.step(action, "drag", f" to {goal.label if goal else f'{end[0]:.0f},{end[1]:.0f}'}"))
    tab = context.tab
    await _move(context, source.point)
    if action.to_ref:
        # Measured now if it can be: once the drag is on, what is dragged tends to cover the goal.
        goal = await targets.in_view(context, action.to_ref, to)
        end = goal.point if goal else (x + 8, y + 8)
    await tab.run(tab.page.mouse.down())
    try:
        if action.to_ref and not goal:
            await _move(context, end, steps=2)
            end = await targets.brought_into_view(context, action.to_ref, to)
        await _move(context, end, steps=6)
        # Drop zones accept on the `dragover` that follows the one that entered them.
        await _move(context, end)
    finally:
        release = context.waits.spawn(tab.page.mouse.up())
        await context.waits.until(lambda: release.done() or tab.blocked, context.limits.script)
    await context.settle(source.world, frames=1)


async def scroll(context: ActionContext, action: Action) -> str | None:
    if action.dx is None and action.dy is None:
        target = await targets.by_ref(context, action.ref or await targets.ref_with_text(context, action.text or ""))
        await context.announce(target.step(action, "scroll to"))
        await target.world.call("reveal", target.element)
        await context.settle(target.world, frames=2)
        return None
    aimed = action.ref or action.text or action.x is not None
    if aimed:
        target = await targets.named(context, action, "move")
    else:
        target = await targets.at_point(context, tuple(await (await context.top()).call("wheelPoint")))
    await context.announce(target.step(action, "scroll") if action.ref else target.step(action, "scroll at"))
    x, y = context.pointer = target.point
    # The wheel counts in the screen's pixels, which are larger on a page that a phone has zoomed out.
    scale = (await (await context.top()).call("viewport"))["scale"]
    across, down = (action.dx or 0) * scale, (action.dy or 0) * scale
    await target.world.call("beforeWheel", target.element if aimed else 0)
    await _send(context, context.tab.page.mouse.wheel(x, y, across, down, action.modifiers))
    await context.settle(target.world, frames=3)
    axes = [name for name, delta in (("down", action.dy), ("across", action.dx)) if delta] or ["down"]
    positions = [(name, *await target.world.call("scrollPosition", name == "across")) for name in axes]
    places = [f"{offset} of {length} px {name}" for name, offset, length in positions if length]
    return f"scroll: now {' and '.join(places)}" if places else "scroll: the wheel was turned, on no scroll bar"


async def _hold_or_release(context: ActionContext, action: Action) -> None:
    if action.ref or action.x is not None or action.text:
        target = await targets.named(context, action, "move")
    else:
        target = await targets.at_point(context, context.pointer)
    await context.announce(target.step(action, "press the mouse on" if action.op == "down" else "release the mouse on"))
    await _draw_list_in_page(action, target)
    await _move(context, target.point)
    mouse = context.tab.page.mouse
    await context.tab.run((mouse.down if action.op == "down" else mouse.up)(button=action.button))
    await context.settle(target.world)


async def _move(context: ActionContext, point: targets.Point, steps: int = 1) -> None:
    await context.tab.run(context.tab.page.mouse.move(*point, steps=steps))
    context.pointer = point


async def _send(context: ActionContext, events: Coroutine[Any, Any, None]) -> None:
    tab = context.tab
    try:
        await tab.run(events)
    except CdpError:
        # A click on "close this window" is answered by the tab's end.
        if not await context.waits.until(tab.page.is_closed, context.limits.actionable):
            raise
