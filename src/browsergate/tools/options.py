"""The arguments that several tools share, and how they set a call's scope up."""

from __future__ import annotations

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Literal, Self
from urllib.request import getproxies

from pydantic import ConfigDict, Field, model_validator

from browsergate.backends.backend_choice import BackendChoice, BrowserNeeds, Machine, choose_backend, has_grants
from browsergate.backends.hyperbrowser.api import api_key
from browsergate.browser.chromium import find_chromium
from browsergate.errors import InvalidInput, NotFound
from browsergate.policy.urls import Url
from browsergate.runs.request_checks import confirm_address
from browsergate.scope.devices import DEVICES
from browsergate.tools.tool import Model, Paged

if TYPE_CHECKING:
    from browsergate.runs.run import Run
    from browsergate.scraping.page_read import ReadOptions
    from browsergate.tools.services import Services
    from browsergate.vault import Profile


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
    region: str | None = None
    profile: ProfileChoice | None = None

    def needs(self) -> BrowserNeeds:
        region = (self.region or "").strip().lower()[:40] or None
        return BrowserNeeds(
            self.use_proxy, self.use_stealth, self.solve_captchas, region, accept_cookies=self.accept_cookies
        )


class VisitArguments(Paged):
    session_options: SessionOptions = SessionOptions()
    device: Literal["desktop", "mobile"] = "desktop"


class ReadArguments(VisitArguments):
    escalate_to: Literal["fetch", "render", "agent"] = Field("render", description="Highest rung to use")
    start_at: Literal["fetch", "render"] = Field("fetch", description="Lowest rung")
    save_as: str | None = Field(None, description="Write to a file: .csv .json .jsonl .md")

    @model_validator(mode="after")
    def _rungs_are_in_order(self) -> Self:
        if (self.start_at, self.escalate_to) == ("render", "fetch"):
            raise ValueError('startAt "render" is above escalateTo "fetch". Leave one of them out')
        return self

    def read_options(self) -> ReadOptions:
        from browsergate.scraping.page_read import ReadOptions

        return ReadOptions(
            may_render=self.escalate_to != "fetch",
            must_render=self.start_at == "render",
            accept_cookies=self.session_options.accept_cookies,
        )

    @property
    def file_name(self) -> str:
        """Empty if the result goes to the reply."""
        return (self.save_as or "").strip()


@asynccontextmanager
async def visit(
    arguments: VisitArguments, urls: list[Url], run: Run, services: Services, placement: BackendChoice | None = None
) -> AsyncIterator[BrowserNeeds]:
    """Gives the run's scope its device, logins, profile and back end. Afterwards, saves one and stops the other."""
    options, choice = arguments.session_options, arguments.session_options.profile or ProfileChoice()
    profile = await _profile(choice.id, run, services) if choice.id else None
    needs = replace(options.needs(), profile=profile.hosted_id if profile else None, persist=choice.persist_changes)
    placement = placement or placement_for(needs, run)
    run.scope.device = DEVICES[arguments.device]
    run.trail.session_arguments = arguments.model_dump(
        by_alias=True, exclude_defaults=True, include={"session_options", "device"}
    )
    for url in urls:
        run.scope.open(url)
        await confirm_address(run, url)
    async with AsyncExitStack() as stack:
        if profile:
            attached = services.vault.attach(run, profile.id, urls[0].site if urls else None, persist=needs.persist)
            await stack.enter_async_context(attached)
        await stack.enter_async_context(services.backends.placed(run, placement, needs, urls))
        yield needs


def placement_for(needs: BrowserNeeds, run: Run) -> BackendChoice:
    config, has_key = run.policy.config, api_key() is not None
    proxy = config.hosted.proxy
    if needs.proxy and proxy is None:
        proxy = next(filter(None, map(getproxies().get, ("https", "http", "all"))), None)
    # Looking for a browser takes time, and matters only where the service could stand in for one.
    machine = Machine(has_key, has_browser=not has_key or find_chromium(config.browser) is not None, proxy=proxy)
    return choose_backend(run.policy, run.permit, needs, machine)


async def _profile(reference: str, run: Run, services: Services) -> Profile:
    """With a key and no grants, the only caller is the key's holder, whose hosted profiles are adopted on first use."""
    from browsergate.backends.hyperbrowser import profiles as hosted
    from browsergate.vault import ProfileSettings

    try:
        return await services.vault.profiles.find(run.principal, reference, run.permit)
    except NotFound:
        if has_grants(run.policy) or not api_key():
            raise
        if (found := await hosted.find(services.backends.api(run), reference.strip())) is None:
            raise
    # It may have an owner already: someone else, or a call that ran beside this one.
    with suppress(InvalidInput):
        await hosted.adopt(services.vault.profiles, found, run.principal, ProfileSettings(), by=run)
        run.note(f"The hosted profile {found.id} is now yours here, for the site that it is first used on.")
    return await services.vault.profiles.find(run.principal, reference, run.permit)
