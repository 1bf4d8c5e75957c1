"""Parses Bing's result page."""

import base64
from urllib.parse import parse_qs, urlsplit

from turbohtml import Document, Element

from browsergate.scraping.search.results import ResultPage, SearchResult

_SNIPPETS = (".b_caption p", "p[class*=b_lineclamp]", "p", ".b_caption")
_LABELS = "script, style, .algoSlug_icon, .b_attribution, .b_algoReadMore"


def parameters(query: str, page: int, seen: int) -> dict[str, str]:
    """`first` counts results, of which a page holds ten at most. Without `FORM`, Bing may send its first page again."""
    if page == 1:
        return {"q": query}
    return {"q": query, "pq": query, "first": str(seen + 1), "FORM": f"PERE{page - 2 or ''}"}


def read(doc: Document) -> ResultPage | None:
    """None if the page has neither results nor Bing's own word that there are none."""
    items = [item for item in doc.select("li.b_algo") if not item.closest(".b_ad")]
    results = tuple(filter(None, map(_result, items)))
    if not results and not doc.select_one(".b_no"):
        return None
    return ResultPage(results, more=doc.select_one("a.sb_pagN[href]") is not None or not doc.select_one(".b_pag"))


def unwrapped(link: str) -> str | None:
    """The address behind a tracking link, which holds it as `a1` and base64. None if that cannot be read."""
    try:
        parts = urlsplit(link)
        if parts.path != "/ck/a":
            return link
        packed = parse_qs(parts.query)["u"][0].removeprefix("a1").replace(" ", "+")
        return base64.urlsafe_b64decode(f"{packed}===").decode()
    except (KeyError, ValueError):
        return None


def _result(item: Element) -> SearchResult | None:
    heading = item.remove(_LABELS).select_one("h2")
    # The page for phones has the link around the heading.
    link = heading and (heading.select_one("a[href]") or heading.closest("a[href]"))
    address = link and unwrapped(link.attr("href") or "")
    if not (heading and address):
        return None
    snippet = next((found.text for selector in _SNIPPETS if (found := item.select_one(selector))), "")
    return SearchResult(heading.text, address, snippet)
