"""Broken sites, callers and parts: each ends in a coded error or a right result, while other calls go on."""

import asyncio
import gzip
import json
import os
import random
import sqlite3
import subprocess
import threading
from contextlib import closing

import psutil
import psycopg
import pytest
from aiohttp import web

from browsergate.config.loading import PolicyFiles
from browsergate.config.service import StoreSettings
from browsergate.errors import BackendFailed
from browsergate.gateway.gateway import open_gateway
from browsergate.policy.grants import LOCAL, Principal
from browsergate.runs import run_status
from browsergate.runs.repositories import open_repositories
from browsergate.store import database, heartbeat
from browsergate.store.audit_verify import verify_store
from browsergate.store.run_history import RunFilter, search
from tests.browser.model import eventually
from tests.pages import page
from tests.postgres import Postgres
from tests.product import COMMAND, OPEN_LOOPBACK, Product
from tests.site import Response


async def dripping(request):
    response = web.StreamResponse(headers={"Content-Type": "text/html"})
    await response.prepare(request)
    while True:
        await response.write(b"<p>x")
        await asyncio.sleep(0.05)


def raw(answer):
    async def handler(request):
        request.transport.write(answer)
        request.transport.close()
        await asyncio.sleep(10)

    return handler


def gzipped(body):
    return Response(gzip.compress(body, 1), headers={"Content-Encoding": "gzip"})


SITES = {
    "dripping body": (lambda: dripping, {"budget_exceeded"}),
    "decompression bomb": (lambda: gzipped(b" " * 200_000_000), {"too_large"}),
    "false gzip": (lambda: Response("plain", headers={"Content-Encoding": "gzip"}), {"fetch_failed"}),
    "cut body": (lambda: raw(b"HTTP/1.1 200 OK\r\nContent-Length: 999\r\n\r\n<p>half"), {"fetch_failed"}),
    "not HTTP": (lambda: raw(b"SSH-2.0-server\r\n"), {"fetch_failed"}),
    "bytes in a header": (
        lambda: raw(b"HTTP/1.1 302 X\r\nLocation: /\xff\xfe\r\nSet-Cookie: \xff=\xfe\r\n\r\n"),
        {"fetch_failed"},
    ),
    "deep nesting": (lambda: "<div>" * 100_000 + "text", {None, "too_large"}),
    "huge spans": (
        lambda: page("T", body="<table>" + "<tr><td colspan=99999 rowspan=99999>x" * 2000),
        {None, "too_large"},
    ),
    "broken PDF": (
        lambda: Response(b"%PDF-1.7\n" + random.Random(1).randbytes(9999), "application/pdf"),
        {"fetch_failed"},
    ),
    "refresh loop": (lambda: '<meta http-equiv=refresh content="0;url=/again">', {"fetch_failed"}),
}


@pytest.fixture(scope="module")
async def impatient(tmp_path_factory, apart_from_the_user):
    config = f'{OPEN_LOOPBACK}[[grant]]\nwho = ["local"]\nbudget = {{ seconds = 6 }}'
    async with Product(tmp_path_factory.mktemp("faults") / "state", config).connect() as gate:
        yield gate


@pytest.mark.parametrize("fault", SITES)
async def test_a_broken_site_ends_in_a_coded_error(serve, impatient, fault):
    route, codes = SITES[fault]
    site = serve({"/": route(), "/again": '<meta http-equiv=refresh content="0;url=/">', "/well": page("Well")})
    broken, well = await asyncio.gather(
        *(impatient.call("scrape_webpage", url=site.url + path) for path in ("/", "/well"))
    )
    assert broken.code in codes, broken
    assert well.text.startswith("# Well")


@pytest.mark.parametrize(
    "sitemap",
    [
        lambda: gzip.compress(b"<urlset>" + b"<loc>" * 20_000_000, 1),
        lambda: '<!DOCTYPE x [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;&a;">]><urlset><loc>&b;</loc></urlset>',
        lambda: "<sitemapindex>" + "".join(f"<loc>/sitemap.xml?{n}</loc>" for n in range(5000)),
    ],
)
async def test_a_sitemap_bomb_does_not_end_the_crawl(serve, impatient, sitemap):
    site = serve({"/": page("Home"), "/sitemap.xml": Response(sitemap(), "application/xml")})
    assert "# Home" in (await impatient.call("crawl_webpages", url=site.url)).text
    assert len(site.log) < 30


def test_garbage_on_the_transport_does_not_stop_the_server_and_closing_it_ends_the_work(serve, product):
    site = serve({"/": page("Home"), "/slow": Response(delay=100)})
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}

    def line(method, params, **more):
        return json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode() + b"\n"

    with subprocess.Popen(
        COMMAND, env=os.environ | product.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as server:
        server.stdin.write(line("initialize", hello, id=0) + line("notifications/initialized", {}))
        server.stdin.write(b"\xff\xfe\0\n{\n[]\n" + b"[" * 100_000 + b'\n{"jsonrpc": "2.0", "id": 9, "method": 3}\n')
        for id, path in ((1, "/slow"), (2, "/")):
            server.stdin.write(
                line("tools/call", {"name": "scrape_webpage", "arguments": {"url": site.url + path}}, id=id)
            )
        server.stdin.flush()
        reply = next(message for message in map(json.loads, server.stdout) if message.get("id") == 2)
        server.stdin.close()
        assert server.wait(60) == 0
    assert reply["result"]["content"][0]["text"].startswith("# Home")
    assert sorted(entry["outcome"] for entry in product.audit("outcome")) == ["cancelled", "ok"]


async def scrape(gateway, site):
    return (await gateway.call(LOCAL, "scrape_webpage", {"url": site.url})).error


async def test_while_the_database_is_locked_nothing_is_sent(serve, product, monkeypatch):
    monkeypatch.setattr(database, "_LOCK_SECONDS", 0.1)
    site = serve({"/": page("Home")})
    async with open_gateway(PolicyFiles(product.config), product.home) as gateway:
        with closing(sqlite3.connect(product.home / "browsergate.db")) as other:
            other.execute("BEGIN IMMEDIATE")
            assert "locked" in await scrape(gateway, site)
        assert site.connections == 0
        assert await scrape(gateway, site) is None


async def test_calls_go_on_once_postgresql_is_back(serve, product, postgres):
    product.configure(f'{OPEN_LOOPBACK}[store]\nurl = "{postgres}"')
    site, (server, _, name) = serve({"/": page("Home")}), postgres.rpartition("/")
    async with open_gateway(PolicyFiles(product.config), product.home) as gateway:
        assert await scrape(gateway, site) is None
        with psycopg.connect(f"{server}/postgres", autocommit=True) as admin:
            admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
            admin.execute("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = %s", [name])
            assert (await scrape(gateway, site)).startswith("backend_failed")
            admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
        assert await scrape(gateway, site) is None
    assert len(site.log) == 2
    assert product.cli("audit", "verify").returncode == 0


async def test_calls_that_end_while_postgresql_restarts_stop_counting_as_running(serve, product):
    alice, release = Principal("alice"), threading.Event()

    async def slow(_request):
        await eventually(release.is_set, 100)
        return web.Response(text=page("Slow"), content_type="text/html")

    site = serve({"*": slow})
    with Postgres() as server:
        store = f'[store]\nurl = "{server.new_database()}"'
        product.configure(f'{OPEN_LOOPBACK}[[grant]]\nwho = ["alice"]\n[limits]\nconcurrent = 16\n{store}')
        async with open_gateway(PolicyFiles(product.config), product.home) as gateway:

            def call(number):
                return gateway.call(alice, "scrape_webpage", {"url": f"{site.url}/{number}"}, whole=True)

            calls = asyncio.gather(*map(call, range(16)))
            await eventually(lambda: len(gateway.calls) == 16, 60)
            await asyncio.to_thread(server.stop)
            release.set()
            assert all("withheld" in reply.error for reply in await calls)
            await asyncio.to_thread(server.start)
            async with asyncio.timeout(60):
                while await search(gateway.repositories.store, RunFilter(outcome="running"), 1):
                    await asyncio.sleep(0.1)
            assert (await call("after")).error is None
            assert verify_store(gateway.repositories.audit).faults == []


async def test_a_paused_server_is_not_reported_dead_and_a_killed_crawl_keeps_its_count(serve, product, monkeypatch):
    async def stalled(_request):
        await asyncio.sleep(100)

    product.configure(f"{OPEN_LOOPBACK}[limits]\nreply_seconds = 0.2")
    links = "".join(f"<a href=/{name}>{name}</a>" for name in ("a", "b", "stalled"))
    site = serve({"/stalled": stalled, "*": page("Docs", body=links)})
    for module in (heartbeat, run_status):
        monkeypatch.setattr(module, "GONE_SECONDS", 0)
    async with open_repositories(product.home, StoreSettings()) as repositories:
        async with product.connect() as gate:
            run = (await gate.call("crawl_webpages", url=site.url, followLinks=True)).meta["run"]
            await eventually(lambda: "/stalled" in site.paths)
            async with asyncio.timeout(60):
                while (await search(repositories.store, RunFilter(id=run), 1))[0].pages < 3:
                    await asyncio.sleep(0.1)
            with product.paused() as server:
                assert (await run_status.follow(repositories, LOCAL, run, 0)).meta["state"] == "running"
                server.kill()
                await eventually(lambda: not server.is_running() or server.status() == "zombie")
        with pytest.raises(BackendFailed, match="stopped before it ended"):
            await run_status.follow(repositories, LOCAL, run, 0)
        assert (await search(repositories.store, RunFilter(id=run), 1))[0].pages >= 3


@pytest.mark.skipif(not hasattr(psutil, "RLIMIT_FSIZE"), reason="limits another process, as only Linux can")
async def test_while_no_file_can_grow_nothing_is_sent_and_afterwards_the_log_is_whole(serve, product):
    site, others = serve({"/": page("Home")}), set(psutil.Process().children())
    async with product.connect() as gate:
        assert (await gate.call("scrape_webpage", url=site.url)).code is None
        [server] = set(psutil.Process().children()) - others
        usual = server.rlimit(psutil.RLIMIT_FSIZE)
        server.rlimit(psutil.RLIMIT_FSIZE, (0, usual[1]))
        refused = await gate.call("scrape_webpage", url=site.url)
        assert (refused.code, "store" in refused.text, len(site.log)) == ("backend_failed", True, 1)
        server.rlimit(psutil.RLIMIT_FSIZE, usual)
        assert (await gate.call("scrape_webpage", url=site.url)).code is None
    assert len(product.audit("outcome")) == 2
    assert product.cli("audit", "verify").returncode == 0
