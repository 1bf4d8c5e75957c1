"""Opens the store for a command, and prints text without the control characters that could drive a terminal."""

from __future__ import annotations

import asyncio
import json
import logging
import re
import sys
from collections.abc import Awaitable, Callable, Iterable, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from browsergate.config.loading import PolicyFiles, state_folder
from browsergate.scope.redaction import RedactingFormatter

if TYPE_CHECKING:
    from browsergate.runs.repositories import Repositories

T = TypeVar("T")
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def with_repositories(work: Callable[[Repositories], Awaitable[T]]) -> T:
    from browsergate.runs.repositories import open_repositories

    async def run() -> T:
        async with open_repositories(state_folder(), PolicyFiles().current().config.store) as repositories:
            return await work(repositories)

    return asyncio.run(run())


def start_logging(formatter: logging.Formatter | None = None) -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(formatter or RedactingFormatter("browsergate: %(levelname)s: %(message)s"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler])


def harmless(text: str) -> str:
    return _CONTROLS.sub("", text)


def say(text: str) -> None:
    typer.echo(harmless(text))


def remark(text: str) -> None:
    """Prints a message for the person on standard error, so that a pipe gets only the result."""
    typer.secho(harmless(text), err=True, dim=True)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, default=str))


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    table = Table(
        *(Column(name, overflow="fold") for name in columns),
        title=title,
        title_justify="left",
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
    )
    for row in rows:
        table.add_row(*(Text("" if cell is None else harmless(str(cell))) for cell in row))
    console = Console(width=None if sys.stdout.isatty() else 160)
    with console.capture() as drawn:
        console.print(table)
    print("\n".join(line.rstrip() for line in drawn.get().splitlines()), end="\n\n")


def local_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds).strftime("%Y-%m-%d %H:%M:%S")
