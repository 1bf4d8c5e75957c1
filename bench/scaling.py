"""What the gateway costs, and how time and memory grow with the job.

python -m bench.scaling
"""

import asyncio
import statistics
import tempfile
import time
from pathlib import Path

import psutil

from bench.console import fill
from bench.peers.pages import document, prose
from bench.plain import report, timed
from bench.sites import serving
from browsergate.config.loading import PolicyFiles
from browsergate.gateway.gateway import open_gateway
from browsergate.policy.grants import LOCAL
from browsergate.policy.urls import Url
from browsergate.scope.scope import Scope
from tests.product import OPEN_LOOPBACK, Product

CONFIG = f'{OPEN_LOOPBACK}[[grant]]\nwho = ["local"]\nbudget = {{ pages = 20000, seconds = 900 }}\n'
PAGES = 10_000


def write_site(folder):
    for number in range(PAGES):
        links = "".join(f"<a href=/{(5 * number + step) % PAGES}.html>Next</a> " for step in range(1, 6))
        (folder / f"{number}.html").write_text(document(f"<main><h1>{number}</h1>{prose(number, 12)}{links}</main>"))
    for name, sections in (("500k", 340), ("5m", 3400)):
        rows = "<tr><td>Berth<td>12 m<td><a href=/1.html>Book</a>" * 5
        body = "".join(
            f"<div class='part'><h2>{n}</h2>{prose(n, 3)}<table>{rows}</table></div>" for n in range(sections)
        )
        (folder / f"{name}.html").write_text(document(f"<main>{body}</main>"))
    (folder / "tiny.txt").write_text("Open from nine to five.")
    return folder


async def overhead(product, origin, label):
    """A whole call on a tiny text, less the guarded fetch within it."""
    async with open_gateway(PolicyFiles(product.config), product.home) as gateway:
        address, calls, fetches = f"{origin}/tiny.txt", [], []
        scope = Scope(gateway.files.current().admit(LOCAL, "scrape_webpage"))
        for _ in range(1000):
            started = time.perf_counter()
            reply = await gateway.call(LOCAL, "scrape_webpage", {"url": address})
            between = time.perf_counter()
            await gateway.services.ladder.http.get(scope, Url.parse(address))
            calls.append(between - started)
            fetches.append(time.perf_counter() - between)
            assert reply.error is None, reply.error
    print(f"gateway and audit, {label}: {1000 * (statistics.median(calls) - statistics.median(fetches)):.2f} ms a call")
    return reply.meta["run"]


def server():
    return next(each for each in psutil.Process().children() if "browsergate" in each.cmdline())


async def crawls(product, origin):
    for pages in (1000, PAGES):
        async with product.connect(mode="legacy") as gate:
            await timed(gate, "scrape_webpage", url=f"{origin}/0.html")
            before = most = server().memory_info().rss
            crawl = asyncio.create_task(timed(gate, "crawl_webpages", url=f"{origin}/0.html", maxPages=pages))
            while not (await asyncio.wait([crawl], timeout=0.2))[0]:
                most = max(most, server().memory_info().rss)
            seconds, result = crawl.result()
            memory = f"{before / 2**20:.0f} MB resident before, {most / 2**20:.0f} MB at most"
            print(f"crawl of {result.meta['pages']:,} pages: {seconds:.1f} s; {memory}")


async def large_pages(product, origin):
    async with product.connect(mode="legacy") as gate:

        async def read(name):
            return (await timed(gate, "scrape_webpage", url=f"{origin}/{name}"))[0]

        for name in ("500k.html", "5m.html"):
            report(f"scrape {name}", [await read(name) for _ in range(8)][1:])
        large, others = asyncio.create_task(read("5m.html")), []
        while not large.done():
            others.append(await read("1.html"))
        report("another caller's small page meanwhile", others)


async def main(product, origin):
    await crawls(product, origin)
    await large_pages(product, origin)
    run = await overhead(product, origin, "a small store")
    await fill(product.home, run, 1_000_000, 30)
    await overhead(product, origin, "a million entries")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as site, tempfile.TemporaryDirectory() as home:  # noqa: SIM117
        with serving(write_site(Path(site))) as origin:
            asyncio.run(main(Product(Path(home), CONFIG), origin))
