"""The links that a crawl has met. Each goes to the frontier, or is counted with the reason why it does not."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from browsergate.errors import GateError
from browsergate.policy.urls import Url
from browsergate.scraping.crawl_stats import Skip
from browsergate.scraping.frontier import MAX_QUEUED, Frontier, page_key, tier
from browsergate.scraping.link_filter import LinkFilter
from browsergate.scraping.link_priority import LinkScorer
from browsergate.scraping.robots import Robots

_CIRCUMSTANTIAL = (Skip.TOO_DEEP, Skip.NOT_FOLLOWED, Skip.TRAP)


class FoundLinks:
    def __init__(
        self, start: Url, frontier: Frontier, link_filter: LinkFilter, scorer: LinkScorer, robots: Mapping[str, Robots]
    ) -> None:
        # The crawl's start, or where that led if it is on another origin.
        self.start = start
        self._frontier, self._filter, self._scorer, self._robots = frontier, link_filter, scorer, robots
        self._offered: set[tuple[str, str]] = set()
        # By page key. A better link to the same page may still get it read.
        self._unfollowed: dict[str, tuple[Skip, str]] = {}
        # By page key: an address for each path that was linked to, and the paths that were requested.
        self._linked: defaultdict[str, dict[str, str]] = defaultdict(dict)
        self._requested: defaultdict[str, set[str]] = defaultdict(set)

    @property
    def lead_nowhere(self) -> bool:
        """Whether no link so far leads to a second page that the crawl may read."""
        return len(self._linked.keys() | self._requested.keys()) <= 1

    def offer(self, address: str, text: str, depth: int, linked_from: Url | None) -> None:
        """`linked_from` is None for an address in a sitemap."""
        # Most links of a page are its site's menu again, or anchors in pages already met.
        bare, _, fragment = address.partition("#")
        address = address if fragment.startswith(("/", "!")) else bare
        seen = address, text if self._scorer.strong else ""
        if seen in self._offered:
            return
        try:
            url = Url.parse(address)
        except GateError:
            self._unfollowed[address[:2000]] = Skip.BAD_URL, address[:200]
            return
        key, robots = page_key(url), self._robots.get(url.origin)
        reason = self._filter.skip_reason(url, text, depth, linked_from)
        if not reason and robots and key not in self._frontier and not robots.allows(url):
            reason = Skip.ROBOTS
        if not reason and self._frontier.is_full:
            reason = Skip.QUEUE_FULL
        # These depend on where the link was met, so another link to the page is judged afresh.
        if reason not in _CIRCUMSTANTIAL and len(self._offered) < 2 * MAX_QUEUED:
            self._offered.add(seen)
        if not reason:
            rank = self._scorer.score(url.href, text), tier(url, self.start), depth + (linked_from is None)
            self._frontier.add(url, key, text, depth, rank)
            self._linked[key].setdefault(url.path, url.href)
        elif len(self._unfollowed) < 2 * MAX_QUEUED:
            self._unfollowed.setdefault(key, (reason, url.href))

    def note_request(self, url: Url) -> None:
        self._requested[page_key(url)].add(url.path)

    def skipped(self) -> Iterator[tuple[Skip, str]]:
        yield from (skip for key, skip in self._unfollowed.items() if key not in self._frontier)
        for key, paths in self._requested.items():
            yield from ((Skip.ALIAS, href) for path, href in self._linked.get(key, {}).items() if path not in paths)
