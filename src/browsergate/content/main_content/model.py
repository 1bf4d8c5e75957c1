"""How likely each block is to be main content, by a small graph neural network.

Each block starts from its features, the names around it and its cue words. In each round it then sees the state of
its neighbours, the boxes around it, its section, the blocks like it and the page. `bench/reading/train.py` has the
same network in PyTorch. It writes `model.npz`, and must be run again after any change to the inputs.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import chain
from typing import NamedTuple

import numpy as np

from browsergate.content.main_content.features import block_features, score_features
from browsergate.content.main_content.layout import BlockLayout, Floats, Indices, floats
from browsergate.content.main_content.names import read_name
from browsergate.content.main_content.words import cue_of

ROUNDS = 2
# The words that say what a block is, as in "Share this" or "Related posts", come first.
_FIRST_WORDS = 12
# Rows multiplied at once: few enough that BLAS wakes no threads, which would spin for longer than the work takes.
_ROWS = 8


class Bags(NamedTuple):
    """Lists of rows in an embedding table, end to end. List n is `rows[bounds[n]:bounds[n + 1]]`."""

    rows: Indices
    bounds: Indices


class Inputs(NamedTuple):
    features: Floats
    # The distinct names, the page's own first, and which of them each box and each block's inline element has.
    names: Bags
    box_name: Indices
    inline_name: Indices
    words: Bags
    # For each box, two weights for its name: more for a box with few blocks, and for one with little of the text.
    box_weights: Floats
    # The ranges of blocks whose mean state each block sees, as a start and an end for each range and block.
    starts: Indices
    ends: Indices


def inputs_of(layout: BlockLayout, names: Mapping[str, int], words: Mapping[str, int]) -> Inputs:
    distinct = {
        name: at for at, name in enumerate(dict.fromkeys([layout.page_name, *layout.names, *layout.inline_names]))
    }
    held = layout.end - layout.start
    share = layout.in_boxes(layout.size) / layout.size.sum()
    position, count = layout.position, layout.count
    section_end = np.searchsorted(layout.last_heading, layout.last_heading, "right")
    starts = [position - 1, position + 1, position - 6, position + 1, layout.last_heading, layout.last_heading]
    ends = [position, position + 2, position, position + 7, layout.last_heading + 1, section_end]
    return Inputs(
        block_features(layout),
        _bags([names[word] for word in read_name(name)[0] if word in names] for name in distinct),
        np.array([distinct[name] for name in layout.names]),
        np.array([distinct[name] for name in layout.inline_names]),
        _cue_bags(layout, words),
        floats([1 / (1 + np.log1p(held)), (1 - share) / 2]),
        np.clip([*starts, *layout.start[layout.levels], position * 0], 0, count),
        np.clip([*ends, *layout.end[layout.levels], position * 0 + count], 0, count),
    )


def _cue_bags(layout: BlockLayout, cues: Mapping[str, int]) -> Bags:
    rows = np.array([cues.get(cue_of(word), -1) for word in layout.vocabulary], np.intp)[layout.word]
    used = (rows >= 0) & (layout.word_place < _FIRST_WORDS)
    return Bags(rows[used], np.searchsorted(layout.word_block[used], np.arange(layout.count + 1)))


@dataclass(frozen=True, slots=True)
class ContentModel:
    # The row of each known word in its embedding table.
    names: dict[str, int]
    words: dict[str, int]
    weights: Mapping[str, Floats]

    def scores(self, layout: BlockLayout) -> Floats:
        inputs = inputs_of(layout, self.names, self.words)
        names = np.tanh(_bag_sums(self.weights["names.weight"], inputs.names))
        boxes = names[inputs.box_name]
        state = self._hidden(
            "first",
            inputs.features,
            np.tanh(_bag_sums(self.weights["words.weight"], inputs.words)),
            boxes[layout.box],
            names[inputs.inline_name],
            np.broadcast_to(names[0], (layout.count, names.shape[1])),
            *(_over_ancestors(layout, boxes * weight[:, None]) for weight in inputs.box_weights),
        )
        weight = np.sqrt(layout.size)[:, None]
        for number in range(ROUNDS):
            score = self._score(number, state)
            message = np.tanh(self._linear(f"messages.{number}", state))
            sums = _running_sums(np.hstack([message * weight, weight]))
            pooled = np.concatenate([sums[inputs.ends] - sums[inputs.starts], _path_sums(layout, sums)[None]])
            means = pooled[..., :-1] / (pooled[..., -1:] + 1)
            state = state + self._hidden(f"rounds.{number}", state, score_features(layout, score), *means)
        return self._score(ROUNDS, state)

    def _score(self, number: int, state: Floats) -> Floats:
        # The logistic function, in a form that cannot overflow.
        return floats(0.5 + 0.5 * np.tanh(self._linear(f"verdicts.{number}", state)[:, 0] / 2))

    def _hidden(self, layer: str, *inputs: Floats) -> Floats:
        return np.maximum(self._linear(layer, np.hstack(inputs)), 0)

    def _linear(self, layer: str, inputs: Floats) -> Floats:
        count, width = inputs.shape
        rows = np.zeros((-(-count // _ROWS), _ROWS, width), np.float32)
        rows.reshape(-1, width)[:count] = inputs
        products = rows @ self.weights[f"{layer}.weight"]
        return floats(products.reshape(-1, products.shape[-1])[:count] + self.weights[f"{layer}.bias"])


def _bags(lists: Iterable[list[int]]) -> Bags:
    every = list(lists)
    return Bags(np.array(list(chain.from_iterable(every)), np.intp), np.cumsum([0, *map(len, every)]))


def _running_sums(rows: Floats) -> Floats:
    sums = np.zeros((len(rows) + 1, rows.shape[1]), np.float32)
    np.cumsum(rows, axis=0, out=sums[1:])
    return sums


def _bag_sums(table: Floats, bags: Bags) -> Floats:
    return np.diff(_running_sums(table[bags.rows])[bags.bounds], axis=0)


def _over_ancestors(layout: BlockLayout, boxes: Floats) -> Floats:
    """For each block, the sum over the boxes around it: those that have begun, less those that have ended."""
    by_end = np.argsort(layout.end)
    begun = _running_sums(boxes)[np.searchsorted(layout.start, layout.position, "right")]
    return floats(begun - _running_sums(boxes[by_end])[np.searchsorted(layout.end[by_end], layout.position, "right")])


def _path_sums(layout: BlockLayout, sums: Floats) -> Floats:
    """For each block, the sum over the blocks that play the same part, given the running sums over all blocks."""
    order = np.argsort(layout.path)
    bounds = np.searchsorted(layout.path[order], [layout.path, layout.path + 1])
    grouped = _running_sums(np.diff(sums, axis=0)[order])
    return floats(grouped[bounds[1]] - grouped[bounds[0]])


def load(stored: Mapping[str, Floats]) -> ContentModel:
    names, words = ({word: row for row, word in enumerate(str(stored[key]).split())} for key in ("names", "words"))
    return ContentModel(names, words, {key: floats(stored[key]) for key in stored if "." in key})


@cache
def trained() -> ContentModel:
    with files(__package__).joinpath("model.npz").open("rb") as file, np.load(file) as stored:
        return load(stored)
