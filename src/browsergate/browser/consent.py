"""Answering cookie notices: by a general rule where the choice is on a button, and by autoconsent where it is not."""

import asyncio
import json
from contextlib import suppress
from functools import cache
from typing import Literal

from browsergate.browser import autoconsent
from browsergate.browser.page import BrowserPage, CdpError, Frame
from browsergate.browser.scripts import script

Consent = Literal["declined", "accepted", "unanswered"]
NOTICES = f"({script('consent')})()"
_AUTOCONSENT_SECONDS = 4
_CALL_SECONDS = 2
_MAX_FRAMES = 12


async def asking_frame(page: BrowserPage) -> Frame | None:
    frames = page.frames[:_MAX_FRAMES]
    asks = await asyncio.gather(*(_evaluate(frame, f"{NOTICES}.asks()") for frame in frames))
    return next((frame for frame, asked in zip(frames, asks, strict=True) if asked), None)


async def answer(frame: Frame, *, accept: bool) -> Consent:
    """A notice that offers no way to decline is left as it is."""
    choose = f"{NOTICES}.choose({json.dumps('accept' if accept else 'decline')})"
    answered = await _evaluate(frame, choose, if_gone=True)
    if not answered:
        call = f"{await asyncio.to_thread(_autoconsent_call)}, {json.dumps(accept)}, {_AUTOCONSENT_SECONDS * 1000})"
        answered = await _evaluate(frame, call, _AUTOCONSENT_SECONDS + _CALL_SECONDS, if_gone=True)
    # A home-made notice may keep its "Reject" behind "Settings".
    if not answered and not accept and await _evaluate(frame, f"{NOTICES}.choose('settings', true)"):
        answered = await _evaluate(frame, choose, if_gone=True)
    return "unanswered" if not answered else "accepted" if accept else "declined"


async def _evaluate(frame: Frame, expression: str, seconds: float = _CALL_SECONDS, *, if_gone: bool = False) -> bool:
    """`if_gone` is the result when the frame is replaced meanwhile, as it is by an answer that reloads the page."""
    with suppress(TimeoutError):
        try:
            return bool(await asyncio.wait_for(frame.evaluate(expression, gesture=True), seconds))
        except CdpError as error:
            return if_gone and (error.document_gone or frame.detached)
    return False


@cache
def _autoconsent_call() -> str:
    """A JavaScript call that lacks only its last two arguments."""
    library = autoconsent.unpack(autoconsent.ARCHIVE.read_bytes())
    rules = f"JSON.parse({json.dumps(library.rules)})"
    return f"({script('autoconsent')})(() => {{{library.script}}}, {NOTICES}, {rules}"
