"""What every engine gives."""

from dataclasses import dataclass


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
