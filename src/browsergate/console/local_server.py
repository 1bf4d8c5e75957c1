"""Serves the console on a loopback port of its own, for the local user."""

import asyncio
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

import uvicorn
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.responses import RedirectResponse
from starlette.routing import Mount, Route, Router

from browsergate.auth.authenticator import Authenticator
from browsergate.console.app import Console
from browsergate.console.cookies import ROOT
from browsergate.console.request import ConsoleState
from browsergate.errors import InvalidInput
from browsergate.gateway.gateway import Gateway

_HOST = "127.0.0.1"


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Disables uvicorn's signal handling, which belongs to the command that runs it."""
        yield


@asynccontextmanager
async def serve_console(gateway: Gateway, port: int = 0) -> AsyncIterator[ConsoleState]:
    heartbeat = gateway.repositories.heartbeat
    with _bound(port) as listener:
        port = listener.getsockname()[1]
        console = Console(gateway, Authenticator(gateway.repositories.audit, gateway.files), f"http://{_HOST}:{port}")
        heartbeat.ports.add(port)
        await heartbeat.beat()
        listener.listen()
        routes = Router([Route("/", RedirectResponse(f"{ROOT}/")), Mount(ROOT, console)])
        app = TrustedHostMiddleware(routes, [_HOST, "localhost"], www_redirect=False)
        quiet = {"log_config": None, "access_log": False, "server_header": False, "proxy_headers": False}
        server = _Server(uvicorn.Config(app, lifespan="off", ws="none", timeout_graceful_shutdown=2, **quiet))  # type: ignore[arg-type]
        serving = asyncio.create_task(server.serve([listener]))
        try:
            yield console.site
        finally:
            server.should_exit = True
            await serving
            heartbeat.ports.discard(port)
            heartbeat.console = None


def _bound(port: int) -> socket.socket:
    # With the protocol left at 0, asyncio would not turn off Nagle's algorithm.
    listener = socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    try:
        listener.setsockopt(socket.SOL_SOCKET, getattr(socket, "SO_EXCLUSIVEADDRUSE", socket.SO_REUSEADDR), 1)
        listener.bind((_HOST, port))
    except OSError as error:
        listener.close()
        raise InvalidInput(f"cannot listen on {_HOST}:{port}: {error.strerror}. Choose another --port.") from None
    return listener
