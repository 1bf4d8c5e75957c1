"""Trains the main-content model on the corpus and the news stories, or one for each fold of sites. Needs PyTorch.

The pages are few, so the model also sees each cut down, among other sites' comments and in other sites' templates.
"""

import argparse
import random
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from augmentation import Augmenter
from corpus import FOLDS, REPOSITORY, Sample, samples, words
from cues import CUES
from labels import block_labels
from network import TorchNetwork, batch_of
from stories import stories
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from browsergate.content import visible_tree
from browsergate.content.main_content.graph import PageGraph, graph_of
from browsergate.content.main_content.layout import BlockLayout
from browsergate.content.main_content.model import PAGE_TYPES, ROUNDS
from browsergate.content.main_content.names import read_name
from browsergate.content.main_content.outline import outline_of
from browsergate.content.main_content.words import DENSE, Floats, floats

MODEL = REPOSITORY / "src" / "browsergate" / "content" / "main_content" / "model.npz"
EPOCHS, PAGES_A_STEP, LEARNING_RATE, WEIGHT_DECAY = 10, 12, 6e-3, 1.0
PAGE_TYPE_WEIGHT, EARLY_ROUND_WEIGHT = 0.15, 0.3
VARIANTS, VARIANT_SHARE = 3, 0.6
NAMELESS_SHARE, WORD_DROPOUT = 0.15, 0.3
# A word counts only if this many sites use it, so that no weight belongs to one site.
MIN_SITES = 10
# Longer pages are visited less often, since they cost more and count the same.
TYPICAL_BLOCKS = 500


@dataclass
class Example:
    graph: PageGraph
    type: int
    labels: Floats
    weights: Floats


def labelled(sample: Sample):
    outline = outline_of(visible_tree(sample.html, sample.url))
    return sample, outline, block_labels([block.text for block in outline.blocks], sample.text)


def vocabulary_of(pages):
    """The words in names that enough sites use, each with its row in the embedding table."""
    sites = defaultdict(set)
    for sample, outline, _ in pages:
        names = {box.name for box in outline.boxes} | {block.inline_name for block in outline.blocks}
        for word in {word for name in (*names, outline.page_name) for word in read_name(name)[0]}:
            sites[word].add(sample.site)
    return {word: row for row, word in enumerate(sorted(word for word in sites if len(sites[word]) >= MIN_SITES))}


def example_of(kind, outline, labels, vocabulary, wanted=0):
    """`wanted` is the number of words in the reference text, if that is more than the blocks with a label."""
    layout, labels = BlockLayout(outline), floats(labels)
    counts = floats([len(text.split()) for text in layout.texts]) + layout.words.class_counts[DENSE, :-1] / 3
    found = labels @ counts
    weights = np.minimum((counts + 1) / (max(wanted, found) + 100), 0.1)
    # A page whose text is mostly not in the HTML teaches little.
    weights *= min(1, 3 / weights.sum()) * min(1, found / (wanted + 1) + 0.1)
    return Example(graph_of(layout, vocabulary, CUES), PAGE_TYPES.index(kind), labels, floats(weights))


def variants_of(pages, vocabulary, rng):
    """For each page, the page itself and then some made from it."""
    # Articles are most of the pages and the easiest, so the others count twice.
    pages = [*pages, *(page for page in pages if page[0].type not in ("article", "news"))]
    typed = [
        ("article" if sample.type == "news" else sample.type, outline, labels) for sample, outline, labels in pages
    ]
    augmenter = Augmenter(typed)
    return [
        [
            example_of(*page, vocabulary, words(pages[index][0].text).total()),
            *(example_of(page[0], *augmenter.variant(index, rng), vocabulary) for _ in range(VARIANTS)),
        ]
        for index, page in enumerate(typed)
    ]


def word_mask(rows_by_page, shares_dropped):
    """A word is dropped from a whole page at once, as if the site had chosen another."""
    pages = zip(rows_by_page, shares_dropped, strict=True)
    return torch.cat([torch.rand(rows.max(initial=0) + 1)[rows] >= share for rows, share in pages])[:, None]


def loss_of(network, examples, rng):
    """Cross-entropy with each block weighed by its share of the page's words, and that of the page's type."""
    graphs = [example.graph for example in examples]
    dropped = [0.9 if rng.random() < NAMELESS_SHARE else WORD_DROPOUT for _ in examples]
    network.word_masks = {
        "names": word_mask([graph.name_words for graph in graphs], dropped),
        "cues": word_mask([graph.cues for graph in graphs], dropped),
    }
    batch = batch_of(graphs)
    logits, page_types = network(batch)
    labels = torch.from_numpy(np.concatenate([example.labels for example in examples]))
    weights = torch.from_numpy(np.concatenate([example.weights for example in examples]))
    *earlier, last = (binary_cross_entropy_with_logits(each[:, 0], labels, weights, reduction="sum") for each in logits)
    types = torch.tensor([example.type for example in examples])
    type_loss = cross_entropy(page_types[batch.block_sections[:, 2].unique_consecutive()], types, reduction="sum")
    return last + EARLY_ROUND_WEIGHT * sum(earlier) + PAGE_TYPE_WEIGHT * type_loss


def fit(rounds, variants, vocabulary, rng):
    """The arrays of one network fitted to these examples."""
    torch.manual_seed(rng.randrange(2**32))
    sample = batch_of([each[0].graph for each in variants[::6]])
    network = TorchNetwork(rounds, {"names": len(vocabulary), "cues": len(CUES.splitlines())}, sample)
    visits = [
        rng.choice(each[1:]) if rng.random() < VARIANT_SHARE else each[0]
        for _ in range(EPOCHS)
        for each in rng.sample(variants, len(variants))
        if rng.random() < TYPICAL_BLOCKS / len(each[0].labels)
    ]
    steps = range(0, len(visits), PAGES_A_STEP)
    average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(1 - 8 / len(steps)))
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, LEARNING_RATE, len(steps), pct_start=0.1, anneal_strategy="linear"
    )
    for start in steps:
        loss_of(network, visits[start : start + PAGES_A_STEP], rng).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 5)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
        average.update_parameters(network)
    return average.module.arrays()


def train(pages):
    rng, vocabulary = random.Random(0), vocabulary_of(pages)
    variants = variants_of(pages, vocabulary, rng)
    stored = {"vocabulary": np.array(" ".join(vocabulary)), "cue_words": np.array(CUES)}
    for number, rounds in enumerate(ROUNDS):
        stored |= {f"{number}/{name}": array for name, array in fit(rounds, variants, vocabulary, rng).items()}
    return stored


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folds", type=Path, help="write here one model for each fold, fitted to the other folds")
    folder = parser.parse_args().folds
    # A variant may nest one page inside another.
    sys.setrecursionlimit(5_000)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    pages = [page for page in map(labelled, [*samples(), *stories()]) if page[1].blocks]
    if folder:
        folder.mkdir(exist_ok=True)
        for fold in range(FOLDS):
            np.savez(folder / f"{fold}.npz", **train([page for page in pages if page[0].fold != fold]))
    else:
        np.savez_compressed(MODEL, **train(pages))


if __name__ == "__main__":
    main()
