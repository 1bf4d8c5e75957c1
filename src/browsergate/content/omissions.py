"""Notes on what a page has that its Markdown lacks."""

from collections.abc import Iterator

from browsergate.content.js_detection.gaps import in_content
from browsergate.content.pagination import more_button, share_shown
from browsergate.content.patterns import lazy_compile
from browsergate.content.visible_text import VisibleText

_EMBEDS = ":is(iframe, embed, object, video, audio):not([width='0'], [height='0'], [width='1'], [height='1'])"
_ADVERT = lazy_compile(r"doubleclick|googlesyndication|googletagmanager|adsystem|captcha|facebook\.com/(?:plugins|tr)")
_PAYWALLED = lazy_compile(r'"isAccessibleForFree"\s*:\s*"?[Ff]alse')
_MAX_LISTED = 5


def omissions(shown: VisibleText, html: str, *, continues: bool) -> Iterator[str]:
    """`continues` says that the address of a next page is known."""
    sources = {
        source: None
        for each in shown.region.select(_EMBEDS)
        if (source := each.attr("src") or each.attr("data") or "").startswith("http")
        and not _ADVERT.search(source)
        and not each.closest("aside, footer, nav")
        and (each.closest("figure") or in_content(each, shown))
    }
    if sources:
        more = f" and {len(sources) - _MAX_LISTED} more" if len(sources) > _MAX_LISTED else ""
        yield f"Embedded frames or media were not read: {', '.join(list(sources)[:_MAX_LISTED])}{more}."
    if any(len(each.attr("width") or "") > 2 and in_content(each, shown) for each in shown.region.select("canvas")):
        yield "A drawing on a canvas, such as a chart, was not read. A screenshot shows it."
    if not continues and (label := more_button(shown.region)):
        yield f'The page has a "{label}" button, so its list may be incomplete.'
    elif not continues and (share := share_shown(shown.text)):
        yield f'The page says "{share}", so its list may be incomplete.'
    if "isAccessibleForFree" in html and _PAYWALLED.search(html):
        yield "The site marks this page as paid content, so the text may be only its beginning."
