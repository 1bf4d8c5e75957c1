"""What a page's own `<style>` elements hide or strike through, where that is certain without a browser."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from turbohtml import Element, SelectorSyntaxError

from browsergate.content.normalize.classes import Classes
from browsergate.content.normalize.concealment import Concealment, conceals
from browsergate.content.normalize.media import all_hold, at_rule_holds, media_holds

# Each selector costs a walk of the tree. Class and id selectors, the usual kind, are looked up and need none.
_MAX_WALKS = 40

_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.S)
_SHOWS = re.compile(r"display\s*:\s*(?!none)[a-z]|visibility\s*:\s*visible|opacity\s*:\s*(?:1|0?\.\d)")
_MATTERS = ("display", "visibility", "-999", "line-through", "-columns", "size:0", "size: 0", "clip:", "opacity")
# Rules that set a height of nothing are left alone: that is how things wait to slide in.
_MAY_CONCEAL = re.compile(r"display\s*:\s*none|visibility|-999|font-size:\s*0|clip:|opacity\s*:\s*0(?![.\d])")
_PAINTS = re.compile(r"background|@import|color-scheme")
COLUMNS = re.compile(r"grid-template-columns\s*:([^;]{1,200})")
_NAME = re.compile(r"[.#][\w-]+")
# A part of the last compound of a selector, unless that ends in a pseudo-element.
_SUBJECT = re.compile(r"(?:[.#]|(?<![\w:-]))[\w-]++(?=[^\s>+~,]{0,100}+(?<!:before)(?<!:after) ?,)")
_PLAIN = re.compile(r"[\w\s.#>-]{1,200}")


@dataclass(frozen=True, slots=True)
class Stylesheet:
    """Selectors by their effect."""

    hidden: list[str]
    illegible: list[str]
    struck: list[str]
    # Class names that lay out a grid, with their `grid-template-columns`.
    columns: dict[str, str]
    classes: Classes
    # Whether it, or a sheet that was not fetched, may give anything a background.
    paints: bool

    @classmethod
    def of(cls, styles: list[Element], classes: Classes) -> Self:
        """`styles` are the page's `<style>` elements and its links to others."""
        paints = any(style.tag == "link" or _PAINTS.search(style.text) for style in styles)
        sheet = cls([], [], [], {}, classes, paints)
        showing: list[str] = []
        for style in styles:
            for selectors, declarations, applies in _rules(style.text, media_holds(style.attr("media") or "all")):
                if _SHOWS.search(declarations):
                    showing.append(selectors)
                if applies:
                    sheet._note(selectors, declarations)
        if sheet.hidden or sheet.illegible:
            # Working out the cascade is a browser's job: whatever another rule may show again is kept.
            shown = set(_SUBJECT.findall(",".join(showing) + ","))
            for kept in (sheet.hidden, sheet.illegible):
                kept[:] = [selector for selector in kept if shown.isdisjoint(_subject(selector))]
        return sheet

    def _note(self, selectors: str, declarations: str) -> None:
        if "line-through" in declarations:
            self.struck.extend(_applicable(selectors, self.classes))
        elif grid := COLUMNS.search(declarations):
            self.columns.update(
                (each[1:], grid[1]) for each in _applicable(selectors, self.classes) if _NAME.fullmatch(each)
            )
        elif _MAY_CONCEAL.search(declarations) and (concealment := conceals(declarations)):
            (self.hidden if concealment is Concealment.BOX else self.illegible).extend(
                _applicable(selectors, self.classes)
            )

    def select(self, root: Element, selectors: list[str]) -> Iterator[Element]:
        walks = 0
        by_id: dict[str | None, Element] | None = None
        for selector in dict.fromkeys(selectors):
            if not _NAME.fullmatch(selector):
                if (walks := walks + 1) <= _MAX_WALKS:
                    try:
                        yield from root.select(selector)
                    except SelectorSyntaxError:
                        continue
            elif selector[0] == ".":
                yield from self.classes.named(selector[1:])
            else:
                by_id = {each.attr("id"): each for each in root.select("[id]")} if by_id is None else by_id
                if element := by_id.get(selector[1:]):
                    yield element


def _rules(css: str, holds: bool | None) -> Iterator[tuple[str, str, bool | None]]:
    """Selectors, declarations and whether they apply on a desktop screen, for each rule that may matter here."""
    around = [holds]
    for chunk in _COMMENT.sub("", css).split("}"):
        *heads, declarations = chunk.split("{")
        for head in heads[:-1]:
            around.append(all_hold([around[-1], at_rule_holds(head.rpartition(";")[2])]))
        if not heads:
            if len(around) > 1:
                around.pop()
        elif around[-1] is not False and any(map(declarations.__contains__, _MATTERS)):
            yield heads[-1].rpartition(";")[2], declarations, around[-1]


def _applicable(selectors: str, classes: Classes) -> Iterator[str]:
    if "(" in selectors:
        return
    for selector in map(str.strip, selectors.split(",")):
        names = _NAME.findall(selector)
        # `.no-js` and its kin are taken off by a script before anyone sees the page.
        plain = names and _PLAIN.fullmatch(selector) and "no-js" not in selector
        if plain and all(name[0] == "#" or name[1:] in classes for name in names):
            yield selector


def _subject(selector: str) -> list[str]:
    """The classes and ids, or else the tag, of the element that a selector styles."""
    parts: list[str] = _SUBJECT.findall(f"{selector},")
    return [part for part in parts if part[0] in ".#"] or parts
