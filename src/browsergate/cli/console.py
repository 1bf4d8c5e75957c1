"""The `console` command, which serves the web console on this machine."""

from __future__ import annotations

import asyncio
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from browsergate.cli.terminal import remark, start_logging
from browsergate.config.loading import PolicyFiles, state_folder
from browsergate.config.schema import LoadedPolicy
from browsergate.console.local_server import serve_console
from browsergate.console.login import link
from browsergate.console.request import ConsoleState
from browsergate.errors import InvalidInput
from browsergate.gateway.gateway import open_gateway
from browsergate.policy.grants import LOCAL, Grant
from browsergate.policy.urls import Url
from browsergate.tasks import stop_signals

if TYPE_CHECKING:
    from browsergate.browser.headed_login import LoginState

Port = Annotated[int | None, typer.Option(min=0, max=65535, help="Default: console.port, or any that is free.")]


def console(port: Port = None) -> None:
    """Serve the console on this machine, and print a link that signs in once."""

    async def serve() -> None:
        with stop_signals() as (stop, _):
            async with _serving(PolicyFiles(), port) as site:
                _invite(site)
                await stop.wait()

    start_logging()
    asyncio.run(serve())


class _LoginPolicy(PolicyFiles):
    """Lets the operator open the login page on a shared server, whose config has no grant for `local`.

    Only this command's own process uses it. The network rules and the system policy still apply.
    """

    def current(self) -> LoadedPolicy:
        policy = super().current()
        if not policy.config.grant:
            return policy
        grants = (*policy.config.grant, Grant(who=(LOCAL.name,), tools=("browser_open",)))
        return replace(policy, config=policy.config.model_copy(update={"grant": grants}))


async def sign_in_through_console(url: Url | None) -> LoginState:
    """Lets a person sign in through the console, for `profiles login` on a machine with no screen."""
    from browsergate.console.profile_login import ProfileLogin

    if url is None:
        raise InvalidInput("signing in through the console needs the URL to start at.")
    async with _serving(_LoginPolicy(), None) as site:
        login = await ProfileLogin.open(site.gateway, url)
        _invite(site, f"/live/{login.session.id}")
        remark("On that page, press Take over, sign in to the site, and press Hand back.")
        return await login.harvest()


@asynccontextmanager
async def _serving(files: PolicyFiles, port: int | None) -> AsyncIterator[ConsoleState]:
    settings = files.current().config.console
    async with (
        open_gateway(files, state_folder()) as gateway,
        serve_console(gateway, settings.port if port is None else port) as site,
    ):
        yield site


def _invite(site: ConsoleState, then: str = "") -> None:
    port = site.base_url.rpartition(":")[2]
    remark("Open this link to the console within ten minutes. It works once; keep it from any model. Ctrl-C stops.")
    # With `then`, standard output is for the command's own result.
    print(link(site, then), flush=True, file=sys.stderr if then else sys.stdout)
    remark(f"From another machine, first run: ssh -L {port}:127.0.0.1:{port} THIS_MACHINE")
