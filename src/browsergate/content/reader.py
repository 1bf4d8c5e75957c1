"""A response to a page, by its format."""

import re

from w3lib.encoding import html_to_unicode

from browsergate.content.formats.data import delimited
from browsergate.content.formats.feeds import read_xml
from browsergate.content.formats.kinds import kind_of
from browsergate.content.html_page import read_html
from browsergate.content.normalize.links import absolute
from browsergate.content.page import Link, Page
from browsergate.errors import FetchFailed

_TITLE = re.compile(r"^# +(\S.*)", re.M)
_TEXT_LINK = re.compile(r"(?<!!)\[([^\[\]\n]{0,300})\]\(([^\s()\[]{1,2000})\)|(https?://[^\s<>\"'`()\[\]\\]+)")


def read(
    body: bytes | str,
    url: str,
    content_type: str = "text/html",
    *,
    whole: bool = False,
    links: bool = False,
    rendered: bool = False,
    status: int = 200,
) -> Page:
    """Reads a response whose final address is `url`.

    `whole` keeps menus and footers, `links` fills `Page.links`, and `rendered` says that the HTML comes from a
    browser, which has marked what it did not display as `hidden`.
    """
    kind = kind_of(body, content_type)
    if kind == "pdf":
        if isinstance(body, str):
            raise FetchFailed("the PDF was decoded as text, which destroys it. Pass its bytes")
        # PDFium is slow to load, and most processes never meet a PDF.
        from browsergate.content.formats.pdf import read_pdf

        return read_pdf(body, url)
    text = body if isinstance(body, str) else html_to_unicode(content_type, body, url=url)[1]
    if kind == "html":
        return read_html(text, url, whole=whole, links=links, rendered=rendered, status=status)
    if kind == "xml":
        return read_xml(text, url, links=links)
    # JSON stays as sent: parsing it would round numbers and merge repeated keys.
    markdown = delimited(text, ",;\t" if kind == "csv" else "\t") if kind in ("csv", "tsv") else text
    title = _TITLE.search(text, 0, 2000) if kind == "text" else None
    return Page(url, title[1].strip() if title else "", markdown, links=_text_links(text, url) if links else ())


def _text_links(text: str, url: str) -> tuple[Link, ...]:
    found: dict[str, Link] = {}
    for label, written, bare in _TEXT_LINK.findall(text):
        target = absolute(written or bare.rstrip(".,;:!?"), url)
        if target and target.startswith(("http://", "https://")):
            found.setdefault(target, Link(target, label))
    return tuple(found.values())
