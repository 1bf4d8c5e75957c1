"""The routes of the HTTP service, and the authentication that each one needs."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from mcp.server.lowlevel import Server
from starlette.middleware.cors import CORSMiddleware
from starlette.responses import RedirectResponse
from starlette.routing import BaseRoute, Mount, Route, Router, request_response
from starlette.types import ASGIApp, Receive, Scope, Send

from browsergate.auth.authenticator import Authenticator
from browsergate.console.app import Console
from browsergate.gateway.gateway import Gateway
from browsergate.server.http import replicas
from browsergate.server.http.bearer import METADATA_PATH, Bearer
from browsergate.server.http.downloads import Downloads
from browsergate.server.http.health import Health
from browsergate.server.http.listener import ListenAddress
from browsergate.server.http.metrics import Metrics
from browsergate.server.http.middleware import RequestChecks, problem
from browsergate.server.http.shutdown import GracefulShutdown
from browsergate.server.http.transports import LegacySse, Streamable


@asynccontextmanager
async def open_app(
    server: Server[Any],
    gateway: Gateway,
    authenticator: Authenticator,
    address: ListenAddress,
    metrics: Metrics,
    drain: GracefulShutdown,
) -> AsyncIterator[ASGIApp]:
    settings = address.settings
    bearer = Bearer(authenticator, address.url, metrics)
    health, downloads = Health(gateway.repositories.store, drain), Downloads(gateway.repositories, address.url)
    gateway.services.files_url = f"{address.url}/files"
    streamable = Streamable(server, settings)

    def for_mcp(app: ASGIApp, resource: str) -> ASGIApp:
        return _with_cors(bearer.for_callers(drain.guarding(app), resource), address)

    async with replicas.open_replicas(gateway, address.replica_url, metrics) as others:
        mcp, metadata = for_mcp(streamable, "/mcp"), _with_cors(request_response(bearer.metadata), address)
        routes: list[BaseRoute] = [
            *(Route(path, mcp) for path in ("/mcp", "/mcp/")),
            *(Route(METADATA_PATH + path, metadata, methods=["GET", "OPTIONS"]) for path in ("", "/mcp", "/sse")),
            Route("/files", bearer.for_callers(request_response(downloads.listing)), methods=["GET"]),
            Route("/files/{name:path}", bearer.for_callers(request_response(downloads.file)), methods=["GET"]),
            Route("/metrics", bearer.for_scrapers(request_response(metrics.page)), methods=["GET"]),
            Route("/healthz", health.alive),
            Route("/readyz", health.ready),
            Route(replicas.PATH, others.answer, methods=["POST"]),
        ]
        if settings.sse:
            sse = LegacySse(server, settings)
            routes.append(Route("/sse", for_mcp(sse.stream, "/sse"), methods=["GET", "OPTIONS"]))
            routes += (Route(path, for_mcp(sse.post, "/sse")) for path in ("/messages", "/messages/"))
        routes.append(Mount("/console", Console(gateway, authenticator, address.url)))
        routes += (Route(path, RedirectResponse(f"{address.url}/console/")) for path in ("/", "/console"))
        async with streamable.manager.run():
            yield RequestChecks(Router(routes, redirect_slashes=False, default=_not_found), address)


def _with_cors(app: ASGIApp, address: ListenAddress) -> ASGIApp:
    """Adds CORS headers, so that a web page of an allowed origin can read the answer."""
    return CORSMiddleware(
        app,
        allow_origins=address.settings.allowed_origins,
        allow_methods=["GET", "POST", "DELETE"],
        allow_headers=["*"],
        expose_headers=["Mcp-Session-Id", "WWW-Authenticate"],
    )


async def _not_found(scope: Scope, receive: Receive, send: Send) -> None:
    await problem(404, "not_found", "MCP is at /mcp. Legacy SSE is at /sse, only with --sse.")(scope, receive, send)
