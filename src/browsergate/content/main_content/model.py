"""How likely each block is to be main content: two small networks, the second seeing the first's verdicts.

`bench/reading/train.py` makes `model.npz`, and must be run again after any change to the features.
"""

from dataclasses import dataclass, fields
from functools import cache
from importlib.resources import files

import numpy as np

from browsergate.content.main_content.features import first_look, second_look, wording
from browsergate.content.main_content.layout import TAG_CODES, Floats, Layout, floats

# Rows multiplied at once: few enough that BLAS wakes no threads, which would spin for longer than the work takes.
_ROWS = 8


@dataclass(frozen=True, slots=True)
class Perceptron:
    """A perceptron with one hidden layer."""

    hidden: Floats
    hidden_bias: Floats
    output: Floats
    output_bias: Floats

    def probability(self, inputs: Floats) -> Floats:
        rows = np.zeros((-(-len(inputs) // _ROWS), _ROWS, inputs.shape[1]), np.float32)
        rows.reshape(-1, inputs.shape[1])[: len(inputs)] = inputs
        totals = np.maximum(rows @ self.hidden + self.hidden_bias, 0) @ self.output + self.output_bias
        # The logistic function, in a form that cannot overflow.
        return floats(0.5 + 0.5 * np.tanh(totals.ravel()[: len(inputs)] / 2))


def first_inputs(layout: Layout, name_weights: dict[str, float], word_weights: dict[str, float]) -> Floats:
    features = _squashed(first_look(layout, wording(layout, name_weights, word_weights)))
    codes = np.arange(len(TAG_CODES))[:, None]
    return np.vstack([features, layout.tag == codes, layout.box_tag[layout.levels[0]] == codes]).T


def second_inputs(layout: Layout, inputs: Floats, belief: Floats) -> Floats:
    return np.hstack([inputs, _squashed(second_look(layout, belief)).T])


def _squashed(features: Floats) -> Floats:
    """Counts and sizes span many orders of magnitude."""
    return floats(np.copysign(np.log1p(np.abs(features)), features))


@dataclass(frozen=True, slots=True)
class ContentModel:
    name_weights: dict[str, float]
    word_weights: dict[str, float]
    first: Perceptron
    second: Perceptron

    def beliefs(self, layout: Layout) -> Floats:
        inputs = first_inputs(layout, self.name_weights, self.word_weights)
        return self.second.probability(second_inputs(layout, inputs, self.first.probability(inputs)))


@cache
def trained() -> ContentModel:
    with files(__package__).joinpath("model.npz").open("rb") as file, np.load(file) as stored:

        def weights(kind: str) -> dict[str, float]:
            return dict(zip(stored[kind].tolist(), stored[f"{kind}_weights"].tolist(), strict=True))

        def network(name: str) -> Perceptron:
            return Perceptron(*(stored[f"{name}_{field.name}"] for field in fields(Perceptron)))

        return ContentModel(weights("names"), weights("words"), network("first"), network("second"))
