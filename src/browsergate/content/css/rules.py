"""CSS text as an index of the rules that bear on visibility, by the class, id or tag that each one styles."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal, NamedTuple

from browsergate.content.css.concealment import may_conceal
from browsergate.content.css.media import all_hold, at_rule_holds
from browsergate.content.patterns import lazy_compile

Effect = Literal["conceals", "strikes", "grid"]

# Shorthands and longhands that are treated as one property.
_ALIASES = {
    "background-color": "background",
    "font": "font-size",
    "text-decoration-line": "text-decoration",
    "overflow-y": "overflow",
    **dict.fromkeys(("padding-top", "padding-bottom"), "padding"),
    **dict.fromkeys(("transition-property", "transition-duration"), "transition"),
    **dict.fromkeys(("animation-name", "animation-duration"), "animation"),
}
_RELEVANT = lazy_compile(
    r"[;\s](?:display|(?:content-)?visibility|opacity|color|background|font(?:-size)?\s*:|position|left|top|clip"
    r"|text-(?:indent|decoration|shadow)|(?:m..-)?height|width|overflow|trans|animation|grid-template-columns"
    r"|margin-left|padding-(?:top|bottom))"
)
# Strings are matched too, since they may hold braces or what looks like a comment.
_COMMENT_OR_STRING = lazy_compile(r"""/\*.*?(?:\*/|\Z)|\\.|"(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?""", re.S)
_DECLARATION = lazy_compile(r"(?:^|;)\s*([\w-]+)\s*:([^;!]*)(!\s*important)?")
_IDENTIFIER = r"(?:[\w-]++|\\[0-9a-fA-F]{1,6} ?|\\.)++"
_NAME = lazy_compile(rf"[.#]{_IDENTIFIER}")
_SIMPLE = lazy_compile(r"[.#]?[\w-]+")
_ESCAPE = lazy_compile(r"\\(?:([0-9a-fA-F]{1,6}) ?|(.))")
_BRACKETED = r"\[[^\[\]]*+\]|\((?:[^()]++|\((?:[^()]++|\([^()]*+\))*+\))*+\)"
_ARGUMENTS = lazy_compile(rf"(\\.)|{_BRACKETED}")
_SELECTOR = lazy_compile(rf"(?:[^,(\[\\]++|\\.|{_BRACKETED})++")
_COMPOUND = lazy_compile(r"(?:[^\s>+~\\]++|\\[0-9a-fA-F]{1,6} ?|\\.)++")
_NEVER_MATCHES = lazy_compile(r"::|(?<![(\\]):(?:before|after|hover|focus|active|visited|-)")
# A script takes these marks off before anyone sees the page.
_BEFORE_SCRIPTS = lazy_compile(r"no-?js|cloak|:defined|hydrated")
# The states by which tabs and accordions work without a script.
_SWITCHED = lazy_compile(r"(?<![(\\]):(?:checked|target)")
# Matches every element, and is as specific as a pseudo-class.
_ALWAYS = ":not([no-such-attribute])"
_REVEALS = lazy_compile(r"visibility:visible|opacity:(?:1|0?\.\d)|animation")
_MAX_SELECTOR_LENGTH = 1_000
_UNLAYERED = 1_000_000


class StyleRule(NamedTuple):
    selector: str
    declarations: str
    layer: int
    order: int


@dataclass(frozen=True, slots=True)
class RuleIndex:
    """A rule's key is a `.class` or `#id` of the element that it styles, or else its tag, or else the empty string."""

    by_key: defaultdict[str, list[StyleRule]] = field(default_factory=lambda: defaultdict(list))
    by_effect: defaultdict[Effect, dict[str, list[StyleRule]]] = field(default_factory=lambda: defaultdict(dict))
    # The names in rules that make something opaque or visible, whether or not those rules match yet.
    revealed: set[str] = field(default_factory=set)


def index_rules(css: str) -> RuleIndex:
    index = RuleIndex()
    for order, (selectors, declarations, layer, certain) in enumerate(_style_rules(css)):
        compact = "".join(declarations.split())
        effects = _effects(compact)
        if _REVEALS.search(compact):
            index.revealed.update(map(_unescaped, _NAME.findall(selectors)))
        # A rule that may not apply is allowed to show things, but not to hide them.
        if "conceals" in effects and not certain:
            continue
        for selector in _split(selectors):
            if "conceals" in effects and (_BEFORE_SCRIPTS.search(selector) or _SWITCHED.search(selector)):
                continue
            if _SIMPLE.fullmatch(selector):
                key = selector
            elif len(selector) > _MAX_SELECTOR_LENGTH or (":" in selector and _NEVER_MATCHES.search(selector)):
                continue
            else:
                if ":" in selector and "display:" in compact:
                    selector = _SWITCHED.sub(_ALWAYS, selector)
                key = _key_of(selector)
            rule = StyleRule(selector, declarations, layer, order)
            index.by_key[key].append(rule)
            for effect in effects:
                index.by_effect[effect].setdefault(key, []).append(rule)
    return index


def parse_declarations(block: str) -> list[tuple[str, str, bool]]:
    """Each property with its value, in lower case, and whether it is important. Only track lists keep their spaces."""
    return [
        (_ALIASES.get(name, name), value.strip() if name.startswith("grid") else "".join(value.split()), bool(mark))
        for name, value, mark in _DECLARATION.findall(block.lower())
    ]


@lru_cache(maxsize=8_192)
def required_classes(selector: str) -> tuple[str, ...]:
    """The class names without which a selector matches nothing."""
    return tuple([_unescaped(name[1:]) for name in _NAME.findall(_without_arguments(selector)) if name[0] == "."])


def without_comments(css: str) -> str:
    return _COMMENT_OR_STRING.sub(_neutralized, css)


def _neutralized(token: re.Match[str]) -> str:
    return "" if token[0].startswith("/*") else token[0].replace("{", " ").replace("}", " ")


def _effects(declarations: str) -> list[Effect]:
    effects: list[Effect] = ["conceals"] if may_conceal(declarations) else []
    if "line-through" in declarations:
        effects.append("strikes")
    if "grid-template-columns" in declarations:
        effects.append("grid")
    return effects


def _style_rules(css: str) -> Iterator[tuple[str, str, int, bool]]:
    """The selectors, declarations and layer of each relevant rule, and whether it certainly applies."""
    layers: dict[str, int] = {}
    open_blocks: list[tuple[str, int, bool | None]] = [("", _UNLAYERED, True)]
    for chunk in without_comments(css).split("}"):
        *heads, tail = chunk.split("{")
        blocks = []
        for head in heads:
            selectors, layer, holds = outer = open_blocks[-1]
            before, _, prelude = head.rpartition(";")
            if before:
                blocks.append((outer, before))
            prelude = prelude.strip()
            if not prelude.startswith("@"):
                selectors = _nested(selectors, prelude) if selectors else prelude
            else:
                holds = all_hold([holds, at_rule_holds(prelude)])
                if prelude.startswith("@layer"):
                    layer = layers.setdefault(prelude, len(layers))
            open_blocks.append((selectors, layer, holds))
        if len(open_blocks) > 1:
            blocks.append((open_blocks.pop(), tail))
        for (selectors, layer, holds), block in blocks:
            if selectors and holds is not False and _RELEVANT.search(declarations := f";{block.lower()}"):
                yield selectors, declarations, layer, holds is True


def _nested(outer: str, inner: str) -> str:
    if len(outer) > _MAX_SELECTOR_LENGTH:
        return outer
    parent = f":is({outer})" if "," in outer else outer
    return ",".join(each.replace("&", parent, 4) if "&" in each else f"{parent} {each}" for each in _split(inner))


def _split(selectors: str) -> list[str]:
    if "," not in selectors:
        return [selectors]
    return [selector for each in _SELECTOR.findall(selectors) if (selector := each.strip())]


def _key_of(selector: str) -> str:
    bare = _without_arguments(selector)
    if not bare[-1:].strip(" >+~"):
        return ""
    subject = "".join(_COMPOUND.findall(bare)[-1:])
    named = _NAME.search(subject)
    return _unescaped(named[0]) if named else subject.partition(":")[0].strip("*").lower()


def _without_arguments(selector: str) -> str:
    return _ARGUMENTS.sub(r"\1", selector) if "(" in selector or "[" in selector else selector


def _unescaped(name: str) -> str:
    if "\\" not in name:
        return name
    return _ESCAPE.sub(lambda escape: escape[2] or chr(min(int(escape[1], 16), 0x10FFFF)), name)
