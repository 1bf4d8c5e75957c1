"""A recipe, as it is stored and as it is exported."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from browsergate.approvals.questions import one_line
from browsergate.browser.actions.schema import Action
from browsergate.browser.session.recording import MAX_STEPS
from browsergate.config.schema import describe
from browsergate.errors import InvalidInput, TooLarge
from browsergate.pointers import leaves
from browsergate.policy.grants import DRIVING_TOOLS, READING_TOOLS
from browsergate.recipes import parameters
from browsergate.recipes.locator import Locator

MAX_FILE_BYTES = 5_000_000
# The arguments of a recorded call, and the fields of an action, in which a parameter may stand.
URL_FIELDS = ("url", "urls")
TEXT_FIELDS = ("text", "old", "values", "prompt", "query", "input", "saveAs")

_SECRET = re.compile(r"\{\{\s*(?:secret|totp)\s*:")


def _recipe_name(given: str) -> str:
    if not (1 <= len(name := given.strip()) <= 64 and name.isprintable()):
        raise ValueError("a recipe's name is 1 to 64 characters on one line")
    return name


def _parameter_name(given: str) -> str:
    if not re.fullmatch(parameters.NAME, name := given.strip()):
        raise ValueError("a parameter's name is up to 40 letters, digits, - and _, and starts with a letter")
    return name


RecipeName = Annotated[str, AfterValidator(_recipe_name)]
ParameterName = Annotated[str, AfterValidator(_parameter_name)]


class RecipeStep(BaseModel):
    """An action with locators in place of refs. Its other fields are those of `browser_act`."""

    model_config = ConfigDict(frozen=True, extra="allow")

    action: str
    target: Locator | None = None
    # Where a drag ends.
    to: Locator | None = None
    # When it was recorded, it sent a write. If it sends none, the page has not taken what was entered.
    writes: bool = False
    # That write led to another page. If it does not, the site has probably answered with an error in the form.
    navigates: bool = False
    # It signs in or closes a notice, which a profile may have made needless. It is skipped if the page is past it.
    optional: bool = False

    @model_validator(mode="after")
    def _is_an_action(self) -> Self:
        if {"ref", "toRef", "to_ref"} & set(self.fields):
            raise ValueError("a ref lasts for one session. Give `target` instead")
        try:
            action = self.to_action({}, "e1", "e1")
        except ValidationError as error:
            raise ValueError(describe(error)) from None
        if action.action in ("click", "hover", "drag") and not self.target:
            raise ValueError(f"{action.action} needs a `target`")
        return self

    @property
    def fields(self) -> dict[str, Any]:
        return self.model_extra or {}

    @property
    def target_texts(self) -> list[str]:
        return [text for locator in (self.target, self.to) if locator for text in locator.texts]

    def to_action(self, values: Mapping[str, str], ref: str | None, to_ref: str | None) -> Action:
        fields = filled(self.fields, values)
        if self.action == "evaluate" and isinstance(script := self.fields.get("text"), str):
            fields["text"] = parameters.fill_script(script, values)
        refs = {"ref": ref if self.target else None, "toRef": to_ref if self.to else None}
        return Action.model_validate({**fields, **refs, "action": self.action})

    def __str__(self) -> str:
        given = (self.fields.get(name) for name in ("op", "url", "key", "old", "text", "values", "prompt"))
        words = [repr(value) if len(repr(value)) <= 60 else f"{repr(value)[:60]}…" for value in given if value]
        target = [f"{'in ' if words else ''}{self.target}"] if self.target else []
        return " ".join([self.action, *words, *target, *([f"to {self.to}"] if self.to else [])])


class Recipe(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    format: Literal[1]
    name: RecipeName
    # The tool that was recorded. A run gets the grant that its caller has for this tool.
    tool: Literal[READING_TOOLS + DRIVING_TOOLS]  # type: ignore[valid-type]
    # Each parameter's default. One without is a credential, which is never stored.
    parameters: dict[ParameterName, str | None] = Field({}, max_length=50)
    # The arguments of that tool; for a session, those of browser_open.
    arguments: dict[str, Any]
    steps: tuple[RecipeStep, ...] = Field((), max_length=MAX_STEPS)

    @model_validator(mode="after")
    def _has_steps_only_in_a_session(self) -> Self:
        if self.steps and not self.drives:
            raise ValueError(f"{self.tool} takes no steps")
        return self

    @classmethod
    def parse(cls, file: bytes, name: str | None = None) -> "Recipe":
        """Takes a file as editors and shells save it: in UTF-8 or UTF-16, with or without a byte order mark."""
        if len(file) > MAX_FILE_BYTES:
            raise TooLarge(f"a recipe has at most {MAX_FILE_BYTES:,} bytes.")
        encoding = "utf-16" if file[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
        try:
            recipe = cls.model_validate_json(file.decode(encoding))
            return recipe if name is None else cls.model_validate({**dict(recipe), "name": name})
        except UnicodeDecodeError:
            raise InvalidInput("that is not a recipe: it is not UTF-8 text.") from None
        except ValidationError as error:
            raise InvalidInput(f"that is not a recipe: {describe(error, first_index=1)}.") from None

    def to_json(self) -> str:
        return self.model_dump_json(indent=2, exclude_defaults=True)

    def outline(self) -> str:
        """The recipe in a few lines, for a person or a model to check."""
        start = [f"{self.tool} {json.dumps(self.arguments, ensure_ascii=False)[:500]}"]
        steps = [
            f"{number}. {step}{' (writes)' * step.writes}{' (if needed)' * step.optional}"
            for number, step in enumerate(self.steps, 1)
        ]
        values = [f"Parameters: {json.dumps(self.parameters, ensure_ascii=False)[:500]}"] * bool(self.parameters)
        return "\n".join(map(one_line, [*start, *steps, *values]))

    @property
    def drives(self) -> bool:
        return self.tool in DRIVING_TOOLS

    @property
    def is_private(self) -> bool:
        """Whether it runs signed in, and so may hold the words of a private page."""
        has_profile = any(pointer.startswith("/sessionOptions/profile") for pointer, _ in leaves(self.arguments))
        return has_profile or None in self.parameters.values() or bool(_SECRET.search(self.to_json()))

    def used_parameters(self) -> set[str]:
        texts = [*strings(self.arguments), *(text for step in self.steps for text in strings(step.fields))]
        texts += [text for step in self.steps for text in step.target_texts]
        return {name for text in texts for name in parameters.names_in(text, self.parameters)}

    def values(self, given: Mapping[str, str]) -> dict[str, str]:
        """The values for one run: those given, and the defaults of the rest."""
        known = ", ".join(self.parameters) or "none"
        if unknown := [name for name in given if name not in self.parameters]:
            raise InvalidInput(f"{self.name} has no parameter {unknown[0][:40]!r}. Its parameters: {known}.")
        values = {name: default for name, default in self.parameters.items() if default is not None} | dict(given)
        if missing := [name for name in self.parameters if name not in values]:
            raise InvalidInput(f"{self.name} needs a value for {', '.join(missing)}, which it does not store.")
        for number, step in enumerate(self.steps, 1):
            self._check_typing(number, step, values)
            naming = (name for text in step.target_texts for name in parameters.names_in(text, values))
            if blank := [name for name in naming if not values[name].strip()]:
                raise InvalidInput(f"{blank[0]} says which element step {number} goes to, so it cannot be empty.")
        return values

    def _check_typing(self, number: int, step: RecipeStep, values: Mapping[str, str]) -> None:
        """A value must stay text. As a key or a secret it would do what the recipe's approver never saw."""
        credentials = {name: value for name, value in values.items() if self.parameters[name] is None}
        for template in strings(step.fields):
            expected = parameters.fill(template, credentials)
            typed = parameters.fill(template, values)
            if len(_SECRET.findall(typed)) > len(_SECRET.findall(expected)):
                raise InvalidInput(f"step {number} would type a stored secret that a parameter names. Give plain text.")
            if step.action == "type" and any(typed.count(key) > template.count(key) for key in "\n\r\t"):
                raise InvalidInput(f"step {number} types key by key, so its parameters take no line break or tab.")


def filled(fields: Mapping[str, Any], values: Mapping[str, str]) -> dict[str, Any]:
    """Arguments or an action's fields, with the values in place of the parameters."""
    return map_strings(
        fields, url=lambda url: parameters.fill_url(url, values), text=lambda text: parameters.fill(text, values)
    )


def map_strings(fields: Mapping[str, Any], *, url: Callable[[str], str], text: Callable[[str], str]) -> dict[str, Any]:
    """Applies one function to the addresses among some fields, and another to the texts."""

    def mapped(value: Any, change: Callable[[str], str]) -> Any:
        if isinstance(value, dict):
            return {key: mapped(member, change) for key, member in value.items()}
        if isinstance(value, list):
            return [mapped(member, change) for member in value]
        return change(value) if isinstance(value, str) else value

    changes = dict.fromkeys(URL_FIELDS, url) | dict.fromkeys(TEXT_FIELDS, text)
    return {name: mapped(value, changes[name]) if name in changes else value for name, value in fields.items()}


def strings(fields: Mapping[str, Any]) -> Iterator[str]:
    """The addresses and texts among some fields."""
    kept = {name: value for name, value in fields.items() if name in URL_FIELDS + TEXT_FIELDS}
    return (value for _, value in leaves(kept) if isinstance(value, str))
