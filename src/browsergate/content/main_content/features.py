"""The numbers by which blocks and sections are judged. None of them depends on the page's language."""

import numpy as np
from numpy.typing import NDArray

from browsergate.content.main_content.layout import TAG_CODES, BlockLayout
from browsergate.content.main_content.names import KINDS
from browsergate.content.main_content.words import CLASSES, Floats, floats

_PROSE_LENGTH = 80
_HASH_BUCKETS = 16_381
_TAGS = np.array([TAG_CODES[tag] for tag in ("p", "h1", "li", "figcaption", "table", "pre", "blockquote")])[:, None]
_CLASSES, _KINDS = np.arange(CLASSES)[:, None], np.arange(len(KINDS))[:, None]
# The share of text under these names tells an article from a forum or a shop.
_TELLING_KINDS = [KINDS.index(kind) for kind in ("main", "article", "prose", "post", "product", "comments", "card")]


def features_of(layout: BlockLayout) -> tuple[Floats, Floats]:
    """A row of features for each block, and one for each section."""
    size, position, words, outline = layout.size, layout.position, layout.words, layout.outline
    prose = layout.unlinked * (size > _PROSE_LENGTH) * ~layout.repeated
    in_title = np.array([len(text) > 8 and text[:40] in outline.title for text in layout.texts])
    described = np.array([len(text) > 20 and text[:30] in outline.description for text in layout.texts])
    cut_off = np.array(["..." in text[-16:] for text in layout.texts])
    on_subject, cohesion = _shared_words(layout, prose)
    title = _title_position(layout, in_title)
    total, all_prose = size.sum(), prose.sum() + 1
    prose_before = np.cumsum(prose) - prose
    kinds = layout.kinds >> _KINDS & 1
    alike = np.bincount(layout.path)[layout.path]

    blocks = [
        [size, layout.link_share, layout.bold_share, layout.images, layout.heading, layout.bare, in_title, described],
        [on_subject * 4, cohesion, cut_off, layout.repeated, np.bincount(layout.original)[layout.original]],
        [position / layout.count, prose_before / all_prose, (prose_before - prose_before[title]) / 200],
        [position - title, position - layout.last_heading, alike],
        [np.bincount(layout.path, prose)[layout.path] / all_prose],
        words.class_counts[1:-1, :-1] * (30 / (size + 10)),
        words.last_class[:-1] == _CLASSES,
        [words.first_class[:-1] == 2],
        layout.tag == _TAGS,
        kinds,
    ]

    start, end = layout.start, layout.end
    held, last_box = end - start, layout.runs[1, layout.section_run] - 1
    text, linked, in_prose, about, cohesive, *counts = layout.in_sections(
        [
            *(size, size - layout.unlinked, prose, on_subject * size, cohesion * size),
            *(layout.priced, layout.images, layout.heading, layout.repeated, described),
        ]
    )
    part = layout.box_path[last_box]
    sections = [
        [held, text / held, text / total, linked / text, in_prose / all_prose, in_prose / 200, in_prose / text],
        [4 * about / text, cohesive / text, *(counts[:-1] / held), counts[-1] > 0],
        [(start <= title) & (title < end), start - title, (prose_before[start] - prose_before[title]) / 200],
        [prose_before[start] / all_prose, np.bincount(part)[part], text / text[layout.parent]],
        layout.box_kinds[last_box] >> _KINDS & 1,
        layout.in_sections(kinds[_TELLING_KINDS] * size) / text,
    ]
    return _squashed(blocks), _squashed(sections)


def _shared_words(layout: BlockLayout, prose: Floats) -> tuple[Floats, Floats]:
    """For each block, the share of its words that the title or description has, and how much other prose uses them."""
    words, count = layout.words, layout.count
    text, bucket = words.text[words.is_topic], words.hashes[words.is_topic] % _HASH_BUCKETS
    in_subject = np.zeros(_HASH_BUCKETS, bool)
    in_subject[bucket[text == count]] = True
    in_prose = np.append(prose > 0, False)[text]
    uses = np.bincount(bucket[in_prose], minlength=_HASH_BUCKETS)[bucket] - in_prose
    said = np.bincount(text, minlength=count)[:count] + 1
    on_subject, cohesion = (
        floats(np.bincount(text, each, count)[:count] / said) for each in (in_subject[bucket], np.log1p(floats(uses)))
    )
    return on_subject, cohesion


def _title_position(layout: BlockLayout, in_title: NDArray[np.bool_]) -> int:
    """The block that best passes for the page's title, or the first block if none does."""
    is_title = in_title & (layout.size > len(layout.outline.title) / 3)
    return int(np.argmax(2 * (layout.tag == TAG_CODES["h1"]) + is_title * (1 + 2 * layout.heading)))


def _squashed(groups: list[object]) -> Floats:
    """The features by block or section, on a scale that suits counts and sizes of any order of magnitude."""
    features = np.concatenate([floats(group) for group in groups])
    return floats(np.arcsinh(features).T)
