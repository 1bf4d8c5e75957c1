"""Decides whether a page that was fetched needs a browser, and why. Nothing here does any I/O."""

import re
from collections.abc import Mapping

from browsergate.content import Page
from browsergate.egress.challenges import challenge_of
from browsergate.egress.http_client import Response
from browsergate.policy.urls import Url
from browsergate.scraping.page_read import ReadOptions

REFUSED = "the site refused a plain HTTP client"
CHALLENGED = "the site sent a bot challenge"

# Firewalls give these to clients that they do not take for a browser.
_REFUSALS = (400, 403, 405, 406, 412, 418, 421, 426, 999)
_RESPONSIVE = re.compile(r"@media|stylesheet|matchMedia|innerWidth", re.IGNORECASE)
_SCRIPT = re.compile(r"<script", re.IGNORECASE)
_SHELL_CHARACTERS = 400
_NOT_FOUND = re.compile(
    r"\b404\b|not (?:be )?found|(?:n['’]t|not|no longer) (?:exist|find|available)|no such page|nothing (?:is )?here"
    r"|nicht gefunden|introuvable|non trouvée|no encontrad|não encontrad|non trovat|niet gevonden|не найден"
    r"|見つかりません|找不到|不存在",
    re.IGNORECASE,
)


def render_reason(page: Page, response: Response, options: ReadOptions, *, mobile: bool) -> str | None:
    """Says in a few words why a browser may do better; None if it would not."""
    status = response.status
    if is_rate_limit(status, response.headers) or status in (407, 451) or (page.wall and page.wall.kind == "captcha"):
        return REFUSED if status == 403 else None
    if page.wall and page.wall.kind == "bot":
        # Under 429, a page with no script to pass is the explanation of a rate limit.
        return CHALLENGED if status != 429 or page.render_reason or challenge_of(status, response.headers) else None
    if status in _REFUSALS:
        # An API's own error would be the same in a browser, while a page that is only a script may be a challenge.
        is_api_error = "json" in response.content_type and status != 403
        return None if is_api_error else CHALLENGED if page.render_reason else REFUSED
    if status in (429, 503):
        return CHALLENGED if page.render_reason else None
    if status == 404:
        is_shell = page.render_reason and len(page.markdown) < _SHELL_CHARACTERS and not _says_not_found(page.markdown)
        return "an app may stand behind the site's 404" if is_shell else None
    return _content_reason(page, response.url, options, mobile) if status < 300 and page.html else None


def is_rate_limit(status: int, headers: Mapping[str, str]) -> bool:
    """Whether the site asks for a pause. A browser would only be one more request."""
    return status in (429, 503) and "Retry-After" in headers and not challenge_of(status, headers)


def is_app_view(shell: Page, drawn: Page) -> bool:
    """Whether an app that came with status 404 drew a page of its own, as on a static host, and not an error."""
    has_more = len(drawn.markdown) > len(shell.markdown) + 40
    return has_more and not drawn.render_reason and not _says_not_found(drawn.markdown)


def has_route(url: Url) -> bool:
    """Whether the fragment names a view of an app, and not a place in a page."""
    return url.fragment.startswith(("/", "!")) and bool(url.fragment.strip("!/"))


def _says_not_found(markdown: str) -> bool:
    return _NOT_FOUND.search(markdown[:_SHELL_CHARACTERS]) is not None


def _content_reason(page: Page, url: Url, options: ReadOptions, mobile: bool) -> str | None:
    if page.render_reason:
        return page.render_reason
    if page.wall:
        return "a consent wall" if page.wall.kind == "consent" else None
    if options.screenshot:
        return "a screenshot was asked for"
    if has_route(url) and _SCRIPT.search(page.html):
        return "only a script can follow the route in the URL's fragment"
    if mobile and _RESPONSIVE.search(page.html):
        return "only a browser can tell what a phone shows"
    return None
