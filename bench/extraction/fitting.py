"""Fits the extraction scorers, and splits sites into folds for cross-validation."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import optimize, sparse

from browsergate.extract import scoring

WEIGHTS = Path(scoring.__file__).parent / "weights"
FOLDS = 5

Weights = dict[str, float]


@dataclass(frozen=True)
class Choice:
    """One training example: rival candidates, and which of them are right. Several may be, or none."""

    site: str
    rivals: Sequence[scoring.Features]
    right: Sequence[bool]
    weight: float = 1.0


def fold_of(site: str) -> int:
    return hashlib.sha256(site.encode()).digest()[0] % FOLDS


def fit(
    choices: Sequence[Choice], penalty: float = 1.0, prior: Mapping[str, float] | None = None, keep_signs: bool = False
) -> Weights:
    """The weights that make the right rivals likeliest, with an L2 penalty on their distance from `prior`.

    With `keep_signs`, a weight may shrink to 0 but never takes the opposite sign to its prior.
    """
    prior = prior or {}
    columns = {name: at for at, name in enumerate(prior)}
    values, indices, starts, right, groups = [], [], [0], [], []
    for number, choice in enumerate(choices):
        # The last rival of each choice is "none of these", which has no features.
        for features, is_right in zip([*choice.rivals, {}], [*choice.right, not any(choice.right)], strict=True):
            for name, value in features.items():
                if value:
                    values.append(float(value))
                    indices.append(columns.setdefault(name, len(columns)))
            starts.append(len(values))
            right.append(is_right)
            groups.append(number)
    matrix = sparse.csr_array((values, indices, starts), shape=(len(right), len(columns)))
    group, wrong = np.array(groups), ~np.array(right)
    first = np.flatnonzero(np.diff(group, prepend=-1))
    counts = np.array([choice.weight for choice in choices])
    centre = np.array([prior.get(name, 0.0) for name in columns], dtype=float)

    def softmax(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        top = np.maximum.reduceat(scores, first)
        odds = np.exp(scores - top[group])
        totals = np.add.reduceat(odds, first)
        return odds / totals[group], np.log(totals) + top

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = matrix @ weights
        (every, log_all), (good, log_right) = softmax(scores), softmax(np.where(wrong, -np.inf, scores))
        distance = weights - centre
        value = counts @ (log_all - log_right) + penalty * distance @ distance / 2
        return value, matrix.T @ ((every - good) * counts[group]) + penalty * distance

    bounds = optimize.Bounds(np.where(centre > 0, 0, -np.inf), np.where(centre < 0, 0, np.inf)) if keep_signs else None
    best = optimize.minimize(loss, centre, jac=True, method="L-BFGS-B", bounds=bounds).x
    return {name: round(float(best[at]), 3) for name, at in sorted(columns.items()) if abs(best[at]) >= 0.005}


def save(name: str, weights: Weights) -> None:
    WEIGHTS.mkdir(exist_ok=True)
    (WEIGHTS / f"{name}.json").write_text(json.dumps(weights, indent=0, ensure_ascii=False) + "\n", encoding="utf-8")
    scoring.scorer.cache_clear()


@contextmanager
def using(name: str, weights: Weights) -> Iterator[None]:
    """Runs the extractor with other weights than the saved ones, such as those of one fold."""
    scorer = scoring.scorer(name)
    saved, scorer.weights = scorer.weights, weights
    try:
        yield
    finally:
        scorer.weights = saved
