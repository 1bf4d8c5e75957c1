"""A context is used again only by the same caller, and only once nothing of the last page is left in it."""

import json
import re

import pytest

from browsergate.browser.render.rendering import Rendering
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
