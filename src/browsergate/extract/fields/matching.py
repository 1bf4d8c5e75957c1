"""How a label on the page relates to a field's name and description."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache

from browsergate.extract.language.vocabulary import UNITS, concepts, sequence, words
from browsergate.extract.target import Field

# Words for the thing that a page or a record is about: `product_name` is just its name.
SUBJECTS = frozenset({"product", "job", "event", "article", "page", "plan"})
# Labels that could be of anything.
GENERIC = frozenset({"name", "title", "price", "date", "type", "code", "description", "url", "image", "size", "count"})
# With one of these, a label is about something else: a shipping weight is not the weight.
CONTRARY = frozenset({"lowest", "highest", "addon", "former", "shipping", "upcoming", "retired", "discount", "no"})
CONTRARY |= {"fax", "modified", "deadline", "end", "related"}
_SLIGHT = SUBJECTS | UNITS.keys() | {"limit", "count", "number", "total", "available", "upto", "length", "duration"}
# Concepts that gather words on one topic, which are not each other's synonyms.
_TOPICS = frozenset(
    {"editorial", "legal", "docs", "action", "rival", "infrastructure", "hosted", "badge", "only", "tax"}
)
_SAME = {
    frozenset({"title"}): frozenset({"name"}),
    frozenset({"instock"}): frozenset({"availability"}),
    frozenset({"available"}): frozenset({"availability"}),
    **{frozenset({"date", word}): frozenset({word}) for word in ("published", "modified", "start", "end")},
}
# What a label may stand in for when nothing closer is on the page.
_RELATED = {
    "date": {"published", "start"},
    "published": {"date", "start"},
    "start": {"date"},
    "end": {"date"},
    "role": {"name"},
    "sku": {"reference", "code"},
    "reference": {"sku"},
    "region": {"city", "address"},
    "address": {"region"},
    "organization": {"publisher"},
}
# Labels whose meaning is in words or signs that are otherwise passed over.
_SHORT_LABELS = {"when": "date", "where": "location", "by": "author", "item#": "sku", "product#": "sku"}
_SHORT_LABELS |= {"style#": "sku", "sku#": "sku"}
_HAS_THE_NAME = {"same", "same stems", "described", "name and description", "kind of name", "aspect of name"}
_HAS_THE_NAME |= {"name first"}
# "Director", "directed" and "direction" share a stem.
_DIGITS = re.compile(r"\d+")
_SUFFIX = re.compile(r"(?<=\w{3})(?:ation|ion|ator|[eo]r|ing|ated|ed|ate|e|al|ment)$")


@lru_cache(maxsize=4096)
def core(terms: frozenset[str]) -> frozenset[str]:
    """The concepts that tell one label from another."""
    kept = terms - _SLIGHT or terms - SUBJECTS or terms
    kept = kept - {"name"} or kept
    return _SAME.get(kept, kept)


def all_concepts(texts: Iterable[str]) -> frozenset[str]:
    return frozenset(word for text in texts for word in concepts(text))


@lru_cache(maxsize=16384)
def _stems(text: str) -> frozenset[str]:
    """The stems of a text's own words, which unlike its concepts do not depend on the vocabulary."""
    kept = [word for word in words(_DIGITS.sub(r" \g<0> ", text[:200])) if concepts(word)]
    return frozenset(_SUFFIX.sub("", word) for word in [w for w in kept if not concepts(w) <= _SLIGHT] or kept)


def _abbreviates(short: str, long: str) -> bool:
    """True for "Wt" and "weight", "Pos." and "position", or "DOB" and "date of birth"."""
    short = short.lower().strip(". ")
    if not (1 < len(short) <= 4 and short.isalpha() and short[0] == long[:1].lower()):
        return False
    if len(parts := words(long)) != 1:
        return short == "".join(part[0] for part in parts)
    letters = iter(parts[0])
    contracted = short[-1] == parts[0][-1] and not set(short[1:]) & set("aeiou") and all(c in letters for c in short)
    return len(parts[0]) > len(short) + 2 and (contracted or (len(short) == 3 and parts[0].startswith(short)))


@dataclass(slots=True)
class LabelMatcher:
    """Compares labels with one field."""

    wanted: Field
    _relations: dict[str, str] = field(default_factory=dict)
    _name: frozenset[str] = frozenset()
    _name_stems: frozenset[str] = frozenset()
    _described_stems: frozenset[str] = frozenset()
    _phrases: set[frozenset[str]] = field(default_factory=set)

    def __post_init__(self) -> None:
        wanted = self.wanted
        self._name = core(wanted.terms - {"support"} or wanted.terms if "boolean" in wanted.types else wanted.terms)
        # A field that has been given another meaning than its name's is matched by that meaning alone.
        self._name_stems = _stems(wanted.name) if concepts(wanted.name) == wanted.terms else frozenset()
        self._described_stems = _stems(wanted.description)
        phrases = re.split(r"[.,;:()/]| or | of the | of an? ", wanted.description)
        self._phrases = {core(concepts(phrase)) for phrase in phrases} | {core(wanted.described)}

    def relation(self, label: str) -> str:
        """A name for how the label's words overlap the field's; empty if they have nothing in common."""
        if (relation := self._relations.get(label)) is None:
            relation = self._relations[label] = self._relate(_SHORT_LABELS.get(label.lower().replace(" ", ""), label))
        return relation

    def names_it(self, name: str) -> bool:
        """Whether a class name or an id has all the words of the field's name."""
        return self.relation(name) in _HAS_THE_NAME

    def unsaid(self, label: str) -> frozenset[str]:
        """The words of the field's name that the label lacks."""
        return self._name - concepts(label) - {"contact", "organization"}

    def _relate(self, text: str) -> str:
        wanted, name, said = self.wanted, self._name, concepts(text)
        label, stems = core(said - {"support"} or said if "boolean" in wanted.types else said), _stems(text)
        if not label:
            return ""
        if "(" not in text:
            # "Model year" is not the model, though "Warranty (years)" is the warranty.
            label |= said & {"year", "day"} - wanted.said
        if len(name) == len(label) == 1 and label <= _RELATED.get(min(name), set()):
            return "related"
        if not (label & (name | wanted.described) - _TOPICS or stems & (self._name_stems | self._described_stems)):
            short = len(text) < 30 and (_abbreviates(text, wanted.name) or _abbreviates(wanted.name, text))
            return "abbreviation" if short else ""
        units = (wanted.terms - said) & UNITS.keys(), (said - wanted.terms) & UNITS.keys()
        if any(UNITS[ours] == UNITS[theirs] for ours in units[0] for theirs in units[1]):
            return ""
        if (label == name and not label <= _TOPICS) or (label == name - {"highest", "lowest"} and not label <= GENERIC):
            return "same"
        if (label - wanted.said | name - label) & CONTRARY:
            return "contrary"
        if stems == self._name_stems:
            return "same stems"
        if label in self._phrases:
            return "generic" if label <= GENERIC else "described"
        return self._overlap(label, stems, sequence(text)[-1] in name)

    def _overlap(self, label: frozenset[str], stems: frozenset[str], ends_with_name: bool) -> str:
        wanted, name = self.wanted, self._name
        explained = label <= wanted.said | wanted.prompted or stems <= self._name_stems | self._described_stems
        if name and (name < label or frozenset() < self._name_stems < stems):
            if explained:
                return "name and description"
            if len(label - wanted.said) > len(name):
                return "name in a phrase"
            # "Standard engine" is an engine, "engine type" nearly so, and "engine oil" is not.
            if ends_with_name or len(name) > 1:
                return "kind of name"
            return "aspect of name" if label - name <= GENERIC else "name first"
        if not explained:
            return "overlap" if label & name - GENERIC or len(label & wanted.described - GENERIC) > 1 else ""
        if label <= GENERIC | {"contact"}:
            return "generic"
        if label & name or stems & self._name_stems:
            return "part of name"
        return "most of description" if 2 * len(label) >= len(core(wanted.described)) else "word of description"
