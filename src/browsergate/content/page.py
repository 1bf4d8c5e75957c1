"""What reading a document gives."""

from dataclasses import dataclass
from typing import Literal, NamedTuple


# A tuple, since thousands come back from a worker with each index page.
class Link(NamedTuple):
    url: str
    text: str


@dataclass(frozen=True, slots=True)
class Wall:
    """Something that stands in place of the content."""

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
    # Whether `html` came from a browser, which `visible_tree` needs to know.
    rendered: bool = False
