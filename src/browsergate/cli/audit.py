"""The `audit` commands, which export and verify the audit log."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from browsergate.cli.terminal import say, with_repositories
from browsergate.errors import InvalidInput
from browsergate.runs.repositories import Repositories
from browsergate.store import audit_export as exporting
from browsergate.store import audit_verify as verifying
from browsergate.store.run_export import bundle

app = typer.Typer(help="Export or verify the audit log.", no_args_is_help=True)


@app.command()
def export(
    texts: Annotated[bool, typer.Option("--texts", help="Add the page text behind each piece of evidence.")] = False,
    run: Annotated[str | None, typer.Option(help="Only this run or its session, with its pages and pictures.")] = None,
) -> None:
    """Print the log, or one run's bundle, as JSON Lines."""

    async def write(repositories: Repositories) -> None:
        for record in bundle(repositories.audit, run) if run else exporting.export(repositories.audit, texts=texts):
            print(json.dumps(record))

    with_repositories(write)


@app.command()
def verify(
    file: Annotated[Path | None, typer.Argument(help="An export or a bundle; without it, the store.")] = None,
    key: Annotated[list[str] | None, typer.Option(help="A public key to trust.")] = None,
) -> None:
    """Check that no entry, run or piece of evidence was changed, removed or cut off."""
    trusted = {each.strip().lower() for each in key or ()}

    async def in_store(repositories: Repositories) -> verifying.Verdict:
        return verifying.verify_store(repositories.audit, trusted)

    verdict = verifying.verify(_records(file), trusted) if file else with_repositories(in_store)
    for fault in verdict.faults[:50]:
        say(f"FAULT: {fault}")
    if verdict.faults:
        raise typer.Exit(1)
    if verdict.run:
        say(f"ok: {verdict.entries} entries of run {verdict.run}, and {verdict.texts} pages and pictures, are intact.")
    else:
        kept = "page texts" if file else "stored pages, pictures and extractions"
        say(f"ok: {verdict.entries} entries in {verdict.chains} chains, and {verdict.texts} {kept}, are intact.")
    if verdict.unchecked:
        say(f"{verdict.unchecked} more are encrypted, and were not checked because their key is not here.")
    say(f"Signed by {', '.join(sorted(verdict.keys))}")
    if file and not trusted:
        say("Compare that key with the one that audit verify prints where the log is kept, or give it with --key.")


def _records(file: Path) -> Iterator[exporting.Record]:
    try:
        with file.open(encoding="utf-8-sig") as lines:
            for line in filter(str.strip, lines):
                try:
                    yield json.loads(line)
                except (ValueError, RecursionError):
                    yield {}
    except (OSError, UnicodeDecodeError) as error:
        raise InvalidInput(f"cannot read {file} as UTF-8 text: {error}.") from None
