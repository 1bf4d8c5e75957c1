"""Converts responses to pages, in worker processes where that helps. The parser holds the GIL, so threads would not."""

import asyncio
import os
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial

import anyio
import anyio.to_process

from browsergate import content
from browsergate.errors import FetchFailed, TooLarge
from browsergate.scraping.page_read import ReadOptions
from browsergate.tuning import tune_memory

_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
# One event loop cannot keep more than this many busy.
WORKERS = min(16, _CORES)
# Sending a smaller page to a worker costs about as much as converting it.
_ALWAYS_INLINE_BYTES = 5_000
_NEVER_INLINE_BYTES = 1_000_000
_WORKER_START_SECONDS = 0.3
_WORKER_SECONDS = 60
_IDLE_SECONDS = 120

Read = Callable[[], content.Page]


class ConversionPool:
    """Converts in this process until pages arrive faster than one core converts them, as they do in a crawl."""

    def __init__(self) -> None:
        # Apart from anyio's own limit, so that a slow PDF does not hold up a crawl.
        self._limiter = anyio.CapacityLimiter(WORKERS)
        self._converting = 0
        # Time spent converting here while other pages waited. Workers are started once it exceeds what they cost.
        self._backlog_seconds = 0.0
        self._last_worker_result = -float(_IDLE_SECONDS)

    async def convert(self, read: Read, url: str) -> content.Page:
        self._converting += 1
        try:
            # Lets the pages that arrived with this one be counted.
            await asyncio.sleep(0)
            if self._wants_worker():
                page = await _in_worker(read, url, self._limiter)
                self._last_worker_result, self._backlog_seconds = time.monotonic(), 0
                return page
            started = time.thread_time()
            page = read()
            self._backlog_seconds += (self._converting > 1) * (time.thread_time() - started)
            return page
        finally:
            self._converting -= 1

    def _wants_worker(self) -> bool:
        if WORKERS < 2 or self._converting < 2:
            return False
        if time.monotonic() - self._last_worker_result < _IDLE_SECONDS:
            return True
        # While the workers start, one page waits for each, and the rest are still converted here.
        return self._backlog_seconds > _WORKER_START_SECONDS and self._limiter.available_tokens > 0


_pool = ConversionPool()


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
    read = partial(read, rendered=rendered, status=status, style_sheets=style_sheets, keep_tree=options.keep_tree)
    # A PDF, an Office file or a picture may crash or hang its parser.
    if len(body) > _NEVER_INLINE_BYTES or content.is_binary_document(body):
        page = await _in_worker(read, url, None)
    else:
        page = read() if len(body) < _ALWAYS_INLINE_BYTES else await _pool.convert(read, url)
    return replace(page, style_sheets=style_sheets) if style_sheets and not page.style_sheets else page


async def _in_worker(read: Read, url: str, limiter: anyio.CapacityLimiter | None) -> content.Page:
    # The first worker may have been ending, as an idle one does, just when it was given the page.
    for _ in range(2):
        with suppress(anyio.BrokenWorkerProcess):
            try:
                with anyio.fail_after(_WORKER_SECONDS):
                    return await anyio.to_process.run_sync(_work, read, cancellable=True, limiter=limiter)
            except TimeoutError:
                raise TooLarge(f"{url} took more than {_WORKER_SECONDS} s to convert, which is the limit.") from None
    raise FetchFailed(f"{url} is so damaged that it crashed the converter.")


_in_use = threading.Event()


def _work(read: Read) -> content.Page:
    """Runs in a worker. The style sheets are not sent back, since the server has them."""
    _prepare_worker()
    _in_use.set()
    return replace(read(), style_sheets={})


@cache
def _prepare_worker() -> None:
    tune_memory()
    threading.Thread(target=_exit_when_idle, daemon=True).start()


def _exit_when_idle() -> None:
    """anyio keeps its workers until the server ends, and each holds tens of megabytes."""
    while _in_use.wait(_IDLE_SECONDS):
        _in_use.clear()
    os._exit(0)
