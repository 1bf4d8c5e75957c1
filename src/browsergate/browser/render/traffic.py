"""The requests that a page's content may still be waiting for."""

import asyncio
import re
import time
from collections import Counter
from collections.abc import Hashable
from contextlib import suppress

from multidict import CIMultiDict

from browsergate.browser.page import Frame, NetworkRequest
from browsergate.browser.render.context import RenderContext
from browsergate.browser.render.failed_requests import FailedRequests

_AWAITED = frozenset({"document", "script", "stylesheet", "xhr", "fetch", "image"})
_REDIRECTS = (301, 302, 303, 307, 308)
# A random fraction, or what may be the time in seconds or milliseconds.
_CACHE_BUSTER = re.compile(r"(?<!\d)(?:0\.\d{6,}|(\d{10})(?:\d{3}|\.\d+)?)(?!\d)")
_CLOCK_SECONDS = 120
_POLL_ADDRESS = re.compile(
    r"[/_.-](?:(?:long.?)?poll(?:ing)?|heart.?beat|keep.?alive|ping|comet|socket\.io)(?:\.\w+|/)?(?:\?|$)",
    re.IGNORECASE,
)
# A request that stays open may be a long poll, so a page that looks finished does not wait long for it.
_OPEN_REQUEST_SECONDS, _UNFINISHED_SECONDS = 5.0, 20.0
# One that calls itself a poll gets twice as long as the page's slowest answer took, or this if there was none.
_POLL_SECONDS = 1.0
# A frame that loads lazily asks for nothing.
_NEW_FRAME_SECONDS = 0.3


class Traffic:
    def __init__(self, context: RenderContext, *, fonts: bool) -> None:
        # Of the main frame's last response.
        self.status = 0
        self.headers: CIMultiDict[str] = CIMultiDict()
        # How many documents the main frame has been given.
        self.documents = 0
        # Of the main frame's last navigation, if the network failed it.
        self.error: tuple[str, str] | None = None
        # Grows with each start and end of a request that matters.
        self.events = 0
        self.last_event = 0.0
        self.failures = FailedRequests()
        self.met_unknown_authority = False
        self._page = context.page
        self._kinds = _AWAITED | {"font"} if fonts else _AWAITED
        self._open: dict[NetworkRequest, float] = {}
        # Frames that have yet to ask for their document, and when that stops being waited for.
        self._new_frames: dict[Frame | None, float] = {}
        self._polls: set[NetworkRequest] = set()
        self._slowest = 0.0
        self._answers: Counter[Hashable] = Counter()
        self._navigation: NetworkRequest | None = None
        self._changed = asyncio.Event()
        context.on("frameattached", self._on_new_frame)
        context.on("framenavigated", self._on_frame_started)
        context.on("request", self._on_request)
        context.on("response", self._on_response)
        context.on("requestfinished", self._on_end)
        context.on("requestfailed", self._on_end)

    @property
    def navigating(self) -> bool:
        return self._navigation is not None

    @property
    def awaiting_document(self) -> bool:
        return self._navigation is not None and not self._navigation.status

    @property
    def unanswered(self) -> list[str]:
        return [request.url for request in self._open]

    def is_busy(self, *, unfinished: bool) -> bool:
        return self._wait_left(unfinished) > 0 or self.navigating or (unfinished and bool(self._polls))

    async def quiet(self, seconds: float, *, unfinished: bool = False) -> None:
        end = time.monotonic() + seconds
        while self.is_busy(unfinished=unfinished) and (left := end - time.monotonic()) > 0:
            self._changed.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), min(left, self._wait_left(unfinished) or left))

    async def next_document(self, documents: int, seconds: float) -> bool:
        """Waits for the main frame to get more than this many, and returns whether it did in time."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while self.documents == documents:
                    self._changed.clear()
                    await self._changed.wait()
                return seconds > 0
        return False

    def forget(self, addresses: list[str]) -> None:
        for request in [each for each in self._open if each.url in addresses]:
            del self._open[request]

    def _wait_left(self, unfinished: bool) -> float:
        """For how much longer an open request is waited for."""
        usual, poll = (
            (_UNFINISHED_SECONDS,) * 2 if unfinished else (_OPEN_REQUEST_SECONDS, 2 * self._slowest or _POLL_SECONDS)
        )
        ends = (started + (poll if _POLL_ADDRESS.search(each.url) else usual) for each, started in self._open.items())
        return max(0, max([*ends, *self._new_frames.values()], default=0) - time.monotonic())

    def _on_new_frame(self, frame: Frame) -> None:
        self._new_frames[frame] = time.monotonic() + _NEW_FRAME_SECONDS

    def _on_frame_started(self, frame: Frame | None) -> None:
        if self._new_frames.pop(frame, None):
            self._changed.set()

    def _on_request(self, request: NetworkRequest) -> None:
        self._on_frame_started(request.frame)
        if request.resource_type not in self._kinds or (request.frame and request.frame.page is not self._page):
            return
        if request.is_navigation and request.frame is self._page.main_frame:
            self._navigation, self.error = request, None
        # Two parts of a page may well want the same thing. After two answers it is a poll.
        elif request.resource_type in ("xhr", "fetch") and self._answers[_question(request)] >= 2:
            self._polls.add(request)
            return
        self._open[request] = self.last_event = time.monotonic()
        self.events += 1

    def _on_response(self, request: NetworkRequest) -> None:
        if request is self._navigation and request.status not in (204, 205):
            self.status, self.headers = request.status, CIMultiDict(request.response_headers)
            self.documents += request.status not in _REDIRECTS
            self._changed.set()
            # What the last document left open is never reported as ended.
            self._open = {request: time.monotonic()}
            self._polls.clear()
            self._answers.clear()
            self.failures = FailedRequests()
        elif request.media_type == "text/event-stream":
            self._on_end(request)

    def _on_end(self, request: NetworkRequest) -> None:
        if request is self._navigation:
            self._navigation = None
            if request.failure and request.failure != "net::ERR_ABORTED":
                self.error = request.url, request.failure
        self.met_unknown_authority |= request.failure == "net::ERR_CERT_AUTHORITY_INVALID"
        if request in self._polls:
            self._polls.remove(request)
            self.failures.record(request)
        if started := self._open.pop(request, None):
            self.events, self.last_event = self.events + 1, time.monotonic()
            self.failures.record(request)
            if request.resource_type in ("xhr", "fetch"):
                self._answers[_question(request)] += 1
                self._slowest = max(self._slowest, time.monotonic() - started)
        self._changed.set()


def _question(request: NetworkRequest) -> Hashable:
    """What two requests share if they ask for the same thing."""
    return _CACHE_BUSTER.sub(_unless_identifier, request.url), request.body, request.headers.get("range")


def _unless_identifier(number: re.Match[str]) -> str:
    """Keeps a number that is not the present time, since long ones also name products and posts."""
    return number[0] if number[1] and abs(int(number[1]) - time.time()) > _CLOCK_SECONDS else ""
