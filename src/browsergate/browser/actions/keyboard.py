"""Actions on fields and keys."""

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
_FORMATS = {
    "date": "2027-01-31", "time": "13:45", "datetime-local": "2027-01-31T13:45", "month": "2027-01",
    "week": "2027-W05", "color": "#336699", "range": "a number on one of its steps",
}  # fmt: skip
# Longer text is inserted in one piece, but for its end, which still wakes whatever listens for keys.
_KEYSTROKES = 200
_SHORTEST_SECRET = 3
_COPIES = re.compile(r"(?:Control|Meta).*\+(?:Key)?(?:c|x|Insert)(?:\+|$)|Shift.*\+Delete", re.IGNORECASE)


async def fill(stage: ActionContext, action: Action) -> None:
    target = await targets.by_ref(stage, action.ref or "", enabled=True)
    if target.field == "select":
        return await _choose(stage, action, target)
    _require_field(target, ("text", "picked"))
    await stage.announce(target.step(action, "fill"))
    text, secret = await _resolve(stage, action.text or "", target)
    if target.field == "picked" and not secret:
        if kind := await target.world.call("pick", target.element, text):
            raise ActionFailed(f"{target.label} did not take that value. Give it as {_FORMATS[kind]}.")
    else:
        await _focus(target, "all")
        keyboard = stage.tab.page.keyboard
        if secret:
            await _insert_secret(stage, target, [text])
        else:
            await stage.tab.run(keyboard.insert_text(text) if text else keyboard.press("Delete"))
    await stage.settle(target.world, debounced=True)
    return None


async def type_(stage: ActionContext, action: Action) -> None:
    target = await (targets.by_ref(stage, action.ref, enabled=True) if action.ref else targets.focused(stage))
    await stage.announce(target.step(action, "type into"))
    text, secret = await _resolve(stage, action.text or "", target)
    if action.ref:
        await _focus(target, "end" if target.field == "text" else None)
    keyboard = stage.tab.page.keyboard
    if secret:
        # One at a time, for codes whose boxes pass the focus along.
        await _insert_secret(stage, target, list(text.removesuffix("\n")))
        text = "\n" if text.endswith("\n") else ""
    elif len(text) > _KEYSTROKES:
        await stage.tab.run(keyboard.insert_text(text[:-1]))
        text = text[-1]
    commits = stage.tab.commits
    for character in text:
        if stage.tab.navigating or stage.tab.commits != commits:
            break
        await stage.tab.run(keyboard.press("Tab") if character == "\t" else keyboard.type(character))
    await stage.settle(target.world, debounced=True)


async def press(stage: ActionContext, action: Action) -> str | None:
    chord = "+".join([*action.modifiers, *_keys(action.key or "")])
    if stage.quoter.secrets and _COPIES.search(chord):
        raise ActionFailed("Copying is off once a secret has been typed, since it could take part of one. Use fill.")
    target = await (targets.by_ref(stage, action.ref, enabled=True) if action.ref else targets.focused(stage))
    step = target.step(action, f"press {chord} on")
    await stage.announce(step)
    if action.ref:
        await _focus(target, None)
    tab = stage.tab
    try:
        for _ in range(action.count):
            await tab.run(tab.page.keyboard.press(chord, seconds=min(action.seconds or 0, stage.limits.script / 2)))
    except CdpError:
        if not tab.page.is_closed():
            raise
    await stage.settle(target.world)
    if not chord.endswith("Tab") or stage.tab.blocked:
        return None
    now = await targets.focused(stage)
    ref = f" [ref={stage.refs.of(now.world, now.element)}]" if now.element else ""
    return f"{step.description}: the focus is on {now.label}{ref}"


async def select(stage: ActionContext, action: Action) -> None:
    target = await targets.by_ref(stage, action.ref or "", enabled=True)
    if target.field != "select":
        raise ActionFailed(f"{target.label} is not a native list. Click it, then click the option that appears.")
    await _choose(stage, action, target)


async def _choose(stage: ActionContext, action: Action, target: ElementTarget) -> None:
    quote = stage.quoter.quote
    await stage.announce(target.step(action, f"select {', '.join(quote(one, 80) for one in action.choices)} in"))
    result = await target.world.call("choose", target.element, action.choices)
    if "single" in result:
        raise ActionFailed(f"{target.label} takes exactly one option. Give one.")
    if "missing" in result:
        options = [stage.quoter.clean(option, 80) for option in result["options"][:2000]]
        nearest = difflib.get_close_matches(result["missing"][:80], options, 10, 0)
        raise ActionFailed(
            f"{target.label} has no option {quote(result['missing'], 80)}. Nearest: {', '.join(map(quote, nearest))}."
        )
    await stage.settle(target.world)


def _keys(chord: str) -> list[str]:
    """Takes the spellings of xdotool and of the computer-use models as well as the DOM's."""
    parts = re.split(r"(?<=[^+])\+", chord)
    keys = [_KEYS.get(part.lower().replace("_", ""), part) for part in parts]
    for key in keys:
        if key not in _KEYS.values() and not _CODE.fullmatch(key):
            raise InvalidInput(f"{key[:40]!r} is not a key. Use a name such as Enter or Control+a; for text, use type.")
    if len(keys) > 1 and len(keys[-1]) == 1 and "Shift" not in keys:
        keys[-1] = keys[-1].lower()
    return keys


def _require_field(target: ElementTarget, kinds: tuple[str, ...]) -> None:
    if target.field == "readonly":
        raise ActionFailed(f"{target.label} is read-only. Click it: it may open a picker.")
    if target.field not in kinds:
        instead = "upload" if target.field == "file" else "click" if target.checked is None else "check"
        raise ActionFailed(f"{target.label} takes no text. Use {instead}, or the ref of a textbox.")


async def _resolve(stage: ActionContext, asked: str, target: ElementTarget) -> tuple[str, bool]:
    text = await stage.host.resolve_text(asked, target.frame_url)
    if text != asked:
        stage.quoter.learn(asked, text)
    return text, text != asked


async def _focus(target: ElementTarget, caret: str | None) -> None:
    if not await target.world.call("focus", target.element, caret, gesture=True):
        raise ActionFailed(
            f"{target.label} would not take the focus: it is hidden or behind a dialog. Take a snapshot."
        )


async def _insert_secret(stage: ActionContext, target: ElementTarget, pieces: list[str]) -> None:
    held = ""
    for piece in pieces:
        if (held := await target.world.call("insertSecret", piece)) is None:
            raise ActionFailed("A secret goes only into a text field, and none has the focus. Use fill with a ref.")
    # The field may have cut or reformatted it. The last digit of a code is too common to hide everywhere.
    if len(held) > _SHORTEST_SECRET:
        stage.quoter.learn("", held)
