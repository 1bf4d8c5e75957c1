"""The numbers by which a block is judged: its own text, its neighbours, the boxes around it and the page."""

import re
from collections import Counter
from collections.abc import Mapping
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from browsergate.content.main.names import KINDS, name_of, read_name
from browsergate.content.main.outline import BOX_TAGS, HEADINGS, Outline

Floats = NDArray[np.float32]
Indices = NDArray[np.intp]

_TAG_CODES = {tag: code for code, tag in enumerate(BOX_TAGS)}
_PRICE = re.compile(r"[$€£¥₹]")
_OPENING_WORDS = 10
_PROSE_LENGTH = 80
_SENTENCE_ENDS = frozenset('.!?。"”')


def opening_words(text: str) -> list[str]:
    return text[:70].lower().split()[:_OPENING_WORDS]


class Layout:
    """An outline as arrays. Features are rows, with a column for each block."""

    def __init__(self, outline: Outline, title: str) -> None:
        boxes, blocks = outline.boxes, outline.blocks
        self.texts = texts = [block.text for block in blocks]
        self.count = len(blocks)
        self.title = title
        # Names on the body describe the page, as in "has-sidebar", and say nothing of any one block.
        self.names = ["body", *(name_of(box.element) for box in boxes[1:])]
        self.parents = [box.parent for box in boxes]
        self.start = np.array([box.start for box in boxes])
        self.end = np.array([box.end for box in boxes])
        self.box = np.array([block.box for block in blocks])
        self.box_tag = np.array([_TAG_CODES.get(box.element.tag, 1) for box in boxes])
        self.tag = self.box_tag[self.box]
        self.size = _floats(list(map(len, texts)))
        self.linked = _floats([block.linked for block in blocks])
        self.bold = _floats([block.bold for block in blocks])
        self.images = np.bincount([min(at, self.count - 1) for _, _, at in outline.images], minlength=self.count)
        self.heading = (self.tag >= _TAG_CODES[HEADINGS[0]]) & (self.tag <= _TAG_CODES[HEADINGS[-1]])
        self.position = np.arange(self.count)

        kinds = [read_name(name)[1] for name in self.names]
        inherited, depth, path = kinds.copy(), [0] * len(boxes), [0] * len(boxes)
        shapes: dict[tuple[int, str], int] = {}
        # Wrappers that add no text are skipped, so that "one box out" means the same on every site.
        wider = [0] * len(boxes)
        for index, box in enumerate(boxes[1:], 1):
            parent = box.parent
            inherited[index] |= inherited[parent]
            depth[index] = depth[parent] + 1
            outer = boxes[parent]
            wider[index] = wider[parent] if (outer.start == box.start and outer.end == box.end) else parent
            path[index] = shapes.setdefault((path[parent], box.element.tag), len(shapes) + 1)
        self.inherited = np.array(inherited)[self.box]
        self.own_kinds = np.array(kinds)
        self.depth = np.array(depth)
        # Blocks reached by the same tags play the same part: paragraphs of a text, titles of cards.
        self.path = np.array(path)[self.box]
        outwards = np.array(wider)
        self.levels = [outwards[self.box]]
        for _ in range(3):
            self.levels.append(outwards[self.levels[-1]])
        self.section = np.cumsum(self.heading)

    def in_boxes(self, values: Floats) -> Floats:
        """For each row of block values, its sum in each box."""
        running = np.zeros((*values.shape[:-1], self.count + 1), np.float32)
        np.cumsum(values, axis=-1, out=running[..., 1:])
        return running[..., self.end] - running[..., self.start]

    def group_mean(self, groups: Indices, values: Floats, weights: Floats) -> Floats:
        return _floats((np.bincount(groups, values * weights) / (np.bincount(groups, weights) + 1e-3))[groups])

    def shifted(self, values: Floats, by: int) -> Floats:
        return values[..., np.clip(self.position + by, 0, self.count - 1)]

    def window(self, values: Floats, before: int, after: int) -> Floats:
        running = np.concatenate([[0], np.cumsum(values)])
        stop = np.minimum(self.position + after + 1, self.count)
        return _floats(running[stop] - running[np.maximum(self.position - before, 0)])


def _floats(values: object) -> Floats:
    return np.asarray(values, np.float32)


def wording(layout: Layout, name_weights: Mapping[str, float], word_weights: Mapping[str, float]) -> Floats:
    """How much like content the names around each block, and its opening words, have been on other sites."""
    by_name = {name: sum(map(name_weights.get, read_name(name)[0], repeat(0.0))) for name in set(layout.names)}
    own = [by_name[name] for name in layout.names]
    total, lowest, highest = own.copy(), own.copy(), own.copy()
    for index, parent in enumerate(layout.parents[1:], 1):
        total[index] += total[parent]
        if lowest[parent] < lowest[index]:
            lowest[index] = lowest[parent]
        if highest[parent] > highest[index]:
            highest[index] = highest[parent]
    words = [sum(map(word_weights.get, opening_words(text), repeat(0.0))) for text in layout.texts]
    return np.vstack([_floats([own, total, lowest, highest])[:, layout.box], _floats(words)])


def first_look(layout: Layout, scores: Floats) -> Floats:
    """Everything that can be known of each block before any other has been judged."""
    size, texts, position = layout.size, layout.texts, layout.position
    name_score, word_score = scores[1], scores[4]
    seen = Counter(texts)
    first = dict(zip(reversed(texts), range(layout.count - 1, -1, -1), strict=True))
    repeated = np.array([first[text] for text in texts]) != position
    link_share = layout.linked / size
    prose = (size - layout.linked) * (size > _PROSE_LENGTH) * ~repeated
    priced = _floats([_PRICE.search(text, 0, 60) is not None for text in texts])
    ends_sentence = _floats([text[-1] in _SENTENCE_ENDS for text in texts])
    spaces = _floats([text.count(" ") for text in texts])
    in_title = _floats([len(text) > 8 and text[:40] in layout.title for text in texts])
    total, all_prose = size.sum(), prose.sum() + 1
    titles = np.flatnonzero(layout.tag == _TAG_CODES["h1"])
    title = next(iter(titles[in_title[titles] > 0]), titles[0] if len(titles) else -1)
    last_heading = np.maximum.accumulate(position * layout.heading)
    kinds = _floats(layout.inherited >> np.arange(len(KINDS))[:, None] & 1)
    own = _floats([size, link_share, layout.tag, word_score, name_score, ends_sentence])
    ones = np.ones_like(size)

    rows = [
        *own, *scores[[0, 2, 3]], *kinds, *layout.shifted(own, -1), *layout.shifted(own, 1),
        layout.bold / size, priced, size / (spaces + 1), in_title, repeated, [seen[text] for text in texts],
        layout.images, layout.depth[layout.box], layout.box_tag[np.array(layout.parents)[layout.box]],
        position / layout.count, np.cumsum(size) / total, np.cumsum(prose) / all_prose,
        position - title if title >= 0 else ones * -9999, name_score - name_score @ prose / all_prose,
        position - last_heading, word_score[last_heading], layout.tag[last_heading], link_share[last_heading],
        layout.window(prose, 5, -1), layout.window(prose, -1, 5), layout.window(link_share, 4, 4),
        layout.window(word_score, 3, 3),
        np.bincount(layout.path)[layout.path], np.bincount(layout.path, prose)[layout.path] / all_prose,
        layout.group_mean(layout.path, link_share, size), layout.group_mean(layout.path, word_score, ones),
        layout.group_mean(layout.path, size, ones), layout.group_mean(layout.section, word_score, ones),
    ]  # fmt: skip
    sums = layout.in_boxes(_floats([size, layout.linked, prose, word_score, priced, layout.images, layout.heading]))
    held = np.maximum(layout.end - layout.start, 1)
    has_title = (layout.start <= title) & (title < layout.end)
    by_box = _floats(
        [
            held,
            sums[0] / held,
            sums[1] / (sums[0] + 1),
            sums[2] / all_prose,
            *(sums[3:] / held),
            has_title,
            layout.box_tag,
        ]
    )
    for level in layout.levels:
        rows.extend(by_box[:, level])
    page = [
        total,
        all_prose,
        layout.count,
        layout.linked.sum() / total,
        priced.sum(),
        *(kinds[_TELLING] @ size / total),
    ]
    return np.vstack([_floats(rows), np.repeat(_floats(page)[:, None], layout.count, axis=1)])


# The share of a page under these names tells an article from a forum or a shop.
_TELLING = [KINDS.index(kind) for kind in ("main", "article", "prose", "post", "product", "comments", "card")]


def second_look(layout: Layout, belief: Floats) -> Floats:
    """What the first verdicts on the rest of the page say about each block."""
    size = layout.size
    mass, ones = belief * size, np.ones_like(size)
    all_mass = mass.sum() + 1
    sure = (belief > 0.7) & (size > 40)
    position = layout.position
    before = np.maximum.accumulate(np.where(sure, position, -999))
    after = np.minimum.accumulate(np.where(sure, position, 99_999)[::-1])[::-1]
    sums = layout.in_boxes(_floats([mass, size, belief]))
    by_box = _floats([sums[0] / (sums[1] + 1), sums[0] / all_mass, sums[2] / np.maximum(layout.end - layout.start, 1)])
    rows = [
        belief, *(layout.shifted(belief, by) for by in (-2, -1, 1, 2)),
        layout.window(belief, 6, -1), layout.window(belief, -1, 6), position - before, after - position,
        np.cumsum(mass) / all_mass, ones * all_mass, ones * (mass @ belief / all_mass), ones * (all_mass / size.sum()),
        layout.group_mean(layout.path, belief, size), np.bincount(layout.path, mass)[layout.path] / all_mass,
        layout.group_mean(layout.section, belief, size), belief[np.maximum.accumulate(position * layout.heading)],
    ]  # fmt: skip
    for level in layout.levels:
        rows.extend(by_box[:, level])
    # The smallest boxes that hold much, and nearly all, of what looks like content.
    for share in (0.5, 0.85):
        core = np.argmin(np.where(by_box[1] >= share, sums[1], np.inf))
        outside = np.where(
            position < layout.start[core], position - layout.start[core], position - layout.end[core] + 1
        )
        rows.append(np.where((layout.start[core] <= position) & (position < layout.end[core]), 0, outside))
        rows.append(ones * by_box[0, core])
    return _floats(rows)
