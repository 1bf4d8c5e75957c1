"""What a page says once its menus and footers are set aside: the basis for judging it empty or walled."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from turbohtml import Element, Text

from browsergate.content.class_index import ClassIndex

# About 250 words.
_THIN = 1_500

CHROME = (
    "nav, aside, footer, [role=navigation], [role=banner], [role=contentinfo], [role=complementary], [role=search],"
    " header:not(main *, article *, section *, [role=main] *)"
)


@dataclass(frozen=True, slots=True)
class VisibleText:
    body: Element
    classes: ClassIndex
    # The main landmark if there is just one, else the body.
    region: Element
    # The pieces of text in the region outside chrome, and the same joined by spaces.
    strings: list[str]
    text: str

    @classmethod
    def of(cls, body: Element, classes: ClassIndex) -> Self:
        landmarks = body.select("main, [role=main]")
        if landmarks and all(landmarks[0] in each.ancestors for each in landmarks[1:]):
            inside = cls._of_region(body, classes, landmarks[0])
            # Some pages mark only their opening, or an empty slot, as the main part.
            if not inside.thin or len(text_outside_chrome(body)) < _THIN + 2 * len(inside.text):
                return inside
        return cls._of_region(body, classes, body)

    @classmethod
    def _of_region(cls, body: Element, classes: ClassIndex, region: Element) -> Self:
        strings = strings_without(region, set(region.select(CHROME)))
        return cls(body, classes, region, strings, " ".join(strings))

    @property
    def thin(self) -> bool:
        return len(self.text) < _THIN


def text_outside_chrome(root: Element) -> str:
    return text_without(root, set(root.select(CHROME)))


def text_without(root: Element, left_out: set[Element]) -> str:
    return " ".join(strings_without(root, left_out))


def strings_without(root: Element, left_out: set[Element]) -> list[str]:
    """The pieces of text in an element, without those of some descendants."""
    holders = ancestors_of(left_out)
    pieces: list[str] = []
    waiting = list(reversed(root.children))
    while waiting:
        node = waiting.pop()
        if isinstance(node, Text):
            pieces.extend(filter(None, [node.data.strip()]))
        # An unclosed <header> or <nav> swallows the page after it.
        elif node in left_out and not node.select_one("main, article h1"):
            continue
        elif node in holders:
            waiting.extend(reversed(node.children))
        else:
            pieces.extend(node.stripped_strings)
    return pieces


def ancestors_of(elements: Iterable[Element]) -> set[object]:
    found: set[object] = set()
    for element in elements:
        for ancestor in element.ancestors:
            if ancestor in found:
                break
            found.add(ancestor)
    return found


def child_elements(element: Element) -> list[Element]:
    return [child for child in element.children if isinstance(child, Element)]
