"""Mixed calls on one server for a long time, with its memory, descriptors and processes sampled as it goes.

python -m bench.endurance.soak [MINUTES]
"""

import asyncio
import itertools
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil

from bench.plain import pages_near
from bench.sites import PYTHON_DOCS, serving
from tests.browser.model import Model, supervised
from tests.pages import page, scripted
from tests.product import Product
from tests.site import Response, Site, redirect

SAMPLES = 10
PAUSE_SECONDS = 0.25
SCHEMA = {"type": "object", "properties": {"price": {"type": "number"}}}
ROUTES = {
    "/drawn": scripted(page("Drawn")),
    "/order": "<form method=post><button>Order</button></form>",
    "/price": page("Tea", body="<p>Price: $12</p>"),
    "/loop": redirect("/loop"),
    "/slow": Response(delay=100),
}


def works(model, docs, site):
    """Each gives its error code, with the code that it should give."""
    call, paths = model.gate.call, itertools.cycle(pages_near(PYTHON_DOCS, 100_000, 200))

    async def scrapes():
        results = [await call("scrape_webpage", url=f"{docs}/{next(paths).relative_to(PYTHON_DOCS)}") for _ in range(5)]
        return next((each for each in results if each.code), results[0])

    async def session():
        own = Model(model.gate)
        await own.open(f"{site.url}/order")
        result = await own.do("click", "Order")
        await own.close()
        return result

    async def abandoned():
        with suppress(TimeoutError):
            await asyncio.wait_for(call("scrape_webpage", url=f"{site.url}/slow"), 0.05)
        return await call("scrape_webpage", url=f"{site.url}/loop")

    return {
        "scrapes": (scrapes, None),
        "crawl": (lambda: call("crawl_webpages", url=f"{docs}/tutorial/", maxPages=8), None),
        "render": (lambda: call("scrape_webpage", url=f"{site.url}/drawn"), None),
        "screenshot": (lambda: call("scrape_webpage", url=f"{site.url}/price", outputFormat=["screenshot"]), None),
        "extract": (lambda: call("extract_structured_data", urls=[f"{site.url}/price"], schema=SCHEMA), None),
        "session": (session, None),
        "abandoned": (abandoned, "fetch_failed"),
        "refused": (lambda: call("scrape_webpage", url="ftp://127.0.0.1/"), "policy_denied"),
    }


def sample(server, minute, done):
    children, megabytes = server.children(recursive=True), 0
    for child in children:
        with suppress(psutil.Error):
            megabytes += child.memory_full_info().pss / 2**20
    own = f"{server.memory_info().rss / 2**20:>9.0f}{server.num_fds():>13}{server.num_threads():>9}"
    print(f"{minute:>6.0f}{done:>7}{own}{len(children):>10}{megabytes:>10.0f}", flush=True)


async def main(docs, minutes):
    site, wrong, done = Site(ROUTES), Counter(), 0
    with tempfile.TemporaryDirectory() as home:
        async with supervised(Product(Path(home))) as model:
            server = next(each for each in psutil.Process().children() if "browsergate" in each.cmdline())
            started, cycle = time.monotonic(), works(model, docs, site)
            print("minute   jobs  server MB  descriptors  threads  children  their MB")
            for step in range(1, SAMPLES + 1):
                while time.monotonic() - started < 60 * minutes * step / SAMPLES:
                    for name, (work, code) in cycle.items():
                        if (result := await work()).code != code:
                            wrong[f"{name}: {result.text[:200]}"] += 1
                        done += 1
                        await asyncio.sleep(PAUSE_SECONDS)
                    site.log.clear()
                sample(server, (time.monotonic() - started) / 60, done)
    site.close()
    print(f"{wrong.total()} wrong outcomes", *wrong, sep="\n")
    return bool(wrong)


if __name__ == "__main__":
    with serving(PYTHON_DOCS) as docs:
        failed = asyncio.run(main(docs, float(sys.argv[1]) if sys.argv[1:] else 30))
    sys.exit(failed)
