"""The numbers by which a block is judged. None of them depends on the page's language."""

from collections import Counter

import numpy as np

from browsergate.content.main_content.layout import TAG_CODES, BlockLayout, Floats, floats
from browsergate.content.main_content.names import KINDS
from browsergate.content.main_content.words import words_of

_PROSE_LENGTH = 80
_SENTENCE_ENDS = [ord(mark) for mark in '.!?。！？؟।"”»」']
_COMMAS = [ord(mark) for mark in ",，、،"]
# The share of a page under these names tells an article from a forum or a shop.
_PAGE_KINDS = [KINDS.index(kind) for kind in ("main", "article", "prose", "post", "product", "comments", "card")]


def block_features(layout: BlockLayout) -> Floats:
    """A row for each block, with everything that can be known of it before any other has been judged."""
    size, texts, position, codes = layout.size, layout.texts, layout.position, layout.codes
    seen = Counter(texts)
    link_share = layout.linked / size
    prose = (size - layout.linked) * (size > _PROSE_LENGTH) * ~layout.repeated
    ends_sentence = np.isin(codes[np.append(layout.offsets[1:], len(codes)) - 1], _SENTENCE_ENDS)
    cut_off = floats(["…" in (end := text[-16:]) or "..." in end for text in texts])
    digits = layout.per_block((codes >= 48) & (codes <= 57)) / size
    commas = layout.per_block(np.logical_or.reduce([codes == comma for comma in _COMMAS])) / size
    on_subject = _on_subject(layout)
    described = floats([len(text) > 20 and text[:30] in layout.description for text in texts])
    in_title = floats([len(text) > 8 and text[:40] in layout.title for text in texts])
    total, all_prose = size.sum(), prose.sum() + 1
    title = _title_position(layout, in_title)
    kinds = floats(layout.inherited >> np.arange(len(KINDS))[:, None] & 1)
    ones = np.ones_like(size)
    prose_so_far = np.cumsum(prose)

    rows = [
        # The block itself.
        size, link_share, ends_sentence, cut_off, digits * 4, commas * 40, layout.bold / size, layout.priced,
        layout.images, in_title, described, on_subject * 4, layout.repeated, [seen[text] for text in texts], *kinds,
        # Its place in the page.
        layout.depth[layout.box], position / layout.count, np.cumsum(size) / total, prose_so_far / all_prose,
        (position - title) * (title >= 0), ones * (title >= 0), (prose_so_far - prose_so_far[title]) / 200,
        (layout.start[layout.readable] <= position) & (position < layout.end[layout.readable]),
        layout.window(prose, 5, -1), layout.window(prose, -1, 5), layout.window(link_share, 4, 4),
        position - layout.last_heading,
        # The blocks that play the same part.
        np.bincount(layout.path)[layout.path], np.bincount(layout.path, prose)[layout.path] / all_prose,
        layout.group_mean(layout.path, link_share, size), layout.group_mean(layout.path, size, ones),
    ]  # fmt: skip
    sums = layout.in_boxes(
        floats([size, layout.linked, prose, layout.priced, layout.images, layout.heading, described])
    )
    held = np.maximum(layout.end - layout.start, 1)
    shares = [sums[0] / held, sums[1] / (sums[0] + 1), sums[2] / all_prose, *(sums[3:6] / held), sums[6] > 0]
    by_box = floats([held, *shares, (layout.start <= title) & (title < layout.end), _siblings_alike(layout)])
    page = [total, all_prose, layout.count, layout.linked.sum() / total, layout.priced.sum()]
    by_page = floats([*page, *(kinds[_PAGE_KINDS] @ size / total)])[:, None].repeat(layout.count, axis=1)
    return _squashed(np.vstack([floats(rows), *(by_box[:, level] for level in layout.levels), by_page]))


def score_features(layout: BlockLayout, score: Floats) -> Floats:
    """A row for each block, with what the verdicts so far on the rest of the page say about it."""
    size, position = layout.size, layout.position
    mass, ones = score * size, np.ones_like(size)
    all_mass = mass.sum() + 1
    sure = (score > 0.7) & (size > 40)
    before = np.maximum.accumulate(np.where(sure, position, -999))
    after = np.minimum.accumulate(np.where(sure, position, 999 + layout.count)[::-1])[::-1]
    # How much each block's words are used in the rest of what looks like content.
    said = score[layout.word_block]
    elsewhere = np.maximum(np.bincount(layout.word, said)[layout.word] - said, 0)
    cohesion = layout.over_words(np.log1p(elsewhere) * layout.is_topic_word[layout.word]) / (layout.word_count + 1)
    sums = layout.in_boxes(floats([mass, size]))
    by_box = floats([sums[0] / (sums[1] + 1), sums[0] / all_mass])
    rows = [
        score, position - before, after - position, np.cumsum(mass) / all_mass, ones * (all_mass / 500),
        ones * (all_mass / size.sum()), np.bincount(layout.path, mass)[layout.path] / all_mass, cohesion,
    ]  # fmt: skip
    for level in layout.levels:
        rows.extend(by_box[:, level])
    # The smallest boxes that hold much, and nearly all, of what looks like content.
    for share in (0.5, 0.85):
        core = np.argmin(np.where(by_box[1] >= share, sums[1], np.inf))
        rows.append(position - np.clip(position, layout.start[core], layout.end[core] - 1))
        rows.append(ones * by_box[0, core])
    return _squashed(floats(rows))


def _on_subject(layout: BlockLayout) -> Floats:
    """The share of each block's words that are in the page's title or description."""
    subject = np.zeros(len(layout.vocabulary), np.float32)
    words = words_of(f"{layout.title} {layout.description}")
    subject[[layout.vocabulary[word] for word in words if word in layout.vocabulary]] = 1
    return floats(layout.over_words((subject * layout.is_topic_word)[layout.word]) / (layout.word_count + 1))


def _title_position(layout: BlockLayout, in_title: Floats) -> int:
    """The heading that best passes for the page's title, or -1."""
    is_h1 = layout.tag == TAG_CODES["h1"]
    score = 2 * is_h1 + 3 * in_title * layout.heading * (layout.size > len(layout.title) / 3)
    return int(np.argmax(score)) if score.any() else -1


def _siblings_alike(layout: BlockLayout) -> Floats:
    """For each box, how many children of its parent have its tag and last class, as comments and teasers do."""
    keys = [
        (parent, name.partition(" ")[0], name[-12:]) for parent, name in zip(layout.parents, layout.names, strict=True)
    ]
    counts = Counter(keys)
    return floats([counts[key] for key in keys])[layout.outermost]


def _squashed(features: Floats) -> Floats:
    """The features by block, on a scale that suits counts and sizes of any order of magnitude."""
    return floats(np.copysign(np.log1p(np.abs(features)), features)).T
