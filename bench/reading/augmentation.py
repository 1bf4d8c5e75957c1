"""Short stories among comments and teasers, made from the corpus's long articles.

A page here is an outline and the label of each of its blocks.
"""

from collections import Counter
from dataclasses import replace

import numpy as np

from browsergate.content.main_content.names import bits, read_name

STORY_LENGTHS = (300, 600, 1_000, 1_600, 2_500, 4_000)
CLUTTER = bits("comments", "related")


def shortened(outline, labels, rng):
    """The page with the middle of its article cut out."""
    mass = np.array(labels) * [len(block.text) for block in outline.blocks]
    wanted, so_far = rng.choice(STORY_LENGTHS), np.cumsum(mass)
    cut = (so_far - mass > 0.8 * wanted) & (so_far < mass.sum() - 0.2 * wanted)
    # Some of what interrupted the article stays.
    kept = ~cut | ((mass == 0) & (np.arange(len(mass)) // 8 % 6 == 0) & (rng.random() < 0.5))
    before = np.r_[0, np.cumsum(kept)].tolist()
    remaining = [at for at, box in enumerate(outline.boxes) if before[box.end] > before[box.start]]
    index = {old: new for new, old in enumerate(remaining)}
    boxes = [outline.boxes[at] for at in remaining]
    shorter = replace(
        outline,
        boxes=[replace(box, parent=index[box.parent], start=before[box.start], end=before[box.end]) for box in boxes],
        blocks=[replace(block, box=index[block.box]) for block, keep in zip(outline.blocks, kept, strict=True) if keep],
        images=[(image, before[at]) for image, at in outline.images if at == len(kept) or kept[at]],
        readable=index.get(outline.readable, 0),
    )
    return shorter, np.array(labels)[kept]


def clutter_of(outline, labels):
    """The outermost sections of comments or teasers that are no part of the article, each as an outline and a box."""
    end = 0
    for at, box in enumerate(outline.boxes):
        if box.start >= end and read_name(box.name)[1] & CLUTTER and not any(labels[box.start : box.end]):
            end = box.end
            if (
                4 <= box.end - box.start <= 200
                and sum(len(each.text) for each in outline.blocks[box.start : end]) > 300
            ):
                yield outline, at


def with_clutter(outline, labels, clutter, rng):
    """The page with a section from another site put after its article, inside one of the boxes around that."""
    donor, root = clutter
    last = outline.blocks[int(np.flatnonzero(np.array(labels) == max(labels))[-1])].box
    for _ in range(rng.randrange(4)):
        last = outline.boxes[last].parent or last
    parent, place = outline.boxes[last].parent, outline.boxes[last].end
    around, at = {0}, parent
    while at:
        around.add(at)
        at = outline.boxes[at].parent
    start, end = donor.boxes[root].start, donor.boxes[root].end
    added = [box for box in donor.boxes[root:] if box.start < end]
    first = sum(box.start < place for box in outline.boxes)
    shift, grown = place - start, end - start

    def moved(index):
        return index + len(added) * (index >= first)

    boxes = [
        replace(
            box,
            parent=moved(box.parent),
            start=box.start + grown * (at >= first),
            end=box.end + grown * (at >= first or at in around),
        )
        for at, box in enumerate(outline.boxes)
    ]
    boxes[first:first] = [
        replace(box, parent=box.parent - root + first if at else parent, start=box.start + shift, end=box.end + shift)
        for at, box in enumerate(added)
    ]
    blocks = [replace(block, box=moved(block.box)) for block in outline.blocks]
    blocks[place:place] = [replace(block, box=block.box - root + first) for block in donor.blocks[start:end]]
    images = [(image, at + grown * (at > place)) for image, at in outline.images]
    images += [(image, at + shift) for image, at in donor.images if start <= at < end]
    longer = replace(outline, boxes=boxes, blocks=blocks, images=images, readable=moved(outline.readable))
    return longer, np.insert(labels, place, np.zeros(grown))


def short_story(outline, labels, clutter, rng):
    outline, labels = shortened(outline, labels, rng)
    for _ in range(rng.randrange(3)):
        outline, labels = with_clutter(outline, labels, rng.choice(clutter), rng)
    if rng.random() < 0.5:
        # Readability scoring might now pick another box, such as a comment. This comes close to what it does.
        prose = Counter()
        for block in outline.blocks:
            prose[outline.boxes[block.box].parent] += (len(block.text) - block.linked) * (len(block.text) > 80)
        outline.readable = prose.most_common(1)[0][0]
    return outline, labels
