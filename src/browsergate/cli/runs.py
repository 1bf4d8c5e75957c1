"""The `runs` command, which lists past calls or shows one."""

from dataclasses import asdict
from datetime import datetime
from typing import Annotated, Any

import typer

from browsergate.cli.terminal import AsJson, local_time, print_json, print_table, say, with_repositories
from browsergate.errors import NotFound
from browsergate.runs.blocks import Block
from browsergate.runs.repositories import Repositories
from browsergate.store import artifacts, run_history

_BOOKKEEPING = ("chain", "seq", "previous", "run", "kind", "at", "events", "sites", "tenant")


def runs(
    id: Annotated[str | None, typer.Argument(help="Show this run's audit record.")] = None,
    text: Annotated[str | None, typer.Option(metavar="SHA256", help="Print the page text behind its evidence.")] = None,
    who: str | None = None,
    tool: str | None = None,
    domain: str | None = None,
    outcome: Annotated[str | None, typer.Option(help="ok, running, cancelled, failed or an error code.")] = None,
    since: Annotated[datetime | None, typer.Option(metavar="DATE", help="In local time.")] = None,
    before: Annotated[datetime | None, typer.Option(metavar="DATE")] = None,
    limit: Annotated[int, typer.Option(min=1)] = 20,
    json: AsJson = False,
) -> None:
    """List recent calls, or show one."""
    if id and text:
        typer.echo(with_repositories(lambda repositories: _text(repositories, id, text)), nl=False)
    elif id:
        entries = with_repositories(lambda repositories: run_history.entries(repositories.store, [id]))
        if not entries:
            raise NotFound(f"there is no run {id!r}. browsergate runs lists them.")
        print_json(entries) if json else show_record(entries)
    else:
        first, last = (moment.timestamp() if moment else None for moment in (since, before))
        wanted = run_history.RunFilter(owner=who, tool=tool, site=domain, outcome=outcome, since=first, before=last)
        found = with_repositories(lambda repositories: run_history.search(repositories.store, wanted, limit))
        print_json([asdict(run) for run in found]) if json else _show_list(found)


async def _text(repositories: Repositories, run: str, sha256: str) -> bytes:
    kept = await artifacts.load(repositories.store, run, sha256)
    if kept is None:
        raise NotFound(f"run {run} keeps nothing with the hash {sha256}.")
    return kept[0]


def _show_list(found: list[run_history.PastRun]) -> None:
    if not found:
        say("No runs.")
        return
    rows = [
        (run.id, local_time(run.started), run.owner, run.tool, run.host, _outcome(run), run.step, run.pages)
        for run in found
    ]
    print_table(("Run", "Started", "Who", "Tool", "Site", "Outcome", "Rung", "Pages"), rows)


def _outcome(run: run_history.PastRun) -> str:
    return "ok, stopped early" if run.outcome == "ok" and run.stopped_early else run.outcome


def show_record(entries: list[dict[str, Any]], *, timeline: bool = True) -> None:
    for entry in entries:
        facts = [(name, _brief(value)) for name, value in entry.items() if name not in _BOOKKEEPING and value]
        print_table((entry["kind"].capitalize(), entry["at"]), facts)
    events = [event for entry in entries for event in entry.get("events", ())]
    if events and timeline:
        print_table(("ms", "Event", ""), [(e.pop("ms"), e.pop("event"), _brief(e)) for e in map(dict, events)])


def _brief(value: object) -> str:
    text = value if isinstance(value, str) else Block.json(value, pretty=False).text
    return text if len(text) <= 300 else f"{text[:300]}…"
