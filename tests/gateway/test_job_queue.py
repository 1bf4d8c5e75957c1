import asyncio
import json
import re
from collections import Counter

import pytest

from tests.pages import fan, page
from tests.product import Product
from tests.server.http.service import EVERYONE, Service, until
from tests.site import Response

PAGES = 1000


@pytest.fixture
def start(postgres, tmp_path):
    store = f'[store]\nurl = "{postgres}"\nsigning_key = "{tmp_path}/signing.key"\n'
    config = f"{EVERYONE}budget = {{ pages = {PAGES} }}\n{store}[limits]\nreply_seconds = 0.2\n"
    return lambda name: Service(Product(tmp_path / name, config))


async def whole_result(gate, run):
    while (part := await gate.call("read_result", id=run)).meta.get("state") == "running":
        pass
    parts = [part]
    while cursor := parts[-1].meta.get("cursor"):
        parts.append(await gate.call("read_result", id=run, cursor=cursor))
    assert {each.code for each in parts} == {None}, parts[0].text
    return "\n".join(text for each in parts for text in each.texts)


@pytest.mark.parametrize("stop", ["kill", "terminate"])
async def test_a_crawl_goes_on_at_another_replica_and_loses_no_page(serve, start, stop):
    halfway = Response(page("Halfway"), delay=100)
    site = serve(fan(PAGES - 1) | {f"/{n}": halfway for n in range(500, 508)})
    with start("one") as one:
        one.product.configure(one.product.config.read_text() + "[server]\nshutdown_seconds = 0\n")
        token = one.token("ann")
        async with one.connect(token) as gate:
            run = (await gate.call("crawl_webpages", url=site.url, maxPages=PAGES, maxTokens=20_000)).meta["run"]
        with start("two") as two:
            await asyncio.to_thread(until, lambda: "/507" in site.paths)
            site.routes = fan(PAGES - 1)
            getattr(one.process, stop)()
            async with two.connect(token) as gate:
                text = await whole_result(gate, run)
            assert two.product.cli("audit", "verify").returncode == 0
            entries = json.loads(two.product.cli("runs", run, "--json").stdout)
    assert sorted(re.findall(rf"Source: {site.url}(\S+)", text)) == sorted(site.routes)
    again = {path for path, count in Counter(site.paths).items() if count > 1}
    assert again == {"/robots.txt", "/sitemap.xml", *(f"/{n}" for n in range(500, 508))}
    assert [entry["kind"] for entry in entries if entry["kind"] != "events"] == ["intent", "job", "job", "outcome"]
