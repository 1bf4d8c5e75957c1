"""Graceful shutdown: new calls are refused, and running ones get time to finish."""

import asyncio
import json
from contextlib import suppress

from mcp.server.context import CallNext, HandlerResult
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from browsergate.gateway.gateway import Gateway
from browsergate.gateway.rate_limits import ALWAYS_OPEN
from browsergate.server.elicitation import Context
from browsergate.server.http.middleware import problem, read_body

_POLL_SECONDS = 0.05
_LAST_REPLIES_SECONDS = 3.0
# An answer to a question, and a call that follows up another, are small.
_MAX_FOLLOW_UP_BYTES = 65_536


class GracefulShutdown:
    def __init__(self, gateway: Gateway) -> None:
        self.begun = False
        self._gateway = gateway
        self._handling = 0

    async def __call__(self, ctx: Context, call_next: CallNext) -> HandlerResult:
        """An MCP middleware that counts the requests that still await a reply."""
        self._handling += 1
        try:
            return await call_next(ctx)
        finally:
            self._handling -= 1

    def guarding(self, app: ASGIApp) -> ASGIApp:
        async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
            if not self.begun or scope["method"] == "DELETE":
                await app(scope, receive, send)
                return
            body = await read_body(Request(scope, receive), _MAX_FOLLOW_UP_BYTES)
            if not _ends_work(body):
                description = "This server is stopping, and did not start the call. Send it again."
                refusal = problem(503, "halted", description, {"Retry-After": "1", "Connection": "close"})
                await refusal(scope, receive, send)
                return
            unread: list[Message] = [{"type": "http.request", "body": body}]

            async def again() -> Message:
                return unread.pop() if unread else await receive()

            await app(scope, again, send)

        return guarded

    async def run(self, seconds: float, hurry: asyncio.Event) -> None:
        self.begun = True
        await self._until_idle(seconds, hurry)
        for call in self._gateway.calls.values():
            if not call.run.durable:
                call.stop(why="the server stopped")
        await self._until_idle(_LAST_REPLIES_SECONDS, asyncio.Event())

    async def _until_idle(self, seconds: float, hurry: asyncio.Event) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while self._busy and not hurry.is_set():
                    await asyncio.sleep(_POLL_SECONDS)

    @property
    def _busy(self) -> bool:
        # A durable run is not waited for, since another replica takes it up.
        return self._handling > 0 or any(not call.run.durable for call in self._gateway.calls.values())


def _ends_work(body: bytes) -> bool:
    try:
        message = json.loads(body)
    except (ValueError, RecursionError):
        return False
    match message:
        case {"method": "tools/call", "params": {"name": str(name)} as params}:
            return name in ALWAYS_OPEN or bool(params.get("requestState"))
        case {"method": _, "id": _}:
            return False
    return isinstance(message, dict)
