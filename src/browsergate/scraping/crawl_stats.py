"""Counts what a crawl read, skipped and failed on, and reports that in the reply."""

from collections import Counter
from dataclasses import dataclass, field
from enum import Enum
from typing import TypeVar

from browsergate.errors import GateError
from browsergate.runs.run import Run
from browsergate.scraping.page_read import PageRead

K = TypeVar("K")
_MAX_NAMED = 3
_MAX_PAGE_NOTES = 10


class Skip(Enum):
    """Why a link was not followed, or a page not returned. The lower-case name is its key in `_meta`."""

    ROBOTS = "left out, as robots.txt asks"
    OTHER_SITE = "skipped, on other sites"
    LEFT_SITE = "skipped, since they redirect to another site"
    OUTSIDE_PATTERN = "skipped, outside the URL's pattern"
    TOO_DEEP = "skipped, beyond maxDepth"
    NOT_FOLLOWED = "skipped, since followLinks is false"
    FILE = "skipped, as pictures, scripts, archives or the like"
    MAY_ACT = "skipped, since following them might change something"
    TRAP = "skipped, since their paths repeat without end"
    DUPLICATE = "left out, with the same text as another page"
    ALIAS = "skipped, as differing from another address only by a final slash or an index file"
    ROUTE_ANCHOR = "skipped, as places within a view of the app that was read"
    BAD_URL = "skipped, as addresses that cannot be opened"
    QUEUE_FULL = "skipped, since too many links were waiting"


@dataclass
class CrawlStats:
    rungs: Counter[str] = field(default_factory=Counter)
    # Why pages were rendered, or wanted to be.
    reasons: Counter[str] = field(default_factory=Counter)
    failures: list[GateError] = field(default_factory=list)
    skipped: list[tuple[Skip, str]] = field(default_factory=list)
    # What single pages may lack, with the address of each such page.
    page_notes: list[tuple[str, str]] = field(default_factory=list)
    sitemap_faults: list[str] = field(default_factory=list)
    unread: int = 0
    # The budget ran out, or the site asked for a pause.
    stopped: GateError | None = None

    @property
    def pages(self) -> int:
        return self.rungs.total()

    @property
    def failure(self) -> GateError | None:
        """Why nothing was read, if nothing was."""
        return None if self.pages else next(iter(self.failures), self.stopped)

    def __add__(self, other: "CrawlStats") -> "CrawlStats":
        sums = {name: value + getattr(other, name) for name, value in vars(self).items() if name != "stopped"}
        return CrawlStats(**sums, stopped=self.stopped or other.stopped)

    def count(self, reading: PageRead) -> None:
        self.rungs[reading.rung] += 1
        if reading.reason:
            self.reasons[reading.account] += 1
        self.page_notes += ((note, reading.page.url) for note in reading.all_notes)

    def report(self, run: Run) -> None:
        """Adds the counts to the reply's notes and `_meta`. Raises if nothing was read."""
        if self.failure:
            raise self.failure
        rungs = ", ".join(f"{count} by {rung}" for rung, count in sorted(self.rungs.items()))
        run.note(
            f"Pages read: {rungs or 'none'}.{f' {self.unread} more were found and not read.' if self.unread else ''}"
        )
        for account, count in self.reasons.most_common():
            run.note(f"{count} by {account}.")
        skipped = _grouped(self.skipped)
        for reason, urls in skipped.items():
            run.note(f"{len(urls)} {reason.value}: {_some(urls, 1 if reason is Skip.OTHER_SITE else _MAX_NAMED)}")
        if self.sitemap_faults:
            run.note(f"The sitemaps may list more pages: {_some(self.sitemap_faults, _MAX_NAMED, '; ')}.")
        self._report_page_notes(run)
        if self.failures:
            codes = Counter(error.code for error in self.failures)
            kinds = ", ".join(f"{count} {code}" for code, count in codes.most_common())
            listed = " ".join(error.text for error in self.failures[:_MAX_NAMED])
            run.note(f"{len(self.failures)} failed{f' ({kinds})' if codes.total() > _MAX_NAMED else ''}. {listed}")
        if self.stopped:
            run.note(f"Stopped early. {self.stopped.text}")
        counts = {reason.name.lower(): len(urls) for reason, urls in skipped.items()}
        counts |= {"unread": self.unread, "failed": len(self.failures)}
        if any(counts.values()):
            run.trail.meta["skipped"] = {name: count for name, count in counts.items() if count}

    def _report_page_notes(self, run: Run) -> None:
        notes = list(_grouped(self.page_notes).items())
        for note, urls in notes[:_MAX_PAGE_NOTES]:
            run.note(f"On {_some(urls, 1)}: {note}")
        if others := list(dict.fromkeys(url for _, urls in notes[_MAX_PAGE_NOTES:] for url in urls)):
            run.note(f"Other pages may lack something too, and scrape_webpage says what: {_some(others, _MAX_NAMED)}")


def _grouped(pairs: list[tuple[K, str]]) -> dict[K, list[str]]:
    groups: dict[K, list[str]] = {}
    for key, url in pairs:
        groups.setdefault(key, []).append(url)
    return groups


def _some(items: list[str], limit: int, separator: str = ", ") -> str:
    named = separator.join(item[:250] for item in items[:limit])
    return f"{named} and {len(items) - limit} more" if len(items) > limit else named
