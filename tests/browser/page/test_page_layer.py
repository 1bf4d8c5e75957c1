"""The CDP client by itself, on a browser with no proxy or gate that can resolve no name."""

import asyncio
import json
import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import browsergate
from browsergate.browser.chromium import find_chromium
from browsergate.browser.page import CdpError, ContextOptions, ScriptError
from browsergate.browser.page.pipe import StartFailed, relay_to_pipes, spawn
from browsergate.browser.page.storage import read_storage, write_storage
from browsergate.browser.temp_folder import browser_folder
from browsergate.config.browser import BrowserSettings
from browsergate.scope.devices import DEVICES
from tests.browser.model import eventually
from tests.site import redirect

FLAGS = [
    *("--headless", "--no-sandbox", "--no-startup-window", "--site-per-process", "--no-proxy-server"),
    "--host-resolver-rules=MAP *.example 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
STORE = """(async () => {
    localStorage.token = 't0ken ☃';
    const opening = indexedDB.open('app', 3), shared = {n: 1}, loop = {shared, again: shared};
    loop.self = loop;
    opening.onupgradeneeded = () => {
        const plain = opening.result.createObjectStore('plain');
        plain.put({a: [1, null, 'x']}, 'json');
        plain.put({when: new Date(0), bytes: new Uint8Array([1, 255]), map: new Map([[1, new Set([2n])]]), no: undefined, loop}, new Date(5));
        const keyed = opening.result.createObjectStore('keyed', {keyPath: ['a', 'b']});
        keyed.createIndex('by name', 'name', {unique: true});
        keyed.put({a: 1, b: 2, name: 'Ada'});
    };
    await new Promise(done => opening.onsuccess = done);
    opening.result.close();
})()"""
FIND = """(async () => {
    const got = request => new Promise(done => request.onsuccess = () => done(request.result));
    const database = await got(indexedDB.open('app')), stores = database.transaction(['plain', 'keyed']);
    const [rich, ada] = await Promise.all([got(stores.objectStore('plain').get(new Date(5))), got(stores.objectStore('keyed').index('by name').get('Ada'))]);
    return [localStorage.token, database.version, rich.when.getTime(), [...rich.bytes], rich.map.get(1).has(2n), 'no' in rich,
        rich.loop.self === rich.loop && rich.loop.shared === rich.loop.again, ada.b];
})()"""
FOUND = ["t0ken ☃", 3, 0, [1, 255], True, True, True, 2]


@pytest.fixture(scope="module")
async def browser():
    executable = find_chromium(BrowserSettings(), prefer_shell=True)
    async with browser_folder() as folder, spawn(executable, FLAGS, folder) as browser:
        yield browser


@pytest.fixture
async def open_page(browser):
    async def open_page(url=None, origins=()):
        context = await browser.new_context(ContextOptions(DEVICES["desktop"], interactive=True))
        await write_storage(context, origins)
        page = await context.new_page()
        if url:
            assert await page.navigate(url) is None
        return page

    yield open_page
    for context in list(browser.contexts):
        await context.close()


async def test_frames_are_followed_across_processes_and_each_can_be_evaluated_in(open_page, serve):
    site = serve({"/inner": "<script>own = location.hostname</script>"})
    far = f"http://far.example:{site.port}"
    site.routes |= {"/": f"<iframe src={far}/outer></iframe>", "/outer": "<iframe src=/inner></iframe>"}
    page = await open_page(site.url)
    await eventually(lambda: [frame.url for frame in page.frames[1:]] == [f"{far}/outer", f"{far}/inner"])
    _, outer, inner = page.frames
    assert outer.session is inner.session is not page.session
    assert await inner.evaluate("location.pathname") == "/inner"
    assert await inner.call_on_element("element => element.getAttribute('src')") == "/inner"

    await page.evaluate("document.querySelector('iframe').src = '/inner'")
    await eventually(lambda: outer.url == f"{site.url}/inner")
    assert (page.frames[1:], inner.detached) == ([outer], True)
    assert await outer.evaluate("location.hostname") == "127.0.0.1"


async def test_each_hop_of_a_request_and_a_workers_requests_are_reported(open_page, serve):
    site = serve({"/": "Home", "/old": redirect("/new", 307), "/new": "Moved"})
    page, ended = await open_page(site.url), []
    page.context.on("requestfinished", ended.append)
    code = json.dumps(
        f"fetch('{site.url}/old', {{method: 'POST', body: new Uint8Array([0, 255])}}).then(r => r.text())"
    )
    await page.evaluate(f"void new Worker(URL.createObjectURL(new Blob([{code}])))")
    await eventually(lambda: any(request.url.endswith("/new") for request in ended))
    hops = [(request.status, request.body) for request in ended if request.method == "POST"]
    assert hops == [(307, b"\x00\xff"), (200, b"\x00\xff")]


async def test_a_call_fails_when_its_script_throws_or_its_page_goes(open_page):
    page = await open_page()
    with pytest.raises(ScriptError, match="nope is not defined"):
        await page.evaluate("nope")
    waiting = asyncio.create_task(page.evaluate("new Promise(() => {})"))
    await page.close()
    with pytest.raises(CdpError):
        await waiting
    assert page.context.pages == []


async def test_storage_comes_back_whole_without_a_request_to_its_site(open_page, serve):
    site = serve({"/": "Home"})
    page = await open_page(site.url)
    await page.evaluate(STORE)
    while_open = await read_storage(page.context)
    await page.close()
    site.log.clear()
    assert await read_storage(page.context) == while_open
    restored = await open_page(origins=json.loads(json.dumps(while_open)))
    assert (restored.context.pages, site.log) == ([restored], [])
    await restored.navigate(site.url)
    assert await restored.evaluate(FIND) == FOUND


async def test_storage_has_the_shape_that_playwright_reads_and_writes(open_page, serve):
    from playwright.async_api import async_playwright

    site = serve({"/": "Home"})
    ours = await open_page(site.url)
    await ours.evaluate(STORE)
    async with async_playwright() as playwright:
        executable = find_chromium(BrowserSettings(), prefer_shell=True)
        other = await playwright.chromium.launch(executable_path=executable, args=FLAGS[-2:])
        theirs = await other.new_page(storage_state={"cookies": [], "origins": await read_storage(ours.context)})
        await theirs.goto(site.url)
        assert await theirs.evaluate(FIND) == FOUND
        saved = await theirs.context.storage_state(indexed_db=True)
        await other.close()
    assert await (await open_page(site.url, saved["origins"])).evaluate(FIND) == FOUND


@pytest.mark.skipif(sys.platform == "win32", reason="runs a shell script")
async def test_a_program_that_ends_at_once_gives_its_log(tmp_path):
    (program := tmp_path / "broken").write_text("#!/bin/sh\necho 'libnss3 is missing' >&2")
    program.chmod(0o755)
    with pytest.raises(StartFailed, match="libnss3 is missing"):
        async with spawn(program, [], tmp_path):
            pass


def test_nothing_outside_the_layer_names_a_command_or_an_event_of_the_protocol():
    source, name = Path(browsergate.__file__).parent, re.compile(r"""["'][A-Z][A-Za-z]+\.[a-z][A-Za-z]+["']""")
    speaking = {
        path.parent.relative_to(source) for path in source.rglob("*.py") if name.search(path.read_text("utf-8"))
    }
    assert speaking == {Path("browser/page")}


def test_the_relay_for_windows_carries_bytes_both_ways_and_ends_with_the_child():
    ours, theirs = socket.socketpair()
    reads, writes = relay_to_pipes(theirs)
    echo = "import sys; sys.stdout.buffer.write(sys.stdin.buffer.read(1_000_000)[::-1])"
    with ours, subprocess.Popen([sys.executable, "-c", echo], stdin=reads, stdout=writes):
        os.close(reads)
        os.close(writes)
        ours.sendall(sent := os.urandom(1_000_000))
        assert ours.makefile("rb").read() == sent[::-1]
