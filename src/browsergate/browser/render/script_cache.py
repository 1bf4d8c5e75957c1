"""A caller's cache of the scripts and style sheets that never change, such as an application's bundles.

Chromium's own caches are faster still, but are all or nothing: they must be emptied whenever they may also hold
something that changes.
"""

import re
import time
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from urllib.parse import urlsplit

from cachetools import LRUCache

from browsergate.browser.page import NetworkRequest
from browsergate.egress.freshness import MAX_CACHE_SECONDS, stated_lifetime

CACHED_KINDS = ("script", "stylesheet")
_MAX_CACHE_BYTES = 64_000_000
_MAX_FILE_BYTES = 5_000_000
_ENTRY_BYTES = 2_000
# Sites give so long a lifetime only to a file that gets a new address when it changes.
_IMMUTABLE_SECONDS = 28 * 24 * 3600
# A bundler's name for a file, such as main.3f9a8b7c.js: a name, and a hash that has both letters and digits.
_HASHED_NAME = re.compile(r"[^/][-.~](?=\d*[a-f])(?=[a-f]*\d)[\da-f]{8,}(?:\.chunk|\.min|\.bundle)?\.(?:m?js|css)$")
_REVALIDATED = re.compile(r"\b(?:no-store|no-cache|max-age=0)\b")
# These are cached for good unless they say otherwise.
_PERMANENT_STATUSES = (300, 301, 308, 410)
# What a stored response says of its age is replaced by the time that it has left.
_FRESHNESS_HEADERS = ("cache-control", "age", "date", "expires")
# The cache's key covers the page's origin, and the body is kept unpacked.
_HARMLESS_VARY = {"", "accept-encoding", "origin"}


@dataclass(frozen=True)
class CachedFile:
    stored_headers: tuple[tuple[str, str], ...]
    body: bytes
    expires: float

    @property
    def headers(self) -> list[tuple[str, str]]:
        left = max(0, int(self.expires - time.monotonic()))
        return [*self.stored_headers, ("cache-control", f"max-age={left}, immutable")]


def may_go_stale(status: int, headers: Mapping[str, str]) -> bool:
    """Whether a browser may use a response again without asking its site. Names are in lower case."""
    control = headers.get("cache-control", "").lower()
    if "stale-while-revalidate" in control:
        return True
    is_fresh = "max-age" in control or "expires" in headers or "last-modified" in headers
    return (is_fresh or status in _PERMANENT_STATUSES) and not _REVALIDATED.search(control)


def lifetime(url: str, headers: Mapping[str, str]) -> float:
    """For how many seconds a response may be used again, which is 0 unless it is immutable. Names are in lower case."""
    control = headers.get("cache-control", "").lower()
    varies = {name.strip() for name in re.split(r"[,\n]", headers.get("vary", "").lower())}
    if "private" in control or varies - _HARMLESS_VARY or "html" in headers.get("content-type", ""):
        return 0
    parts = urlsplit(url)
    hashed = not parts.query and _HASHED_NAME.search(parts.path[-200:])
    if (stated := stated_lifetime(headers)) is None:
        return MAX_CACHE_SECONDS if hashed else 0
    return min(MAX_CACHE_SECONDS, stated) if hashed or "immutable" in control or stated >= _IMMUTABLE_SECONDS else 0


class ScriptCache:
    """Each `partition`, which is a caller and the origin of the page, has entries of its own."""

    def __init__(self) -> None:
        self._files: LRUCache[tuple[Hashable, str], CachedFile] = LRUCache(
            _MAX_CACHE_BYTES, lambda file: _ENTRY_BYTES + len(file.body)
        )

    def get(self, partition: Hashable, url: str) -> CachedFile | None:
        file = self._files.get((partition, url))
        return file if file and file.expires > time.monotonic() else None

    async def keep(self, partition: Hashable, requests: Iterable[NetworkRequest]) -> None:
        """Copies the immutable ones among these finished requests out of their page, which must still be open."""
        for request in requests:
            seconds = lifetime(request.url, request.response_headers)
            is_new = seconds and request.status == 200 and not self.get(partition, request.url)
            if is_new and request.size <= _MAX_FILE_BYTES and (body := await request.exact_body()) is not None:
                headers = (each for each in request.response_headers.items() if each[0] not in _FRESHNESS_HEADERS)
                lines = tuple((name, line) for name, value in headers for line in value.split("\n"))
                self._files[partition, request.url] = CachedFile(lines, body, time.monotonic() + seconds)
