"""The command line. A command's module is imported only when that command runs."""

import argparse
import atexit
import gc
import os
import sys
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from browsergate.cli.platforms import use_utf8_output
from browsergate.errors import GateError
from browsergate.tuning import import_quickly, tune_memory

# Name: the function or Typer app behind it, and its line in --help.
_COMMANDS = {
    "serve": ("serve:serve", "Speak MCP. This is also what browsergate alone does."),
    "demo": ("demo:demo", "Run the main job against a small vendor site on this machine."),
    "scrape": ("tool_commands:scrape", "Read one page."),
    "crawl": ("tool_commands:crawl", "Read several pages of one site."),
    "extract": ("tool_commands:extract", "Fill a JSON Schema from pages or sites, with evidence."),
    "search": ("tool_commands:search", "Search the web."),
    "agent": ("agent:agent", "Have a model carry out a task in the gated browser."),
    "recipes": ("recipes:app", "Run saved tasks again, with no model."),
    "templates": ("templates:app", "Show and delete what extraction has learned from examples."),
    "allow": ("allow:allow", "Open one site, such as localhost:3000."),
    "policy": ("policy:app", "Check the config, explain a decision, or suggest a grant."),
    "approvals": ("approvals:app", "See and answer what is held for approval."),
    "profiles": ("profiles:app", "Keep signed-in browser state."),
    "secrets": ("secrets:app", "Keep passwords that a model can type and never see."),
    "tokens": ("tokens:app", "Create, list and revoke tokens for the HTTP server."),
    "console": ("console:console", "Approve, watch and replay in a browser."),
    "halt": ("halt:halt", "Stop all work, or that of one caller or domain."),
    "resume": ("halt:resume", "Lift a halt."),
    "runs": ("runs:runs", "List recent calls, or show one."),
    "audit": ("audit:app", "Export or verify the audit log."),
    "store": ("store:app", "Back the store up, restore it, or move it to PostgreSQL."),
    "install": ("install.command:install", "Add browsergate to an MCP client's config."),
    "doctor": ("doctor:doctor", "Say what is missing, and how to fix it."),
}
_PLAIN: dict[str, Any] = {"add_completion": False, "rich_markup_mode": None, "pretty_exceptions_enable": False}


class _Lazy(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.commands = {name: TyperCommand(name, short_help=line) for name, (_, line) in _COMMANDS.items()}

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if args[0] in _COMMANDS:
            module, _, attribute = _COMMANDS[args[0]][0].partition(":")
            found = getattr(import_quickly(f"browsergate.cli.{module}"), attribute)
            app = typer.Typer(**_PLAIN)
            if isinstance(found, typer.Typer):
                app.add_typer(found, name=args[0])
            else:
                app.command(args[0])(found)
            self.commands[args[0]] = typer.main.get_group(app).commands[args[0]]
        return super().resolve_command(ctx, args)


_app = typer.Typer(cls=_Lazy, context_settings={"help_option_names": ["-h", "--help"]}, **_PLAIN)


@_app.callback(invoke_without_command=True)
def _root(
    context: typer.Context,
    config: Annotated[str | None, typer.Option(metavar="FILE", help="The TOML config; works with any command.")] = None,
    headed: Annotated[bool, typer.Option("--headed", help="Show the browser; works with any command.")] = False,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """The web for AI agents, inside a policy."""
    if version:
        print(import_module("importlib.metadata").version("browsergate"))
    elif context.invoked_subcommand is None:
        import_quickly("browsergate.cli.serve").serve()


def main() -> None:
    tune_memory()
    atexit.register(gc.freeze)
    use_utf8_output()
    anywhere = argparse.ArgumentParser(prog="browsergate", add_help=False, allow_abbrev=False)
    anywhere.add_argument("--config")
    anywhere.add_argument("--headed", action="store_true")
    shared, rest = anywhere.parse_known_args()
    if shared.config:
        os.environ["BROWSERGATE_CONFIG"] = shared.config
    if shared.headed:
        os.environ["BROWSERGATE_HEADED"] = "1"
    try:
        _app(rest, prog_name="browsergate")
    except GateError as error:
        print(error.text, file=sys.stderr)
        sys.exit(error.exit_status)
