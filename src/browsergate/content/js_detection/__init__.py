"""Whether a browser would show more than the HTML does.

A missed render gives a wrong result and a needless one only a slow one, so the less a page says, the weaker the sign
that is enough.
"""

import re

from browsergate.content.js_detection import gaps
from browsergate.content.js_detection.scripts import Scripts
from browsergate.content.js_detection.values import BrowserNeed, need_for_values
from browsergate.content.links import GOES_TO
from browsergate.content.page import Page, Wall
from browsergate.content.patterns import lazy_compile
from browsergate.content.visible_text import VisibleText, text_outside_chrome
from browsergate.content.walls import consent_notices

__all__ = ["Scripts", "browser_need", "rendered_need"]

# Characters of text outside the chrome.
_EMPTY_LENGTH = 120
_STUB_LENGTH = 400

_REDIRECT = lazy_compile(r"\blocation(?:\.href)?\s*=[^=]|\blocation\.(?:replace|assign|reload)\(|\.submit\(\)")
_LOADS = lazy_compile(r"fetch\(|XMLHttpRequest|\$\.(?:get|ajax)|WebSocket|EventSource|IntersectionObserver|scroll")
_ASKS_FOR_JAVASCRIPT = lazy_compile(
    r"(?:enable|activate|turn on|requires?|needs?) javascript|javascript (?:is )?(?:required|disabled|must be)", re.I
)


def browser_need(
    shown: VisibleText, scripts: Scripts, wall: Wall | None, source: Page, doubt: str | None
) -> BrowserNeed:
    """Judges fetched HTML. `doubt` is the reason, if any, why it is unclear what the page hides."""
    if wall:
        passable = wall.kind == "consent" or (wall.kind == "bot" and scripts.present)
        return BrowserNeed(f"a {wall.kind} wall stands in place of the content" if passable else None)
    if _has_frame(shown, source.url):
        return BrowserNeed("part of the content is in a frame")
    if not scripts.present:
        return BrowserNeed(doubt)
    if reason := _page_level_reason(shown, scripts) or doubt:
        return BrowserNeed(reason)
    bound = gaps.bound_elements(shown)
    if reason := gaps.first_gap(shown, scripts, bound):
        return BrowserNeed(reason)
    return need_for_values(shown, scripts, bound, source.html)


def rendered_need(shown: VisibleText, wall: Wall | None) -> BrowserNeed:
    """Judges HTML from a browser, which has a reason only if it is still bare."""
    if gaps.LOADING.fullmatch(shown.text):
        return BrowserNeed("the page is still loading")
    return BrowserNeed(None if wall or shown.text or _shows_something_else(shown) else "the page is empty")


def _shows_something_else(shown: VisibleText) -> bool:
    """A page may be all menu or all pictures, or draw its content outside its main landmark."""
    elsewhere = shown.body.text.strip() if shown.region == shown.body else text_outside_chrome(shown.body)
    return bool(elsewhere) or shown.region.select_one("img, canvas, input") is not None


def _page_level_reason(shown: VisibleText, scripts: Scripts) -> str | None:
    size = len(shown.text)
    if (size < _STUB_LENGTH and _REDIRECT.search(scripts.inline)) or any(map(GOES_TO.match, scripts.snippets)):
        return "a script redirects the page"
    if not size or (size < _EMPTY_LENGTH and scripts.draws) or (size < _STUB_LENGTH and scripts.hydrates):
        return "the page is an empty shell"
    if size < _STUB_LENGTH and scripts.draws and consent_notices(shown):
        return "a consent notice may hold back the content"
    if shown.thin and _ASKS_FOR_JAVASCRIPT.search(shown.text):
        return "the page asks for JavaScript"
    if shown.thin and scripts.writes and _LOADS.search(scripts.inline):
        return "a script loads more content"
    return None


def _has_frame(shown: VisibleText, url: str) -> bool:
    if shown.body.tag == "frameset":
        return True
    origin = "/".join(url.split("/", 3)[:3]) + "/"
    for frame in shown.region.select("iframe:not([width='0'], [height='0'], [width='1'], [height='1'])"):
        source = frame.attr("src") or ""
        whole_page = len(shown.text) < _EMPTY_LENGTH and source.startswith("http")
        if (source.startswith(origin) or "srcdoc" in frame.attrs or whole_page) and gaps.in_content(frame, shown):
            return True
    return False
