"""Actions of the keyboard, and selecting in a native list."""

import difflib
import re

from browsergate.browser.actions import targets
from browsergate.browser.actions.action_context import ActionContext
from browsergate.browser.actions.schema import Action
from browsergate.browser.actions.targets import ElementTarget
from browsergate.browser.page import CdpError
from browsergate.errors import ActionFailed, InvalidInput

_NAMES = (
    "Alt AltGraph ArrowDown ArrowLeft ArrowRight ArrowUp Backspace CapsLock ContextMenu Control ControlOrMeta Delete "
    "End Enter Escape Home Insert Meta PageDown PageUp Shift Space Tab"
)
_KEYS = {name.lower(): name for name in _NAMES.split()} | {
    "ctrl": "Control", "cmd": "Meta", "command": "Meta", "super": "Meta", "win": "Meta", "option": "Alt",
    "return": "Enter", "esc": "Escape", "del": "Delete", "up": "ArrowUp", "down": "ArrowDown", "left": "ArrowLeft",
    "right": "ArrowRight", "pgup": "PageUp", "pgdn": "PageDown", " ": "Space",
} | {f"f{number}": f"F{number}" for number in range(1, 13)}  # fmt: skip
_CODE = re.compile(
    r"[ -~]|Key[A-Z]|(?:Digit|Numpad)\d|Numpad(?:Add|Subtract|Multiply|Divide|Decimal|Enter)|Minus|Equal|Comma|Period"
    r"|Slash|Backslash|Semicolon|Quote|Backquote|Bracket(?:Left|Right)|(?:Shift|Control|Alt|Meta)(?:Left|Right)"
)
# Longer text is inserted in one piece, but for its end, which still wakes whatever listens for keys.
_MAX_KEYSTROKES = 200
_MIN_SECRET_LENGTH = 4
_MAC_ENDS = {"Home": "ArrowUp", "End": "ArrowDown"}
_COPIES = re.compile(r"(?:Control|Meta).*\+(?:Key)?(?:c|x|Insert)(?:\+|$)|Shift.*\+Delete", re.IGNORECASE)


async def type_(context: ActionContext, action: Action) -> None:
    target = await (targets.by_ref(context, action.ref, enabled=True) if action.ref else targets.focused(context))
    await context.announce(target.step(action, "type into"))
    text, secret = await resolve_text(context, action.text or "", target)
    if action.ref:
        await focus(target, "end" if target.field in ("text", "editor") else None)
    keyboard = context.tab.page.keyboard
    if secret:
        # One at a time, for codes whose boxes pass the focus along.
        await insert_secret(context, target, list(text.removesuffix("\n")))
        text = "\n" if text.endswith("\n") else ""
    elif len(text) > _MAX_KEYSTROKES:
        await context.tab.run(keyboard.insert_text(text[:-1]))
        text = text[-1]
    commits = context.tab.commits
    for character in text:
        if context.tab.navigating or context.tab.commits != commits:
            break
        await context.tab.run(keyboard.press("Tab") if character == "\t" else keyboard.type(character))
    await context.settle(target.world, debounced=True)


async def press(context: ActionContext, action: Action) -> str | None:
    keys = [*action.modifiers, *_keys(action.key or "")]
    chord = "+".join(keys)
    if context.quoter.secrets and _COPIES.search(chord):
        raise ActionFailed("Copying is off once a secret has been typed, since it could take part of one. Use fill.")
    target = await (targets.by_ref(context, action.ref, enabled=True) if action.ref else targets.focused(context))
    step = target.step(action, f"press {chord} on")
    await context.announce(step)
    if action.ref:
        await focus(target, None)
    tab, chord = context.tab, await chord_for(target, keys)
    try:
        for _ in range(action.count):
            await tab.run(tab.page.keyboard.press(chord, seconds=min(action.seconds or 0, context.limits.script / 2)))
    except CdpError:
        if not tab.page.is_closed():
            raise
    await context.settle(target.world)
    if not chord.endswith("Tab") or context.tab.blocked:
        return None
    now = await targets.focused(context)
    ref = f" [ref={context.refs.of(now.world, now.element)}]" if now.element else ""
    return f"{step.description}: the focus is on {now.label}{ref}"


async def select(context: ActionContext, action: Action) -> None:
    target = await targets.by_ref(context, action.ref or "", enabled=True)
    if target.field != "select":
        raise ActionFailed(f"{target.label} is not a native list. Click it, then click the option that appears.")
    await choose(context, action, target)


async def choose(context: ActionContext, action: Action, target: ElementTarget) -> None:
    quote = context.quoter.quote
    await context.announce(target.step(action, f"select {', '.join(quote(one, 80) for one in action.choices)} in"))
    result = await target.world.call("choose", target.element, action.choices)
    if "single" in result:
        raise ActionFailed(f"{target.label} takes exactly one option. Give one.")
    if "missing" in result:
        options = [context.quoter.clean(option, 80) for option in result["options"][:2000]]
        nearest = difflib.get_close_matches(result["missing"][:80], options, 10, 0)
        raise ActionFailed(
            f"{target.label} has no option {quote(result['missing'], 80)}. Nearest: {', '.join(map(quote, nearest))}."
        )
    context.notes.chosen = tuple(result["values"])
    await context.settle(target.world)


def _keys(chord: str) -> list[str]:
    """Parses a key combination, as the DOM, xdotool or a computer-use model spells it."""
    parts = re.split(r"(?<=[^+])\+", chord)
    keys = [_KEYS.get(part.lower().replace("_", ""), part) for part in parts]
    for key in keys:
        if key not in _KEYS.values() and not _CODE.fullmatch(key):
            raise InvalidInput(f"{key[:40]!r} is not a key. Use a name such as Enter or Control+a; for text, use type.")
    if len(keys) > 1 and len(keys[-1]) == 1 and "Shift" not in keys:
        keys[-1] = keys[-1].lower()
    return keys


async def chord_for(target: ElementTarget, keys: list[str]) -> str:
    if {"Control", "Meta"}.isdisjoint(keys[:-1]):
        return "+".join(keys)
    return "+".join(native_keys(keys, mac=await target.world.call("isMac"), in_editor=target.field == "editor"))


def native_keys(keys: list[str], *, mac: bool, in_editor: bool = False) -> list[str]:
    """Spells an editing shortcut as the browser's platform has it. On macOS, Control+a would only move the caret."""
    foreign, native = ("Control", "Meta") if mac else ("Meta", "Control")
    *modifiers, key = keys
    letter = key.removeprefix("Key").lower()
    # In a terminal, which counts as an editor, Control+c interrupts on every platform.
    is_editing = letter in ("a", "v", "x", "z") or (letter == "c" and not in_editor) or (mac and key in _MAC_ENDS)
    if not is_editing or foreign not in modifiers or set(modifiers) - {foreign, "Shift"}:
        return keys
    return [*(native if each == foreign else each for each in modifiers), _MAC_ENDS.get(key, key) if mac else key]


async def resolve_text(context: ActionContext, asked: str, target: ElementTarget) -> tuple[str, bool]:
    """Returns the text to type, and whether it holds a secret."""
    context.notes.typed_password = target.is_password
    text = await context.host.resolve_text(asked, target.frame_url)
    if text != asked:
        context.quoter.learn(asked, text)
    return text, text != asked


async def focus(target: ElementTarget, caret: str | None) -> None:
    if not await target.world.call("focus", target.element, caret, gesture=True):
        raise ActionFailed(
            f"{target.label} would not take the focus: it is hidden or behind a dialog. Take a snapshot."
        )


async def insert_secret(context: ActionContext, target: ElementTarget, pieces: list[str]) -> None:
    held = ""
    for piece in pieces:
        if (held := await target.world.call("insertSecret", piece)) is None:
            raise ActionFailed("A secret goes only into a text field, and none has the focus. Use fill with a ref.")
    # The field may have cut or reformatted it. The last digit of a code is too common to hide everywhere.
    if len(held) >= _MIN_SECRET_LENGTH:
        context.quoter.learn("", held)
