"""HTML to the tree of what a person sees, in plain elements that Markdown can express."""

from collections.abc import Mapping
from typing import NamedTuple

from turbohtml import Document

from browsergate.content.class_index import ClassIndex
from browsergate.content.css.cascade import Cascade
from browsergate.content.css.sheets import StyleSheet, rules_of
from browsergate.content.normalize import inline
from browsergate.content.normalize.code import flatten_code
from browsergate.content.normalize.generated import spell_generated
from browsergate.content.normalize.grids import tabulate_grids
from browsergate.content.normalize.hidden import UNDECIDED, drop_hidden
from browsergate.content.normalize.icons import spell_icons
from browsergate.content.normalize.links import reduce_embeds, tidy_images, tidy_links
from browsergate.content.normalize.maths import spell_maths
from browsergate.content.normalize.parsing import body_of, noscript_copy, parse, text_length, title_of
from browsergate.content.normalize.tables import tidy_tables
from browsergate.content.normalize.widgets import spell_ratings, spell_widgets
from browsergate.content.urls import base_of

__all__ = ["Normalized", "body_of", "make_visible", "parse", "text_length", "title_of", "visible_tree"]

_NO_TEXT = "script, style, template, noscript, datalist, noembed, body title, rp"


class Normalized(NamedTuple):
    """What was learned of a page while it was normalised."""

    classes: ClassIndex
    # Why only a browser can tell what the page hides, if that is so.
    doubt: str | None
    # Sentences on what was left out.
    notes: list[str]


def visible_tree(html: str, url: str, *, rendered: bool = False) -> Document:
    """The document without scripts, styles and hidden text, and with absolute links. Page chrome stays."""
    doc = parse(html)
    make_visible(doc, base_of(doc, url), {}, rendered=rendered)
    return doc


def make_visible(
    doc: Document, base: str, sheets: Mapping[str, StyleSheet], *, rendered: bool, scripted: bool = True
) -> Normalized:
    """Normalises a parsed document in place. Its links are resolved against `base`."""
    body = body_of(doc)
    # A browser has already applied the styles, and marked what they hide.
    rules, complete = ([], False) if rendered else rules_of(doc, base, sheets)

    def drop_unseen() -> tuple[Cascade, Normalized]:
        classes = ClassIndex(body)
        cascade = Cascade(body, classes, rules, complete=complete)
        # Formulas, icons and ratings keep their meaning in parts that are not displayed, so they go first.
        spell_maths(body, classes)
        spell_icons(body, classes)
        spell_ratings(body)
        doc.remove(_NO_TEXT)
        reduce_embeds(body)
        notes = spell_generated(body, cascade, rendered=rendered)
        doubt, characters = drop_hidden(body, classes, cascade, rendered=rendered, scripted=scripted)
        if characters and characters > text_length(body) / 6:
            notes.append(
                f"{characters:,} characters of hidden text were left out. browser_open can click to unfold it."
            )
        return cascade, Normalized(classes, doubt, notes)

    fallback = None if rendered else noscript_copy(body)
    cascade, normalized = drop_unseen()
    if fallback and text_length(fallback) > 2 * text_length(body):
        body.append(fallback)
        cascade, normalized = drop_unseen()
    classes = normalized.classes
    # Highlighted code is most of the elements of a manual, so flattening it first shortens every later walk.
    flatten_code(body, classes)
    inline.plain_characters(body)
    inline.mark_struck(body, classes, cascade)
    inline.spell_sub_and_superscripts(body, classes, cascade)
    spell_widgets(body, cascade)
    inline.keep_lines(cascade)
    inline.separate_neighbours(body, cascade)
    tidy_images(body)
    tidy_links(doc, base)
    tabulate_grids(body, classes, cascade)
    tidy_tables(body)
    return normalized._replace(doubt=UNDECIDED) if cascade.exhausted else normalized
