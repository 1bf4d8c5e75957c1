"""Getting a browser: one that renders share, one for each session, or one that runs elsewhere."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from dataclasses import replace
from typing import Generic, TypeVar

from browsergate.browser.interception import Interception, refuse
from browsergate.browser.launch import NO_PROXY_AT_ALL, launched
from browsergate.browser.page import Browser, CdpError
from browsergate.browser.page.websocket import connect
from browsergate.browser.render.context import ContextKind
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
        self._closed = False
        self._shared: _Kept[ContextPool] | None = None
        self._spare: _Kept[SessionBrowser] | None = None
        self._lent: set[_Kept[SessionBrowser]] = set()

    async def aclose(self) -> None:
        browsers = [each for each in (self._shared, self._spare, *self._lent) if each]
        self._shared = self._spare = None
        self._closed = True
        await asyncio.gather(*(each.aclose() for each in browsers))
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
            ContextKind(run.scope.device, sockets=anonymous),
            (run.principal, run.scope.proxy) if anonymous else None,
        )
        try:
            async with self._pages, self._pool(run) as pool, pool.lend(kind, user) as context:
                rendering = Rendering(run, context, url, fetched, self.deadlines, screenshot=screenshot)
                return await rendering.result(accept_cookies=accept_cookies)
        except (CdpError, TimeoutError) as error:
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
        kept = kept or _Kept(self._tasks, launch_dedicated(self.settings, self._guard))
        self._lent.add(kept)
        dedicated = None
        try:
            yield (dedicated := await kept.get())
        finally:
            if dedicated:
                dedicated.cut()
            if dedicated and not dedicated.browser.contexts and not self._spare and not self._closed:
                self._spare = kept
            else:
                await kept.aclose()
            self._lent.discard(kept)

    @asynccontextmanager
    async def _pool(self, run: Run) -> AsyncIterator[ContextPool]:
        if endpoint := self._endpoint(run):
            async with self._remote(endpoint) as browser, _started(ContextPool(browser, None)) as pool:
                yield pool
        else:
            yield await self._shared_pool()

    async def _shared_pool(self) -> ContextPool:
        for _ in range(2):
            kept = self._shared = self._shared or _Kept(self._tasks, self._launch_shared())
            try:
                if await (pool := await kept.get()).browser.is_alive():
                    return pool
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
        chromium = launched(self.settings, NO_PROXY_AT_ALL)
        async with chromium as browser, _started(ContextPool(browser, self._guard)) as pool:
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

    @asynccontextmanager
    async def _remote(self, endpoint: AbstractAsyncContextManager[str]) -> AsyncIterator[Browser]:
        async with endpoint as address, connect(address) as browser:
            yield browser


@asynccontextmanager
async def _started(pool: ContextPool) -> AsyncIterator[ContextPool]:
    await pool.start()
    try:
        yield pool
    finally:
        await pool.aclose()
