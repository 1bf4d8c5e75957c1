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
# Characters that show nothing. The "tag" block can spell out a whole sentence unseen.
_INVISIBLE = re.compile("[\u00ad\u200b\u2060\ufeff\U000e0000-\U000e007f]")


def to_markdown(element: Element) -> str:
    return _INVISIBLE.sub("", element.to_markdown(_OPTIONS))
