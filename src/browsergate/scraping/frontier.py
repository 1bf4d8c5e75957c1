"""A crawl's frontier: which page is read next, and which addresses are one page."""

import heapq
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count

from browsergate.policy.urls import Url, site_key
from browsergate.scraping.escalation import has_route

MAX_QUEUED = 200_000
_INDEX = re.compile(r"/(?:(?:index|default)\.(?:html?|php|aspx?))?$", re.IGNORECASE)
_TRACKING = re.compile(
    r"(?:utm_\w+|[fgd]b?clid|msclkid|mc_[ce]id|_ga|_gl|_hs\w+|ref_src|phpsessid|jsessionid)=", re.IGNORECASE
)
_FILE = re.compile(
    r"\.(?:png|jpe?g|gif|webp|avif|svg|ico|bmp|tiff?|woff2?|ttf|otf|eot|mp[34]|webm|mov|avi|wav|ogg|flac"
    r"|zip|t?gz|bz2|xz|7z|rar|tar|exe|dmg|msi|deb|rpm|apk|iso|whl|jar|epub|min\.(?:js|css))$",
    re.IGNORECASE,
)
# Pages are named after such things too: /docs/next.js, /api/Array.map. Only the answer tells.
_FILE_OR_PAGE = re.compile(r"\.(?:css|m?js|map|bin|doc|xls|ppt)$", re.IGNORECASE)
# Wikis and code hosts have a page about each file, under that file's name.
_ABOUT_A_FILE = re.compile(r"/(?:wiki|blob|src/(?:branch|commit|tag))/|(?::|%3A)[^/]*$", re.IGNORECASE)
_FORM = re.compile(r"/(?:search|log-?in|sign-?(?:in|up)|register|cart|basket)(?:\.\w+|/)?$", re.IGNORECASE)
# Such a query gives another view of a page: its edit form, an old version, another order.
_VIEW = re.compile(
    r"(?:^|&)(?:\w*action|do|oldid|diff|print(?:able)?|sort\w*|order\w*|display|return_?to|redirect\w*|replytocom|share)=",
    re.IGNORECASE,
)
# Numbered sections and dates do repeat a few times.
_REPEATING = re.compile(r"(/[^/]+(?:/[^/]+)?)\1\1(?:/|$)")
_NUMBERS = re.compile(r"(?:/\d+){1,6}")


@dataclass(frozen=True, order=True, slots=True)
class QueuedLink:
    # Sorts the best first: negative score, tier, distance, order found.
    rank: tuple[float, int, int, int]
    url: Url = field(compare=False)
    key: str = field(compare=False)
    text: str = field(compare=False)
    depth: int = field(compare=False)

    @property
    def score(self) -> float:
        return -self.rank[0]

    @property
    def tier(self) -> int:
        return self.rank[1]


def page_key(url: Url) -> str:
    """The same for all spellings of one page."""
    route, _, route_query = url.fragment.partition("?") if has_route(url) else ("", "", "")
    return f"{site_key(url)}{_INDEX.sub('', url.path)}?{_sorted(url.query)}#{route}?{_sorted(route_query)}"


def is_file(url: Url) -> bool:
    """Whether the address is that of a picture, an archive or the like, which is not worth a request."""
    return _FILE.search(url.path[-12:]) is not None and not _ABOUT_A_FILE.search(url.path)


def may_be_file(url: Url) -> bool:
    return bool(_FILE_OR_PAGE.search(url.path[-12:]) or _FILE.search(url.path[-12:]))


def is_trap(url: Url, linked_from: Url) -> bool:
    """Whether this is a relative link that resolves one level deeper on each page."""
    if len(url.path) <= len(linked_from.path) or not (repeating := _REPEATING.search(url.path[:2000])):
        return False
    step = repeating[1]
    return step * (6 if _NUMBERS.fullmatch(step) else 2) in linked_from.path


def tier(url: Url, start: Url) -> int:
    """First the start's own folder, then the rest of the site, then forms and other views of a page."""
    if _FORM.search(url.path[-40:]) or (_VIEW.search(url.query) and not _VIEW.search(start.query)):
        return 2
    return 0 if url.path.startswith(start.path.rpartition("/")[0]) and not may_be_file(url) else 1


def _sorted(query: str) -> str:
    """The order of a repeated parameter's values may matter, and is kept."""
    pairs = (pair for pair in query.split("&") if pair and not _TRACKING.match(pair))
    return query and "&".join(sorted(pairs, key=lambda pair: pair.partition("=")[0]))


class Frontier:
    """A priority queue of links, which holds each page once. Pages are named by their `page_key`."""

    def __init__(self) -> None:
        self._heap: list[QueuedLink] = []
        self._order: Iterator[int] = count()
        self._best: dict[str, float] = {}
        self._taken: set[str] = set()

    def __len__(self) -> int:
        return len(self._best)

    def __contains__(self, key: str) -> bool:
        """Whether that page is waiting or was taken."""
        return key in self._best or key in self._taken

    @property
    def is_full(self) -> bool:
        return len(self._heap) >= MAX_QUEUED

    def add(self, url: Url, key: str, text: str, depth: int, rank: tuple[float, int, int]) -> None:
        """`rank` is the link's score, tier and distance. A better link to a waiting page moves it up."""
        score, *others = rank
        if key not in self._taken and score > self._best.get(key, -1):
            self._best[key] = score
            heapq.heappush(
                self._heap, QueuedLink((-score, others[0], others[1], next(self._order)), url, key, text, depth)
            )

    def best(self) -> QueuedLink | None:
        while self._heap and self._heap[0].key in self._taken:
            heapq.heappop(self._heap)
        return self._heap[0] if self._heap else None

    def take(self, key: str) -> bool:
        """Returns False if that page was taken before."""
        fresh = key not in self._taken
        self._taken.add(key)
        self._best.pop(key, None)
        return fresh
