"""The `agent` command, which runs any of the three agent tools."""

from inspect import Parameter, signature
from typing import Annotated, Any, Literal

import typer

from browsergate.cli.tool_commands import tool_command

_COMMANDS = {
    choice: tool_command(tool, "task")
    for choice, tool in {
        "browser-use": "browser_use_agent",
        "claude": "claude_computer_use_agent",
        "openai": "openai_computer_use_agent",
    }.items()
}
_Choice = Annotated[
    Literal["browser-use", "claude", "openai"],
    typer.Option("--with", help="Any model on snapshots, or a vendor's computer use on screenshots."),
]


def agent(*, choice: str, **given: Any) -> None:
    """Have a model carry out a task in the gated browser. It starts at the task's first URL."""
    _COMMANDS[choice](**given)


_shared = signature(_COMMANDS["browser-use"])
_parameters = [
    Parameter("choice", Parameter.KEYWORD_ONLY, default="browser-use", annotation=_Choice),
    *_shared.parameters.values(),
]
agent.__signature__ = _shared.replace(parameters=_parameters)  # type: ignore[attr-defined]
agent.__annotations__ = {parameter.name: parameter.annotation for parameter in _parameters}
