"""Which page a crawl reads next, and which addresses are one page."""

import heapq
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count

from browsergate.policy.urls import Url

MAX_KNOWN = 200_000
_INDEX = re.compile(r"/(?:(?:index|default)\.(?:html?|php|aspx?))?$", re.IGNORECASE)
_TRACKING = re.compile(
    r"(?:utm_\w+|[fgd]b?clid|msclkid|mc_[ce]id|_ga|_gl|_hs\w+|ref_src|phpsessid|jsessionid)=", re.IGNORECASE
)
_NOT_A_PAGE = re.compile(
    r"\.(?:png|jpe?g|gif|webp|avif|svg|ico|bmp|css|m?js|map|woff2?|ttf|otf|eot|mp[34]|webm|mov|avi|wav|ogg"
    r"|zip|t?gz|bz2|xz|7z|rar|tar|exe|dmg|msi|deb|rpm|apk|iso|whl|jar|bin|docx?|xlsx?|pptx?|epub)$",
    re.IGNORECASE,
)
_FORM = re.compile(r"/(?:search|log-?in|sign-?(?:in|up)|register|cart|basket)(?:\.\w+|/)?$", re.IGNORECASE)
# A relative link that resolves one level deeper each time.
_TRAP = re.compile(r"(/[^/]+(?:/[^/]+)?)\1\1(?:/|$)")


@dataclass(frozen=True, order=True, slots=True)
class QueuedLink:
    # Sorts the best first: negative promise, ring, distance, order found.
    rank: tuple[float, int, int, int]
    url: Url = field(compare=False)
    text: str = field(compare=False)
    depth: int = field(compare=False)

    @property
    def promise(self) -> float:
        return -self.rank[0]

    @property
    def ring(self) -> int:
        return self.rank[1]


def place(url: Url) -> str:
    """The same for a site's http, https and www spellings."""
    return str(url.site).removeprefix("www.")


def page_key(url: Url) -> str:
    query = "&".join(sorted(pair for pair in url.query.split("&") if pair and not _TRACKING.match(pair)))
    route = url.fragment if url.fragment.startswith(("/", "!/")) and url.fragment.strip("!/") else ""
    return f"{place(url)}{_INDEX.sub('', url.path)}?{query}#{route.partition('?')[0]}"


def is_page(url: Url) -> bool:
    return not _NOT_A_PAGE.search(url.path) and not _TRAP.search(url.path[:2000])


def ring(url: Url, start: Url) -> int:
    """First the start's own folder, then the rest of the site, then pages that are only a form."""
    return 2 if _FORM.search(url.path[-40:]) else 0 if url.path.startswith(start.path.rpartition("/")[0]) else 1


class Frontier:
    def __init__(self) -> None:
        self._heap: list[QueuedLink] = []
        self._order: Iterator[int] = count()
        self._best: dict[str, float] = {}
        self._taken: set[str] = set()

    def __len__(self) -> int:
        return len(self._best)

    def add(self, url: Url, text: str, depth: int, promise: float, ring: int, distance: int) -> None:
        """Among equally promising leads, the nearest goes first. A better link moves a page up."""
        key = page_key(url)
        if key in self._taken or promise <= self._best.get(key, -1) or len(self._heap) >= MAX_KNOWN:
            return
        self._best[key] = promise
        heapq.heappush(self._heap, QueuedLink((-promise, ring, distance, next(self._order)), url, text, depth))

    def best(self) -> QueuedLink | None:
        while self._heap and page_key(self._heap[0].url) in self._taken:
            heapq.heappop(self._heap)
        return self._heap[0] if self._heap else None

    def take(self, url: Url) -> bool:
        """False if that page was taken before."""
        key = page_key(url)
        fresh = key not in self._taken
        self._taken.add(key)
        self._best.pop(key, None)
        return fresh
