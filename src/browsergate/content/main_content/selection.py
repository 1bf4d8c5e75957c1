"""From the model's scores to a pruned tree. Rules then see that content is not left with holes in it."""

import re

import numpy as np
from numpy.typing import NDArray
from turbohtml import Document, Element

from browsergate.content.main_content.layout import BlockLayout, Floats, Indices, floats
from browsergate.content.main_content.model import trained
from browsergate.content.main_content.names import bits
from browsergate.content.main_content.outline import BOX_TAGS, BlockOutline, outline_of

Mask = NDArray[np.bool_]

# Under the cut that the scores call for, because missing text harms a reader more than extra text does.
_CUT_FACTOR = 0.7
_POSSIBLE = 0.1
_NEAR = 3
_LARGEST_CARD = 60
_PROSE_LENGTH = 150
_BOILERPLATE = bits("menu", "footer", "related", "overlay", "trail", "sharing")
_STORY_BLOCK_LENGTH, _STORY_SHARE = 120, 0.65
_MIN_STORY_LENGTH = 300
_COMMENTS = bits("comments")
# In the name of a page that is no story. An undated page of Open Graph's type `website` is none either.
_NOT_A_STORY = re.compile(
    r"forum|thread|topic|question|discuss|discourse|issues|product|item|^page website(?! dated)", re.I
)
_BESIDE_STORY = [bits(kind) for kind in ("related", "comments", "aside", "promotion", "sharing", "byline", "form")]
_CHROME = bits("footer", "overlay")
_LETTERS_A_WORD = 6
_H1 = BOX_TAGS.index("h1")
_CAPTION = BOX_TAGS.index("figcaption")
_DATA = [BOX_TAGS.index(tag) for tag in ("table", "pre")]
_LISTS = [BOX_TAGS.index(tag) for tag in ("ul", "ol", "dl")]
_RATE = re.compile(r"(?:/ ?|\b(?:per|a|pro|par|al) )(?:mo|yr|year|user|seat|monat|mois|mes)|monthly|billed", re.I)


def keep_likely(doc: Document) -> int:
    """Removes all but the main content, and returns the number of words of running text that went."""
    outline = outline_of(doc)
    if not outline.blocks:
        return 0
    layout = BlockLayout(outline)
    keep = chosen(layout, trained().scores(layout))
    _remove_the_rest(outline, layout, keep)
    prose = (layout.size - layout.linked > _PROSE_LENGTH) & ~layout.repeated & (layout.inherited & _CHROME == 0)
    return int(layout.size[prose & ~keep].sum() / _LETTERS_A_WORD)


def chosen(layout: BlockLayout, score: Floats) -> Mask:
    score = np.where(_comments_on_story(layout, score), 0, score)
    score = np.where(_comments_without_story(layout, score), np.maximum(score, 0.9), score)
    strict = np.where(_around_story(layout, score), score**3, score)
    keep = strict >= min(_CUT_FACTOR * _best_cut(layout, strict), strict.max())
    # Boilerplate around the content itself, as in <div class="has-menu">, says nothing about the blocks in it.
    around = np.bitwise_and.reduce(layout.inherited[keep])
    eligible = (layout.inherited & ~around & _BOILERPLATE) == 0
    for rule in (_plans, _tables_and_code, _captions, _rest_of_lists, _prices, _headings):
        keep = keep | (rule(layout, keep, score) & eligible)
    return keep


def _comments_on_story(layout: BlockLayout, score: Floats) -> Mask:
    """What is named as comments and follows a titled story, however short that is. In a forum they are the content."""
    named = (layout.inherited & _COMMENTS) > 0
    title = np.argmax(layout.tag == _H1)
    # A class such as `has-comments` may be on a box around the whole story.
    if layout.tag[title] != _H1 or named[title] or _NOT_A_STORY.search(layout.page_name):
        return np.zeros(layout.count, bool)
    named &= layout.position > title
    story = (layout.position > title) & (np.cumsum(named & (layout.size > _STORY_BLOCK_LENGTH)) == 0) & ~named
    story &= (score > 0.5) & (layout.size - layout.linked > _STORY_BLOCK_LENGTH / 2)
    found: Mask = named & (story.sum() > 1 and layout.size[story].sum() > _MIN_STORY_LENGTH)
    return found


def _comments_without_story(layout: BlockLayout, score: Floats) -> Mask:
    """The text of the comments on a page that says little else, such as the discussion of a link."""
    named = (layout.inherited & _COMMENTS) > 0
    prose = (layout.size - layout.linked > _STORY_BLOCK_LENGTH / 2) & (layout.inherited & _CHROME == 0)
    story = layout.size[prose & ~named & (score > 0.5)].sum()
    found: Mask = named & prose & (story < _MIN_STORY_LENGTH < layout.size[prose & named].sum())
    return found


def _around_story(layout: BlockLayout, score: Floats) -> Mask:
    """If the page is mostly prose, the links, teasers and comments around it, which need a higher score to stay."""
    link_share = layout.linked / layout.size
    mass = score * layout.size
    prose = mass * (layout.size > _STORY_BLOCK_LENGTH) * (link_share < 0.5)
    if prose.sum() <= _STORY_SHARE * mass.sum():
        return np.zeros(layout.count, bool)
    held, size = layout.in_boxes(floats([prose, layout.size]))
    story = np.argmin(np.where(held >= 0.8 * held[0], size, np.inf))
    found: Mask = (link_share > 0.7) | (layout.position >= layout.end[story])
    for kind in _BESIDE_STORY:
        named = (layout.inherited & kind) > 0
        found |= named & (prose[named].sum() < prose.sum() / 2)
    return found


def _best_cut(layout: BlockLayout, score: Floats) -> float:
    """The cut that gives the best expected F1 is half of that F1, so a doubtful page keeps more."""
    order = np.argsort(-score)
    right = np.cumsum((score * layout.size)[order])
    return float(np.max(right / (np.cumsum(layout.size[order]) + right[-1])))


def _distances(layout: BlockLayout, keep: Mask) -> tuple[Indices, Indices]:
    """How many blocks back, and ahead, the nearest kept one is."""
    position, far = layout.position, 2 * layout.count + 100
    back = position - np.maximum.accumulate(np.where(keep, position, -far))
    return back, np.minimum.accumulate(np.where(keep, position, far)[::-1])[::-1] - position


def _tables_and_code(layout: BlockLayout, keep: Mask, score: Floats) -> Mask:
    back, ahead = _distances(layout, keep)
    near = (np.minimum(back, ahead) <= _NEAR) | (np.maximum(back, ahead) < layout.count)
    found: Mask = np.isin(layout.tag, _DATA) & (layout.linked < layout.size / 2) & (near | (score > _POSSIBLE))
    return found


def _captions(layout: BlockLayout, keep: Mask, score: Floats) -> Mask:
    back, _ = _distances(layout, keep)
    found: Mask = (layout.tag == _CAPTION) & (back == 1)
    return found


def _rest_of_lists(layout: BlockLayout, keep: Mask, score: Floats) -> Mask:
    around = layout.levels[0]
    found: Mask = np.isin(layout.box_tag[around], _LISTS) & (_kept_share(layout, keep)[around] > 0.5)
    return found


def _prices(layout: BlockLayout, keep: Mask, score: Floats) -> Mask:
    """The price on a card that is kept."""
    share, held = _kept_share(layout, keep), layout.end - layout.start
    on_card = [(share[level] > 0.4) & (held[level] < _LARGEST_CARD) for level in layout.levels[:2]]
    found: Mask = np.any(on_card, axis=0) & (layout.priced > 0) & ~layout.repeated
    return found


def _plans(layout: BlockLayout, keep: Mask, score: Floats) -> Mask:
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


def _headings(layout: BlockLayout, keep: Mask, score: Floats) -> Mask:
    """The headings of text that is kept, and the page's title."""
    _, ahead = _distances(layout, keep)
    title = (layout.tag == _H1) & (ahead < layout.count) & (layout.linked == 0) & ~layout.repeated
    found: Mask = title | (layout.heading & (ahead == 1) & (score > _POSSIBLE))
    return found


def _kept_share(layout: BlockLayout, keep: Mask) -> Floats:
    kept, size = layout.in_boxes(np.array([keep * layout.size, layout.size]))
    return np.asarray(kept / (size + 1), np.float32)


def _remove_the_rest(outline: BlockOutline, layout: BlockLayout, keep: Mask) -> None:
    kept = layout.in_boxes(keep.astype(np.float32))
    dropped = kept == 0
    for index in np.flatnonzero(dropped & ~dropped[layout.parents]).tolist():
        outline.boxes[index].element.extract()
    for index in np.flatnonzero(~keep & ~dropped[layout.box]).tolist():
        for node in outline.blocks[index].nodes:
            node.data = " "
    _remove_pictures(outline, layout, keep)


def _remove_pictures(outline: BlockOutline, layout: BlockLayout, keep: Mask) -> None:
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
