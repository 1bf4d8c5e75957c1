"""How likely a link is to hold a field, from its path and its text alone."""

import re
from dataclasses import dataclass
from functools import lru_cache

from browsergate.extract.fields.matching import GENERIC
from browsergate.extract.language import concepts
from browsergate.extract.language.vocabulary import UNITS, fold
from browsergate.extract.page import path_of
from browsergate.extract.target import Field

# Pages that tend to hold a concept without being named for it, and how often they do.
_RELATED_PAGES: dict[str, dict[str, float]] = {
    "price": {"plan": 1.0, "billed": 0.5, "buy": 0.4},
    "plan": {"price": 1.0, "billed": 0.5},
    "trial": {"price": 0.8, "plan": 0.8, "question": 0.5},
    "currency": {"price": 0.9, "plan": 0.9},
    "region": {"infrastructure": 0.7, "hosted": 0.7, "availability": 0.6, "docs": 0.3, "security": 0.3},
    "country": {"region": 0.9, "infrastructure": 0.6},
    "email": {"contact": 1.0, "about": 0.5, "support": 0.5},
    "phone": {"contact": 1.0, "about": 0.5, "support": 0.5},
    "address": {"contact": 1.0, "about": 0.6},
    "hours": {"contact": 0.9},
    "office": {"contact": 0.8, "about": 0.8},
    "founded": {"about": 1.0, "organization": 0.8},
    "employee": {"about": 0.9, "organization": 0.8, "team": 0.6},
    "certification": {"security": 0.9, "trust": 0.9},
    "uptime": {"security": 0.4, "price": 0.4},
    "salary": {"job": 0.9},
}
_UNINFORMATIVE = (GENERIC - {"price"}) | UNITS.keys() | {"highest", "lowest", "available", "page", "organization"}
_UNLIKELY_SECTIONS = frozenset({"editorial", "legal", "article", "rival", "testimonial", "job"})
_NEUTRAL = frozenset({"docs", "about"})
_ENGLISH = re.compile(r"en(?:[-_]\w\w)?|us")
_UNKNOWN = 0.1


@dataclass(frozen=True, slots=True)
class FieldLinkScorer:
    """The words that a page holding some field would be named with, and how surely."""

    words: dict[str, float]

    @classmethod
    def of(cls, field: Field) -> "FieldLinkScorer":
        words: dict[str, float] = {}
        inner = frozenset().union(*(part.terms for part in field.walk()))
        own = field.terms if field.name else field.prompted
        for terms, weight in ((inner, 0.6), (field.described, 0.7), (own, 1.0)):
            for term in terms - _UNINFORMATIVE:
                for word, share in {term: 1.0, **_RELATED_PAGES.get(term, {})}.items():
                    words[word] = max(words.get(word, 0.0), weight * share)
        return cls(words)

    def strength(self, url: str, text: str) -> float:
        """From 0 to 1: how likely the page with this address and title or link text is to hold the field."""
        steps = _path_concepts(url)
        last, path = steps[-1], frozenset().union(*steps)
        label = concepts(text[:120])
        best = max(self._share(last), 0.9 * self._share(label), 0.6 * self._share(path), _UNKNOWN)
        if (path | (label if len(label) < 3 else frozenset())) & _UNLIKELY_SECTIONS - self.words.keys():
            best *= 0.2
        return best * (1 - 0.03 * min(len(steps) - 1, 6))

    def authority(self, url: str, text: str) -> float:
        """The strength, lowered for a page about something narrower, as `/partners/pricing` is."""
        narrower = any(not step & (self.words.keys() | _NEUTRAL) for step in _path_concepts(url)[:-1])
        return self.strength(url, text) * (0.75 if narrower else 1)

    def _share(self, said: frozenset[str]) -> float:
        """A name that is only the word counts in full; one that merely contains it counts for less."""
        hits = [self.words[word] for word in said if word in self.words]
        return max(hits) * (0.6 + 0.4 * len(hits) / len(said)) if hits else 0.0


@lru_cache(maxsize=8192)
def _path_concepts(url: str) -> tuple[frozenset[str], ...]:
    # A single-page app keeps its route after the hash.
    path = fold(path_of(url)) + url.partition("#/")[2]
    steps = [step.rpartition(".")[0] or step for step in path.split("/") if step and not step.startswith("index.")]
    return tuple(concepts(step) for step in steps if not _ENGLISH.fullmatch(step)) or (frozenset(),)
