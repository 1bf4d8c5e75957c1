"""The liveness and readiness probes. They need no token, so each answers with one word."""

import asyncio

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from browsergate.errors import GateError
from browsergate.server.http.shutdown import GracefulShutdown
from browsergate.store.database import Store

_STORE_SECONDS = 2


class Health:
    def __init__(self, store: Store, drain: GracefulShutdown) -> None:
        self._store, self._drain = store, drain

    async def alive(self, _request: Request) -> Response:
        return JSONResponse({"status": "alive"})

    async def ready(self, _request: Request) -> Response:
        if self._drain.begun:
            return JSONResponse({"status": "stopping"}, 503)
        try:
            await asyncio.wait_for(self._store.ping(), _STORE_SECONDS)
        except (GateError, TimeoutError):
            return JSONResponse({"status": "no store"}, 503)
        return JSONResponse({"status": "ready"})
