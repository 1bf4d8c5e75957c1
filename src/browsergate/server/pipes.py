"""Standard input and output as asyncio streams. The SDK's own go through threads, which adds 1 ms to every call."""

import asyncio
import os
import stat
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any


class Pipes:
    """As much of a text file as the SDK's stdio transport uses."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer

    async def __aiter__(self) -> AsyncIterator[str]:
        async for line in self._reader:
            yield line.decode(errors="replace")

    async def write(self, text: str) -> None:
        self._writer.write(text.encode())

    async def flush(self) -> None:
        await self._writer.drain()


@asynccontextmanager
async def standard_pipes() -> AsyncIterator[Any]:
    """Yields the client's pipes, or None where the event loop cannot watch them, as with files and on Windows."""
    source, sink = os.fstat(0), os.fstat(1)
    are_pipes = all(stat.S_ISFIFO(end.st_mode) or stat.S_ISSOCK(end.st_mode) for end in (source, sink))
    if sys.platform == "win32" or not are_pipes or os.path.samestat(source, sink):
        yield None
        return
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # No child process may read a request, and no stray print may break a reply.
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    loop, reader = asyncio.get_running_loop(), asyncio.StreamReader(limit=sys.maxsize)
    reading, _ = await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(reader), incoming)
    writing, protocol = await loop.connect_write_pipe(asyncio.streams.FlowControlMixin, outgoing)
    # A flush then waits for the last byte, so that no reply is cut short when the process ends.
    writing.set_write_buffer_limits(0)
    try:
        yield Pipes(reader, asyncio.StreamWriter(writing, protocol, None, loop))
    finally:
        reading.close()
        writing.close()
