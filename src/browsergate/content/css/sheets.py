"""A page's style sheets: which external ones it needs, and all of them in cascade order."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from typing import Self

import turbohtml
from turbohtml import Document, Element

from browsergate.content.css.media import media_holds
from browsergate.content.css.rules import RuleIndex, index_rules, without_comments
from browsergate.content.patterns import lazy_compile
from browsergate.content.urls import absolute, base_of

_SOURCES = "style, link[rel~=stylesheet i]:not([rel~=alternate i], [disabled]), link[as=style][onload]"
_TAGS = lazy_compile(r"<(?:!--.*?(?:-->|\Z)|(?:link|base)\s[^<>]*+>)", re.I | re.S)
_STYLE_ELEMENT = lazy_compile(r"<style[\s>].*?(?:</style>|\Z)", re.I | re.S)
_IMPORT = lazy_compile(
    r"""@import\s*+(?:url\(\s*+)?(?:"([^"\n]*+)"|'([^'\n]*+)'|([^\s)"';]++))\s*+\)?\s*+(?:layer(?:\([^()]*+\))?)?([^;{]*+)"""
)
# These hold only fonts and icons.
_FONT_SHEET = lazy_compile(r"//fonts\.|//use\.typekit\.|font-?awesome")

_index_linked = lru_cache(maxsize=64)(index_rules)
# Cached apart, because a crawl may bring new inline CSS with every page.
_index_inline = lru_cache(maxsize=16)(index_rules)


@dataclass(frozen=True, slots=True)
class StyleSheet:
    """An external style sheet. It is cheap to pickle, and each process indexes its rules once, on first use."""

    css: str
    # The addresses of the sheets that it imports.
    imports: tuple[str, ...] = ()

    @classmethod
    def parse(cls, css: bytes | str, url: str) -> Self:
        if isinstance(css, bytes):
            css = css.decode("utf-16" if css.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig", "replace")
        return cls(css, tuple(_imports(css, url)))


def linked_sheets(html: str, url: str) -> tuple[str, ...]:
    """The addresses of the sheets that a page uses on a screen. Only its `<link>` and `<style>` tags are parsed."""
    tags = _TAGS.findall(html) + (_STYLE_ELEMENT.findall(html) if "@import" in html else [])
    doc = turbohtml.parse("".join(tags), positions=False)
    return tuple(dict.fromkeys(source for linked, source in _sources(doc, base_of(doc, url)) if linked))


def rules_of(doc: Document, base: str, fetched: Mapping[str, StyleSheet]) -> tuple[list[RuleIndex], bool]:
    """The rules of each sheet in cascade order, and whether every sheet that the page links to was among them."""
    indexes: list[RuleIndex] = []
    seen: set[str] = set()

    def add(address: str) -> None:
        if address not in seen:
            seen.add(address)
            if sheet := fetched.get(address):
                for imported in sheet.imports:
                    add(imported)
                indexes.append(_index_linked(sheet.css))

    for linked, run in groupby(_sources(doc, base), key=lambda source: source[0]):
        if linked:
            for _, address in run:
                add(address)
        else:
            indexes.append(_index_inline("\n".join(css for _, css in run)))
    return indexes, all(address in fetched for address in seen)


def _sources(doc: Document, base: str) -> Iterator[tuple[bool, str]]:
    """For each sheet in order, whether it is external, and its address if it is or its text if it is not."""
    for element in filter(_is_for_screen, doc.select(_SOURCES)):
        if element.tag == "style":
            yield from ((True, address) for address in _imports(element.text, base))
            yield False, element.text
        elif address := _sheet_address(element.attr("href"), base):
            yield True, address


def _is_for_screen(element: Element) -> bool:
    # `media=print onload="this.media='all'"` is the usual way to load a sheet without blocking.
    return "onload" in element.attrs or media_holds(element.attr("media") or "") is True


def _imports(css: str, base: str) -> Iterator[str]:
    if (last := css.rfind("@import")) >= 0:
        for *written, media in _IMPORT.findall(without_comments(css[: css.find(";", last) + 1 or None])):
            if media_holds(media) and (address := _sheet_address("".join(written), base)):
                yield address


def _sheet_address(written: str | None, base: str) -> str | None:
    address = absolute(written, base) if written else None
    return address if address and address.startswith("http") and not _FONT_SHEET.search(address) else None
