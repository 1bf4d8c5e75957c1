"""Times plain pages over stdio and the command line, as shipped: policy and audit on, no cache.

python -m bench.plain
"""

import asyncio
import re
import statistics
import tempfile
import time
from pathlib import Path

from bench.sites import POSTGRES_DOCS, PYTHON_DOCS, serving
from tests.product import OPEN_LOOPBACK, Product

WHOLE = 10**8


def report(job, seconds):
    ms = sorted(1000 * each for each in seconds)
    print(f"{job:<66} median {statistics.median(ms):8.1f} ms   slowest {ms[-1]:8.1f}   n={len(ms)}", flush=True)


def pages_near(folder, size, count):
    """Those closest to a size, leaving out indexes, which are all links."""
    pages = [path for path in folder.rglob("*.html") if not re.search("index|search|contents", path.name)]
    return sorted(pages, key=lambda path: abs(path.stat().st_size - size))[:count]


async def timed(gate, tool, **arguments):
    started = time.perf_counter()
    result = await gate.call(tool, **arguments)
    seconds = time.perf_counter() - started
    while result.meta.get("state") == "running":
        result = await gate.call("read_result", id=result.meta["run"])
        seconds = time.perf_counter() - started
    assert result.code is None, result.text
    return seconds, result


async def scrapes(gate, origin, folder, size):
    times, pages = [], pages_near(folder, size, 10)
    for path in pages * 11:
        seconds, result = await timed(gate, "scrape_webpage", url=f"{origin}/{path.relative_to(folder)}")
        assert result.meta["step"] == "fetch" and len(result.text) > 200, path
        times.append(seconds)
    kilobytes = statistics.median(path.stat().st_size for path in pages) / 1000
    report(f"scrape over stdio, {folder.parent.name}, {kilobytes:.0f} KB", times[10:])


async def crawls(gate, origin, name, pages, rounds):
    times = []
    for _ in range(rounds):
        seconds, result = await timed(gate, "crawl_webpages", url=f"{origin}/", maxPages=pages, maxTokens=WHOLE)
        times.append(seconds)
    report(f"crawl over stdio, {name}: {len(result.texts) - 1} pages", times)
    return result


def commands(product, *arguments):
    times = []
    for _ in range(7):
        started = time.perf_counter()
        assert product.cli(*arguments).returncode == 0
        times.append(time.perf_counter() - started)
    report(f"command line, {arguments[0]}", times)


async def main(product, python, slow_python, postgres):
    async with product.connect(mode="legacy") as gate:
        for size in (15_000, 100_000, 500_000):
            await scrapes(gate, python, PYTHON_DOCS, size)
        await scrapes(gate, postgres, POSTGRES_DOCS, 100_000)
        await crawls(gate, slow_python, "python3.11-doc at 20 ms latency", 100, 5)
        print((await crawls(gate, python, "all of python3.11-doc", 2000, 1)).notes)
        print((await crawls(gate, postgres, "all of postgresql-doc-15", 2000, 1)).notes)
    starts = []
    for _ in range(5):
        started = time.perf_counter()
        async with product.connect(mode="legacy") as gate:
            await gate.client.list_tools()
            starts.append(time.perf_counter() - started)
    report("from start to the first tools/list", starts)
    commands(product, "--help")
    commands(product, "scrape", f"{python}/library/json.html")


if __name__ == "__main__":
    config = f'{OPEN_LOOPBACK}[[grant]]\nwho = ["local"]\nbudget = {{ pages = 2000 }}\n'
    with (
        tempfile.TemporaryDirectory() as home,
        serving(PYTHON_DOCS) as python,
        serving(PYTHON_DOCS, latency=0.02) as slow_python,
        serving(POSTGRES_DOCS) as postgres,
    ):
        asyncio.run(main(Product(Path(home), config), python, slow_python, postgres))
