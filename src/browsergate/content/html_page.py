"""An HTML document to a page."""

import re

from turbohtml import Document

from browsergate.content.js_detection import Scripts, render_reason
from browsergate.content.main_content import prune
from browsergate.content.markdown import to_markdown
from browsergate.content.normalize import body_of, make_visible, parse, title_of
from browsergate.content.normalize.links import absolute, base_of
from browsergate.content.page import Link, Page
from browsergate.content.visible_text import VisibleText
from browsergate.content.walls import wall_of

# A longer wait is meant to let the page be read.
_FORWARD_SECONDS = 1
_STUB_FORWARD_SECONDS = 10
_STUB_CHARACTERS = 300
_FRAGMENT = re.compile(r"#(?![/!]).*", re.S)


def read_html(html: str, url: str, *, whole: bool, links: bool, rendered: bool, status: int) -> Page:
    doc = parse(html)
    base = base_of(doc, url)
    # Links come first: a crawl wants those in closed menus too.
    found = _links(doc, base) if links else ()
    scripts = Scripts.of(doc)
    classes = make_visible(doc, url, rendered=rendered)
    title = title_of(doc)
    shown = VisibleText.of(body_of(doc), classes)
    wall = wall_of(shown, title, html, status)
    reason = render_reason(shown, scripts, wall, url, rendered=rendered)
    canonical = doc.select_one('head link[rel~=canonical i][href^="http"]')
    forward = _forward(doc, url, base, shown)
    # A wall is explained by all of its few words.
    content = shown.body if whole or wall else prune(doc, shown)
    return Page(
        url,
        title,
        to_markdown(content),
        html=html,
        links=found,
        canonical=canonical.attr("href") if canonical else None,
        forward=forward,
        render_reason=reason,
        wall=wall,
        rendered=rendered,
    )


def _links(doc: Document, base: str) -> tuple[Link, ...]:
    found: dict[str, str] = {}
    targets: dict[str, str | None] = {}
    for link in doc.select('a[href]:not([href^="#"]), a[href^="#/"], a[href^="#!"], area[href], frame[src]'):
        whole = link.attr("href") or link.attr("src") or ""
        written, _, fragment = whole.partition("#")
        if fragment[:1] in ("/", "!"):
            written = whole
        if written not in targets:
            targets[written] = absolute(written, base)
        target = targets[written]
        if target and not found.get(target) and target.startswith(("http://", "https://")):
            text = " ".join(link.stripped_strings) if link.select_one("div, p") else link.text
            if not text.strip():
                image = link.select_one("img[alt]")
                text = link.attr("aria-label") or link.attr("title") or (image or link).attr("alt") or ""
            found[target] = " ".join(text[:400].split())
    return tuple(Link(target, text) for target, text in found.items())


def _forward(doc: Document, url: str, base: str, shown: VisibleText) -> str | None:
    if not doc.select_one("meta[http-equiv=refresh i]"):
        return None
    try:
        delay, target = doc.meta_refresh(base) or (0, url)
    except ValueError:
        return None
    patience = _STUB_FORWARD_SECONDS if len(shown.text) < _STUB_CHARACTERS else _FORWARD_SECONDS
    elsewhere = _FRAGMENT.sub("", target) not in (_FRAGMENT.sub("", url), base)
    return target if delay <= patience and elsewhere and target.startswith(("http://", "https://")) else None
