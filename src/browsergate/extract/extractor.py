"""Fills one target from the pages added to it."""

from dataclasses import replace

from browsergate.content import Page
from browsergate.extract.candidates import Found, Items, Leaf, Members
from browsergate.extract.filling.page import fill
from browsergate.extract.link_scoring import is_next_page
from browsergate.extract.merging import SURE, Gathered, scents_of
from browsergate.extract.page.source import Source
from browsergate.extract.quoting import locate
from browsergate.extract.result import Extraction, assemble, gaps
from browsergate.extract.sources.sheet import Sheet
from browsergate.extract.support import supports
from browsergate.extract.target import Field, Target
from browsergate.pointers import split

_LONGEST_QUOTE = 4_000


class Extractor:
    """The result does not depend on the order of the pages. One thread may add while others ask about links."""

    def __init__(self, target: Target) -> None:
        self._target = target
        # Replaced whole and never changed, so that a reader always sees one consistent state.
        self._gathered = Gathered(target.root, dict(scents_of(target.root)))

    def add(self, page: Page) -> None:
        sheet = Sheet(page)
        found = None if self._target.is_open else fill(sheet, self._target.root)
        self._gathered = replace(self._gathered, pages={**self._gathered.pages, sheet.source: found})

    def keep(self) -> None:
        """From now on a page can fill a missing field, but cannot overrule a value that has been found."""
        now = self._gathered
        # The pages stay for their passages and quotes; what they gave is in the kept tree.
        self._gathered = replace(now, pages=dict.fromkeys(now.pages), offers=(), kept=now.merged[0])

    def promise(self, url: str, text: str) -> float:
        """From 0 to 1: how likely a link is to hold something that the target wants."""
        return max(scent.strength(url, text) for scent in self._gathered.scents.values())

    def wants(self, url: str, text: str) -> bool:
        """Whether reading a link could still fill a field, or overrule a weakly sourced one."""
        now = self._gathered
        if self._target.is_open or (now.continues and is_next_page(url)):
            return True
        return any(not bar or now.scents[pointer].standing(url, text) > bar for pointer, bar in now.bars.items())

    def result(self) -> Extraction:
        now = self._gathered
        return assemble(self._target, *now.merged, sorted(now.pages))

    def offer(self, pointer: str, value: object, url: str, quote: str) -> bool:
        """Takes someone else's value for a missing field, if the quote stands on that page and supports it."""
        now, field = self._gathered, self._target.field(pointer)
        if field is None or value is None or len(quote) > _LONGEST_QUOTE or not self._is_missing(pointer):
            return False
        for source in sorted(source for source in now.pages if source.url == url):
            words = locate(quote, source.text)
            found = words and _claimed(value, field, "".join(split(pointer)[-1:]), source, words, 0)
            if found and field.fits(value):
                self._gathered = replace(now, offers=(*now.offers, (pointer, found)))
                return True
        return False

    def _is_missing(self, pointer: str) -> bool:
        now = self._gathered
        found, left_out = now.merged
        if pointer.endswith("/-"):
            items, field = now.at(pointer[:-2]), self._target.field(pointer[:-2])
            limit = field.shape.get("maxItems") if field else None
            return bool(left_out.get(pointer[:-2])) and isinstance(items, Items) and len(items.items) != limit
        if now.at(pointer):
            return False
        if self._target.is_open:
            return len(split(pointer)) <= 1
        missing = (gap for gap, _, _ in gaps(self._target.root, found, ""))
        return any(gap == pointer or gap.startswith(f"{pointer}/") for gap in missing)


def _claimed(value: object, field: Field | None, name: str, source: Source, quote: str, depth: int) -> Found | None:
    """The value as a tree, if the quote supports every leaf of it."""
    if not isinstance(value, list | dict):
        if isinstance(value, str | int | float | None) and supports(quote, value, field, name, source.decimal_comma):
            return Leaf(value, source, quote, quote, SURE)
        return None
    parts: dict[str, Found] = {}
    for key, part in value.items() if isinstance(value, dict) else enumerate(value):
        inner = field and (field.properties.get(str(key)) if field.properties else field.items)
        if field and field.properties and not inner:
            return None
        found = depth < 24 and _claimed(part, inner, key if isinstance(key, str) else name, source, quote, depth + 1)
        if not found:
            return None
        parts[str(key)] = found
    if not parts:
        return None
    return Members(source, SURE, parts, True) if isinstance(value, dict) else Items(list(parts.values()), source, SURE)
