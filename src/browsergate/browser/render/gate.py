"""What becomes of each request of a page that is only being read."""

import base64

from browsergate.browser.interception import PausedRequest
from browsergate.browser.render.context import RenderContext
from browsergate.browser.request import PageRequest, is_anonymous, judge, same_site
from browsergate.browser.writes import RequestContext, classify, effective_method, is_forbidden
from browsergate.egress.http_client import Response
from browsergate.errors import GateError, RenderFailed
from browsergate.policy.decision import Refused
from browsergate.policy.urls import Site, Url
from browsergate.scope.scope import Scope

# A failed image would set off the page's fallbacks, and a script that waits for one would never draw.
_PIXEL = base64.b64decode("R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7")
_PIXEL_HEADERS = (("Content-Type", "image/gif"), ("Access-Control-Allow-Origin", "*"))
_ONLY_SEEN = ("Image", "Font", "Media")
# The body is already unpacked, and the scope already has the cookies.
_SPENT_HEADERS = frozenset({"content-encoding", "content-length", "transfer-encoding", "set-cookie", "connection"})
_CONSENT_REQUESTS = 3
_MAX_NAVIGATIONS = 25
_MAX_LISTED = 20


class RenderGate:
    def __init__(
        self, scope: Scope, booth: RenderContext, url: Url, fetched: Response | None, *, pictures: bool
    ) -> None:
        self.page = url
        # Why the main frame did not get where it was going.
        self.failure: GateError | None = None
        self.dropped: dict[str, None] = {}
        self._scope, self._booth, self._fetched, self._pictures = scope, booth, fetched, pictures
        self._consent_requests = 0
        self._navigations = 0

    def consenting(self, under_way: bool) -> None:
        """While our own answer to a cookie notice is under way, the page may tell its site."""
        self._consent_requests = _CONSENT_REQUESTS if under_way else 0

    def allows_socket(self, site: Site) -> bool:
        """An anonymous page may draw itself over a WebSocket to its own site."""
        scope = self._scope
        own = is_anonymous(scope) and same_site(site, self.page.site)
        address = Url.parse(f"{self.page.scheme}://{site.host}:{site.port}/")
        if own and not is_forbidden(scope.permit, PageRequest("WEBSOCKET", address)):
            return True
        self._list(f"WEBSOCKET {site}")
        return False

    async def __call__(self, paused: PausedRequest) -> None:
        request = paused.parse()
        if request.kind == "Other" and request.headers.get("accept", "").startswith("image/"):
            # The tab's icon.
            return
        if request.kind in _ONLY_SEEN and request.method == "GET" and not self._pictures:
            if request.kind == "Image":
                await paused.answer(200, _PIXEL_HEADERS, _PIXEL)
            return
        main = request.kind == "Document" and paused.frame == self._booth.main_frame
        decision = await judge(self._scope, request, self._booth.context)
        if not decision.allowed:
            if main:
                self.failure = Refused(decision)
        elif not await self._only_reads(request):
            self._list(str(request))
        elif not main or await self._navigating(paused, request):
            if self._booth.proxy:
                self._booth.proxy.expect(request.url.site)
            await paused.send(self._scope.logins.get(request.url.origin))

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
        headers = [(name, value) for name, value in fetched.headers.items() if name.lower() not in _SPENT_HEADERS]
        return not await paused.answer(fetched.status, headers, fetched.body)

    async def _only_reads(self, request: PageRequest) -> bool:
        own = same_site(request.url.site, self.page.site)
        nature = classify(request, RequestContext(same_site=own, anonymous_public=True, loading=True))
        if nature == "read":
            return True
        if is_forbidden(self._scope.permit, request):
            return False
        if nature == "query":
            return True
        if not (own and is_anonymous(self._scope)):
            return False
        if self._consent_requests and effective_method(request) == "POST" and nature != "telemetry":
            self._consent_requests -= 1
            return True
        proxy = self._booth.proxy
        return nature == "loading" and (proxy is None or await proxy.is_public(request.url.site, request.url.scheme))

    def _list(self, what: str) -> None:
        if len(self.dropped) < _MAX_LISTED:
            self.dropped[what] = None
