"""What steers a crawl."""

from urllib.parse import unquote, urlsplit

from browsergate.content import terms


class Guide:
    """Takes pages as they come."""

    # The promise of a link that is clearly worth reading; 0 where links are not ranked.
    strong = 0.0

    def promise(self, url: str, text: str) -> float:
        """From 0 to 1."""
        return 0

    def wants(self, url: str, text: str) -> bool:
        return True


class QueryGuide(Guide):
    strong = 0.2

    def __init__(self, query: str) -> None:
        self._terms = set(terms(query))

    def promise(self, url: str, text: str) -> float:
        parts = urlsplit(url)
        words = unquote(f"{parts.path} {parts.query} {parts.fragment}").replace("_", " ").replace(".", " ")
        return len(self._terms.intersection(terms(f"{words} {text}"))) / max(1, len(self._terms))
