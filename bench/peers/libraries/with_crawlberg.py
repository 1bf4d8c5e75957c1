"""Crawlberg: the setting says when it uses a browser: "never", "auto" or "always"."""

import os
from contextlib import asynccontextmanager
from dataclasses import replace

import crawlberg


class Jobs:
    def __init__(self, mode):
        browser = crawlberg.BrowserConfig(mode="never")
        if mode != "never":
            # In a crawl, the plain pages have the same mark to wait for.
            waiting = {"wait": "selector", "wait_selector": "#done", "timeout": 5000}
            flags = {"chrome_path": os.environ["CHROMIUM"], "chrome_args": os.environ["CHROMIUM_FLAGS"].split()}
            blocked = ["*.jpg", "*.woff2"]
            browser = crawlberg.BrowserConfig(mode, block_url_patterns=blocked, **waiting, **flags)
        self._config = crawlberg.CrawlConfig(
            rate_limit_ms=0,
            download_documents=False,
            browser=browser,
            content=crawlberg.ContentConfig(include_document_structure=False, extract_metadata=False),
            ssrf=crawlberg.SsrfPolicy(deny_private=False),
            ssrf_deny_private_explicit=False,
        )
        self._engines = {}

    def _engine(self, **limits):
        key = tuple(limits.items())
        if key not in self._engines:
            self._engines[key] = crawlberg.create_engine(replace(self._config, **limits))
        return self._engines[key]

    async def read(self, url):
        return [(await crawlberg.scrape(self._engine(), url)).markdown.content]

    async def read_many(self, urls, at_once):
        batch = await crawlberg.batch_scrape(self._engine(max_concurrent=at_once), urls)
        return [each.result.markdown.content for each in batch.results if each.result]

    async def crawl(self, url, pages, at_once):
        result = await crawlberg.crawl(self._engine(max_pages=pages, max_concurrent=at_once, max_depth=10), url)
        return [page.markdown.content for page in result.pages if page.markdown]


@asynccontextmanager
async def start(setting):
    yield Jobs(setting)
