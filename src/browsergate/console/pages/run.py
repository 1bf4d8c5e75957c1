"""The pages of one run: its timeline, its replay and its export bundle."""

import asyncio
import json
from collections.abc import Sequence
from contextlib import suppress

from starlette.responses import Response

from browsergate.console import timeline
from browsergate.console.pages.evidence import extracted_values, open_artifact
from browsergate.console.request import ConsoleRequest, page
from browsergate.console.templating import download
from browsergate.errors import BackendFailed, NotFound, PolicyDenied
from browsergate.store import run_history
from browsergate.store.artifacts import NOTES_MEDIA_TYPE
from browsergate.store.audit_verify import verify_run
from browsergate.store.run_export import bundle

_PAGE = 300
_MAX_CALLS = 300


@page("/runs/{run}")
async def show(visit: ConsoleRequest) -> Response:
    run = await visit.run()
    entries = await run_history.entries(visit.store, [run.id])
    moments, start = timeline.of(entries), visit.number("from")
    opening = next((entry for entry in entries if entry["kind"] in ("intent", "refusal")), {})
    ending: timeline.Facts = next((entry for entry in reversed(entries) if entry["kind"] in ("outcome", "refusal")), {})
    return await visit.render(
        "run.html",
        run=run,
        opening=opening,
        task=run_history.task_of(opening),
        ending=ending,
        notes=await _notes(visit, run, ending),
        faults=await _faults(visit, run, entries),
        moments=moments[start : start + _PAGE],
        later=start + _PAGE if start + _PAGE < len(moments) else None,
        replayable=bool(run.session) or any(moment.picture for moment in moments),
        values=await extracted_values(visit, run, entries),
    )


@page("/runs/{run}/replay")
async def replay(visit: ConsoleRequest) -> Response:
    """Shows the replay of a run, or of its whole session if it belongs to one."""
    run = await visit.run()
    calls = [run]
    if run.session:
        calls += await run_history.search(visit.store, run_history.RunFilter(session=run.session), _MAX_CALLS)
    steps = timeline.steps(timeline.of(await run_history.entries(visit.store, [call.id for call in calls])))
    if not steps:
        raise NotFound("this run has nothing to replay.")
    own = next((number for number, step in enumerate(steps, 1) if any(each.run == run.id for each in step)), 1)
    number = min(visit.number("step") or own, len(steps))
    last = steps[number - 1][-1]
    pictured = last.picture is not None and await visit.may_open(run.owner, last.run, last.picture)
    cut = len(calls) > _MAX_CALLS and _MAX_CALLS
    return await visit.render("replay.html", run=run, steps=steps, number=number, pictured=pictured, cut=cut)


@page("/runs/{run}/bundle")
async def export(visit: ConsoleRequest) -> Response:
    run = await visit.run()
    async with visit.site.bundling:
        records = await asyncio.to_thread(bundle, visit.repositories.audit, run.id)
    asked = (record.get("question", {}) for record in records)
    if not visit.sees_private(run.owner) and any(each.get("fields") and each.get("private", True) for each in asked):
        raise PolicyDenied("this run's bundle holds what a signed-in session sent, which needs the role approver.")
    return download("".join(f"{json.dumps(record)}\n" for record in records), f"{run.id}.jsonl", "application/jsonl")


async def _notes(visit: ConsoleRequest, run: run_history.PastRun, ending: timeline.Facts) -> list[str]:
    """Returns the notes that the caller got with the reply."""
    if sha256 := ending.get("notes_sha256"):
        with suppress(NotFound, BackendFailed):
            return (await open_artifact(visit, run, sha256, NOTES_MEDIA_TYPE)).decode().splitlines()
    return list(ending.get("notes", ()))


async def _faults(visit: ConsoleRequest, run: run_history.PastRun, entries: Sequence[timeline.Facts]) -> list[str]:
    """Checks the run now, and adds what the last check of the whole log found about it."""
    faults = await asyncio.to_thread(verify_run, visit.store, run.id)
    last = await visit.site.checks.last()
    faults += [fault for fault in (last.faults if last else ()) if run.id in fault]
    if any(entry["kind"] == run_history.DAMAGED for entry in entries):
        faults.append("one of its audit entries does not match its hash")
    return list(dict.fromkeys(faults))


ROUTES = show, replay, export
