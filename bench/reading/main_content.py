"""Main-content F1 and CPU time of `read` on the corpus and the news stories, by page type.

The shipped model has seen all these pages. With `--folds`, each page is read by a model that has not seen its site.
"""

import argparse
import time
from collections import defaultdict
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from statistics import fmean, median

import numpy as np
from corpus import Sample, samples, text_f1
from stories import stories

from browsergate.content import read
from browsergate.content.main_content.model import ContentModel

READERS = ("browsergate", "rs_trafilatura", "trafilatura", "resiliparse")
selection = import_module("browsergate.content.main_content.selection")
UTF8 = "text/html; charset=utf-8"


def extracted(reader: str, sample: Sample, body: bytes) -> str:
    if reader == "browsergate":
        return read(body, sample.url, UTF8).markdown
    html = body.decode(errors="replace")
    if reader == "resiliparse":
        return import_module("resiliparse.extract.html2text").extract_plain_text(html, main_content=True)
    result = import_module(reader).extract(html, url=sample.url)
    return (result.main_content if reader == "rs_trafilatura" else result) or ""


@cache
def fold_model(folder: Path, fold: int) -> ContentModel:
    return ContentModel(np.load(folder / f"{fold}.npz"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folds", type=Path, help="the folder of models that `train.py --folds` wrote")
    parser.add_argument("--worst", type=int, default=5, help="how many of the worst pages to list")
    parser.add_argument("--reader", choices=READERS, default=READERS[0], help="a peer must be installed")
    arguments = parser.parse_args()
    # Only the folds that have a model are scored.
    pages = [
        each
        for each in (*samples(), *stories())
        if not arguments.folds or (arguments.folds / f"{each.fold}.npz").exists()
    ]
    for sample in pages[:10]:
        extracted(arguments.reader, sample, sample.body)

    by_type = defaultdict(list)
    scored, seconds = [], []
    for sample in pages:
        if arguments.folds:
            selection.trained = partial(fold_model, arguments.folds, sample.fold)
        body = sample.body
        start = time.process_time()
        text = extracted(arguments.reader, sample, body)
        seconds.append(time.process_time() - start)
        f1 = text_f1(text, sample.text)
        scored.append((f1, sample.id, sample.type, sample.url))
        if sample.type != "news":
            by_type["whole corpus"].append(f1)
        by_type[sample.type].append(f1)
    for name, scores in sorted(by_type.items()):
        print(f"{name:<14} F1 {fmean(scores):.3f}  n={len(scores)}")
    print(f"CPU a page: mean {fmean(seconds) * 1000:.1f} ms, median {median(seconds) * 1000:.1f} ms")
    for f1, identifier, kind, url in sorted(scored)[: arguments.worst]:
        print(f"{f1:.2f} {identifier} {kind} {url[:80]}")


if __name__ == "__main__":
    main()
