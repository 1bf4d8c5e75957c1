"""Trains the main-content model on the corpus, or estimates it by cross-validation over sites. Needs PyTorch.

The corpus's articles are long, so the model also sees each cut down to a short story among comments and teasers.
"""

import argparse
import random
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from augmentation import clutter_of, short_story
from corpus import FOLDS, REPOSITORY, Sample, samples, words
from labels import block_labels
from network import Network, batch_of
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from browsergate.content import visible_tree
from browsergate.content.main_content.features import score_features
from browsergate.content.main_content.layout import BlockLayout, Floats, floats
from browsergate.content.main_content.model import Inputs, inputs_of, load
from browsergate.content.main_content.names import read_name
from browsergate.content.main_content.outline import outline_of
from browsergate.content.main_content.words import CUES

MODEL = REPOSITORY / "src" / "browsergate" / "content" / "main_content" / "model.npz"
EPOCHS, PAGES_A_STEP, LEARNING_RATE, WEIGHT_DECAY = 10, 8, 6e-3, 0.5
SHORTENED_SHARE, NAMELESS_SHARE = 0.35, 0.15
WORD_DROPOUT = 0.3
# A word counts only if this many sites use it, so that no weight belongs to one site.
MIN_SITES = 10
# Longer pages are visited less often, since they cost more and count the same.
TYPICAL_BLOCKS = 700


@dataclass
class Example:
    layout: BlockLayout
    inputs: Inputs
    labels: Floats
    weights: Floats


def labelled(sample: Sample):
    outline = outline_of(visible_tree(sample.html, sample.url))
    return sample, outline, block_labels([block.text for block in outline.blocks], sample.text)


def known_names(pages, layouts):
    """The words in names that enough sites use, each with its row in the embedding table."""
    sites = defaultdict(set)
    for (sample, _, _), layout in zip(pages, layouts, strict=True):
        for name in {*layout.names, *layout.inline_names, layout.page_name}:
            for word in read_name(name)[0]:
                sites[word].add(sample.site)
    return {word: row for row, word in enumerate(sorted(word for word in sites if len(sites[word]) >= MIN_SITES))}


def example_of(layout, labels, wanted, names, cues):
    """`wanted` is the number of words in the reference text, or None if that is just the blocks with a label."""
    counts, labels = floats([len(text.split()) for text in layout.texts]), floats(labels)
    wanted = wanted or labels @ counts
    weights = np.minimum((counts + 1) / (wanted + 100), 0.1)
    # A page whose text is mostly not in the HTML teaches little.
    weights *= min(1, 3 / weights.sum()) * min(1, labels @ counts / (wanted + 1) + 0.1)
    return Example(layout, inputs_of(layout, names, cues), labels, floats(weights))


def loss_of(network, examples, rng):
    """Cross-entropy, with each block weighed by its share of its page's score."""
    pages = [(each.layout, each.inputs, 0.9 if rng.random() < NAMELESS_SHARE else WORD_DROPOUT) for each in examples]
    labels = torch.from_numpy(np.concatenate([example.labels for example in examples]))
    weights = torch.from_numpy(np.concatenate([example.weights for example in examples]))
    *earlier, last = (
        torch.binary_cross_entropy_with_logits(each, labels) @ weights for each in network(batch_of(pages))
    )
    return last + 0.5 * sum(earlier)


def train(pages, seed=0):
    """The arrays of a model fitted to these labelled pages."""
    rng = random.Random(seed)
    torch.manual_seed(seed)
    layouts = [BlockLayout(outline) for _, outline, _ in pages]
    known = known_names(pages, layouts), {cue: row for row, cue in enumerate(CUES)}
    clutter = [each for sample, *page in pages if sample.type == "article" for each in clutter_of(*page)]
    variants = []
    for (sample, outline, labels), layout in zip(pages, layouts, strict=True):
        variants.append([example_of(layout, labels, words(sample.text).total(), *known)])
        for _ in range(2 if sample.type == "article" else 0):
            shorter, remaining = short_story(outline, labels, clutter, rng)
            variants[-1].append(example_of(BlockLayout(shorter), remaining, None, *known))
    features = np.vstack([each[0].inputs.features[::5] for each in variants])
    first = variants[0][0]
    widths = score_features(first.layout, first.labels).shape[1], len(first.inputs.starts)
    network = Network(*map(len, known), features.mean(axis=0), features.std(axis=0) + 0.1, *widths)
    average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(0.995))
    visits = [
        rng.choice(each[1:]) if each[1:] and rng.random() < SHORTENED_SHARE else each[0]
        for _ in range(EPOCHS)
        for each in rng.sample(variants, len(variants))
        if rng.random() < TYPICAL_BLOCKS / each[0].layout.count
    ]
    steps = range(0, len(visits), PAGES_A_STEP)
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
    network = average.module.eval()
    arrays = network.arrays() | {"names": np.array(" ".join(known[0])), "words": np.array(" ".join(known[1]))}
    expected = network(batch_of([(first.layout, first.inputs, 0)]))[-1].sigmoid().detach().numpy()
    np.testing.assert_allclose(load(arrays).scores(first.layout), expected, atol=0.02, err_msg="the networks differ")
    return arrays


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folds", type=Path, help="write here one model for each fold, fitted to the other folds")
    folder = parser.parse_args().folds
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    pages = [page for page in map(labelled, samples()) if page[1].blocks]
    if folder:
        folder.mkdir(exist_ok=True)
        for fold in range(FOLDS):
            np.savez(folder / f"{fold}.npz", **train([page for page in pages if page[0].fold != fold]))
    else:
        np.savez_compressed(MODEL, **train(pages))


if __name__ == "__main__":
    main()
