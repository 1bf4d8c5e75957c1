"""The cascade for one page. A style is computed only for the few elements that a rule may hide, strike or lay out."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import islice

from turbohtml import Element, Node
from turbohtml.convert import css_specificity

from browsergate.content.class_index import ClassIndex
from browsergate.content.css.concealment import Style
from browsergate.content.css.rules import RuleIndex, StyleRule, parse_declarations, required_names, variables_of
from browsergate.content.patterns import lazy_compile

# Selector matches allowed for a page. Real pages need a few thousand, but the number is rules times elements.
_MAX_MATCHES = 1_000_000
# A search of the whole tree is charged as this many matches.
_SEARCH_COST = 2_000
_FEW_ROOTS = 8
_NO_TEXT = frozenset(("input", "br", "hr", "svg", "path", "script", "template", "audio", "video", "textarea"))
_REFERENCE = lazy_compile(r"var\( ?(--[\w-]+) ?(?:, ?((?:[^()]|\([^()]*\))*))?\)")
_MAX_REFERENCES = 4
_MAX_VALUE_LENGTH = 200
_RESOLVED = ("display", "visibility", "opacity", "color", "background", "font-size", "content")

_declared = lru_cache(maxsize=4_096)(parse_declarations)


class Cascade:
    def __init__(self, body: Element, classes: ClassIndex, sheets: list[RuleIndex], *, complete: bool) -> None:
        # Whether every sheet of the page is known.
        self.complete = complete
        self._body = body
        self._classes = classes
        self._sheets = sheets
        self._budget = _MAX_MATCHES
        self._rules: dict[str, list[tuple[int, StyleRule]]] = {}
        self._styles: dict[tuple[Element, str], Style] = {}

    @property
    def exhausted(self) -> bool:
        """Whether some rules were not applied, because matching them took too long."""
        return self._budget < 0

    def charge(self, steps: int) -> None:
        """Counts other work on the page's styles against the same budget."""
        self._budget -= steps

    def affected(self, effect: str) -> list[Element]:
        """The elements that a rule with this effect matches. Another rule may still override it."""
        return self._matching(sheet.by_effect.get(effect, {}) for sheet in self._sheets)

    def having(self, name: str, value: str = "") -> list[Element]:
        """The elements whose winning value for one of the indexed properties holds this text."""
        suspects = [*(each for each, style in self.inline_styles.items() if name in style), *self.affected(name)]
        return [each for each in dict.fromkeys(suspects) if value in self.style(each).get(name, "")]

    @cached_property
    def inline_styles(self) -> dict[Element, str]:
        return {each: (each.attr("style") or "").lower() for each in self._body.select("[style]")}

    def coloured(self, wanted: Callable[[str], bool]) -> list[Element]:
        """The elements that a rule matches which gives text one of the wanted colours."""
        return self._matching(
            rules for sheet in self._sheets for value, rules in sheet.by_colour.items() if wanted(value)
        )

    def resolved(self, value: str) -> str:
        """The value with each custom property filled in that is the same throughout the page."""
        for _ in range(_MAX_REFERENCES):
            if "var(" not in value or len(value) > _MAX_VALUE_LENGTH:
                break
            before, value = value, _REFERENCE.sub(self._variable, value)
            if value == before:
                break
        return value

    def style(self, element: Element, pseudo: str = "") -> Style:
        """The winning declarations for an element or one of its pseudo-elements, without inherited ones."""
        if (style := self._styles.get((element, pseudo))) is None:
            style = self._styles[element, pseudo] = self._compute(element, pseudo)
        return style

    def defines(self, class_name: str) -> bool:
        return any(f".{class_name}" in sheet.by_effect.get("conceals", ()) for sheet in self._sheets)

    def may_reveal(self, element: Element) -> bool:
        """Whether some rule fades the element in, if only once a script has added a class."""
        names = _keys(element)
        return any(not sheet.revealed.isdisjoint(names) for sheet in self._sheets)

    def _matching(self, groups: Iterable[Mapping[str, list[StyleRule]]]) -> list[Element]:
        found: list[Element] = []
        for group in groups:
            for key, rules in group.items():
                if key[:1] != "." or key[1:] in self._classes:
                    for rule in filter(self._may_match, rules):
                        found += self._select(key, rule.selector)
        return list(dict.fromkeys(found))

    def _variable(self, reference: re.Match[str]) -> str:
        name, fallback = reference.groups()
        tables = [self._inline_variables, *(sheet.variables for sheet in self._sheets)]
        self.charge(len(tables))
        # Two values are enough to tell that it varies.
        values = {value for table in tables for value in islice(table.get(name, ()), 2)}
        if self.complete and len(values) == 1 and any(name in sheet.root_variables for sheet in self._sheets):
            return values.pop()
        return fallback if self.complete and fallback and not values else reference[0]

    def _compute(self, element: Element, pseudo: str) -> Style:
        matched = sorted(
            (rule.layer, _specificity(rule.selector), position, rule.order, rule.declarations)
            for key in (_keys(element) if self._sheets else ())
            for position, rule in self._rules_for(key + pseudo)
            if rule.selector == key or self._matches(element, rule.selector)
        )
        declarations = [("color", (element.attr("color") or "").lower(), False)] if element.tag == "font" else []
        declarations += [each for match in matched for each in _declared(match[-1])]
        declarations += [] if pseudo else parse_declarations(element.attr("style") or "")
        style = {name: value for name, value, _ in declarations}
        if "all" in style:
            reset = max(at for at, (name, _, _) in enumerate(declarations) if name == "all")
            style = {name: value for name, value, _ in declarations[reset:]}
        style |= {name: value for name, value, important in declarations if important}
        # A utility class sets a custom property and uses it in the same rule.
        varying = (name for name in _RESOLVED if "var(" in style.get(name, ""))
        return style | {name: self.resolved(style.get(style[name][4:-1], style[name])) for name in varying}

    def _rules_for(self, key: str) -> list[tuple[int, StyleRule]]:
        if key not in self._rules:
            self._rules[key] = [
                (position, rule)
                for position, sheet in enumerate(self._sheets)
                for rule in sheet.by_key.get(key, ())
                if self._may_match(rule)
            ]
        self._budget -= len(self._rules[key])
        return [] if self.exhausted else self._rules[key]

    def _may_match(self, rule: StyleRule) -> bool:
        return self._present.issuperset(required_names(rule.selector))

    def _select(self, key: str, selector: str) -> Iterator[Element]:
        if key.startswith((".", "#")):
            named = [] if self.exhausted else self._named(key)
            self._budget -= len(named)
            if not self.exhausted:
                yield from named if selector == key else (each for each in named if self._matches(each, selector))
        elif key not in _NO_TEXT:
            self._budget -= _SEARCH_COST
            with suppress(ValueError, RecursionError):
                for root in () if self.exhausted else self._roots(selector):
                    yield from root.select(selector)

    def _named(self, name: str) -> list[Element]:
        return self._classes.named(name[1:]) if name[0] == "." else self._by_id.get(name, [])

    def _roots(self, selector: str) -> Iterable[Node]:
        """Where a selector's matches can be: under the parent of any element that has one of its names."""
        holders = (self._named(name) for name in required_names(selector) if name not in self._outer)
        fewest = min(holders, key=len, default=None)
        if fewest is None or len(fewest) > _FEW_ROOTS:
            return [self._body]
        return dict.fromkeys(each.parent for each in fewest if each.parent is not None)

    @staticmethod
    def _matches(element: Element, selector: str) -> bool:
        try:
            return element.matches(selector)
        except (ValueError, RecursionError):
            # A browser also ignores a selector that it does not know.
            return False

    @cached_property
    def _present(self) -> set[str]:
        return {*(f".{name}" for name in self._classes), *self._by_id, *self._outer}

    @cached_property
    def _outer(self) -> set[str]:
        """The names of the body and the root element."""
        return {key for each in (self._body, *self._body.ancestors) if isinstance(each, Element) for key in _keys(each)}

    @cached_property
    def _inline_variables(self) -> dict[str, set[str]]:
        elements = [self._body, *self._body.ancestors, *self._body.select("[style*='--']")]
        return variables_of(";".join(each.attr("style") or "" for each in elements if isinstance(each, Element)))

    @cached_property
    def _by_id(self) -> dict[str, list[Element]]:
        found: dict[str, list[Element]] = {}
        for element in self._body.select("[id]"):
            found.setdefault(f"#{element.attr('id')}", []).append(element)
        return found


def _keys(element: Element) -> list[str]:
    classes = (element.attr("class") or "").split()
    return ["", element.tag, f"#{element.attr('id', '')}", *[f".{name}" for name in classes]]


@lru_cache(maxsize=4_096)
def _specificity(selector: str) -> tuple[int, int, int]:
    try:
        return css_specificity(selector)[0]
    except ValueError:
        return 0, 0, 0
