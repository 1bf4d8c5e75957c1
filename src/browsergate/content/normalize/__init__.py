"""HTML to the tree of what a person sees, in plain elements that Markdown can express."""

from collections.abc import Mapping
from typing import NamedTuple

from turbohtml import Document

from browsergate.content.class_index import ClassIndex
from browsergate.content.css.cascade import Cascade
from browsergate.content.css.sheets import StyleSheet, rules_of
from browsergate.content.normalize.code import flatten_code
from browsergate.content.normalize.grids import tabulate_grids
from browsergate.content.normalize.hidden import Dropped, drop_hidden
from browsergate.content.normalize.icons import spell_icons
from browsergate.content.normalize.inline import (
    mark_struck,
    plain_characters,
    separate_neighbours,
    spell_sub_and_superscripts,
)
from browsergate.content.normalize.links import reduce_embeds, tidy_images, tidy_links
from browsergate.content.normalize.maths import spell_maths
from browsergate.content.normalize.parsing import body_of, noscript_copy, parse, text_length, title_of
from browsergate.content.normalize.tables import tidy_tables
from browsergate.content.normalize.widgets import spell_ratings, spell_widgets
from browsergate.content.urls import encode_queries

__all__ = ["TOO_COMPLEX", "Normalized", "body_of", "make_visible", "parse", "text_length", "title_of", "visible_tree"]

TOO_COMPLEX = "its style sheets are too complex to apply without one"

_NO_TEXT = "script, style, template, noscript, datalist, noembed, body title, rp"


class Normalized(NamedTuple):
    """What was learned of a page while it was normalised."""

    classes: ClassIndex
    # Why only a browser can tell what the page hides, if that is so.
    doubt: str | None
    # How much running text was hidden, if that is much.
    hidden_characters: int


def visible_tree(html: str, url: str, *, rendered: bool = False) -> Document:
    """The document without scripts, styles and hidden text, and with absolute links. Page chrome stays."""
    doc = parse(html)
    make_visible(doc, url, rendered=rendered)
    return doc


def make_visible(
    doc: Document,
    url: str,
    *,
    rendered: bool,
    style_sheets: Mapping[str, StyleSheet] | None = None,
    encoding: str = "utf-8",
) -> Normalized:
    """Normalises a parsed document in place."""
    body = body_of(doc)
    # A browser has already applied the styles, and marked what they hide.
    rules, complete = ([], False) if rendered else rules_of(doc, url, style_sheets or {})

    def drop_unseen() -> tuple[ClassIndex, Cascade, Dropped]:
        classes = ClassIndex(body)
        cascade = Cascade(body, classes, rules, complete=complete)
        # Formulas, icons and ratings keep their meaning in parts that are not displayed, so they go first.
        spell_maths(body, classes)
        spell_icons(body, classes)
        spell_ratings(body)
        doc.remove(_NO_TEXT)
        reduce_embeds(body)
        return classes, cascade, drop_hidden(body, classes, cascade, rendered=rendered)

    fallback = None if rendered else noscript_copy(body)
    classes, cascade, dropped = drop_unseen()
    if fallback and text_length(fallback) > 2 * text_length(body):
        body.append(fallback)
        classes, cascade, dropped = drop_unseen()
    # Highlighted code is most of the elements of a manual, so flattening it first shortens every later walk.
    flatten_code(body, classes)
    plain_characters(body)
    mark_struck(body, classes, cascade)
    spell_sub_and_superscripts(body, classes)
    spell_widgets(body)
    separate_neighbours(body, cascade)
    tidy_images(body)
    encode_queries(doc, encoding)
    tidy_links(doc, url)
    tabulate_grids(body, classes, cascade)
    tidy_tables(body)
    return Normalized(classes, TOO_COMPLEX if cascade.exhausted else dropped.doubt, dropped.characters)
