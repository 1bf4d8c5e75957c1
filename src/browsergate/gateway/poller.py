"""Polls the database for approvals, cancellations and halts, and sends heartbeats."""

from collections.abc import Mapping

from browsergate.errors import Halted
from browsergate.gateway.call import Call
from browsergate.gateway.rate_limits import ALWAYS_OPEN
from browsergate.runs.repositories import Repositories
from browsergate.store.queries import runs
from browsergate.tasks import repeat
from browsergate.tools.services import Services

_SECONDS = 0.1


async def poll(repositories: Repositories, calls: Mapping[str, Call], services: Services) -> None:
    async def once() -> None:
        if repositories.heartbeat.due and (calls or repositories.heartbeat.ports or repositories.approvals.held):
            await repositories.heartbeat.beat()
        await repositories.approvals.poll()
        if calls:
            await _check_calls(repositories, calls)
        if calls or "sessions" in vars(services):
            await _apply_halts(repositories, calls, services)

    await repeat("Polling the store", once, _SECONDS)


async def _check_calls(repositories: Repositories, calls: Mapping[str, Call]) -> None:
    for row in await repositories.store.read(runs.states, list(calls)):
        if (call := calls.get(row.id)) is None:
            continue
        if row.writer != repositories.heartbeat.id:
            call.abandon()
        elif row.cancel_requested:
            call.stop()
        elif (pages := int(call.run.spend.used["pages"])) != row.pages and (call.detached or pages > 1):
            # Stored as it goes, for whoever follows the run, and for the record if this process is killed.
            await repositories.store.write(runs.update_running, row.id, pages=pages)


async def _apply_halts(repositories: Repositories, calls: Mapping[str, Call], services: Services) -> None:
    if not await repositories.halts.refresh():
        return
    for call in list(calls.values()):
        if call.run.tool not in ALWAYS_OPEN and (halt := call.run.scope.halted()):
            call.stop(Halted.code, str(halt))
