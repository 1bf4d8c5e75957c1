"""Reads request bodies within limits of time and size."""

import asyncio

from starlette.requests import ClientDisconnect, Request
from starlette.types import Message, Receive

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
