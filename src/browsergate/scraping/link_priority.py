"""Scores links, so that a crawl reads the most useful pages first."""

from urllib.parse import unquote, urlsplit

from browsergate.content import terms


class LinkScorer:
    """The default, which takes pages as they come."""

    # The score of a link that is clearly worth reading; 0 where links are not ranked.
    strong = 0.0

    def score(self, url: str, text: str) -> float:
        """From 0 to 1."""
        return 0

    def wants(self, url: str, text: str) -> bool:
        """Whether the link is still worth reading when its turn comes."""
        return True


class QueryScorer(LinkScorer):
    """Scores a link by the share of the query's words that its address and text have."""

    strong = 0.2

    def __init__(self, query: str) -> None:
        self._terms = set(terms(query))

    def score(self, url: str, text: str) -> float:
        parts = urlsplit(url)
        words = unquote(f"{parts.path} {parts.query} {parts.fragment}").replace("_", " ").replace(".", " ")
        return len(self._terms.intersection(terms(f"{words} {text}"))) / max(1, len(self._terms))
