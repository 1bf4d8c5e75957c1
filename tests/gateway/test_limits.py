"""Several gateways on one store, as replicas are."""

import asyncio
import time
from contextlib import AsyncExitStack

import pytest

from browsergate.config.loading import PolicyFiles
from browsergate.config.service import Limits, Retention
from browsergate.gateway.audit_records import record_intent
from browsergate.gateway.gateway import open_gateway
from browsergate.gateway.retention import close_abandoned, prune
from browsergate.gateway.scheduler import Scheduler
from browsergate.policy.grants import Principal
from browsergate.store import artifacts, run_history
from tests.pages import page
from tests.product import OPEN_LOOPBACK
from tests.site import Response

ANN, BO, CY = Principal("ann", tenant="acme"), Principal("bo", tenant="acme"), Principal("ann", tenant="other")


@pytest.fixture(params=["sqlite", "postgres"])
async def replicas(request, product):
    store = f'[store]\nurl = "{request.getfixturevalue("postgres")}"\n' if request.param == "postgres" else ""
    async with AsyncExitStack() as stack:

        async def start(limits=""):
            product.configure(f'{OPEN_LOOPBACK}{store}[[grant]]\nwho = ["*"]\n[limits]\n{limits}')
            return [
                await stack.enter_async_context(open_gateway(PolicyFiles(product.config), product.home))
                for _ in range(2)
            ]

        yield start


async def codes(gateways, principals, url):
    calls = (gateways[n % 2].call(who, "scrape_webpage", {"url": url}) for n, who in enumerate(principals))
    return sorted((reply.error or "ok").partition(":")[0] for reply in await asyncio.gather(*calls))


async def test_rates_hold_across_replicas_for_each_principal_and_tenant(serve, replicas):
    gateways, url = await replicas("calls_per_minute = 3\ntenant_calls_per_minute = 4"), serve({"/": page("Home")}).url
    assert await codes(gateways, [ANN] * 6, url) == ["ok"] * 3 + ["rate_limited"] * 3
    assert await codes(gateways, [BO] * 2, url) == ["ok", "rate_limited"]
    assert await codes(gateways, [CY] * 3, url) == ["ok"] * 3


async def test_calls_past_the_concurrency_limit_wait_their_turn_across_replicas(serve, replicas):
    open_now, most = 0, 0

    async def slow(request):
        nonlocal open_now, most
        open_now += 1
        most = max(most, open_now)
        await asyncio.sleep(0.1)
        open_now -= 1
        return await Response(page("Slow"))(request)

    gateways = await replicas("concurrent = 2\nqueue_seconds = 30")
    assert await codes(gateways, [ANN] * 8, serve({"/": slow}).url) == ["ok"] * 8
    assert most <= 2


async def test_a_call_that_gets_no_turn_is_refused(serve, replicas):
    gateways, site = (
        await replicas("tenant_concurrent = 1\nqueue_seconds = 0.1"),
        serve({"/": Response(page("A"), delay=1.5)}),
    )
    assert await codes(gateways, [ANN, BO, BO, CY], site.url) == ["ok", "ok", "rate_limited", "rate_limited"]


async def test_a_run_belongs_to_its_owner_and_tenant(serve, replicas):
    one, two = await replicas()
    site = serve({"/": page("Long", body="<p>Some more words.</p>" * 50)})
    run = (await one.call(ANN, "scrape_webpage", {"url": site.url, "maxTokens": 50})).meta["run"]
    assert (await two.call(ANN, "read_result", {"id": run, "cursor": "2"})).error is None
    for stranger in (BO, CY):
        for tool in ("read_result", "cancel_run"):
            assert (await two.call(stranger, tool, {"id": run})).error.startswith("not_found")


async def test_a_quiet_tenant_goes_ahead_of_a_busy_ones_backlog():
    turns, limits, order = Scheduler(), Limits(in_flight=2), []

    async def take(who):
        await turns.take(who, limits)
        order.append(who)

    takers = [asyncio.ensure_future(take(who)) for who in (ANN, ANN, ANN, BO, CY)]
    await asyncio.sleep(0)
    for _ in range(3):
        turns.give_back(ANN if _ < 2 else CY)
    await asyncio.gather(*takers)
    assert order[2] == CY


async def test_retention_deletes_only_what_is_past_it(run):
    picture, text = await run.keep(b"jpeg", "image/jpeg"), await run.keep(b"text", "text/plain")

    async def kept_after(days, retention):
        await prune(run.repositories, retention, time.time() + days * 86_400)
        return [await artifacts.load(run.repositories.store, run.id, each) is not None for each in (picture, text)]

    assert await kept_after(29, Retention()) == [True, True]
    assert await kept_after(999, Retention()) == [False, True]
    assert await kept_after(11, Retention(page_days=10)) == [False, False]


async def test_a_run_whose_server_died_gets_an_outcome(run, monkeypatch):
    await record_intent(run, {})
    await close_abandoned(run.repositories, time.time() + 1000)
    # However late its heartbeat, a process does not give up its own runs. So from here on this is another process.
    monkeypatch.setattr(run.repositories.heartbeat, "id", "another")
    for later, outcomes in ((1, []), (1000, ["backend_failed"])):
        await close_abandoned(run.repositories, time.time() + later)
        assert [
            entry["outcome"] for entry in (await run_history.entries(run.repositories.store, [run.id]))[1:]
        ] == outcomes
