"""Times the other features over stdio, each on a small and a large input.

python -m bench.features
"""

import asyncio
import tempfile
from pathlib import Path

from bench.plain import report, timed
from bench.sites import POSTGRES_DOCS, serving
from tests.agents.providers import Providers, Reply, act
from tests.content.test_pdf import pdf
from tests.product import OPEN_LOOPBACK, Product
from tests.site import Response, Site

CONFIG = f'{OPEN_LOOPBACK}[[grant]]\nwho = ["local"]\nprofiles = "allow"\n'
ROUNDS = 6
MANUAL = {"8 KB": "tutorial-select.html", "440 KB": "bookindex.html"}
PLANS = {
    "type": "array",
    "items": {"type": "object", "properties": {"name": {"type": "string"}, "price": {"type": "number"}}},
}
SCHEMA = {"type": "object", "properties": {"plans": PLANS, "highestPrice": {"type": "number"}}}


def report_pdf(pages):
    lines = [(72, 720 - 14 * line, 11, f"Line {line} of the report on berths, tides and cargo.") for line in range(45)]
    return Response(pdf(*[lines] * pages), "application/pdf")


def pricing(plans):
    cards = "".join(f"<div class=plan><h3>Tier {n}</h3><p>${n + 5} per month</p></div>" for n in range(plans))
    return f"<title>Pricing</title><main><h1>Pricing</h1>{cards}</main>"


async def repeat(gate, job, tool, **arguments):
    report(job, [(await timed(gate, tool, **arguments))[0] for _ in range(ROUNDS)][1:])


async def reading(gate, site, manual):
    for pages in (2, 200):
        site.routes["/report.pdf"] = report_pdf(pages)
        await repeat(gate, f"PDF of {pages} pages", "scrape_webpage", url=f"{site.url}/report.pdf")
    for plans in (3, 300):
        site.routes["/pricing"] = pricing(plans)
        await repeat(
            gate, f"extract {plans} plans", "extract_structured_data", urls=[f"{site.url}/pricing"], schema=SCHEMA
        )
    profile = {"profile": {"id": (await gate.call("create_profile")).json()["id"]}}
    for size, name in MANUAL.items():
        url = f"{manual}/{name}"
        await repeat(gate, f"extract from {size}", "extract_structured_data", urls=[url], schema=SCHEMA)
        await repeat(gate, f"scrape {size}", "scrape_webpage", url=url)
        await repeat(gate, f"scrape {size} with a query", "scrape_webpage", url=url, query="sort rows")
        await repeat(gate, f"scrape {size} with a profile", "scrape_webpage", url=url, sessionOptions=profile)
        await repeat(gate, f"screenshot of {size}", "scrape_webpage", url=url, outputFormat=["screenshot"])


async def browsing(gate, manual):
    for size, name in MANUAL.items():
        opens = []
        for _ in range(ROUNDS):
            await asyncio.sleep(0.5)
            seconds, opened = await timed(gate, "browser_open", url=f"{manual}/{name}")
            opens.append(seconds)
            session = opened.meta["session"]
            if len(opens) == ROUNDS:
                for action in ("snapshot", "read", "screenshot"):
                    await repeat(
                        gate,
                        f"{action} in a session, {size}",
                        "browser_act",
                        session=session,
                        actions=[{"action": action}],
                    )
            await gate.call("browser_close", session=session)
        report(f"browser_open, {size}", opens[1:])


async def agent(gate, providers, manual):
    """Against a stand-in that answers at once, so that what is left is ours."""
    for steps in (2, 20):
        times = []
        for _ in range(4):
            visits = (act({"action": "navigate", "url": f"{manual}/{MANUAL['8 KB']}?{n}"}) for n in range(steps - 1))
            providers.script(*visits, Reply("Done."))
            times.append((await timed(gate, "browser_use_agent", task="Read the pages."))[0])
        report(f"agent of {steps} steps, each a new page", times[1:])


async def main(product, manual):
    site, providers = Site(), Providers()
    product.env |= providers.env | {"BROWSERGATE_KEY_FILE": str(product.home.parent / "key")}
    async with product.connect(mode="legacy") as gate:
        await reading(gate, site, manual)
        await browsing(gate, manual)
        await agent(gate, providers, manual)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, serving(POSTGRES_DOCS) as manual:
        asyncio.run(main(Product(Path(folder, "state"), CONFIG), manual))
