"""Crawl4AI: "http" or "browser"."""

import os
import tempfile
from contextlib import asynccontextmanager

from crawl4ai import AsyncWebCrawler, BrowserConfig, CacheMode, CrawlerRunConfig, SemaphoreDispatcher
from crawl4ai.async_crawler_strategy import AsyncHTTPCrawlerStrategy
from crawl4ai.deep_crawling import BFSDeepCrawlStrategy
from playwright.async_api import BrowserType


class Jobs:
    def __init__(self, crawler, waits):
        self._crawler = crawler
        waiting = {"wait_for": "css:#done", "delay_before_return_html": 0} if waits else {}
        self._options = {"cache_mode": CacheMode.BYPASS, "verbose": False, "mean_delay": 0, "max_range": 0, **waiting}

    async def read(self, url):
        return [str((await self._crawler.arun(url, config=CrawlerRunConfig(**self._options))).markdown)]

    async def read_many(self, urls, at_once):
        dispatcher = SemaphoreDispatcher(semaphore_count=at_once, max_session_permit=at_once)
        results = await self._crawler.arun_many(urls, config=CrawlerRunConfig(**self._options), dispatcher=dispatcher)
        return [str(each.markdown) for each in results]

    async def crawl(self, url, pages, at_once):
        strategy = BFSDeepCrawlStrategy(max_depth=10, max_pages=pages)
        config = CrawlerRunConfig(deep_crawl_strategy=strategy, semaphore_count=at_once, **self._options)
        return [str(each.markdown) for each in await self._crawler.arun(url, config=config) if each.success]


def _use_installed_chromium():
    """It has no setting for the program's path."""
    launch = BrowserType.launch

    def installed(self, **options):
        return launch(self, **options | {"executable_path": os.environ["CHROMIUM"], "channel": None})

    BrowserType.launch = installed


@asynccontextmanager
async def start(setting):
    _use_installed_chromium()
    flags = os.environ["CHROMIUM_FLAGS"].split()
    browser = BrowserConfig(verbose=False, light_mode=True, extra_args=[*flags, "--blink-settings=imagesEnabled=false"])
    strategy = AsyncHTTPCrawlerStrategy() if setting == "http" else None
    with tempfile.TemporaryDirectory() as folder:
        async with AsyncWebCrawler(crawler_strategy=strategy, config=browser, base_directory=folder) as crawler:
            yield Jobs(crawler, waits=strategy is None)
