"""The browser that renders share: keeping booths ready, and taking each request to the booth that made it."""

import asyncio
from collections.abc import AsyncIterator, Hashable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any

from playwright.async_api import Browser, Error, Frame

from browsergate.browser.interception import Interception, PausedRequest, refuse
from browsergate.browser.render.context import ContextOptions, RenderContext
from browsergate.browser.tasks import BackgroundTasks
from browsergate.egress.address_guard import AddressGuard
from browsergate.egress.socks_proxy import SocksProxy

_BUILD_SECONDS = 60
_LOOKUP_SECONDS = 2
_MAX_SPARE = 5
# For the reply to leave before a wipe competes with it.
_REPLY_SECONDS = 0.005


@dataclass(eq=False)
class _Spare:
    kind: ContextOptions
    # Who has used it; None while nobody has.
    user: Hashable
    # Gives None for a booth that could not be wiped.
    readying: asyncio.Task[RenderContext | None]


class ContextPool:
    """With no guard there are no proxies and no spares, for a browser that is not on this machine."""

    def __init__(self, browser: Browser, guard: AddressGuard | None) -> None:
        self.browser = browser
        self._guard = guard
        self._open: set[RenderContext] = set()
        self._spares: list[_Spare] = []
        self._proxies: set[SocksProxy] = set()
        self._tasks = BackgroundTasks()
        self._interception: Interception

    async def start(self) -> None:
        self._interception = await Interception.start(self.browser, self._route, shared=self._guard is None)

    async def is_alive(self) -> bool:
        return await self._interception.is_alive()

    async def aclose(self) -> None:
        for proxy in self._proxies:
            proxy.cut()
        await self._tasks.cancel()
        await asyncio.gather(*map(self._close, list(self._open)))
        await asyncio.gather(*(proxy.aclose() for proxy in self._proxies))
        await self._interception.aclose()

    @asynccontextmanager
    async def booth(self, kind: ContextOptions, user: Hashable) -> AsyncIterator[RenderContext]:
        """A new one, or one that was wiped after the same `user`. With None it is new, and never used again.

        A new context costs five times as much as a small page does.
        """
        booth, waited = await self._take(kind, user)
        reusable = False
        try:
            yield booth
            reusable = user is not None and self._guard is not None
        finally:
            booth.shut()
            if reusable:
                self._keep(_Spare(kind, user, self._tasks.spawn(self._wiped(booth))))
            else:
                self._tasks.spawn(self._close(booth))
            # Only now, so as not to slow the render that has just ended.
            if waited or not reusable:
                self._add_new(kind)

    async def _take(self, kind: ContextOptions, user: Hashable) -> tuple[RenderContext, bool]:
        """Also says whether the only spare of the user's was still being wiped."""
        waited = False
        while True:
            fitting = [each for each in self._spares if each.kind == kind and each.user in (None, user)]
            spare = max(fitting, key=lambda each: (each.readying.done(), each.user is not None), default=None)
            if spare:
                self._spares.remove(spare)
                waited |= len(fitting) == 1 and spare.user is not None and not spare.readying.done()
            readying = spare.readying if spare else self._tasks.spawn(self._build(kind))
            try:
                booth = await asyncio.shield(readying)
            except asyncio.CancelledError:
                self._tasks.spawn(self._discard(readying))
                raise
            if booth and not booth.page.is_closed():
                return booth, waited
            self._tasks.spawn(self._discard(readying))

    def _keep(self, spare: _Spare) -> None:
        self._spares.append(spare)
        if len(self._spares) > _MAX_SPARE:
            self._tasks.spawn(self._discard(self._spares.pop(0).readying))

    def _add_new(self, kind: ContextOptions) -> None:
        if self._guard and self.browser.is_connected():
            self._keep(_Spare(kind, None, self._tasks.spawn(self._build(kind))))

    async def _wiped(self, booth: RenderContext) -> RenderContext | None:
        await asyncio.sleep(_REPLY_SECONDS)
        if await booth.wipe(self._interception.session):
            return booth
        self._tasks.spawn(self._close(booth))
        self._add_new(booth.kind)
        return None

    async def _build(self, kind: ContextOptions) -> RenderContext | None:
        proxy = SocksProxy(self._guard) if self._guard else None
        if proxy:
            self._proxies.add(proxy)
            await proxy.start()
        async with asyncio.timeout(_BUILD_SECONDS):
            booth = await RenderContext.build(self.browser, self._interception, kind, proxy)
        self._open.add(booth)
        return booth

    async def _discard(self, readying: asyncio.Task[RenderContext | None]) -> None:
        if booth := await readying:
            await self._close(booth)

    async def _close(self, booth: RenderContext) -> None:
        await booth.aclose()
        self._open.discard(booth)
        if booth.proxy:
            await booth.proxy.aclose()
            self._proxies.discard(booth.proxy)

    async def _route(self, paused: PausedRequest) -> None:
        """A request that has no owner is dropped."""
        booth = self._knowing(paused.frame)
        if booth is None and (target := await self._interception.target(paused.frame)):
            # Another tab is a pop-up, which a reader has no use for.
            owners = (each for each in self._open if each.context_id == target.get("browserContextId"))
            booth = None if target["type"] == "page" else next(owners, None)
        elif booth is None:
            booth = self._knowing(paused.frame) or await self._search(paused.frame)
        if booth:
            booth.frames.add(paused.frame)
            await booth.gate(paused)

    def _knowing(self, frame: str) -> RenderContext | None:
        return next((booth for booth in self._open if frame in booth.frames), None)

    async def _search(self, frame: str) -> RenderContext | None:
        """A frame inside an out-of-process frame is known only to that process."""
        used = [booth for booth in self._open if booth.gate is not refuse]
        searches = [self._tasks.spawn(_learn_frames(booth, each)) for booth in used for each in booth.page.frames[:30]]
        for search in asyncio.as_completed(searches):
            await search
            if booth := self._knowing(frame):
                return booth
        return None


async def _learn_frames(booth: RenderContext, frame: Frame) -> None:
    with suppress(Error, TimeoutError):
        async with asyncio.timeout(_LOOKUP_SECONDS):
            session = await booth.context.new_cdp_session(frame)
            trees: list[Any] = [(await session.send("Page.getFrameTree"))["frameTree"]]
            for tree in trees:
                booth.frames.add(tree["frame"]["id"])
                trees += tree.get("childFrames", [])
            await session.detach()
