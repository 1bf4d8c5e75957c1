"""The browser elsewhere that one scope uses: started on first need, and ended when its last user leaves."""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field

from browsergate.backends.backend_choice import BackendChoice, BrowserNeeds
from browsergate.backends.cdp import Cdp, connected
from browsergate.backends.cleanup import to_the_end
from browsergate.backends.remote_fetch import relay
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
        self._cdp: Cdp | None = None
        self._context: str | None = None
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
            cdp = self._cdp = self._cdp or await self._opened.enter_async_context(connected(address))
            if self._context is None:
                self._context = (await cdp.send("Target.createBrowserContext", disposeOnDetach=True))[
                    "browserContextId"
                ]
            return await relay(cdp, self._context, scope, url, headers, limit)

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
                    address, cdp = await stack.enter_async_context(self.supply()), None
                    if self.needs.profile:
                        from browsergate.backends.profile_sync import carrying

                        cdp = await stack.enter_async_context(connected(address))
                        await stack.enter_async_context(
                            carrying(cdp, self.run, self.origins, persist=self.needs.persist)
                        )
                    self._address, self._cdp, self._opened = address, cdp, stack.pop_all()
            except GateError as error:
                self._failure = error
                raise
        return self._address
