"""The crawl_webpages tool."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from browsergate.errors import BudgetExceeded
from browsergate.tools.formats import UNTRUSTED, Formatted
from browsergate.tools.options import visit
from browsergate.tools.tool import Tool

if TYPE_CHECKING:
    from browsergate.runs.run import Run
    from browsergate.tools.services import Services


class CrawlSite(Formatted):
    follow_links: bool = True
    max_pages: int = Field(10, ge=1)
    max_depth: int | None = Field(None, ge=0)
    ignore_sitemap: bool = False
    query: str | None = Field(None, description="Read first the pages that bear on this")

    def is_long_read(self) -> bool:
        return self.max_pages > 20


async def crawl(arguments: CrawlSite, run: Run, services: Services) -> None:
    from browsergate.scraping.crawl import Crawl
    from browsergate.scraping.crawl_stats import CrawlStats
    from browsergate.scraping.link_filter import CrawlLimits
    from browsergate.scraping.link_priority import LinkScorer, QueryScorer
    from browsergate.scraping.page_read import PageRead
    from browsergate.tools.page_output import page_output

    url, stats = arguments.first_url(), CrawlStats()
    limits = CrawlLimits(arguments.max_pages, arguments.max_depth, arguments.follow_links, not arguments.ignore_sitemap)
    scorer = QueryScorer(arguments.query) if arguments.query else LinkScorer()

    async def deliver(reading: PageRead) -> None:
        await output.add(reading, reading.page.markdown)
        run.report(stats.pages, limits.pages, reading.page.url)

    run.output.keep_for_search()
    async with page_output(arguments, run, services.files_url, many=True) as output:
        async with visit(arguments, [url], run, services):
            try:
                async with run.spend.stage("crawl"):
                    await Crawl(services.ladder, run, url, limits, arguments.read_options(), scorer, stats).run(deliver)
            except BudgetExceeded as error:
                stats.stopped = error
        stats.report(run)
    run.note(UNTRUSTED)


CRAWL = Tool(
    "crawl_webpages",
    "Read several pages of one site, by its links and sitemap. Obeys robots.txt.",
    CrawlSite,
    crawl,
    read_only=True,
)
