"""The numbers by which a block is judged: its own text, its neighbours, the boxes around it and the page."""

from collections import Counter
from collections.abc import Mapping
from itertools import repeat

import numpy as np

from browsergate.content.main_content.layout import TAG_CODES, Floats, Layout, floats, words_of
from browsergate.content.main_content.names import KINDS, read_name

# The words that say what a block is, as in "Share this" or "Related posts", come first.
FIRST_WORDS = 10
_PROSE_LENGTH = 80
_TOPIC_WORD_LENGTH = 4
_SENTENCE_ENDS = frozenset('.!?。"”')
# The share of a page under these names tells an article from a forum or a shop.
_TELLING = [KINDS.index(kind) for kind in ("main", "article", "prose", "post", "product", "comments", "card")]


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
    weights = floats(list(map(word_weights.get, layout.vocabulary, repeat(0.0))))
    words = layout.over_words(weights[layout.word] * (layout.word_place < FIRST_WORDS))
    return np.vstack([floats([own, total, lowest, highest])[:, layout.box], words])


def _topic_words(layout: Layout) -> Floats:
    return floats(np.fromiter(map(len, layout.vocabulary), int, len(layout.vocabulary)) >= _TOPIC_WORD_LENGTH)


def _on_subject(layout: Layout) -> Floats:
    """The share of each block's words that are in the page's title or description."""
    subject = np.zeros(len(layout.vocabulary), np.float32)
    words = words_of(f"{layout.title} {layout.description}")
    subject[[layout.vocabulary[word] for word in words if word in layout.vocabulary]] = 1
    return floats(layout.over_words((subject * _topic_words(layout))[layout.word]) / (layout.word_count + 1))


def _letter_shares(layout: Layout) -> Floats:
    """The share of each block that is spaces, digits, capitals and commas."""
    codes = np.frombuffer("".join(layout.texts).encode("ascii", "replace"), np.uint8)
    sizes = layout.size.astype(np.intp)
    ranges = [(32, 32), (48, 57), (65, 90), (44, 44)]
    starts = np.cumsum(sizes) - sizes
    counts = [np.add.reduceat((codes >= low) & (codes <= high), starts, dtype=np.int32) for low, high in ranges]
    return floats(counts) / layout.size


def first_look(layout: Layout, scores: Floats) -> Floats:
    """Everything that can be known of each block before any other has been judged."""
    size, texts, position = layout.size, layout.texts, layout.position
    name_score, word_score = scores[1], scores[4]
    seen = Counter(texts)
    repeated, priced = layout.repeated, layout.priced
    link_share = layout.linked / size
    prose = (size - layout.linked) * (size > _PROSE_LENGTH) * ~repeated
    ends_sentence = floats([text[-1] in _SENTENCE_ENDS for text in texts])
    on_subject = _on_subject(layout)
    described = [len(text) > 20 and text[:30] in layout.description for text in texts]
    in_title = floats([len(text) > 8 and text[:40] in layout.title for text in texts])
    total, all_prose = size.sum(), prose.sum() + 1
    titles = np.flatnonzero(layout.tag == TAG_CODES["h1"])
    title = next(iter(titles[in_title[titles] > 0]), titles[0] if len(titles) else -1)
    last_heading = np.maximum.accumulate(position * layout.heading)
    kinds = floats(layout.inherited >> np.arange(len(KINDS))[:, None] & 1)
    own = floats([size, link_share, layout.tag, word_score, name_score, ends_sentence])
    ones = np.ones_like(size)

    rows = [
        # The block itself.
        *own, *scores[[0, 2, 3]], *kinds, *_letter_shares(layout), layout.bold / size, priced, layout.images,
        in_title, described, on_subject, repeated, [seen[text] for text in texts],
        # Its place in the page.
        layout.depth[layout.box], layout.box_tag[np.array(layout.parents)[layout.box]],
        position / layout.count, np.cumsum(size) / total, np.cumsum(prose) / all_prose,
        position - title if title >= 0 else ones * -9999, name_score - name_score @ prose / all_prose,
        # Its neighbours.
        *layout.shifted(own, -1), *layout.shifted(own, 1), layout.window(prose, 5, -1), layout.window(prose, -1, 5),
        layout.window(link_share, 4, 4), layout.window(word_score, 3, 3),
        # The section that it is in.
        position - last_heading, word_score[last_heading], layout.tag[last_heading], link_share[last_heading],
        layout.group_mean(layout.section, word_score, ones), layout.group_mean(layout.section, on_subject, size),
        # The blocks that play the same part.
        np.bincount(layout.path)[layout.path], np.bincount(layout.path, prose)[layout.path] / all_prose,
        layout.group_mean(layout.path, link_share, size), layout.group_mean(layout.path, word_score, ones),
        layout.group_mean(layout.path, size, ones),
    ]  # fmt: skip
    counted = [size, layout.linked, prose, word_score, priced, layout.images, layout.heading, on_subject]
    sums = layout.in_boxes(floats(counted))
    held = np.maximum(layout.end - layout.start, 1)
    has_title = (layout.start <= title) & (title < layout.end)
    shares = [sums[0] / held, sums[1] / (sums[0] + 1), sums[2] / all_prose, *(sums[3:] / held)]
    by_box = floats([held, *shares, has_title, layout.box_tag])
    page = [total, all_prose, layout.count, layout.linked.sum() / total, priced.sum()]
    by_page = floats([*page, *(kinds[_TELLING] @ size / total)])[:, None].repeat(layout.count, axis=1)
    return np.vstack([floats(rows), *(by_box[:, level] for level in layout.levels), by_page])


def second_look(layout: Layout, belief: Floats) -> Floats:
    """What the first verdicts on the rest of the page say about each block."""
    size = layout.size
    mass, ones = belief * size, np.ones_like(size)
    all_mass = mass.sum() + 1
    sure = (belief > 0.7) & (size > 40)
    position = layout.position
    before = np.maximum.accumulate(np.where(sure, position, -999))
    after = np.minimum.accumulate(np.where(sure, position, 99_999)[::-1])[::-1]
    # How much each block's words are used in the rest of what looks like content.
    said = belief[layout.word_block]
    elsewhere = np.maximum(np.bincount(layout.word, said)[layout.word] - said, 0)
    cohesion = floats(
        layout.over_words(np.log1p(elsewhere) * _topic_words(layout)[layout.word]) / (layout.word_count + 1)
    )
    sums = layout.in_boxes(floats([mass, size, belief, cohesion * size]))
    held = np.maximum(layout.end - layout.start, 1)
    by_box = floats([sums[0] / (sums[1] + 1), sums[0] / all_mass, sums[2] / held, sums[3] / (sums[1] + 1)])
    rows = [
        belief, *(layout.shifted(belief, by) for by in (-2, -1, 1, 2)),
        layout.window(belief, 6, -1), layout.window(belief, -1, 6), position - before, after - position,
        np.cumsum(mass) / all_mass, ones * all_mass, ones * (mass @ belief / all_mass), ones * (all_mass / size.sum()),
        layout.group_mean(layout.path, belief, size), np.bincount(layout.path, mass)[layout.path] / all_mass,
        layout.group_mean(layout.section, belief, size), belief[np.maximum.accumulate(position * layout.heading)],
        cohesion, layout.group_mean(layout.section, cohesion, size),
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
    return floats(rows)
