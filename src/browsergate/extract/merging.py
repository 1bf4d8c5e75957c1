"""What all the pages read so far give together: for each field, the best-sourced value."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from browsergate.extract.candidates import Found, Items, Leaf, Members, plain
from browsergate.extract.filling.arrays import PAGE_EACH
from browsergate.extract.link_scoring import FieldLinkScorer
from browsergate.extract.page.source import Source
from browsergate.extract.result import conform
from browsergate.extract.target import Field
from browsergate.pointers import join, split

# A value trusted less than this keeps the crawl looking.
SURE = 0.6
_WHOLE = 0.75
_LIKELY = 0.45
_POSSIBLE = 0.25
_CONCEIVABLE = 0.05


@dataclass(frozen=True)
class Gathered:
    root: Field
    # For each field that is no object, what a page holding it would be called.
    scents: Mapping[str, FieldLinkScorer]
    pages: Mapping[Source, Found | None] = field(default_factory=dict)
    offers: tuple[tuple[str, Found], ...] = ()
    # Values that no page may overrule.
    kept: Found | None = None

    @cached_property
    def merged(self) -> tuple[Found | None, dict[str, list[Found]]]:
        """The values, and by array the items that were left out."""
        left_out: dict[str, list[Found]] = {}
        candidates = [found for source in sorted(self.pages) if (found := self.pages[source])]
        best = self._merge(self.root, candidates, "", left_out)
        if self.kept:
            best = _beneath(self.kept, best)
        for pointer, offered in self.offers:
            best = _put(best, split(pointer), offered)
            if pointer.endswith("/-"):
                del left_out.get(pointer[:-2], [])[:1]
        return best, left_out

    def at(self, pointer: str) -> Found | None:
        found = self.merged[0]
        for step in split(pointer):
            if isinstance(found, Items) and step.isdecimal() and len(step) < 9 and int(step) < len(found.items):
                found = found.items[int(step)]
            else:
                found = found.members.get(step) if isinstance(found, Members) else None
        return found

    @cached_property
    def bars(self) -> dict[str, float]:
        """For each field, how promising a link must be to be worth reading."""
        return {pointer: _bar(self.at(pointer), scent) for pointer, scent in self.scents.items()}

    @cached_property
    def continues(self) -> bool:
        """Whether some list may go on over another page."""
        return any(isinstance(found, Items) and found.key for found in map(self.at, self.scents))

    def _merge(
        self, wanted: Field, candidates: list[Found], pointer: str, left_out: dict[str, list[Found]]
    ) -> Found | None:
        if not candidates:
            return None
        loose = [found for found in candidates if isinstance(found, Members) and not found.whole]
        if len(loose) == len(candidates):
            members = {}
            for name, part in wanted.properties.items():
                # A page that fills more of the object is likelier to be about it, so its values stay together.
                parts = [
                    replace(member, confidence=member.confidence + 0.1 * len(found.members) / len(wanted.properties))
                    for found in loose
                    if (member := found.members.get(name))
                ]
                if merged := self._merge(part, parts, join(pointer, name), left_out):
                    members[name] = merged
            return Members(loose[0].source, loose[0].confidence, members)
        scent = self.scents.get(pointer) or FieldLinkScorer.of(wanted)
        best = max(candidates, key=lambda found: found.confidence + 0.5 * _standing(found, scent))
        if isinstance(best, Items) and best.key:
            alike = (found for found in candidates if isinstance(found, Items) and found.key == best.key)
            items = {repr(plain(item)): item for found in alike for item in found.items}
            best = replace(best, items=list(items.values()))
        elif best.key:
            partial = [found for found in candidates if not isinstance(found, Items) and found.key == best.key]
            if len(partial) > 1 and partial[0].rank is None:
                return None
            best = max(partial, key=lambda found: found.rank or 0)
        kept, left_out[pointer] = conform(wanted, best)
        return kept


def scents_of(wanted: Field, pointer: str = "") -> Iterator[tuple[str, FieldLinkScorer]]:
    if not wanted.properties:
        yield pointer, FieldLinkScorer.of(wanted)
    for name, part in wanted.properties.items():
        yield from scents_of(part if part.is_array else part.meaning(part.terms | wanted.terms), join(pointer, name))


def _standing(found: Found, scent: FieldLinkScorer) -> float:
    """How much its page is the place for such a value."""
    return scent.standing(found.source.url, found.source.title)


def _bar(found: Found | None, scent: FieldLinkScorer) -> float:
    if found is None:
        return 0.0
    if found.key:
        return 0.0 if found.key == PAGE_EACH else _LIKELY
    # A list in a passing remark may be a part of one that stands on a page of any name.
    if isinstance(found, Items) and found.confidence < _WHOLE and _standing(found, scent) < _LIKELY:
        return _CONCEIVABLE
    return _POSSIBLE if found.confidence < SURE else max(_standing(found, scent) + 0.1, _POSSIBLE)


def _beneath(kept: Found, later: Found | None) -> Found:
    """The kept values, with their gaps filled. An item is completed only by the one item of the same name."""
    if isinstance(kept, Members) and isinstance(later, Members):
        members = {name: _beneath(member, later.members.get(name)) for name, member in kept.members.items()}
        return replace(kept, members={**later.members, **members})
    if isinstance(kept, Items) and isinstance(later, Items):
        return replace(kept, items=[_beneath(item, _namesake(item, later.items)) for item in kept.items])
    return kept


def _namesake(item: Found, others: list[Found]) -> Found | None:
    values = plain(item)
    if not isinstance(values, dict):
        return None
    key = next((key for key, value in values.items() if isinstance(value, str)), "")
    alike = [
        other
        for other in others
        if isinstance(other, Members) and key in other.members and plain(other.members[key]) == values[key]
    ]
    return alike[0] if len(alike) == 1 else None


def _put(found: Found | None, steps: list[str], offered: Found) -> Found:
    """The tree with an offered value, unless a page has filled that place since."""
    if not steps or isinstance(found, Leaf):
        return found or offered
    step, rest = steps[0], steps[1:]
    if isinstance(found, Items):
        items = [_put(item, rest, offered) if str(at) == step else item for at, item in enumerate(found.items)]
        return replace(found, items=[*items, offered] if step == "-" else items)
    found = found or Members(offered.source, offered.confidence)
    return replace(found, members={**found.members, step: _put(found.members.get(step), rest, offered)})
