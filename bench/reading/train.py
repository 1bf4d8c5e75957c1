"""Trains the main-content model on the tuning part of the corpus. Needs scikit-learn.

Each stage learns from what the one before said about sites it had not seen, as it will be in use.
"""

import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass
from typing import TypeVar

import numpy as np
from corpus import REPOSITORY, Sample, samples, words
from labels import block_labels
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from browsergate.content import visible_tree
from browsergate.content.main_content.features import FIRST_WORDS
from browsergate.content.main_content.layout import OPENING, Floats, Layout, words_of
from browsergate.content.main_content.model import Perceptron, first_inputs, second_inputs
from browsergate.content.main_content.names import read_name
from browsergate.content.main_content.outline import outline_of

MODEL = REPOSITORY / "src" / "browsergate" / "content" / "main" / "model.npz"
FOLDS = 4
NETWORKS, HIDDEN, EPOCHS = 3, 40, 8
# A word counts only if this many sites use it, so that no weight belongs to one site.
MIN_SITES = 8

Fitted = TypeVar("Fitted")


@dataclass
class Example:
    sample: Sample
    layout: Layout
    labels: Floats
    # Blocks that barely move the score are sampled; `weights` makes up for those left out.
    chosen: np.ndarray
    weights: Floats
    inputs: Floats

    @property
    def fold(self) -> int:
        return zlib.crc32(self.sample.site.encode()) // 4 % FOLDS


def example_of(sample: Sample) -> Example | None:
    outline = outline_of(visible_tree(sample.html, sample.url))
    if not outline.blocks:
        return None
    layout = Layout(outline)
    labels = np.array(block_labels(layout.texts, sample.text), np.float32)
    sizes = np.array([words(text).total() for text in layout.texts])
    wanted = words(sample.text).total()
    # A block matters by its share of the page's score. A page whose text is mostly not in the HTML teaches little.
    weights = np.minimum((sizes + 1) / (wanted + 100), 0.1) * 300 * min(1, labels @ sizes / wanted + 0.1)
    chance = np.minimum(1, weights / 3)
    chosen = np.random.default_rng(zlib.crc32(sample.id.encode())).random(len(chance)) < chance
    return Example(sample, layout, labels, chosen, np.minimum(weights / chance, 15)[chosen], np.empty(0, np.float32))


def names_around(layout: Layout, block: int) -> Iterator[str]:
    box = layout.box[block]
    while box:
        yield from read_name(layout.names[box])[0]
        box = layout.parents[box]


def first_words(layout: Layout, block: int) -> list[str]:
    return words_of(layout.texts[block][:OPENING])[:FIRST_WORDS]


def fit_words(
    examples: list[Example], bag: Callable[[Layout, int], Iterable[str]], strength: float
) -> dict[str, float]:
    bags: list[Counter[str]] = []
    sites = defaultdict(set)
    for example in examples:
        own = [Counter(bag(example.layout, block)) for block in np.flatnonzero(example.chosen)]
        bags += own
        for word in set().union(*own):
            sites[word].add(example.sample.site)
    columns = {word: at for at, word in enumerate(sorted(word for word in sites if len(sites[word]) >= MIN_SITES))}
    cells = [
        (count, row, columns[word]) for row, own in enumerate(bags) for word, count in own.items() if word in columns
    ]
    counts, rows, places = np.array(cells).T
    labels, weights = targets(examples)
    fitted = LogisticRegression(C=strength, solver="liblinear", dual=True, max_iter=200, tol=0.1, random_state=0).fit(
        sparse.csr_matrix((counts, (rows, places)), (len(bags), len(columns))), labels > 0.5, np.sqrt(weights)
    )
    return {word: round(float(weight), 3) for word, weight in zip(columns, fitted.coef_[0], strict=True)}


def fit_wording(examples: list[Example]) -> tuple[dict[str, float], dict[str, float]]:
    return (
        fit_words(examples, names_around, 0.002),
        fit_words(examples, first_words, 0.03),
    )


def targets(examples: list[Example]) -> tuple[Floats, Floats]:
    return np.concatenate([e.labels[e.chosen] for e in examples]), np.concatenate([e.weights for e in examples])


def fit_network(examples: list[Example]) -> Perceptron:
    inputs = np.vstack([example.inputs[example.chosen] for example in examples])
    centre, spread = inputs.mean(axis=0), inputs.std(axis=0) + 0.1
    inputs = (inputs - centre) / spread
    labels, weights = targets(examples)
    # Small networks trained apart and set side by side are steadier than one large one.
    members = [MLPClassifier((HIDDEN,), alpha=0.3, batch_size=512, random_state=seed) for seed in range(NETWORKS)]
    order = np.random.default_rng(0)
    for member in members:
        for _ in range(EPOCHS):
            at = order.permutation(len(inputs))
            member.partial_fit(inputs[at], labels[at] > 0.5, (weights / weights.mean())[at], classes=[False, True])
    hidden = np.hstack([member.coefs_[0] for member in members]) / spread[:, None]
    parts = (
        hidden,
        np.concatenate([member.intercepts_[0] for member in members]) - centre @ hidden,
        np.vstack([member.coefs_[1] for member in members]) / NETWORKS,
        np.mean([member.intercepts_[1] for member in members], axis=0),
    )
    return Perceptron(*(part.astype(np.float32) for part in parts))


def unseen(examples: list[Example], fit: Callable[[list[Example]], Fitted]) -> list[tuple[Example, Fitted]]:
    """Each example, with a model fitted on other sites."""
    fitted = [fit([example for example in examples if example.fold != fold]) for fold in range(FOLDS)]
    return [(example, fitted[example.fold]) for example in examples]


def train(examples: list[Example]) -> dict[str, np.ndarray]:
    stored = {}
    for kind, weights in zip(("names", "words"), fit_wording(examples), strict=True):
        telling = {word: weight for word, weight in weights.items() if abs(weight) >= 0.01}
        stored[kind], stored[f"{kind}_weights"] = np.array(list(telling)), np.array(list(telling.values()), np.float32)
    for example, weights in unseen(examples, fit_wording):
        example.inputs = first_inputs(example.layout, *weights)
    first = fit_network(examples)
    for example, network in unseen(examples, fit_network):
        example.inputs = second_inputs(example.layout, example.inputs, network.probability(example.inputs))
    for name, part in (("first", first), ("second", fit_network(examples))):
        stored |= {f"{name}_{field}": array for field, array in asdict(part).items()}
    return stored


def main() -> None:
    examples = list(filter(None, map(example_of, samples(held_out=False))))
    np.savez_compressed(MODEL, **train(examples))
    print(f"{len(examples)} pages, {MODEL.stat().st_size // 1024} KB")


if __name__ == "__main__":
    main()
