"""Watches a running Chromium for what no deadline of a call would end: a hang, a memory hog, an endless download."""

import asyncio
from contextlib import suppress
from pathlib import Path

from browsergate.browser.page import Browser, CdpError
from browsergate.browser.temp_folder import kill_browser

_ROUND_SECONDS = 1.0
# Rounds rather than seconds, so that neither a sleeping laptop nor a busy moment of ours counts against it.
_SILENT_ROUNDS = 15
# V8's own limit covers neither buffers nor the document.
_MAX_PAGE_MEMORY = 2 * 2**30
_MAX_DOWNLOADED = 10**9


async def watch(browser: Browser, folder: Path) -> None:
    """Returns when the browser has ended. Killing one that hangs fails every call into it, and it is then replaced."""
    while browser.is_connected():
        await asyncio.sleep(_ROUND_SECONDS)
        if not await _finishes(asyncio.create_task(_check(browser))):
            await asyncio.to_thread(kill_browser, folder)
            return


async def _finishes(task: asyncio.Task[None]) -> bool:
    try:
        for _ in range(_SILENT_ROUNDS):
            if (await asyncio.wait([task], timeout=_ROUND_SECONDS))[0]:
                return True
        return False
    finally:
        task.cancel()


async def _check(browser: Browser) -> None:
    with suppress(CdpError):
        for id in await browser.renderer_ids():
            _kill_if_over_memory(id)
        for download in _overflowing(browser.downloads):
            await browser.cancel_download(download)


def _kill_if_over_memory(id: int) -> None:
    # Only now, so that the first page does not wait for it.
    import psutil

    with suppress(psutil.Error):
        process = psutil.Process(id)
        # In a container of its own, such as Flatpak's, a browser's numbers are not ours.
        if process.memory_info().rss > _MAX_PAGE_MEMORY and psutil.Process() in process.parents():
            process.kill()


def _overflowing(downloads: Path) -> list[str]:
    """The ids of those under way, if the ones that nobody has taken yet are too large together."""
    with suppress(OSError):
        files = list(downloads.iterdir())
        if sum(file.stat().st_size for file in files) > _MAX_DOWNLOADED:
            return [file.stem for file in files if file.suffix == ".crdownload"]
    return []
