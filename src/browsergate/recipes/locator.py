"""Finds a step's target on a later visit, by its role, its name and its surroundings. In doubt it finds nothing."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from browsergate.browser.actions.element_description import ElementDescription, Ring
from browsergate.recipes.parameters import PLACEHOLDER, fill_url, names_in

# In a locator's texts, these stand for any number and for any other parts of a longer text.
ANY_NUMBER, ELLIPSIS = "{{#}}", "…"
# What separates the parts of a text such as "Kiel, Germany".
SEPARATOR = r"\s*(?:[,;:|·•()\[\]]|\s[-–—]\s)\s*"
_MIN_NEAR = 2

_Text = Annotated[str, Field(max_length=2000)]


class TargetNotFound(Exception):
    """No element is surely the target. The message says why."""


class Locator(BaseModel):
    """Every text may hold parameters. A field that is unset asks for nothing."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    role: _Text
    name: _Text = ""
    frame: _Text = ""
    # The role of what must hold it, such as a dialog. Unset, anything but a dialog may.
    container: _Text | None = None
    section: _Text | None = None
    # Texts that must stand in its own row or card, within `reach` rings of it.
    beside: tuple[_Text, ...] = ()
    reach: int = Field(1, ge=1)
    # The text that must come last before it.
    after: _Text | None = None
    clues: dict[str, _Text] = {}
    # Its place among elements that nothing else tells apart, and how many those must be.
    position: tuple[int, int] | None = None
    # Where it stood, for an element whose name was enough. These may change, but must not point elsewhere.
    href: _Text = ""
    heading: _Text = ""
    near: tuple[_Text, ...] = ()

    @model_validator(mode="after")
    def _has_a_possible_position(self) -> Self:
        if self.position and not 1 <= self.position[0] <= self.position[1]:
            raise ValueError("`position` is a place and a count, such as [2, 3]")
        return self

    def __str__(self) -> str:
        words = [f'{self.role} "{self.name}"' if self.name else self.role]
        if self.beside:
            words.append("beside " + ", ".join(f'"{text}"' for text in self.beside))
        if self.after:
            words.append(f'after "{self.after}"')
        if self.section:
            words.append(f'in "{self.section}"')
        if not self.name:
            words += [f"[{kind}={clue[:40]}]" for kind, clue in self.clues.items()]
        return " ".join(words)

    @property
    def texts(self) -> list[str]:
        """The texts that an element must match."""
        return [self.name, self.section or "", self.after or "", *self.beside, *self.clues.values()]


class ElementMatcher:
    """A locator with the values of its parameters."""

    def __init__(self, locator: Locator, values: Mapping[str, str]) -> None:
        self._locator, self._values = locator, values

    def has_name(self, name: str) -> bool:
        return self._fits(self._locator.name, name)

    def choose(self, named: Sequence[ElementDescription], page_texts: Iterable[str]) -> ElementDescription:
        """Picks the target from the elements that have its role and name, or raises `TargetNotFound`."""
        if not named:
            raise TargetNotFound("the page has no such element")
        shown = set(page_texts)
        found = [each for each in named if self.accepts(each) and self._is_in_its_place(each, shown)]
        if not found:
            raise TargetNotFound("the page has that name only in other surroundings")
        if position := self._locator.position:
            if len(found) != position[1]:
                raise TargetNotFound(f"it was one of {position[1]} alike, and now there are {len(found)}")
            return found[position[0] - 1]
        if len(found) > 1 and not (found[0].effect and all(each.effect == found[0].effect for each in found)):
            raise TargetNotFound(f"{len(found)} elements fit equally well")
        return found[0]

    def accepts(self, element: ElementDescription) -> bool:
        """Whether an element has all that the locator requires of its surroundings."""
        locator = self._locator
        if element.container != locator.container and (locator.container is not None or element.container == "dialog"):
            return False
        required = (locator.frame, element.frame), (locator.section, element.section), (locator.after, element.before)
        own = [each.text for ring in self._own_rings(element) for each in ring.texts]
        return (
            all(template is None or self._fits(template, text) for template, text in required)
            and all(self._stands_in(template, own) for template in locator.beside)
            and all(self._has_clue(element, kind, template) for kind, template in locator.clues.items())
        )

    def _has_clue(self, element: ElementDescription, kind: str, template: str) -> bool:
        clue = element.clues.get(kind, "")
        return clue == fill_url(template, self._values) if kind == "href" else self._fits(template, clue)

    def _own_rings(self, element: ElementDescription) -> Sequence[Ring]:
        """New markup may put a row's texts one ring further out. Any further, they may be another row's."""
        rings, reach = own_rings(element), self._locator.reach
        return rings if len(rings) == reach + 1 and rings[-1].item else rings[:reach]

    def _is_in_its_place(self, element: ElementDescription, page_texts: set[str]) -> bool:
        """Tells the recorded control from another that has since appeared with its name."""
        heading, near = self._locator.heading, self._locator.near
        is_same_link = self._locator.href and self._has_clue(element, "href", self._locator.href)
        if is_same_link or (heading and self._fits(heading, element.section)):
            return True
        rings = [[each.text for each in ring.texts] for ring in element.rings] or [[]]
        kept = [text for text in near if any(self._stands_in(text, ring) for ring in rings)]
        if heading:
            # A heading that is gone may have been the title of the record that the page showed.
            return not self._stands_in(heading, page_texts) and 2 * len(kept) >= max(len(near), _MIN_NEAR)
        if not near or any(self._stands_in(text, rings[0]) for text in near):
            return True
        return not self._stands_in(near[0], page_texts) and (bool(kept) or len(near) < _MIN_NEAR)

    def _stands_in(self, template: str, texts: Iterable[str]) -> bool:
        pattern = text_pattern(template, self._values)
        return any(pattern.fullmatch(text) for text in texts)

    def _fits(self, template: str, text: str) -> bool:
        return self._stands_in(template, [text])


def own_rings(element: ElementDescription) -> list[Ring]:
    """The rings that hold no twin, up to the edge of the element's row or card."""
    rings: list[Ring] = []
    for ring in element.rings:
        if ring.shared or (rings and rings[-1].item):
            break
        rings.append(ring)
    return rings


def text_pattern(template: str, values: Mapping[str, str]) -> re.Pattern[str]:
    """Case does not count. Nor do the numbers beside a parameter, which belong to the record that it named."""
    varies = bool(names_in(template, values))
    partial = varies and template.startswith(ELLIPSIS) and template.endswith(ELLIPSIS)
    pattern = ""
    for piece in re.split(r"(\{\{[^{}]*\}\})", template[1:-1] if partial else template):
        if piece == ANY_NUMBER:
            pattern += r"\d[\d.,]*k?"
        elif (found := PLACEHOLDER.fullmatch(piece)) and found[1] in values:
            pattern += re.escape(" ".join(values[found[1]].split()))
        else:
            pattern += re.sub(r"\d+", r"\\d+", re.escape(piece)) if varies else re.escape(piece)
    return re.compile(f"(?:.*{SEPARATOR})?{pattern}(?:{SEPARATOR}.*)?" if partial else pattern, re.IGNORECASE)
