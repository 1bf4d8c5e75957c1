"""Serving one client, `local`, on standard input and output."""

from __future__ import annotations

import asyncio
import os
import signal
from contextlib import AsyncExitStack, suppress
from importlib import import_module
from typing import TYPE_CHECKING

from mcp.server.stdio import stdio_server

from browsergate.config.loading import PolicyFiles, state_folder
from browsergate.console.desktop import Desktop
from browsergate.errors import GateError
from browsergate.policy.grants import LOCAL
from browsergate.server.pipes import standard_pipes
from browsergate.server.protocol import build_server
from browsergate.tuning import import_quickly

if TYPE_CHECKING:
    from browsergate.gateway.gateway import Gateway

# Long enough for a client's handshake and first tools/list, which need no gateway, to go first.
_WARM_UP_AFTER_SECONDS = 0.1
# What a first page would otherwise import. No browser is started until a page needs one.
_WARM_MODULES = ("browsergate.tools.page_output", "browsergate.browser.browsers")


class _LateGateway:
    """Opens the gateway on first need, and again after a failure that may since have been mended."""

    def __init__(self, files: PolicyFiles) -> None:
        self._files = files
        self._gateway: Gateway | None = None
        self._lock = asyncio.Lock()
        self._opened = AsyncExitStack()
        self.desktop = Desktop()

    async def get(self) -> Gateway:
        async with self._lock:
            if self._gateway is None:
                module = await asyncio.to_thread(import_quickly, "browsergate.gateway.gateway")
                self._gateway = await self._opened.enter_async_context(module.open_gateway(self._files, state_folder()))
            return self._gateway

    async def warm_up(self) -> None:
        await asyncio.sleep(_WARM_UP_AFTER_SECONDS)
        with suppress(GateError):
            http = (await self.get()).services.http
            # A call that was waiting for the gateway goes first.
            await asyncio.sleep(_WARM_UP_AFTER_SECONDS)
            for module in _WARM_MODULES:
                await asyncio.to_thread(import_module, module)
            await asyncio.to_thread(lambda: http.tls)

    async def aclose(self) -> None:
        async with self._lock:
            await self.desktop.aclose()
            await self._opened.aclose()


async def serve_stdio(files: PolicyFiles) -> None:
    gateway = _LateGateway(files)
    server = build_server(files, gateway.get, lambda _context: LOCAL, gateway.desktop.show_approval)
    told_to_stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        with suppress(NotImplementedError):
            asyncio.get_running_loop().add_signal_handler(number, told_to_stop.set)

    async def exit_when_told() -> None:
        await told_to_stop.wait()
        await gateway.aclose()
        # A thread that reads standard input cannot be interrupted, and would keep the process alive.
        os._exit(0)

    chores = [asyncio.create_task(gateway.warm_up()), asyncio.create_task(exit_when_told())]
    try:
        async with standard_pipes() as pipes, stdio_server(pipes, pipes) as (reader, writer):
            await server.run(reader, writer, server.create_initialization_options())
    finally:
        await gateway.aclose()
        for chore in chores:
            chore.cancel()
