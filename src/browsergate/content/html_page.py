"""An HTML document to a page."""

import re
from dataclasses import replace

from turbohtml import Document, Element, Text

from browsergate.content.js_detection import Scripts, browser_need, rendered_need
from browsergate.content.links import links_of
from browsergate.content.main_content import prune
from browsergate.content.markdown import to_markdown
from browsergate.content.normalize import body_of, make_visible, parse, title_of
from browsergate.content.omissions import omissions
from browsergate.content.page import Page, PageTree, SourceHook
from browsergate.content.pagination import next_page
from browsergate.content.patterns import lazy_compile
from browsergate.content.urls import base_of, encode_queries
from browsergate.content.visible_text import VisibleText
from browsergate.content.walls import wall_of

# A longer wait is meant to let the page be read.
_FORWARD_SECONDS = 1
_STUB_FORWARD_SECONDS = 10
_STUB_CHARACTERS = 300
_MIN_WORDS_REPORTED = 50
_PRUNED = "Text outside the main content, such as comments or teasers, was left out. Set wholePage to get it."
_FRAGMENT = lazy_compile(r"#(?![/!]).*", re.S)


def read_html(source: Page, *, whole: bool, links: bool, status: int, keep_tree: SourceHook | None = None) -> Page:
    """Fills in a page that so far has only its address, its HTML and how that was obtained."""
    url, html = source.url, source.html
    doc = parse(html)
    base = base_of(doc, url)
    encode_queries(doc, source.encoding)
    # Links come first: a crawl wants those in closed menus too.
    found = links_of(doc, base) if links else ()
    scripts = Scripts.of(doc, base)
    tree = PageTree(doc, keep_tree(doc)) if keep_tree else None
    rendered, scripted = source.rendered, source.rendered or scripts.present
    classes, doubt, notes = make_visible(doc, base, source.style_sheets, rendered=rendered, scripted=scripted)
    title = title_of(doc)
    shown = VisibleText.of(body_of(doc), classes)
    wall = wall_of(shown, title, html, status)
    need = rendered_need(shown, wall) if rendered else browser_need(shown, scripts, wall, source, doubt)
    canonical = doc.select_one('head link[rel~=canonical i][href^="http"]')
    forward = _forward(doc, url, base, shown)
    following = next_page(doc, url)
    notes = [*omissions(shown, html, continues=following is not None), *notes]
    # A wall is explained by all of its few words.
    content, left_out = (shown.body, 0) if whole or wall or tree else prune(doc, shown)
    markdown = to_markdown(content)
    if left_out >= _MIN_WORDS_REPORTED:
        notes.append(_PRUNED)
    if following and f"({following})" not in markdown:
        link = Element("a", {"href": following}, [Text("Next page")])
        markdown += f"\n\n{to_markdown(Element('p', children=[link]))}"
    return replace(
        source,
        title=title,
        markdown=markdown,
        links=found,
        canonical=canonical.attr("href") if canonical else None,
        forward=forward,
        render_reason=need.reason,
        wall=wall,
        notes=tuple(notes),
        next_page=following,
        value_hooks=need.value_hooks,
        scripts_to_check=need.scripts_to_check,
        tree=tree,
    )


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
