"""RSS and Atom feeds as a list of entries. Other XML is returned as it is."""

import html
import re

import turbohtml
from turbohtml import Entry

from browsergate.content.formats.data import fenced
from browsergate.content.markdown import to_markdown
from browsergate.content.normalize import body_of, visible_tree
from browsergate.content.page import Link, Page
from browsergate.content.urls import absolute

_FEED = re.compile(r"<(?:rss|feed|rdf:RDF)[\s>]")


def read_xml(text: str, url: str, *, links: bool) -> Page:
    feed = _feed(text) if _FEED.search(text, 0, 4096) else None
    if feed is None:
        return Page(url, "", fenced(text, "xml"))
    title = _line(feed.title)
    parts = [f"# {title}" if title else "", _line(feed.description)]
    found: dict[str, Link] = {}
    for entry in feed.entries:
        name = _line(entry.title) or "Untitled"
        target = absolute(entry.link, url) if entry.link else None
        if target and target.startswith(("http://", "https://")):
            found.setdefault(target, Link(target, name))
            name = f'<a href="{html.escape(target)}">{html.escape(name)}</a>'
        else:
            name = html.escape(name)
        byline = " · ".join(filter(None, map(_line, (entry.published or entry.updated, entry.author))))
        source = f"<h2>{name}</h2><p>{html.escape(byline)}</p>{_body(entry)}"
        parts.append(to_markdown(body_of(visible_tree(source, target or url))))
    return Page(url, title, "\n\n".join(filter(None, parts)), links=tuple(found.values()) if links else ())


def _feed(text: str) -> turbohtml.Feed | None:
    try:
        return turbohtml.parse_xml(text.lstrip()).feed()
    except turbohtml.HTMLParseError:
        # Feeds are often not well formed, and the HTML parser forgives that.
        return turbohtml.parse(text).feed()


def _body(entry: Entry) -> str:
    return entry.content if isinstance(entry.content, str) else entry.summary or ""


def _line(text: str | None) -> str:
    return " ".join((text or "").split())
