"""Which blocks of a page make up its reference text, which the corpus gives only as plain text."""

import re
from collections import Counter

_WORD = re.compile(r"\w+")


def block_labels(texts: list[str], reference: str) -> list[float]:
    """For each block, the share of its words that the reference uses. Each reference word is claimed once."""
    wanted = _WORD.findall(reference.lower())
    lines = {tuple(_WORD.findall(line)) for line in reference.lower().splitlines()}
    runs = {tuple(wanted[at : at + size]) for size in (1, 2, 3) for at in range(len(wanted))}
    blocks = [_WORD.findall(text.lower()) for text in texts]

    found = []
    for block in blocks:
        size = min(3, len(block))
        starts = [at for at in range(len(block) - size + 1) if tuple(block[at : at + size]) in runs]
        found.append(len({at + step for at in starts for step in range(size)}) / max(1, len(block)))

    # A few words may stand in the reference by chance, unless they are a line of it or run on into a neighbour.
    certainty = []
    for index, block in enumerate(blocks):
        before = blocks[index - 1][-1:] if index else []
        after = blocks[index + 1][:1] if index + 1 < len(blocks) else []
        joins = bool(before and (*before, *block[:2]) in runs) + bool(after and (*block[-2:], *after) in runs)
        signs = joins + (tuple(block) in lines) + 2 * (len(block) > 5)
        nearby = sum(
            min(len(blocks[at]), 20) * found[at] for at in range(max(0, index - 3), min(len(blocks), index + 4))
        )
        certainty.append(signs and signs + nearby / 40)

    left = Counter(wanted)
    labels = [0.0] * len(blocks)
    for index in sorted(range(len(blocks)), key=lambda index: -certainty[index] * found[index]):
        if certainty[index] and found[index] > 0.3:
            claimed = Counter(blocks[index]) & left
            share = min(found[index], claimed.total() / len(blocks[index]))
            if share > 0.4:
                labels[index] = share
                left.subtract(claimed)
    return labels
