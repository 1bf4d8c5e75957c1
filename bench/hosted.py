"""How long a hosted job of 50 ms takes through MCP, against the SDK's own wait. The service is the tests' stand-in.

python -m bench.hosted
"""

import asyncio
import os
import statistics
import tempfile
import time
from pathlib import Path

from hyperbrowser import AsyncHyperbrowser

from tests.backends.calls import ARTICLE, grant
from tests.backends.service import KEY, Service
from tests.product import Product

URL = "https://vendor.example/plans"
JOB_SECONDS, CALLS = 0.05, 50


async def timed(call):
    started = time.perf_counter()
    result = await call
    assert getattr(result, "code", None) is None, result
    return (time.perf_counter() - started) * 1000


async def main():
    service = Service()
    service.job_seconds, service.scrapes[URL] = JOB_SECONDS, {"data": {"html": ARTICLE, "metadata": {"url": URL}}}
    with tempfile.TemporaryDirectory() as folder:
        product = Product(Path(folder) / "state", grant(before=f'[hosted]\nurl = "{service.url}"'))
        product.env |= {"HB_API_KEY": KEY, "BROWSERGATE_KEY_FILE": str(Path(folder) / "key"), "NO_PROXY": "127.0.0.1"}
        async with product.connect() as gate:
            first, *rest = [await timed(gate.call("scrape_webpage", url=URL)) for _ in range(CALLS + 1)]
    assert len(service.jobs) == CALLS + 1
    os.environ["NO_PROXY"] = "127.0.0.1"
    async with AsyncHyperbrowser(api_key=KEY, base_url=service.url) as sdk:
        theirs = [await timed(sdk.scrape.start_and_wait({"url": URL})) for _ in range(3)]
    service.close()
    print(f"browsergate, first call      {first:7.0f} ms")
    print(f"browsergate, {CALLS} later calls  {statistics.median(rest):7.0f} ms median, {max(rest):.0f} ms at most")
    print(f"the SDK's start_and_wait     {statistics.median(theirs):7.0f} ms median")


if __name__ == "__main__":
    asyncio.run(main())
