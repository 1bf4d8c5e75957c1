"""Keeps render contexts ready in a shared browser, and routes each paused request to the context that made it."""

import asyncio
from collections.abc import AsyncIterator, Hashable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field

from browsergate.browser.page import Browser
from browsergate.browser.page.interception import Interception, PausedRequest, refuse
from browsergate.browser.render.context import Build, ContextKind, RenderContext
from browsergate.browser.render.script_cache import ScriptCache
from browsergate.browser.tasks import BackgroundTasks
from browsergate.egress.address_guard import AddressGuard
from browsergate.egress.socks_proxy import SocksProxy

_OPEN_SECONDS = 60
_LOOKUP_SECONDS = 2
_MAX_SPARE = 8
# A wipe would slow the reply, and the loading of the next page. So it waits until its context is needed, until every
# page under way has asked for its data and so has nothing to do, or for this long.
_WIPE_DELAY_SECONDS = 0.15


@dataclass(eq=False)
class _Spare:
    kind: ContextKind
    # Who has used it; None while nobody has.
    user: Hashable
    # Gives None for a context that could not be wiped.
    preparation: asyncio.Task[RenderContext | None]
    wipe_due: asyncio.Event = field(default_factory=asyncio.Event)


class ContextPool:
    """With no guard there are no proxies and no spares, for a browser that is not on this machine."""

    def __init__(self, browser: Browser, build: Build, guard: AddressGuard | None) -> None:
        self.browser, self._build = browser, build
        self._cache = ScriptCache()
        self._guard = guard
        self._open: set[RenderContext] = set()
        # Those whose pages have yet to ask for data.
        self._loading: set[RenderContext] = set()
        self._spares: list[_Spare] = []
        self._proxies: set[SocksProxy] = set()
        self._tasks = BackgroundTasks()
        self._interception: Interception

    async def start(self) -> None:
        self._interception = await Interception.start(self.browser, self._route, shared=self._guard is None)

    async def aclose(self) -> None:
        for proxy in self._proxies:
            proxy.cut()
        await self._tasks.cancel()
        await asyncio.gather(*map(self._close, list(self._open)))
        await asyncio.gather(*(proxy.aclose() for proxy in self._proxies))
        await self._interception.aclose()

    @asynccontextmanager
    async def lend(self, kind: ContextKind, user: Hashable) -> AsyncIterator[RenderContext]:
        """A new one, or one that was wiped after the same `user`. With None it is new, and never used again.

        A new context costs five times as much as a small page does.
        """
        context, waited = await self._take(kind, user)
        context.user, reusable = user if self._guard else None, False
        self._loading.add(context)
        try:
            yield context
            reusable = context.user is not None
        finally:
            self._loading.discard(context)
            context.end_render()
            if reusable:
                due = asyncio.Event()
                self._keep(_Spare(kind, user, self._tasks.spawn(self._wiped(context, due)), due))
            else:
                self._tasks.spawn(self._close(context))
            # Only now, so as not to slow the render that has just ended.
            if (waited and len(self._proxies) < _MAX_SPARE) or not reusable:
                self._add_new(kind)

    async def _take(self, kind: ContextKind, user: Hashable) -> tuple[RenderContext, bool]:
        """Also says whether all of the user's spares were still to be wiped."""
        waited = False
        while True:
            fitting = [each for each in self._spares if each.kind == kind and each.user in (None, user)]
            spare = max(fitting, key=lambda each: (each.preparation.done(), each.user is not None), default=None)
            if spare:
                self._spares.remove(spare)
                spare.wipe_due.set()
                waited |= all(each.user is not None for each in fitting) and not spare.preparation.done()
            preparation = spare.preparation if spare else self._tasks.spawn(self._open_new(kind))
            try:
                context = await asyncio.shield(preparation)
            except asyncio.CancelledError:
                self._tasks.spawn(self._discard(preparation))
                raise
            if context and not context.page.is_closed():
                return context, waited
            self._tasks.spawn(self._discard(preparation))

    def _keep(self, spare: _Spare) -> None:
        self._spares.append(spare)
        if len(self._spares) > _MAX_SPARE:
            self._tasks.spawn(self._discard(self._spares.pop(0).preparation))

    def _add_new(self, kind: ContextKind) -> None:
        if self._guard and self.browser.is_connected():
            self._keep(_Spare(kind, None, self._tasks.spawn(self._open_new(kind))))

    async def _wiped(self, context: RenderContext, due: asyncio.Event) -> RenderContext | None:
        with suppress(TimeoutError):
            await asyncio.wait_for(due.wait(), _WIPE_DELAY_SECONDS)
        if await context.wipe():
            return context
        self._tasks.spawn(self._close(context))
        self._add_new(context.kind)
        return None

    async def _open_new(self, kind: ContextKind) -> RenderContext | None:
        proxy = SocksProxy(self._guard) if self._guard else None
        if proxy:
            self._proxies.add(proxy)
            await proxy.start()
        async with asyncio.timeout(_OPEN_SECONDS):
            context = await RenderContext.open(self.browser, self._build, kind, proxy, self._cache)
        self._open.add(context)
        return context

    async def _discard(self, preparation: asyncio.Task[RenderContext | None]) -> None:
        if context := await preparation:
            await self._close(context)

    async def _close(self, context: RenderContext) -> None:
        await context.aclose()
        self._open.discard(context)
        if context.proxy:
            await context.proxy.aclose()
            self._proxies.discard(context.proxy)

    async def _route(self, paused: PausedRequest) -> None:
        """A request that has no owner is dropped."""
        context = self._showing(paused.frame)
        if context is None and (target := await self._interception.target(paused.frame)):
            # Another tab is a pop-up, which a reader has no use for.
            owners = (each for each in self._open if each.context.id == target.get("browserContextId"))
            context = None if target["type"] == "page" else next(owners, None)
        elif context is None:
            context = self._showing(paused.frame) or await self._search(paused.frame)
        if context:
            await context.gate(paused)
            if paused.is_scripted and context in self._loading:
                self._loading.remove(context)
                for spare in () if self._loading else self._spares:
                    spare.wipe_due.set()

    def _showing(self, frame: str) -> RenderContext | None:
        return next((context for context in self._open if context.page.frame(frame)), None)

    async def _search(self, frame: str) -> RenderContext | None:
        """A frame's first request can arrive before word of the frame does."""
        in_use = [context for context in self._open if context.gate is not refuse]
        lookups = [self._tasks.spawn(asyncio.wait_for(each.page.refresh_frames(), _LOOKUP_SECONDS)) for each in in_use]
        for lookup in asyncio.as_completed(lookups):
            with suppress(TimeoutError):
                await lookup
            if context := self._showing(frame):
                return context
        return None
