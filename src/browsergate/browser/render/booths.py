"""The browser that renders share, and its booths: a context, a page and a proxy, used for one render each."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from playwright.async_api import Browser, BrowserContext, CDPSession, Error, Frame, Page

from browsergate.browser.interception import Gate, Interception, Paused, refuse
from browsergate.browser.launch import PROXY_HOST
from browsergate.browser.scripts import script
from browsergate.browser.state import context_options
from browsergate.browser.tasks import Tasks
from browsergate.egress.guard import Guard
from browsergate.egress.proxy import Proxy
from browsergate.runs.devices import Device

READER = 'window[Symbol.for("browsergate.reader")]'
_READER_PARTS = ("watch", "scroll", "consent", "serialize", "local_storage")
_CLOSE_SECONDS = 10
_LOOKUP_SECONDS = 2


@dataclass(frozen=True)
class Kind:
    """What cannot be changed once a context exists."""

    device: Device
    sockets: bool


@dataclass(eq=False)
class Booth:
    context: BrowserContext
    page: Page
    session: CDPSession
    # None in a browser that runs elsewhere.
    proxy: Proxy | None
    context_id: str
    main_frame: str
    frames: set[str] = field(default_factory=set)
    gate: Gate = refuse


class Booths:
    """With no guard there are no proxies, for a browser that is not on this machine."""

    def __init__(self, browser: Browser, guard: Guard | None) -> None:
        self.browser = browser
        self._guard = guard
        self._open: set[Booth] = set()
        self._warm: list[tuple[Kind, asyncio.Task[Booth]]] = []
        self._proxies: set[Proxy] = set()
        self._tasks = Tasks()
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
    async def booth(self, kind: Kind) -> AsyncIterator[Booth]:
        """One that nobody has used. Its successor is built afterwards, so as not to slow this render."""
        entry = next((each for each in self._warm if each[0] == kind), None)
        if entry:
            self._warm.remove(entry)
        building = entry[1] if entry else self._tasks.spawn(self._build(kind))
        try:
            yield await asyncio.shield(building)
        finally:
            self._retire(building)
            if self._guard and self.browser.is_connected():
                self._warm.append((kind, self._tasks.spawn(self._build(kind))))
                others = [each for each in self._warm if each[0] != kind]
                for stale in others[:-1]:
                    self._warm.remove(stale)
                    self._retire(stale[1])

    def _retire(self, building: asyncio.Task[Booth]) -> None:
        if building.done() and not building.cancelled() and not building.exception():
            booth = building.result()
            booth.gate = refuse
            if booth.proxy:
                booth.proxy.cut()

        async def close() -> None:
            await self._close(await building)

        self._tasks.spawn(close())

    async def _build(self, kind: Kind) -> Booth:
        options = context_options(kind.device)
        proxy = Proxy(self._guard) if self._guard else None
        if proxy:
            self._proxies.add(proxy)
            await proxy.start()
            # What bypasses the proxy resolves to nothing.
            bypass = "<-loopback>" if kind.sockets else "<-loopback>,ws://*,wss://*"
            options["proxy"] = {"server": f"socks5://{PROXY_HOST}:{proxy.port}", "bypass": bypass}
        async with asyncio.timeout(60):
            context = await self.browser.new_context(accept_downloads=False, **options)
            await context.add_init_script(f"({script('reader')})({', '.join(map(script, _READER_PARTS))})")
            page = await context.new_page()
            await self._interception.claim(page)
            session = await context.new_cdp_session(page)
            target = (await session.send("Target.getTargetInfo"))["targetInfo"]
            booth = Booth(context, page, session, proxy, target["browserContextId"], target["targetId"])
            booth.frames.add(booth.main_frame)
            session.on("Page.frameAttached", lambda event: booth.frames.add(event["frameId"]))
            await session.send("Page.enable")
        self._open.add(booth)
        return booth

    async def _close(self, booth: Booth) -> None:
        with suppress(Error, TimeoutError):
            await asyncio.wait_for(booth.context.close(), _CLOSE_SECONDS)
        self._open.discard(booth)
        if booth.proxy:
            await booth.proxy.aclose()
            self._proxies.discard(booth.proxy)

    async def _route(self, paused: Paused) -> None:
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

    def _knowing(self, frame: str) -> Booth | None:
        return next((booth for booth in self._open if frame in booth.frames), None)

    async def _search(self, frame: str) -> Booth | None:
        """A frame inside an out-of-process frame is known only to that process."""
        used = [booth for booth in self._open if booth.gate is not refuse]
        searches = [self._tasks.spawn(_learn_frames(booth, each)) for booth in used for each in booth.page.frames[:30]]
        for search in asyncio.as_completed(searches):
            await search
            if booth := self._knowing(frame):
                return booth
        return None


async def _learn_frames(booth: Booth, frame: Frame) -> None:
    with suppress(Error, TimeoutError):
        async with asyncio.timeout(_LOOKUP_SECONDS):
            session = await booth.context.new_cdp_session(frame)
            trees: list[Any] = [(await session.send("Page.getFrameTree"))["frameTree"]]
            for tree in trees:
                booth.frames.add(tree["frame"]["id"])
                trees += tree.get("childFrames", [])
            await session.detach()
