"""How well a label on the page names a field of the schema."""

from collections.abc import Iterable
from functools import lru_cache

from browsergate.extract.language.vocabulary import UNITS, concepts
from browsergate.extract.sources.facts import Fact
from browsergate.extract.target import Field

# Words for the thing that a page or a record is about: `product_name` is just its name.
SUBJECTS = frozenset({"product", "job", "event", "article", "page", "plan"})
# Labels that could be of anything, and so must match in full.
GENERIC = frozenset({"name", "title", "price", "date", "type", "code", "description", "url", "image", "size", "count"})
_SLIGHT = SUBJECTS | UNITS.keys() | {"limit", "count", "number", "total", "available", "upto", "length", "duration"}
# With one of these, a label is about something else: a shipping weight is not the weight.
_CONTRARY = frozenset({"lowest", "highest", "addon", "former", "shipping", "upcoming", "retired", "discount", "no"})
_SAME = {
    frozenset({"title"}): frozenset({"name"}),
    frozenset({"instock"}): frozenset({"availability"}),
    frozenset({"available"}): frozenset({"availability"}),
    frozenset({"date", "published"}): frozenset({"published"}),
    frozenset({"date", "modified"}): frozenset({"modified"}),
    frozenset({"date", "start"}): frozenset({"start"}),
    frozenset({"date", "end"}): frozenset({"end"}),
}
# What a label may stand in for when nothing closer is on the page.
_NEXT_BEST = {
    "date": ("published", "start"),
    "published": ("date",),
    "start": ("date",),
    "end": ("date",),
    "role": ("name",),
    "sku": ("reference",),
    "reference": ("sku",),
    "region": ("city", "address"),
    "organization": ("publisher",),
}


@lru_cache(maxsize=4096)
def core(terms: frozenset[str]) -> frozenset[str]:
    """The concepts that tell one label from another."""
    kept = terms - _SLIGHT or terms - SUBJECTS or terms
    kept = kept - {"name"} or kept
    return _SAME.get(kept, kept)


def all_concepts(texts: Iterable[str]) -> frozenset[str]:
    return frozenset(word for text in texts for word in concepts(text))


def match(field: Field, fact: Fact) -> float:
    """From 0, unrelated, to 1, the same words."""
    said = concepts(fact.label)
    label, wanted, described = core(said), core(field.terms), core(field.described)
    if "boolean" in field.types:
        label, wanted = label - {"support"} or label, wanted - {"support"} or wanted
    if not label or _units_differ(field.terms, said):
        return 0.0
    if label == wanted or (label == wanted - {"highest", "lowest"} and not label <= GENERIC):
        return 1.0
    if label == described or label == core(concepts(field.shape.get("title", ""))):
        return 0.95 if not label <= GENERIC or not wanted & GENERIC else 0.5
    if not label & (wanted | described):
        others = _NEXT_BEST.get(min(wanted), ()) if len(wanted) == len(label) == 1 else ()
        return 0.75 - 0.05 * others.index(min(label)) if min(label) in others else 0.0
    if (label ^ wanted) & _CONTRARY - field.described:
        return 0.0
    if label < wanted and wanted - label <= all_concepts(fact.context) | {"contact", "organization"}:
        return 0.0 if label <= GENERIC and not wanted - label <= all_concepts(fact.context[-1:]) else 0.9
    if wanted < label and label - wanted <= field.described | field.prompted:
        return 0.9
    if wanted and wanted < label and len(label - wanted) == 1 and not wanted <= GENERIC | {"organization", "author"}:
        return 0.65
    if label <= described and not label <= GENERIC | {"organization"} and 2 * len(label) >= len(described):
        return 0.0 if label < wanted else 0.7
    return 0.0


def _units_differ(wanted: frozenset[str], said: frozenset[str]) -> bool:
    return any(UNITS[a] == UNITS[b] for a in (wanted - said) & UNITS.keys() for b in (said - wanted) & UNITS.keys())
