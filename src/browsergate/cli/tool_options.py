"""A tool's input model as a command's arguments and options, and back."""

import json
from collections.abc import Iterator
from inspect import Parameter
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, get_args, get_origin

import typer
from pydantic.fields import FieldInfo

from browsergate.config.loading import read_text
from browsergate.errors import InvalidInput
from browsergate.tools.options import SessionOptions
from browsergate.tools.tool import Arguments

_SHORT = {"output_format": ("--format", "-f"), "wanted": ("--schema", "-s"), "prompt": ("--prompt", "-p")}
_HELP = {
    "wanted": "JSON Schema of the result, or a file that holds it",
    "examples": 'Right values for a page, as {"url": ..., "data": ...} or a list of those, or a file that holds them',
}
_SESSION = {name: field for name, field in SessionOptions.model_fields.items() if name != "profile"}


def parameters(model: type[Arguments], positional: str) -> Iterator[Parameter]:
    for name, field in model.model_fields.items():
        if name == positional:
            annotation = Annotated[field.annotation, typer.Argument(help=field.description)]  # type: ignore[name-defined]
            yield Parameter(name, Parameter.KEYWORD_ONLY, annotation=annotation)
        elif name == "session_options":
            yield from (_option(name, field) for name, field in _SESSION.items())
            yield _option("profile", FieldInfo(annotation=str, default=None, description="A profile's name or id"))
        # A command prints the whole result.
        elif name != "max_tokens":
            yield _option(name, field)


def arguments(model: type[Arguments], given: dict[str, Any]) -> dict[str, Any]:
    """As an MCP client would send them."""
    given = {name: value for name, value in given.items() if value is not None}
    session = {field.alias: value for name, field in _SESSION.items() if (value := given.pop(name, None))}
    if "profile" in given:
        session["profile"] = {"id": given.pop("profile")}
    if session:
        given["session_options"] = session
    if "output_format" in given:
        given["output_format"] = [
            each.strip().lower() for formats in given["output_format"] for each in formats.split(",")
        ]
    if "wanted" in given:
        given["wanted"] = _json_text(given["wanted"])
    if "examples" in given:
        given["examples"] = [example for text in given["examples"] for example in _examples(_json_text(text))]
    return {model.model_fields[name].alias or name: value for name, value in given.items()}


def _json_text(value: str) -> str:
    """An option's JSON, which may be given as the name of a file."""
    text = value.lstrip("\ufeff \t\r\n")
    return text if text.startswith(("{", "[")) else read_text(Path(value.removeprefix("@")))


def _examples(text: str) -> list[Any]:
    try:
        parsed = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f'--examples is not valid JSON ({error}). Give [{{"url": ..., "data": ...}}].') from None
    return parsed if isinstance(parsed, list) else [parsed]


def _option(name: str, field: FieldInfo) -> Parameter:
    kind: Any = field.annotation
    if isinstance(kind, UnionType):
        kind = next(member for member in get_args(kind) if member is not NoneType)
    listed = get_origin(kind) is list
    inner = get_args(kind)[0] if listed else kind
    choices = "|".join(get_args(inner)) if get_origin(inner) is Literal else None
    flag = f"--{name.replace('_', '-')}"
    names = _SHORT.get(name) or (f"{flag}/--no-{flag[2:]}" if field.default is True else flag,)
    default = ",".join(field.default) if listed else field.default
    text = _HELP.get(name) or field.description or ""
    if default and default is not True:
        text = f"{text}  [default: {default}]".strip()
    kind = list[str] if listed else kind if kind in (bool, int) else str
    option = typer.Option(*names, help=text, metavar=choices, show_default=False)
    return Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind | None, option])
