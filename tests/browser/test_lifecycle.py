"""Chromium as a process: how it starts, what it trusts, and what it leaves behind."""

import asyncio
import os
import signal
import ssl
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path

import psutil
import pytest
import trustme
from playwright.async_api import async_playwright

from browsergate.browser.actions import Action
from browsergate.browser.chromium import find_chromium
from browsergate.browser.session.registry import SessionRegistry
from browsergate.config.browser import BrowserSettings
from browsergate.errors import BackendFailed, FetchFailed, RenderFailed
from browsergate.policy.decision import Refused
from browsergate.policy.urls import Url
from browsergate.vault import Vault
from tests.browser.chromiums import has_ended, main_process, on_linux, own_browsers, processes
from tests.browser.model import eventually
from tests.site import redirect

PAGE = "<p>The harbour office is open on weekdays."


@on_linux
async def test_it_starts_on_need_comes_back_after_a_crash_and_leaves_nothing(run, serve, scratch):
    url = Url.parse(serve({"/": PAGE}).url)
    async with own_browsers(run) as browsers:
        assert not processes(scratch)
        await browsers.render(run, url)
        os.kill(main_process(scratch), signal.SIGKILL)
        await eventually(lambda: has_ended(scratch))
        assert "harbour" in (await browsers.render(run, url)).html
    await eventually(lambda: not processes(scratch))
    assert list(scratch.iterdir()) == []
    assert run.repositories.heartbeat.ports == set()


@on_linux
async def test_idle_browsers_end_but_that_of_an_open_session_stays(new_run, run, serve, scratch, monkeypatch):
    monkeypatch.setattr("browsergate.browser.browsers._IDLE_SECONDS", 0.2)
    url, opener = Url.parse(serve({"/": PAGE}).url), new_run(tool="browser_open")
    async with own_browsers(run) as browsers:
        sessions = SessionRegistry(browsers, Vault(run.repositories), run.repositories)
        session = await sessions.open(opener, url)
        await browsers.render(run, url)
        await eventually(lambda: len(list(scratch.iterdir())) == 1)
        assert "harbour" in (await session.page()).markdown
        await sessions.aclose()
        await eventually(lambda: not processes(scratch) and not list(scratch.iterdir()))
        assert "harbour" in (await browsers.render(run, url)).html


@on_linux
async def test_a_call_cancelled_during_the_start_leaves_nothing(run, serve, scratch):
    async with own_browsers(run) as browsers:
        rendering = asyncio.create_task(browsers.render(run, Url.parse(serve({"/": PAGE}).url)))
        await eventually(lambda: processes(scratch))
        rendering.cancel()
    await eventually(lambda: not processes(scratch))
    assert list(scratch.iterdir()) == []


@on_linux
@pytest.mark.parametrize("shell", [False, True], ids=["full browser", "shell"])
async def test_for_a_user_who_is_not_root_it_runs_in_its_sandbox(run, serve, scratch, monkeypatch, shell):
    executable = find_chromium(BrowserSettings(), prefer_shell=shell)
    if os.geteuid() == 0:
        # Only Chromium becomes `nobody`, since this interpreter may lie where that user cannot read.
        scratch.chmod(0o755)
        lines = [
            "#!/bin/sh",
            'chown -R nobody "$TMPDIR"',
            f'HOME="$TMPDIR" exec setpriv --reuid=nobody --regid=nogroup --clear-groups {executable} "$@"',
        ]
        executable = scratch / f"{executable.name}-as-nobody"
        executable.write_text("\n".join(lines))
        executable.chmod(0o755)
        monkeypatch.setattr(os, "geteuid", lambda: 65534)
    async with own_browsers(run, executable=executable) as browsers:
        seen = []

        async def look(request):
            for process in psutil.Process(main_process(scratch)).children(recursive=True):
                with suppress(OSError, psutil.Error):
                    if "--type=renderer" in (command := " ".join(process.cmdline())):
                        seen.append((command, Path(f"/proc/{process.pid}/status").read_text()))
            return await redirect("/page")(request)

        site = serve({"/": f"{PAGE}<script>fetch('/look')</script>", "/look": look})
        assert "harbour" in (await browsers.render(run, Url.parse(site.url))).html
    assert seen
    for command, status in seen:
        assert "--no-sandbox" not in command
        assert "Seccomp:\t2" in status
        assert "Uid:\t0" not in status


async def test_without_chromium_the_error_says_how_to_get_it(run, tmp_path):
    async with own_browsers(run, executable=tmp_path / "none") as browsers:
        with pytest.raises(RenderFailed, match="playwright install chromium"):
            await browsers.render(run, Url.parse("http://127.0.0.1:9/"))


@on_linux
async def test_it_trusts_the_authorities_that_the_http_client_does(run, serve, tmp_path, monkeypatch):
    def site_of(authority, routes):
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert("127.0.0.1").configure_cert(tls)
        return serve(routes, tls=tls)

    company, stranger = trustme.CA(), trustme.CA()
    company.cert_pem.write_to_path(tmp_path / "company.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "company.pem"))
    trusted = site_of(company, {"/": f"{PAGE}<script>new WebSocket(`wss://${{location.host}}/own`)</script>"})
    untrusted = site_of(stranger, {"/": PAGE})
    async with own_browsers(run) as browsers:
        assert "harbour" in (await browsers.render(run, Url.parse(trusted.url))).html
        with pytest.raises(FetchFailed, match="certificate"):
            await browsers.render(run, Url.parse(untrusted.url))
    assert (trusted.paths, untrusted.paths) == (["/", "/own"], [])


@pytest.mark.parametrize(
    ("script", "why"),
    [
        ("for (;;);", "without end"),
        ("setTimeout(() => { for (;;); }, 10)", "without end"),
        ("for (;;) alert(1)", "one dialog after another|without end"),
        ("location.reload()", "keeps reloading"),
    ],
)
async def test_a_runaway_page_ends_in_an_error_and_the_next_is_read(shown, browsers, monkeypatch, script, why):
    with monkeypatch.context() as patch:
        patch.setattr(browsers, "deadlines", replace(browsers.deadlines, script=1.5 if "for" in script else 10))
        with pytest.raises(RenderFailed, match=why):
            await shown(f"{PAGE}<script>{script}</script>")
    assert "harbour" in await shown(PAGE)


async def test_a_page_that_eats_memory_ends_in_an_error(shown):
    with pytest.raises(RenderFailed, match=r"memory|without end"):
        await shown(f"{PAGE}<script>const all = []; for (;;) all.push(new Array(4e6).fill(1.5))</script>")


async def test_a_storm_of_pop_ups_opens_nothing(shown):
    assert "harbour" in await shown(f"{PAGE}<script>for (let n = 0; n < 200; n++) open('/more')</script>")
    assert shown.site.paths == ["/"]


async def test_a_browser_elsewhere_is_still_judged_request_by_request(new_run, serve, tmp_path):
    forbidden = serve({"/": PAGE}, host="127.0.0.2")
    site = serve({"/": f"{PAGE}<form method=post><button>Order</button></form>", "/out": redirect(forbidden.url)})
    run = new_run('[network]\nprivate = ["127.0.0.1"]\n[[grant]]\nwho = ["*"]\nwrites = "deny"', "browser_open")
    async with async_playwright() as playwright:
        flags = ["--remote-debugging-port=0", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.*"]
        executable = find_chromium(BrowserSettings())
        elsewhere = await playwright.chromium.launch_persistent_context(
            tmp_path / "far", executable_path=executable, args=flags
        )
        leases = []

        @asynccontextmanager
        async def lease(_):
            leases.append("begun")
            yield f"http://127.0.0.1:{(tmp_path / 'far/DevToolsActivePort').read_text().split()[0]}"
            leases.append("ended")

        async with own_browsers(run, lease) as browsers:
            sessions = SessionRegistry(browsers, Vault(run.repositories), run.repositories)
            session = await sessions.open(run, Url.parse(site.url))
            assert "harbour" in (await browsers.render(new_run(), Url.parse(site.url))).html
            assert (await session.act(run, [Action(action="click", text="Order")])).failure.code == "policy_denied"
            assert isinstance((await session.act(run, [Action(action="navigate", url="/out")])).failure, Refused)
            await sessions.aclose()
        await elsewhere.close()
    assert leases == ["begun", "begun", "ended", "ended"]
    assert ({seen.method for seen in site.log}, forbidden.connections) == ({"GET"}, 0)


async def test_a_remote_browser_that_is_not_there_does_not_give_away_its_address(run, serve):
    async with own_browsers(run, cdp_url=f"ws://{serve().address}/?key=sesame") as browsers:
        with pytest.raises(BackendFailed) as failure:
            await browsers.render(run, Url.parse(serve().url))
    assert "sesame" not in str(failure.value)
