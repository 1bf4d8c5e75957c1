"""A response to a page, by its type."""

import turbohtml
from w3lib.encoding import html_to_unicode

from browsergate.content.main import main_content
from browsergate.content.markdown import to_markdown
from browsergate.content.page import Link, Page, Wall
from browsergate.content.tree import visible_tree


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
    text = body if isinstance(body, str) else html_to_unicode(content_type, body)[1]
    if "html" not in content_type:
        return Page(url, "", text)
    doc = visible_tree(text, url)
    title = doc.select_one("title")
    canonical = doc.select_one("link[rel=canonical]")
    refresh = turbohtml.parse(text[:4000]).meta_refresh(url)
    found = {a.attr("href") or "": a.text.strip() for a in doc.select("a[href^=http]")} if links else {}
    markdown = to_markdown((whole and doc.select_one("body")) or main_content(doc))
    empty = len(markdown) < (1 if rendered else 200) and "<script" in text
    consent = len(markdown) < 600 and "cookies" in markdown.lower() and "accept" in markdown.lower()
    return Page(
        url,
        title.text.strip() if title else "",
        markdown,
        html=text,
        links=tuple(Link(*pair) for pair in found.items()),
        canonical=canonical.attr("href") if canonical else None,
        forward=refresh[1] if refresh and refresh[0] <= 1 else None,
        render_reason="a consent wall" if consent and not rendered else "an empty shell" if empty else None,
        wall=Wall("consent", "a cookie notice stands in place of the content") if consent else None,
    )
