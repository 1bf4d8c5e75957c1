"""How likely each block is to be main content: two rounds of boosted trees and a small network.

`bench/reading/train.py` makes `model.npz`, and must be run again after any change to the features.
"""

from dataclasses import dataclass, fields
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import NDArray

from browsergate.content.main.features import first_look, second_look, wording
from browsergate.content.main.layout import TAG_CODES, Floats, Layout, floats

# Blocks judged at once, so that the working arrays stay in the processor's cache.
_BATCH = 256
# Rows multiplied at once: few enough that BLAS wakes no threads, which would spin for longer than the work takes.
_ROWS = 8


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
        return _logistic(np.concatenate(totals))


@dataclass(frozen=True, slots=True)
class Network:
    """One hidden layer. It scores about as well as the trees but errs elsewhere, so their mean beats both."""

    hidden: Floats
    hidden_bias: Floats
    output: Floats
    output_bias: Floats

    def probability(self, inputs: Floats) -> Floats:
        rows = np.zeros((-(-len(inputs) // _ROWS), _ROWS, inputs.shape[1]), np.float32)
        rows.reshape(-1, inputs.shape[1])[: len(inputs)] = inputs
        totals = np.maximum(rows @ self.hidden + self.hidden_bias, 0) @ self.output + self.output_bias
        return _logistic(totals.ravel()[: len(inputs)])


def network_inputs(layout: Layout, features: Floats) -> Floats:
    codes = np.arange(len(TAG_CODES))[:, None]
    squashed = np.copysign(np.log1p(np.abs(features)), features)
    return np.vstack([squashed, layout.tag == codes, layout.box_tag[layout.levels[0]] == codes]).T


def _logistic(totals: Floats) -> Floats:
    return floats(0.5 + 0.5 * np.tanh(totals / 2))


@dataclass(frozen=True, slots=True)
class Model:
    name_weights: dict[str, float]
    word_weights: dict[str, float]
    first: Forest
    second: Forest
    network: Network

    def beliefs(self, layout: Layout) -> Floats:
        features = first_look(layout, wording(layout, self.name_weights, self.word_weights))
        informed = np.vstack([features, second_look(layout, self.first.probability(features))])
        return (self.second.probability(informed) + self.network.probability(network_inputs(layout, features))) / 2


@cache
def trained() -> Model:
    with files(__package__).joinpath("model.npz").open("rb") as file, np.load(file) as stored:

        def weights(kind: str) -> dict[str, float]:
            return dict(zip(stored[kind].tolist(), stored[f"{kind}_weights"].tolist(), strict=True))

        def arrays(part: str, kind: type[Forest | Network]) -> list[Any]:
            return [stored[f"{part}_{field.name}"] for field in fields(kind)]

        first, second = (Forest(*arrays(part, Forest)) for part in ("first", "second"))
        return Model(weights("names"), weights("words"), first, second, Network(*arrays("network", Network)))
