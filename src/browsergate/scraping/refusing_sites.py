"""Remembers the sites that refused plain HTTP and then served a browser, so that later reads start in the browser."""

from collections import Counter
from weakref import WeakKeyDictionary

from cachetools import TTLCache

from browsergate.policy.urls import Url
from browsergate.runs.run import Run
from browsergate.scope.scope import Scope
from browsergate.scraping.escalation import CHALLENGED

_MAX_SITES = 10_000
_REMEMBER_SECONDS = 1800


class RefusingSites:
    def __init__(self) -> None:
        # By tenant and origin, so that no tenant learns where another has been.
        self._reasons: TTLCache[tuple[str, str], str] = TTLCache(_MAX_SITES, _REMEMBER_SECONDS)
        # How often each scope has been refused by each origin.
        self._refusals: WeakKeyDictionary[Scope, Counter[str]] = WeakKeyDictionary()

    def reason(self, run: Run, url: Url) -> str | None:
        """How this site refused, or None if plain HTTP should be tried."""
        reason = self._reasons.get((run.principal.tenant, url.origin))
        # Passing a challenge earns a cookie, with which plain HTTP often gets through for the rest of the call.
        has_cookie = reason == CHALLENGED and run.scope.cookies.header(url)
        return None if has_cookie and self._refusals.get(run.scope, Counter())[url.origin] < 2 else reason

    def remember(self, run: Run, url: Url, reason: str) -> None:
        self._reasons[run.principal.tenant, url.origin] = reason
        self._refusals.setdefault(run.scope, Counter())[url.origin] += 1
