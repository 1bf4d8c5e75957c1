"""Chooses what a locator must say of an element, so that neither a twin nor a later namesake passes for it."""

import re
from collections.abc import Mapping
from typing import Any

from browsergate.browser.actions.element_description import DescribedTarget, ElementDescription
from browsergate.browser.actions.page_text import HIDDEN
from browsergate.recipes.locator import ANY_NUMBER, ELLIPSIS, SEPARATOR, ElementMatcher, Locator, own_rings
from browsergate.recipes.parameters import names_in, to_template, url_to_template
from browsergate.scope.redaction import redact

_FIELDS = frozenset({"textbox", "searchbox", "combobox", "listbox", "spinbutton", "slider"})
# Their names are the content of a record, of which a parameter gives one part.
_RECORDS = frozenset({"option", "row", "treeitem", "listitem"})
_LAYERS = frozenset({"dialog", "menu", "listbox"})
_COUNT_IN_BRACKETS = re.compile(r"(?<=\()\d{1,3}(?=\))")
_COUNT_AT_AN_END = re.compile(r"^\d{1,4}(?= \D)|(?<=\D )\d{1,4}$")
# Times, amounts and small numbers: what a row shows today and will not show tomorrow.
_VOLATILE = re.compile(
    r"\b(?:ago|now|today|yesterday)\b|\d:\d\d|[$€£¥%]|^[\W\d]*\d[.,]\d[\W\d]*$|^\d{1,3}$|^\d{1,4} \w+$", re.IGNORECASE
)
_MAX_ROW_TEXTS = 12
_MAX_NEAR = 6


def build_locator(target: DescribedTarget, values: Mapping[str, str]) -> Locator:
    """`values` are the parameters as they were when the step was recorded."""
    return _LocatorBuilder(target, values).build()


class _LocatorBuilder:
    def __init__(self, target: DescribedTarget, values: Mapping[str, str]) -> None:
        self._target, self._element, self._values = target, target.element, values
        self._fields: dict[str, Any] = {"role": target.element.role}

    def build(self) -> Locator:
        element = self._element
        self._require(frame=re.sub(r"\d+", ANY_NUMBER, element.frame))
        self._require_name()
        if element.container in _LAYERS or (element.container == "popup" and element.role == "text"):
            self._require(container=element.container)
        field = element.clues.get("field", "")
        if element.role in _FIELDS and not element.name and field and not re.search(r"\d", field):
            self._require(clues={"field": field})
        # Parameters come first, since whatever else is around the element may differ for another value.
        section = self._counted(element.section)
        if self._varies(section):
            self._require(section=section)
        self._require_parameter_in_row()
        if any(twin.container != element.container for twin in self._twins()):
            self._require(container=element.container)
        if any(twin.section != element.section for twin in self._twins()):
            self._require(section=section)
        self._require_row()
        self._require_clues()
        if self._twins():
            alike = [each for each in self._target.elements if self._matcher().accepts(each)]
            place = next(number for number, each in enumerate(alike, 1) if each is element)
            self._require(position=(place, len(alike)))
        if not self._is_pinned():
            self._require(heading=section, near=self._near(), href=self._clue("href"))
        return Locator(**self._fields)

    def _require(self, **fields: object) -> None:
        self._fields |= fields

    def _matcher(self) -> ElementMatcher:
        return ElementMatcher(Locator(**self._fields), self._values)

    def _twins(self) -> list[ElementDescription]:
        """The other elements that the locator would accept so far, and that would do something else."""
        element, matcher = self._element, self._matcher()
        others = (each for each in self._target.elements if each is not element)
        return [
            each for each in others if matcher.accepts(each) and not (each.effect and each.effect == element.effect)
        ]

    def _require_name(self) -> None:
        element = self._element
        name = self._part(element.name) if element.role in _RECORDS else self._template(element.name)
        if not self._varies(name) and not self._target.numbered:
            name = _COUNT_IN_BRACKETS.sub(ANY_NUMBER, name)
            # In "Issues 3" the number is a count, and in "Order 17" it is not. A link's address tells which.
            if _COUNT_AT_AN_END.search(name) and (element.role == "tab" or self._clue("href")):
                name = _COUNT_AT_AN_END.sub(ANY_NUMBER, name)
                self._require(clues={"href": self._clue("href")} if self._clue("href") else {})
        self._require(name=name)

    def _require_parameter_in_row(self) -> None:
        if self._has_parameter() and not self._twins():
            return
        reaches = self._row()
        if not (self._twins() or self._is_in_row()):
            reaches = {text: reach for text, reach in reaches.items() if reach <= 1 + (len(reaches) <= _MAX_ROW_TEXTS)}
        for text in [text for text in reaches if self._varies(self._part(text))][:2]:
            self._require_beside(text)

    def _require_row(self) -> None:
        """Ties the element to the row or card that holds it."""
        texts, twins = list(self._row()), self._twins()
        acts_on_row = self._is_in_row() and len(texts) <= _MAX_ROW_TEXTS and self._acts_on_its_row()
        if (twins or acts_on_row) and not self._has_parameter():
            for text in self._naming(texts, twins):
                self._require_beside(text)
        for text in sorted(texts, key=lambda text: bool(_VOLATILE.search(text))):
            if any(text not in _row_texts(twin) for twin in self._twins()):
                self._require_beside(text)

    def _require_beside(self, text: str) -> None:
        beside = tuple(dict.fromkeys([*self._fields.get("beside", ()), self._part(text)]))
        self._require(beside=beside, reach=max(self._row()[text], self._fields.get("reach", 1)))

    def _row(self) -> dict[str, int]:
        """The texts of the element's own part of the page, each with its ring. A row's name tends to come first."""
        rings = reversed(list(enumerate(own_rings(self._element), 1)))
        return {each.text: number for number, ring in rings for each in ring.texts if HIDDEN not in each.text}

    def _is_in_row(self) -> bool:
        return any(ring.item for ring in own_rings(self._element))

    def _has_parameter(self) -> bool:
        return any(map(self._varies, Locator(**self._fields).texts))

    def _acts_on_its_row(self) -> bool:
        """A Delete button does, even as the only one on the page. A field, or a link with a title, is its own thing."""
        element = self._element
        is_title = element.is_title or (element.role in ("link", "text") and len(element.name.split()) > 1)
        return element.role not in _FIELDS and not is_title and element.container not in _LAYERS

    def _naming(self, texts: list[str], twins: list[ElementDescription]) -> list[str]:
        """The texts that say which row this is, as opposed to what state it is in."""
        others = [_row_texts(twin) for twin in twins]
        own = [text for text in texts if not _VOLATILE.search(text) and not (others and all(text in o for o in others))]
        keys = {each.text for ring in self._element.rings for each in ring.texts if each.key}
        if others and (titles := [text for text in own if text in keys and not any(text in o for o in others)]):
            return titles[:1]
        firsts = [next((text for text in row if not _VOLATILE.search(text)), "") for row in others]
        if len(others) > 1 and own and len({own[0], *firsts}) > len(others):
            return own[:1]
        return own[:1] + [text for text in own[1:] if not re.search(r"\d", text)][:2]

    def _require_clues(self) -> None:
        element = self._element
        clues = dict(self._fields.get("clues", {}))
        if not element.name and element.role not in _FIELDS and not self._fields.get("beside", ()):
            clues |= {"icon": icon} if (icon := self._clue("icon")) else {}
            self._require(clues=clues)
        before_differs = any(twin.before != element.before for twin in self._twins())
        # The controls of one row are told apart by their looks, which hold whatever their order.
        if before_differs and element.before and HIDDEN not in element.before and not self._fields.get("beside"):
            self._require(after=self._part(element.before))
        for kind in element.clues:
            if self._clue(kind) and any(twin.clues[kind] != element.clues[kind] for twin in self._twins()):
                clues[kind] = self._clue(kind)
                self._require(clues=clues)

    def _is_pinned(self) -> bool:
        """Whether the locator says more than a name that another control could come to have."""
        fields, element = self._fields, self._element
        is_record = self._varies(fields["name"]) and (element.role != "text" or "container" in fields)
        return is_record or any(fields.get(name) for name in ("section", "beside", "after"))

    def _near(self) -> tuple[str, ...]:
        near: list[str] = []
        for ring in self._element.rings:
            if len(near) < 3:
                near += [each.text for each in ring.texts if not _VOLATILE.search(each.text)]
        return tuple(dict.fromkeys(self._counted(text) for text in near if HIDDEN not in text))[:_MAX_NEAR]

    def _clue(self, kind: str) -> str:
        clue = self._element.clues.get(kind, "")
        if HIDDEN in clue or redact(clue) != clue:
            return ""
        return url_to_template(clue, self._values) if kind == "href" else self._template(clue)

    def _template(self, text: str) -> str:
        return to_template(text, self._values, ignore_case=True)

    def _counted(self, text: str) -> str:
        return _COUNT_IN_BRACKETS.sub(ANY_NUMBER, self._part(text))

    def _part(self, text: str) -> str:
        """Of a text such as "Kiel, Germany", only the part with the parameter will hold for another record."""
        template = self._template(text)
        parts = re.split(SEPARATOR, template)
        varying = [part for part in parts if self._varies(part)]
        return f"{ELLIPSIS}{varying[0]}{ELLIPSIS}" if len(varying) == 1 and len(parts) > 1 else template

    def _varies(self, template: str) -> bool:
        return bool(names_in(template, self._values))


def _row_texts(element: ElementDescription) -> list[str]:
    return [each.text for ring in reversed(own_rings(element)) for each in ring.texts]
