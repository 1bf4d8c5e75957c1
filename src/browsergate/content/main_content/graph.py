"""A page as the network's input: features, names, and the runs of blocks that each block and section looks at."""

from collections.abc import Mapping
from itertools import chain
from typing import NamedTuple

import numpy as np

from browsergate.content.main_content.features import features_of
from browsergate.content.main_content.layout import BlockLayout, sums_between
from browsergate.content.main_content.names import read_name
from browsergate.content.main_content.words import Floats, Indices, floats

# The words that say what a block is, as in "Share this" or "Related posts", come in its first characters.
_OPENING = 80
_NEARBY = 5


class Spans(NamedTuple):
    """For each block or section, some runs of blocks to average over."""

    # A start and an end, by block or section and by run.
    bounds: Indices
    # What turns a run's sum of messages into a mean, and its expected content into a share of its text.
    per_weight: Floats
    per_size: Floats


class PageGraph(NamedTuple):
    """Fields named `..._bounds` hold starts and ends in the field before them."""

    block_features: Floats
    section_features: Floats
    # The words of the page's distinct names, as rows of the embedding table.
    name_words: Indices
    name_bounds: Indices
    # The distinct name of each box, and the runs of boxes that hold the same blocks.
    box_name: Indices
    run_bounds: Indices
    block_run: Indices
    section_run: Indices
    inline_name: Indices
    page_name: Indices
    cues: Indices
    cue_bounds: Indices
    # How much each block counts in a mean, and its size in thousands of letters.
    weight: Floats
    size: Floats
    # For each block: the section around it, the one around that, and the body. For each section: the last two.
    block_sections: Indices
    section_sections: Indices
    # The sections in the order of their ends, and how many have begun and ended at each block.
    by_end: Indices
    begun_and_ended: Indices
    around_block: Spans
    around_section: Spans
    # The blocks in the order of their paths, and the run of that order which has each block's path.
    by_path: Indices
    alike: Spans


def graph_of(layout: BlockLayout, vocabulary: Mapping[str, int], cue_words: str) -> PageGraph:
    outline, position, count, words = layout.outline, layout.position, layout.count, layout.words
    distinct = {outline.page_name: 0}
    box_name = [distinct.setdefault(box.name, len(distinct)) for box in outline.boxes]
    inline_name = [distinct.setdefault(block.inline_name, len(distinct)) for block in outline.blocks]
    rows = [[vocabulary[word] for word in read_name(name)[0] if word in vocabulary] for name in distinct]
    name_ends = np.cumsum([0, *map(len, rows)])
    cues = words.cues(cue_words)
    used = np.flatnonzero((cues >= 0) & (words.offset < _OPENING))

    weight, size = np.sqrt(layout.size), layout.size / 1000
    measures, first, heading = np.array([weight, size]), position * 0, layout.last_heading
    around_block = [
        [position - 1, position + 1, position - _NEARBY, position + 1, heading, first],
        [position, position + 2, position, position + _NEARBY + 1, heading + 1, position],
    ]
    start, end, zero = layout.start, layout.end, layout.start * 0
    around_section = [[start, start, start - 1, zero], [end, start + 1, start, start]]
    by_path, by_end = np.argsort(layout.path), np.argsort(end)
    alike = np.searchsorted(layout.path[by_path], [[layout.path], [layout.path + 1]])
    return PageGraph(
        *features_of(layout),
        name_words=np.fromiter(chain.from_iterable(rows), np.intp),
        name_bounds=np.array([name_ends[:-1], name_ends[1:]]).T,
        box_name=np.array(box_name),
        run_bounds=layout.runs.T,
        block_run=layout.block_run,
        section_run=layout.section_run,
        inline_name=np.array(inline_name),
        page_name=zero,
        cues=cues[used],
        cue_bounds=np.searchsorted(words.text[used], [position, position + 1]).T,
        weight=weight[:, None],
        size=size[:, None],
        block_sections=np.array([layout.section, layout.parent[layout.section], first]).T,
        section_sections=np.array([layout.parent, zero]).T,
        by_end=by_end,
        begun_and_ended=np.array([np.searchsorted(each, position, "right") for each in (start, end[by_end])]).T,
        around_block=_spans(measures, np.clip(around_block, 0, count)),
        around_section=_spans(measures, np.maximum(around_section, 0)),
        by_path=by_path,
        alike=_spans(measures[:, by_path], alike),
    )


def _spans(measures: Floats, bounds: Indices) -> Spans:
    bounds = bounds.T
    weight, size = sums_between(measures, bounds[..., 0], bounds[..., 1])[..., None]
    return Spans(bounds, floats(1 / (weight + 1)), floats(1 / (size + 0.001)))
