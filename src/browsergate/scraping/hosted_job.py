"""A page that the hosted service loads by itself, in place of the first two rungs."""

from browsergate.backends.routing import Backends
from browsergate.content import Page, style_sheet_urls
from browsergate.policy.urls import Url
from browsergate.runs.run import Run
from browsergate.scraping.block_detection import obstacle
from browsergate.scraping.conversion_pool import convert
from browsergate.scraping.fetch import CrawlPolicy, turn
from browsergate.scraping.page_read import PageRead, ReadOptions

_UNSTYLED = "Text that a person would not see may be included, since a hosted job gives no style sheets."


async def read_by_job(
    backends: Backends, run: Run, url: Url, read_options: ReadOptions, crawl_policy: CrawlPolicy | None
) -> PageRead | None:
    """None where a job will not do, and the page is to be read the usual way."""
    # A job's screenshot is a link, which would have to be fetched from here.
    if read_options.screenshot or not read_options.may_render or not backends.reads_by_job(run):
        return None
    run.climb("render")
    async with turn(run, crawl_policy):
        scraped = await backends.scrape(run, url)
    if scraped is None:
        return None
    final, status = scraped.url or url, scraped.status
    if final != url and crawl_policy and crawl_policy.before_redirect:
        await crawl_policy.before_redirect(final)
    page = await convert(scraped.html, final.href, "text/html", read_options, status)
    if not page.markdown.strip() and not page.wall and scraped.markdown:
        # A document, such as a PDF, of which the browser had only a viewer.
        page = Page(final.href, page.title, scraped.markdown)
    # The service can only accept a cookie notice. In a session it can be declined.
    if page.wall and page.wall.kind == "consent":
        return None
    if failure := obstacle(page, status):
        raise failure
    notes = (_UNSTYLED,) if page.html and style_sheet_urls(page.html, page.url) else ()
    return PageRead(page, "render", "a job of the hosted service", notes=notes)
