"""The `console` command, which serves the web console on this machine."""

from __future__ import annotations

import asyncio
import signal
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import TYPE_CHECKING, Annotated

import typer

from browsergate.cli.terminal import remark, start_logging
from browsergate.config.loading import PolicyFiles, state_folder
from browsergate.console.local_server import serve_console
from browsergate.console.login import link
from browsergate.console.request import ConsoleState
from browsergate.errors import InvalidInput
from browsergate.gateway.gateway import open_gateway
from browsergate.policy.urls import Url

if TYPE_CHECKING:
    from browsergate.browser.headed_login import LoginState

Port = Annotated[int | None, typer.Option(min=0, max=65535, help="Default: console.port, or any that is free.")]


def console(port: Port = None) -> None:
    """Serve the console on this machine, and print a link that signs in once."""

    async def serve() -> None:
        async with _serving(port) as site:
            _invite(site)
            await asyncio.Event().wait()

    start_logging()
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    with suppress(KeyboardInterrupt):
        asyncio.run(serve())


async def sign_in_through_console(url: Url | None) -> LoginState:
    """Lets a person sign in through the console, for `profiles login` on a machine with no screen."""
    from browsergate.console.profile_login import ProfileLogin

    if url is None:
        raise InvalidInput("signing in through the console needs the URL to start at.")
    async with _serving(None) as site:
        login = await ProfileLogin.open(site.gateway, url)
        _invite(site, f"/live/{login.session.id}")
        remark("There, take over, sign in, and hand back.")
        return await login.harvest()


@asynccontextmanager
async def _serving(port: int | None) -> AsyncIterator[ConsoleState]:
    files = PolicyFiles()
    settings = files.current().config.console
    async with (
        open_gateway(files, state_folder()) as gateway,
        serve_console(gateway, settings.port if port is None else port) as site,
    ):
        yield site


def _invite(site: ConsoleState, then: str = "") -> None:
    port = site.base_url.rpartition(":")[2]
    remark("Open this link within ten minutes. It signs in once, so keep it from any model. Ctrl-C stops the console.")
    # With `then`, standard output is for the command's own result.
    print(link(site, then), flush=True, file=sys.stderr if then else sys.stdout)
    remark(f"From another machine, first run: ssh -L {port}:127.0.0.1:{port} THIS_MACHINE")
