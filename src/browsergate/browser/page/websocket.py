"""A Chromium that runs elsewhere, with CDP on a WebSocket."""

import asyncio
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path

import aiohttp
import yarl

from browsergate.browser.page.browser import Browser
from browsergate.browser.page.connection import Connection
from browsergate.errors import BackendFailed
from browsergate.tasks import in_background

_CONNECT_SECONDS = 30
# A page's HTML may be 30 million characters, each of which JSON may write as six bytes.
_MAX_MESSAGE_BYTES = 200_000_000


@asynccontextmanager
async def connect(address: str) -> AsyncIterator[Browser]:
    """`address` is a WebSocket URL, or the HTTP URL of a debugging port. The browser stays running afterwards."""
    async with AsyncExitStack() as stack:
        try:
            url = yarl.URL(address, encoded=True)
            here = url.host in ("localhost", "127.0.0.1", "::1")
            http = await stack.enter_async_context(aiohttp.ClientSession(trust_env=not here))
            async with asyncio.timeout(_CONNECT_SECONDS):
                if url.scheme.startswith("http"):
                    async with http.get((url / "json/version").with_query(url.query)) as response:
                        url = yarl.URL((await response.json(content_type=None))["webSocketDebuggerUrl"])
                socket = await stack.enter_async_context(http.ws_connect(url, max_msg_size=_MAX_MESSAGE_BYTES))
        except (aiohttp.ClientError, TimeoutError, ValueError, KeyError, TypeError):
            # The error quotes the address, which holds a key.
            raise BackendFailed("the remote browser cannot be reached. Check its address and key.") from None
        outgoing: asyncio.Queue[str] = asyncio.Queue()
        connection = Connection(outgoing.put_nowait)
        stack.callback(connection.close)
        downloads = stack.enter_context(tempfile.TemporaryDirectory(prefix="browsergate-", ignore_cleanup_errors=True))
        async with in_background(_read(socket, connection)), in_background(_write(socket, outgoing, connection)):
            yield Browser(connection, Path(downloads))


async def _read(socket: aiohttp.ClientWebSocketResponse, connection: Connection) -> None:
    async for frame in socket:
        if frame.type == aiohttp.WSMsgType.TEXT:
            connection.receive(frame.data)
    connection.close()


async def _write(socket: aiohttp.ClientWebSocketResponse, outgoing: asyncio.Queue[str], connection: Connection) -> None:
    with suppress(ConnectionError, aiohttp.ClientError):
        while True:
            await socket.send_str(await outgoing.get())
    connection.close()
