"""The checks that every HTTP request passes first: its Host and Origin, and the time and size of its body."""

import asyncio
import logging
import re
from collections.abc import Mapping

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from browsergate.server.http.listener import ListenAddress, bracketed
from browsergate.server.http.logs import fields, peer

log = logging.getLogger(__name__)

_PORT = re.compile(r"\.?(:\d+)?$")


class RequestChecks:
    def __init__(self, app: ASGIApp, address: ListenAddress) -> None:
        self._app, self._address = app, address

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        hosts, origins = headers.getlist("host"), headers.getlist("origin")
        if len(hosts) != 1 or not self._is_own(hosts[0], scope):
            log.warning("Refused a foreign Host", extra=fields(host=", ".join(hosts)[:200], client=peer(scope)))
            refusal = problem(421, "invalid_host", "This service has no such name. See server.url and allowed_hosts.")
        elif not self._address.origins.issuperset(map(str.lower, origins)) and not _is_console(scope):
            log.warning("Refused a foreign Origin", extra=fields(origin=", ".join(origins)[:200], client=peer(scope)))
            refusal = problem(403, "invalid_origin", "Pages of that origin may not call. See server.allowed_origins.")
        else:
            await self._app(scope, with_deadline(receive), send)
            return
        await refusal(scope, receive, send)

    def _is_own(self, header: str, scope: Scope) -> bool:
        host = _PORT.sub("", header.lower(), count=1)
        # Probes and scrapers use the address itself, which no rebinding of a name can produce.
        return host in self._address.hosts or host == bracketed(scope["server"][0])


def _is_console(scope: Scope) -> bool:
    """The console checks origins itself, because its own forms may come with the origin "null"."""
    return str(scope["path"]).startswith("/console/")


def problem(status: int, error: str, description: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    """Builds an HTTP error response in the shape of an OAuth error, which is the one that MCP clients show."""
    return JSONResponse({"error": error, "error_description": description}, status, headers)


BODY_SECONDS = 30.0


def with_deadline(receive: Receive) -> Receive:
    """Wraps `receive` so that a client that is too slow to send its body counts as disconnected."""
    deadline: float | None = asyncio.get_running_loop().time() + BODY_SECONDS

    async def bounded() -> Message:
        nonlocal deadline
        if deadline is None:
            return await receive()
        try:
            async with asyncio.timeout_at(deadline):
                message = await receive()
        except TimeoutError:
            return {"type": "http.disconnect"}
        if not message.get("more_body"):
            deadline = None
        return message

    return bounded


async def read_body(request: Request, limit: int) -> bytes:
    """Reads the body. It returns nothing if the body is larger than `limit` or was cut short."""
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > limit:
                return b""
    except ClientDisconnect:
        return b""
    return bytes(body)
