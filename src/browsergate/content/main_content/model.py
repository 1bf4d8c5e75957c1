"""How likely each block is to be main content, by small graph neural networks over the page's tree.

Blocks and sections start from their features and names. In each round, every section sees the blocks in and before it,
and every block then sees the sections around it, its neighbours and the blocks like it. `bench/reading/train.py` fits
this same code with PyTorch. It writes `model.npz`, and must be run again after any change to the inputs.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from browsergate.content.main_content.graph import PageGraph, Spans, graph_of
from browsergate.content.main_content.layout import BlockLayout
from browsergate.content.main_content.words import Floats, Indices, floats

# The number of rounds in each network.
ROUNDS = (2, 1)
PAGE_TYPES = ("article", "collection", "documentation", "forum", "listing", "product", "service")
# Rows multiplied at once: few enough that BLAS wakes no threads, which would spin for longer than the work takes.
_ROWS = 12


class Prediction(NamedTuple):
    # The probability that each block is main content, and that the page is an article.
    scores: Floats
    article: float


class ContentModel:
    """The mean of a few networks, which errs less than any one of them."""

    def __init__(self, stored: Mapping[str, Floats]) -> None:
        # The row of each known word of a name in the embedding table.
        self.vocabulary = {word: row for row, word in enumerate(str(stored["vocabulary"]).split())}
        self.cue_words = str(stored["cue_words"])
        self.networks = [
            Network(rounds, {key[2:]: floats(stored[key]) for key in stored if key.startswith(f"{number}/")})
            for number, rounds in enumerate(ROUNDS)
        ]

    def predict(self, layout: BlockLayout) -> Prediction:
        graph = graph_of(layout, self.vocabulary, self.cue_words)
        scores, articles = zip(*(network.predict(graph) for network in self.networks), strict=True)
        return Prediction(np.mean(scores, axis=0), sum(articles) / len(articles))


class Network:
    """Training overrides the methods from `linear` on, which are all that `forward` needs of NumPy."""

    def __init__(self, rounds: int, weights: Mapping[str, Floats]) -> None:
        self.rounds, self.weights = rounds, weights

    def predict(self, graph: PageGraph) -> Prediction:
        logits, page_types = self.forward(graph)
        odds = np.exp(page_types[0] - page_types[0].max())
        return Prediction(self._probability(logits[-1])[:, 0], float(odds[PAGE_TYPES.index("article")] / odds.sum()))

    def forward(self, graph: PageGraph) -> tuple[list[Floats], Floats]:
        """Each block's logit before the first round and after each, and by section the logits of the page's type."""
        names = self._sums(self.embed("names", graph.name_words), graph.name_bounds)
        runs = self.tanh(self._sums(self.take(names, graph.box_name), graph.run_bounds))
        names = self.tanh(names)
        sections = self.hidden(
            "sections", graph.section_features, self.take(runs, graph.section_run), self.take(names, graph.page_name)
        )
        blocks = self.hidden(
            "blocks",
            graph.block_features,
            self.tanh(self._sums(self.embed("cues", graph.cues), graph.cue_bounds)),
            self.take(runs, graph.block_run),
            self.take(names, graph.inline_name),
            *self._from_above(graph, self.tanh(self.linear("down", sections))),
        )
        logits = [self.linear("score", blocks)]
        for number in range(self.rounds):
            content = self._probability(logits[-1]) * graph.size
            sent = self.join([self.tanh(self.linear(f"up{number}", blocks)) * graph.weight, content])
            running = self.running_sums(sent)
            inside = self._between(running, graph.around_section.bounds)
            total = self.take(inside[:, 0, -1:], graph.section_sections[:, 1]) + 0.02
            seen = self._summary(inside, graph.around_section, total)
            sections = sections + self.hidden(f"sections{number}", sections, seen, self.tanh(total / 4))
            total = self.take(total, graph.block_sections[:, 2])
            blocks = blocks + self.hidden(
                f"blocks{number}",
                blocks,
                self._summary(self._between(running, graph.around_block.bounds), graph.around_block, total),
                self._summary(self._sums(self.take(sent, graph.by_path), graph.alike.bounds), graph.alike, total),
                *self._from_above(graph, self.tanh(self.linear(f"down{number}", sections))),
            )
            logits.append(self.linear(f"score{number}", blocks))
        return logits, self.linear("page_type", sections)

    def _from_above(self, graph: PageGraph, sent: Floats) -> tuple[Floats, Floats]:
        """What each block hears from the nearest sections and the body, and the sum over all sections around it."""
        begun = self.take(self.running_sums(sent), graph.begun_and_ended[:, 0])
        ended = self.take(self.running_sums(self.take(sent, graph.by_end)), graph.begun_and_ended[:, 1])
        return self.take(sent, graph.block_sections).reshape(len(begun), -1), (begun - ended) / 3

    def _summary(self, sums: Floats, spans: Spans, total: Floats) -> Floats:
        """For each run of blocks: its mean message, its mean score and its share of the page's expected content."""
        content = sums[..., -1:]
        parts = [sums[..., :-1] * spans.per_weight, content * spans.per_size, content / total[:, None]]
        return self.join(parts).reshape(len(sums), -1)

    def _sums(self, rows: Floats, bounds: Indices) -> Floats:
        return self._between(self.running_sums(rows), bounds)

    def _between(self, running: Floats, bounds: Indices) -> Floats:
        return self.take(running, bounds[..., 1]) - self.take(running, bounds[..., 0])

    def _probability(self, logits: Floats) -> Floats:
        # The logistic function, in a form that cannot overflow.
        return self.tanh(logits / 2) / 2 + 0.5

    def linear(self, layer: str, inputs: Floats) -> Floats:
        weight, whole = self.weights[f"{layer}.weight"], len(inputs) // _ROWS * _ROWS
        products = np.empty((len(inputs), weight.shape[1]), np.float32)
        np.matmul(
            inputs[:whole].reshape(-1, _ROWS, len(weight)), weight, products[:whole].reshape(-1, _ROWS, weight.shape[1])
        )
        np.matmul(inputs[whole:], weight, products[whole:])
        products += self.weights[f"{layer}.bias"]
        return products

    def hidden(self, layer: str, *inputs: Floats) -> Floats:
        return np.maximum(self.linear(layer, self.join(inputs)), 0)

    def embed(self, table: str, rows: Indices) -> Floats:
        return self.take(self.weights[table], rows)

    def take(self, rows: Floats, indices: Indices) -> Floats:
        return rows.take(indices, 0)

    def running_sums(self, rows: Floats) -> Floats:
        """The sum of the rows before each row, and of all."""
        sums = np.zeros((len(rows) + 1, rows.shape[1]), np.float32)
        np.add.accumulate(rows, out=sums[1:])
        return sums

    def join(self, columns: Sequence[Floats]) -> Floats:
        return np.concatenate(columns, -1)

    def tanh(self, values: Floats) -> Floats:
        return np.tanh(values)


@cache
def trained() -> ContentModel:
    with files(__package__).joinpath("model.npz").open("rb") as file, np.load(file) as stored:
        return ContentModel(stored)
