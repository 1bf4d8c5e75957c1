"""Tracks what one call has used of its budget, and of the budget of its current stage."""

import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from browsergate.errors import BudgetExceeded
from browsergate.policy.budgets import Budget, Stage, StageBudget, Unit
from browsergate.runs.clock import Clock


@dataclass
class _Allowance:
    name: str
    limits: Budget | StageBudget
    used: dict[Unit, float] = field(default_factory=lambda: {"pages": 0, "steps": 0, "usd": 0})

    def left(self, unit: Unit) -> float:
        limit: float | None = getattr(self.limits, unit)
        return math.inf if limit is None else limit - self.used[unit]


class BudgetTracker:
    def __init__(self, budget: Budget, rule: str, clock: Clock, within: "BudgetTracker | None" = None) -> None:
        self._budget, self._rule, self._clock, self._within = budget, rule, clock, within
        self._call = _Allowance("budget", budget)
        self._open = [self._call]
        # Whether a limit has stopped any of the work.
        self.limit_reached = False

    @property
    def used(self) -> dict[Unit, float]:
        return self._call.used

    @property
    def seconds_left(self) -> float:
        return self._budget.seconds - self._clock.elapsed

    def left(self, unit: Unit) -> float:
        return min(allowance.left(unit) for allowance in self._open)

    def require(self, unit: Unit, amount: float = 1) -> None:
        for allowance in self._open:
            if amount > allowance.left(unit) + 1e-9:
                self._note_limit()
                raise BudgetExceeded(self.exceeded(f"{allowance.name}.{unit}", getattr(allowance.limits, unit)))

    def take(self, unit: Unit, amount: float = 1) -> None:
        self.require(unit, amount)
        self.add(unit, amount)

    def add(self, unit: Unit, amount: float) -> None:
        """Records usage without checking the limit. It is for what is already spent, and for refunds."""
        for allowance in self._open:
            allowance.used[unit] += amount
        if self._within:
            self._within.add(unit, amount)

    @asynccontextmanager
    async def stage(self, stage: Stage) -> AsyncIterator[None]:
        """Applies a stage's limits inside the block. It raises `BudgetExceeded` early enough for a partial result."""
        limits: StageBudget = getattr(self._budget, stage)
        seconds, message = self.seconds_left, self.exceeded("budget.seconds", self._budget.seconds)
        if limits.seconds is not None and limits.seconds < seconds:
            seconds, message = limits.seconds, self.exceeded(f"budget.{stage}.seconds", limits.seconds)
        self._open.append(_Allowance(f"budget.{stage}", limits))
        try:
            async with self._clock.limit(seconds, message):
                yield
        except BudgetExceeded:
            self._note_limit()
            raise
        finally:
            self._open.pop()

    def _note_limit(self) -> None:
        self.limit_reached = True
        if self._within:
            self._within._note_limit()

    def exceeded(self, key: str, limit: float) -> str:
        return f"the call reached {key} = {limit:g} of {self._rule}. Ask for less, or raise that in a [[grant]]."
