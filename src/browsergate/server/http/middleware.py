"""The checks that every HTTP request passes first: its Host and Origin headers, and a deadline for its body."""

import logging
import re
from collections.abc import Mapping

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from browsergate.server.http.listener import ListenAddress, bracketed
from browsergate.server.http.logs import fields, peer
from browsergate.server.http.request_body import with_deadline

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
