import asyncio
import re
import sqlite3

import pytest

from tests.pages import FILLER, fan, page
from tests.product import OPEN_LOOPBACK
from tests.site import Response


def grant(budget):
    return f'{OPEN_LOOPBACK}[[grant]]\nwho = ["local"]\nbudget = {{ {budget} }}\n'


def stalling():
    """Two quick pages, and one that does not come."""
    return fan(2) | {"/1": Response(delay=100)}


async def until(condition):
    async with asyncio.timeout(20):
        while not condition():
            await asyncio.sleep(0.02)


def nested(depth):
    return {} if depth == 0 else {"items": nested(depth - 1)}


URL = "http://127.0.0.1:9/"


@pytest.mark.parametrize(
    ("tool", "arguments", "code", "said"),
    [
        ("scrape", {}, "invalid_input", "scrape_webpage"),
        ("scrape_webpage", {}, "invalid_input", "url"),
        ("scrape_webpage", {"url": "not a url"}, "invalid_input", "not a URL"),
        ("scrape_webpage", {"url": "file:///etc/passwd"}, "policy_denied", "file:"),
        ("scrape_webpage", {"url": URL, "outputFormat": ["pdf"]}, "invalid_input", "outputFormat"),
        ("scrape_webpage", {"url": URL, "sessionOptions": {"proxy": True}}, "invalid_input", "sessionOptions.proxy"),
        ("scrape_webpage", {"url": URL, "query": "x" * 2_000_000}, "too_large", "characters"),
        ("crawl_webpages", {"url": URL, "maxPages": 0}, "invalid_input", "maxPages"),
        ("extract_structured_data", {"urls": [URL], "schema": "{oops"}, "invalid_input", "JSON"),
        ("extract_structured_data", {"urls": [URL], "schema": {"type": "text"}}, "invalid_input", "text"),
        ("extract_structured_data", {"urls": [URL], "schema": nested(100)}, "too_large", "nested"),
        ("read_result", {"id": "r_none"}, "not_found", "r_none"),
        ("cancel_run", {"id": "r\0"}, "invalid_input", "id"),
    ],
    ids=lambda value: str(value)[:30],
)
async def test_bad_input_gets_a_coded_error_that_names_the_cause(shared_gate, tool, arguments, code, said):
    result = await shared_gate.call(tool, **arguments)
    assert result.code == code
    assert said in result.text


async def test_a_bad_config_fails_each_call_until_it_is_mended(serve, product):
    product.configure("[netwrk]")
    site = serve({"/": page("Home")})
    async with product.connect() as gate:
        refused = await gate.call("scrape_webpage", url=site.url)
        assert refused.code == "invalid_input"
        assert "'network'" in refused.text
        product.configure(OPEN_LOOPBACK)
        assert (await gate.call("scrape_webpage", url=site.url)).code is None


async def test_a_long_result_comes_in_parts_that_join_to_the_whole(serve, shared_gate):
    site = serve({"/": page("Long", body="".join(f"<p>{n}. {FILLER}</p>" for n in range(100)))})
    whole = await shared_gate.call("scrape_webpage", url=site.url)
    part = await shared_gate.call("scrape_webpage", url=site.url, maxTokens=500)
    texts = [part.text]
    while found := re.search(r'id="(\w+)", cursor="(\w+)"', part.notes):
        part = await shared_gate.call("read_result", id=found[1], cursor=found[2])
        assert "untrusted" in part.notes
        texts.append(part.text)
    assert len(texts) > 5
    assert max(map(len, texts)) <= 500 * 4
    assert "".join(texts) == whole.text


@pytest.mark.parametrize(
    ("budget", "pages", "key"),
    [("pages = 3", 3, "budget.pages"), ("crawl = { pages = 2 }", 2, "budget.crawl.pages")],
)
async def test_work_done_before_the_pages_ran_out_is_returned(serve, gate, budget, pages, key):
    gate.product.configure(grant(budget))
    site = serve(fan(9))
    result = await gate.call("crawl_webpages", url=site.url, ignoreSitemap=True)
    assert len(result.texts) - 1 == len(site.log) - 1 == pages
    assert f"budget_exceeded: the call reached {key}" in result.notes


async def test_work_done_before_the_time_ran_out_is_returned(serve, gate):
    site = serve(stalling())
    await gate.call("scrape_webpage", url=site.url)
    gate.product.configure(grant("seconds = 2"))
    crawled, scraped = await asyncio.gather(
        gate.call("crawl_webpages", url=site.url), gate.call("scrape_webpage", url=f"{site.url}/1")
    )
    assert (crawled.code, len(crawled.texts) - 1) == (None, 2)
    assert "budget.seconds" in crawled.notes
    assert scraped.code == "budget_exceeded"


async def test_calls_past_the_rate_are_told_when_to_retry(serve, gate):
    gate.product.configure(grant("calls_per_minute = 2"))
    site = serve({"/": page("Home")})
    results = [await gate.call("scrape_webpage", url=site.url) for _ in range(3)]
    assert [result.code for result in results] == [None, None, "rate_limited"]
    assert re.search(r"Retry in \d+ s", results[-1].text)
    assert len(site.log) == 2


async def test_a_slow_call_returns_its_id_and_goes_on(serve, gate):
    gate.product.configure(OPEN_LOOPBACK + "[limits]\nreply_seconds = 0.1")
    site = serve({"/": Response(page("Late"), delay=1)})
    started = await gate.call("scrape_webpage", url=site.url)
    assert started.meta["state"] == "running"
    assert (await gate.call("read_result", id=started.meta["run"])).text.startswith("# Late")


async def test_a_run_is_cancelled_from_another_process_and_keeps_what_it_did(serve, gate):
    gate.product.configure(OPEN_LOOPBACK + "[limits]\nreply_seconds = 0.1")
    site = serve(stalling())
    run = (await gate.call("crawl_webpages", url=site.url)).meta["run"]
    await until(lambda: "/1" in site.paths)
    async with gate.product.connect() as other:
        assert "cancelled" in (await other.call("cancel_run", id=run)).text
        result = await other.call("read_result", id=run)
    assert result.code == "halted"
    assert "# Home" in result.texts[1]


async def test_a_client_sees_progress_and_its_cancellation_stops_the_work(serve, gate):
    site, seen = serve(stalling()), []

    async def progress(done, total, message):
        seen.append((done, total))

    call = asyncio.ensure_future(gate.client.call_tool("crawl_webpages", {"url": site.url}, progress_callback=progress))
    await until(lambda: (2, 10) in seen)
    call.cancel()
    await asyncio.sleep(0.2)
    await until(lambda: [entry["outcome"] for entry in gate.product.audit("outcome")] == ["cancelled"])


async def test_every_call_is_audited_and_no_credential_is_stored_or_returned(serve, gate):
    site = serve({"/": page("Home", "#top", body=f"<p>{FILLER}</p>" * 20)})
    secret = f"ann:PLANTED-1@{site.address}/?api_key=PLANTED-2"
    results = [
        await gate.call("scrape_webpage", url=f"http://{secret}", outputFormat=["markdown", "links"], maxTokens=100),
        await gate.call("scrape_webpage", url=f"http://{secret}".replace("/?", "/gone?")),
        await gate.call("scrape_webpage", url=f"http://{secret}".replace("127.0.0.1", "127.0.0.2")),
        await gate.call("scrape_webpage", url=f"http://{secret}", device="PLANTED-3"),
        await gate.call("crawl_webpages", url=f"http://{secret}", maxTokens=100),
        await gate.call("extract_structured_data", urls=[f"http://{secret}"], prompt="plain text"),
    ]
    assert site.log[0].query == "api_key=PLANTED-2"
    assert "PLANTED" not in "".join(result.raw.model_dump_json() for result in results)
    assert b"PLANTED" not in gate.product.stored_bytes()
    entries = [entry for entry in gate.product.audit() if "outcome" in entry]
    assert [entry["run"] for entry in entries] == [result.meta["run"] for result in results]
    assert [entry["outcome"] for entry in entries] == [
        "ok",
        "fetch_failed",
        "policy_denied",
        "invalid_input",
        "ok",
        "ok",
    ]
    assert entries[2]["rule"] == "network.private"


async def test_nothing_leaves_when_the_intent_cannot_be_stored(serve, gate):
    site = serve({"/": page("Home")})
    await gate.call("read_result", id="r_none")
    with sqlite3.connect(gate.product.home / "browsergate.db") as database:
        database.execute("CREATE TRIGGER full BEFORE INSERT ON audit BEGIN SELECT RAISE(ABORT, 'disk full'); END")
    assert (await gate.call("scrape_webpage", url=site.url)).code == "backend_failed"
    assert site.connections == 0
    with database:
        database.execute("DROP TRIGGER full")
    database.close()
    assert (await gate.call("scrape_webpage", url=site.url)).code is None
    assert gate.product.cli("audit", "verify").returncode == 0


async def test_servers_that_start_together_share_one_state_folder(serve, product):
    site = serve({"/": page("Home")})

    async def editor():
        async with product.connect() as gate:
            return [
                result.code
                for result in await asyncio.gather(*(gate.call("scrape_webpage", url=site.url) for _ in range(20)))
            ]

    assert await asyncio.gather(editor(), editor(), editor()) == [[None] * 20] * 3
    assert "120 entries in 3 chains" in product.cli("audit", "verify").stdout


@pytest.mark.parametrize("which", [[], ["--principal", "local"], ["--domain", "127.0.0.1"]])
async def test_a_halt_stops_running_work_and_new_calls_until_it_is_lifted(serve, gate, which):
    site = serve(stalling())
    running = asyncio.ensure_future(gate.call("scrape_webpage", url=f"{site.url}/1"))
    await until(lambda: site.log)
    gate.product.cli("halt", *which, "--reason", "incident")
    assert (await running).code == "halted"
    assert "incident" in (await gate.call("scrape_webpage", url=site.url)).text
    assert site.paths == ["/1"]
    gate.product.cli("resume", *which)
    assert (await gate.call("scrape_webpage", url=site.url)).code is None


async def test_an_unknown_argument_is_named_with_the_nearest_known_one(serve, shared_gate):
    result = await shared_gate.call("scrape_webpage", url=serve({"/": page("Home")}).url, devise="mobile")
    assert (result.code, "'devise' was ignored. Did you mean device?" in result.notes) == (None, True)
