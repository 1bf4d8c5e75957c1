"""How likely each block is to be main content: two rounds of boosted trees, trained by `bench/reading/train.py`."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from browsergate.content.main.features import Floats, Layout, first_look, second_look, wording

# Blocks judged at once, so that the working arrays stay in the processor's cache.
_BATCH = 256


@dataclass(frozen=True, slots=True)
class Forest:
    """Trees of up to 16 leaves, evaluated without branching.

    A split that goes right rules out the leaves on its left, one bit each. The lowest bit left is the leaf reached.
    """

    # Each of these three is splits by trees.
    feature: NDArray[np.int16]
    threshold: Floats
    rules_out: NDArray[np.uint16]
    leaves: Floats

    def probability(self, features: Floats) -> Floats:
        first_leaf = np.arange(0, self.leaves.size, self.leaves.shape[1])[:, None]
        totals = []
        for start in range(0, features.shape[1], _BATCH):
            batch = np.ascontiguousarray(features[:, start : start + _BATCH])
            out = np.zeros((len(self.leaves), batch.shape[1]), np.uint16)
            for feature, threshold, rules_out in zip(self.feature, self.threshold, self.rules_out, strict=True):
                out |= (batch[feature] > threshold[:, None]) * rules_out[:, None]
            leaf = np.bitwise_count(out & ~(out + np.uint16(1)))
            totals.append(self.leaves.take(leaf + first_leaf).sum(axis=0))
        return np.asarray(1 / (1 + np.exp(-np.concatenate(totals))), np.float32)


@dataclass(frozen=True, slots=True)
class Model:
    name_weights: dict[str, float]
    word_weights: dict[str, float]
    first: Forest
    second: Forest

    def beliefs(self, layout: Layout) -> Floats:
        features = first_look(layout, wording(layout, self.name_weights, self.word_weights))
        return self.second.probability(np.vstack([features, second_look(layout, self.first.probability(features))]))


@cache
def trained() -> Model:
    with files(__package__).joinpath("model.npz").open("rb") as file, np.load(file) as stored:
        names, words = (
            dict(zip(stored[kind].tolist(), stored[f"{kind}_weights"].tolist(), strict=True))
            for kind in ("names", "words")
        )
        first, second = (
            Forest(*(stored[f"{stage}_{part}"] for part in ("feature", "threshold", "rules_out", "leaves")))
            for stage in ("first", "second")
        )
    return Model(names, words, first, second)
