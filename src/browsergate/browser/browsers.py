"""Getting a browser: one that renders share, one for each session, or one that runs elsewhere."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, nullcontext, suppress
from dataclasses import replace
from typing import Generic, TypeVar

from playwright.async_api import Browser, Error, Playwright, async_playwright

from browsergate.browser.interception import Interception, refuse
from browsergate.browser.launch import NO_PROXY_AT_ALL, launched
from browsergate.browser.render.context import ContextOptions
from browsergate.browser.render.context_pool import ContextPool
from browsergate.browser.render.rendering import Deadlines, Rendered, Rendering
from browsergate.browser.request import is_anonymous
from browsergate.browser.session_browser import SessionBrowser, launch_dedicated
from browsergate.browser.tasks import BackgroundTasks
from browsergate.config.browser import BrowserSettings
from browsergate.egress.address_guard import AddressGuard
from browsergate.egress.http_client import Response
from browsergate.errors import BackendFailed, RenderFailed
from browsergate.policy.urls import Url
from browsergate.runs.run import Run

__all__ = ["Browsers", "Endpoints", "Rendered"]

T = TypeVar("T")
# For a run whose browser is elsewhere, something that yields its CDP URL and ends it on exit. None means here.
Endpoints = Callable[[Run], AbstractAsyncContextManager[str] | None]
_REMOTE_SECONDS = 30


class _Kept(Generic[T]):
    """A context that a task of its own enters and leaves, so that a cancelled call cannot leave it half started."""

    def __init__(self, tasks: BackgroundTasks, context: AbstractAsyncContextManager[T]) -> None:
        self._value: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._released = asyncio.Event()
        self._task = tasks.spawn(self._keep(context))

    async def get(self) -> T:
        either: list[asyncio.Future[T] | asyncio.Task[None]] = [self._value, self._task]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        if not self._value.done():
            self._task.result()
        return self._value.result()

    def release(self) -> None:
        self._released.set()

    async def aclose(self) -> None:
        self.release()
        await asyncio.wait([self._task])

    async def _keep(self, context: AbstractAsyncContextManager[T]) -> None:
        async with context as value:
            self._value.set_result(value)
            await self._released.wait()


class Browsers:
    def __init__(self, settings: BrowserSettings, guard: AddressGuard, endpoints: Endpoints | None = None) -> None:
        self.settings = settings
        self.endpoints = endpoints
        self.deadlines = Deadlines()
        self._guard = guard
        self._pages = asyncio.Semaphore(settings.pages)
        self._tasks = BackgroundTasks()
        self._playwright: _Kept[Playwright] | None = None
        self._shared: _Kept[ContextPool] | None = None
        self._spare: _Kept[SessionBrowser] | None = None
        self._lent: set[_Kept[SessionBrowser]] = set()

    async def aclose(self) -> None:
        browsers = [each for each in (self._shared, self._spare, *self._lent) if each]
        self._shared = self._spare = None
        await asyncio.gather(*(each.aclose() for each in browsers))
        playwright, self._playwright = self._playwright, None
        if playwright:
            await playwright.aclose()
        await self._tasks.finish()

    async def render(
        self,
        run: Run,
        url: Url,
        *,
        accept_cookies: bool = False,
        screenshot: bool = False,
        fetched: Response | None = None,
    ) -> Rendered:
        """`fetched` is the page as the HTTP client got it, after any redirects, and is not asked for again."""
        if fetched:
            address = fetched.url.href if fetched.url.fragment or not url.fragment else f"{fetched.url}#{url.fragment}"
            url = replace(fetched.url, href=address)
        run.scope.check(url.site)
        anonymous = is_anonymous(run.scope)
        kind, user = (
            ContextOptions(run.scope.device, sockets=anonymous),
            (run.principal, run.scope.proxy) if anonymous else None,
        )
        try:
            async with self._pages, self._booths(run) as booths, booths.booth(kind, user) as booth:
                rendering = Rendering(run, booth, url, fetched, self.deadlines, screenshot=screenshot)
                return await rendering.result(accept_cookies=accept_cookies)
        except (Error, TimeoutError) as error:
            cause = str(error).partition("\n")[0][:200] or "it does not answer"
            raise RenderFailed(f"the browser failed on {url} ({cause}). Try again.") from None

    @asynccontextmanager
    async def dedicated(self, run: Run) -> AsyncIterator[SessionBrowser]:
        """A browser that nothing else uses meanwhile. Its borrower closes the contexts that it opens."""
        if endpoint := self._endpoint(run):
            async with self._remote(endpoint) as browser:
                remote = SessionBrowser(browser, await Interception.start(browser, refuse, shared=True))
                try:
                    yield remote
                finally:
                    await remote.interception.aclose()
            return
        kept, self._spare = self._spare, None
        if kept and not await (await kept.get()).is_alive():
            kept.release()
            kept = None
        kept = kept or _Kept(self._tasks, launch_dedicated(await self._driver(), self.settings, self._guard))
        self._lent.add(kept)
        dedicated = None
        try:
            yield (dedicated := await kept.get())
        finally:
            if dedicated:
                dedicated.cut()
            if dedicated and not dedicated.browser.contexts and not self._spare and self._playwright:
                self._spare = kept
            else:
                await kept.aclose()
            self._lent.discard(kept)

    @asynccontextmanager
    async def _booths(self, run: Run) -> AsyncIterator[ContextPool]:
        if endpoint := self._endpoint(run):
            async with self._remote(endpoint) as browser, _started(ContextPool(browser, None)) as booths:
                yield booths
        else:
            yield await self._shared_booths()

    async def _shared_booths(self) -> ContextPool:
        for _ in range(2):
            kept = self._shared = self._shared or _Kept(self._tasks, self._launch_shared())
            try:
                if await (booths := await kept.get()).is_alive():
                    return booths
            except Exception:
                self._forget(kept)
                raise
            self._forget(kept)
        raise RenderFailed("the browser ends as soon as it starts. Run browsergate doctor.")

    def _forget(self, kept: _Kept[ContextPool]) -> None:
        kept.release()
        if self._shared is kept:
            self._shared = None

    @asynccontextmanager
    async def _launch_shared(self) -> AsyncIterator[ContextPool]:
        chromium = launched(await self._driver(), self.settings, NO_PROXY_AT_ALL)
        async with chromium as browser, _started(ContextPool(browser, self._guard)) as booths:
            yield booths

    async def _driver(self) -> Playwright:
        if (kept := self._playwright) and not await _answers(await kept.get()):
            kept.release()
            if self._playwright is kept:
                self._playwright = None
        self._playwright = self._playwright or _Kept(self._tasks, async_playwright())
        return await self._playwright.get()

    def _endpoint(self, run: Run) -> AbstractAsyncContextManager[str] | None:
        if self.endpoints and (endpoint := self.endpoints(run)):
            return endpoint
        backend = run.permit.backend or ("remote" if self.settings.cdp_url else "local")
        if backend == "local":
            return None
        if backend == "remote" and self.settings.cdp_url:
            return nullcontext(self.settings.cdp_url)
        raise BackendFailed(f'the grant wants the backend "{backend}", which is not set up. Run browsergate doctor.')

    @asynccontextmanager
    async def _remote(self, endpoint: AbstractAsyncContextManager[str]) -> AsyncIterator[Browser]:
        async with AsyncExitStack() as stack:
            playwright, address = await self._driver(), await stack.enter_async_context(endpoint)
            try:
                browser = await playwright.chromium.connect_over_cdp(address, timeout=_REMOTE_SECONDS * 1000)
            except Error:
                # The error quotes the address, which holds a key.
                raise BackendFailed("the remote browser cannot be reached. Check its address and key.") from None
            try:
                yield browser
            finally:
                with suppress(Error, TimeoutError):
                    await asyncio.wait_for(browser.close(), _REMOTE_SECONDS)


async def _answers(playwright: Playwright) -> bool:
    """Whether its process is still there. This call needs no browser and sends nothing."""
    try:
        await (await playwright.request.new_context()).dispose()
    except Error:
        return False
    return True


@asynccontextmanager
async def _started(booths: ContextPool) -> AsyncIterator[ContextPool]:
    await booths.start()
    try:
        yield booths
    finally:
        await booths.aclose()
