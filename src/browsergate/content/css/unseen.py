"""Finds the elements whose text a page's styles keep from being seen."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache

from turbohtml import Element, Text

from browsergate.content.css import concealment
from browsergate.content.css.cascade import Cascade
from browsergate.content.css.concealment import Style
from browsergate.content.css.rules import declared_colour
from browsergate.content.css.values import WHITE, Colour, colour
from browsergate.content.patterns import lazy_compile
from browsergate.content.visible_text import ancestors_of, child_elements

_ANIMATED = lazy_compile(r"anim|\baos|\bwow\b|reveal|fade|appear|scroll|lazy|in-?view|motion|data-w-id", re.I)
# A browser draws these in a size and colour of their own.
_SELF_STYLED = frozenset(("img", "button", "select", "textarea", "input"))
# A step through the tree, in selector matches.
_STEP_COST = 4


class UnseenText:
    def __init__(self, body: Element, cascade: Cascade, *, rendered: bool, scripted: bool) -> None:
        self._body, self._cascade, self._rendered, self._scripted = body, cascade, rendered, scripted
        # The elements that only a browser can judge. `within` adds to them.
        self.undecided = cascade.affected("undecided")
        self._backdrops: dict[Element, Colour | None] = {}

    def suspects(self) -> list[Element]:
        """The few elements whose style is worth computing."""
        inline = [
            element
            for element, style in self._cascade.inline_styles.items()
            if concealment.may_conceal("".join(style.split())) or self._may_blend(declared_colour(style))
        ]
        inline += [each for each in self._body.select("font[color]") if self._may_blend(each.attr("color"))]
        cascade = self._cascade
        return list(dict.fromkeys([*inline, *cascade.affected("conceals"), *cascade.coloured(self._may_blend)]))

    def within(self, element: Element) -> Iterator[Element]:
        """The element if nothing of it is seen, and otherwise the parts of it that are not."""
        cascade = self._cascade
        style = cascade.style(element)
        if concealment.is_out_of_view(style, element.tag, complete=cascade.complete):
            yield element
        elif cascade.exhausted:
            # The page is left to a browser.
            return
        elif not self._rendered and concealment.is_far_right(style):
            self.undecided.append(element)
            yield from [] if _holds_styled_parts(element) else [element]
        elif style.get("visibility") in ("hidden", "collapse"):
            if not self._fades_in(element):
                yield from self._without(element, *self._visible_again)
        elif concealment.is_transparent(style):
            if self._fades_in(element) or concealment.may_fade_in(style, scripted=self._scripted):
                return
            # A script may be about to fade in a box of styled parts, with no sign of that.
            if self._scripted and _holds_styled_parts(element):
                self.undecided.append(element)
            else:
                yield element
        elif concealment.has_unreadable_size(style):
            yield from self._inheriting(element, concealment.sets_own_size)
        elif self._blends_in(element, style):
            yield from self._inheriting(element, _sets_own_colours, "a")

    def _fades_in(self, element: Element) -> bool:
        return self._cascade.may_reveal(element) or _ANIMATED.search(str(element.attrs.copy())) is not None

    @cached_property
    def _visible_again(self) -> tuple[set[Element], set[object]]:
        """The elements that are declared visible, and their ancestors."""
        visible = set(self._cascade.having("visibility", "visible"))
        return visible, ancestors_of(visible)

    def _inheriting(self, element: Element, resets: Callable[[Style], bool], *tags: str) -> Iterator[Element]:
        """The parts of an element that take a property from it. An unknown sheet may set it on any class."""
        cascade, own, waiting = self._cascade, [], child_elements(element)
        for each in waiting:
            is_unknown = not cascade.complete and "class" in each.attrs
            if is_unknown or each.tag in _SELF_STYLED or each.tag in tags or resets(cascade.style(each)):
                own.append(each)
            else:
                waiting += child_elements(each)
        cascade.charge(_STEP_COST * len(waiting))
        return self._without(element, set(own), ancestors_of(own))

    def _without(self, element: Element, kept: set[Element], holders: set[object]) -> Iterator[Element]:
        """The largest parts of an element that hold none of `kept`. Text beside a kept part is wrapped to make one."""
        waiting = [element]
        for part in waiting:
            if part not in holders:
                yield part
                continue
            self._cascade.charge(_STEP_COST * len(part))
            for child in list(part.children):
                if isinstance(child, Text) and child.data.strip():
                    yield child.wrap(Element("span"))
                elif isinstance(child, Element) and child not in kept:
                    waiting.append(child)

    def _may_blend(self, value: str | None) -> bool:
        return value is not None and _is_among(self._cascade.resolved(value.strip().lower()), self._page_colours)

    @cached_property
    def _page_colours(self) -> frozenset[Colour]:
        holders = (self._body, next(self._body.iter_elements("main"), self._body)) if self._cascade.complete else ()
        return frozenset((WHITE, *filter(None, map(self._backdrop, holders))))

    def _blends_in(self, element: Element, style: Style) -> bool:
        if not (value := concealment.text_colour(style)):
            return False
        text = colour(value)
        if concealment.has_background(style):
            # Clear text on a background of its own is cut out of that background.
            behind = concealment.solid_background(style)
            is_same = value == style.get("background") and "var(" not in value and "background-image" not in style
            return is_same or bool(text and behind and not text.is_clear and text.looks_like(behind))
        if text is None:
            return False
        behind = self._backdrop(element) if self._cascade.complete else None
        if text.is_clear:
            return behind is not None or "-webkit-text-fill-color" not in style
        return behind is not None and text.looks_like(behind)

    def _backdrop(self, element: Element) -> Colour | None:
        """The plain colour behind an element's text, or None if anything else may be there."""
        path = []
        found: Colour | None = WHITE
        for each in (element, *element.ancestors):
            if not isinstance(each, Element):
                break
            if each in self._backdrops:
                found = self._backdrops[each]
                break
            path.append(each)
            style = self._cascade.style(each)
            if concealment.may_be_layered(style) or each.matches("[bgcolor], [background]"):
                found = None
                break
            if concealment.has_background(style):
                found = concealment.solid_background(style)
                break
        self._backdrops |= dict.fromkeys(path, found)
        return found


@lru_cache(maxsize=2_048)
def _is_among(value: str, backdrops: frozenset[Colour]) -> bool:
    return (text := colour(value)) is not None and (text.is_clear or any(map(text.looks_like, backdrops)))


def _sets_own_colours(style: Style) -> bool:
    return (
        style.get("color", "inherit") != "inherit"
        or concealment.has_background(style)
        or concealment.may_be_layered(style)
    )


def _holds_styled_parts(element: Element) -> bool:
    has_text = any(isinstance(child, Text) and child.data.strip() for child in element.children)
    return not has_text and element.select_one("[class], [style], img") is not None
