"""Parses DuckDuckGo's result page for clients without scripts."""

from contextlib import suppress
from urllib.parse import parse_qs, urlsplit

from turbohtml import Document, Element

from browsergate.scraping.search.results import ResultPage, SearchResult


def read(doc: Document) -> ResultPage | None:
    """None if the page has neither results nor the engine's own word that there are none."""
    results = tuple(filter(None, map(_result, doc.select(".result:not(.result--ad)"))))
    if not results and not doc.select_one(".no-results, .result--no-result"):
        return None
    return ResultPage(results, more=bool(next_parameters(doc)))


def next_parameters(doc: Document) -> dict[str, str]:
    """The fields of the form behind the Next button, which include a token for this query."""
    button = doc.select_one("form input[type=submit][value^=Next]")
    form = button and button.closest("form")
    fields = form.select("input[type=hidden][name]") if form else []
    return {field.attr("name") or "": field.attr("value") or "" for field in fields}


def _result(item: Element) -> SearchResult | None:
    link, snippet = item.select_one("a.result__a[href]"), item.select_one(".result__snippet")
    if link is None:
        return None
    address = link.attr("href") or ""
    with suppress(ValueError, KeyError):
        if (parts := urlsplit(address)).path == "/l/":
            address = parse_qs(parts.query)["uddg"][0]
    return SearchResult(link.text, address, snippet.text if snippet else "")
