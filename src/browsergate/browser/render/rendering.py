"""One render: load the page, answer its cookie notice, scroll through it, and take it when it has finished."""

import asyncio
import json
import time
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from browsergate.browser import consent, dom
from browsergate.browser.consent import Consent
from browsergate.browser.navigation_errors import navigation_error
from browsergate.browser.page import BrowserPage, Dialog, Frame, Json
from browsergate.browser.page.interception import PausedRequest
from browsergate.browser.render.context import READER, RenderContext
from browsergate.browser.render.gate import RenderGate
from browsergate.browser.render.job import Rendered, RenderJob
from browsergate.browser.render.traffic import Traffic
from browsergate.browser.render.waiting import SLICE_SECONDS, DocumentReplaced, PageState, PageWaiter
from browsergate.browser.scripts import script
from browsergate.browser.storage_sync import StorageSync
from browsergate.browser.tasks import BackgroundTasks
from browsergate.egress.challenges import challenge_of
from browsergate.errors import GateError, RenderFailed
from browsergate.policy.urls import Url
from browsergate.runs.request_checks import listed
from browsergate.runs.run import Run

_MAX_POPUPS = 10
_MAX_DIALOGS = 100
_MAX_NOTICES = 2
_CHALLENGE_STATUSES = (202, 403, 429, 503)
_MAX_SCREENSHOT_HEIGHT = 8000
# Chromium's errors for an error status that came with no body.
_EMPTY_ERRORS = ("net::ERR_HTTP_RESPONSE_CODE_FAILURE", "net::ERR_INVALID_AUTH_CREDENTIALS")


class Rendering:
    def __init__(self, run: Run, context: RenderContext, job: RenderJob) -> None:
        self._run, self._context, self._job, self._page = run, context, job, context.page
        self._gate = RenderGate(run, context, job.url, job.fetched, images=job.screenshot)
        self._traffic = Traffic(context, fonts=job.screenshot)
        self._waiter = PageWaiter(context.page, job, self._traffic, self._check, self._note)
        self._storage = StorageSync(context.context, run.scope)
        self._tasks = BackgroundTasks()
        # Its result is the error that ends the render from outside its own task.
        self._aborted: asyncio.Future[Exception] = asyncio.get_running_loop().create_future()
        self._notes: dict[str, None] = {}
        self._popups = self._dialogs = self._navigations = 0
        self._consent: Consent | None = None
        self._notices_left = _MAX_NOTICES
        self._challenge_ends = time.monotonic() + job.deadlines.challenge
        # Moving all of the storage takes a tab of its own, which costs more than many a render.
        self._full_storage = run.scope.signed_in or any(origin.get("indexedDB") for origin in run.scope.storage)

    async def result(self) -> Rendered:
        work, seconds = self._tasks.spawn(self._render()), self._job.deadlines.whole
        try:
            either: list[asyncio.Future[Any]] = [work, self._aborted]
            await asyncio.wait(either, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
            if self._aborted.done():
                raise self._aborted.result()
            if not work.done():
                raise RenderFailed(f"{self._job.url} did not load in {seconds:g} s. Try again later.")
            return replace(
                work.result(),
                unsent=tuple(self._gate.unsent),
                notes=tuple(self._notes),
                met_unknown_authority=self._traffic.met_unknown_authority,
            )
        finally:
            await self._tasks.cancel()
            self._gate.report()

    async def _render(self) -> Rendered:
        await self._prepare()
        if error := await self._page.navigate(self._job.url.href):
            if error not in _EMPTY_ERRORS:
                raise self._gate.failure or navigation_error(self._gate.page, error, self._context.proxy)
            await self._traffic.quiet(SLICE_SECONDS)
            status = self._traffic.status or (401 if "AUTH" in error else 500)
            return Rendered(self._gate.page, status, self._traffic.headers, "")
        while True:
            with suppress(DocumentReplaced):
                return await self._take(await self._finish())

    async def _prepare(self) -> None:
        context, scope = self._context, self._run.scope
        await context.caches.begin_render(context.user, self._job.url.origin)
        if self._full_storage:
            await self._storage.seed_storage()
        elif scope.storage:
            await context.add_init_script(f"({script('local_storage')})({json.dumps(scope.storage)})")
        await self._storage.seed_cookies()
        context.on("crash", partial(self._on_lost, "crashed its tab, most likely by using too much memory"))
        context.on("close", partial(self._on_lost, "was closed, or the browser ended, before it was read"))
        context.on("dialog", self._on_dialog)
        context.on("page", self._on_popup)
        if context.proxy:
            context.proxy.bind(scope, socket_rule=self._gate.allows_socket)
        context.gate = self._on_request

    async def _finish(self) -> Json | None:
        """Returns the page's content if the page has already handed it over."""
        while True:
            documents = self._traffic.documents
            state = await self._waiter.until_done(until_notice=self._notices_left > 0, take=True)
            left = self._challenge_ends - time.monotonic()
            if not (self._may_solve_itself(state) and await self._traffic.next_document(documents, left)):
                break
        while self._notices_left and state.asking:
            state = await self._answer_notice(state.asking)
        if not state.scrollable:
            return state.content
        end = time.monotonic() + self._job.deadlines.scrolling
        for frame in state.scrollable:
            await self._scroll(frame, end)
        return None

    def _may_solve_itself(self, state: PageState) -> bool:
        """Whether this is a bot challenge whose script may yet load the real page."""
        if wall := challenge_of(self._traffic.status, self._traffic.headers):
            return state.has_scripts and wall.kind != "captcha"
        # A proof of work may come with status 200, and runs in a worker.
        suspected = self._traffic.status in _CHALLENGE_STATUSES or (state.listening and self._traffic.documents == 1)
        return state.has_scripts and self._job.challenge and suspected

    async def _answer_notice(self, frame: Frame) -> PageState:
        self._notices_left -= 1
        self._gate.consenting(True)
        given = await consent.answer(frame, accept=self._job.accept_cookies)
        state = await self._waiter.until_done(take=True)
        self._gate.consenting(False)
        self._consent = "unanswered" if state.asking else given
        if given == "unanswered":
            self._notices_left = 0
        return state

    async def _scroll(self, frame: Frame, end: float) -> None:
        while (progress := await self._waiter.call("scroll()", frame)) == "moved" and time.monotonic() < end:
            await self._waiter.until_done(patient=False)
        if progress in ("moved", "cut"):
            self._note("The page goes on as it is scrolled; only its first part was read.")
        if progress != "still":
            await self._waiter.until_done(patient=False)
        self._note_short_tables(await self._waiter.call("shortTables()", frame) or [])

    async def _take(self, content: Json | None) -> Rendered:
        if content is None:
            document = await dom.serialize(self._page, f"{READER}.serialize", self._waiter.evaluate)
            html = document.html
            if document.note:
                self._note(document.note)
            content = {"html": html, "localStorage": await self._waiter.call("localItems()")}
        await self._storage.save_cookies()
        self._check()
        try:
            url = Url.parse(self._page.url)
        except GateError:
            raise RenderFailed(f"{self._job.url} left for an address that is not a web page.") from None
        if failed := self._traffic.failures.described(url.site):
            self._note(f"The page may be incomplete, since a request of its own failed: {listed(failed)}.")
        screenshot = await self._screenshot() if self._job.screenshot else None
        if self._full_storage:
            await self._storage.save_storage()
        else:
            self._storage.save_local_storage(url.origin, content["localStorage"])
        return Rendered(url, self._traffic.status, self._traffic.headers, content["html"], screenshot, self._consent)

    def _note(self, text: str) -> None:
        self._notes[text] = None

    def _note_short_tables(self, tables: list[Json]) -> None:
        for table in tables[:5]:
            read, stated = (int(table[key]) for key in ("read", "stated"))
            unit = "rows" if table["unit"] == "rows" else "columns"
            self._note(f"A table says that it has {stated:,} {unit}; {read:,} were read.")

    async def _screenshot(self) -> bytes:
        await self._waiter.call("rewind()")
        width, height = await self._page.content_size()
        size = min(width, 2 * self._run.scope.device.width), min(height, _MAX_SCREENSHOT_HEIGHT)
        if size != (width, height):
            self._note(f"The screenshot shows {size[0]:.0f}x{size[1]:.0f} pixels of {width:.0f}x{height:.0f}.")
        return await self._page.screenshot(size)

    def _check(self) -> None:
        if self._gate.failure:
            raise self._gate.failure
        if self._traffic.error and self._traffic.error[1] not in _EMPTY_ERRORS:
            address, error = self._traffic.error
            raise navigation_error(Url.parse(address), error, self._context.proxy)

    async def _on_request(self, paused: PausedRequest) -> None:
        hook = self._job.before_navigation
        if hook and paused.frame == self._page.id and (request := paused.parse()).kind == "Document":
            self._navigations += 1
            try:
                if self._navigations > 1:
                    await hook(request.url)
            except Exception as error:
                self._abort(error)
                return
        await self._gate(paused)

    def _abort(self, error: Exception) -> None:
        if not self._aborted.done():
            self._aborted.set_result(error)

    def _fail(self, why: str) -> None:
        self._abort(RenderFailed(f"{self._job.url} {why}. Try escalateTo: fetch."))

    def _on_lost(self, why: str, page: BrowserPage) -> None:
        if page is self._page:
            self._fail(why)

    def _on_dialog(self, dialog: Dialog) -> None:
        self._dialogs += 1
        if self._dialogs > _MAX_DIALOGS:
            self._fail("opens one dialog after another")
        dialog.skip()

    def _on_popup(self, popup: BrowserPage) -> None:
        self._popups += 1
        if self._popups > _MAX_POPUPS:
            self._fail("opens one window after another")
        self._tasks.spawn(popup.close())
