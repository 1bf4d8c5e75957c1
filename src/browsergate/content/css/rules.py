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

Effect = Literal["conceals", "shows", "strikes", "grid"]

# Shorthands and longhands that are treated as one property.
_ALIASES = {
    "background-color": "background",
    "font": "font-size",
    "text-decoration-line": "text-decoration",
    "overflow-y": "overflow",
    "flex-grow": "flex",
    "-webkit-text-stroke-width": "-webkit-text-stroke",
    **dict.fromkeys(("padding-top", "padding-bottom"), "padding"),
    **dict.fromkeys(("transition-property", "transition-duration"), "transition"),
    **dict.fromkeys(("animation-name", "animation-duration"), "animation"),
}
_RELEVANT = lazy_compile(
    r"[;\s](?:display|(?:content-)?visibility|opacity|color|background|(?:font(?:-size)?|flex(?:-grow)?|all)\s*:|position"
    r"|left|top|right|bottom|inset|clip|text-(?:indent|decoration|shadow)|-webkit-text-(?:fill|stroke)|white-space|filter"
    r"|(?:m..-)?(?:height|width)|overflow|trans|scale|animation|grid-template-columns|margin-(?:left|top)"
    r"|padding-(?:top|bottom|left))"
)
# Strings are matched too, since they may hold braces or what looks like a comment.
_COMMENT_OR_STRING = lazy_compile(r"""/\*.*?(?:\*/|\Z)|\\.|"(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?""", re.S)
_DECLARATION = lazy_compile(r"(?:^|;)\s*([\w-]+)\s*:([^;!]*)(!\s*important)?")
_TEXT_COLOUR = lazy_compile(r"color(?<![-\w]color)\s*:([^;!]+)")
_VARIABLE = lazy_compile(r"(--(?<![\w(-]--)[\w-]++)\s*+:([^;{}!]*+)")
_LAYER_ORDER = lazy_compile(r"@layer([^;]*)")
_ROOTS = (":root", "html", "body")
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
_REVEALS = lazy_compile(r"visibility:visible|opacity:(?:1|0?\.[1-9])|animation")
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
    # The same for each colour that a rule gives to text.
    by_colour: defaultdict[str, dict[str, list[StyleRule]]] = field(default_factory=lambda: defaultdict(dict))
    # Every value that each custom property is given anywhere, and the properties that the whole page has.
    variables: dict[str, set[str]] = field(default_factory=dict)
    root_variables: set[str] = field(default_factory=set)
    # The names in rules that make something opaque or visible, whether or not those rules match yet.
    revealed: set[str] = field(default_factory=set)


def index_rules(css: str) -> RuleIndex:
    index = RuleIndex(variables=variables_of(css))
    for order, (selectors, declarations, layer, certain) in enumerate(_style_rules(css)):
        compact = "".join(declarations.split())
        effects = _effects(compact)
        if _REVEALS.search(compact):
            index.revealed.update(map(_unescaped, _NAME.findall(selectors)))
        # A rule that may not apply is allowed to show things, but not to hide them.
        if "conceals" in effects and not certain:
            continue
        colour = declared_colour(declarations)
        if colour and not certain:
            declarations, colour = _TEXT_COLOUR.sub("color:unknown", declarations), None
        for selector in _split(selectors):
            if certain and selector in _ROOTS:
                index.root_variables.update(variables_of(declarations))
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
            if colour and not _BEFORE_SCRIPTS.search(selector):
                index.by_colour[colour].setdefault(key, []).append(rule)
    return index


def parse_declarations(block: str) -> list[tuple[str, str, bool]]:
    """Each property with its value, in lower case, and whether it is important."""
    declared = []
    for name, value, mark in _DECLARATION.findall(block.lower()):
        words = value.split()
        if name == "inset" and words:
            sides = (words * 4)[:4] if len(words) != 3 else [*words, words[1]]
            declared += [(*pair, bool(mark)) for pair in zip(("top", "right", "bottom", "left"), sides, strict=True)]
        else:
            declared.append((_ALIASES.get(name, name), " ".join(words), bool(mark)))
    return declared


def declared_colour(block: str) -> str | None:
    """The colour that a block in lower case gives to text."""
    found = _TEXT_COLOUR.findall(block)
    return found[-1].strip() if found else None


def variables_of(css: str) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for name, value in set(_VARIABLE.findall(css)):
        found.setdefault(name.lower(), set()).add(" ".join(value.lower().split()))
    return found


@lru_cache(maxsize=8_192)
def required_names(selector: str) -> tuple[str, ...]:
    """Each `.class` and `#id` without which a selector matches nothing."""
    return tuple(map(_unescaped, _NAME.findall(_without_arguments(selector))))


def without_comments(css: str) -> str:
    return _COMMENT_OR_STRING.sub(_neutralized, css)


def _neutralized(token: re.Match[str]) -> str:
    return "" if token[0].startswith("/*") else token[0].replace("{", " ").replace("}", " ")


def _effects(declarations: str) -> list[Effect]:
    effects: list[Effect] = ["conceals"] if may_conceal(declarations) else []
    if "visibility:visible" in declarations:
        effects.append("shows")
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
                for name in ",".join(_LAYER_ORDER.findall(before)).split(","):
                    layers.setdefault(name.strip(), len(layers))
            prelude = prelude.replace("<!--", "").replace("-->", "").strip()
            if not prelude.startswith("@"):
                selectors = _nested(selectors, prelude) if selectors else prelude
            else:
                holds = all_hold([holds, at_rule_holds(prelude)])
                if prelude.startswith("@layer"):
                    layer = layers.setdefault(prelude.removeprefix("@layer").strip(), len(layers))
            open_blocks.append((selectors, layer, holds))
        if len(open_blocks) > 1:
            blocks.append((open_blocks.pop(), tail))
        for (selectors, layer, holds), block in blocks:
            declarations = f";{block.lower()}"
            if selectors and holds is not False and (_RELEVANT.search(declarations) or selectors.startswith(_ROOTS)):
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
    if not named and subject.startswith(":root"):
        return "html"
    return _unescaped(named[0]) if named else subject.partition(":")[0].strip("*").lower()


def _without_arguments(selector: str) -> str:
    return _ARGUMENTS.sub(r"\1", selector) if "(" in selector or "[" in selector else selector


def _unescaped(name: str) -> str:
    if "\\" not in name:
        return name
    return _ESCAPE.sub(lambda escape: escape[2] or chr(min(int(escape[1], 16), 0x10FFFF)), name)
