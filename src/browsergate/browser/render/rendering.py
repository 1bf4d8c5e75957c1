"""One render: load the page, answer its cookie notice, scroll through it, and take it when it has finished."""

import asyncio
import json
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from browsergate.browser import consent, dom
from browsergate.browser.consent import Consent
from browsergate.browser.navigation_errors import explained
from browsergate.browser.page import BrowserPage, CdpError, Dialog, Frame, ScriptError
from browsergate.browser.render.context import READER, RenderContext
from browsergate.browser.render.gate import RenderGate
from browsergate.browser.render.traffic import Traffic
from browsergate.browser.scripts import script
from browsergate.browser.storage_sync import StorageSync
from browsergate.browser.tasks import BackgroundTasks
from browsergate.egress.http_client import Response
from browsergate.errors import GateError, RenderFailed
from browsergate.policy.urls import Url
from browsergate.runs.run import Run

_SLICE_SECONDS = 0.5
_MAX_FRAMES = 12
_MAX_POPUPS = 10
_MAX_DIALOGS = 100
_TALLEST_PICTURE = 8000
_EMPTY_ERRORS = ("net::ERR_HTTP_RESPONSE_CODE_FAILURE", "net::ERR_INVALID_AUTH_CREDENTIALS")


@dataclass(frozen=True, slots=True)
class Rendered:
    url: Url
    status: int
    html: str
    # A JPEG.
    screenshot: bytes | None = None
    # None when the page did not ask.
    consent: Consent | None = None


@dataclass(frozen=True)
class Deadlines:
    """In seconds."""

    whole: float = 60
    # For one call into the page.
    script: float = 10
    # For a page that stays busy to come to rest: one that looks finished, and one that does not.
    busy: float = 6
    unfinished: float = 15
    scrolling: float = 10


class _Replaced(Exception):
    """The document went away under a call into it."""


class Rendering:
    def __init__(
        self,
        run: Run,
        context: RenderContext,
        url: Url,
        fetched: Response | None,
        deadlines: Deadlines,
        *,
        screenshot: bool,
    ) -> None:
        self._run, self._context, self._url, self._deadlines, self._screenshot = (
            run,
            context,
            url,
            deadlines,
            screenshot,
        )
        self._gate = RenderGate(run.scope, context, url, fetched, pictures=screenshot)
        self._traffic = Traffic(context, pictures=screenshot)
        self._state = StorageSync(context.context, run.scope)
        self._tasks = BackgroundTasks()
        self._broken: asyncio.Future[str] = asyncio.get_running_loop().create_future()
        self._popups = self._dialogs = 0
        self._consent: Consent | None = None
        self._notices_left = 2
        # Moving all storage opens a page for it, which costs more than many a render.
        self._full_storage = run.scope.signed_in or any(origin.get("indexedDB") for origin in run.scope.storage)

    async def result(self, *, accept_cookies: bool) -> Rendered:
        work = self._tasks.spawn(self._render(accept_cookies))
        try:
            either: list[asyncio.Future[Any]] = [work, self._broken]
            await asyncio.wait(either, timeout=self._deadlines.whole, return_when=asyncio.FIRST_COMPLETED)
            if self._broken.done():
                raise RenderFailed(f"{self._url} {self._broken.result()}. Try escalateTo: fetch.")
            if not work.done():
                raise RenderFailed(f"{self._url} did not load in {self._deadlines.whole:g} s. Try again later.")
            return work.result()
        finally:
            await self._tasks.cancel()
            if dropped := list(self._gate.dropped):
                more = f" and {len(dropped) - 3} more" if len(dropped) > 3 else ""
                self._run.note(f"Not sent, since reading never writes: {', '.join(dropped[:3])}{more}.")
                self._run.record("dropped", requests=dropped)

    async def _render(self, accept_cookies: bool) -> Rendered:
        await self._prepare()
        if error := await self._context.page.navigate(self._url.href):
            if error in _EMPTY_ERRORS:
                await self._traffic.quiet(_SLICE_SECONDS)
                return Rendered(self._gate.page, self._traffic.status or (401 if "AUTH" in error else 500), "")
            raise self._gate.failure or explained(self._gate.page, error, self._context.proxy)
        while True:
            with suppress(_Replaced):
                await self._finish(accept_cookies)
                return await self._take()

    async def _prepare(self) -> None:
        context, scope = self._context, self._run.scope
        if self._full_storage:
            await self._state.seed_storage()
        elif scope.storage:
            await context.add_init_script(f"({script('local_storage')})({json.dumps(scope.storage)})")
        await self._state.seed_cookies()
        context.on("crash", partial(self._on_lost, "crashed its tab, most likely by using too much memory"))
        context.on("close", partial(self._on_lost, "was closed, or the browser ended, before it was read"))
        context.on("dialog", self._on_dialog)
        context.on("page", self._on_popup)
        if context.proxy:
            context.proxy.bind(scope, socket_rule=self._gate.allows_socket)
        context.gate = self._gate

    async def _finish(self, accept_cookies: bool) -> None:
        state = await self._rest(until_notice=self._notices_left > 0)
        while self._notices_left and (frame := state["asking"]):
            self._notices_left -= 1
            self._gate.consenting(True)
            given = await consent.answer(frame, accept=accept_cookies)
            state = await self._rest()
            self._gate.consenting(False)
            self._consent = "unanswered" if state["asking"] else given
            if given == "unanswered":
                self._notices_left = 0
        if state["scrollable"]:
            await self._scroll()

    async def _rest(self, *, patient: bool = True, until_notice: bool = False) -> dict[str, Any]:
        """Waits until neither the network nor any frame has more to do. A patient wait outlasts a placeholder."""
        traffic, deadlines, started = self._traffic, self._deadlines, time.monotonic()
        unfinished = False
        while True:
            await traffic.quiet(_SLICE_SECONDS, unfinished=unfinished)
            self._check()
            if traffic.navigating and not traffic.status:
                continue
            events = traffic.events
            try:
                state = await self._ask_frames({"patient": patient, "consent": patient})
            except _Replaced:
                started = time.monotonic()
                continue
            unfinished = state["unfinished"] and patient
            self._check()
            if until_notice and state["asking"]:
                return state
            if not (state["busy"] or traffic.events != events or traffic.is_busy(unfinished=unfinished)):
                break
            if time.monotonic() - started > (deadlines.unfinished if unfinished else deadlines.busy):
                if unfinished:
                    self._run.note(f"{self._gate.page} still looked as if it was loading when it was read.")
                with suppress(_Replaced):
                    await self._evaluate(f"{READER}.ignoreTimers()")
                break
        if traffic.unanswered:
            self._run.note(f"The page was read without an answer from {traffic.unanswered[0].partition('?')[0][:200]}.")
        return state

    async def _ask_frames(self, options: dict[str, bool]) -> dict[str, Any]:
        call = f"{READER}.rest({json.dumps(options)})"
        state: dict[str, Any] = await self._evaluate(call)
        self._traffic.forget(state["sharedScripts"])
        main, *frames = self._context.page.frames[:_MAX_FRAMES]
        state["asking"] = main if state["asks"] else None
        frames = [frame for frame in frames if frame.url.startswith(("http", "about:srcdoc"))]
        for frame, inner in zip(frames, await asyncio.gather(*(_ask(frame, call) for frame in frames)), strict=True):
            state["busy"] |= bool(inner.get("busy"))
            state["asking"] = state["asking"] or (frame if inner.get("asks") else None)
        return state

    async def _scroll(self) -> None:
        end = time.monotonic() + self._deadlines.scrolling
        while (progress := await self._evaluate(f"{READER}.scroll()")) == "moved" and time.monotonic() < end:
            await self._rest(patient=False)
        if progress != "done":
            self._run.note(f"{self._gate.page} goes on as it is scrolled; only its first part was read.")
        await self._rest(patient=False)

    async def _take(self) -> Rendered:
        page = self._context.page
        html, items, _ = await asyncio.gather(
            dom.serialize(page, f"{READER}.serialize", self._evaluate),
            self._evaluate(f"{READER}.localItems()"),
            self._state.save_cookies(),
        )
        self._check()
        try:
            url = Url.parse(page.url)
        except GateError:
            raise RenderFailed(f"{self._url} left for an address that is not a web page.") from None
        picture = await self._photograph() if self._screenshot else None
        if self._full_storage:
            await self._state.save_storage()
        else:
            self._state.save_local_storage(url.origin, items)
        return Rendered(url, self._traffic.status, html, picture, self._consent)

    async def _photograph(self) -> bytes:
        await self._evaluate(f"{READER}.rewind()")
        page, device = self._context.page, self._run.scope.device
        width, height = await page.content_size()
        return await page.screenshot((min(width, 2 * device.width), min(height, _TALLEST_PICTURE)))

    async def _evaluate(self, expression: str) -> Any:
        try:
            async with asyncio.timeout(self._deadlines.script):
                return await self._context.page.evaluate(expression)
        except TimeoutError:
            # Chromium holds calls back while a navigation waits for its answer.
            if self._traffic.navigating and self._gate.page.href != self._context.page.url.partition("#")[0]:
                raise _Replaced from None
            raise RenderFailed(f"a script on {self._url} ran without end. Try escalateTo: fetch.") from None
        except ScriptError:
            self._check()
            raise RenderFailed(f"{self._url} could not be read in the browser. Try escalateTo: fetch.") from None
        except CdpError as error:
            if error.document_gone:
                raise _Replaced from None
            raise

    def _check(self) -> None:
        if self._gate.failure:
            raise self._gate.failure
        if self._traffic.error and self._traffic.error[1] not in _EMPTY_ERRORS:
            address, error = self._traffic.error
            raise explained(Url.parse(address), error, self._context.proxy)

    def _break(self, why: str) -> None:
        if not self._broken.done():
            self._broken.set_result(why)

    def _on_lost(self, why: str, page: BrowserPage) -> None:
        if page is self._context.page:
            self._break(why)

    def _on_dialog(self, dialog: Dialog) -> None:
        self._dialogs += 1
        if self._dialogs > _MAX_DIALOGS:
            self._break("opens one dialog after another")
        dialog.skip()

    def _on_popup(self, popup: BrowserPage) -> None:
        self._popups += 1
        if self._popups > _MAX_POPUPS:
            self._break("opens one window after another")
        self._tasks.spawn(popup.close())


async def _ask(frame: Frame, call: str) -> dict[str, Any]:
    """A frame that hangs or goes away does not cost the page."""
    with suppress(CdpError, TimeoutError):
        return dict(await asyncio.wait_for(frame.evaluate(call), 4 * _SLICE_SECONDS))
    return {}
