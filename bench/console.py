"""Times every page of the console on a store with a million audit entries, through `serve --http`.

python -m bench.console [--entries N] [--days N] [--keep FOLDER]

A few real calls are made first. Their audit entries and rows are then copied, with other ids, callers, sites and
times, into signed chains that verify. Last, it times what the pictures for replay cost a click.
"""

import argparse
import asyncio
import json
import os
import random
import re
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

from sqlalchemy import select

from bench import click
from bench.plain import report, timed
from browsergate.config.service import StoreSettings
from browsergate.runs.repositories import open_repositories
from browsergate.store import tables
from browsergate.store.audit import Head, canonical, digest
from browsergate.store.usage import DAY, sum_past_hours
from tests.browser.model import Model
from tests.console.office import CONFIG, SHOP, VENDOR, Office
from tests.product import Product
from tests.server.http.service import Service, until
from tests.site import Site

CHAINS, ROUNDS = 20, 11
# Before a click. The picture of the last one is begun after 0.1 s.
PAUSES = {0.08: "no picture taken", 0.11: "while the picture is being taken", 0.5: "after the picture"}
SCHEMA = {"type": "object", "properties": {"highestPrice": {"type": "number"}}}


async def real_calls(office, shop, vendor):
    """Leaves a session open, with a write held."""
    alice = await office.caller("alice")
    read = {"url": shop.url, "outputFormat": ["markdown"]}
    profile = (await alice.gate.call("create_profile", name=f"shop {time.time():.0f}")).json()["id"]
    await alice.gate.call("scrape_webpage", **read, sessionOptions={"profile": {"id": profile}})
    plain = await alice.gate.call("scrape_webpage", **read)
    extracted = await alice.gate.call("extract_structured_data", urls=[f"{vendor.url}/pricing.html"], schema=SCHEMA)
    await alice.open(f"{shop.url}/checkout")
    held = await alice.do("click", "Place order")
    return {"plain": plain.meta["run"], "extracted": extracted.meta["run"], "profile": profile, **held.meta} | {
        "session": alice.sessions[-1]
    }


async def fill(home, model, entries, days):
    """`model` is the run to copy."""
    chance, now = random.Random(1), time.time()
    async with open_repositories(home, StoreSettings()) as repositories:
        with repositories.store.reading() as connection:
            row = dict(connection.execute(select(tables.runs).filter_by(id=model)).mappings().one())
            pattern = list(map(json.loads, connection.scalars(select(tables.audit.c.entry).filter_by(run=model))))
        calls = entries // len(pattern)
        for chain in range(CHAINS):
            head, runs, audit = Head(f"bench{chain:02}"), [], []
            for number in range(chain * calls // CHAINS, (chain + 1) * calls // CHAINS):
                started, caller = now - days * DAY * (1 - number / calls), chance.randrange(200)
                who = {"owner": f"agent-{caller}", "tenant": "acme" if caller % 10 else "globex"}
                varied = {
                    "id": f"r_{int(started):x}{number:010x}",
                    "host": f"www.vendor-{chance.randrange(5000)}.example",
                    "outcome": chance.choices(["ok", "fetch_failed"], [97, 3])[0],
                    "step": chance.choices(["fetch", "render", "browser", "agent"], [70, 20, 8, 2])[0],
                }
                usd = chance.random() / 10 if varied["step"] == "agent" else 0
                runs.append(row | who | varied | {"usd": usd, "started": started, "ended": started + 0.2})
                for entry in pattern:
                    place = {"chain": head.chain, "seq": head.seq + 1, "run": varied["id"]}
                    at = datetime.fromtimestamp(started, UTC).isoformat(timespec="milliseconds")
                    text = canonical(entry | place | {"at": at, "previous": head.hash, "principal": who["owner"]})
                    head = Head(head.chain, head.seq + 1, digest(text))
                    audit.append(place | {"entry": text, "hash": head.hash})
            signer = repositories.audit.signer
            signed = {"key": signer.public_key, "signature": signer.sign(head.statement)}
            with repositories.store.writing() as connection:
                connection.execute(tables.runs.insert(), runs)
                sites = [{"started": run["started"], "run": run["id"], "site": run["host"]} for run in runs]
                connection.execute(tables.run_sites.insert(), sites)
                connection.execute(tables.audit.insert(), audit)
                connection.execute(
                    tables.heads.insert().values(chain=head.chain, seq=head.seq, hash=head.hash, **signed)
                )
        # As a running server does every ten minutes.
        await sum_past_hours(repositories.store, now)


def time_page(client, path, rounds=ROUNDS, label=None):
    times = []
    for _ in range(rounds):
        started = time.perf_counter()
        response = client.get(path)
        times.append(time.perf_counter() - started)
        assert response.status_code == 200, (path, response.text)
    report(label or re.sub(r"[ras]_\w+|[\da-f-]{36,}", "ID", path), times)


def time_pages(root, made):
    print(re.search(r"Entries</dt><dd>([\d,]+)", root.get("/audit").text)[1], "audit entries")
    until(lambda: root.get(f"/live/{made['session']}").status_code == 200)
    evidence = re.search(r"/runs/\w+/evidence/[^#]+", root.get(f"/runs/{made['extracted']}").text)[0]
    old = re.search(r"/runs/r_\w+", root.get("/runs?who=agent-7").text)[0]
    searches = "who=agent-7", "domain=vendor-77.example", "outcome=failed", "until=2020-01-01T00:00"
    # These match nothing, so every run is looked at.
    worst = "who=nobody", "tool=cancel_run", "domain=nowhere.example", "outcome=halted"
    pages = [
        *("/", "/waiting", f"/approvals/{made['approval']}", "/live", f"/live/{made['session']}", "/runs"),
        *(f"/runs?{query}" for query in (*searches, *worst, f"id={made['session']}", f"id={made['run']}")),
        *(f"/runs/{made['extracted']}", f"/runs/{made['run']}/replay", evidence),
        *("/profiles", f"/profiles/{made['profile']}", "/policy?who=alice&url=http://127.0.0.1:1"),
        *("/spend", "/audit", "/halt"),
    ]
    for path in pages:
        time_page(root, path)
    print("Downloads, and the whole check:")
    time_page(root, "/runs.csv", 3)
    time_page(root, f"{old}/bundle", 1)
    started = time.perf_counter()
    root.post("/audit/verify")
    time_page(root, "/runs?who=agent-7", label="a search while the log is verified")
    while "Verifying" in (verdict := root.get("/audit").text):
        time.sleep(1)
    assert "<b>Intact" in verdict, verdict
    report("verify now", [time.perf_counter() - started])


async def time_clicks(home):
    """Over stdio. The pauses take turns, so that a busy machine weighs on each alike."""
    site = Site(click.ROUTES)
    times = {pause: [] for pause in PAUSES}
    async with Product(home).connect() as gate:
        model = Model(gate)
        await model.open(site.url)
        action = {"action": "click", "ref": model.ref("Add")}
        for pause in list(PAUSES) * 40:
            await asyncio.sleep(pause)
            times[pause].append((await timed(gate, "browser_act", session=model.sessions[0], actions=[action]))[0])
    for pause, label in PAUSES.items():
        report(f"click, {label}", times[pause][5:])
    site.close()


async def main(home, entries, days):
    filled = home.exists()
    shop, vendor = Site(SHOP), Site(VENDOR)
    with Service(Product(home, f"{CONFIG}[approvals]\nexpire_seconds = 3600")) as service:
        async with Office(service, None) as office:
            made = await real_calls(office, shop, vendor)
            if not filled:
                await fill(home, made["plain"], entries, days)
            time_pages(office["root"], made)
    shop.close()
    vendor.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--entries", type=int, default=1_000_000)
    parser.add_argument("--days", type=float, default=14, help="that they are spread over")
    parser.add_argument("--keep", type=Path, help="a state folder to fill once, and use again")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(options.keep or Path(folder, "state"), options.entries, options.days))
        asyncio.run(time_clicks(Path(folder, "clicks")))
    print(f"{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}")
