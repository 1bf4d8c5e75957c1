"""Lays out stacked bar charts by day, in per cent of the chart's size."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from browsergate.store.usage import DAY


class Bar(NamedTuple):
    series: str
    day: float
    amount: float
    x: float
    y: float
    width: float
    height: float


class Chart:
    def __init__(self, days: range, series: Sequence[str]) -> None:
        """`days` count from 1970."""
        self.series = series
        self.days = {day * DAY: dict.fromkeys(series, 0.0) for day in days}

    def add(self, day: int, series: str, amount: float) -> None:
        if day * DAY in self.days and series in self.series:
            self.days[day * DAY][series] += amount

    def total(self, series: str | None = None) -> float:
        return sum(amount for day in self.days.values() for name, amount in day.items() if series in (None, name))

    @property
    def top(self) -> float:
        """The first round number that no bar passes."""
        tallest = max(sum(day.values()) for day in self.days.values()) or 1
        power = 10.0 ** math.floor(math.log10(tallest))
        return next(factor * power for factor in (1, 2, 4, 6, 8, 10) if factor * power >= tallest * (1 - 1e-9))

    def bars(self) -> Iterator[Bar]:
        slot, top = 100 / len(self.days), self.top
        for place, (day, amounts) in enumerate(self.days.items()):
            y = 100.0
            for series, amount in amounts.items():
                if amount > 0:
                    height = 100 * amount / top
                    y -= height
                    yield Bar(series, day, amount, (place + 0.15) * slot, y, 0.7 * slot, height)
