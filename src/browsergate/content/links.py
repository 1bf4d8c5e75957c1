"""Every address that a page leads to, by a link or by a control that does nothing but go there."""

from collections.abc import Iterator

from turbohtml import Document, Element

from browsergate.content.normalize import parse
from browsergate.content.page import Link
from browsergate.content.patterns import lazy_compile
from browsergate.content.urls import absolute

_LINKS = (
    'a[href]:not([href^="#"]), a[href^="#/"], a[href^="#!"], a:not([href]), area[href], frame[src], link[rel~=next],'
    " [onclick], [data-href]"
)
_GOES_TO = lazy_compile(
    r"""\s*(?:javascript:)?(?:\w+\.)?(?:location(?:\.href)? ?= ?|(?:location\.\w+|open)\( ?)["']([^"']++)["'](?! ?\+)"""
)


def links_of(doc: Document, html: str, base: str) -> tuple[Link, ...]:
    found: dict[str, str] = {}
    targets: dict[str, str | None] = {}
    for link, whole in _addresses(doc, html):
        written, _, fragment = whole.partition("#")
        if fragment[:1] in ("/", "!"):
            written = whole
        if written not in targets:
            targets[written] = absolute(written, base)
        target = targets[written]
        if target and not found.get(target) and target.startswith(("http://", "https://")):
            text = " ".join(link.stripped_strings) if link.select_one("div, p, td") else link.text
            if not text.strip():
                image = link.select_one("img[alt]")
                text = (
                    link.attr("aria-label")
                    or link.attr("title")
                    or (image or link).attr("alt")
                    or link.attr("value")
                    or ""
                )
            found[target] = " ".join(text[:400].split())
    return tuple(Link(target, text) for target, text in found.items())


def _addresses(doc: Document, html: str) -> Iterator[tuple[Element, str]]:
    elements = doc.select(_LINKS)
    if "<noscript" in html:
        elements += parse("".join(each.text for each in doc.select("noscript") if "<a" in each.text)).select(_LINKS)
    for each in elements:
        address = each.attr("href") or ""
        if address in ("", "#") or address.startswith("javascript:"):
            scripted = _GOES_TO.match(each.attr("onclick") or address)
            others = (each.attr(name) for name in ("xlink:href", "data-href", *["src"] * (each.tag == "frame")))
            address = scripted[1] if scripted else next(filter(None, others), "")
        if address:
            yield each, address
    if "onchange" in html:
        options = doc.select(
            "select:is([onchange*=location], [onchange*='open(']) option:is([value*='/'], [value*='.htm'])"
        )
        yield from ((each, each.attr("value") or "") for each in options)
