"""HTML to the tree of what a person sees, in plain elements that Markdown can express."""

from collections.abc import Mapping
from typing import NamedTuple

from turbohtml import Document

from browsergate.content.class_index import ClassIndex
from browsergate.content.css.cascade import Cascade
from browsergate.content.css.sheets import StyleSheet, rules_of
from browsergate.content.normalize.code import flatten_code
from browsergate.content.normalize.generated import spell_generated
from browsergate.content.normalize.grids import tabulate_grids
from browsergate.content.normalize.hidden import UNDECIDED, Dropped, drop_hidden
from browsergate.content.normalize.icons import spell_icons
from browsergate.content.normalize.inline import (
    keep_lines,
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

__all__ = ["Normalized", "body_of", "make_visible", "parse", "text_length", "title_of", "visible_tree"]

_NO_TEXT = "script, style, template, noscript, datalist, noembed, body title, rp"


class Normalized(NamedTuple):
    """What was learned of a page while it was normalised."""

    classes: ClassIndex
    # Why only a browser can tell what the page hides, if that is so.
    doubt: str | None
    # How much running text was hidden, if that is much.
    hidden_characters: int
    # Whether a style sheet numbers things by a counter, which is not read.
    has_counter: bool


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
    scripted: bool = True,
    encoding: str = "utf-8",
) -> Normalized:
    """Normalises a parsed document in place."""
    body = body_of(doc)
    # A browser has already applied the styles, and marked what they hide.
    rules, complete = ([], False) if rendered else rules_of(doc, url, style_sheets or {})

    def drop_unseen() -> tuple[ClassIndex, Cascade, Dropped, bool]:
        classes = ClassIndex(body)
        cascade = Cascade(body, classes, rules, complete=complete)
        # Formulas, icons and ratings keep their meaning in parts that are not displayed, so they go first.
        spell_maths(body, classes)
        spell_icons(body, classes)
        spell_ratings(body)
        doc.remove(_NO_TEXT)
        reduce_embeds(body)
        has_counter = spell_generated(body, cascade, rendered=rendered)
        return classes, cascade, drop_hidden(body, classes, cascade, rendered=rendered, scripted=scripted), has_counter

    fallback = None if rendered else noscript_copy(body)
    classes, cascade, dropped, has_counter = drop_unseen()
    if fallback and text_length(fallback) > 2 * text_length(body):
        body.append(fallback)
        classes, cascade, dropped, has_counter = drop_unseen()
    # Highlighted code is most of the elements of a manual, so flattening it first shortens every later walk.
    flatten_code(body, classes)
    plain_characters(body)
    mark_struck(body, classes, cascade)
    spell_sub_and_superscripts(body, classes)
    spell_widgets(body, cascade)
    keep_lines(body, cascade)
    separate_neighbours(body, cascade)
    tidy_images(body)
    encode_queries(doc, encoding)
    tidy_links(doc, url)
    tabulate_grids(body, classes, cascade)
    tidy_tables(body)
    return Normalized(classes, UNDECIDED if cascade.exhausted else dropped.doubt, dropped.characters, has_counter)
