"""How the reading of many pages went."""

from collections import Counter
from dataclasses import dataclass, field

from browsergate.errors import BudgetExceeded, GateError
from browsergate.runs.run import Run
from browsergate.scraping.page_read import PageRead


@dataclass
class CrawlStats:
    rungs: Counter[str] = field(default_factory=Counter)
    # Why pages were rendered, or wanted to be.
    reasons: Counter[str] = field(default_factory=Counter)
    failures: list[GateError] = field(default_factory=list)
    disallowed: int = 0
    unread: int = 0
    stopped: BudgetExceeded | None = None

    @property
    def pages(self) -> int:
        return self.rungs.total()

    @property
    def failure(self) -> GateError | None:
        """Why nothing was read, if nothing was."""
        return None if self.pages else next(iter(self.failures), self.stopped)

    def __add__(self, other: "CrawlStats") -> "CrawlStats":
        return CrawlStats(
            self.rungs + other.rungs,
            self.reasons + other.reasons,
            self.failures + other.failures,
            self.disallowed + other.disallowed,
            self.unread + other.unread,
            self.stopped or other.stopped,
        )

    def count(self, reading: PageRead) -> None:
        self.rungs[reading.rung] += 1
        if reading.reason:
            self.reasons[reading.account] += 1

    def report(self, run: Run) -> None:
        """Notes how it went. Raises if nothing was read."""
        if self.failure:
            raise self.failure
        rungs = ", ".join(f"{count} by {rung}" for rung, count in sorted(self.rungs.items()))
        run.note(
            f"Pages read: {rungs or 'none'}.{f' {self.unread} more were found and not read.' if self.unread else ''}"
        )
        for account, count in self.reasons.most_common(3):
            run.note(f"{count} by {account}.")
        if self.disallowed:
            run.note(f"{self.disallowed} left out, as robots.txt asks.")
        if self.failures:
            run.note(f"{len(self.failures)} failed. {' '.join(error.text for error in self.failures[:3])}")
        if self.stopped:
            run.note(f"Stopped early. {self.stopped.text}")
