"""A page's elements by class name, so that looking for a name costs no walk of the tree."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import cast

from turbohtml import Element


class ClassIndex:
    """It is built once for a page, and so may list elements that have since been removed."""

    def __init__(self, root: Element) -> None:
        by_value: defaultdict[str, list[Element]] = defaultdict(list)
        # XPath gives all the values in half the time that asking each element takes.
        values = cast("list[str]", root.xpath("descendant::*/@class"))
        for element, value in zip(root.select("[class]"), values, strict=True):
            by_value[value].append(element)
        self._elements: dict[str, list[Element]] = {}
        for value, elements in by_value.items():
            for name in value.split():
                self._elements.setdefault(name, []).extend(elements)
        self._names = "\n".join(["", *self._elements, ""])
        self._lower_names = self._names.encode("ascii", "replace").lower().decode()

    def __len__(self) -> int:
        return len(self._elements)

    def __iter__(self) -> Iterator[str]:
        return iter(self._elements)

    def __contains__(self, name: str) -> bool:
        return name in self._elements

    def named(self, *names: str) -> list[Element]:
        return list(dict.fromkeys([element for name in names for element in self._elements.get(name, ())]))

    def containing(self, *parts: str, where: re.Pattern[str] | None = None) -> list[Element]:
        """Elements with a name that holds one of the lower-case parts, and in which the pattern is found."""
        names = [name for part in parts if part in self._lower_names for name in self._names_with(part)]
        return self.named(*[name for name in names if where is None or where.search(name)])

    def _names_with(self, part: str) -> Iterator[str]:
        end = 0
        while (at := self._lower_names.find(part, end)) >= 0:
            end = self._names.index("\n", at)
            yield self._names[self._names.rindex("\n", 0, at) + 1 : end]
