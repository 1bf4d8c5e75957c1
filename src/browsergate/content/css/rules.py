"""CSS text as an index of the rules that bear on visibility, by the class, id or tag that each one styles."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from browsergate.content.css.concealment import may_conceal
from browsergate.content.css.media import all_hold, at_rule_holds
from browsergate.content.css.values import STRING, generated_text, unescaped
from browsergate.content.patterns import lazy_compile

# Elements are looked up by these properties and values, and by the effects `conceals`, `::before`, `::after` and
# `undecided`, which is to hide something under a condition that only a browser can test.
_INDEXED = {"visibility": "visible", "text-decoration": "line-through", "white-space": "pre", "vertical-align": "super"}
_INDEXED |= {"grid-template-columns": ""}
PSEUDO_ELEMENTS = ("::before", "::after")

# Shorthands and longhands that are treated as one property.
_ALIASES = {
    "background-color": "background",
    "font": "font-size",
    "text-decoration-line": "text-decoration",
    "overflow-y": "overflow",
    "flex-grow": "flex",
    "block-size": "height",
    "inset-inline-start": "left",
    "list-style-type": "list-style",
    "-webkit-text-stroke-width": "-webkit-text-stroke",
    **dict.fromkeys(("padding-top", "padding-bottom"), "padding"),
    **dict.fromkeys(("transition-property", "transition-duration"), "transition"),
    **dict.fromkeys(("animation-name", "animation-duration"), "animation"),
}
# Icon fonts have thousands of rules whose only `content` is a private character.
_RELEVANT = lazy_compile(
    r"[;\s](?:display|visibility|opacity|color|background|(?:font(?:-size|-family)?|flex(?:-grow)?|all)\s*:"
    r"|position|left|top|right|bottom|inset|clip|text-(?:indent|decoration|shadow)|-webkit-text-(?:fill|stroke)|filter"
    r"|(?:m..-)?(?:height|width)|overflow|trans|scale|animation|grid-template-columns|margin-(?:left|top)|white-space"
    r"|padding-(?:top|bottom|left)|block-size|vertical-align:\s*su|list-style|content(?!: ?.\\[efEF]\w{3}))"
)
# Strings are matched too, since they may hold braces or what looks like a comment.
_COMMENT_OR_STRING = lazy_compile(rf"/\*.*?(?:\*/|\Z)|\\.|{STRING}", re.S)
_QUOTED = lazy_compile(f"({STRING})")
_DECLARATION = lazy_compile(rf"""(?:^|;)\s*([\w-]+)\s*:((?:[^;!"']++|{STRING})*+)(!\s*important)?""")
_CONTENT = lazy_compile(rf"""[;\s]content\s*:((?:[^;"']++|{STRING})*+)""")
_MAY_BE_TEXT = lazy_compile(r"[\w$€£¥₹₽₩%✓✔✗✘+−-]")
_PSEUDO_ELEMENT = lazy_compile(r"::?(before|after)$")
_SCOPE = lazy_compile(r"@scope\s*\(([^()]++)\)")
_TEXT_COLOUR = lazy_compile(r"color(?<![-\w]color)\s*:([^;!]+)")
_VARIABLE = lazy_compile(r"(--(?<![\w(-]--)[\w-]++)\s*+:([^;{}!]*+)")
_LAYER_ORDER = lazy_compile(r"@layer([^;]*)")
_ROOTS = (":root", "html", "body")
_IDENTIFIER = r"(?:[\w-]++|\\[0-9a-fA-F]{1,6} ?|\\.)++"
_NAME = lazy_compile(rf"[.#]{_IDENTIFIER}")
_SIMPLE = lazy_compile(r"[.#]?[\w-]+")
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
    by_effect: defaultdict[str, dict[str, list[StyleRule]]] = field(default_factory=lambda: defaultdict(dict))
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
        hides = may_conceal(compact)
        effects = [name for name, value in _INDEXED.items() if name in compact and value in compact]
        if _REVEALS.search(compact):
            index.revealed.update(map(unescaped, _NAME.findall(selectors)))
        # A rule that may not apply is allowed to show things, but not to hide them.
        if hides and not certain:
            effects, declarations = ["undecided"] * ("display:none" in compact), ""
        elif hides:
            effects.append("conceals")
        colour = declared_colour(declarations)
        if colour and not certain:
            declarations, colour = _TEXT_COLOUR.sub("color:unknown", declarations), None
        for selector in _split(selectors):
            if certain and selector in _ROOTS:
                index.root_variables.update(variables_of(declarations))
            if certain and ":" in selector and (pseudo := _PSEUDO_ELEMENT.search(selector)):
                _add_pseudo_rule(index, StyleRule(selector[: pseudo.start()], declarations, layer, order), pseudo[1])
                continue
            if hides and (_BEFORE_SCRIPTS.search(selector) or _SWITCHED.search(selector)):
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


def _add_pseudo_rule(index: RuleIndex, rule: StyleRule, side: str) -> None:
    """Its key ends in the pseudo-element, and its selector is that of the element."""
    if len(rule.selector) > _MAX_SELECTOR_LENGTH or _NEVER_MATCHES.search(rule.selector):
        return
    key, pseudo = _key_of(rule.selector), PSEUDO_ELEMENTS[side == "after"]
    if not rule.selector[-1:].strip(" >+~"):
        rule = rule._replace(selector=f"{rule.selector}*")
    index.by_key[key + pseudo].append(rule)
    content = "".join(_CONTENT.findall(rule.declarations))
    if "var(" in content or "counter" in content or _MAY_BE_TEXT.search(generated_text(content, str)):
        index.by_effect[pseudo].setdefault(key, []).append(rule)


def parse_declarations(block: str) -> list[tuple[str, str, bool]]:
    """Each property with its value, in lower case but for strings, and whether it is important."""
    declared = []
    for name, value, mark in _DECLARATION.findall(_lowered(block)):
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
        found.setdefault(name.lower(), set()).add(" ".join(_lowered(value).split()))
    return found


@lru_cache(maxsize=8_192)
def required_names(selector: str) -> tuple[str, ...]:
    """Each `.class` and `#id` without which a selector matches nothing."""
    return tuple(map(unescaped, _NAME.findall(_without_arguments(selector))))


def without_comments(css: str) -> str:
    return _COMMENT_OR_STRING.sub(_neutralized, css)


def _lowered(css: str) -> str:
    parts = _QUOTED.split(css) if '"' in css or "'" in css else [css]
    parts[::2] = map(str.lower, parts[::2])
    return "".join(parts)


def _neutralized(token: re.Match[str]) -> str:
    return "" if token[0].startswith("/*") else token[0].replace("{", " ").replace("}", " ")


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
            if scope := prelude.startswith("@scope") and _SCOPE.match(prelude):
                selectors = _nested(selectors, scope[1]) if selectors else scope[1]
            if not prelude.startswith("@"):
                selectors = _nested(selectors, prelude.replace(":scope", "&")) if selectors else prelude
            else:
                holds = all_hold([holds, at_rule_holds(prelude)])
                if prelude.startswith("@layer"):
                    layer = layers.setdefault(prelude.removeprefix("@layer").strip(), len(layers))
            open_blocks.append((selectors, layer, holds))
        if len(open_blocks) > 1:
            blocks.append((open_blocks.pop(), tail))
        for (selectors, layer, holds), block in blocks:
            declarations = f";{_lowered(block)}"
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
    return unescaped(named[0]) if named else subject.partition(":")[0].strip("*").lower()


def _without_arguments(selector: str) -> str:
    return _ARGUMENTS.sub(r"\1", selector) if "(" in selector or "[" in selector else selector
