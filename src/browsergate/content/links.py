"""Every address that a page leads to, by a link or by a control that does nothing but go there."""

from turbohtml import Document

from browsergate.content.normalize import parse
from browsergate.content.page import Link
from browsergate.content.patterns import lazy_compile
from browsergate.content.urls import absolute

_LINKS = (
    'a:not([href^="#"]), a[href^="#/"], a[href^="#!"], area[href], frame[src], link[rel~=next], [onclick], [data-href],'
    ' option[value*="/"]:is([onchange*=location] *)'
)
# The attribute that holds the address, where it is not `href`.
_ATTRIBUTES = {"a": "xlink:href", "frame": "src", "option": "value"}
GOES_TO = lazy_compile(
    r"""\s*(?:javascript:)?(?:\w+\.)?(?:location(?:\.href)? ?= ?|(?:location\.\w+|open)\( ?)["']([^"']++)["'](?! ?\+)"""
)


def links_of(doc: Document, base: str) -> tuple[Link, ...]:
    found: dict[str, str] = {}
    targets: dict[str, str | None] = {}
    elements = doc.select(_LINKS)
    if fallback := "".join(each.text for each in doc.iter_elements("noscript") if "<a" in each.text):
        elements += parse(fallback).select(_LINKS)
    for link in elements:
        if (whole := link.attr("href") or "#")[0] in "#j" and (whole == "#" or whole.startswith("javascript:")):
            scripted = GOES_TO.match(link.attr("onclick") or whole)
            whole = scripted[1] if scripted else link.attr(_ATTRIBUTES.get(link.tag, "data-href")) or "about:blank"
        written, _, fragment = whole.partition("#")
        written = whole if fragment and fragment[0] in "/!" else written
        if written not in targets:
            targets[written] = absolute(written, base)
        target = targets[written]
        if target and not found.get(target) and target.startswith(("http://", "https://")):
            text = " ".join(link.stripped_strings) if link.select_one("div, p, td") else link.text
            if not text.strip():
                named = link.select_one("img[alt]") or link
                text = link.attr("aria-label") or link.attr("title") or named.attr("alt") or link.attr("value") or ""
            found[target] = " ".join(text[:400].split())
    return tuple(Link(target, text) for target, text in found.items())
