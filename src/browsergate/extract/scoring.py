"""The trained scorer: a linear model that gives each of a set of rival candidates a probability."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

Features = Mapping[str, float]


@dataclass(slots=True)
class Scorer:
    """A conditional logit. The choice "none of these" has a score of 0, so one candidate is logistic regression."""

    weights: Mapping[str, float]

    def score(self, features: Features) -> float:
        weights = self.weights
        return sum([weights.get(name, 0.0) * value for name, value in features.items()])

    def probabilities(self, rivals: Sequence[Features]) -> list[float]:
        """The probability of each rival. What they leave of 1 is the probability that none is right."""
        scores = [self.score(features) for features in rivals]
        top = max([0.0, *scores])
        odds = [math.exp(score - top) for score in scores]
        total = sum(odds) + math.exp(-top)
        return [each / total for each in odds]


@cache
def scorer(name: str) -> Scorer:
    """The scorer whose weights `python -m bench.extraction.train` wrote to `weights/NAME.json`."""
    return Scorer(json.loads((files(__package__) / "weights" / f"{name}.json").read_text(encoding="utf-8")))
