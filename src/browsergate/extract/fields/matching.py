"""How a label on the page relates to a field's name and description."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache

from browsergate.extract.language.vocabulary import UNITS, concepts, search_stems, sequence, words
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
    **{frozenset({"date", word}): frozenset({word}) for word in ("published", "modified", "start", "end", "born")},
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
    "type": {"category"},
    "category": {"type"},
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


def _short_forms(name: tuple[str, ...]) -> set[str]:
    """The usual abbreviations of some words: "wt" for "weight", "pos" for "position", "dob" for "date of birth"."""
    if len(name) != 1:
        return {"".join(word[0] for word in name)} if len(name) > 2 else set()
    word = name[0]
    return {word[:3], *([word[0] + word[-1]] if word[-1] not in "aeiousr" else [])} if len(word) > 5 else set()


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
        # "Address of the company" describes an address. Only a name may be labelled with the thing that it is of.
        phrases = re.split(r"[.,;:()/]| or ", wanted.description)
        phrases = [
            part for each in phrases for part in re.split(" of (?:the|an?) ", each)[: 1 + (self._name == {"name"})]
        ]
        self._phrases = {core(concepts(phrase)) for phrase in phrases} | {core(wanted.described)}

    def search_stems(self) -> set[str]:
        """Stems of which any related label contains one."""
        name, spelled = self._name | self.wanted.terms - _SLIGHT, words(self.wanted.name)
        meant = name | self.wanted.described - _SLIGHT | {other for word in name for other in _RELATED.get(word, ())}
        meant |= {word for said, same in _SAME.items() if same == self._name for word in said}
        stems = {stem for word in meant - _TOPICS for stem in search_stems(word)}
        stems |= {label.rstrip("#") for label, meaning in _SHORT_LABELS.items() if concepts(meaning) & meant}
        stems |= {stem.removesuffix("y") or stem for stem in self._name_stems | self._described_stems}
        return stems | _short_forms(spelled)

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
            ours, theirs = words(wanted.name), words(text[:30])
            short = "".join(theirs) in _short_forms(ours) or "".join(ours) in _short_forms(theirs)
            return "abbreviation" if short else ""
        units = (wanted.terms - said) & UNITS.keys(), (said - wanted.terms) & UNITS.keys()
        if any(UNITS[ours] == UNITS[theirs] for ours in units[0] for theirs in units[1]):
            return ""
        if (label == name and not label <= _TOPICS) or (label == name - {"highest", "lowest"} and not label <= GENERIC):
            return "same"
        if (label - wanted.said | name - label) & CONTRARY:
            return "contrary"
        if stems == self._name_stems:
            # "Published by" names the publisher, where "Published" gives a date.
            return "same" if text.lower().endswith(" by") else "same stems"
        if label in self._phrases:
            return "generic" if label <= GENERIC else "described"
        return self._overlap(
            label, stems, sequence(text.partition(" of ")[0] or text)[-1:] in [(word,) for word in name]
        )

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
            if len(shared := label & wanted.described - GENERIC) > 1 and len(label - shared) == 1:
                return "most of description"
            return "overlap" if label & name - GENERIC or len(shared) > 1 else ""
        if label <= GENERIC | {"contact"}:
            return "generic"
        if label & name or stems & self._name_stems:
            return "part of name"
        return "most of description" if 2 * len(label) >= len(core(wanted.described)) else "word of description"
