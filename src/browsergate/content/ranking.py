"""Which passages bear on a query: BM25 over word stems, with headings and phrases counting extra."""

import math
import re
import unicodedata
from collections import Counter
from functools import lru_cache
from itertools import pairwise

import Stemmer  # type: ignore[import-not-found]

from browsergate.content.passages import Passage, passages
from browsergate.content.patterns import lazy_compile

_SATURATION = 1.2
_LENGTH_PENALTY = 0.6
_OWN_HEADING = 2.0
_OUTER_HEADING = 0.4
_PHRASE = 0.4
# Added after saturation, so that a section about a term beats one that only repeats it.
_TITLED = 0.6
# A passage far below the best one shares only a common word with the query.
_SHARE_OF_BEST = 0.35
_ANSWERS = 8

# Scripts written without spaces (Thai, kana, Han), and Hangul, whose particles join the word.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
# Indic vowel signs are not "word" characters to `re`, yet stand inside words.
_WORD = lazy_compile(rf"([{_UNSPACED}]+)|(\d+(?:[.,]\d+)+|(?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])+)")
_ACCENTS = lazy_compile("[\u0300-\u036f]")
_CAMEL_HUMP = lazy_compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])")
_LINK_TARGET = lazy_compile(r"\]\([^\s()]*\)")
_PRICE = lazy_compile(r"[$€£¥₹] ?\d|\d ?(?:[$€£¥₹]|USD|EUR|GBP|CHF)")
_ASKS_PRICE = lazy_compile(r"\b(?:pric(?:e|es|ing)|costs?|how much|fees?|cheapest|expensive)\b", re.I)
_CURRENCY = "¤"
_STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        "a an and are as at be been by can could did do does for from had has have how i if in into is it its many me "
        "much my of on or our s should so than that the their them then there these they this to was we were what when "
        "where which who why will with would you your",
    )
)


def terms(text: str) -> list[str]:
    """Word stems in order, without case, accents or English stop words. Unspaced scripts give pairs of characters."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))
    found: list[str] = []
    for run, word in _WORD.findall(text):
        if word:
            found.extend(_stems(word))
        else:
            found.extend(run[start : start + 2] for start in range(max(1, len(run) - 1)))
    return found


def best_passages(markdown: str, query: str, limit: int = 5) -> list[Passage]:
    """Best first; empty when nothing bears on the query."""
    every = passages(markdown)
    return [every[index] for index in rank_passages(every, query)[: max(0, limit)]]


def answering(markdown: str, query: str) -> str:
    """The passages that answer the query, under their headings and in page order."""
    every = passages(markdown)
    parts: list[str] = []
    shown: tuple[str, ...] = ()
    for index in sorted(rank_passages(every, query)[:_ANSWERS]):
        headings = every[index].headings
        for depth, heading in enumerate(headings, 1):
            if headings[:depth] != shown[:depth] or depth == len(headings) < len(shown):
                parts.append(f"{'#' * depth} {heading}")
        parts.append(every[index].text)
        shown = headings
    return "\n\n".join(parts)


@lru_cache(maxsize=50_000)
def _stems(word: str) -> tuple[str, ...]:
    """The stem of a word and, for camelCase, those of its parts."""
    parts = _CAMEL_HUMP.split(word)
    words = [each.casefold() for each in ([word, *parts] if len(parts) > 1 else parts)]
    # A stemmer holds state, so threads cannot share one.
    return tuple(Stemmer.Stemmer("english", 0).stemWords([each for each in words if each not in _STOP_WORDS]))


def _shown_terms(markdown: str) -> list[str]:
    return terms(_LINK_TARGET.sub("]", markdown))


def rank_passages(every: list[Passage], query: str) -> list[int]:
    """Returns the indexes of the passages that bear on the query, best first."""
    asked = terms(query)
    phrases = set(pairwise(asked))
    # A price seldom stands next to the word "price".
    wanted = {*asked, _CURRENCY} if _ASKS_PRICE.search(query) else set(asked)
    # One Han character is often a whole word, though the page is indexed by pairs.
    characters = [term for term in wanted if len(term) == 1 and term >= "\u3400"]
    in_heading = {
        heading: wanted.intersection(_shown_terms(heading))
        for heading in {heading for passage in every for heading in passage.headings}
    }

    bodies = [_shown_terms(passage.text) for passage in every]
    mean_length = sum(map(len, bodies)) / max(1, len(bodies)) or 1
    weights: list[dict[str, float]] = []
    for passage, body in zip(every, bodies, strict=True):
        counts = Counter(term for term in body if term in wanted)
        counts.update({each: passage.text.count(each) for each in characters})
        if _CURRENCY in wanted and _PRICE.search(passage.text):
            counts[_CURRENCY] = 1
        damping = 1 - _LENGTH_PENALTY + _LENGTH_PENALTY * len(body) / mean_length
        weight = {term: count / damping for term, count in counts.items() if count}
        for depth, heading in enumerate(reversed(passage.headings)):
            for term in in_heading[heading]:
                weight[term] = weight.get(term, 0) + (_OUTER_HEADING if depth else _OWN_HEADING)
        weights.append(weight)

    holders = Counter(term for weight in weights for term in weight)
    rarity = {term: math.log(1 + (len(every) - count + 0.5) / (count + 0.5)) for term, count in holders.items()}
    scores = [
        math.fsum(rarity[term] * count * (_SATURATION + 1) / (count + _SATURATION) for term, count in weight.items())
        + _PHRASE * math.fsum(min(rarity[one], rarity[two]) for one, two in phrases.intersection(pairwise(body)))
        + _TITLED * math.fsum(rarity[term] for heading in passage.headings[-1:] for term in in_heading[heading])
        for passage, weight, body in zip(every, weights, bodies, strict=True)
    ]
    floor = _SHARE_OF_BEST * max(scores, default=0)
    return sorted((index for index, score in enumerate(scores) if score > floor), key=lambda index: -scores[index])
