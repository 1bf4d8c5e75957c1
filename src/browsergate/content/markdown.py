"""A visible tree as Markdown, written for a model to read and quote: faithful, and with few tokens."""

import re
from collections.abc import Callable

from turbohtml import Element, Markdown

from browsergate.content.normalize.maths import TEX
from browsergate.content.patterns import lazy_compile

_CODE_BLOCK = lazy_compile(
    r"(\n[ >]*+(?:(?:[-*+]|\d++[.)]) ++)*+(`{3,}+)[^`\n]*+)(?=\n)((?:\n.*+)*?(?:\n[ >]*+\2$|\Z))", re.M
)
_SPLIT_BOLD = lazy_compile(r"\*\*\*\*(?<=[^\s`*]\*{4})(?=\w)")
# Empty links, headings and list items are what is left of elements that held only an icon or a picture.
_EMPTY_LINK = lazy_compile(r"\[\]\((?<!!\[\]\()(?:https?://|mailto:|tel:)[^\s()]*+\)")
_BARE_MARKER = lazy_compile(r"\n *+(?:(?:[-*+]|\d++\.) )++(?=\n)")
_MARKER_AT_END = lazy_compile(r"\n *+(?:[-*+] )*?([-*+]|\d++\.|#{1,6})\Z")
# A break with no text before it on its line is written as a lone backslash.
_EMPTY_LINE = lazy_compile(r"\n(?:[ >]*+\\| *+#{1,6} | ++)(?=\n)")
_GAP = lazy_compile(r"\n\n\n+")
# One search for all three, which share their first character.
_BAD_LINE = lazy_compile("|".join(each.pattern for each in (_EMPTY_LINE, _BARE_MARKER, _GAP)))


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
    if (marker := _MARKER_AT_END.search(text[-80:])) and not element.text.rstrip().endswith(marker[1]):
        # The library trims its output, and the space is what tells a marker from text.
        text += " \n"
    if _is_untidy(text):
        # Splitting gives prose, the line that opens a code block, its fence and its other lines in turn.
        parts = [*_CODE_BLOCK.split(text), "\n", "", ""]
        text = "".join(_tidied(parts[at] + parts[at + 1]) + parts[at + 3] for at in range(0, len(parts), 4))
    return text.strip("\n")


def _is_untidy(text: str) -> bool:
    return bool(_BAD_LINE.search(text) or _EMPTY_LINK.search(text) or _SPLIT_BOLD.search(text))


def _tidied(prose: str) -> str:
    if not _is_untidy(prose):
        return prose
    prose = _EMPTY_LINE.sub("\n", _EMPTY_LINK.sub("", _SPLIT_BOLD.sub("", prose)))
    return _GAP.sub("\n\n", _without_bare_markers(prose) if _BARE_MARKER.search(prose) else prose)


def _without_bare_markers(prose: str) -> str:
    """Moves a list item's first line up beside its marker, and drops an item that has no line."""
    # In reverse, so that an item is seen after those inside it.
    below: list[str] = []
    blank = 0
    for line in reversed(prose.split("\n")):
        if not _BARE_MARKER.match(f"\n{line}\n"):
            blank = 0 if line else blank + 1
            below.append(line)
        elif blank < len(below) and (first := below[-blank - 1]).startswith(" " * len(line)):
            below[-blank - 1 :] = [line + first[len(line) :]]
            blank = 0
    return "\n".join(reversed(below))
