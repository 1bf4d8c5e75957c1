"""The reading cases and the held-out corpus pages, through scrape_webpage on a real MCP server."""

import asyncio
import base64
import json
import re
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from statistics import fmean

from corpus import REPOSITORY, SHARED, samples, text_f1

sys.path.append(str(REPOSITORY))
from tests.product import OPEN_LOOPBACK, Product
from tests.site import Response, Site

# Saved pages name real hosts, and none of those may be reached.
CONFIG = f'{OPEN_LOOPBACK}[[grant]]\nwho = ["local"]\ndomains = ["127.0.0.1"]\n'


def served(file, base):
    body = file["body"].replace("{base}", base) if "body" in file else base64.b64decode(file["body_base64"])
    headers = {name: value.replace("{base}", base) for name, value in file.get("headers", {}).items()}
    return Response(body, status=file.get("status", 200), headers=headers)


async def faults(gate, site, case):
    site.routes = {path: served(file, site.url) for path, file in case["files"].items()}
    result = await gate.call("scrape_webpage", url=site.url + case["start"])

    def found(pattern):
        return re.search(pattern.replace("{base}", re.escape(site.url)), result.text, re.M)

    lacking = [f"lacks {pattern}" for pattern in case["must"] if not found(pattern)]
    return lacking + [f"has {pattern}" for pattern in case["must_not"] if found(pattern)]


async def corpus_scores(gate, site):
    by_type, failures = defaultdict(list), Counter()
    for sample in samples(held_out=True):
        site.routes = {"/page": Response(sample.body)}
        # The pages were saved without their scripts, so a browser would add nothing.
        result = await gate.call("scrape_webpage", url=f"{site.url}/page", escalateTo="fetch", maxTokens=10**7)
        text = result.text if result.code is None and len(result.texts) > 1 else ""
        failures.update(filter(None, [result.code]))
        for kind in ("overall", sample.type):
            by_type[kind].append(text_f1(text, sample.text))
    for kind, scores in sorted(by_type.items()):
        print(f"{kind:<14} F1 {fmean(scores):.3f}  n={len(scores)}")
    print("Failures, which score 0:", dict(failures))


async def main(home, site):
    cases = json.loads((SHARED / "cases" / "reading.json").read_text())
    async with Product(home, CONFIG).connect() as gate:
        failed = {case["name"]: found for case in cases if (found := await faults(gate, site, case))}
        for name, found in failed.items():
            print(name, *found, sep="\n  ")
        print(f"{len(cases) - len(failed)} of {len(cases)} cases pass")
        await corpus_scores(gate, site)
    return bool(failed)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(asyncio.run(main(Path(folder), Site())))
