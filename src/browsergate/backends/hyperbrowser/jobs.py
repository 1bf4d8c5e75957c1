"""The service's read-only jobs: scraping one page, and fetching one page of search results."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

from browsergate.backends.backend_choice import BrowserNeeds
from browsergate.backends.hyperbrowser.api import HyperbrowserApi, Request, ServiceFailed, checked_id, may_have_acted
from browsergate.backends.hyperbrowser.session_options import session_options
from browsergate.errors import FetchFailed, GateError
from browsergate.policy.urls import Url
from browsergate.runs.run import Run

if TYPE_CHECKING:
    from hyperbrowser.models import WebSearchResultItem

T = TypeVar("T")
# The SDK leaves `metadata` untyped. The last of these may be no more than the URL that was asked for.
_ADDRESS_KEYS = ("finalUrl", "url", "sourceURL")


@dataclass(frozen=True)
class Scraped:
    # Where it ended; None if the service does not say.
    url: Url | None
    status: int
    html: str
    markdown: str


async def scrape(api: HyperbrowserApi, run: Run, needs: BrowserNeeds, url: Url) -> Scraped:
    """Scrapes a page.

    If the job ended on a site that the call may not reach, it raises `Refused` and returns nothing.
    """
    await api.load()
    from hyperbrowser.models import ScrapeOptions, StartScrapeJobParams

    doing, retries, prices = f"read {url}", run.permit.budget.retries, api.settings.prices
    minutes = max(1, min(api.settings.session_minutes, math.ceil(run.spend.seconds_left / 60)))
    params = StartScrapeJobParams(
        url=url.href,
        session_options=session_options(api.settings, run.permit, needs, run.scope.device, minutes),
        scrape_options=ScrapeOptions(formats=["html", "markdown"], only_main_content=False),
    )
    price = prices.proxied_page if needs.proxy else prices.page
    id = checked_id((await _buy(api, run, price, doing, lambda sdk: sdk.scrape.start(params))).job_id)
    run.record("hosted job", job=id, url=url.href)
    run.trail.cleanup[f"hosted job {id}"] = "left to its time limit: the service cannot stop such a job"
    await api.wait(doing, lambda sdk: sdk.scrape.get_status(id), retries)
    del run.trail.cleanup[f"hosted job {id}"]
    job = await api.call(doing, lambda sdk: sdk.scrape.get(id), retries)
    if job.status != "completed" or job.error or job.data is None:
        raise FetchFailed(f"the hosted service could not read {url}: {api.said(job.error)}.")
    metadata = job.data.metadata or {}
    addresses = [Url.parse(text, url) for key in _ADDRESS_KEYS if isinstance(text := metadata.get(key), str) and text]
    for address in addresses:
        run.scope.check(address.site)
    status = str(metadata.get("statusCode"))
    return Scraped(
        next((address for address in addresses if address != url), url) if addresses else None,
        int(status) if status.isdecimal() and len(status) == 3 else 200,
        job.data.html or "",
        job.data.markdown or "",
    )


async def search(api: HyperbrowserApi, run: Run, query: str, page: int) -> list[WebSearchResultItem]:
    await api.load()
    from hyperbrowser.models import WebSearchParams

    params = WebSearchParams(query=query, page=page)
    reply = await _buy(api, run, api.settings.prices.search, "search", lambda sdk: sdk.web.search(params))
    if reply.status != "completed" or reply.error or reply.data is None:
        raise ServiceFailed(f"the hosted service failed to search: {api.said(reply.error)}. Try again later.")
    return reply.data.results


async def _buy(api: HyperbrowserApi, run: Run, usd: float, doing: str, request: Request[T]) -> T:
    async with run.paying(usd) as charge:
        try:
            return await api.call(doing, request, run.permit.budget.retries, starts=True)
        except GateError as error:
            charge.usd = usd if may_have_acted(error) else 0
            raise
