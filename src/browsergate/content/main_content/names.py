"""What the tag, role, class and id of an element say about it."""

import re
from functools import lru_cache

_KINDS = {
    "menu": "nav navigation navbar menu menubar submenu megamenu dropdown toolbar topbar masthead",
    "header": "header banner",
    "footer": "footer contentinfo copyright colophon legal",
    "aside": "aside sidebar complementary rail widget widgets",
    "related": "related recommended recommendations similar popular trending recent upsell upsells latest",
    "comments": "comment comments respond disqus",
    "reviews": "review reviews testimonial testimonials rating",
    "sharing": "share sharing social follow",
    "promotion": "newsletter subscribe signup promo cta ad ads advert advertisement sponsor sponsored",
    "overlay": "modal popup dialog overlay drawer cookie cookies consent gdpr tooltip offcanvas",
    "trail": "breadcrumb breadcrumbs pagination pager toc tags",
    "byline": "author byline meta date bio signature",
    "form": "form search filter filters facet facets sort login cart",
    "main": "main",
    "article": "article",
    "prose": "entry prose markdown rte richtext rich wysiwyg description",
    "post": "post message reply answer topic thread",
    "product": "product products sku",
    "price": "price prices pricing plan plans",
    "card": "card cards tile teaser grid",
    "slider": "carousel slider swiper slick slide gallery",
    "fold": "faq faqs accordion tab tabs tabpanel details",
    "hero": "hero intro",
    "list": "ul ol dl",
    "figure": "figure caption figcaption",
}
KINDS = tuple(_KINDS)
_BITS = {word: 1 << index for index, words in enumerate(_KINDS.values()) for word in words.split()}
_WORD = re.compile(r"[A-Z]?[a-z]{2,}|[A-Z]{3,}(?![a-z])|h[1-6]\b")
# Telling words, as they appear inside longer ones (`commentlist`) and in other languages.
_STEMS = {
    "comment": r"[ck]omm?ent(?!ary)|reacties|yorum|pinglun",
    "related": r"relat(?:ed|eer)|relacionad|correlat|verwandt|aehnlich|powiazan|kanren|xiangguan|outbrain|taboola",
    "recommended": r"recomm?[ae]nd|empfehl|tuijian|osusume",
    "popular": r"popul[ai]r|most(?:read|view|pop)|meistgelesen|ranking",
    "share": r"shar(?:e(?!d)|ing)|compart|partag|teilen|condivid",
    "sidebar": r"sidebar|seitenleiste|lateral",
    "footer": r"footer|rodape",
    "advert": r"advert|werbung|anzeige|publici[dt]|reklam",
    "article": r"arti[ck](?:le|el|ulo|olo|go)|noticia",
    "content": r"conten(?:t(?!info)|u|ido)|conteudo|inhalt",
    "author": r"aut(?:h?or(?!i)|eur)",
    "newsletter": r"newsletter",
}
_STEM = re.compile("|".join(f"(?P<{word}>{pattern})" for word, pattern in _STEMS.items()))


def bits(*kinds: str) -> int:
    return sum(1 << KINDS.index(kind) for kind in kinds)


@lru_cache(maxsize=20_000)
def read_name(name: str) -> tuple[frozenset[str], int]:
    """The words of a name, its tag among them as `<tag`, and a bit for each kind that they suggest."""
    words = frozenset(("<" + name.partition(" ")[0], *map(_plain_word, _WORD.findall(name))))
    return words, sum({_BITS[word] for word in words & _BITS.keys()})


@lru_cache(maxsize=20_000)
def _plain_word(word: str) -> str:
    stem = _STEM.search(word := word.lower())
    return (stem and stem.lastgroup) or word
