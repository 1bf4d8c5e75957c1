"""The loop that shows this process's sessions to consoles, and brings back what people ask of them."""

from __future__ import annotations

import asyncio
import logging
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from sqlalchemy import Connection, select

from browsergate.errors import GateError
from browsergate.runs.repositories import Repositories
from browsergate.store.console_tables import live_inputs, live_sessions
from browsergate.store.tables import writers
from browsergate.tools.services import Services

if TYPE_CHECKING:
    from browsergate.browser.session.registry import Session
    from browsergate.live.screencast import Screencast

log = logging.getLogger(__name__)

_SECONDS = 0.2
# Far longer than any pause of a living server.
_ORPHANED_SECONDS = 600


async def relay(repositories: Repositories, services: Services) -> None:
    broadcasts: dict[str, Screencast] = {}
    try:
        while True:
            await asyncio.sleep(_SECONDS)
            live = services.sessions.live if "sessions" in vars(services) else []
            try:
                if live or broadcasts:
                    await _exchange(repositories, live, broadcasts)
            except GateError as error:
                log.warning("%s", error)
                await asyncio.sleep(1)
    finally:
        for broadcast in broadcasts.values():
            with suppress(GateError):
                await broadcast.end()


async def _exchange(repositories: Repositories, live: list[Session], broadcasts: dict[str, Screencast]) -> None:
    from browsergate.live.screencast import Screencast
    from browsergate.live.session_directory import SessionDirectory

    if repositories.heartbeat.due:
        await repositories.heartbeat.beat()
    if not broadcasts:
        await repositories.store.write(_drop_orphans)
    for session in live:
        if session.id not in broadcasts:
            broadcast = Screencast(repositories, session)
            await broadcast.announce()
            broadcasts[session.id] = broadcast
    for id in [id for id, broadcast in broadcasts.items() if broadcast.session.closed]:
        await broadcasts[id].end()
        del broadcasts[id]
    for orders in await SessionDirectory(repositories).where(live_sessions.c.id.in_(list(broadcasts))):
        await broadcasts[orders.id].obey(orders)


def _drop_orphans(connection: Connection) -> None:
    living = select(writers.c.id).where(writers.c.seen > time.time() - _ORPHANED_SECONDS)
    connection.execute(live_sessions.delete().where(live_sessions.c.writer.not_in(living)))
    connection.execute(live_inputs.delete().where(live_inputs.c.session.not_in(select(live_sessions.c.id))))
