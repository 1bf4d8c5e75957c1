"""What every search engine gives, and a check that it answers the query."""

import re
from dataclasses import dataclass
from urllib.parse import unquote

from browsergate.content import terms

_OPERATOR = re.compile(r"(?<!\S)(?:-\S+|\w+:\S+|OR|AND|NOT)(?!\S)")
_SITE_OPERATOR = re.compile(r"(?<!\S)site:([\w.-]+)", re.IGNORECASE)
_SHARE_RELATED = 0.25


@dataclass(frozen=True, slots=True)
class SearchResult:
    title: str
    url: str
    snippet: str


@dataclass(frozen=True, slots=True)
class ResultPage:
    """One page of results."""

    results: tuple[SearchResult, ...]
    more: bool

    def is_related_to(self, query: str) -> bool:
        """Bing at times gives a robot the results of someone else's query, or of the first word alone."""
        wanted = set(terms(_OPERATOR.sub(" ", query)))
        sites = [site.lower().removeprefix("www.") for site in _SITE_OPERATOR.findall(query)]
        related = sum(
            (not sites or any(site in result.url.lower() for site in sites))
            and _matches(result, wanted) >= min(2, len(wanted))
            for result in self.results
        )
        return related >= _SHARE_RELATED * len(self.results)


def _matches(result: SearchResult, wanted: set[str]) -> int:
    text = f"{result.title} {result.snippet} {unquote(result.url)}"
    found, lowered = set(terms(text)), text.lower()
    # A word may also stand inside a compound or a host name.
    return sum(term in found or (len(term) > 3 and term in lowered) for term in wanted)
