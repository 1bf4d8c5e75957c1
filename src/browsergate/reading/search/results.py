"""What every engine gives."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Result:
    title: str
    url: str
    snippet: str


@dataclass(frozen=True, slots=True)
class Batch:
    """One page of results."""

    results: tuple[Result, ...]
    more: bool
