"""An outline as arrays, so that every block is measured at once."""

import re
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from browsergate.content.main_content.names import read_name
from browsergate.content.main_content.outline import BOX_TAGS, HEADINGS, BlockOutline
from browsergate.content.main_content.words import words_of

Floats = NDArray[np.float32]
Indices = NDArray[np.intp]

TAG_CODES = {tag: code for code, tag in enumerate(BOX_TAGS)}
_PRICE = re.compile(r"[$€£¥₹]")
# How much of a block is read word by word.
_OPENING = 100


class BlockLayout:
    """An outline as arrays. Features are rows, with a column for each block."""

    def __init__(self, outline: BlockOutline) -> None:
        boxes, blocks = outline.boxes, outline.blocks
        self.texts = texts = [block.text for block in blocks]
        self.count = len(blocks)
        self.title, self.description = outline.title, outline.description
        self.page_name, self.readable = outline.page_name, outline.readable
        self.names = [box.name for box in boxes]
        self.inline_names = [block.inline_name for block in blocks]
        self.parents = [box.parent for box in boxes]
        self.start = np.array([box.start for box in boxes])
        self.end = np.array([box.end for box in boxes])
        self.box = np.array([block.box for block in blocks])
        self.box_tag = np.array([TAG_CODES.get(box.tag, 1) for box in boxes])
        self.tag = self.box_tag[self.box]
        lengths = np.array(list(map(len, texts)))
        # The page's characters, and where each block's begin.
        self.codes = np.frombuffer("".join(texts).encode("utf-32-le", "replace"), np.uint32)
        self.offsets = np.cumsum(lengths) - lengths
        # Sizes are in letters. A Chinese, Japanese or Korean character counts as three.
        self.size = floats(lengths + 2 * self.per_block((self.codes >= 0x3040) & (self.codes < 0xD7B0)))
        self.linked = floats([block.linked for block in blocks] * self.size / lengths)
        self.bold = floats([block.bold for block in blocks] * self.size / lengths)
        self.images = np.bincount([min(at, self.count - 1) for _, at in outline.images], minlength=self.count)
        self.heading = (self.tag >= TAG_CODES[HEADINGS[0]]) & (self.tag <= TAG_CODES[HEADINGS[-1]])
        self.position = np.arange(self.count)
        first = dict(zip(reversed(texts), range(self.count - 1, -1, -1), strict=True))
        self.repeated: NDArray[np.bool_] = np.array([first[text] for text in texts]) != self.position
        self.priced = floats([_PRICE.search(text, 0, 60) is not None for text in texts])

        inherited = [kinds for _, kinds in map(read_name, self.names)]
        depth, path = [0] * len(boxes), [0] * len(boxes)
        shapes: dict[tuple[int, int], int] = {}
        for index, parent, tag in zip(range(1, len(boxes)), self.parents[1:], self.box_tag[1:].tolist(), strict=True):
            inherited[index] |= inherited[parent]
            depth[index] = depth[parent] + 1
            path[index] = shapes.setdefault((path[parent], tag), len(shapes) + 1)
        self.inherited = np.array(inherited)[self.box]
        self.depth = np.array(depth)
        # Blocks reached by the same tags play the same part: paragraphs of a text, titles of cards.
        self.path = np.array(path)[self.box]
        # Wrappers that add no text are skipped, so that "one box out" means the same on every site. They come
        # straight before what they wrap, so the outermost is the start of a run of boxes with the same blocks.
        starts_run = np.r_[True, (np.diff(self.start) != 0) | (np.diff(self.end) != 0)]
        self.outermost = np.maximum.accumulate(np.arange(len(boxes)) * starts_run)
        outwards = np.array(self.parents)[self.outermost]
        self.levels = [outwards[self.box]]
        for _ in range(3):
            self.levels.append(outwards[self.levels[-1]])
        self.last_heading = np.maximum.accumulate(self.position * self.heading)

        openings = [words_of(text[:_OPENING]) for text in texts]
        said = list(chain.from_iterable(openings))
        # The page's distinct words; then, for each word said, its place among those, its block and its place there.
        self.vocabulary = {word: index for index, word in enumerate(dict.fromkeys(said))}
        self.word = np.fromiter(map(self.vocabulary.__getitem__, said), np.intp, len(said))
        self.word_count = np.array(list(map(len, openings)))
        self.word_block = np.repeat(self.position, self.word_count)
        self.word_place = np.arange(len(said)) - (np.cumsum(self.word_count) - self.word_count)[self.word_block]
        # Short words say nothing of a text's subject, unless they are pairs of Chinese or Japanese characters.
        self.is_topic_word = floats([len(word) > 3 or word >= "\u3040" for word in self.vocabulary])

    def per_block(self, marked: NDArray[np.bool_]) -> Floats:
        """For a test of each character, how many of each block's pass it."""
        return floats(np.add.reduceat(marked, self.offsets, dtype=np.int32))

    def over_words(self, values: object) -> Floats:
        """For a value of each word said, its sum in each block."""
        return floats(np.bincount(self.word_block, floats(values), self.count))

    def in_boxes(self, values: Floats) -> Floats:
        """For each row of block values, its sum in each box."""
        running = np.zeros((*values.shape[:-1], self.count + 1), np.float32)
        np.cumsum(values, axis=-1, out=running[..., 1:])
        return running[..., self.end] - running[..., self.start]

    def group_mean(self, groups: Indices, values: Floats, weights: Floats) -> Floats:
        return floats((np.bincount(groups, values * weights) / (np.bincount(groups, weights) + 1e-3))[groups])

    def window(self, values: Floats, before: int, after: int) -> Floats:
        running = np.concatenate([[0], np.cumsum(values)])
        stop = np.minimum(self.position + after + 1, self.count)
        return floats(running[stop] - running[np.maximum(self.position - before, 0)])


def floats(values: object) -> Floats:
    return np.asarray(values, np.float32)
