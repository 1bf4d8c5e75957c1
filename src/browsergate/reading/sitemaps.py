"""The pages that a site's sitemaps list."""

import asyncio
import html
import re
import zlib
from collections.abc import Callable
from contextlib import suppress

from browsergate.egress.client import MAX_BODY_BYTES, Client
from browsergate.errors import GateError
from browsergate.policy.urls import Url
from browsergate.reading.fetching import Manners, fetch
from browsergate.runs.run import Run

MOST_FILES = 20
MOST_URLS = 50_000
MOST_SECONDS = 10
# Matched, not parsed: real sitemaps are often ill-formed, and a parser can be made to expand entities.
_LOCATION = re.compile(r"<(?:(?!image:|video:)\w{1,20}:)?loc>\s*+(?:<!\[CDATA\[\s*+)?([^<\s\]]{1,2048})")
_LINE = re.compile(r"^[ \t]*(https?://\S{1,2048})", re.MULTILINE)


async def listed_pages(
    http: Client, run: Run, site: Url, named: list[str], manners: Manners, promise: Callable[[str, str], float]
) -> list[str]:
    """A sitemap is only a hint, so one that fails or is too slow gives what was read so far."""
    waiting, seen = list(named or ["/sitemap.xml"]), set[str]()
    pages: list[str] = []
    with suppress(TimeoutError):
        async with asyncio.timeout(MOST_SECONDS):
            while waiting and len(seen) < MOST_FILES and len(pages) < MOST_URLS:
                address = waiting.pop(0)
                if address in seen:
                    continue
                seen.add(address)
                with suppress(GateError, zlib.error):
                    response = await fetch(http, run, Url.parse(address, site), manners, "application/xml,*/*")
                    is_index, found = parse(response.body if response.status == 200 else b"")
                    if is_index:
                        waiting += sorted(found[:1000], key=lambda child: -promise(child, ""))
                    else:
                        pages += found
    return pages[:MOST_URLS]


def parse(body: bytes) -> tuple[bool, list[str]]:
    """Whether it lists other sitemaps, and its addresses."""
    if body.startswith(b"\x1f\x8b"):
        body = zlib.decompressobj(wbits=31).decompress(body, MAX_BODY_BYTES)
    text = body.decode("utf-8-sig", errors="replace")
    pattern = _LOCATION if text.lstrip().startswith("<") else _LINE
    found = [html.unescape(match[1]) for match, _ in zip(pattern.finditer(text), range(MOST_URLS), strict=False)]
    return "sitemapindex" in text[:4096], found
