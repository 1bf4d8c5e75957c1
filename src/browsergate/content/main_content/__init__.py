"""The main content of a page. Where the page's own markup settles it, that is trusted; elsewhere a model decides."""

from turbohtml import Document, Element

from browsergate.content.class_index import ClassIndex
from browsergate.content.main_content.landmarks import declared_content
from browsergate.content.normalize import body_of
from browsergate.content.visible_text import VisibleText


def main_content(doc: Document) -> Element:
    """Prunes a visible tree in place, and returns the element that holds what is left."""
    body = body_of(doc)
    return prune(doc, VisibleText.of(body, ClassIndex(body)))[0]


def prune(doc: Document, shown: VisibleText) -> tuple[Element, int]:
    """The element that holds the main content, and how many words of prose or doubtful text were left out."""
    if declared := declared_content(shown):
        return declared
    # NumPy and the model take a tenth of a second to load, which many runs never need.
    from browsergate.content.main_content.selection import keep_likely

    return shown.body, keep_likely(doc)
