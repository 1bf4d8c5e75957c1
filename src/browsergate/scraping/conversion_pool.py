"""Turning a response into a page without holding up other callers. The parser holds the GIL, so no thread helps."""

import asyncio
import os
import time
from collections.abc import Callable, Mapping
from functools import partial

import anyio
import anyio.to_process

from browsergate import content
from browsergate.errors import FetchFailed, TooLarge
from browsergate.scraping.page_read import ReadOptions

WORKERS = min(4, os.cpu_count() or 1)
_ALWAYS_INLINE_BYTES = 20_000
_NEVER_INLINE_BYTES = 1_000_000
# About what a worker costs to start. Less work than this is done sooner without one.
_WORTH_A_WORKER_SECONDS = 0.3
_WORKER_SECONDS = 60


class _Load:
    """Whether pages are arriving faster than one core converts them, as in a crawl."""

    def __init__(self) -> None:
        self.converting = 0
        self.crowded_seconds = 0.0
        self.workers_started = 0
        self.workers_ready = False

    def calls_for_a_worker(self) -> bool:
        if WORKERS < 2 or self.converting < 2 or self.crowded_seconds < _WORTH_A_WORKER_SECONDS:
            return False
        # While they start, one page waits for each, and the rest are still converted here.
        self.workers_started += 1
        return self.workers_ready or self.workers_started <= WORKERS


_load = _Load()
# Apart from anyio's own, so that a slow PDF does not hold up a crawl.
_crowd = anyio.CapacityLimiter(WORKERS)


async def convert(
    body: bytes | str,
    url: str,
    content_type: str,
    options: ReadOptions,
    status: int,
    *,
    rendered: bool = False,
    style_sheets: Mapping[str, content.StyleSheet] | None = None,
) -> content.Page:
    read = partial(content.read, body, url, content_type, whole=options.whole, links=options.links)
    read = partial(read, rendered=rendered, status=status, style_sheets=style_sheets)
    # A PDF, an Office file or a picture may crash or hang its parser.
    if len(body) > _NEVER_INLINE_BYTES or content.is_binary_document(body):
        return await _in_worker(read, url, None)
    if len(body) < _ALWAYS_INLINE_BYTES:
        return read()
    _load.converting += 1
    try:
        # Lets the pages that arrived with this one be counted.
        await asyncio.sleep(0)
        if _load.calls_for_a_worker():
            page = await _in_worker(read, url, _crowd)
            _load.workers_ready = True
            return page
        started = time.thread_time()
        page = read()
        _load.crowded_seconds += (_load.converting > 1) * (time.thread_time() - started)
        return page
    finally:
        _load.converting -= 1


async def _in_worker(read: Callable[[], content.Page], url: str, limiter: anyio.CapacityLimiter | None) -> content.Page:
    try:
        with anyio.fail_after(_WORKER_SECONDS):
            return await anyio.to_process.run_sync(read, cancellable=True, limiter=limiter)
    except TimeoutError:
        raise TooLarge(f"{url} took more than {_WORKER_SECONDS} s to convert, which is the limit.") from None
    except anyio.BrokenWorkerProcess:
        raise FetchFailed(f"{url} is so damaged that it crashed the converter.") from None
