"""Trains the main-content model on the tuning part of the corpus. Needs lightgbm and scikit-learn.

Each stage learns from what the one before said about sites it had not seen, as it will be in use.
"""

import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any, TypeVar

import lightgbm
import numpy as np
from corpus import REPOSITORY, Sample, samples, words
from labels import block_labels
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from browsergate.content import visible_tree
from browsergate.content.main.features import FIRST_WORDS, first_look, second_look, wording
from browsergate.content.main.layout import OPENING, Floats, Layout, words_of
from browsergate.content.main.model import Forest, Network, network_inputs
from browsergate.content.main.names import read_name
from browsergate.content.main.outline import outline_of

MODEL = REPOSITORY / "src" / "browsergate" / "content" / "main" / "model.npz"
FOLDS = 4
LEAVES = 16
FIRST_TREES, SECOND_TREES = 100, 160
NETWORKS, HIDDEN, EPOCHS = 3, 40, 8
# A word counts only if this many sites use it, so that no weight belongs to one site.
MIN_SITES = 8
BOOSTING = {
    "objective": "cross_entropy",
    "num_leaves": LEAVES,
    "feature_fraction": 0.3,
    "min_data_in_leaf": 150,
    "lambda_l2": 30,
    "max_bin": 63,
    "use_missing": False,
    "num_threads": 1,
    "deterministic": True,
    "force_col_wise": True,
    "verbose": -1,
}

Fitted = TypeVar("Fitted")


@dataclass
class Example:
    sample: Sample
    layout: Layout
    labels: Floats
    # Blocks that barely move the score are sampled; `weights` makes up for those left out.
    chosen: np.ndarray
    weights: Floats
    features: Floats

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
    return Example(sample, layout, labels, chosen, (weights / chance)[chosen], np.empty(0, np.float32))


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


def fit_forest(examples: list[Example], trees: int, rate: float) -> Forest:
    data = np.hstack([example.features[:, example.chosen] for example in examples]).T
    labels, weights = targets(examples)
    booster = lightgbm.train({**BOOSTING, "learning_rate": rate}, lightgbm.Dataset(data, labels, weight=weights), trees)
    forest = forest_of([tree["tree_structure"] for tree in booster.dump_model()["tree_info"]])
    assert np.allclose(forest.probability(data[:500].T), booster.predict(data[:500]), atol=1e-3)
    return forest


def forest_of(trees: list[dict[str, Any]]) -> Forest:
    shape = (LEAVES - 1, len(trees))
    forest = Forest(
        np.zeros(shape, np.int16),
        np.zeros(shape, np.float32),
        np.zeros(shape, np.uint16),
        np.zeros((len(trees), LEAVES), np.float32),
    )

    def place(node: dict[str, Any], tree: int, first: int) -> int:
        """Numbers the leaves under a node from `first`, left to right, and returns the next number."""
        if "leaf_value" in node:
            forest.leaves[tree, first] = node["leaf_value"]
            return first + 1
        middle = place(node["left_child"], tree, first)
        at = node["split_index"], tree
        forest.feature[at] = node["split_feature"]
        # Rounded down, so that comparing in single precision gives the same answer.
        threshold = np.float32(node["threshold"])
        forest.threshold[at] = threshold if float(threshold) <= node["threshold"] else np.nextafter(threshold, -np.inf)
        forest.rules_out[at] = (1 << middle) - (1 << first)
        return place(node["right_child"], tree, middle)

    for index, tree in enumerate(trees):
        place(tree, index, 0)
    return forest


def fit_network(examples: list[Example]) -> Network:
    inputs = np.vstack([network_inputs(e.layout, e.features)[e.chosen] for e in examples])
    centre, spread = inputs.mean(axis=0), inputs.std(axis=0) + 0.1
    inputs = (inputs - centre) / spread
    labels, weights = targets(examples)
    # Small networks trained apart and set side by side are steadier than one large one.
    members = [MLPClassifier((HIDDEN,), alpha=0.1, batch_size=512, random_state=seed) for seed in range(NETWORKS)]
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
    return Network(*(part.astype(np.float32) for part in parts))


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
        example.features = first_look(example.layout, wording(example.layout, *weights))

    network = fit_network(examples)
    fit_first = partial(fit_forest, trees=FIRST_TREES, rate=0.12)
    first = fit_first(examples)
    for example, forest in unseen(examples, fit_first):
        verdicts = second_look(example.layout, forest.probability(example.features))
        example.features = np.vstack([example.features, verdicts])
    second = fit_forest(examples, SECOND_TREES, 0.06)

    for name, part in (("first", first), ("second", second), ("network", network)):
        stored |= {f"{name}_{field}": array for field, array in asdict(part).items()}
    return stored


def main() -> None:
    examples = list(filter(None, map(example_of, samples(held_out=False))))
    np.savez_compressed(MODEL, **train(examples))
    print(f"{len(examples)} pages, {MODEL.stat().st_size // 1024} KB")


if __name__ == "__main__":
    main()
