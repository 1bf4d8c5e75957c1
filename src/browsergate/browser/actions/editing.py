"""Actions on the whole text of a field or a code editor: fill, replace and read."""

from browsergate.browser.actions import keyboard, targets
from browsergate.browser.actions.action_context import ActionContext
from browsergate.browser.actions.page_text import excerpts
from browsergate.browser.actions.schema import Action
from browsergate.browser.actions.targets import ElementTarget
from browsergate.errors import ActionFailed

_FORMATS = {
    "date": "2027-01-31", "time": "13:45", "datetime-local": "2027-01-31T13:45", "month": "2027-01",
    "week": "2027-W05", "color": "#336699", "range": "a number on one of its steps",
}  # fmt: skip
_PLACES_SHOWN = 3


async def fill(context: ActionContext, action: Action) -> str | None:
    target = await targets.by_ref(context, action.ref or "", enabled=True)
    if target.field == "select":
        await keyboard.choose(context, action, target)
        return None
    _require_field(target, ("text", "editor", "picked"))
    step = target.step(action, "fill")
    await context.announce(step)
    text, is_secret = await keyboard.resolve_text(context, action.text or "", target)
    if is_secret:
        await _select_all(context, target)
        await keyboard.insert_secret(context, target, [text])
    elif target.field == "picked":
        if kind := await target.world.call("pick", target.element, text):
            raise ActionFailed(f"{target.label} did not take that value. Give it as {_FORMATS[kind]}.")
    elif not await _set_text(context, target, text):
        await context.settle(target.world, debounced=True)
        return f"{step.description}: the editor holds other text than was given. See it with read and this ref."
    await context.settle(target.world, debounced=True)
    return None


async def replace(context: ActionContext, action: Action) -> str:
    target = await targets.by_ref(context, action.ref or "", enabled=True)
    _require_field(target, ("text", "editor"))
    step = target.step(action, "replace text in")
    await context.announce(step)
    old, new = _with_line_feeds(action.old or ""), _with_line_feeds(action.text or "")
    text = await _text_of(context, target)
    # Searching it would let a model spell out what the snapshot masks.
    if context.quoter.redact(text) != text or await context.host.resolve_text(new, "about:blank") != new:
        raise ActionFailed(f"{target.label} cannot be edited in part where a secret is involved. Use fill.")
    start = _only_place(context, target, text, old)
    wanted = text[:start] + new + text[start + len(old) :]
    if target.field == "text" and not await target.world.call("isPlainField", target.element):
        await keyboard.focus(target, None)
        if not await target.world.call("selectWords", target.element, old):
            raise ActionFailed(f"In {target.label} that text spans paragraphs. Replace it one paragraph at a time.")
        await _insert(context, new)
    elif not await _set_part(context, target, old, new, wanted) or await _text_of(context, target) != wanted:
        raise ActionFailed(f"{target.label} did not take the change as it was given. See it with read and this ref.")
    await context.settle(target.world, debounced=True)
    around = wanted[max(0, start - 40) : start + min(len(new), 200) + 40]
    return f"{step.description}: now {context.quoter.quote(around)}"


async def read_field(context: ActionContext, action: Action) -> str:
    target = await targets.by_ref(context, action.ref or "")
    if target.field not in ("text", "editor", "readonly", "picked"):
        raise ActionFailed(f"{target.label} is not a text field. Leave out `ref` to read the page.")
    await context.announce(target.step(action, "read"))
    return context.quoter.redact(await _text_of(context, target)) or "The field is empty."


def _require_field(target: ElementTarget, kinds: tuple[str, ...]) -> None:
    if target.field == "readonly":
        raise ActionFailed(f"{target.label} is read-only. Click it: it may open a picker.")
    if target.field not in kinds:
        instead = "upload" if target.field == "file" else "click" if target.checked is None else "check"
        raise ActionFailed(f"{target.label} takes no text. Use {instead}, or the ref of a textbox.")


def _only_place(context: ActionContext, target: ElementTarget, text: str, old: str) -> int:
    # Formatted text holds no-break spaces where a model sees ordinary ones.
    text, old = text.replace("\xa0", " "), old.replace("\xa0", " ")
    start = text.find(old)
    if start < 0:
        raise ActionFailed(f"{target.label} does not hold that text. Copy `old` exactly from read or find.")
    if text.find(old, start + 1) >= 0:
        places = ", ".join(context.quoter.quote(each) for each in excerpts(text, old)[:_PLACES_SHOWN])
        raise ActionFailed(
            f"{target.label} holds that text more than once, and nothing was changed: {places}. "
            "Give `old` with enough around it to stand once."
        )
    return start


async def _set_part(context: ActionContext, target: ElementTarget, old: str, new: str, whole: str) -> bool:
    """Chromium takes seconds to insert hundreds of lines, so in a text area only the part itself is typed over."""
    await keyboard.focus(target, None)
    if target.field == "text" and await target.world.call("selectInTextArea", target.element, old):
        await _insert(context, new)
        return True
    return await _set_text(context, target, whole)


async def _set_text(context: ActionContext, target: ElementTarget, text: str) -> bool:
    """Returns False if an editor is then seen to hold other text."""
    await _select_all(context, target)
    if target.field != "editor":
        await _insert(context, text)
        return True
    # What is typed gets indented and has its brackets closed. What is pasted does not.
    if text and await target.world.call("paste", target.element, text):
        await target.world.call("frames")
    else:
        await _insert(context, text)
    held = await _text_of(context, target)
    return not held or held.rstrip("\n") == _with_line_feeds(text).rstrip("\n")


async def _insert(context: ActionContext, text: str) -> None:
    keys = context.tab.page.keyboard
    await context.tab.run(keys.insert_text(text) if text else keys.press("Delete"))


async def _select_all(context: ActionContext, target: ElementTarget) -> None:
    await keyboard.focus(target, "all")
    if target.field == "editor":
        await context.tab.run(context.tab.page.keyboard.press(await keyboard.chord_for(target, ["Control", "a"])))
        # Some editors learn of the selection from an event that comes with the next frame.
        await target.world.call("frames")


async def _text_of(context: ActionContext, target: ElementTarget) -> str:
    if target.is_password:
        raise ActionFailed(f"{target.label} holds a password or a secret, which is neither read nor edited. Use fill.")
    if target.field != "editor":
        return str(await target.world.call("fieldText", target.element))
    await _select_all(context, target)
    text = await target.world.call("copy", target.element)
    # With everything still selected, the next key would wipe it out.
    await context.tab.run(context.tab.page.keyboard.press("ArrowRight"))
    return str(text)


def _with_line_feeds(text: str) -> str:
    return text.replace("\r\n", "\n")
