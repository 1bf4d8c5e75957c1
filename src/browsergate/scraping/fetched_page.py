"""Converts an HTTP response to the page that a browser would show: with its style sheets and its headers applied."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from browsergate.content import Page, StyleSheet, style_sheet_urls
from browsergate.egress.challenges import challenge_of
from browsergate.egress.http_client import Response
from browsergate.errors import FetchFailed, GateError
from browsergate.policy.urls import Url
from browsergate.runs.run import Run
from browsergate.scraping.assets import Assets
from browsergate.scraping.conversion_pool import convert
from browsergate.scraping.page_read import ReadOptions

_SHELL_BYTES = 10_000
_REFRESH_AT_ONCE = re.compile(r"\s*[01](?:\.\d*)?\s*[;,]\s*(?:url\s*=\s*)?['\"]?([^'\"]+)", re.IGNORECASE)
_NEXT_LINK = re.compile(r"""<([^<>]++)>[^<,]*;\s*rel\s*=\s*"?next\b""", re.IGNORECASE)
_STATUS_NOTES = {
    202: "The server answered HTTP 202: it has taken the request, and this may not be its result yet.",
    206: "The server answered HTTP 206, and sent only a part of the document.",
}


async def convert_response(assets: Assets, run: Run, response: Response, options: ReadOptions) -> Page:
    will_render = options.may_render and (options.screenshot or options.must_render)
    if will_render or response.status >= 300:
        return await _convert(response, options, {})
    linked = style_sheet_urls(response.body, response.url.href, response.content_type)
    is_new = not all(assets.sheets.has(run, address) for address in linked)
    if is_new and options.may_render and len(response.body) < _SHELL_BYTES:
        # An app's shell is quick to convert, and the browser that it needs fetches the sheets by itself.
        page = await _convert(response, options, {})
        if page.render_reason or page.forward:
            return page
    sheets, missing = await assets.style_sheets(run, linked)
    page = await _convert(response, options, sheets)
    if not missing:
        return page
    which = missing[0][:200] + (f" and {len(missing) - 1} more" if missing[1:] else "")
    note = f"Text that a person would not see may be included, since a style sheet could not be read: {which}"
    return replace(page, notes=(*page.notes, note))


async def _convert(response: Response, options: ReadOptions, sheets: Mapping[str, StyleSheet]) -> Page:
    address, status = response.url.href, response.status
    try:
        page = await convert(response.body, address, response.content_type, options, status, style_sheets=sheets)
    except FetchFailed:
        # The body of an error or a challenge need not be readable.
        if status < 300 and not challenge_of(status, response.headers):
            raise
        page = Page(address, "", "")
    return _with_headers(page, response)


def _with_headers(page: Page, response: Response) -> Page:
    if wall := challenge_of(response.status, response.headers):
        return replace(page, wall=wall)
    if refresh := _REFRESH_AT_ONCE.match(response.headers.get("Refresh", "")):
        with suppress(GateError):
            page = replace(page, forward=Url.parse(refresh[1], response.url).href)
    if not page.next_page and (following := _NEXT_LINK.search(response.headers.get("Link", ""))):
        with suppress(GateError):
            page = replace(page, next_page=Url.parse(following[1], response.url).href)
    note = _STATUS_NOTES.get(response.status)
    if response.content_type.startswith("text/markdown") and not response.url.path.endswith((".md", ".markdown")):
        note = note or "This is the site's own Markdown, which may differ from its page. wholePage reads the page."
    return replace(page, notes=(*page.notes, note)) if note else page
