"""The result of reading a document."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from turbohtml import Document

from browsergate.content.css.sheets import StyleSheet


# A tuple, since thousands come back from a worker with each index page.
class Link(NamedTuple):
    url: str
    text: str


class Picture(NamedTuple):
    """An image in a format and size that a model accepts."""

    data: bytes
    media_type: str


# Sees a document before it is normalised, while it still has its scripts and its hidden elements.
SourceHook = Callable[[Document], Any]


class PageTree(NamedTuple):
    """The normalised document of a whole page, and what the reader's `SourceHook` returned for it."""

    document: Document
    from_source: Any


@dataclass(frozen=True, slots=True)
class Wall:
    """A login form, challenge or consent notice that stands in place of the content."""

    # A `bot` check may solve itself in a browser, while a `captcha` needs a person.
    kind: Literal["login", "captcha", "bot", "consent"]
    reason: str


@dataclass(frozen=True, slots=True)
class Page:
    url: str
    title: str
    markdown: str
    # The decoded source; empty when the document is not HTML.
    html: str = ""
    # Every http(s) link of the whole page, absolute, once each, in order. Empty unless asked for.
    links: tuple[Link, ...] = ()
    canonical: str | None = None
    # Where a stub that forwards at once (meta refresh) leads.
    forward: str | None = None
    # Why a browser would show more than this, in a few words; None when it would not.
    render_reason: str | None = None
    wall: Wall | None = None
    # Sentences for the reply, on whatever was cut, skipped or guessed.
    notes: tuple[str, ...] = ()
    # Requests that the page made to draw itself and that were not sent, so that what it shows may be wrong.
    unsent: tuple[str, ...] = ()
    # Where a listing or an article continues.
    next_page: str | None = None
    picture: Picture | None = None
    # The names by which a script could find the values that the page shows, and the external scripts that might.
    # `script_render_reason` compares the two.
    value_hooks: frozenset[str] = frozenset()
    scripts_to_check: tuple[str, ...] = ()
    # Kept only if it was asked for, so that extraction need not parse the page again.
    tree: PageTree | None = field(default=None, repr=False, compare=False)
    # What is needed to build the same tree from `html` again, as a run that resumes from a checkpoint must.
    rendered: bool = False
    encoding: str = "utf-8"
    style_sheets: Mapping[str, StyleSheet] = field(default_factory=dict, repr=False, hash=False)
