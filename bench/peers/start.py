"""Times a new server: from its start to the first tools/list, and then its first page."""

import asyncio
import statistics
import tempfile
import time
from pathlib import Path

from bench.peers import pages
from tests.product import Product

ROUNDS = 5
# A model's first call comes at least this long after the list of tools.
THINKING_SECONDS = 1


async def first_page(product, url, pause):
    started = time.perf_counter()
    async with product.connect(mode="legacy") as gate:
        await gate.client.list_tools()
        listed = time.perf_counter() - started
        await asyncio.sleep(pause)
        started = time.perf_counter()
        result = await gate.call("scrape_webpage", url=url)
        seconds = time.perf_counter() - started
    assert pages.mark(1) in result.text, result
    return listed, seconds


async def report(sites):
    print("\na new server, on a state folder that has been used before", flush=True)
    urls = {"plain": f"{sites.scripted}/mixed/1.html", "rendered": f"{sites.scripted}/drawn/1.html"}
    listings = []
    with tempfile.TemporaryDirectory() as home:
        product = Product(Path(home))
        await first_page(product, urls["rendered"], 0)
        for kind, url in urls.items():
            for pause, when in ((0, "at once"), (THINKING_SECONDS, f"{THINKING_SECONDS} s later")):
                listed, seconds = zip(*[await first_page(product, url, pause) for _ in range(ROUNDS)], strict=True)
                listings += listed
                print(f"  {f'first {kind} page, {when}':<32}{statistics.median(seconds) * 1000:>10,.1f} ms", flush=True)
    print(f"  {'start to tools/list':<32}{statistics.median(listings) * 1000:>10,.1f} ms")
