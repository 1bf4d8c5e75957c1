"""HTML to the tree of what a person can see."""

import turbohtml
from turbohtml import Document


def visible_tree(html: str, url: str) -> Document:
    doc = turbohtml.parse(html, positions=False, scripting=True)
    doc.resolve_links(doc.base_url(url))
    return doc.remove("script, style, template, noscript, svg, body [hidden], a.headerlink, [style*='display:none']")
