"""Waits for a run, or cancels it, through its stored state. So it works whichever process executes the run."""

import asyncio
import time
from dataclasses import replace

from browsergate.approvals.approvals import Approval
from browsergate.errors import ApprovalRequired, BackendFailed, NotFound
from browsergate.policy.grants import Principal
from browsergate.runs import output
from browsergate.runs.blocks import Block
from browsergate.runs.reply import Progress, Reply
from browsergate.runs.repositories import Repositories
from browsergate.store.database import AnyRow
from browsergate.store.heartbeat import GONE_SECONDS
from browsergate.store.queries import runs

_CANCEL_WAIT_SECONDS = 5


def still_running(run: str, pages: int) -> Reply:
    progress = f", at page {pages}" if pages else ""
    text = f'Still running{progress}. Call read_result with id "{run}" for the result, or cancel_run to stop it.'
    return Reply((Block("text", text),), meta={"run": run, "state": "running"})


async def awaiting_approval(repositories: Repositories, run: str, approval: Approval) -> Reply:
    """Builds the reply for a held call. Its link needs a login, so it gives the model no power."""
    consoles = await repositories.heartbeat.consoles()
    console = f"at {consoles[0]}/console/approvals/{approval.id} " if consoles else ""
    error = ApprovalRequired(
        f"this is held, and nothing was sent, until a person approves it:\n{approval.question}\n"
        f"Ask the user to answer in browsergate's console {console}or at their own terminal: "
        f"browsergate approvals approve {approval.id}\n"
        f'Then call read_result with id "{run}". It expires in {approval.expires - time.time():.0f} s.'
    )
    return Reply(error=error.text, meta={"run": run, "state": "pending", "approval": approval.id})


def with_cursor(reply: Reply, run: str) -> Reply:
    if reply.more is None:
        return reply
    note = f'There is more: read_result(id="{run}", cursor="{reply.more}").'
    return replace(reply, notes=(*reply.notes, note), meta={**reply.meta, "cursor": str(reply.more)})


async def follow(
    repositories: Repositories,
    principal: Principal,
    id: str,
    seconds: float,
    part: int = 1,
    progress: Progress | None = None,
) -> Reply:
    """Waits up to `seconds` for the run to end or to ask something. `id` may also be that of its approval."""
    deadline, pause, pages = time.monotonic() + seconds, 0.005, 0
    while (row := await _find(repositories, principal, id)).outcome == "running":
        silent = not row.attended and not row.durable and row.started < time.time() - GONE_SECONDS
        if silent and not await repositories.heartbeat.is_only_paused(row.writer):
            raise BackendFailed(f"the server that ran {row.id} stopped before it ended. Make the call again.")
        if row.approval and (approval := await repositories.approvals.get(row.approval)).state == "pending":
            return await awaiting_approval(repositories, row.id, approval)
        if progress and row.pages > pages:
            await progress(pages := row.pages, None, "pages read")
        if time.monotonic() > deadline:
            return still_running(row.id, row.pages)
        await asyncio.sleep(pause)
        pause = min(pause * 1.5, 0.2)
    if reply := await output.load(repositories.store, row.id, part):
        return with_cursor(reply, row.id)
    if part != 1:
        raise NotFound(f"{row.id} has no part {part}, or no longer has. Use the cursor in the last reply's notes.")
    text = f"{row.id} has ended ({row.outcome}). Its reply was given whole, or is no longer kept."
    return Reply((Block("text", text),), meta={"run": row.id})


async def request_cancel(repositories: Repositories, run: str) -> None:
    await repositories.store.write(runs.update, run, cancel_requested=True)


async def cancel(repositories: Repositories, principal: Principal, id: str) -> str:
    row = await _find(repositories, principal, id)
    if row.outcome != "running":
        return f"{row.id} had already ended ({row.outcome})."
    await request_cancel(repositories, row.id)
    deadline = time.monotonic() + _CANCEL_WAIT_SECONDS
    while (row := await _find(repositories, principal, id)).outcome == "running":
        if time.monotonic() > deadline:
            return f"{row.id} was asked to stop, and has not yet."
        await asyncio.sleep(0.03)
    return f"{row.id} has ended ({row.outcome}). read_result gives what it had done."


async def _find(repositories: Repositories, principal: Principal, id: str) -> AnyRow:
    row = await repositories.store.read(runs.find, principal, id)
    if row is None:
        raise NotFound(f"there is no run {id!r} of yours. Use the id in an earlier reply.")
    return row
