"""A context's local storage and IndexedDB, read and written as the `origins` of Playwright's storage state."""

import asyncio
import json
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager, suppress

from browsergate.browser.page.connection import CdpError, Json
from browsergate.browser.page.context import BrowserContext
from browsergate.browser.page.frames import Frame
from browsergate.browser.scripts import script

_CLOSE_SECONDS = 5
# The policy keeps the browser from asking the site for an icon.
_BLANK_HEADERS = [
    {"name": "Content-Type", "value": "text/html"},
    {"name": "Content-Security-Policy", "value": "default-src 'none'"},
]


async def read_storage(context: BrowserContext, origins: Iterable[str] | None = None) -> list[Json]:
    """Reads these origins, or else all that the context has seen. Those that hold nothing are left out."""
    shown = {frame.origin: frame for page in context.pages for frame in reversed(page.frames)}
    found = []
    async with _blank_documents(context) as open_blank:
        for origin in list(context.origins if origins is None else origins):
            stored = None
            if origin in shown:
                # It may navigate meanwhile, or be sandboxed and have no storage.
                with suppress(CdpError):
                    stored = await _call(shown[origin], "read", origin)
            stored = stored or await _call(await open_blank(origin), "read", origin)
            if stored and (stored["localStorage"] or stored["indexedDB"]):
                found.append({"origin": origin, **stored})
    return found


async def write_storage(context: BrowserContext, origins: Iterable[Json]) -> None:
    """Adds to what the context holds. A local storage item whose value is None is removed."""
    async with _blank_documents(context) as open_blank:
        for stored in origins:
            await _call(await open_blank(stored["origin"]), "write", stored)


async def _call(frame: Frame, function: str, argument: object) -> Json | None:
    """Values cross as JSON text, since CDP limits how deeply its own messages may nest."""
    call = f"({script('storage')})().{function}(JSON.parse({json.dumps(json.dumps(argument))})).then(JSON.stringify)"
    result: Json | None = json.loads(await frame.evaluate(call, isolated=True) or "null")
    return result


@asynccontextmanager
async def _blank_documents(context: BrowserContext) -> AsyncIterator[Callable[[str], Awaitable[Frame]]]:
    """Yields a function that opens an empty document of an origin in a hidden tab. No request reaches the site."""
    page = None

    def answer(event: Json) -> None:
        assert page
        response = {"responseCode": 200, "responseHeaders": _BLANK_HEADERS, "body": ""}
        page.session.post("Fetch.fulfillRequest", {"requestId": event["requestId"], **response})

    async def open_blank(origin: str) -> Frame:
        nonlocal page
        if page is None:
            page = await context.new_page(hidden=True)
            page.session.on("Fetch.requestPaused", answer)
            await page.session.send_all(("Fetch.enable", None), ("Network.setBypassServiceWorker", {"bypass": True}))
        if error := await page.navigate(f"{origin}/"):
            raise CdpError(f"the storage of {origin} cannot be opened ({error})")
        return page.main_frame

    try:
        yield open_blank
    finally:
        if page:
            with suppress(TimeoutError):
                await asyncio.wait_for(page.close(), _CLOSE_SECONDS)
