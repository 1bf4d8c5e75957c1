"""Decides, for one render context, what is kept of the files that its pages have loaded."""

from collections.abc import Hashable

from browsergate.browser.page import BrowserPage, NetworkRequest
from browsergate.browser.page.wipe import clear_caches
from browsergate.browser.render.script_cache import CACHED_KINDS, CachedFile, ScriptCache, lifetime, may_go_stale

# Other kinds, such as prefetches, may be used again whatever their headers say.
_PLAIN_KINDS = ("document", "xhr", "fetch", *CACHED_KINDS)
_MAX_FILES_PER_PAGE = 200


class PageCaches:
    """Fills the caller's script cache, and empties Chromium's caches unless all that they can serve is immutable."""

    def __init__(self, page: BrowserPage, scripts: ScriptCache) -> None:
        self._page, self._scripts = page, scripts
        self._user: Hashable = None
        self._rendering = False
        # The scripts and style sheets that the page's present document has loaded.
        self._loaded: list[NetworkRequest] = []
        # The origin whose immutable scripts Chromium's caches may hold, and whether they may hold anything else.
        self._origin: str | None = None
        self._dirty = False
        # The answer to one of these may reach the cache unseen, as the page is left.
        self._unanswered: set[NetworkRequest] = set()
        page.on("request", self._on_request)
        page.on("response", self._on_response)
        page.on("requestfinished", self._on_finished)
        page.on("requestfailed", self._on_failed)

    async def begin_render(self, user: Hashable, origin: str) -> None:
        """A script in the renderer's own cache is run without being judged, so only its own origin may find it."""
        if self._origin not in (None, origin):
            await clear_caches(self._page)
        self._user, self._origin, self._rendering = user, origin, True

    def end_render(self) -> None:
        self._rendering = False

    def lookup(self, origin: str, url: str) -> CachedFile | None:
        """A script or style sheet that the same user has loaded before, for a page of this origin."""
        return self._scripts.get((self._user, origin), url) if self._user else None

    async def keep_scripts(self) -> None:
        """Call it before the page is left."""
        await self._scripts.keep((self._user, self._page.main_frame.origin), list(self._loaded))

    async def clear_if_stale(self) -> None:
        """Call it once the page has been left."""
        if self._dirty or self._unanswered:
            await clear_caches(self._page)
            self._origin, self._dirty, self._unanswered = None, False, set()

    def _on_request(self, request: NetworkRequest) -> None:
        if request.method == "GET" and self._rendering:
            self._unanswered.add(request)
        if request.is_main_navigation:
            self._loaded.clear()

    def _on_response(self, request: NetworkRequest) -> None:
        self._unanswered.discard(request)
        url, headers = request.url, request.response_headers
        if request.resource_type in CACHED_KINDS:
            is_harmless = url.startswith(f"{self._origin}/") and lifetime(url, headers) > 0
        else:
            is_harmless = request.is_navigation and not request.from_network
        if not is_harmless and (request.resource_type not in _PLAIN_KINDS or may_go_stale(request.status, headers)):
            self._dirty = True

    def _on_finished(self, request: NetworkRequest) -> None:
        is_own = request.frame is self._page.main_frame and request.method == "GET"
        if is_own and request.resource_type in CACHED_KINDS and len(self._loaded) < _MAX_FILES_PER_PAGE:
            self._loaded.append(request)

    def _on_failed(self, request: NetworkRequest) -> None:
        if self._rendering:
            self._unanswered.discard(request)
