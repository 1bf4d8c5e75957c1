"""A page that is only being read does not write."""

import json

import pytest
from aiohttp import web

from browsergate.policy.urls import Url
from tests.site import Response

TEXT = "<p>The harbour office is open on weekdays.</p><p id=out></p>"


def post(path, body, content_type="application/json"):
    options = {"method": "POST", "headers": {"Content-Type": content_type}, "body": json.dumps(body)}
    return f"fetch('{path}', {json.dumps(options)});"


WRITES = (
    post("/load", {"page": 1})
    + post("/query", {"query": "{ plans { name } }"})
    + post("/mutation", {"query": "mutation { wipe }"})
    + "fetch('/delete', {method: 'DELETE'}); navigator.sendBeacon('/beacon', 'x');"
    + "new Worker(URL.createObjectURL(new Blob([`fetch('${origin}/worker', {method: 'PUT'})`])));"
)
PAGE = f"{TEXT}<iframe name=sink></iframe><form id=f method=post target=sink action=/form></form><script>{WRITES} f.submit()</script>"


def written(site):
    return sorted(seen.path for seen in site.log if seen.method != "GET")


@pytest.fixture
async def public(serve, run):
    """A site at a public name, which only a stand-in for a company's proxy on loopback can reach."""
    site = serve({"/": PAGE, "*": Response("{}", "application/json")})
    run.scope.proxy = site.url
    return site


async def test_on_a_private_address_only_graphql_queries_pass(shown, run):
    await shown(PAGE)
    assert written(shown.site) == ["/query"]
    assert any(note.startswith("Not sent") for note in run.trail.notes)
    assert len(next(event for event in run.trail.events if event["event"] == "dropped")["requests"]) == 6


@pytest.mark.parametrize(("signed_in", "passing"), [(False, ["/load", "/query"]), (True, ["/query"])])
async def test_a_public_page_may_post_to_load_only_while_anonymous(browsers, run, public, signed_in, passing):
    run.scope.signed_in = signed_in
    await browsers.render(run, Url.parse("http://www.vendor.example.com/"))
    assert written(public) == passing


async def test_a_write_rule_can_deny_even_a_query(browsers, new_run, serve):
    site = serve({"/": PAGE})
    rule = 'write_rules = [{method = "POST", url = "127.0.0.1/query", action = "deny"}]'
    await browsers.render(
        new_run(f'[network]\nprivate = ["127.0.0.1"]\n[[grant]]\nwho = ["*"]\n{rule}'), Url.parse(site.url)
    )
    assert written(site) == []


@pytest.mark.parametrize("signed_in", [False, True])
async def test_a_socket_draws_only_an_anonymous_page(shown, run, signed_in):
    async def feed(request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_str("Live prices")
        await socket.close()
        return socket

    run.scope.signed_in = signed_in
    script = "new WebSocket(`ws://${location.host}/feed`).onmessage = event => out.textContent = event.data"
    assert ("Live prices" in await shown(f"{TEXT}<script>{script}</script>", {"/feed": feed})) is not signed_in
    assert ("/feed" in shown.site.paths) is not signed_in
