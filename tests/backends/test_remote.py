"""Any CDP endpoint, and fetching through one."""

import asyncio
import gzip
import json

import pytest

from tests.backends.calls import ARTICLE, DRAWN, far, grant
from tests.product import OPEN_LOOPBACK, Product
from tests.site import Response, redirect


@pytest.fixture(scope="module")
async def _remote(tmp_path_factory, apart_from_the_user, anyio_backend):
    async with Product(tmp_path_factory.mktemp("remote-gate") / "state").connect() as gate:
        yield gate


@pytest.fixture
def remote(_remote, cdp_url):
    def configure(lines="", tables="", address=cdp_url):
        before = f'{OPEN_LOOPBACK}{tables}\n[browser]\ncdp_url = "{address}"'
        _remote.product.configure(grant("remote", lines, before=before))

    configure()
    _remote.configure = configure
    return _remote


async def test_calls_that_share_one_browser_take_turns(remote, serve):
    site = serve({"/": DRAWN})
    results = await asyncio.gather(*(remote.call("scrape_webpage", url=far(site)) for _ in range(2)))
    assert all("Drawn by a script" in result.text for result in results), results
    assert results[0].meta["backend"] == "remote"


async def test_a_fetch_there_gives_the_bytes_and_runs_no_script(remote, serve, cdp_url):
    remote.configure(address=f"http://{cdp_url.split('/')[2]}")
    data = json.dumps({"plan": "Équipe"}, ensure_ascii=False)
    headers = {"Content-Encoding": "gzip", "Content-Disposition": "attachment"}
    site = serve({"/": f"{ARTICLE}<script>fetch('/ran')</script>"})
    site.routes["/data"] = Response(gzip.compress(data.encode()), "application/json", headers=headers)
    assert (await remote.call("scrape_webpage", url=far(site, "/data"))).text == data
    assert "$49" in (await remote.call("scrape_webpage", url=far(site), escalateTo="fetch")).text
    assert site.paths == ["/data", "/"]


async def test_cookies_and_logins_follow_a_redirect_but_reach_no_later_call(remote, serve):
    site = serve({"/": Response(status=302, headers={"Location": "/plans", "Set-Cookie": "seen=1"}), "/plans": ARTICLE})
    await remote.call("scrape_webpage", url=far(site).replace("//", "//ada:lovelace@"))
    await remote.call("scrape_webpage", url=far(site, "/plans"))
    sent = [(seen.headers.get("Cookie"), "Authorization" in seen.headers) for seen in site.log]
    assert sent == [(None, True), ("seen=1", True), (None, False)]


@pytest.mark.parametrize(
    ("route", "code"),
    [
        (Response("Gone", status=404), "fetch_failed"),
        (Response(status=401, headers={"WWW-Authenticate": 'Basic realm="x"'}), "needs_interaction"),
        (redirect("http://nowhere.invalid/"), "fetch_failed"),
        (redirect("http://wiki.internal/"), "policy_denied"),
    ],
)
async def test_failures_there_have_the_codes_that_they_have_here(remote, serve, route, code):
    result = await remote.call("scrape_webpage", url=far(serve({"/": route})), escalateTo="fetch")
    assert result.code == code, result


async def test_a_search_goes_out_from_there(remote, gate, serve):
    """The server is a new one, since a caller who has read a signed-in page is asked before a search."""
    engine = serve({"/search": '<li class="b_algo"><h2><a href="https://a.example/">A</a></h2></li>'})
    remote.configure('domains = ["a.example"]', f'[search]\nurl = "{far(engine, "/search", "engine")}"')
    gate.product.configure(remote.product.config.read_text())
    result = await gate.call("search_with_bing", query="tea", numResults=1)
    assert result.json() == {"allSearchResults": [{"title": "A", "url": "https://a.example/", "snippet": ""}]}


async def test_an_endpoint_that_fails_is_not_quoted_and_nothing_is_fetched_from_here(remote, serve):
    site, endpoint = serve({"/": ARTICLE}), serve()
    remote.configure(address=f"ws://{endpoint.address}/?apiKey=0123456789abcdef")
    result = await remote.call("scrape_webpage", url=site.url)
    assert (result.code, site.log) == ("backend_failed", [])
    assert "0123456789abcdef" not in result.text


async def test_without_a_key_use_proxy_takes_the_configured_proxy(remote, serve):
    site, proxy = serve({"/": "<h1>Direct</h1>"}), serve({"*": ARTICLE})
    remote.product.configure(f'{OPEN_LOOPBACK}[hosted]\nproxy = "http://ada:lovelace@{proxy.address}"')
    assert "$49" in (await remote.call("scrape_webpage", url=site.url, sessionOptions={"useProxy": True})).text
    assert (site.log, "Proxy-Authorization" in proxy.log[0].headers) == ([], True)
    assert "Direct" in (await remote.call("scrape_webpage", url=site.url)).text
