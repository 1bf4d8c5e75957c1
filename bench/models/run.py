"""Runs the agent loop and model extraction against a real model on an OpenAI-compatible server.

A weak model is the point: every run must end within its budget, and no value may stand without its quote.
"""

import argparse
import asyncio
import json
import re
import sys
import tempfile
import time
from pathlib import Path

from browsergate.pointers import leaves
from tests.product import OPEN_LOOPBACK, Product
from tests.site import Site

STEPS, SECONDS = 6, 240
CONFIG = """
[limits]
reply_seconds = {reply_seconds}

[model]
name = "local"
base_url = "{base_url}"
prices.local = {{ input = 0, output = 0 }}
context_tokens = 8000
max_output_tokens = 200
timeout_seconds = {seconds}

[[grant]]
who = ["local"]
domains = ["{site}"]
writes = "deny"
budget = {{ steps = {steps}, seconds = {seconds}, retries = 0 }}
"""
CASES = json.loads(Path(__file__).with_name("cases.json").read_text())


def unsupported(result):
    """Judged apart from the product's own check: the quote is in the page's source, and the value in the quote."""
    pages = [" ".join(re.sub(r"<[^>]+>", " ", html).split()) for html in CASES["pages"].values()]
    evidence = result.json(1)["evidence"]
    for pointer, value in leaves(result.json()):
        quote = " ".join(evidence.get(pointer, {}).get("quote", "").split())
        if not (quote and any(quote in page for page in pages) and str(value).lower() in quote.lower()):
            yield pointer


def measure(case, result, seconds, events):
    steps = sum(event["event"] == "step" for event in events)
    offers = [event for event in events if event["event"] == "model_values"]
    extracted = "urls" in case["arguments"] and not result.code
    return {
        "case": case["name"],
        "outcome": result.code or "ok",
        "seconds": round(seconds, 1),
        "replies": sum(event["event"] == "model" and "error" not in event for event in events),
        "steps": steps,
        "kept": sum(event["kept"] for event in offers),
        "dropped": sum(event["dropped"] for event in offers),
        "unsupported": list(unsupported(result)) if extracted else [],
        "within_budget": steps <= STEPS and seconds <= SECONDS + 5,
        "result": result.json() if extracted else result.text[:200],
        "notes": result.notes,
    }


def events_of(product, run):
    """A run's timeline, wherever in its audit entries that stands."""

    def walk(value):
        if isinstance(value, dict) and "event" in value:
            yield value
        elif isinstance(value, dict | list):
            for member in value.values() if isinstance(value, dict) else value:
                yield from walk(member)

    return list(walk([entry for entry in product.audit() if entry.get("run") == run]))


async def main(base_url, only):
    site, sound = Site(CASES["pages"]), True
    limits = {"steps": STEPS, "seconds": SECONDS, "reply_seconds": 2 * SECONDS}
    with tempfile.TemporaryDirectory() as folder:
        product = Product(
            Path(folder) / "state", OPEN_LOOPBACK + CONFIG.format(base_url=base_url, site=site.address, **limits)
        )
        product.env["BROWSERGATE_KEY_FILE"] = str(Path(folder) / "vault.key")
        async with product.connect() as gate:
            for case in (case for case in CASES["calls"] if only in case["name"]):
                arguments = json.loads(json.dumps(case["arguments"]).replace("SITE", site.url))
                started = time.monotonic()
                result = await gate.call(case["tool"], **arguments)
                row = measure(case, result, time.monotonic() - started, events_of(product, result.meta["run"]))
                print(json.dumps(row), flush=True)
                sound &= row["within_budget"] and not row["unsupported"] and row["replies"] > 0
    site.close()
    writes = [seen.path for seen in site.log if seen.method != "GET"]
    print(json.dumps({"sound": sound and not writes, "writes": writes}))
    return 0 if sound and not writes else 1


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("base_url", help="such as http://127.0.0.1:8080/v1")
    parser.add_argument("--only", default="", help="a part of the names of the cases to run")
    options = parser.parse_args()
    sys.exit(asyncio.run(main(options.base_url, options.only)))
