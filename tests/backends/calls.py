"""What the tests of calls that run elsewhere share."""

import asyncio
import json
import sqlite3
from contextlib import closing

from tests.product import OPEN_LOOPBACK

ARTICLE = "<!doctype html><title>Plans</title><main><h1>Plans</h1><p>The Team plan costs $49 a month.</p></main>"
DRAWN = (
    "<!doctype html><title>App</title><div id=root></div>"
    "<script>root.innerHTML = '<h1>App</h1><p>Drawn by a ' + 'script, with three regions.</p>'</script>"
)
FORM = "<title>Order</title><form method=post action=/order><input name=item value=tea><button>Order</button></form>"


def grant(backend="hosted", lines="", *, before=OPEN_LOOPBACK):
    chosen = f'backend = "{backend}"' if backend else ""
    return f'{before}\n[[grant]]\nwho = ["local"]\n{chosen}\n{lines}\n'


def far(site, path="/", name="vendor"):
    """An address of the site that only the remote Chromium can resolve."""
    return f"http://{name}.example:{site.port}{path}"


def audited(gate, run, kind):
    """Read from the store, since an export takes a process of its own."""
    with closing(sqlite3.connect(next(gate.product.home.glob("*.db")))) as store:
        entries = [json.loads(entry) for (entry,) in store.execute("select entry from audit where run = ?", [run])]
    return sorted((entry for entry in entries if entry["kind"] == kind), key=lambda entry: entry["seq"])


async def eventually(holds):
    async with asyncio.timeout(30):
        while not holds():
            await asyncio.sleep(0.02)
