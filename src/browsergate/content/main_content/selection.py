"""From the model's beliefs to a pruned tree. Whatever the score, content is not left with holes in it."""

import re

import numpy as np
from numpy.typing import NDArray
from turbohtml import Document, Element

from browsergate.content.main_content.layout import Floats, Indices, Layout
from browsergate.content.main_content.model import trained
from browsergate.content.main_content.names import bits
from browsergate.content.main_content.outline import BOX_TAGS, Outline, outline_of

Mask = NDArray[np.bool_]

# A little under the cut that would score best, because missing text harms a reader more than extra text does.
_CAUTION = 0.9
_POSSIBLE = 0.1
_NEAR = 3
_LARGEST_CARD = 60
_PROSE_LENGTH = 150
_FURNITURE = bits("menu", "footer", "related", "overlay", "trail", "sharing")
_H1 = BOX_TAGS.index("h1")
_CAPTION = BOX_TAGS.index("figcaption")
_DATA = [BOX_TAGS.index(tag) for tag in ("table", "pre")]
_LISTS = [BOX_TAGS.index(tag) for tag in ("ul", "ol", "dl")]
_RATE = re.compile(r"(?:/ ?|\b(?:per|a|pro|par|al) )(?:mo|yr|year|user|seat|monat|mois|mes)|monthly|billed", re.I)


def keep_likely(doc: Document) -> None:
    outline = outline_of(doc)
    if outline.blocks:
        layout = Layout(outline)
        _remove_the_rest(outline, layout, chosen(layout, trained().beliefs(layout)))


def chosen(layout: Layout, belief: Floats) -> Mask:
    keep = belief >= min(_CAUTION * _best_cut(layout, belief), belief.max())
    # Furniture around the content itself, as in <div class="has-menu">, says nothing about the blocks in it.
    around = np.bitwise_and.reduce(layout.inherited[keep])
    eligible = (layout.inherited & ~around & _FURNITURE) == 0
    for rule in (_plans, _tables_and_code, _captions, _rest_of_lists, _prices, _headings):
        keep = keep | (rule(layout, keep, belief) & eligible)
    return keep


def _best_cut(layout: Layout, belief: Floats) -> float:
    """The cut that gives the best expected F1 is half of that F1, so a doubtful page keeps more."""
    order = np.argsort(-belief)
    right = np.cumsum((belief * layout.size)[order])
    return float(np.max(right / (np.cumsum(layout.size[order]) + right[-1])))


def _distances(layout: Layout, keep: Mask) -> tuple[Indices, Indices]:
    """How many blocks back, and ahead, the nearest kept one is."""
    position, far = layout.position, 2 * layout.count + 100
    back = position - np.maximum.accumulate(np.where(keep, position, -far))
    return back, np.minimum.accumulate(np.where(keep, position, far)[::-1])[::-1] - position


def _tables_and_code(layout: Layout, keep: Mask, belief: Floats) -> Mask:
    back, ahead = _distances(layout, keep)
    near = (np.minimum(back, ahead) <= _NEAR) | (np.maximum(back, ahead) < layout.count)
    found: Mask = np.isin(layout.tag, _DATA) & (layout.linked < layout.size / 2) & (near | (belief > _POSSIBLE))
    return found


def _captions(layout: Layout, keep: Mask, belief: Floats) -> Mask:
    back, _ = _distances(layout, keep)
    found: Mask = (layout.tag == _CAPTION) & (back == 1) & (belief > _POSSIBLE)
    return found


def _rest_of_lists(layout: Layout, keep: Mask, belief: Floats) -> Mask:
    around = layout.levels[0]
    found: Mask = np.isin(layout.box_tag[around], _LISTS) & (_kept_share(layout, keep)[around] > 0.5)
    return found


def _prices(layout: Layout, keep: Mask, belief: Floats) -> Mask:
    """The price on a card that is kept."""
    share, held = _kept_share(layout, keep), layout.end - layout.start
    on_card = [(share[level] > 0.4) & (held[level] < _LARGEST_CARD) for level in layout.levels[:2]]
    found: Mask = np.any(on_card, axis=0) & (layout.priced > 0) & ~layout.repeated
    return found


def _plans(layout: Layout, keep: Mask, belief: Floats) -> Mask:
    """Every card that offers something at a rate, such as so much a month, wherever there are several."""
    found = np.zeros_like(keep)
    priced = np.flatnonzero(layout.priced * (layout.size < 60))
    rates = [at for at in priced.tolist() if _RATE.search(" ".join(layout.texts[at : at + 3])[:100])]
    headings = layout.in_boxes(layout.heading.astype(np.float32))
    for at in rates if len(rates) > 1 else ():
        card = next((level[at] for level in layout.levels if headings[level[at]]), 0)
        if layout.end[card] - layout.start[card] < _LARGEST_CARD:
            found[layout.start[card] : layout.end[card]] = True
    return found


def _headings(layout: Layout, keep: Mask, belief: Floats) -> Mask:
    """The headings of text that is kept, and the page's title."""
    _, ahead = _distances(layout, keep)
    title = (layout.tag == _H1) & (ahead < layout.count) & (layout.linked == 0) & ~layout.repeated
    found: Mask = title | (layout.heading & (ahead == 1) & (belief > _POSSIBLE))
    return found


def _kept_share(layout: Layout, keep: Mask) -> Floats:
    kept, size = layout.in_boxes(np.array([keep * layout.size, layout.size]))
    return np.asarray(kept / (size + 1), np.float32)


def _remove_the_rest(outline: Outline, layout: Layout, keep: Mask) -> None:
    kept = layout.in_boxes(keep.astype(np.float32))
    dropped = kept == 0
    for index in np.flatnonzero(dropped & ~dropped[layout.parents]).tolist():
        outline.boxes[index].element.extract()
    for index in np.flatnonzero(~keep & ~dropped[layout.box]).tolist():
        for node in outline.blocks[index].nodes:
            node.data = " "
    _remove_pictures(outline, layout, keep)


def _remove_pictures(outline: Outline, layout: Layout, keep: Mask) -> None:
    """Only illustrations stay: figures, and pictures amid prose that is kept. Thumbnails, logos and avatars go."""
    kept, texts = [False, *keep.tolist(), False], ["", *layout.texts, ""]
    for image, at in outline.images:
        alt = image.attr("alt") or ""
        amid_prose = kept[at] and kept[at + 1] and max(len(texts[at]), len(texts[at + 1])) > _PROSE_LENGTH
        illustrates = (kept[at] or kept[at + 1]) if image.closest("figure") else (alt and amid_prose)
        if not illustrates or image.closest("li, [data-card], a[href]:not(figure *)"):
            _remove(image)
        elif any(alt.lower() in text.lower() for text in texts[max(0, at - 1) : at + 3]):
            image.attrs["alt"] = ""


def _remove(image: Element) -> None:
    link = image.closest("a[href]")
    image.extract()
    if link and not link.text.strip() and not link.select_one("img"):
        del link.attrs["href"]
