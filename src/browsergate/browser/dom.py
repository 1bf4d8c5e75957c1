"""A page's live DOM as one HTML document, its frames in place."""

import asyncio
import json
import re
import secrets
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from browsergate.browser.page import BrowserPage, CdpError, Frame
from browsergate.browser.scripts import script
from browsergate.errors import TooLarge

_SERIALIZER = f"({script('serialize')})(({script('visibility')})(), ({script('generated')})())"
_FRAME_SECONDS = 3
_MAX_FRAMES = 20
_MAX_DEPTH = 3


@dataclass(frozen=True)
class LiveDocument:
    html: str
    # Frames that a person would see, but that were refused, did not answer or are past the limits.
    unread_frames: int = 0

    @property
    def note(self) -> str | None:
        count = self.unread_frames
        return f"{count} embedded frame{'s' * (count > 1)} of the page could not be read." if count else None


async def serialize(
    page: BrowserPage, serializer: str | None = None, evaluate: Callable[[str], Awaitable[Any]] | None = None
) -> LiveDocument:
    """`serializer` stands in for serialize.js, and `evaluate` for the main frame's own method."""
    return await _document(page.main_frame, serializer or _SERIALIZER, evaluate or page.evaluate, 0)


async def _document(
    frame: Frame, serializer: str, evaluate: Callable[[str], Awaitable[Any]], depth: int
) -> LiveDocument:
    marker = f"frame-{secrets.token_hex(8)}-"
    found = await evaluate(f"({serializer})({json.dumps({'framed': depth > 0, 'marker': marker})})")
    if found["cut"]:
        raise TooLarge(f"{frame.url[:200]} has grown past 30 MB of HTML, which is the most that is read.")
    html = str(found["html"])
    if not found["frames"]:
        return LiveDocument(html)
    children = frame.children[:_MAX_FRAMES] if depth < _MAX_DEPTH else []
    inner = dict(filter(None, await asyncio.gather(*(_child(child, serializer, depth + 1) for child in children))))
    html = re.sub(rf"{marker}(\d+);", lambda place: inner.get(int(place[1]), LiveDocument("")).html, html)
    return LiveDocument(html, found["frames"] - len(inner) + sum(each.unread_frames for each in inner.values()))


async def _child(frame: Frame, serializer: str, depth: int) -> tuple[int, LiveDocument] | None:
    """The number of the frame's marker, and its document."""
    with suppress(CdpError, TimeoutError):
        async with asyncio.timeout(_FRAME_SECONDS):
            # A frame whose document was refused has nothing to evaluate in.
            if frame.url and not frame.url.startswith("chrome-error:"):
                number = await frame.call_on_element(script("frame_number"))
                if number >= 0:
                    return number, await _document(frame, serializer, frame.evaluate, depth)
    return None
