"""Gathers what each page gives, and keeps the best of it."""

from collections.abc import Iterator
from dataclasses import replace

from browsergate.content import Page
from browsergate.extract.extraction import Extraction, assemble, conform, gaps
from browsergate.extract.filling.found import Found, Items, Leaf, Members, plain
from browsergate.extract.filling.page import PAGE_EACH, PageFiller
from browsergate.extract.leads import Scent, is_next_page
from browsergate.extract.pointers import join, split
from browsergate.extract.quoting import locate
from browsergate.extract.sources.sheet import Sheet, Source
from browsergate.extract.support import supports
from browsergate.extract.target import Field, Target

# A value trusted less than this keeps the crawl looking at likely pages.
_SURE = 0.6
_LIKELY = 0.45
_LONGEST_QUOTE = 4_000


class Extractor:
    """Fills one target from the pages added to it. The result does not depend on their order."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self._pages: dict[Source, Found | None] = {}
        self._offers: list[tuple[list[str], Found]] = []
        self._scents = {pointer: Scent.of(field) for pointer, field in _wanted(target.root, "")}
        self._merged: tuple[Found | None, dict[str, list[Found]]] | None = None
        # For each wanted field, how promising a link must be to be worth reading.
        self._bars: dict[str, float] | None = None

    def add(self, page: Page) -> None:
        sheet = Sheet(page)
        self._pages[sheet.source] = None if self._target.is_open else PageFiller(sheet, self._target.root).fill()
        self._merged = self._bars = None

    def promise(self, url: str, text: str) -> float:
        """From 0 to 1: how likely a link is to hold something that the target wants."""
        return max(scent.strength(url, text) for scent in self._scents.values())

    def wants(self, url: str, text: str) -> bool:
        """Whether reading a link could still fill a field, or overrule a weakly sourced one."""
        if self._bars is None:
            self._bars = {pointer: self._bar(pointer) for pointer in self._scents}
        if is_next_page(url) and any(_continues(_at(self._best()[0], split(pointer))) for pointer in self._bars):
            return True
        return any(not bar or self._scents[pointer].strength(url, text) > bar for pointer, bar in self._bars.items())

    def result(self) -> Extraction:
        return assemble(self._target, *self._best(), sorted(self._pages))

    def offer(self, pointer: str, value: object, url: str, quote: str) -> bool:
        """Takes someone else's value for a missing field, if the quote stands on that page and supports it."""
        field = self._target.field(pointer)
        if field is None or not self._is_missing(pointer) or len(quote) > _LONGEST_QUOTE or value is None:
            return False
        for source in sorted(source for source in self._pages if source.url == url):
            words = locate(quote, source.text)
            found = words and _claimed(value, field, "".join(split(pointer)[-1:]), source, words, 0)
            if found and field.fits(value):
                self._offers.append((split(pointer), found))
                self._merged = self._bars = None
                return True
        return False

    def _is_missing(self, pointer: str) -> bool:
        found, left_out = self._best()
        if pointer.endswith("/-"):
            items, field = _at(found, split(pointer)[:-1]), self._target.field(pointer[:-2])
            limit = field.shape.get("maxItems") if field else None
            return bool(left_out.get(pointer[:-2])) and isinstance(items, Items) and len(items.items) != limit
        if _at(found, split(pointer)):
            return False
        if self._target.is_open:
            return len(split(pointer)) <= 1
        missing = (gap for gap, _, _ in gaps(self._target.root, found, ""))
        return any(gap == pointer or gap.startswith(f"{pointer}/") for gap in missing)

    def _bar(self, pointer: str) -> float:
        found = _at(self._best()[0], split(pointer))
        if found is None or self._target.is_open:
            return 0.0
        if isinstance(found, Items) and found.key:
            return 0.0 if found.key == PAGE_EACH else _LIKELY
        if found.score < _SURE:
            return _LIKELY
        return max(self._scents[pointer].strength(found.source.url, found.source.title) + 0.1, _LIKELY)

    def _best(self) -> tuple[Found | None, dict[str, list[Found]]]:
        if self._merged is None:
            left_out: dict[str, list[Found]] = {}
            candidates = [found for source in sorted(self._pages) if (found := self._pages[source])]
            best = self._merge(self._target.root, candidates, "", left_out)
            for steps, offered in self._offers:
                best = _put(best, steps, offered)
                if steps[-1:] == ["-"]:
                    del left_out.get(join("", *steps[:-1]), [])[:1]
            self._merged = best, left_out
        return self._merged

    def _merge(
        self, field: Field, candidates: list[Found], pointer: str, left_out: dict[str, list[Found]]
    ) -> Found | None:
        if not candidates:
            return None
        scent = self._scents.get(pointer) or Scent.of(field)
        loose = [found for found in candidates if isinstance(found, Members) and not found.whole]
        if len(loose) == len(candidates):
            members = {}
            for name, part in field.properties.items():
                # A page that fills more of the object is likelier to be about it, so its values stay together.
                parts = [
                    replace(member, score=member.score + 0.2 * len(found.members) / len(field.properties))
                    for found in loose
                    if (member := found.members.get(name))
                ]
                if merged := self._merge(part, parts, join(pointer, name), left_out):
                    members[name] = merged
            return Members(loose[0].source, loose[0].score, members)
        best = max(
            candidates, key=lambda found: found.score + 0.5 * scent.strength(found.source.url, found.source.title)
        )
        if isinstance(best, Items) and best.key:
            alike = (found for found in candidates if isinstance(found, Items) and found.key == best.key)
            best = replace(
                best, items=list({repr(plain(item)): item for found in alike for item in found.items}.values())
            )
        kept, left_out[pointer] = conform(field, best)
        return kept


def _continues(found: Found | None) -> bool:
    return isinstance(found, Items) and bool(found.key)


def _wanted(field: Field, pointer: str) -> Iterator[tuple[str, Field]]:
    if not field.properties:
        yield pointer, field
    for name, part in field.properties.items():
        inherited = part.meaning(part.terms | field.terms) if not part.is_array else part
        yield from _wanted(inherited, join(pointer, name))


def _at(found: Found | None, steps: list[str]) -> Found | None:
    for step in steps:
        if isinstance(found, Items) and step.isdecimal() and len(step) < 9 and int(step) < len(found.items):
            found = found.items[int(step)]
        else:
            found = found.members.get(step) if isinstance(found, Members) else None
    return found


def _put(found: Found | None, steps: list[str], offered: Found) -> Found:
    """The tree with an offered value, unless a page has filled that place since."""
    if not steps or isinstance(found, Leaf):
        return found or offered
    step, rest = steps[0], steps[1:]
    if isinstance(found, Items):
        items = [_put(item, rest, offered) if str(at) == step else item for at, item in enumerate(found.items)]
        return replace(found, items=[*items, offered] if step == "-" else items)
    found = found or Members(offered.source, offered.score)
    return replace(found, members={**found.members, step: _put(found.members.get(step), rest, offered)})


def _claimed(value: object, field: Field | None, name: str, source: Source, quote: str, depth: int) -> Found | None:
    """The value as a tree, if the quote supports every leaf of it."""
    if not isinstance(value, list | dict):
        if isinstance(value, str | int | float | None) and supports(quote, value, field, name, source.decimal_comma):
            return Leaf(value, source, quote, quote, _SURE)
        return None
    parts: dict[str, Found] = {}
    for key, part in value.items() if isinstance(value, dict) else enumerate(value):
        inner = field and (field.properties.get(str(key)) if field.properties else field.items)
        found = depth < 24 and _claimed(part, inner, key if isinstance(key, str) else name, source, quote, depth + 1)
        if not found:
            return None
        parts[str(key)] = found
    if not parts:
        return None
    return (
        Members(source, _SURE, parts, True) if isinstance(value, dict) else Items(list(parts.values()), source, _SURE)
    )
