"""Waits until a page has finished: its requests are watched from here, and its timers and drawing from inside."""

import asyncio
import json
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from browsergate.browser.page import BrowserPage, CdpError, Frame, Json, ScriptError
from browsergate.browser.render.context import READER
from browsergate.browser.render.job import RenderJob
from browsergate.browser.render.traffic import Traffic
from browsergate.errors import RenderFailed

# The page answers at least this often, so that failures and deadlines are noticed.
SLICE_SECONDS = 0.5
_MAX_FRAMES = 12


class DocumentReplaced(Exception):
    """A navigation replaced the document during a call into it."""


@dataclass
class PageState:
    """What the frames of a page reported when they were last asked."""

    busy: bool
    # It is empty or shows a placeholder.
    unfinished: bool
    has_scripts: bool = False
    # It has opened a worker, a WebSocket or an event stream.
    listening: bool = False
    # The frame that shows a cookie notice.
    asking: Frame | None = None
    scrollable: list[Frame] = field(default_factory=list)
    # Its HTML and local storage, if it had nothing left to do and no frames to put in.
    content: Json | None = None


class PageWaiter:
    def __init__(
        self,
        page: BrowserPage,
        job: RenderJob,
        traffic: Traffic,
        check: Callable[[], None],
        note: Callable[[str], None],
    ) -> None:
        """`check` raises if the render has failed meanwhile, and `note` adds a caveat to the reply."""
        self._page, self._job, self._traffic, self._check, self._note = page, job, traffic, check, note

    async def until_done(self, *, patient: bool = True, until_notice: bool = False, take: bool = False) -> PageState:
        """A patient wait outlasts placeholders and looks for a cookie notice. `take` asks for the content too."""
        traffic, started = self._traffic, time.monotonic()
        unfinished, has_drawn, events = False, False, None
        while True:
            await traffic.quiet(SLICE_SECONDS, unfinished=unfinished)
            self._check()
            if traffic.navigating and not traffic.status:
                continue
            # A page with a request out may answer at once, unless that request is one that is not waited for.
            defer, events = events != traffic.events and not self._is_late(started, unfinished), traffic.events
            try:
                state = await self._ask_frames({"patient": patient, "take": take, "deferToRequests": defer})
            except DocumentReplaced:
                started = time.monotonic()
                continue
            self._check()
            if state is None:
                continue
            if unfinished and not state.unfinished and not has_drawn:
                # Its time as a page that looks finished begins now.
                started, has_drawn = time.monotonic(), True
            unfinished = state.unfinished and patient
            if until_notice and state.asking:
                return state
            if not (state.busy or traffic.events != events or traffic.is_busy(unfinished=unfinished)):
                break
            if self._is_late(started, unfinished):
                doing = "looked as if it was loading" if unfinished else "changed or sent requests"
                if patient:
                    self._note(f"The page still {doing} when it was read.")
                with suppress(DocumentReplaced):
                    await self.call("ignoreTimers()")
                break
        if traffic.unanswered:
            self._note(f"The page was read without an answer from {traffic.unanswered[0].partition('?')[0][:200]}.")
        return state

    async def call(self, method: str, frame: Frame | None = None) -> Any:
        """Calls a method of reader.js. A child frame that hangs or goes away gives None, and does not fail the page."""
        if frame is None or frame.parent is None:
            return await self.evaluate(f"{READER}.{method}")
        with suppress(CdpError, TimeoutError):
            return await asyncio.wait_for(frame.evaluate(f"{READER}.{method}"), 4 * SLICE_SECONDS)
        return None

    async def evaluate(self, expression: str) -> Any:
        """Evaluates in the main frame, within the deadline for scripts."""
        url = self._job.url
        try:
            async with asyncio.timeout(self._job.deadlines.script):
                return await self._page.evaluate(expression)
        except TimeoutError:
            # Chromium holds calls back while a navigation waits for its answer.
            if self._traffic.awaiting_document:
                raise DocumentReplaced from None
            raise RenderFailed(f"a script on {url} ran without end. Try escalateTo: fetch.") from None
        except ScriptError:
            self._check()
            raise RenderFailed(f"{url} could not be read in the browser. Try escalateTo: fetch.") from None
        except CdpError as error:
            if error.document_gone:
                raise DocumentReplaced from None
            raise

    def _is_late(self, started: float, unfinished: bool) -> bool:
        """A page that is still loading gets up to twice its time, for as long as its requests make progress."""
        now, deadlines = time.monotonic(), self._job.deadlines
        if not unfinished:
            return now > started + deadlines.busy
        return now > min(max(started, self._traffic.last_event), started + deadlines.unfinished) + deadlines.unfinished

    async def _ask_frames(self, options: dict[str, bool]) -> PageState | None:
        """None if the page only said that it has a request out."""
        if (main := await self.call(f"untilIdle({json.dumps(options)})")) is None:
            return None
        self._traffic.forget(main["sharedScripts"])
        state = PageState(main["busy"], main["unfinished"], main["hasScripts"], main["listening"])
        children = [each for each in self._page.frames[1:] if each.url.startswith(("http", "about:srcdoc"))]
        children = children[:_MAX_FRAMES]
        call = f"untilIdle({json.dumps({'patient': options['patient']})})"
        reports = await asyncio.gather(*(self.call(call, frame) for frame in children))
        for frame, report in zip([self._page.main_frame, *children], [main, *reports], strict=True):
            if report:
                state.busy |= report["busy"]
                state.asking = state.asking or (frame if report["asks"] else None)
                state.scrollable += [frame] if report["scrollable"] else []
        state.content = main.get("content")
        return state
