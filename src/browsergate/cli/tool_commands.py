"""The commands that call a tool, each made from that tool's declaration."""

import asyncio
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from inspect import Parameter, Signature
from pathlib import Path
from typing import Any

import typer

from browsergate.approvals.questions import Reach, one_line
from browsergate.cli import tool_options
from browsergate.cli.output_file import ForceOption, OutputFile, OutputOption
from browsergate.cli.terminal import AsJson, print_json, remark, start_logging
from browsergate.cli.tool_output import as_json, exit_status, show
from browsergate.config.loading import PolicyFiles, state_folder
from browsergate.gateway.gateway import Gateway, open_gateway
from browsergate.policy.grants import LOCAL
from browsergate.runs.reply import Progress, Reply
from browsergate.tools.catalog import TOOLS


def tool_command(name: str, positional: str) -> Callable[..., None]:
    tool = TOOLS[name]

    def command(*, json: bool, output: Path | None = None, force: bool = False, **given: Any) -> None:
        target = OutputFile(output, replace=force) if output else None
        call_and_print(name, tool_options.arguments(tool.arguments, given), json, target)

    own: dict[str, tuple[object, object]] = {"json": (AsJson, False)}
    if "save_as" in tool.arguments.model_fields:
        own = {"output": (OutputOption, None), "force": (ForceOption, False), **own}
    parameters = [*tool_options.parameters(tool.arguments, positional)]
    parameters += (
        Parameter(option, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
        for option, (annotation, default) in own.items()
    )
    command.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    command.__doc__ = tool.description
    return command


def call_and_print(name: str, arguments: dict[str, Any], json: bool, output: OutputFile | None = None) -> None:
    reply = call(name, output.added_to(arguments) if output else arguments)
    if output:
        reply = output.collect(reply)
    if json:
        print_json(as_json(reply))
    else:
        show(reply)
    raise typer.Exit(exit_status(reply))


def call(name: str, arguments: dict[str, Any]) -> Reply:
    start_logging()
    return asyncio.run(_call(name, arguments))


async def _call(name: str, arguments: dict[str, Any]) -> Reply:
    async with open_gateway(PolicyFiles(), state_folder()) as gateway:
        with _progress_bar() as progress:
            reply = await gateway.call(LOCAL, name, arguments, progress, whole=True)
        while reply.meta.get("state") in ("pending", "running"):
            reply = await _answer(gateway, reply)
        return reply


async def _answer(gateway: Gateway, reply: Reply) -> Reply:
    run, id, approve = reply.meta["run"], reply.meta.get("approval", ""), None
    reach: Reach = "once"
    if id:
        approval = await gateway.repositories.approvals.get(id)
        remark(f"Held for approval:\n{approval.question}")
        if sys.stdin.isatty() and not approval.refusal(LOCAL):
            approve = await asyncio.to_thread(typer.confirm, "Approve?", err=True)
            if approve and (rule := approval.question.recipe):
                remark(f"For this recipe, that would cover: {one_line(rule.description)}")
                if await asyncio.to_thread(typer.confirm, "Approve it for future runs of this recipe too?", err=True):
                    reach = "recipe"
        else:
            remark(f"Waiting for a person to run: browsergate approvals approve {id}")
            while (await gateway.repositories.approvals.get(id)).state == "pending":
                await asyncio.sleep(0.2)
    return await gateway.answer(LOCAL, run, id, approve, reach)


@contextmanager
def _progress_bar() -> Iterator[Progress | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, TextColumn
    from rich.progress import Progress as Bar
    from rich.table import Column

    label = TextColumn("{task.description}", markup=False, table_column=Column(no_wrap=True, ratio=1))
    with Bar(
        BarColumn(20), MofNCompleteColumn(), label, console=Console(stderr=True), transient=True, expand=True
    ) as bar:
        task = bar.add_task("", total=None)

        async def update(done: float, total: float | None, message: str) -> None:
            bar.update(task, completed=done, total=total, description=one_line(message))

        yield update


scrape = tool_command("scrape_webpage", "url")
crawl = tool_command("crawl_webpages", "url")
extract = tool_command("extract_structured_data", "urls")
search = tool_command("search_with_bing", "query")
