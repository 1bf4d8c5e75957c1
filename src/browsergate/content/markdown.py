"""A visible tree as Markdown, written for a model to read: faithful, and with few tokens."""

import re

from turbohtml import Element, Markdown

from browsergate.content.visible.maths import TEX

_OPTIONS = Markdown(
    tables=Markdown.Tables(cell_blocks="text"),
    # An underscore inside a word starts no emphasis, and `snake\_case` could not be searched for or copied.
    escaping=Markdown.Escaping(underscores=False),
    converters={TEX: lambda element, _: element.text},
)
_EMPTY_LINK = re.compile(r"(?<![!\\\w\])])\[\]\(https?://[^\s()]*\) ?")
_EMPTY_LINE = re.compile(r"\n(?:#{1,6}|[-*])? *(?=\n\n)")


def to_markdown(element: Element) -> str:
    return element.to_markdown(_OPTIONS)
