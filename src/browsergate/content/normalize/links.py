"""Links and images: absolute, real, and only where they lead somewhere."""

import re

from turbohtml import Document, Element, Text

from browsergate.content.normalize.parsing import body_of
from browsergate.content.patterns import lazy_compile
from browsergate.content.urls import absolute

_LAZY_SOURCES = ("data-src", "data-lazy-src", "data-original", "data-lazy", "data-srcset", "data-lazy-srcset")
PERMALINK_MARKS = frozenset(("", "¶", "#", "§", "🔗", "\u200b", "↩", "↩︎", "↑"))
_BLOCKS = "div, p, h1, h2, h3, h4, h5, h6, ul, ol, table, section, article, figure"
_HEADINGS = "h1, h2, h3, h4, h5, h6"
_FOLLOWABLE = ", ".join(f'[href^="{scheme}:" i]' for scheme in ("http", "https", "mailto", "tel", "ftp", "file"))
_CANDIDATE = lazy_compile(r"(?:^|,\s+|[wx],)\s*([^\s,]\S*)")
_UNDRAWN = """defs, [hidden], [display=none], [opacity="0"], [style*="display:none"], [style*="display: none"]"""
_ICON_PIXELS = 32
_NEXT_ARROW = "[href]:is([rel~=next], [aria-label*=next i], [class*=next i])"


def tidy_images(body: Element) -> None:
    for image in body.select("img"):
        source = next(filter(None, map(image.attr, _LAZY_SOURCES)), None) or image.attr("src") or ""
        if not source or source.startswith("data:"):
            source = image.attr("srcset") or ""
        if re.search(r"\s[\d.]+[wx]\s*(?:,|$)", source):
            source = "".join(_CANDIDATE.findall(source)[-1:])
        alt = " ".join((image.attr("alt") or "").split())
        size = image.attr("width") or image.attr("height") or ""
        icon = len(size) < 3 and size.isdecimal() and int(size) <= _ICON_PIXELS
        if icon and 0 < len(alt) < 8 and not any(map(str.isascii, alt)):
            # An emoji drawn as a picture.
            image.replace_with(Text(alt))
        elif icon or not source or source.startswith(("data:", "blob:")):
            image.replace_with(Text(alt if alt and _stands_for_value(image) else ""))
        else:
            image.attrs.clear()
            image.attrs.update(src=source, alt=alt)


def _stands_for_value(image: Element) -> bool:
    """Whether the picture follows a label, or is all that a cell holds."""
    holder, before = image.parent, image.previous_sibling
    is_first = before is None or before.previous_sibling is None
    if is_first and isinstance(holder, Element) and holder.tag in ("td", "dd") and not holder.text.strip():
        return True
    return before is not None and before.text.rstrip().endswith(":")


def reduce_embeds(body: Element) -> None:
    """Leaves a drawing its labels, and a frame, video or other embedded object only its address."""
    for drawing in [each for each in body.select("svg") if each.select_one("text, foreignObject")]:
        labels = (" ".join(each.text.split()) for each in drawing.remove(_UNDRAWN).select("text, foreignObject"))
        drawing.text = f" {' '.join(labels)} "
        drawing.tag = "span"
    body.remove("svg")
    # Sites keep templates, data and copies of the article in text areas that nobody is shown.
    for area in body.select("textarea"):
        if "</" in area.text or area.text.lstrip().startswith(("{", "[")):
            area.clear()
    for embed in body.select("iframe, video, audio, object, canvas"):
        if source := embed.select_one("source[src]"):
            embed.attrs["src"] = source.attr("src")
        embed.clear()


def tidy_links(doc: Document, base: str) -> None:
    body = body_of(doc)
    # A link within the page says nothing that the page does not.
    for link in body.select('a[href^="#"]:not([href^="#/"], [href^="#!"])'):
        if link.text.strip() in PERMALINK_MARKS and not link.select_one("img"):
            link.extract()
        else:
            del link.attrs["href"]
    _resolve(doc, base)
    for link in body.select("a[href][title]"):
        title = link.attrs.pop("title")
        if not link.text.strip():
            link.attrs.setdefault("aria-label", title)
    for link in body.select(f"a[href]:not({_FOLLOWABLE})"):
        del link.attrs["href"]
    for card in body.select(f"a:has({_BLOCKS})"):
        _move_to_title(card)
    for link in body.select("a[href]"):
        if not link.text.strip() and not link.select_one("img"):
            if link.matches(_NEXT_ARROW):
                link.text = "Next"
            else:
                link.attrs.pop("href", None)


def _resolve(doc: Document, base: str) -> None:
    try:
        doc.resolve_links(base)
    except ValueError:
        # One malformed address must not cost the page its other links.
        for name in ("href", "src"):
            for element in doc.select(f"[{name}]"):
                element.attrs[name] = absolute(element.attr(name) or "", base) or ""


def _move_to_title(card: Element) -> None:
    """Markdown cannot link a whole card without flattening it, so its title takes the link."""
    card.tag = "div"
    card.attrs["data-card"] = ""
    if not (href := card.attr("href")):
        return
    del card.attrs["href"]
    title = card.select_one(_HEADINGS)
    if title and title.text.strip() and not title.select_one(_BLOCKS):
        title.wrap_children(Element("a", {"href": href}))
        return
    texts = [node for node in card.descendants if isinstance(node, Text) and node.data.strip()]
    named = next((node for node in texts if len(node.text.strip()) > 12), texts[0] if texts else card.select_one("img"))
    if named:
        named.wrap(Element("a", {"href": href}))
    else:
        card.append(Element("a", {"href": href}))
