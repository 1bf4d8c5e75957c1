"""The reading cases, through scrape_webpage on a real MCP server."""

import asyncio
import base64
import json
import re
import sys
import tempfile
from pathlib import Path

from corpus import REPOSITORY, SHARED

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


async def main(home, site):
    cases = json.loads((SHARED / "cases" / "reading.json").read_text())
    async with Product(home, CONFIG).connect() as gate:
        failed = {case["name"]: found for case in cases if (found := await faults(gate, site, case))}
        for name, found in failed.items():
            print(name, *found, sep="\n  ")
        print(f"{len(cases) - len(failed)} of {len(cases)} cases pass")
    return bool(failed)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(asyncio.run(main(Path(folder), Site())))
