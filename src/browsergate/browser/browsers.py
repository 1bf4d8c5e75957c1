"""Hands out browsers: those that renders share, one for each session, or one that runs elsewhere."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from dataclasses import replace
from pathlib import Path

from browsergate.browser.chromium import find_chromium, is_headless_shell
from browsergate.browser.launch import NO_PROXY_AT_ALL, installed, launched
from browsergate.browser.navigation_errors import UntrustedCertificate
from browsergate.browser.page import Browser, CdpError
from browsergate.browser.page.interception import Interception, refuse
from browsergate.browser.page.websocket import connect
from browsergate.browser.render.context import Build, ContextKind
from browsergate.browser.render.context_pool import ContextPool
from browsergate.browser.render.job import BeforeNavigation, Deadlines, Rendered, RenderJob
from browsergate.browser.render.rendering import Rendering
from browsergate.browser.session_browser import SessionBrowser, launch_dedicated
from browsergate.browser.tasks import BackgroundTasks, Resource
from browsergate.config.browser import BrowserSettings
from browsergate.egress.address_guard import AddressGuard
from browsergate.egress.http_client import Response
from browsergate.errors import BackendFailed, RenderFailed
from browsergate.policy.urls import Site, Url
from browsergate.runs.run import Run

__all__ = ["Browsers", "Endpoints", "Rendered"]

# For a run whose browser is elsewhere, something that yields its CDP URL and ends it on exit. None means here.
Endpoints = Callable[[Run], AbstractAsyncContextManager[str] | None]
# A little under two minutes, so that the processes are gone by then.
_IDLE_SECONDS = 110
_MAX_REMEMBERED_SITES = 1000


class Browsers:
    def __init__(self, settings: BrowserSettings, guard: AddressGuard, endpoints: Endpoints | None = None) -> None:
        self.settings = settings
        self.endpoints = endpoints
        self.deadlines = Deadlines()
        self._guard = guard
        self._pages = asyncio.Semaphore(settings.pages)
        self._tasks = BackgroundTasks()
        self._closed = False
        # The browsers that renders share.
        self._shared: dict[Build, Resource[ContextPool]] = {}
        self._refusing_shell: dict[Site, None] = {}
        self._spare: Resource[SessionBrowser] | None = None
        self._lent: set[Resource[SessionBrowser]] = set()

    async def aclose(self) -> None:
        self._closed = True
        for resource in (*self._shared.values(), self._spare, *self._lent):
            if resource:
                resource.release()
        await self._tasks.finish()

    async def render(
        self,
        run: Run,
        url: Url,
        *,
        accept_cookies: bool = False,
        screenshot: bool = False,
        fetched: Response | None = None,
        challenge: bool = False,
        before_navigation: BeforeNavigation | None = None,
    ) -> Rendered:
        """Reads a page in the headless shell, or in the full browser if its site refuses the shell.

        The options are the fields of `RenderJob`.
        """
        if fetched:
            address = fetched.url.href if fetched.url.fragment or not url.fragment else f"{fetched.url}#{url.fragment}"
            url = replace(fetched.url, href=address)
        run.scope.check(url.site)
        job = RenderJob(url, self.deadlines, fetched, accept_cookies, screenshot, challenge, before_navigation)
        try:
            async with self._pages:
                if endpoint := self._endpoint(run):
                    async with endpoint as address, connect(address) as browser, _pooled(browser, "full", None) as pool:
                        return await _render_in(pool, run, job)
                return await self._render_here(run, job)
        except (CdpError, TimeoutError) as error:
            cause = str(error).partition("\n")[0][:200] or "it does not answer"
            raise RenderFailed(f"the browser failed on {url} ({cause}). Try again.") from None

    @asynccontextmanager
    async def dedicated(self, run: Run) -> AsyncIterator[SessionBrowser]:
        """A browser that nothing else uses meanwhile. Its borrower closes the contexts that it opens."""
        if endpoint := self._endpoint(run):
            async with endpoint as address, connect(address) as browser:
                remote = SessionBrowser(browser, await Interception.start(browser, refuse, shared=True))
                try:
                    yield remote
                finally:
                    await remote.interception.aclose()
            return
        resource, self._spare = self._spare, None
        if not (resource and await _is_running(resource)):
            resource = Resource(self._tasks, launch_dedicated(self.settings, self._guard), _IDLE_SECONDS)
        self._lent.add(resource)
        dedicated = None
        try:
            async with resource.use() as dedicated:
                yield dedicated
        finally:
            if dedicated:
                dedicated.cut()
            if dedicated and not (dedicated.browser.contexts or self._spare or self._closed):
                self._spare = resource
            else:
                await resource.aclose()
            self._lent.discard(resource)

    async def _render_here(self, run: Run, job: RenderJob) -> Rendered:
        if not (job.challenge or job.url.site in self._refusing_shell):
            try:
                async with self._shared_pool("shell" if job.screenshot else "text") as pool:
                    rendered = await _render_in(pool, run, job)
                if not ((rendered.is_refusal or rendered.met_unknown_authority) and self._has_both_builds()):
                    return rendered
            except UntrustedCertificate:
                # Only the full browser can be given the system's certificate authorities.
                if not self._has_both_builds():
                    raise
        async with self._shared_pool("full") as pool:
            rendered = await _render_in(pool, run, job)
        if not rendered.is_refusal:
            self._refusing_shell[job.url.site] = None
            if len(self._refusing_shell) > _MAX_REMEMBERED_SITES:
                del self._refusing_shell[next(iter(self._refusing_shell))]
        return rendered

    def _has_both_builds(self) -> bool:
        return find_chromium(self.settings) != find_chromium(self.settings, prefer_shell=True)

    @asynccontextmanager
    async def _shared_pool(self, wanted: Build) -> AsyncIterator[ContextPool]:
        resource = self._shared.get(wanted)
        if not (resource and await _is_running(resource)):
            resource = self._shared[wanted] = self._start_shared(wanted)
        async with resource.use() as pool:
            yield pool

    def _start_shared(self, wanted: Build) -> Resource[ContextPool]:
        """Where only one build is installed, or another call has just started it, the running one is taken."""
        executable = installed(self.settings, prefer_shell=wanted != "full")
        build: Build = "full" if not is_headless_shell(executable) else "text" if wanted == "text" else "shell"
        if build not in self._shared or self._shared[build].released:
            self._shared[build] = Resource(self._tasks, self._launch_shared(executable, build), _IDLE_SECONDS)
        return self._shared[build]

    @asynccontextmanager
    async def _launch_shared(self, executable: Path, build: Build) -> AsyncIterator[ContextPool]:
        async with (
            launched(executable, NO_PROXY_AT_ALL, popups=False, text_only=build == "text") as browser,
            _pooled(browser, build, self._guard) as pool,
        ):
            yield pool

    def _endpoint(self, run: Run) -> AbstractAsyncContextManager[str] | None:
        if self.endpoints and (endpoint := self.endpoints(run)):
            return endpoint
        backend = run.permit.backend or ("remote" if self.settings.cdp_url else "local")
        if backend == "local":
            return None
        if backend == "remote" and self.settings.cdp_url:
            return nullcontext(self.settings.cdp_url)
        raise BackendFailed(f'the grant wants the backend "{backend}", which is not set up. Run browsergate doctor.')


async def _is_running(resource: Resource[ContextPool] | Resource[SessionBrowser]) -> bool:
    """Whether its browser runs or is starting. One that has ended is released."""
    if resource.value and not await resource.value.browser.is_alive():
        resource.release()
    return not resource.released


async def _render_in(pool: ContextPool, run: Run, job: RenderJob) -> Rendered:
    anonymous = run.scope.is_anonymous
    # Connections and cached scripts are kept for the user, and their addresses were judged by these network rules.
    user = (run.principal, run.scope.proxy, run.permit.networks, run.scope.device) if anonymous else None
    async with pool.lend(ContextKind(run.scope.device, sockets=anonymous), user) as context:
        return await Rendering(run, context, job).result()


@asynccontextmanager
async def _pooled(browser: Browser, build: Build, guard: AddressGuard | None) -> AsyncIterator[ContextPool]:
    pool = ContextPool(browser, build, guard)
    await pool.start()
    try:
        yield pool
    finally:
        await pool.aclose()
