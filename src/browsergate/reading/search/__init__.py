"""Web search, by whichever engine the config names."""

from browsergate.reading.search.results import Result
from browsergate.reading.search.searching import search

__all__ = ["Result", "search"]
