"""A visible tree as Markdown, written for a model to read and quote: faithful, and with few tokens."""

import re
from collections.abc import Callable

from turbohtml import Element, Markdown

from browsergate.content.normalize.maths import TEX
from browsergate.content.patterns import lazy_compile

_CODE_BLOCK = lazy_compile(
    r"\n([ >]*+(?:(?:[-*+]|\d++[.)]) ++)*+(`{3,}+)[^`\n]*+(?=\n)(?:\n.*+)*?(?:\n[ >]*+\2$|\Z))", re.M
)
# A break with no text before it on its line is written as a lone backslash.
_BARE_BREAK = lazy_compile(r"\n[ >]*\\(?=\n)")
_SPLIT_BOLD = lazy_compile(r"\*\*\*\*(?<=[^\s`*]\*{4})(?=\w)")
_GAP = lazy_compile(r"\n\n\n+")
# Each with a string that it needs, which is far quicker to look for.
_FAULTS = (("****", _SPLIT_BOLD, ""), ("\\\n", _BARE_BREAK, "\n"), ("\n\n\n", _GAP, "\n\n"))


def _marked(mark: str) -> Callable[[Element, str], str]:
    """Left to itself, the library falls back to HTML tags wherever a strict parser might misread a mark."""

    def convert(element: Element, text: str) -> str:
        if text.isalnum():
            return f"{mark}{text}{mark}"
        text = _unescaped(element, text)
        if "<br>" in text and element.select_one("br"):
            return text.replace("<br>", "  \n")
        if "\n" in text or (text != element.text and element.select_one("h1, h2, h3, h4, h5, h6, li, pre")):
            return text
        return f"{mark}{text}{mark}" if any(map(str.isalnum, text)) and not text.startswith(mark) else text

    return convert


def _struck(element: Element, text: str) -> str:
    return "\n".join(f"~~{line.strip()}~~" if line.strip() else line for line in _unescaped(element, text).split("\n"))


def _unescaped(element: Element, text: str) -> str:
    """In a cell, the library escapes bars both before and after a converter."""
    return text.replace("\\|", "|") if "|" in text and element.closest("td, th") else text


_OPTIONS = Markdown(
    tables=Markdown.Tables(cell_blocks="text"),
    # `snake\_case` and `\[1\]` could not be searched for or quoted.
    escaping=Markdown.Escaping(mode="none", underscores=False),
    converters={
        TEX: lambda element, _: element.text,
        **dict.fromkeys(("b", "strong"), _marked("**")),
        **dict.fromkeys(("i", "em"), _marked("*")),
        "s": _struck,
    },
)


def to_markdown(element: Element) -> str:
    text = "\n" + element.to_markdown(_OPTIONS)
    if any(sign in text for sign, _, _ in _FAULTS):
        # Splitting gives prose without its last line break, a code block and its fence in turn.
        parts = _CODE_BLOCK.split(text)
        parts[::3] = [_tidied(f"{prose}\n") for prose in parts[::3]]
        del parts[2::3]
        text = "".join(parts)
    return text.strip("\n")


def _tidied(prose: str) -> str:
    for sign, pattern, replacement in _FAULTS:
        if sign in prose:
            prose = pattern.sub(replacement, prose)
    return prose
