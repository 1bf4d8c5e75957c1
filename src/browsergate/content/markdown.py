"""A tree as Markdown."""

from turbohtml import Element


def to_markdown(element: Element) -> str:
    return element.to_markdown()
