"""A response to a page, by its format. The reader of each format but HTML is imported on first need."""

import re
from collections.abc import Mapping
from dataclasses import replace

from w3lib.encoding import html_to_unicode

from browsergate.content.css.sheets import StyleSheet, linked_sheets
from browsergate.content.formats.kinds import BINARY_KINDS, Kind, kind_of
from browsergate.content.html_page import read_html
from browsergate.content.page import Link, Page, SourceHook
from browsergate.content.patterns import lazy_compile
from browsergate.content.urls import absolute
from browsergate.errors import FetchFailed

_SELF_CLOSED = lazy_compile(r"<(?!br\b)(\w++)([^<>]*)/>")
_TITLE = lazy_compile(r"^# +(\S.*)", re.M)
_TEXT_LINK = lazy_compile(r"(?<!!)\[([^\[\]\n]{0,300})\]\(([^\s()\[]{1,2000})\)|(https?://[^\s<>\"'`()\[\]\\]+)")


def read(
    body: bytes | str,
    url: str,
    content_type: str = "text/html",
    *,
    whole: bool = False,
    links: bool = False,
    rendered: bool = False,
    status: int = 200,
    style_sheets: Mapping[str, StyleSheet] | None = None,
    keep_tree: SourceHook | None = None,
) -> Page:
    """Reads a response whose final address is `url`.

    `whole` keeps menus and footers, `links` fills `Page.links`, and `rendered` says that the HTML comes from a
    browser, which has marked what it did not display as `hidden`. `style_sheets` holds the sheets at the addresses
    that `style_sheet_urls` and `StyleSheet.imports` gave. With `keep_tree`, an HTML page is read whole and has a
    `Page.tree`.
    """
    kind = kind_of(body, content_type)
    if kind in BINARY_KINDS:
        if isinstance(body, str):
            raise FetchFailed("the file was decoded as text, which destroys it. Pass its bytes")
        page = _read_binary(kind, body, url)
        return replace(page, links=_text_links(page.markdown, url)) if links else page
    encoding, text = _decoded(body, url, content_type)
    if kind == "html":
        if "xml" in content_type:
            # To an HTML parser, `<script/>` opens an element that swallows the page.
            text = _SELF_CLOSED.sub(r"<\1\2></\1>", text)
        source = Page(url, "", "", html=text, rendered=rendered, encoding=encoding, style_sheets=style_sheets or {})
        page = read_html(source, whole=whole, links=links, status=status, keep_tree=keep_tree)
    else:
        page = _read_text(kind, text, url, links=links)
    if isinstance(body, bytes) and "\ufffd" in page.markdown and "\ufffd".encode() not in body:
        note = f"Some characters are not valid in the page's encoding, {encoding}, and are shown as \ufffd."
        return replace(page, notes=(*page.notes, note))
    return page


def style_sheet_urls(body: bytes | str, url: str, content_type: str = "text/html") -> tuple[str, ...]:
    """The external style sheets that `read` would apply to this response. It costs far less than reading it."""
    try:
        is_html = kind_of(body, content_type) == "html"
    except FetchFailed:
        return ()
    # Only the start of a page is decoded, up to its last `<link>`. In UTF-16 that cannot be found by its bytes.
    if isinstance(body, bytes) and b"@import" not in body and b"\0" not in body[:100]:
        body = body[: body.find(b">", max(body.rfind(b"<link"), body.rfind(b"<L"), 0)) + 1]
    return linked_sheets(_decoded(body, url, content_type)[1], url) if is_html else ()


def _decoded(body: bytes | str, url: str, content_type: str) -> tuple[str, str]:
    return ("utf-8", body) if isinstance(body, str) else html_to_unicode(content_type, body, url=url)


def _read_binary(kind: Kind, body: bytes, url: str) -> Page:
    if kind == "pdf":
        from browsergate.content.formats.pdf import read_pdf

        return read_pdf(body, url)
    if kind == "office":
        from browsergate.content.formats.office import read_office

        return read_office(body, url)
    from browsergate.content.formats.pictures import read_picture

    return read_picture(body, url)


def _read_text(kind: Kind, text: str, url: str, *, links: bool) -> Page:
    if kind == "xml":
        from browsergate.content.formats.feeds import read_xml

        return read_xml(text, url, links=links)
    # JSON stays as sent: parsing it would round numbers and merge repeated keys.
    markdown = text
    if kind in ("csv", "tsv"):
        from browsergate.content.formats.data import delimited

        markdown = delimited(text, ",;\t" if kind == "csv" else "\t")
    title = _TITLE.search(text, 0, 2000) if kind == "text" else None
    return Page(url, title[1].strip() if title else "", markdown, links=_text_links(text, url) if links else ())


def _text_links(text: str, url: str) -> tuple[Link, ...]:
    found: dict[str, Link] = {}
    for label, written, bare in _TEXT_LINK.findall(text):
        target = absolute(written or bare.rstrip(".,;:!?"), url)
        if target and target.startswith(("http://", "https://")):
            found.setdefault(target, Link(target, label))
    return tuple(found.values())
