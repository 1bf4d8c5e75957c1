"""Finds the pages that a site's sitemaps list."""

import asyncio
import html
import re
import zlib
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import islice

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
_FEED_LINK = re.compile(r"""<link(?:>\s*+(?:<!\[CDATA\[\s*+)?|\s[^<>]{0,200}?href=["'])([^<\s\]"']{1,2048})""")
_PATH = re.compile(r"/(?!/)")
_LINE = re.compile(r"^[ \t]*(https?://\S{1,2048})", re.MULTILINE)


@dataclass
class SitemapListing:
    pages: list[str] = field(default_factory=list)
    # Why the list may be short, each in a few words.
    faults: list[str] = field(default_factory=list)


async def read_sitemaps(
    http: HttpClient, run: Run, site: Url, named: list[str], crawl_policy: CrawlPolicy, score: Callable[[str], float]
) -> SitemapListing:
    """Reads the sitemaps that robots.txt has `named`, or else /sitemap.xml. Of an index, the best `score` goes first.

    A sitemap is only a hint, so a fault ends nothing.
    """
    listing = SitemapListing()
    waiting = deque(dict.fromkeys(named or ["/sitemap.xml"]))
    known, files = set(waiting), 0
    try:
        async with asyncio.timeout(MAX_SECONDS):
            while waiting and files < MAX_FILES and len(listing.pages) <= MAX_URLS:
                address, files = waiting.popleft(), files + 1
                is_index, found = await _read(http, run, site, address, crawl_policy, listing)
                if is_index:
                    children = [child for child in dict.fromkeys(found) if child not in known]
                    known.update(children)
                    waiting += sorted(children[:1000], key=score, reverse=True) + children[1000:]
                else:
                    listing.pages += found
    except TimeoutError:
        listing.faults.append(f"they took more than {MAX_SECONDS} s")
    if len(listing.pages) > MAX_URLS:
        listing.faults.append(f"only their first {MAX_URLS:,} addresses were taken")
        del listing.pages[MAX_URLS:]
    if waiting:
        listing.faults.append(f"{len(waiting):,} more of their files were not read")
    return listing


async def _read(
    http: HttpClient, run: Run, site: Url, address: str, crawl_policy: CrawlPolicy, listing: SitemapListing
) -> tuple[bool, list[str]]:
    try:
        response = await fetch(http, run, Url.parse(address, site), crawl_policy, "application/xml,*/*")
        if response.status == 200:
            is_index, found = parse(response.body)
            return is_index, [f"{response.url.origin}{each}" if _PATH.match(each) else each for each in found]
        # Most sites that name no sitemap have none.
        if address != "/sitemap.xml" or response.status not in (404, 410):
            listing.faults.append(f"{address[:200]} answered HTTP {response.status}")
    except GateError as error:
        listing.faults.append(f"{address[:200]} could not be read ({error.code})")
    except zlib.error:
        listing.faults.append(f"{address[:200]} is damaged")
    return False, []


def parse(body: bytes) -> tuple[bool, list[str]]:
    """Returns whether it lists other sitemaps, and its addresses: one more than the limit, if it has that many."""
    if body.startswith(b"\x1f\x8b"):
        body = zlib.decompressobj(wbits=31).decompress(body, MAX_BODY_BYTES)
    text = body.decode("utf-16" if body.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig", errors="replace")
    pattern = _LOCATION if text.lstrip().startswith("<") else _LINE
    if pattern is _LOCATION and re.search(r"<(?:rss|feed)[\s>]", text[:4096]):
        pattern = _FEED_LINK
    found = [html.unescape(match[1]) for match in islice(pattern.finditer(text), MAX_URLS + 1)]
    return "sitemapindex" in text[:4096], found
