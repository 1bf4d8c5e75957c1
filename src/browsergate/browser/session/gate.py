"""What becomes of each request of a session: sent, dropped, or held at the wire for a person."""

import asyncio
import re
from collections import deque
from contextlib import suppress

from browsergate.browser.destructive import looks_destructive
from browsergate.browser.interception import PausedRequest
from browsergate.browser.page import BrowserContext, BrowserPage, Frame, NetworkRequest
from browsergate.browser.request import PageRequest, is_anonymous, judge, same_site
from browsergate.browser.session.activity import Activity
from browsergate.browser.session.pending_writes import Abandoned, PendingWrite, PendingWrites
from browsergate.browser.session.write_preview import of_request
from browsergate.browser.session_browser import SessionBrowser
from browsergate.browser.tasks import BackgroundTasks
from browsergate.browser.writes import Nature, RequestContext, classify, is_forbidden
from browsergate.errors import GateError, PolicyDenied
from browsergate.policy.decision import Decision, Refused
from browsergate.policy.urls import Site, Url
from browsergate.runs.files import Files

_SCRIPTED = ("XHR", "Fetch")
_MAY_ACT = ("Document", *_SCRIPTED)
_ARRIVAL_SECONDS = 0.3
_TIME = re.compile(r"(?:_=)?1\d{12}|")
_GIVEN_UP = "the page gave it up"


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
        holds: PendingWrites,
        files: Files,
        tasks: BackgroundTasks,
    ) -> None:
        self._browser, self._context, self._activity = browser, context, activity
        self._holds, self._files, self._tasks = holds, files, tasks
        self._scope = activity.run.scope
        self._tabs: dict[str, bool] = {}
        # The tab whose next document has been asked for.
        self._arriving: tuple[str, Site] | None = None
        self._requests: dict[PendingWrite, PageRequest] = {}
        # The latest requests that were cleared as writes, and those that they were redirected to.
        self._released: deque[str] = deque(maxlen=50)
        # What scripts have fetched without a question. A poll that falls just after a click is not the click's doing.
        self._familiar: deque[int] = deque(maxlen=500)
        # Writes that the page has announced, less those that have come to be judged.
        self._due = 0
        self._judged = asyncio.Event()
        context.on("page", self._on_page)
        context.on("request", self._on_announced)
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
            tab = request.kind == "Document" and await self._is_tab(paused.frame)
            decision = await judge(self._scope, request, self._context)
            nature = await self._nature(paused, request, tab) if decision.allowed else None
        finally:
            if request.method != "GET":
                self._due -= 1
                self._judged.set()
        if nature is None:
            if tab:
                refusal = NavigationDenied(decision, request.url) if request.method == "GET" else Refused(decision)
                activity.fail(refusal, caused=True)
        elif nature == "write":
            await self._write(paused, request, tab, caused or tab)
        elif nature == "telemetry":
            activity.drop(str(request))
        elif nature != "read" and is_forbidden(self._scope.permit, request):
            activity.fail(PolicyDenied(f"{request} is denied by a write rule. Nothing was sent."), caused=caused)
        else:
            await self._send(paused, request, tab)

    async def _nature(self, paused: PausedRequest, request: PageRequest, tab: bool) -> Nature:
        activity, site = self._activity, request.url.site
        if classify(request, RequestContext()) == "read":
            if await self._is_destructive(paused, request):
                return "write"
            if request.kind in _SCRIPTED and (address := _address(request.url)) not in self._familiar:
                self._familiar.append(address)
            return "read"
        own = any(same_site(site, each) for each in self._open_sites())
        loading = paused.frame in activity.untouched
        moment = RequestContext(
            own, loading and own and await self._is_open_web(request.url), loading, activity.acting and not loading
        )
        nature = classify(request, moment)
        if nature == "write" and own and request.method == "POST" and activity.consent_requests:
            activity.consent_requests -= 1
            return "loading"
        if nature == "telemetry" and self._holds.is_allowed(of_request(request, self._scope.redactor, {})):
            return "write"
        return nature

    async def _is_destructive(self, paused: PausedRequest, request: PageRequest) -> bool:
        activity, step = self._activity, self._activity.step
        if not step or activity.person or request.method != "GET":
            return False
        if paused.after in self._released:
            self._released.append(paused.id)
            return False
        if request.kind not in _MAY_ACT or (request.kind != "Document" and paused.frame in activity.untouched):
            return False
        promised = activity.acting and activity.suspect and not paused.after
        if promised and request.kind == "Document":
            return True
        if promised and _leads_to(step.href, request.url) and _address(request.url) not in self._familiar:
            return True
        if not looks_destructive(request.url, anonymous_public=False):
            return False
        return looks_destructive(request.url, anonymous_public=await self._is_open_web(request.url))

    async def _is_open_web(self, url: Url) -> bool:
        proxy = self._browser.proxy
        return is_anonymous(self._scope) and (proxy is None or await proxy.is_public(url.site, url.scheme))

    async def _write(self, paused: PausedRequest, request: PageRequest, tab: bool, caused: bool) -> None:
        activity, proxy = self._activity, self._browser.proxy
        activity.suspect = False
        write = of_request(request, self._scope.redactor, self._files.uploaded)
        with self._holds.holding(write) as hold:
            self._requests[hold] = request
            try:
                if await self._holds.clear(hold) and proxy:
                    await proxy.freshen(request.url.site)
                del self._requests[hold]
                self._released.append(paused.id)
                if not await self._send(paused, request, tab):
                    await activity.run.audit("unsent", request=write.summary, fingerprint=write.fingerprint)
                    raise Abandoned(f"{write.summary} was not sent: {_GIVEN_UP}.")
                activity.note(f"Sent: {request}")
            except GateError as error:
                self._requests.pop(hold, None)
                # Dropped within the hold, so that the page can move again by the time that the call goes on.
                await paused.drop()
                activity.fail(error, caused=caused)

    async def _send(self, paused: PausedRequest, request: PageRequest, tab: bool) -> bool:
        if tab:
            self._arriving = paused.frame, request.url.site
        if self._browser.proxy:
            self._browser.proxy.expect(request.url.site)
        return await paused.send(self._scope.logins.get(request.url.origin))

    async def _is_tab(self, frame: str) -> bool:
        if frame not in self._tabs:
            if len(self._tabs) > 1000:
                self._tabs.clear()
            self._tabs[frame] = (await self._browser.interception.target(frame)).get("type") == "page"
        return self._tabs[frame]

    def _open_sites(self) -> list[Site]:
        sites = [self._arriving[1]] if self._arriving else []
        for page in self._context.pages:
            with suppress(GateError):
                sites.append(Url.parse(page.url).site)
        return sites

    def _on_page(self, page: BrowserPage) -> None:
        page.on("framenavigated", self._on_navigated)
        self._on_navigated(page.main_frame)

    def _on_navigated(self, frame: Frame) -> None:
        if self._arriving and frame.parent is None:
            with suppress(GateError):
                if Url.parse(frame.url).site == self._arriving[1]:
                    self._activity.untouched.add(self._arriving[0])
                    self._arriving = None

    def _on_announced(self, request: NetworkRequest) -> None:
        self._due += request.method != "GET"

    def _on_failed(self, failed: NetworkRequest) -> None:
        if failed.is_navigation:
            # No document comes of a download or an empty answer, and a later `pushState` must not pass for one.
            self._arriving = None
        # A beacon outlives its page, which reports it as failed all the same.
        for hold, request in self._requests.items():
            if request.kind == "Ping" or hold.void or (request.method, request.url.href) != (failed.method, failed.url):
                continue
            if request.body == (failed.body or request.body):
                self._tasks.spawn(self._holds.withdraw(hold, _GIVEN_UP))
                return


def _address(url: Url) -> int:
    """The same whatever time was added to get past caches, as in `?1798865843257` or `?_=1798865843257`."""
    return hash((url.origin, url.path, *(part for part in url.query.split("&") if not _TIME.fullmatch(part))))


def _leads_to(href: str | None, url: Url) -> bool:
    """A control with no address of its own may lead anywhere."""
    if not href or "#" in href or not href.startswith("http"):
        return True
    return href.partition("?")[0] == url.href.partition("?")[0]
