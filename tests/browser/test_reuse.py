"""A context is used again only by the same caller, and only once nothing of the last page is left in it."""

import base64
import hashlib
import json
import re
import secrets

import pytest

from browsergate.browser.render.rendering import Rendering
from browsergate.browser.render.script_cache import lifetime
from browsergate.policy.grants import Principal
from browsergate.policy.urls import Url
from tests.product import OPEN_LOOPBACK
from tests.site import Response

PLANT = """
    const plant = () => { document.cookie = 'a=1'; localStorage.a = sessionStorage.a = window.name = 1 };
    plant(); setInterval(plant, 1); onpagehide = onunload = plant; history.pushState(1, ''); history.pushState(2, '');
    await new Promise(done => indexedDB.open('a').onsuccess = done);
    await (await caches.open('a')).put('/a', new Response('1'));
    await (await navigator.storage.getDirectory()).getFileHandle('a', {create: true});
    await (await navigator.storageBuckets.open('a')).caches.open('a');
"""
FIND = """{
    cookie: document.cookie, local: localStorage.length, session: sessionStorage.length, name: window.name,
    history: history.length > 2 || history.state, referrer: document.referrer, caches: (await caches.keys()).length,
    databases: (await indexedDB.databases()).length, buckets: (await navigator.storageBuckets.keys()).length,
    files: (await Array.fromAsync((await navigator.storage.getDirectory()).keys())).length,
    workers: (await navigator.serviceWorker.getRegistrations()).length,
}"""
EXTRAS = {
    "nothing else": "",
    "a service worker": "await navigator.serviceWorker.register('/worker.js'); await navigator.serviceWorker.ready;",
    "a shared worker": "new SharedWorker('/worker.js', {extendedLifetime: true});",
    "a refusal to leave": "navigation.onnavigate = event => event.preventDefault();",
}


def probe(extra="", frame=""):
    steps = f"const found = {FIND}; {PLANT} {extra} out.textContent = 'Found ' + JSON.stringify(found)"
    return f"<p id=out>Loading…</p>{frame}<script src=/kept.js></script><script type=module>{steps}</script>"


def routes(page):
    kept = {"Cache-Control": "max-age=600", "ETag": '"1"', "Set-Cookie": "b=1; HttpOnly"}
    worker = "setInterval(() => indexedDB.open('b'), 5)"
    return {
        "/": page,
        "/kept.js": Response("", "text/javascript", headers=kept),
        "/worker.js": Response(worker, "text/javascript"),
    }


def traces(rendered):
    found = [json.loads(each) for each in re.findall(r"Found (\{.*?\})", rendered.html.replace("&quot;", '"'))]
    assert found
    return [name for each in found for name, value in each.items() if value]


@pytest.fixture
def contexts(browsers, monkeypatch):
    """The context of each render."""
    used, prepare = [], Rendering._prepare
    monkeypatch.setattr(Rendering, "_prepare", lambda self: (used.append(self._context), prepare(self))[1])
    return used


@pytest.mark.parametrize("extra", EXTRAS)
async def test_the_next_call_finds_nothing_that_a_page_stored(browsers, new_run, serve, extra):
    site = serve(routes(probe(EXTRAS[extra])))
    for _ in range(3):
        assert traces(await browsers.render(new_run(), Url.parse(site.url))) == []
    asked = [seen.headers for seen in site.log if seen.path == "/kept.js"]
    assert [("Cookie" in each, "If-None-Match" in each) for each in asked] == [(False, False)] * 3


async def test_nor_what_a_frame_of_another_origin_stored(browsers, new_run, serve):
    other = serve(
        routes("<p id=out></p><script>out.textContent = `Had ${sessionStorage.length}`; sessionStorage.a = 1</script>")
    )
    site = serve({"/": f"<p>A page that has enough words on it.</p><iframe src={other.url}></iframe>"})
    for _ in range(3):
        assert "Had 0" in (await browsers.render(new_run(), Url.parse(site.url))).html


async def test_a_context_never_passes_to_another_caller_or_to_or_from_a_sign_in(browsers, new_run, serve, contexts):
    url = Url.parse(serve({"/": "<p>A page that has enough words on it.</p>"}).url)
    config = f'{OPEN_LOOPBACK}[[grant]]\nwho = ["*"]'
    ann, other_ann = Principal("ann"), Principal("ann", tenant="other")
    calls = [(ann, False)] * 8 + [(other_ann, False), (ann, True), (ann, True), (ann, False)]
    for principal, signed_in in calls:
        run = new_run(config, principal=principal)
        run.scope.signed_in = signed_in
        await browsers.render(run, url)
    assert len(set(contexts[:8])) < 8
    assert [contexts.count(each) for each in contexts[8:11]] == [1, 1, 1]


BUNDLE = "/main.3f9a8b7c.js"
SHOW = "fetch('/price').then(r => r.text()).then(price => out.textContent = 'Now at é ' + price)"


@pytest.mark.parametrize(
    "headers",
    [{}, {"Cache-Control": "max-age=600"}, {"Last-Modified": "Mon, 01 Jan 2001 00:00:00 GMT"}],
    ids=["not cacheable", "with a lifetime", "with a date"],
)
async def test_a_bundle_is_kept_for_its_caller_alone_and_data_for_nobody(browsers, new_run, serve, headers):
    integrity = base64.b64encode(hashlib.sha256(SHOW.encode()).digest()).decode()
    page = f"<p id=out>Loading…</p><script src={BUNDLE} integrity=sha256-{integrity}></script>"
    site = serve({"/": page, BUNDLE: Response(SHOW, "text/javascript; charset=utf-8")})

    async def bundles_fetched(name, signed_in=False):
        site.log.clear()
        site.routes["/price"] = Response(price := secrets.token_hex(4), headers=headers)
        run = new_run(f'{OPEN_LOOPBACK}[[grant]]\nwho = ["*"]', principal=Principal(name))
        run.scope.signed_in = signed_in
        assert f"Now at é {price}" in (await browsers.render(run, Url.parse(site.url))).html
        return site.paths.count(BUNDLE)

    assert [await bundles_fetched("ann") for _ in range(5)][::2] == [1, 0, 0]
    if not headers:
        assert [await bundles_fetched("bob"), await bundles_fetched("ann", signed_in=True)] == [1, 1]


async def test_a_kept_bundle_is_judged_again_by_each_calls_grant(browsers, new_run, serve):
    forever = {"Cache-Control": "max-age=31536000"}
    other = serve({"/app.js": Response("out.textContent = 'Ran'", "text/javascript", headers=forever)})
    other.routes["/"] = page = (
        f"<p>A page that has enough words on it.<p id=out></p><script src={other.url}/app.js></script>"
    )
    site = serve({"/": page})
    for url in (site.url, site.url, other.url, other.url, other.url):
        assert "Ran" in (await browsers.render(new_run(), Url.parse(url))).html
    narrow = f'{OPEN_LOOPBACK}[[grant]]\nwho = ["local"]\ndomains = ["{site.address}"]\nasset_domains = []'
    assert "Ran" not in (await browsers.render(new_run(narrow), Url.parse(site.url))).html


@pytest.mark.parametrize(
    ("url", "headers", "seconds"),
    [
        ("/_next/static/chunks/255-e5de0d18cabbc2d6.js", {}, 600),
        ("/index-BkX3a_9z.js", {"cache-control": "public, max-age=31536000"}, 600),
        ("/app.js?v=2", {"cache-control": "max-age=100, immutable", "age": "70", "vary": "Accept-Encoding"}, 30),
        (BUNDLE, {"cache-control": "max-age=5"}, 5),
        (BUNDLE, {"cache-control": "no-cache"}, 0),
        (BUNDLE, {"cache-control": "private, max-age=31536000"}, 0),
        (BUNDLE, {"vary": "Origin, Cookie"}, 0),
        (BUNDLE, {"content-type": "text/html"}, 0),
        (f"{BUNDLE}?callback=show", {}, 0),
        ("/prices-20270102.js", {}, 0),
        ("/products/5f3a9c0e1b.js", {}, 0),
        ("/prices.js", {"cache-control": "max-age=3600"}, 0),
    ],
)
def test_only_what_is_immutable_is_kept(url, headers, seconds):
    assert lifetime(f"https://shop.example{url}", headers) == seconds


async def test_a_connection_is_kept_only_under_the_same_network_rules(browsers, new_run, serve, names):
    names["inside.example"] = "127.0.0.2"
    inside = serve({"/data": Response("{}")}, host="127.0.0.2")
    page = f"<p>A page that has enough words on it.<script src=http://inside.example:{inside.port}/data></script>"
    url = Url.parse(serve({"/": page}).url)
    for _ in range(6):
        await browsers.render(new_run('[network]\nprivate = ["127.0.0.1", "127.0.0.2"]'), url)
    assert inside.connections < len(inside.log) == 6
    await browsers.render(new_run(), url)
    assert len(inside.log) == 6
