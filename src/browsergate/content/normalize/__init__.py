"""HTML to the tree of what a person sees, in plain elements that Markdown can express."""

from turbohtml import Document, Element

from browsergate.content.normalize.classes import Classes
from browsergate.content.normalize.code import flatten_code
from browsergate.content.normalize.grids import tabulate_grids
from browsergate.content.normalize.hidden import drop_hidden
from browsergate.content.normalize.icons import spell_icons
from browsergate.content.normalize.inline import (
    mark_struck,
    plain_characters,
    separate_neighbours,
    spell_controls,
    spell_scripts,
)
from browsergate.content.normalize.links import tidy_images, tidy_links
from browsergate.content.normalize.maths import spell_maths
from browsergate.content.normalize.parsing import body_of, noscript_copy, parse, text_length, title_of
from browsergate.content.normalize.stylesheet import Stylesheet
from browsergate.content.normalize.tables import tidy_tables

__all__ = ["Classes", "body_of", "make_visible", "parse", "text_length", "title_of", "visible_tree"]

_NO_TEXT = "script, style, template, noscript, svg, textarea, datalist, noembed, video, audio, object, body title, rp"


def visible_tree(html: str, url: str, *, rendered: bool = False) -> Document:
    """The document without scripts, styles and hidden text, and with absolute links. Page chrome stays."""
    doc = parse(html)
    make_visible(doc, url, rendered=rendered)
    return doc


def make_visible(doc: Document, url: str, *, rendered: bool) -> Classes:
    """Normalises a parsed document in place. The index returned may list elements that have since been removed."""
    body = body_of(doc)
    fallback = None if rendered else noscript_copy(body)
    classes, sheet = _drop_unseen(doc, body, rendered)
    if fallback and text_length(fallback) > 2 * text_length(body):
        body.append(fallback)
        classes, sheet = _drop_unseen(doc, body, rendered)
    plain_characters(body)
    flatten_code(body, classes)
    mark_struck(body, classes, sheet)
    spell_scripts(body, classes)
    spell_controls(body)
    separate_neighbours(body)
    tidy_images(body)
    tidy_links(doc, url)
    tabulate_grids(body, classes, sheet)
    tidy_tables(body)
    _drop_bare_markers(body)
    return classes


def _drop_unseen(doc: Document, body: Element, rendered: bool) -> tuple[Classes, Stylesheet]:
    classes = Classes(body)
    # A browser has already applied the styles, and knows better.
    sheet = Stylesheet.of([] if rendered else doc.select("style, link[rel~=stylesheet i]"), classes)
    # Formulas and icons keep their meaning in parts that are not displayed, so they go first.
    spell_maths(body, classes)
    spell_icons(body, classes)
    doc.remove(_NO_TEXT)
    drop_hidden(body, classes, sheet, rendered=rendered)
    return classes, sheet


def _drop_bare_markers(body: Element) -> None:
    """Headings and bullets that held only an icon would come out as a bare `#` or `-`."""
    for element in body.iter_elements(("h1", "h2", "h3", "h4", "h5", "h6", "li")):
        if next(element.stripped_strings, None) is None and not element.select_one("img"):
            element.tag = "div"
