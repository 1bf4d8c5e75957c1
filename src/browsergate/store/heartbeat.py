"""Heartbeats, which record which processes are alive and the ports that they listen on."""

import math
import os
import secrets
import socket
import time
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Row, Select, select

from browsergate.store.database import Store, upsert
from browsergate.store.tables import writers

BEAT_SECONDS = 3.0
GONE_SECONDS = 12.0
_OTHERS_FRESH_SECONDS = 0.5


def alive() -> Select[str]:
    return select(writers.c.id).where(writers.c.seen > time.time() - GONE_SECONDS)


class Heartbeat:
    def __init__(self, store: Store) -> None:
        self.id = secrets.token_hex(8)
        self.url: str | None = None
        self.console: str | None = None
        # Add a port here before listening on it. Other processes learn of it with the next beat.
        self.ports: set[int] = set()
        self._store = store
        self._beaten = -math.inf
        self._others: tuple[float, Sequence[Row[Any]]] = -math.inf, ()

    @property
    def due(self) -> bool:
        # By the wall clock, which others judge by, and which unlike the monotonic one runs while a laptop sleeps.
        return abs(time.time() - self._beaten) > BEAT_SECONDS

    async def beat(self) -> None:
        state = {"ports": sorted(self.ports), "url": self.url, "console": self.console, "seen": time.time()}
        state |= {"machine": socket.gethostname(), "pid": os.getpid()}

        def write(connection: Connection) -> None:
            statement = upsert(connection, writers).values(id=self.id, **state)
            connection.execute(statement.on_conflict_do_update(index_elements=["id"], set_=state))

        await self._store.write(write)
        self._beaten = time.time()

    async def leave(self) -> None:
        if self._beaten > -math.inf:
            gone = (writers.c.id == self.id) | (writers.c.seen < time.time() - 3600)
            await self._store.write(lambda connection: connection.execute(writers.delete().where(gone)))

    async def is_only_paused(self, writer: str) -> bool:
        """Whether a process whose heartbeat is late still exists, as after a laptop's sleep.

        That can be known only for a process on this machine.
        """
        import psutil

        if writer == self.id:
            return True
        query = select(writers.c.pid, writers.c.seen).filter_by(id=writer, machine=socket.gethostname())
        row = await self._store.read(lambda connection: connection.execute(query).first())
        try:
            # A process that started after the last heartbeat has only been given the same number.
            process = psutil.Process(row.pid) if row else None
            return bool(row and process and process.create_time() <= row.seen and process.status() != "zombie")
        except psutil.Error:
            return False

    async def is_own_port(self, port: int) -> bool:
        return port in self.ports or any(port in other.ports for other in await self._living_others())

    async def consoles(self) -> list[str]:
        """Lists the origins at which a console is served, this process's first."""
        origins = [self.console, *(other.console for other in await self._living_others())]
        return list(dict.fromkeys(filter(None, origins)))

    async def _living_others(self) -> Sequence[Row[Any]]:
        if time.monotonic() - self._others[0] > _OTHERS_FRESH_SECONDS:
            query = select(writers).where(writers.c.id.in_(alive()), writers.c.id != self.id)
            rows = await self._store.read(lambda connection: connection.execute(query).all())
            self._others = time.monotonic(), rows
        return self._others[1]
