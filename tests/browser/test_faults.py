"""Chromium dies, hangs or is overfed, or the server is killed: a coded error, and nothing left behind."""

import asyncio
import os
import signal
from contextlib import suppress

import psutil
import pytest
from aiohttp import web

from browsergate.browser import watchdog
from browsergate.browser.actions import Action
from browsergate.browser.session.registry import SessionRegistry
from browsergate.errors import ActionFailed, GateError, NotFound, RenderFailed
from browsergate.policy.urls import Url
from browsergate.vault import Vault
from tests.browser.chromiums import has_ended, main_process, on_linux, own_browsers, processes
from tests.browser.model import Model, eventually
from tests.product import OPEN_LOOPBACK
from tests.site import Response

pytestmark = on_linux
FORM = "<p>The harbour office is open.<form method=post action=/write><button>Order</button></form>"
FAULTS = pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "hung"])


@pytest.fixture
def strike(scratch, monkeypatch):
    """Signals the browser. The watchdog is impatient until it has gone, and no longer."""

    async def strike(fault):
        with monkeypatch.context() as patch:
            patch.setattr(watchdog, "_ROUND_SECONDS", 0.02)
            os.kill(main_process(scratch), fault)
            await eventually(lambda: has_ended(scratch), 60)

    return strike


async def nothing_is_left(scratch):
    await eventually(lambda: not processes(scratch) and not list(scratch.iterdir()))


@FAULTS
async def test_a_render_fails_and_the_next_gets_a_new_browser(run, serve, scratch, strike, fault):
    site = serve({"/": FORM, "/slow": Response(delay=100)})
    async with own_browsers(run) as browsers:
        rendering = asyncio.create_task(browsers.render(run, Url.parse(f"{site.url}/slow")))
        await eventually(lambda: site.log, 60)
        await strike(fault)
        with pytest.raises(RenderFailed):
            await rendering
        assert "harbour" in (await browsers.render(run, Url.parse(site.url))).html
    await nothing_is_left(scratch)


@FAULTS
async def test_a_session_ends_with_its_held_write_unsent_and_another_can_open(new_run, serve, scratch, strike, fault):
    site, run = serve({"/": FORM}), new_run(tool="browser_open")
    async with own_browsers(run) as browsers:
        sessions = SessionRegistry(browsers, Vault(run.repositories), run.repositories)
        session = await sessions.open(run, Url.parse(site.url))
        clicking = asyncio.create_task(session.act(run, [Action(action="click", text="Order")]))
        await eventually(lambda: run.trail.waiting_for)
        await strike(fault)
        assert isinstance((await clicking).failure, GateError)
        await session.close()
        with pytest.raises(NotFound):
            sessions.get(run, session.id)
        assert await run.repositories.approvals.pending() == []
        await sessions.open(new_run(tool="browser_open"), Url.parse(site.url))
        await sessions.aclose()
    await nothing_is_left(scratch)
    assert "/write" not in site.paths


async def test_a_killed_server_leaves_nothing_even_of_a_hung_browser(product, serve, scratch):
    site = serve({"/": FORM})
    async with product.connect() as gate:
        model = Model(gate)
        await model.open(site.url)
        assert (await model.do("click", "Order")).code == "approval_required"
        browser = psutil.Process(main_process(scratch))
        [server] = [each for each in browser.parents() if each.ppid() == os.getpid()]
        browser.suspend()
        server.kill()
        await nothing_is_left(scratch)
    assert "/write" not in site.paths


async def test_a_tab_that_hoards_buffers_is_ended_and_the_session_goes_on(sessions, new_run, serve, monkeypatch):
    hoard = "window.kept = []; while (kept.length < 8) kept.push(new Uint8Array(1e8).fill(1))"
    site, run = serve({"/": f'<button onclick="{hoard}">Hoard</button>'}), new_run(tool="browser_open")
    session = await sessions.open(run, Url.parse(site.url))
    monkeypatch.setattr(watchdog, "_MAX_PAGE_MEMORY", 700_000_000)
    report = await session.act(
        run, [Action(action="click", text="Hoard"), Action(action="wait", text="No", seconds=30)]
    )
    assert "crashed" in str(report.failure)
    assert "Hoard" in (await session.act(run, [Action(action="navigate", url=site.url)])).changes


async def test_an_endless_download_between_calls_is_cut_off(sessions, new_run, serve, monkeypatch):
    ended = []

    async def endless(request):
        response = web.StreamResponse(headers={"Content-Disposition": "attachment"})
        await response.prepare(request)
        try:
            while True:
                await response.write(bytes(100_000))
                await asyncio.sleep(0.01)
        finally:
            ended.append(True)

    site = serve({"/": "<script>setTimeout(() => location = '/file', 1500)</script>", "/file": endless})
    monkeypatch.setattr(watchdog, "_MAX_DOWNLOADED", 200_000)
    run = new_run(f'{OPEN_LOOPBACK}[[grant]]\nwho = ["*"]\nwrites = "allow"', "browser_open")
    with suppress(ActionFailed):
        # On a slow machine the download begins within this call, which then fails with it.
        await sessions.open(run, Url.parse(site.url))
    await eventually(lambda: ended)
