"""The pages that a site's sitemaps list."""

import asyncio
import html
import re
import zlib
from collections.abc import Callable
from contextlib import suppress

from browsergate.egress.http_client import MAX_BODY_BYTES, HttpClient
from browsergate.errors import GateError
from browsergate.policy.urls import Url
from browsergate.runs.run import Run
from browsergate.scraping.fetch import CrawlPolicy, fetch

MAX_FILES = 20
MAX_URLS = 50_000
MAX_SECONDS = 10
# Matched, not parsed: real sitemaps are often ill-formed, and a parser can be made to expand entities.
_LOCATION = re.compile(r"<(?:(?!image:|video:)\w{1,20}:)?loc>\s*+(?:<!\[CDATA\[\s*+)?([^<\s\]]{1,2048})")
_LINE = re.compile(r"^[ \t]*(https?://\S{1,2048})", re.MULTILINE)


async def listed_pages(
    http: HttpClient,
    run: Run,
    site: Url,
    named: list[str],
    crawl_policy: CrawlPolicy,
    promise: Callable[[str, str], float],
) -> list[str]:
    """A sitemap is only a hint, so one that fails or is too slow gives what was read so far."""
    waiting, seen = list(named or ["/sitemap.xml"]), set[str]()
    pages: list[str] = []
    with suppress(TimeoutError):
        async with asyncio.timeout(MAX_SECONDS):
            while waiting and len(seen) < MAX_FILES and len(pages) < MAX_URLS:
                address = waiting.pop(0)
                if address in seen:
                    continue
                seen.add(address)
                with suppress(GateError, zlib.error):
                    response = await fetch(http, run, Url.parse(address, site), crawl_policy, "application/xml,*/*")
                    is_index, found = parse(response.body if response.status == 200 else b"")
                    if is_index:
                        waiting += sorted(found[:1000], key=lambda child: -promise(child, ""))
                    else:
                        pages += found
    return pages[:MAX_URLS]


def parse(body: bytes) -> tuple[bool, list[str]]:
    """Whether it lists other sitemaps, and its addresses."""
    if body.startswith(b"\x1f\x8b"):
        body = zlib.decompressobj(wbits=31).decompress(body, MAX_BODY_BYTES)
    text = body.decode("utf-8-sig", errors="replace")
    pattern = _LOCATION if text.lstrip().startswith("<") else _LINE
    found = [html.unescape(match[1]) for match, _ in zip(pattern.finditer(text), range(MAX_URLS), strict=False)]
    return "sitemapindex" in text[:4096], found
