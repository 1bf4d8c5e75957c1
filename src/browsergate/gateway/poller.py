"""The loop that brings other processes' words to this one: answers to approvals, cancellations and halts."""

import asyncio
import logging
from collections.abc import Mapping

from sqlalchemy import select

from browsergate.errors import GateError, Halted
from browsergate.gateway.call import Call
from browsergate.gateway.rate_limits import ALWAYS_OPEN
from browsergate.runs.repositories import Repositories
from browsergate.store.tables import runs
from browsergate.tools.services import Services

log = logging.getLogger(__name__)

_SECONDS = 0.1


async def pulse(repositories: Repositories, calls: Mapping[str, Call], services: Services) -> None:
    while True:
        await asyncio.sleep(_SECONDS)
        try:
            if repositories.heartbeat.due and (calls or repositories.heartbeat.ports or repositories.approvals.held):
                await repositories.heartbeat.beat()
            await repositories.approvals.poll()
            if calls:
                await _check_calls(repositories, calls)
            if calls or "sessions" in vars(services):
                await _apply_halts(repositories, calls, services)
        except GateError as error:
            log.warning("%s", error)
            await asyncio.sleep(1)


async def _check_calls(repositories: Repositories, calls: Mapping[str, Call]) -> None:
    query = select(runs.c.id, runs.c.cancel_requested, runs.c.writer, runs.c.pages).where(runs.c.id.in_(list(calls)))
    for row in await repositories.store.read(lambda connection: connection.execute(query).all()):
        if (call := calls.get(row.id)) is None:
            continue
        if row.writer != repositories.heartbeat.id:
            call.abandon()
        elif row.cancel_requested:
            call.stop()
        elif call.detached and (pages := int(call.run.spend.used["pages"])) != row.pages:
            progress = runs.update().where(runs.c.id == row.id, runs.c.outcome == "running").values(pages=pages)
            await repositories.store.write(lambda connection, progress=progress: connection.execute(progress))  # type: ignore[misc]


async def _apply_halts(repositories: Repositories, calls: Mapping[str, Call], services: Services) -> None:
    if not await repositories.halts.refresh():
        return
    for call in list(calls.values()):
        if call.run.tool not in ALWAYS_OPEN and (halt := call.run.scope.halted()):
            call.stop(Halted.code, str(halt))
