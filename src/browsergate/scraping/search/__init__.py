"""Web search, by whichever engine the config names."""

from browsergate.scraping.search.paging import search
from browsergate.scraping.search.results import SearchResult

__all__ = ["SearchResult", "search"]
