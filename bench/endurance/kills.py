"""Kills the server with SIGKILL at random moments, under mixed work on one state folder, and counts what was lost.

python -m bench.endurance.kills [KILLS]
"""

import asyncio
import itertools
import json
import random
import re
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import mcp_types as types
import psutil
from mcp import MCPError

from tests.browser.model import Model, eventually
from tests.pages import page, scripted
from tests.product import OPEN_LOOPBACK, Product
from tests.site import Response, Site

CONFIG = f'{OPEN_LOOPBACK}[[grant]]\nwho = ["local"]\nprofiles = "allow"\n'
FORM = "<form method=post action=/order><input name=number aria-label=Number><button>Order</button></form>"
LATEST_KILL_SECONDS = 2


async def visit(request):
    """Sets the cookie that the address names, and shows the one that came."""
    cookie = {"Set-Cookie": f"visit={request.query_string}; Max-Age=99999"} if request.query_string else {}
    return await Response(page(f"Visit {request.cookies.get('visit', 0)}"), headers=cookie)(request)


class Trial:
    """Does the work, and notes each thing that the server has acknowledged."""

    def __init__(self, product, site):
        self.product, self.site, self.random = product, site, random.Random(0)
        self.numbers = itertools.count(1)
        self.runs, self.profiles, self.approved, self.visit = set(), [], set(), 0
        self.failures, self.questions = [], 0

    async def round(self):
        working = asyncio.create_task(self._work())
        # Half of the kills fall in the start, and half once the browser is up and writing.
        asked = self.questions
        if self.random.random() < 0.5:
            await eventually(lambda: self.questions > asked, 60)
        await asyncio.sleep(self.random.uniform(0.05, LATEST_KILL_SECONDS))
        for server in psutil.Process().children():
            server.kill()
        with suppress(BaseExceptionGroup, MCPError):
            await working

    async def _work(self):
        async with self.product.connect(mode="legacy", elicitation_callback=self._person) as gate:
            self.gate = gate
            async with asyncio.TaskGroup() as loops:
                for loop in (self._read, self._render, self._keep_profiles, self._write):
                    loops.create_task(loop())

    async def call(self, tool, /, **arguments):
        result = await self.gate.call(tool, **arguments)
        if result.code not in (None, "approval_denied"):
            self.failures.append(result.text)
        self.runs.add(result.meta["run"])
        return result

    async def _person(self, _context, question):
        self.questions += 1
        if approve := self.random.random() < 0.7:
            self.approved.add(re.search(r"order-\d+", question.message)[0])
        return types.ElicitResult(action="accept", content={"approve": approve})

    async def _read(self):
        while True:
            await self.call("scrape_webpage", url=self.site.url)
            await asyncio.sleep(0.02)

    async def _render(self):
        while True:
            await self.call("scrape_webpage", url=f"{self.site.url}/drawn")
            await asyncio.sleep(0.5)

    async def _keep_profiles(self):
        while True:
            self.profiles.append((await self.call("create_profile")).json()["id"])
            number, profile = next(self.numbers), {"id": self.profiles[0], "persistChanges": True}
            await self.call(
                "scrape_webpage", url=f"{self.site.url}/visit?{number}", sessionOptions={"profile": profile}
            )
            self.visit = number
            await asyncio.sleep(0.3)

    async def _write(self):
        model = Model(self)
        await model.open(f"{self.site.url}/order")
        while True:
            await model.do("fill", "Number", text=f"order-{next(self.numbers)}")
            await model.do("click", "Order")

    async def losses(self, scratch):
        async with self.product.connect() as gate:
            options = {"profile": {"id": self.profiles[0]}}
            shown = await gate.call("scrape_webpage", url=f"{self.site.url}/visit", sessionOptions=options)
            await gate.call("scrape_webpage", url=f"{self.site.url}/drawn")
        await asyncio.sleep(3)
        orders = Counter(seen.body.decode().partition("=")[2] for seen in self.site.log if seen.method == "POST")
        listed = {each["id"] for each in json.loads(self.product.cli("profiles", "list", "--json").stdout)}
        print(f"Acknowledged: {len(self.runs)} calls, {len(self.profiles)} profiles. Writes sent: {orders.total()}.")
        print(*set(self.failures), sep="\n")
        return {
            "calls that failed": len(self.failures),
            "acknowledged calls with no outcome entry": len(
                self.runs - {e["run"] for e in self.product.audit("outcome")}
            ),
            "faults that audit verify finds": self.product.cli("audit", "verify").returncode,
            "profiles lost": len(set(self.profiles) - listed),
            "saved cookies lost": int(int(re.search(r"Visit (\d+)", shown.text)[1]) < self.visit),
            "writes sent twice": sum(count > 1 for count in orders.values()),
            "writes sent without approval": len(orders.keys() - self.approved),
            "browser processes left": sum(
                str(scratch) in str(p.info["cmdline"]) for p in psutil.process_iter(["cmdline"])
            ),
            "temporary files left": len(list(scratch.iterdir())),
        }


async def main(kills):
    site = Site({"/": page("Home"), "/drawn": scripted(page("Drawn")), "/visit": visit, "/order": FORM})
    with tempfile.TemporaryDirectory() as folder:
        product, scratch = Product(Path(folder, "state"), CONFIG), Path(folder, "tmp")
        scratch.mkdir()
        product.env |= {"TMPDIR": str(scratch), "BROWSERGATE_KEY_FILE": f"{folder}/key", "BROWSERGATE_DESKTOP": "0"}
        trial, started = Trial(product, site), time.monotonic()
        for _ in range(kills):
            await trial.round()
        print(f"{kills} kills in {time.monotonic() - started:.0f} s.")
        losses = await trial.losses(scratch)
    site.close()
    for what, count in losses.items():
        print(f"{count:>5} {what}")
    return any(losses.values())


if __name__ == "__main__":
    sys.exit(asyncio.run(main(int(sys.argv[1]) if sys.argv[1:] else 100)))
