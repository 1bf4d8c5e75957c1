"""Trains every extraction scorer, writes its weights, and prints figures cross-validated by site.

    python -m bench.extraction.train [TASK ...] [--errors]

A task is a module `train_TASK.py` beside this one, with a function `train(corpus, errors)`.
"""

import argparse
import importlib
from pathlib import Path

TASKS = sorted(path.stem.removeprefix("train_") for path in Path(__file__).parent.glob("train_*.py"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=TASKS, help=f"of {', '.join(TASKS)}; all by default")
    parser.add_argument("--corpus", type=Path, default=Path("../shared/corpus"))
    parser.add_argument("--errors", action="store_true", help="list the mistakes made on held-out sites")
    options = parser.parse_args()
    for task in options.tasks:
        importlib.import_module(f"bench.extraction.train_{task}").train(options.corpus, options.errors)


if __name__ == "__main__":
    main()
