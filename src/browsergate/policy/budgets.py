"""Defines the limits on what one call, and each of its stages, may use."""

from typing import Literal, Self

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from browsergate.policy.section import Section

Stage = Literal["crawl", "extract", "agent"]
Unit = Literal["pages", "steps", "usd"]


class _Limits(Section):
    def within(self, bound: Self) -> Self:
        """Returns the smaller of each limit. An unset one is no limit."""
        smaller = {}
        for name in type(self).model_fields:
            own, other = getattr(self, name), getattr(bound, name)
            if isinstance(own, _Limits):
                smaller[name] = own.within(other)
            elif other is not None:
                smaller[name] = other if own is None else min(own, other)
        return self.model_copy(update=smaller)


class StageBudget(_Limits):
    seconds: PositiveFloat | None = None
    pages: NonNegativeInt | None = None
    steps: NonNegativeInt | None = None
    usd: NonNegativeFloat | None = None


class Budget(_Limits):
    seconds: PositiveFloat = 300
    pages: NonNegativeInt = 100
    steps: NonNegativeInt = 25
    retries: NonNegativeInt = 2
    usd: NonNegativeFloat = 1.0
    daily_usd: NonNegativeFloat = 10.0
    sessions: NonNegativeInt = 5
    # Unset means no limit for `local`, and `limits.calls_per_minute` for anyone else.
    calls_per_minute: PositiveInt | None = None
    crawl: StageBudget = StageBudget()
    extract: StageBudget = StageBudget()
    agent: StageBudget = StageBudget()
