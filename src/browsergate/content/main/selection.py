"""From the model's beliefs to a pruned tree. Whatever the score, content is not left with holes in it."""

import numpy as np
from numpy.typing import NDArray
from turbohtml import Element

from browsergate.content.main.features import Floats, Layout
from browsergate.content.main.model import trained
from browsergate.content.main.names import bits
from browsergate.content.main.outline import BOX_TAGS, HEADINGS, Outline, outline_of

Mask = NDArray[np.bool_]

# Under a half, because missing text harms a reader more than extra text does.
_LIKELY = 0.4
_POSSIBLE = 0.05
_FURNITURE = bits("menu", "footer", "related", "overlay", "trail", "sharing")
_H1 = BOX_TAGS.index(HEADINGS[0])
_DATA = [BOX_TAGS.index("table"), BOX_TAGS.index("pre")]
_LISTS = [BOX_TAGS.index("ul"), BOX_TAGS.index("ol"), BOX_TAGS.index("dl")]


def keep_likely(body: Element, title: str) -> None:
    outline = outline_of(body)
    if outline.blocks:
        layout = Layout(outline, title)
        _remove_the_rest(outline, layout, chosen(layout, trained().beliefs(layout)))


def chosen(layout: Layout, belief: Floats) -> Mask:
    keep: Mask = belief >= min(_LIKELY, 0.5 * belief.max())
    return keep


def _remove_the_rest(outline: Outline, layout: Layout, keep: Mask) -> None:
    kept = layout.in_boxes(keep.astype(np.float32))
    held = layout.end - layout.start
    dropped = (kept == 0) & (held > 0)
    for index in np.flatnonzero(dropped & ~dropped[layout.parents]).tolist():
        outline.boxes[index].element.extract()
    for index in np.flatnonzero(~keep & ~dropped[layout.box]).tolist():
        for node in outline.blocks[index].nodes:
            node.data = " "
    flags, texts = [False, *keep.tolist(), False], ["", *layout.texts, ""]
    for image, box, at in outline.images:
        while not held[box]:
            box = layout.parents[box]
        if dropped[box]:
            continue
        # An image goes with the text on either side of it, as far as that is in the same box.
        beside = [flags[at]] * bool(at > layout.start[box]) + [flags[at + 1]] * bool(at < layout.end[box])
        alt = image.attr("alt") or ""
        if not all(beside) or not (alt or image.closest("figure, p")):
            image.extract()
        elif alt and any(alt.lower() in text.lower() for text in texts[max(0, at - 1) : at + 4]):
            image.attrs["alt"] = ""
