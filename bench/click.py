"""Times a click with its new snapshot, and a page drawn by script, over stdio with the gate and the audit log on.

python -m bench.click
"""

import asyncio
import os
import re
import tempfile
from pathlib import Path

from bench.plain import report, timed
from tests.product import Product
from tests.site import Response, Site

ROWS = "".join(f"<tr><td><a href=/{n}>Berth {n}</a><td>{n * 7} m<td><input aria-label='Note {n}'>" for n in range(30))
COUNTER = "<h1>Berths</h1><button onclick='out.textContent = `Count ${++window.n}`'>Add</button><p id=out></p>"
DRAWN = "<main id=app></main><script>fetch('/data').then(r => r.text()).then(html => app.innerHTML = html)</script>"
ROUTES = {
    "/": f"<!doctype html>{COUNTER}<table>{ROWS}</table><script>n = 0</script>",
    "/drawn": f"<!doctype html><title>Tides</title>{DRAWN}",
    "/data": Response("<h1>Tides</h1><p>High water at the harbour mouth is at twenty past six.</p>", delay=0.05),
}
# An agent thinks between calls, and the next browser context is made ready meanwhile.
PAUSE_SECONDS = 0.5


async def clicks(gate, site):
    _, opened = await timed(gate, "browser_open", url=site.url)
    click = {"action": "click", "ref": re.search(r'"Add" \[ref=(e\d+)', opened.text)[1]}
    count = 0
    for label, pause, rounds in (("back to back", 0, 200), ("with pauses", PAUSE_SECONDS, 25)):
        times = []
        for _ in range(rounds):
            await asyncio.sleep(pause)
            seconds, result = await timed(gate, "browser_act", session=opened.meta["session"], actions=[click])
            count += 1
            assert f"Count {count}" in result.text, result
            times.append(seconds)
        report(f"click and snapshot, {label}", times[5:])
    await gate.call("browser_close", session=opened.meta["session"])


async def renders(gate, site):
    for label, pause in (("with pauses", PAUSE_SECONDS), ("back to back", 0)):
        times = []
        for _ in range(25):
            await asyncio.sleep(pause)
            seconds, result = await timed(gate, "scrape_webpage", url=f"{site.url}/drawn")
            assert "twenty past six" in result.text, result
            times.append(seconds)
        report(f"page drawn after a 50 ms request, {label}", times[5:])


async def main():
    site = Site(ROUTES)
    with tempfile.TemporaryDirectory() as home:
        async with Product(Path(home)).connect() as gate:
            await clicks(gate, site)
            await renders(gate, site)
    site.close()
    print(f"{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    asyncio.run(main())
