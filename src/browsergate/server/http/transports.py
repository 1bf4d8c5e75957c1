"""The Streamable HTTP and legacy SSE transports, with a limit on each caller's open sessions."""

from collections import Counter, OrderedDict, defaultdict
from typing import Any

from mcp.server.lowlevel import Server
from mcp.server.sse import SseServerTransport
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.datastructures import Headers
from starlette.types import Message, Receive, Scope, Send

from browsergate.config.server import ServerSettings
from browsergate.server.http.middleware import problem

_SESSION = "mcp-session-id"


class Streamable:
    """Streamable HTTP.

    Past the limit, a caller's least recently used session ends, since clients often vanish without closing theirs.
    """

    def __init__(self, server: Server[Any], settings: ServerSettings) -> None:
        self.manager = StreamableHTTPSessionManager(server, max_request_body_size=settings.max_request_bytes)
        self._limit = settings.max_sessions_per_caller
        self._sessions: defaultdict[str, OrderedDict[str, None]] = defaultdict(OrderedDict)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        own, given = self._sessions[scope["user"].key], Headers(scope=scope).get(_SESSION, "")
        if given in own:
            own.move_to_end(given)

        async def noting(message: Message) -> None:
            if message["type"] == "http.response.start" and message["status"] == 200:
                if given and scope["method"] == "DELETE":
                    own.pop(given, None)
                elif not given and (opened := Headers(raw=message["headers"]).get(_SESSION)):
                    own[opened] = None
                    if len(own) > self._limit:
                        await self._end(own.popitem(last=False)[0], scope)
            await send(message)

        await self.manager.handle_request(scope, receive, noting)

    async def _end(self, session: str, scope: Scope) -> None:
        async def no_body() -> Message:
            return {"type": "http.request"}

        async def unheard(_message: Message) -> None:
            pass

        deletion = {**scope, "method": "DELETE", "headers": [(_SESSION.encode(), session.encode())]}
        await self.manager.handle_request(deletion, no_body, unheard)


class LegacySse:
    """Legacy SSE. Each stream is a session, to which only the caller who opened it can post."""

    def __init__(self, server: Server[Any], settings: ServerSettings) -> None:
        self._server, self._limit = server, settings.max_sessions_per_caller
        self._transport = SseServerTransport("/messages", max_request_body_size=settings.max_request_bytes)
        self._open: Counter[str] = Counter()
        self.post = self._transport.handle_post_message

    async def stream(self, scope: Scope, receive: Receive, send: Send) -> None:
        caller = scope["user"].key
        if self._open[caller] >= self._limit:
            description = f"You have {self._limit} streams open, which is the limit. Close one."
            await problem(429, "rate_limited", description, {"Retry-After": "5"})(scope, receive, send)
            return
        self._open[caller] += 1
        try:
            async with self._transport.connect_sse(scope, receive, send) as (reader, writer):
                await self._server.run(reader, writer, self._server.create_initialization_options())
        finally:
            self._open[caller] -= 1
