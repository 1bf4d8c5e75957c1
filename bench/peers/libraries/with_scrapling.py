"""Scrapling: "http" or "browser"."""

import asyncio
import logging
import os
from contextlib import asynccontextmanager
from functools import partial
from urllib.parse import urlsplit

from scrapling.fetchers import AsyncStealthySession, FetcherSession
from scrapling.spiders.templates.site_to_markdown import ContentSpider


def _browser(pages):
    return AsyncStealthySession(
        max_pages=pages,
        executable_path=os.environ["CHROMIUM"],
        extra_flags=os.environ["CHROMIUM_FLAGS"].split(),
        disable_resources=True,
        google_search=False,
        wait_selector="#done",
    )


class Jobs:
    def __init__(self, get, session):
        self._get, self._session = get, session

    async def read(self, url):
        return [(await self._get(url)).markdown()]

    async def read_many(self, urls, at_once):
        turns = asyncio.Semaphore(at_once)

        async def read(url):
            async with turns:
                return (await self.read(url))[0]

        return await asyncio.gather(*map(read, urls))

    async def crawl(self, url, pages, at_once):
        session = self._session

        class Site(ContentSpider):
            name, start_urls, allowed_domains = "site", (url,), frozenset({urlsplit(url).netloc})
            max_pages, concurrent_requests, logging_level = pages, at_once, logging.ERROR

            def configure_sessions(self, manager):
                manager.add("only", session(at_once))

        texts, stream = [], Site().stream()
        async for item in stream:
            texts.append(item["markdown"])
        return texts


@asynccontextmanager
async def start(setting):
    logging.getLogger("scrapling").setLevel(logging.ERROR)
    if setting == "http":
        plain = partial(FetcherSession, stealthy_headers=False)
        async with plain() as session:
            yield Jobs(session.get, lambda _pages: plain())
    else:
        async with _browser(4) as session:
            yield Jobs(session.fetch, _browser)
