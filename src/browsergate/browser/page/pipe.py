"""A Chromium process of our own, with CDP on a pipe. No port is opened, so no other program can connect to it."""

import asyncio
import os
import socket
import subprocess
import sys
import threading
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import IO, cast

from browsergate.browser.page.browser import Browser
from browsergate.browser.page.connection import CdpError, Connection

_START_SECONDS = 60
_STOP_SECONDS = 5
_CHUNK_BYTES = 256 * 1024
# Chromium reads commands from descriptor 3 and writes to 4, and `subprocess` cannot renumber descriptors.
_RENUMBER = 'exec "$0" "$@" 3<&0 4>&1 </dev/null >/dev/null'


class StartFailed(CdpError):
    """The process ended or stayed silent. The message is what it logged."""


@asynccontextmanager
async def spawn(
    executable: Path, flags: Sequence[str], folder: Path, environment: Mapping[str, str] | None = None
) -> AsyncIterator[Browser]:
    """Runs Chromium with `folder` as its user data folder, which also takes its log and its downloads."""
    command = [str(executable), "--remote-debugging-pipe", f"--user-data-dir={folder}", *flags]
    log = folder / "stderr.log"
    ours, theirs = socket.socketpair()
    with ours:
        try:
            with theirs, log.open("ab") as errors:
                process = _start(command, environment, theirs, errors)
        except OSError as error:
            raise StartFailed(str(error)) from None
        pipe = _Pipe()
        try:
            await asyncio.get_running_loop().create_connection(lambda: pipe, sock=ours)
            try:
                await asyncio.wait_for(pipe.connection.root.send("Browser.getVersion"), _START_SECONDS)
            except (CdpError, TimeoutError):
                raise StartFailed(log.read_text(errors="replace")[-20_000:].strip() or "it logged nothing") from None
            yield Browser(pipe.connection, folder / "downloads")
        finally:
            pipe.connection.root.post("Browser.close")
            try:
                await asyncio.to_thread(_wait_or_kill, process)
            finally:
                pipe.close()


class _Pipe(asyncio.Protocol):
    """Each message ends with a NUL byte."""

    def __init__(self) -> None:
        self.connection = Connection(self._write)
        self._transport: asyncio.Transport | None = None
        self._unfinished: list[bytes] = []

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        *ends, rest = data.split(b"\0")
        for end in ends:
            message, self._unfinished = b"".join([*self._unfinished, end]), []
            self.connection.receive(message.decode(errors="replace"))
        self._unfinished.append(rest)

    def connection_lost(self, error: Exception | None) -> None:
        self.connection.close()

    def close(self) -> None:
        self.connection.close()
        if self._transport:
            self._transport.abort()

    def _write(self, message: str) -> None:
        if self._transport and not self._transport.is_closing():
            self._transport.write(message.encode() + b"\0")


def _start(
    command: list[str], environment: Mapping[str, str] | None, peer: socket.socket, errors: IO[bytes]
) -> subprocess.Popen[bytes]:
    if sys.platform == "win32":
        import msvcrt

        descriptors = relay_to_pipes(peer.dup())
        try:
            handles = [msvcrt.get_osfhandle(descriptor) for descriptor in descriptors]
            for handle in handles:
                os.set_handle_inheritable(handle, True)
            return subprocess.Popen(
                [*command, "--remote-debugging-io-pipes={},{}".format(*handles)],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=errors,
                env=environment,
                startupinfo=subprocess.STARTUPINFO(lpAttributeList={"handle_list": handles}),
                creationflags=subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW,
            )
        finally:
            for descriptor in descriptors:
                os.close(descriptor)
    # In a session of its own, so that Ctrl-C reaches only us and held requests are dropped in order.
    return subprocess.Popen(
        ["/bin/sh", "-c", _RENUMBER, *command],
        stdin=peer.fileno(),
        stdout=peer.fileno(),
        stderr=errors,
        env=environment,
        start_new_session=True,
    )


def relay_to_pipes(peer: socket.socket) -> tuple[int, int]:
    """Joins a socket to two pipes, and returns the descriptors that a child process reads from and writes to.

    On Windows, Chromium takes only pipes, and asyncio cannot wait on an anonymous pipe. The threads end, and close
    what they hold, when either side does.
    """
    (child_reads, we_write), (we_read, child_writes) = os.pipe(), os.pipe()

    def to_child() -> None:
        with suppress(OSError), os.fdopen(we_write, "wb") as pipe:
            while data := peer.recv(_CHUNK_BYTES):
                pipe.write(data)
                pipe.flush()

    def from_child() -> None:
        with suppress(OSError), peer, os.fdopen(we_read, "rb", buffering=0) as pipe:
            while data := pipe.read(_CHUNK_BYTES):
                peer.sendall(data)
            peer.shutdown(socket.SHUT_RDWR)

    for copy in (to_child, from_child):
        threading.Thread(target=copy, daemon=True).start()
    return child_reads, child_writes


def _wait_or_kill(process: subprocess.Popen[bytes]) -> None:
    try:
        process.wait(_STOP_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
