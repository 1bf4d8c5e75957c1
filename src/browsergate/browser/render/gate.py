"""Carries out the decision on each request of a page that is only being read."""

import base64
from collections.abc import Iterable

from browsergate.browser.confinement import judge_destination
from browsergate.browser.page.interception import PausedRequest
from browsergate.browser.render.context import RenderContext
from browsergate.browser.render.script_cache import CACHED_KINDS, CachedFile
from browsergate.egress.http_client import Response
from browsergate.errors import GateError, PolicyDenied, RenderFailed
from browsergate.policy.decision import Refused
from browsergate.policy.domains import same_site
from browsergate.policy.operations import operation_of
from browsergate.policy.request_decision import COOKIE_NOTICE, RequestContext, RequestDecision, decide
from browsergate.policy.requests import PageRequest
from browsergate.policy.urls import Site, Url
from browsergate.runs.request_checks import decide_request, listed, record_write
from browsergate.runs.run import Run

# A failed image would set off the page's fallbacks, and a script that waits for one would never draw.
_PIXEL = base64.b64decode("R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7")
_PIXEL_HEADERS = (("Content-Type", "image/gif"), ("Access-Control-Allow-Origin", "*"))
_VISUAL_KINDS = ("Image", "Font", "Media")
# The body is already unpacked, and the scope already has the cookies.
_UNREPLAYED_HEADERS = frozenset({"content-encoding", "content-length", "transfer-encoding", "set-cookie", "connection"})
_CONSENT_REQUESTS = 3
_MAX_NAVIGATIONS = 25
_MAX_LISTED = 200


class RenderGate:
    def __init__(self, run: Run, context: RenderContext, url: Url, fetched: Response | None, *, images: bool) -> None:
        self.page = url
        # Why the main frame did not get where it was going.
        self.failure: GateError | None = None
        # The requests that were not sent, and without which the page may be wrong.
        self.unsent: dict[str, None] = {}
        self._incidental: dict[str, None] = {}
        self._run, self._scope, self._context = run, run.scope, context
        self._fetched, self._images = fetched, images
        self._consent_requests = 0
        self._navigations = 0

    def consenting(self, under_way: bool) -> None:
        """While our own answer to a cookie notice is under way, the page may tell its site."""
        self._consent_requests = _CONSENT_REQUESTS if under_way else 0

    def allows_socket(self, site: Site) -> bool:
        request = PageRequest("WEBSOCKET", Url.parse(f"{self.page.scheme}://{site.host}:{site.port}/"))
        own = same_site(site, self.page.site)
        context = RequestContext("render", "load", "private" if self._scope.is_anonymous else "signed-in", own)
        if not (sends := decide(self._scope.permit, request, context).sends):
            _add(self.unsent if own else self._incidental, f"WEBSOCKET {site}")
        return sends

    def report(self) -> None:
        """Records what was dropped. The reader of the page says what that means for it."""
        if self._incidental:
            self._run.note(f"Not sent, since reading never writes: {listed(list(self._incidental))}.")
        if dropped := [*self.unsent, *self._incidental]:
            self._run.record("dropped", requests=dropped)

    async def __call__(self, paused: PausedRequest) -> None:
        request = paused.parse()
        if request.kind == "Other" and request.headers.get("accept", "").startswith("image/"):
            # The tab's icon.
            return
        if request.kind in _VISUAL_KINDS and request.method == "GET" and not self._images:
            if request.kind == "Image":
                await paused.answer(200, _PIXEL_HEADERS, _PIXEL)
            return
        main = request.kind == "Document" and paused.frame == self._context.page.id
        destination = await judge_destination(self._scope, request, self._context.context)
        if not destination.allowed:
            if main:
                self.failure = Refused(destination)
        elif not (decision := await self._decide(request)).sends:
            self._drop(request, decision, main=main)
        elif decision.verdict == "read" and (file := self._cached(paused, request)):
            await paused.answer(200, _replayable(file.headers), file.body)
        elif not main or await self._navigating(paused, request):
            await self._send(paused, request, decision)

    def _cached(self, paused: PausedRequest, request: PageRequest) -> CachedFile | None:
        is_own = paused.frame == self._context.page.id and request.method == "GET"
        if is_own and request.kind.lower() in CACHED_KINDS:
            return self._context.caches.lookup(self.page.origin, request.url.href)
        return None

    async def _decide(self, request: PageRequest) -> RequestDecision:
        own = same_site(request.url.site, self.page.site)
        context = RequestContext("render", "load", same_site=own, consenting=self._consent_requests > 0)
        decision = await decide_request(self._run, request, context, self._is_public)
        if decision.rule == COOKIE_NOTICE:
            self._consent_requests -= 1
        return decision

    async def _is_public(self, url: Url) -> bool:
        proxy = self._context.proxy
        return proxy is None or await proxy.is_public(url.site, url.scheme)

    def _drop(self, request: PageRequest, decision: RequestDecision, *, main: bool) -> None:
        _add(self._incidental if decision.is_incidental else self.unsent, str(operation_of(request))[:200])
        if main and request.method == "GET":
            self.failure = PolicyDenied(
                f"the page leads to {request.url}, which may change something. It was not sent."
            )

    async def _send(self, paused: PausedRequest, request: PageRequest, decision: RequestDecision) -> None:
        proxy, url = self._context.proxy, request.url
        if decision.verdict == "allow":
            self._scope.check(url.site)
            facts = {"method": request.effective_method, "url": url.href, "rule": decision.rule, "approval": None}
            await record_write(self._run, str(request), cause="the page, as it was read", **facts)
            self._run.note(f"Sent, as {decision.rule} allows: {request}")
            if proxy:
                proxy.resends.watch(url.site)
        if proxy:
            proxy.expect(url.site)
        await paused.send(self._scope.logins.get(url.origin))

    async def _navigating(self, paused: PausedRequest, request: PageRequest) -> bool:
        """Whether the request has yet to be sent."""
        self._navigations += 1
        if self._navigations > _MAX_NAVIGATIONS:
            self.failure = RenderFailed(f"{self.page} keeps reloading or redirecting. Try escalateTo: fetch.")
            return False
        self.page = request.url
        fetched, self._fetched = self._fetched, None
        if fetched is None or fetched.url.href.partition("#")[0] != request.url.href:
            return True
        return not await paused.answer(fetched.status, _replayable(fetched.headers.items()), fetched.body)


def _replayable(headers: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    return [(name, value) for name, value in headers if name.lower() not in _UNREPLAYED_HEADERS]


def _add(requests: dict[str, None], name: str) -> None:
    if len(requests) < _MAX_LISTED:
        requests[name] = None
