"""Makes a recipe from a session's recording, or from the arguments of a read."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from browsergate.browser.actions.element_description import DescribedTarget
from browsergate.browser.session.recording import RecordedStep, Recording
from browsergate.errors import InvalidInput
from browsergate.recipes.locator_builder import build_locator
from browsergate.recipes.parameters import is_common, names_in, to_template, url_to_template
from browsergate.recipes.recipe import Recipe, RecipeStep, map_strings, strings
from browsergate.scope.redaction import MASK, redact
from browsergate.vault.secrets import has_placeholder

_MASKED_FIELD = re.compile(rf"(?<=[?&;#])([\w.%\[\]-]+)={re.escape(MASK)}")
_POINTING = ("click", "hover", "drag")
# On these a position means something. In a box that merely holds other things it does not.
_SURFACES = ("canvas", "slider")
_AUTOSAVE_SECONDS = 3
_OPENS_SIGN_IN = re.compile(r"(?:sign|log) ?[io]n", re.IGNORECASE)
_DISMISSES = re.compile(
    r"close|dismiss|got it|skip(?: tour)?|no,? thanks|not now|maybe later|(?:accept|reject|decline)(?: all| cookies)+",
    re.IGNORECASE,
)
_BOXES = ("group", "main", "region", "grid", "table", "dialog")


def from_recording(name: str, recording: Recording, values: Mapping[str, str]) -> Recipe:
    if recording.overflowed:
        raise InvalidInput("that session has too many steps for a recipe. Do the task again in a new session.")
    steps, arguments = _without_rejected_tries(recording.steps), dict(recording.arguments)
    if "url" not in arguments:
        if not steps or steps[0].action.action != "navigate":
            raise InvalidInput("that session opened no page, so there is nothing to save.")
        arguments["url"], steps = steps[0].action.url, steps[1:]
    author = _Author(values, typed=[text.strip() for step in steps for text in _entered(step)])
    arguments = author.templated(arguments)
    # Without a profile, every run begins as the recorded one did.
    optional = _steps_a_profile_spares(steps) if "profile" in arguments.get("sessionOptions", {}) else set()
    made = [author.step(at + 1, step, optional=at in optional) for at, step in enumerate(steps)]
    if steps and steps[-1].wrote and not _commits(steps[-1]):
        # A field that saves itself does so after a pause, and the session must still be open then.
        made.append(RecipeStep.model_validate({"action": "wait", "seconds": _AUTOSAVE_SECONDS}))
    return author.finish(name, recording.tool, arguments, made)


def from_call(name: str, tool: str, arguments: Mapping[str, Any], values: Mapping[str, str]) -> Recipe:
    """`arguments` are as the audit log has them, with credentials masked."""
    # Examples have become a template by now, and their values would soon be out of date.
    kept = {key: value for key, value in arguments.items() if key not in ("examples", "maxTokens")}
    author = _Author(values, typed=[])
    return author.finish(name, tool, author.templated(kept), [])


def doubts(recipe: Recipe) -> list[str]:
    """A line for each place where a parameter's value also stands, and was taken to do so by chance."""
    places = {"the address": list(strings(recipe.arguments))}
    for number, step in enumerate(recipe.steps, 1):
        places[f"step {number}"] = [*strings(step.fields), *step.target_texts]
    return [
        f"The value of {name} also stands in {place}, where it stays as it is."
        for name, value in recipe.parameters.items()
        for place, texts in places.items()
        if value and is_common(value)
        if any(text != (url_to_template if "://" in text else to_template)(text, {name: value}) for text in texts)
    ]


class _Author:
    def __init__(self, values: Mapping[str, str], typed: Sequence[str]) -> None:
        names = {value: name for name, value in values.items()}
        for name, value in values.items():
            if not value.strip():
                raise InvalidInput(f"the parameter {name} is empty. Give the value that was used, as in port: Kiel.")
            if names[value] != name:
                raise InvalidInput(f"{name} and {names[value]} have the same value, so their places cannot be told.")
        self._values = values
        self._defaults: dict[str, str | None] = dict(values)
        self._passwords: dict[str, int] = {}
        # A 2 that was typed as a quantity is not the 2 in an address or on a page button.
        self._untyped = {name: value for name, value in values.items() if not (is_common(value) and value in typed)}

    def templated(self, fields: Mapping[str, Any]) -> dict[str, Any]:
        for text in strings(fields):
            if clash := names_in(text, self._values):
                raise InvalidInput(f"{{{{{min(clash)}}}}} stands in what was done. Give that parameter another name.")
        return map_strings(fields, url=self._url, text=self._text)

    def step(self, number: int, step: RecordedStep, *, optional: bool) -> RecipeStep:
        action = step.action
        fields = action.model_dump(by_alias=True, exclude_defaults=True, exclude={"ref", "to_ref"})
        found = _locate(number, step, fields)
        if _toggles(step) and step.target:
            # Next time the box may be ticked already, and a click would then clear it.
            fields = {"action": "check", **({"checked": False} if step.target.element.checked else {})}
        fields = self.templated(fields)
        if step.typed_password:
            fields = self._without_password(fields)
        if action.action == "evaluate":
            fields["text"] = to_template(action.text or "", self._untyped)
        locators = {key: build_locator(each, self._untyped) for key, each in found.items()}
        writes = step.wrote and not step.rejected and _commits(step)
        return RecipeStep(**fields, **locators, writes=writes, navigates=writes and step.navigated, optional=optional)

    def finish(self, name: str, tool: str, arguments: dict[str, Any], steps: list[RecipeStep]) -> Recipe:
        recipe = Recipe(
            format=1, name=name, tool=tool, parameters=self._defaults, arguments=arguments, steps=tuple(steps)
        )
        if unused := [each for each in self._values if each not in recipe.used_parameters()]:
            raise InvalidInput(
                f"the value of {unused[0]} stands nowhere in what was done. Give it as it was typed, clicked or opened."
            )
        if any(MASK in text for fields in (arguments, *(step.fields for step in steps)) for text in strings(fields)):
            raise InvalidInput("that call holds what looks like a credential, which a recipe does not keep.")
        return recipe

    def _text(self, text: str) -> str:
        return to_template(text, self._values if text.strip() in self._values.values() else self._untyped)

    def _url(self, url: str) -> str:
        """A token in an address becomes a parameter, which has a default only if the caller named its value."""

        def parameter(found: re.Match[str]) -> str:
            name = re.sub(r"\W", "_", found[1]).lstrip("0123456789")[:40] or "token"
            self._defaults.setdefault(name, None)
            return f"{found[1]}={{{{{name}}}}}"

        return _MASKED_FIELD.sub(parameter, redact(url_to_template(url, self._untyped)))

    def _without_password(self, fields: dict[str, Any]) -> dict[str, Any]:
        """A password that was typed as plain text becomes a parameter with no default."""
        text = fields["values"][-1] if "values" in fields else fields.get("text", "")
        password = text.removesuffix("\n")
        if not password or has_placeholder(password):
            return fields
        named = [name for name in self._values if password == f"{{{{{name}}}}}"]
        name = named[0] if named else self._password_name(password)
        self._defaults[name] = None
        text = text.replace(password, f"{{{{{name}}}}}")
        return fields | ({"values": [*fields["values"][:-1], text]} if "values" in fields else {"text": text})

    def _password_name(self, password: str) -> str:
        number = self._passwords.setdefault(password, len(self._passwords) + 1)
        return "password" if number == 1 else f"password{number}"


def _locate(number: int, step: RecordedStep, fields: dict[str, Any]) -> dict[str, DescribedTarget]:
    """Returns the step's elements, and takes out of its fields whatever named them on that visit alone."""
    action, target = step.action, step.target
    if action.action == "scroll" and not (action.ref or action.text):
        return {}
    is_blank = target and target.offset and target.element.role in _BOXES and action.action != "drag"
    needs_target = action.ref or action.action in (*_POINTING, "scroll")
    if is_blank or (needs_target and not target) or ((action.to_ref or action.to_x is not None) and not step.to):
        raise InvalidInput(
            f"step {number} ({step.description}) went to nothing with a role or a name, so a replay could only "
            "guess at it. Do the task again with refs."
        )
    if action.action in (*_POINTING, "scroll"):
        fields.pop("text", None)
    if target and target.offset:
        del fields["x"], fields["y"]
        if target.element.role in _SURFACES or action.action == "drag":
            fields["x"], fields["y"] = target.offset
    if step.to and step.to.offset:
        fields["toX"], fields["toY"] = step.to.offset
    return {key: each for key, each in (("target", target), ("to", step.to)) if each}


def _toggles(step: RecordedStep) -> bool:
    action, role = step.action, step.target.element.role if step.target else ""
    is_plain_click = action.action == "click" and (action.button, action.count, action.op) == ("left", 1, None)
    return is_plain_click and not action.modifiers and role in ("checkbox", "switch")


def _commits(step: RecordedStep) -> bool:
    """Other steps write only if they change something, and a field may have the wanted value already."""
    action = step.action
    if _toggles(step):
        return False
    return action.action in ("click", "press", "dialog", "send") or (
        action.action == "type" and "\n" in action.choices[0]
    )


def _steps_a_profile_spares(steps: Sequence[RecordedStep]) -> set[int]:
    """The places of the steps that sign in or close a notice, provided that the task itself follows them."""
    spared = _sign_in_steps(steps) | {at for at, step in enumerate(steps) if _closes_notice(step)}
    last_needed = max(set(range(len(steps))) - spared, default=0)
    return {at for at in spared if at < last_needed}


def _sign_in_steps(steps: Sequence[RecordedStep]) -> set[int]:
    """The places of the steps that fill in and send a sign-in form, if the session began with one."""
    found: set[int] = set()
    has_credential = False
    for at, step in enumerate(steps):
        is_code = "{{totp:" in (step.action.text or "").replace(" ", "")
        # A second password is one that is being set, not one that signs in.
        if (found and not has_credential and not is_code) or (has_credential and step.typed_password):
            break
        has_credential |= step.typed_password or is_code
        if _commits(step) and has_credential and step.wrote:
            found, has_credential = set(range(at + 1)), False
        elif not (has_credential or _may_precede_password(step)):
            break
    return found


def _may_precede_password(step: RecordedStep) -> bool:
    element = step.target and step.target.element
    if step.action.action != "click":
        return step.action.action in ("fill", "type", "press", "check", "wait") and not step.wrote
    opens_form = element and (element.role == "textbox" or _OPENS_SIGN_IN.fullmatch(element.name))
    return bool(opens_form) or _closes_notice(step)


def _closes_notice(step: RecordedStep) -> bool:
    element = step.target and step.target.element
    is_notice = element and element.container in ("dialog", "popup") and _DISMISSES.fullmatch(element.name)
    return bool(is_notice) and step.action.action == "click" and not step.wrote


def _entered(step: RecordedStep) -> list[str]:
    return step.action.choices if step.action.action in ("fill", "type", "select", "replace") else []


def _without_rejected_tries(steps: Sequence[RecordedStep]) -> list[RecordedStep]:
    """Drops a step whose write the site refused, if a later step does the same again."""

    def identity(step: RecordedStep) -> tuple[str, str | None]:
        return step.description, step.action.key

    last = {identity(step): index for index, step in enumerate(steps)}
    return [step for index, step in enumerate(steps) if not (step.rejected and last[identity(step)] > index)]
