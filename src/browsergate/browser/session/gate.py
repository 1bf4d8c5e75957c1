"""Carries out the decision on each request of a session: sends it, drops it, or holds it at the wire."""

import asyncio
import json
import re
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from cachetools import LRUCache

from browsergate.browser.confinement import judge_destination
from browsergate.browser.page import BrowserContext, BrowserPage, CdpError, Frame, NetworkRequest
from browsergate.browser.page.interception import PausedRequest
from browsergate.browser.session.activity import Activity
from browsergate.browser.session.pending_writes import PendingWrite, PendingWrites, WriteAbandoned
from browsergate.browser.session.quiet_holds import QuietHold, QuietHolds
from browsergate.browser.session.write_preview import WritePreview, preview_request
from browsergate.browser.session_browser import SessionBrowser
from browsergate.browser.tasks import BackgroundTasks
from browsergate.egress.resend_guard import WriteInFlight
from browsergate.errors import GateError
from browsergate.policy.decision import Decision, Refused
from browsergate.policy.domains import same_site
from browsergate.policy.housekeeping import is_state_upload
from browsergate.policy.operations import operation_of
from browsergate.policy.request_decision import COOKIE_NOTICE, RequestContext, RequestDecision
from browsergate.policy.requests import PageRequest
from browsergate.policy.urls import Site, Url
from browsergate.runs.files import Files
from browsergate.runs.request_checks import decide_request

_ARRIVAL_SECONDS = 0.3
_RESEND_SECONDS = 30
# A time that is added to get past caches, or to stamp a heartbeat.
_TIMESTAMP = re.compile(rb"(?<!\d)1\d{9}(?:\d{3})?(?!\d)")
_GIVEN_UP = "the page gave it up"
_FOLLOWS_WRITE = RequestDecision("read", "cleared", "it follows from a write that has been cleared and recorded")
_APPROVED_UPLOAD = RequestDecision("allow", "the approval of its upload", "it carries a file that a person approved")


class NavigationDenied(Refused):
    """A tab was on its way to a site that it may not open."""

    def __init__(self, decision: Decision, url: Url) -> None:
        super().__init__(decision)
        self.url = url


class SessionGate:
    def __init__(
        self,
        browser: SessionBrowser,
        context: BrowserContext,
        activity: Activity,
        writes: PendingWrites,
        quiet: QuietHolds,
        files: Files,
        tasks: BackgroundTasks,
    ) -> None:
        # Tells the driver that a request is held quietly, or no longer is, so that no action waits for it.
        self.set_held: Callable[[str, bool], None] = lambda _id, _held: None
        self._browser, self._context, self._activity = browser, context, activity
        self._writes, self._quiet, self._files, self._tasks = writes, quiet, files, tasks
        self._scope = activity.run.scope
        self._is_tab: LRUCache[str, bool] = LRUCache(1000)
        # The tab whose next document has been asked for.
        self._arriving: tuple[str, Site] | None = None
        # By the id under which the browser reports the request.
        self._waiting: dict[str, PendingWrite] = {}
        self._in_flight: LRUCache[str, WriteInFlight] = LRUCache(200)
        # The latest requests that were cleared as writes, and those that they were redirected to.
        self._released: deque[str] = deque(maxlen=50)
        # What scripts have sent unprompted. A poll that falls just after a click is not the click's doing.
        self._routine: LRUCache[int, bool] = LRUCache(500)
        # Approved writes that the page has been told to send again.
        self._resending: set[int] = set()
        # Writes that the page has announced, less those that have come to be judged.
        self._due = 0
        self._judged = asyncio.Event()
        context.on("page", self._on_page)
        context.on("request", self._on_announced)
        context.on("response", self._on_answered)
        context.on("requestfailed", self._on_failed)

    async def caught_up(self) -> None:
        """Nothing waits for a beacon, so an action can end before its beacon has got here."""
        with suppress(TimeoutError):
            async with asyncio.timeout(_ARRIVAL_SECONDS):
                while self._due > 0:
                    self._judged.clear()
                    await self._judged.wait()
        self._due = 0

    async def __call__(self, paused: PausedRequest) -> None:
        request, activity = paused.parse(), self._activity
        caused = activity.acting and paused.frame not in activity.untouched
        try:
            tab = request.kind == "Document" and await self._frame_is_tab(paused.frame)
            destination = await judge_destination(self._scope, request, self._context)
            if not destination.allowed:
                if tab:
                    denied = (
                        NavigationDenied(destination, request.url) if request.method == "GET" else Refused(destination)
                    )
                    activity.fail(denied, caused=True)
                return
            context = self._circumstances(paused, request)
            decision = await self._decide(paused, request, context)
            alone = decision.verdict == "hold" and await self._decide(
                paused, request, replace(context, only_write=True)
            )
        finally:
            if request.method != "GET":
                self._due -= 1
                self._judged.set()
        if request.is_scripted and (decision.verdict == "read" or context.trigger != "action"):
            self._routine[_identity(request)] = True
        if decision.verdict == "read":
            await self._send(paused, request, tab)
        elif decision.verdict == "drop":
            activity.drop(str(request))
        elif decision.verdict == "hold" and not activity.person:
            await self._hold_quietly(paused, request, decision, asked_if_alone=bool(alone and alone.verdict == "ask"))
        else:
            await self._clear_and_send(paused, self._writes.add(self._preview(request)), decision, tab, caused or tab)

    def _circumstances(self, paused: PausedRequest, request: PageRequest) -> RequestContext:
        activity, interaction = self._activity, self._activity.interaction
        trigger = activity.trigger(paused.frame)
        control = interaction.control if interaction and trigger == "action" else None
        if request.method == "GET":
            # A control accounts for one GET, and only while the call that pressed it lasts.
            if not (interaction and activity.acting and not interaction.writes and not paused.after):
                control = None
            if control is None and not self._writes.allowed:
                return RequestContext(trigger=trigger, blocks_page=paused.blocks_page)
        return RequestContext(
            trigger=trigger,
            same_site=any(same_site(request.url.site, each) for each in self._open_sites()),
            control=control,
            carries_typed=activity.edits.carried_by(request),
            routine=_identity(request) in self._routine,
            only_write=bool(interaction and not interaction.writes and not activity.is_interacting),
            blocks_page=paused.blocks_page,
            consenting=activity.consent_requests > 0,
            earlier="allowed" if self._writes.allowed and str(operation_of(request)) in self._writes.allowed else None,
        )

    async def _decide(self, paused: PausedRequest, request: PageRequest, context: RequestContext) -> RequestDecision:
        activity, interaction = self._activity, self._activity.interaction
        if request.method == "GET" and paused.after in self._released:
            self._released.append(paused.id)
            return _FOLLOWS_WRITE
        if self._resending and _identity(request) in self._resending:
            self._resending.remove(_identity(request))
            return _FOLLOWS_WRITE
        decision = await decide_request(activity.run, request, context, self._is_public)
        if decision.verdict == "hold" and paused.frame in activity.popups and interaction and not interaction.writes:
            # A window that a control opens is how some pages carry the control out.
            decision = await decide_request(activity.run, request, replace(context, trigger="action"), self._is_public)
        if decision.rule == COOKIE_NOTICE:
            activity.consent_requests -= 1
        if decision.verdict in ("ask", "hold") and self._is_approved_upload(request, context):
            return _APPROVED_UPLOAD
        return decision

    def _is_approved_upload(self, request: PageRequest, context: RequestContext) -> bool:
        """A form that is submitted with the file and with other edits is more than the upload."""
        activity, interaction = self._activity, self._activity.interaction
        if interaction is None or interaction.is_destructive or context.carries_typed:
            return False
        alone = interaction.step.action.action == "upload" or not activity.edits.any_made
        return alone and activity.uploads.take(request)

    async def _is_public(self, url: Url) -> bool:
        proxy = self._browser.proxy
        return proxy is None or await proxy.is_public(url.site, url.scheme)

    def _preview(self, request: PageRequest) -> WritePreview:
        return preview_request(request, self._scope.redactor, self._files.uploaded, self._activity.edits)

    async def _hold_quietly(
        self, paused: PausedRequest, request: PageRequest, decision: RequestDecision, *, asked_if_alone: bool
    ) -> None:
        interaction = self._activity.interaction if asked_if_alone else None
        hold = QuietHold(self._preview(request), decision.is_incidental, paused.frame, paused.network_id, interaction)
        # Some pages go no further until their layout is saved, and it can be sent later without them.
        if not asked_if_alone and is_state_upload(request) and self._tab_of(paused, request):
            await paused.answer(204, (), b"")
            hold.network_id = None
        else:
            self.set_held(paused.network_id or "", True)
        if write := await self._quiet.wait(hold):
            self.set_held(paused.network_id or "", False)
            await self._clear_and_send(paused, write, decision, tab=False, caused=True)

    async def _clear_and_send(
        self, paused: PausedRequest, write: PendingWrite, decision: RequestDecision, tab: bool, caused: bool
    ) -> None:
        activity, preview, proxy = self._activity, write.preview, self._browser.proxy
        request, id = preview.request, paused.network_id or paused.id
        if activity.interaction and not decision.is_incidental:
            activity.interaction.writes += 1
        with self._writes.holding(write):
            self._waiting[id] = write
            try:
                await self._writes.clear(write, decision)
                del self._waiting[id]
                self._released.append(paused.id)
                if proxy:
                    self._in_flight[id] = proxy.resends.watch(request.url.site)
                if not await (self._resend(paused, request) if paused.settled else self._send(paused, request, tab)):
                    await activity.run.audit("unsent", request=preview.summary, fingerprint=preview.fingerprint)
                    raise WriteAbandoned(f"{preview.summary} was not sent: {_GIVEN_UP}.")
                activity.note_sent(request, incidental=decision.is_incidental)
            except GateError as error:
                self._waiting.pop(id, None)
                # Dropped within the hold, so that the page can move again by the time that the call goes on.
                if not paused.settled:
                    await paused.drop()
                activity.fail(error, caused=caused)

    async def _send(self, paused: PausedRequest, request: PageRequest, tab: bool) -> bool:
        if tab:
            self._arriving = paused.frame, request.url.site
        if self._browser.proxy:
            self._browser.proxy.expect(request.url.site)
        return await paused.send(self._scope.logins.get(request.url.origin))

    async def _resend(self, paused: PausedRequest, request: PageRequest) -> bool:
        """Has the page make a request again that was answered here in place of the site."""
        options = {"method": request.method, "headers": dict(request.headers), "body": request.body.decode()}
        if tab := self._tab_of(paused, request):
            self._resending.add(_identity(request))
            with suppress(CdpError, TimeoutError):
                async with asyncio.timeout(_RESEND_SECONDS):
                    sent = f"fetch({json.dumps(request.url.href)}, {json.dumps(options)}).then(() => true, () => false)"
                    return bool(await tab.evaluate(sent))
        return False

    def _tab_of(self, paused: PausedRequest, request: PageRequest) -> BrowserPage | None:
        """The tab that sent a request, if it is on the request's own origin."""
        own = (page for page in self._context.pages if page.url.startswith(f"{request.url.origin}/"))
        return next((page for page in own if page.id == paused.frame), None)

    async def _frame_is_tab(self, frame: str) -> bool:
        if frame not in self._is_tab:
            self._is_tab[frame] = (await self._browser.interception.target(frame)).get("type") == "page"
        return self._is_tab[frame]

    def _open_sites(self) -> list[Site]:
        sites = [self._arriving[1]] if self._arriving else []
        for page in self._context.pages:
            with suppress(GateError):
                sites.append(Url.parse(page.url).site)
        return sites

    def _on_page(self, page: BrowserPage) -> None:
        interaction = self._activity.interaction
        if interaction and interaction.step.action.action != "tabs":
            self._activity.popups.add(page.id)
        page.on("framenavigated", self._on_navigated)
        self._on_navigated(page.main_frame)

    def _on_navigated(self, frame: Frame) -> None:
        if self._arriving and frame.parent is None:
            with suppress(GateError):
                if Url.parse(frame.url).site == self._arriving[1]:
                    tab, self._arriving = self._arriving[0], None
                    self._activity.note_new_document(tab)
                    self._quiet.drop(lambda hold: hold.frame == tab or len(self._context.pages) == 1)

    def _on_announced(self, request: NetworkRequest) -> None:
        self._due += request.method != "GET"

    def _on_answered(self, request: NetworkRequest) -> None:
        if sent := self._in_flight.pop(request.id, None):
            sent.ended.set()

    def _on_failed(self, failed: NetworkRequest) -> None:
        if failed.is_navigation:
            # No document comes of a download or an empty answer, and a later `pushState` must not pass for one.
            self._arriving = None
        self._on_answered(failed)
        self._quiet.drop(lambda hold: hold.network_id == failed.id)
        # A beacon outlives its page, which reports it as failed all the same.
        if (write := self._waiting.get(failed.id)) and write.preview.request.kind != "Ping" and not write.withdrawn:
            self._tasks.spawn(self._writes.withdraw(write, _GIVEN_UP))


def _identity(request: PageRequest) -> int:
    return hash((request.method, _TIMESTAMP.sub(b"", request.url.href.encode() + request.body).rstrip(b"?")))
