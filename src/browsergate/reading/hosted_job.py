"""A page that the hosted service loads by itself, in place of the first two rungs."""

from contextlib import nullcontext

from browsergate.content import Page
from browsergate.hosted.backends import Backends
from browsergate.policy.urls import Url
from browsergate.reading.converting import convert
from browsergate.reading.fetching import Manners
from browsergate.reading.obstacles import obstacle
from browsergate.reading.reading import Reading, Wish
from browsergate.runs.run import Run


async def read_by_job(backends: Backends, run: Run, url: Url, wish: Wish, manners: Manners | None) -> Reading | None:
    """None where a job will not do, and the page is to be read the usual way."""
    # A job's screenshot is a link, which would have to be fetched from here.
    if wish.screenshot or not wish.may_render or not backends.reads_by_job(run):
        return None
    run.climb("render")
    async with manners.pace.turn(manners.delay) if manners else nullcontext():
        scraped = await backends.scrape(run, url)
    if scraped is None:
        return None
    final, status = scraped.url or url, scraped.status
    if final != url and manners and manners.before_redirect:
        await manners.before_redirect(final)
    page = await convert(scraped.html, final.href, "text/html", whole=wish.whole, links=wish.links, status=status)
    if not page.markdown.strip() and not page.wall and scraped.markdown:
        # A document, such as a PDF, of which the browser had only a viewer.
        page = Page(final.href, page.title, scraped.markdown)
    # The service can only accept a cookie notice. In a session it can be declined.
    if page.wall and page.wall.kind == "consent":
        return None
    if failure := obstacle(page, status):
        raise failure
    return Reading(page, "render", "a job of the hosted service")
