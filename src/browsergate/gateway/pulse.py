"""The loop that brings other processes' words to this one: answers to approvals, and cancellations."""

import asyncio
import logging
from collections.abc import Mapping

from sqlalchemy import select

from browsergate.errors import GateError
from browsergate.gateway.call import Call
from browsergate.runs.ledger import Ledger
from browsergate.store.tables import runs

log = logging.getLogger(__name__)

_SECONDS = 0.1


async def pulse(ledger: Ledger, calls: Mapping[str, Call]) -> None:
    while True:
        await asyncio.sleep(_SECONDS)
        try:
            if ledger.presence.due and (calls or ledger.presence.ports or ledger.approvals.held):
                await ledger.presence.beat()
            await ledger.approvals.poll()
            await _stop_cancelled(ledger, calls)
        except GateError as error:
            log.warning("%s", error)
            await asyncio.sleep(1)


async def _stop_cancelled(ledger: Ledger, calls: Mapping[str, Call]) -> None:
    if calls:
        query = select(runs.c.id).where(runs.c.id.in_(list(calls)), runs.c.cancel_requested)
        for id in await ledger.store.read(lambda connection: connection.scalars(query).all()):
            if call := calls.get(id):
                call.stop()
