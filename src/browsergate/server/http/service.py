"""Starts the HTTP service, serves until a signal arrives, and shuts down gracefully."""

import asyncio
import logging
import os
import socket
import ssl
from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager
from typing import Any

import uvicorn
from mcp.server.lowlevel import Server
from sse_starlette.sse import AppStatus
from starlette.types import ASGIApp

from browsergate.auth.authenticator import Authenticator
from browsergate.config.loading import PolicyFiles, state_folder
from browsergate.config.server import ServerSettings
from browsergate.gateway.gateway import Gateway, open_gateway
from browsergate.policy.grants import Principal
from browsergate.server.elicitation import Context
from browsergate.server.http.listener import ListenAddress, listen, tls_context
from browsergate.server.http.logs import fields, log_call
from browsergate.server.http.metrics import Metrics
from browsergate.server.http.routes import open_app
from browsergate.server.http.shutdown import GracefulShutdown
from browsergate.server.http.webhook import open_webhook
from browsergate.server.protocol import build_server
from browsergate.tasks import stop_signals

log = logging.getLogger(__name__)

# Longer than proxies keep an idle connection, so that they never send a call down one that is closing.
_KEEP_ALIVE_SECONDS = 75
_CLOSE_SECONDS = 3
_TRACE_ENDPOINTS = ("OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")


async def serve_http(files: PolicyFiles, settings: ServerSettings) -> None:
    tls = tls_context(settings)
    async with AsyncExitStack() as stack:
        listener = stack.enter_context(listen(settings))
        address = ListenAddress(settings, *listener.getsockname()[:2])
        stop, hurry = stack.enter_context(stop_signals())
        # Closed after the gateway, so that the spans of the last calls are exported too.
        outlasting = await stack.enter_async_context(AsyncExitStack())
        gateway = await stack.enter_async_context(open_gateway(files, state_folder(), replica=True))
        gateway.repositories.heartbeat.ports.add(address.port)
        await gateway.repositories.heartbeat.beat()

        metrics, drain = Metrics(gateway), GracefulShutdown(gateway)
        gateway.observers += [metrics.observe, log_call]
        server = _mcp_server(gateway, drain)
        if any(map(os.environ.get, _TRACE_ENDPOINTS)):
            await _trace(gateway, server, outlasting)
        if settings.webhook:
            announcer = await stack.enter_async_context(open_webhook(settings.webhook, address.url, metrics))
            gateway.repositories.approvals.listeners.append(announcer.announce)
        authenticator = Authenticator(gateway.repositories.audit, files, address.resources)
        app = await stack.enter_async_context(open_app(server, gateway, authenticator, address, metrics, drain))
        # The console has added its address to this replica's heartbeat.
        await gateway.repositories.heartbeat.beat()

        await _greet(address, authenticator)
        await _serve(_Uvicorn(app, settings, tls), listener, drain, stop, hurry)
    log.info("Stopped")


def _mcp_server(gateway: Gateway, drain: GracefulShutdown) -> Server[Any]:
    async def opened() -> Gateway:
        return gateway

    def identify(context: Context) -> Principal:
        # From this message's own token, so that a change of groups holds within a session.
        assert context.request is not None
        principal: Principal = context.request.user.principal
        return principal

    server = build_server(gateway.files, opened, identify)
    server.middleware.append(drain)
    return server


async def _trace(gateway: Gateway, server: Server[Any], stack: AsyncExitStack) -> None:
    from browsergate.server.http.tracing import open_tracing

    tracing = await stack.enter_async_context(open_tracing())
    server.middleware.append(tracing)
    gateway.observers.append(tracing.observe)


async def _greet(address: ListenAddress, authenticator: Authenticator) -> None:
    tokens = await authenticator.tokens.all()
    if not authenticator.settings.issuer and not any(t.purpose == "mcp" and t.state == "active" for t in tokens):
        log.warning(
            "Every request needs a token, and there is none yet. Run: browsergate tokens create NAME. "
            "Then name NAME in a [[grant]] in the config."
        )
    log.info("Serving MCP at %s/mcp", address.url, extra=fields(url=address.url, port=address.port))


class _Uvicorn(uvicorn.Server):
    def __init__(self, app: ASGIApp, settings: ServerSettings, tls: ssl.SSLContext | None) -> None:
        config = uvicorn.Config(
            app,
            interface="asgi3",
            lifespan="off",
            ws="none",
            log_config=None,
            # It would log query strings, where the console's sign-in codes and SSE session ids are.
            access_log=False,
            server_header=False,
            proxy_headers=settings.tls_proxy,
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=_CLOSE_SECONDS,
            ssl_context_factory=(lambda *_: tls) if tls else None,
        )
        super().__init__(config)
        self.drain_seconds = settings.shutdown_seconds
        # An idle TLS client may never answer the close, which uvicorn reports as an error that cancelled 0 tasks.
        logging.getLogger("uvicorn.error").addFilter(lambda record: record.args != (0,))

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Disables uvicorn's signal handling, which would close the streams that running calls answer on."""
        yield


async def _serve(
    web: _Uvicorn, listener: socket.socket, drain: GracefulShutdown, stop: asyncio.Event, hurry: asyncio.Event
) -> None:
    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(web.serve([listener]))
        await stop.wait()
        log.info("Stopping. Running calls have %g s to end; a second signal stops them now.", web.drain_seconds)
        await drain.run(web.drain_seconds, hurry)
        AppStatus.should_exit = web.should_exit = True
