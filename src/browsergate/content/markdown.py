"""A visible tree as Markdown, written for a model to read: faithful, and with few tokens."""

from turbohtml import Element, Markdown

from browsergate.content.visible.maths import TEX

_OPTIONS = Markdown(
    tables=Markdown.Tables(cell_blocks="text"),
    # An underscore inside a word starts no emphasis, and `snake\_case` could not be searched for or copied.
    escaping=Markdown.Escaping(underscores=False),
    converters={TEX: lambda element, _: element.text},
)


def to_markdown(element: Element) -> str:
    return element.to_markdown(_OPTIONS)
