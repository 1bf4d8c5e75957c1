"""The --output option. The tool saves its result in the owner's folder, and the file is then moved to its place."""

import json
import os
import secrets
import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from browsergate.errors import InvalidInput
from browsergate.runs.blocks import Block
from browsergate.runs.reply import Reply

OutputOption = Annotated[
    Path | None, typer.Option("--output", "-o", help="Write the result to this path. Its ending picks the format.")
]
ForceOption = Annotated[bool, typer.Option("--force", help="Let --output replace a file.")]


class OutputFile:
    def __init__(self, path: Path, *, replace: bool) -> None:
        """Checks the path before any page is read."""
        self._path, self._replace = path.expanduser().absolute(), replace
        if self._path.is_dir():
            raise InvalidInput(f"{path} is a folder. Give --output a file, such as {path / 'rows.csv'}.")
        if not self._path.parent.is_dir() or not os.access(self._path.parent, os.W_OK):
            raise InvalidInput(f"{self._path.parent} is not a folder that you can write in. Check --output.")
        if os.path.lexists(self._path) and not replace:
            raise InvalidInput(f"{path} exists. Choose another name, or add --force to replace it.")

    def added_to(self, arguments: dict[str, Any]) -> dict[str, Any]:
        if "saveAs" in arguments:
            raise InvalidInput("give --output or --save-as, not both.")
        return arguments | {"saveAs": f"output-{secrets.token_hex(4)}{self._path.suffix}"}

    def collect(self, reply: Reply) -> Reply:
        """Moves the saved file, and returns the reply with its new path. If it cannot move, it stays where it is."""
        if "saved" not in reply.meta:
            return reply
        saved = reply.meta["saved"]
        at, summary = next(_summaries(reply, saved))
        try:
            self._move(Path(saved), is_whole=reply.error is None and summary["count"] > 0)
        except OSError as error:
            cause = error.strerror
            if isinstance(error, FileExistsError) and self._replace:
                cause = "an empty or unfinished result replaces no file"
            failure = InvalidInput(f"{self._path} was not written: {cause}. The result is in {saved}.")
            notes = (*reply.notes, str(failure)) if reply.error else reply.notes
            return replace(reply, error=reply.error or failure.text, notes=notes)
        blocks = (*reply.blocks[:at], Block.json(summary | {"path": str(self._path)}), *reply.blocks[at + 1 :])
        return replace(reply, blocks=blocks, meta=reply.meta | {"saved": str(self._path)})

    def _move(self, saved: Path, *, is_whole: bool) -> None:
        if not (self._replace and is_whole):
            # Fails if a file has appeared meanwhile. Nor does an empty or unfinished result replace an earlier one.
            self._path.touch(0o600, exist_ok=False)
        beside = self._path.with_name(f".{saved.name}")
        try:
            shutil.copy(saved, beside)
            beside.replace(self._path)
        finally:
            beside.unlink(missing_ok=True)
        saved.unlink()


def _summaries(reply: Reply, saved: str) -> Iterator[tuple[int, dict[str, Any]]]:
    for at, block in enumerate(reply.blocks):
        if block.kind == "json" and (value := json.loads(block.text)).get("path") == saved:
            yield at, value
