"""The main content of a page. Where the page's own markup settles it, that is trusted; elsewhere a model decides."""

from turbohtml import Document, Element

from browsergate.content.main.landmarks import declared_content
from browsergate.content.shown import Shown
from browsergate.content.visible import Classes, body_of


def main_content(doc: Document) -> Element:
    """Prunes a visible tree in place, and returns the element that holds what is left."""
    body = body_of(doc)
    return prune(doc, Shown.of(body, Classes(body)))


def prune(doc: Document, shown: Shown) -> Element:
    if content := declared_content(shown):
        return content
    # NumPy and the model take a tenth of a second to load, which many runs never need.
    from browsergate.content.main.selection import keep_likely

    keep_likely(doc)
    return shown.body
