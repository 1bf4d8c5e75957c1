"""The arguments that several tools share, and how they set a call's scope up."""

from __future__ import annotations

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import TYPE_CHECKING, Literal

from pydantic import ConfigDict, Field

from browsergate.errors import InvalidInput
from browsergate.policy.urls import Url
from browsergate.runs.devices import DEVICES
from browsergate.tools.tool import Model, Paged

if TYPE_CHECKING:
    from browsergate.runs.run import Run
    from browsergate.tools.services import Services


class ProfileChoice(Model):
    model_config = ConfigDict(extra="forbid")

    id: str | None = None
    persist_changes: bool = True


class SessionOptions(Model):
    model_config = ConfigDict(extra="forbid")

    use_proxy: bool = False
    use_stealth: bool = False
    solve_captchas: bool = False
    accept_cookies: bool = False
    profile: ProfileChoice | None = None


class Visiting(Paged):
    session_options: SessionOptions = SessionOptions()
    device: Literal["desktop", "mobile"] = "desktop"


class Reading(Visiting):
    escalate_to: Literal["fetch", "render", "agent"] = Field("render", description="Highest rung to use")


@asynccontextmanager
async def visit(arguments: Visiting, urls: list[Url], run: Run, services: Services) -> AsyncIterator[None]:
    """Gives the run's scope its device, logins and profile, and saves the profile afterwards."""
    options = arguments.session_options
    if options.use_proxy or options.use_stealth or options.solve_captchas:
        raise InvalidInput("useProxy, useStealth and solveCaptchas need the hosted service. Leave them out.")
    run.scope.device = DEVICES[arguments.device]
    for url in urls:
        run.scope.open(url)
    async with AsyncExitStack() as stack:
        if options.profile and options.profile.id:
            site = urls[0].site if urls else None
            attached = services.vault.attach(run, options.profile.id, site, persist=options.profile.persist_changes)
            await stack.enter_async_context(attached)
        yield
