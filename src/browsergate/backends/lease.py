"""The browser elsewhere that one scope uses: started on first need, and ended when its last user leaves."""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field

from browsergate.backends.backend_choice import BackendChoice, BrowserNeeds
from browsergate.backends.cleanup import to_the_end
from browsergate.backends.remote_fetch import relay
from browsergate.browser.page import Browser, BrowserContext, CdpError, ContextOptions
from browsergate.browser.page.websocket import connect
from browsergate.egress.http_client import Response
from browsergate.errors import BackendFailed, GateError
from browsergate.policy.urls import Url
from browsergate.runs.run import Run
from browsergate.scope.scope import Scope

_TURN_SECONDS = 60
# Each takes one of the few browsers that an account may run at once.
_JOBS_AT_ONCE = 4


@dataclass(eq=False)
class Lease:
    run: Run
    placement: BackendChoice
    needs: BrowserNeeds
    # Starts the browser, yields its CDP URL, and ends it.
    supply: Callable[[], AbstractAsyncContextManager[str]]
    origins: tuple[str, ...] = ()
    # Held by whoever is using a browser that other scopes use too.
    shared: asyncio.Lock = field(default_factory=asyncio.Lock)
    users: int = 0

    def __post_init__(self) -> None:
        self.jobs = asyncio.Semaphore(_JOBS_AT_ONCE)
        self._opened = AsyncExitStack()
        # Interception covers a whole browser and drops what is not its own, so it has one user at a time.
        self._turn = asyncio.Lock()
        self._address: str | None = None
        self._remote: Browser | None = None
        self._context: BrowserContext | None = None
        self._failure: GateError | None = None

    @property
    def started(self) -> bool:
        return self._address is not None

    @asynccontextmanager
    async def browser(self) -> AsyncIterator[str]:
        """Yields its CDP URL."""
        async with self._turn:
            address = await self._start()
            try:
                await asyncio.wait_for(self.shared.acquire(), _TURN_SECONDS)
            except TimeoutError:
                raise BackendFailed("the remote browser is in use. Close the session that has it, or wait.") from None
            try:
                yield address
            finally:
                self.shared.release()

    async def get(self, scope: Scope, url: Url, headers: Mapping[str, str], limit: int) -> Response:
        async with self.browser() as address:
            remote = self._remote = self._remote or await self._opened.enter_async_context(connect(address))
            try:
                self._context = self._context or await asyncio.wait_for(
                    remote.new_context(ContextOptions()), _TURN_SECONDS
                )
            except (CdpError, TimeoutError):
                raise BackendFailed("the remote browser did not open a context. Try again.") from None
            return await relay(self._context, scope, url, headers, limit)

    async def aclose(self) -> None:
        self._failure = BackendFailed("the remote browser has been closed.")
        await to_the_end(self._opened.aclose())

    async def _start(self) -> str:
        # A crawl must not rent a browser for each page only to fail in the same way.
        if self._failure:
            raise self._failure
        if self._address is None:
            try:
                async with AsyncExitStack() as stack:
                    address, remote = await stack.enter_async_context(self.supply()), None
                    if self.needs.profile:
                        from browsergate.backends.profile_sync import synced_profile

                        remote = await stack.enter_async_context(connect(address))
                        await stack.enter_async_context(
                            synced_profile(remote, self.run, self.origins, persist=self.needs.persist)
                        )
                    self._address, self._remote, self._opened = address, remote, stack.pop_all()
            except GateError as error:
                self._failure = error
                raise
        return self._address
