"""From the model's scores to a pruned tree. Rules then see that content is not left with holes in it."""

import re
from collections import Counter

import numpy as np
from numpy.typing import NDArray
from turbohtml import Document, Element

from browsergate.content.main_content.layout import TAG_CODES, BlockLayout, sums_between
from browsergate.content.main_content.model import Prediction, trained
from browsergate.content.main_content.names import bits
from browsergate.content.main_content.outline import outline_of
from browsergate.content.main_content.words import Floats, Indices, floats

Mask = NDArray[np.bool_]

# Factors on the threshold that the scores call for. An article has clear limits. On other pages the model is less sure,
# and missing text harms a reader more than extra text does.
_ARTICLE_FACTOR, _OTHER_FACTOR = 1.0, 0.75
_POSSIBLE_SCORE, _DOUBTFUL_SCORE = 0.1, 0.25
_POSSIBLE_ARTICLE = 0.25
_NEAR_BLOCKS = 3
_MAX_CARD_BLOCKS = 60
_MAX_PRICE_LENGTH = 60
_PROSE_LENGTH = 150
_SENTENCE_LENGTH = 60
_REPEAT_LENGTH, _OPENING_LENGTH = 120, 30
_QUOTATION = "blockquote, .quote, .bbcode_quote, .quotebox"
_MIN_STORY_LENGTH = 300
_LETTERS_PER_WORD = 6
_BOILERPLATE = bits("menu", "footer", "related", "overlay", "trail", "sharing")
_ARTICLE, _COMMENTS = bits("article"), bits("comments")
_MENU_OR_OVERLAY = bits("menu", "overlay")
_CHROME = bits("footer", "overlay")
_MAX_NEARBY_LENGTH = 2_000
_IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".gif", ".webp")
_MAX_NEW_SHARE = 0.35
_WORD = re.compile(r"\w{3,}|\d+|[^\W\x00-\x7f]+")
_RATE = re.compile(r"(?:/ ?|\b(?:per|a|pro|par|al) )(?:mo|yr|year|user|seat|monat|mois|mes)|monthly|billed", re.I)


def keep_likely(doc: Document) -> int:
    """Removes all but the main content, and returns the number of words that went in prose or in doubtful blocks."""
    outline = outline_of(doc)
    if not outline.blocks:
        return 0
    layout = BlockLayout(outline)
    prediction = trained().predict(layout)
    keep = choose_blocks(layout, prediction)
    _remove_blocks(layout, keep)
    _remove_images(layout, keep)
    _shorten_quotations(layout, keep)
    notable = (layout.unlinked > _PROSE_LENGTH) | (prediction.scores > _POSSIBLE_SCORE)
    left_out = notable & ~keep & ~layout.repeated & (layout.kinds & _CHROME == 0)
    return int(layout.size[left_out].sum() / _LETTERS_PER_WORD)


def choose_blocks(layout: BlockLayout, prediction: Prediction) -> Mask:
    score = np.where(_comments_on_story(layout, prediction), 0, prediction.scores)
    factor = _OTHER_FACTOR + (_ARTICLE_FACTOR - _OTHER_FACTOR) * prediction.article
    keep = score >= min(factor * _best_threshold(layout, score), score.max())
    keep |= _comments_without_story(layout, score)
    # Boilerplate around the content itself, as in <div class="has-menu">, says nothing about the blocks in it.
    kinds = layout.kinds & ~np.bitwise_and.reduce(layout.kinds[keep])
    # The best plan is often named "popular" or "recommended", and a card may have a footer of its own.
    keep |= _plans(layout) & (kinds & _MENU_OR_OVERLAY == 0)
    for rule in (_rest_of_prose, _tables_and_code, _captions, _rest_of_lists, _prices, _headings):
        keep = keep | (rule(layout, keep, score) & (kinds & _BOILERPLATE == 0))
    return keep


def _best_threshold(layout: BlockLayout, score: Floats) -> float:
    """The threshold that gives the best expected F1 is half of that F1, so a doubtful page keeps more."""
    order = np.argsort(-score)
    right = np.cumsum((score * layout.size)[order])
    return float(np.max(right / (np.cumsum(layout.size[order]) + right[-1])))


def _comments_on_story(layout: BlockLayout, prediction: Prediction) -> Mask:
    """What is named as comments and follows a story that is marked as an article, however short that is."""
    named = (layout.kinds & _COMMENTS) > 0
    if prediction.article < _POSSIBLE_ARTICLE or not named.any():
        return np.zeros(layout.count, bool)
    prose = layout.unlinked > _SENTENCE_LENGTH
    # A class such as `has-comments` may be on a box around the whole story, and then no story comes before it.
    before = np.cumsum(named & prose) == 0
    story = layout.size[before & prose & (prediction.scores > 0.5) & (layout.kinds & _ARTICLE > 0)]
    found: Mask = named & ~before & (len(story) > 1 and story.sum() > _MIN_STORY_LENGTH)
    return found


def _comments_without_story(layout: BlockLayout, score: Floats) -> Mask:
    """The text of the comments on a page that says little else, such as the discussion of a link."""
    named = (layout.kinds & _COMMENTS) > 0
    prose = (layout.unlinked > _SENTENCE_LENGTH) & (layout.kinds & _CHROME == 0)
    likely, comments = layout.size * prose * (score > 0.5), layout.size[prose & named].sum()
    # Where the model already keeps most of them, it is also right about the rest, such as signatures.
    overlooked = likely[named].sum() < comments / 2
    found: Mask = named & prose & (overlooked and likely[~named].sum() < _MIN_STORY_LENGTH < comments)
    return found


def _distances(layout: BlockLayout, keep: Mask) -> tuple[Indices, Indices]:
    """How many blocks back, and ahead, the nearest kept one is."""
    position, far = layout.position, 2 * layout.count + 100
    back = position - np.maximum.accumulate(np.where(keep, position, -far))
    return back, np.minimum.accumulate(np.where(keep, position, far)[::-1])[::-1] - position


def _tables_and_code(layout: BlockLayout, keep: Mask, score: Floats) -> Mask:
    found: Mask = ((layout.tag == TAG_CODES["table"]) | (layout.tag == TAG_CODES["pre"])) & (layout.link_share < 0.5)
    if (found & ~keep).any():
        back, ahead = _distances(layout, keep)
        near = (np.minimum(back, ahead) <= _NEAR_BLOCKS) | (np.maximum(back, ahead) < layout.count)
        found &= near | (score > _POSSIBLE_SCORE)
    return found


def _captions(layout: BlockLayout, keep: Mask, score: Floats) -> Mask:
    found: Mask = (layout.tag == TAG_CODES["figcaption"]) & np.append(False, keep[:-1])
    return found


def _rest_of_prose(layout: BlockLayout, keep: Mask, score: Floats) -> Mask:
    """Doubtful paragraphs that play the same part as others, most of which are kept."""
    size = layout.size * (layout.unlinked > _SENTENCE_LENGTH) * ~layout.repeated
    mostly_kept = np.bincount(layout.path, size * keep) > np.bincount(layout.path, size) / 2
    found: Mask = (size > 0) & mostly_kept[layout.path] & (score > _DOUBTFUL_SCORE)
    return found


def _rest_of_lists(layout: BlockLayout, keep: Mask, score: Floats) -> Mask:
    is_item = (layout.tag >= TAG_CODES["li"]) & (layout.tag <= TAG_CODES["dd"])
    found: Mask = is_item & (_kept_share(layout, keep)[layout.section] > 0.5)
    return found


def _prices(layout: BlockLayout, keep: Mask, score: Floats) -> Mask:
    """The price on a card that is kept."""
    found: Mask = layout.priced & ~layout.repeated & (layout.size < _MAX_PRICE_LENGTH)
    if (found & ~keep).any():
        is_kept_card = (_kept_share(layout, keep) > 0.4) & (layout.end - layout.start < _MAX_CARD_BLOCKS)
        found &= (is_kept_card | is_kept_card[layout.parent])[layout.section]
    return found


def _plans(layout: BlockLayout) -> Mask:
    """Every card that offers something at a rate, such as so much a month, wherever there are several."""
    found = np.zeros(layout.count, bool)
    priced = np.flatnonzero(layout.priced & (layout.size < _MAX_PRICE_LENGTH))
    rates = [at for at in priced.tolist() if _RATE.search(" ".join(layout.texts[at : at + 3])[:100])]
    if len(rates) > 1:
        headings = layout.in_sections(layout.heading)
        for card in layout.section[rates].tolist():
            while card and not headings[card]:
                card = layout.parent[card]
            if layout.end[card] - layout.start[card] < _MAX_CARD_BLOCKS:
                found[layout.start[card] : layout.end[card]] = True
    return found


def _headings(layout: BlockLayout, keep: Mask, score: Floats) -> Mask:
    """The headings of text that is kept, and the page's title: the last `h1` before most of that text."""
    found: Mask = layout.heading & np.append(keep[1:], False) & (score > _POSSIBLE_SCORE)
    kept_so_far = np.cumsum(keep * layout.size)
    titles = (layout.tag == TAG_CODES["h1"]) & (kept_so_far < kept_so_far[-1] / 2) & (layout.link_share == 0)
    found[np.flatnonzero(titles & ~layout.repeated)[-1:]] = True
    return found


def _kept_share(layout: BlockLayout, keep: Mask) -> Floats:
    kept, size = layout.in_sections([keep * layout.size, layout.size])
    return floats(kept / size)


def _remove_blocks(layout: BlockLayout, keep: Mask) -> None:
    dropped = sums_between(floats(keep), layout.box_start, layout.box_end) == 0
    for index in np.flatnonzero(dropped & ~dropped[layout.box_parent]).tolist():
        layout.outline.boxes[index].element.extract()
    for index in np.flatnonzero(~keep & ~dropped[layout.box]).tolist():
        for node in layout.outline.blocks[index].nodes:
            node.data = " "


def _shorten_quotations(layout: BlockLayout, keep: Mask) -> None:
    """A quotation of a paragraph above, as in a reply to a post, is cut to an opening that no other paragraph has."""
    repeats = np.flatnonzero((layout.unlinked > _REPEAT_LENGTH) & keep & layout.repeated & keep[layout.original])
    openings = Counter(text[:_OPENING_LENGTH].rsplit(" ", 1)[0] for text in set(layout.texts) if len(repeats))
    for index in repeats.tolist():
        block, opening = layout.outline.blocks[index], layout.texts[index][:_OPENING_LENGTH].rsplit(" ", 1)[0]
        if openings[opening] == 1 and layout.outline.boxes[block.box].element.closest(_QUOTATION):
            for at, node in enumerate(block.nodes):
                node.data = "" if at else f"{opening} …"


def _remove_images(layout: BlockLayout, keep: Mask) -> None:
    """Only illustrations stay: figures, and pictures amid prose that is kept. Thumbnails, logos and avatars go."""
    # The text of each kept block, after an empty one that stands for the start of the page.
    texts = [
        "",
        *(text[:_MAX_NEARBY_LENGTH] * kept for text, kept in zip(layout.texts, keep.tolist(), strict=True)),
        "",
    ]
    seen: set[str] = set()
    for image, at in layout.outline.images:
        alt, figure = image.attr("alt") or "", image.closest("figure")
        before, after = texts[at], texts[at + 1]
        amid_prose = before and after and max(len(before), len(after)) > _PROSE_LENGTH
        illustrates = (before or after) if figure else (alt and amid_prose)
        nearby = " ".join([layout.outline.title, *texts[max(0, at - 1) : at + 3]]) if illustrates else ""
        if not illustrates or image.closest("li, [data-card], a[href]:not(figure *)"):
            _remove_image(image)
        elif alt in seen or alt.lower().endswith(_IMAGE_SUFFIXES) or _repeats(alt, nearby):
            image.attrs["alt"] = ""
        seen.add(alt)


def _repeats(alt: str, nearby: str) -> bool:
    """Whether most words of an image's description, and all its numbers, stand in the text around it anyway."""
    words, nearby = _WORD.findall(alt.lower()), nearby.lower()
    new = [word for word in words if word not in nearby]
    return len(new) < _MAX_NEW_SHARE * len(words) and not any(map(str.isdigit, new))


def _remove_image(image: Element) -> None:
    link = image.closest("a[href]")
    image.extract()
    if link and not link.text.strip() and not link.select_one("img"):
        del link.attrs["href"]
