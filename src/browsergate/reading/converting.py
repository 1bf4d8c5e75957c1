"""Turning a response into a page without holding up other callers."""

from functools import partial

import anyio
import anyio.to_process

from browsergate import content
from browsergate.errors import FetchFailed, TooLarge

# The parser holds the GIL, so a larger page goes to a worker process. So does any PDF: it may crash or hang its parser.
_INLINE_BYTES = 1_000_000
_WORKER_SECONDS = 60


async def convert(
    body: bytes | str,
    url: str,
    content_type: str,
    *,
    whole: bool,
    links: bool,
    rendered: bool = False,
    status: int = 200,
) -> content.Page:
    read = partial(content.read, body, url, content_type, whole=whole, links=links, rendered=rendered, status=status)
    if len(body) <= _INLINE_BYTES and not (isinstance(body, bytes) and b"%PDF-" in body[:1024]):
        return read()
    try:
        with anyio.fail_after(_WORKER_SECONDS):
            return await anyio.to_process.run_sync(read, cancellable=True)
    except TimeoutError:
        raise TooLarge(f"{url} took more than {_WORKER_SECONDS} s to convert, which is the limit.") from None
    except anyio.BrokenWorkerProcess:
        raise FetchFailed(f"{url} is so damaged that it crashed the converter.") from None
