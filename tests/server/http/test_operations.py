import asyncio
import json
import socket
import ssl
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import trustme
from aiohttp import web
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from standardwebhooks import Webhook

from browsergate.config.server import ServerSettings
from browsergate.errors import InvalidInput
from browsergate.server.http import middleware
from browsergate.server.http.listener import listen
from tests.server.http.service import EVERYONE, Service, bearer, until

MARKDOWN = {"outputFormat": ["markdown"], "escalateTo": "fetch"}


def test_health_needs_no_token(service):
    assert [service.http.get(path).json()["status"] for path in ("/healthz", "/readyz")] == ["alive", "ready"]


async def test_a_call_cannot_reach_the_service_itself(service, alice):
    async with service.connect(alice) as gate:
        result = await gate.call("scrape_webpage", url=f"{service.url}/healthz", **MARKDOWN)
    assert result.code == "policy_denied" and "browsergate itself" in result.text


def test_metrics_logs_and_traces_tell_of_calls_and_hold_no_secret(service, alice, receiver, serve):
    site, trace = serve({"/": "<h1>Hello</h1>"}), "ab" * 16
    url = f"{site.url}/?token=hunter2hunter2"
    reply = service.call(alice, "scrape_webpage", {"url": url, **MARKDOWN}, traceparent=f"00-{trace}-{'cd' * 8}-01")
    run = reply.json()["result"]["_meta"]["browsergate"]["run"]
    service.call(alice, "made_up_tool", {})

    assert service.logged(run).items() >= {"principal": "alice", "outcome": "ok", "host": "127.0.0.1"}.items()
    assert service.http.get("/metrics", headers=bearer(alice)).status_code == 401
    metrics = service.http.get("/metrics", headers=bearer(service.token("prometheus", purpose="metrics"))).text
    assert 'browsergate_calls_total{outcome="ok",tool="scrape_webpage"}' in metrics
    assert 'browsergate_calls_total{outcome="invalid_input",tool="unknown"}' in metrics
    assert "alice" not in metrics and "made_up_tool" not in metrics

    [body] = until(lambda: [seen.body for seen in receiver.log if run.encode() in seen.body])
    spans = ExportTraceServiceRequest.FromString(body).resource_spans[0].scope_spans[0].spans
    assert [span.name for span in spans if span.trace_id.hex() == trace] == ["tools/call scrape_webpage"]
    assert "hunter2" not in service.log + metrics + str(body)


async def test_a_webhook_is_signed_is_tried_again_and_holds_up_no_call(service, alice, receiver):
    replied, tries = threading.Event(), []

    async def slow_then_well(_request):
        tries.append(None)
        await asyncio.to_thread(replied.wait, 60)
        return web.Response(status=500 if len(tries) == 1 else 204)

    receiver.routes["/hook"] = slow_then_well
    async with service.connect(alice) as gate:
        held = await gate.call("create_profile", name="announced")
        replied.set()
        id = held.meta["approval"]
        until(lambda: sum(seen.headers.get("webhook-id") == id for seen in receiver.log) == 2)
        await gate.call("cancel_run", id=held.meta["run"])
    seen = next(seen for seen in receiver.log if seen.headers.get("webhook-id") == id)
    event = Webhook(service.webhook_secret).verify(seen.body, seen.headers)
    assert (event["type"], event["data"]["principal"]) == ("approval.pending", "alice")
    assert event["data"]["url"] == f"{service.url}/console/approvals/{id}"


async def test_a_body_that_never_comes_counts_as_a_client_that_left(monkeypatch):
    monkeypatch.setattr(middleware, "BODY_SECONDS", 0)
    assert await middleware.with_deadline(asyncio.Event().wait)() == {"type": "http.disconnect"}


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "0"])
def test_an_address_that_others_reach_needs_tls(host):
    with pytest.raises(InvalidInput, match="needs TLS"):
        listen(ServerSettings(host=host))


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InvalidInput, match="cannot listen on"):
        listen(ServerSettings(port=taken.getsockname()[1]))


async def test_it_starts_with_tls_and_stops_after_running_calls_within_a_bound(product, serve):
    authority, trust, pem = trustme.CA(), ssl.create_default_context(), product.home / "tls.pem"
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
    authority.configure_trust(trust)
    product.configure(f'{EVERYONE}[server]\ntls_cert = "{pem}"\nshutdown_seconds = 600\n')
    released = threading.Event()

    async def slow(request):
        while request.path == "/never" or not released.is_set():
            await asyncio.sleep(0.01)
        return web.Response(text="<h1>In time</h1>", content_type="text/html")

    site = serve({"*": slow})
    with Service(product, tls=trust) as service, ThreadPoolExecutor(1) as thread:
        assert service.url.startswith("https://127.0.0.1:") and "browsergate tokens create NAME" in service.log
        token = service.token("alice")
        assert service.http.get("/sse", headers=bearer(token)).status_code == 404
        endless = thread.submit(service.call, token, "scrape_webpage", {"url": f"{site.url}/never", **MARKDOWN})
        async with service.connect(token, "legacy") as gate:
            running = asyncio.ensure_future(gate.call("scrape_webpage", url=f"{site.url}/soon", **MARKDOWN))
            await asyncio.to_thread(until, lambda: {"/never", "/soon"} <= set(site.paths))
            service.process.terminate()
            until(lambda: service.http.get("/readyz").status_code == 503)
            assert service.call(token, "scrape_webpage", {"url": site.url, **MARKDOWN}).status_code == 503
            assert service.call(token, "read_result", {"id": "r_0"}).status_code == 200
            released.set()
            assert "In time" in (await running).text
        service.process.terminate()
        assert "halted: the server stopped" in endless.result().text
        service.http.close()
        assert service.process.wait(60) == 0
    assert [json.loads(line)["level"] for line in service.log.splitlines()].count("error") == 0
    assert sorted(entry["outcome"] for entry in product.audit("outcome")) == ["cancelled", "not_found", "ok"]
