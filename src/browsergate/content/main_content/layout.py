"""An outline as arrays, so that every block is measured at once."""

import numpy as np
from numpy.typing import NDArray

from browsergate.content.main_content.names import read_name
from browsergate.content.main_content.outline import BOX_TAGS, HEADINGS, BlockOutline
from browsergate.content.main_content.words import CURRENCY, DENSE, Floats, Indices, PageWords, floats

TAG_CODES = {tag: code for code, tag in enumerate(BOX_TAGS)}


class BlockLayout:
    """The blocks of a page, and its sections: the body, and each distinct run of several blocks that a box holds.

    Wrappers that add no text are merged with what they wrap, so that "one section out" means the same on every site.
    """

    def __init__(self, outline: BlockOutline) -> None:
        self.outline = outline
        self.texts = [block.text for block in outline.blocks]
        self.count = len(self.texts)
        self.position = np.arange(self.count)
        self._measure_blocks()
        self._read_boxes()
        self._find_sections()

    def _measure_blocks(self) -> None:
        outline, texts, count = self.outline, self.texts, self.count
        # The page's title and description follow the blocks, as one more text.
        self.words = words = PageWords([*texts, f"{outline.title} {outline.description}"])
        lengths = words.lengths[:-1]
        # Sizes are in letters. A Chinese, Japanese or Korean character counts as three.
        self.size = floats(lengths + 2 * words.class_counts[DENSE, :-1])
        self.link_share = floats([block.linked for block in outline.blocks] / lengths)
        self.bold_share = floats([block.bold for block in outline.blocks] / lengths)
        self.unlinked = self.size * (1 - self.link_share)
        self.priced: NDArray[np.bool_] = words.class_counts[CURRENCY, :-1] > 0
        self.images = np.bincount([min(at, count - 1) for _, at in outline.images], minlength=count)
        first: dict[str, int] = {}
        # The first block that has the same text.
        self.original = np.array(list(map(first.setdefault, texts, range(count))))
        self.repeated: NDArray[np.bool_] = self.original != self.position

    def _read_boxes(self) -> None:
        boxes = self.outline.boxes
        self.box = np.array([block.box for block in self.outline.blocks])
        self.box_start, self.box_end = np.array([box.start for box in boxes]), np.array([box.end for box in boxes])
        self.box_parent = np.array([box.parent for box in boxes])
        self.box_tag = np.array([TAG_CODES.get(box.tag, 1) for box in boxes])
        self.tag = self.box_tag[self.box]
        self.heading = (self.tag >= TAG_CODES[HEADINGS[0]]) & (self.tag <= TAG_CODES[HEADINGS[-1]])
        self.last_heading = np.maximum.accumulate(self.position * self.heading)
        inherited, paths = [0], [0]
        known: dict[tuple[int, str, int], int] = {}
        for box in boxes[1:]:
            kinds = inherited[box.parent] | read_name(box.name)[1]
            inherited.append(kinds)
            paths.append(known.setdefault((paths[box.parent], box.tag, kinds), len(known) + 1))
        # A bit for each kind of thing that the names on and around a box suggest.
        self.box_kinds, self.box_path = np.array(inherited), np.array(paths)
        self.kinds = self.box_kinds[self.box]
        # Blocks reached by the same tags and kinds play the same part: paragraphs of a text, titles of cards.
        self.path = self.box_path[self.box]

    def _find_sections(self) -> None:
        start, end = self.box_start, self.box_end
        # A wrapper comes straight before what it wraps, so boxes with the same blocks form a run.
        opens_run = np.ones(len(start), bool)
        opens_run[1:] = (start[1:] != start[:-1]) | (end[1:] != end[:-1])
        run_of_box, firsts = np.cumsum(opens_run) - 1, np.flatnonzero(opens_run)
        # The boxes of run n are `runs[0, n]` up to `runs[1, n]`.
        self.runs = np.array([firsts, np.append(firsts[1:], len(start))])
        self.block_run = run_of_box[self.box]
        is_section = end[firsts] - start[firsts] > 1
        is_section[0] = True
        self.section_run = np.flatnonzero(is_section)
        section_of_run, run_parent = np.cumsum(is_section) - 1, run_of_box[self.box_parent[firsts]]
        self.start, self.end = start[firsts[is_section]], end[firsts[is_section]]
        # The section around each section, and around each block. The body is around itself.
        self.parent = section_of_run[run_parent[is_section]]
        self.section = np.where(is_section, section_of_run, section_of_run[run_parent])[self.block_run]
        # Whether a block is loose text among others, with no box to itself.
        self.bare = is_section[self.block_run]

    def in_sections(self, values: object) -> Floats:
        """For each row of block values, its sum in each section."""
        return sums_between(floats(values), self.start, self.end)


def sums_between(values: Floats, starts: Indices, ends: Indices) -> Floats:
    """For each row of values, its sum from each start up to each end."""
    running = np.zeros((*values.shape[:-1], values.shape[-1] + 1))
    np.cumsum(values, axis=-1, out=running[..., 1:])
    return floats(running.take(ends, -1) - running.take(starts, -1))
