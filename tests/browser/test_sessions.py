import asyncio
from contextlib import AsyncExitStack

import pytest

from browsergate.browser.actions import Action
from browsergate.errors import BudgetExceeded, FetchFailed, NotFound
from browsergate.policy.grants import Principal
from browsergate.policy.urls import Url
from browsergate.store import artifacts
from tests.browser.model import eventually
from tests.product import OPEN_LOOPBACK
from tests.site import Response

EVERYONE = f'{OPEN_LOOPBACK}[[grant]]\nwho = ["*"]\njavascript = true\nbudget = {{sessions = 1}}'
PAGE = "<h1>Harbour</h1><button onclick=\"this.textContent = 'Pressed'\">Press</button>"


@pytest.fixture
def call(new_run):
    return lambda name="ann", tenant="default": new_run(EVERYONE, "browser_open", Principal(name, tenant=tenant))


@pytest.fixture
def url(serve):
    return Url.parse(serve({"/": PAGE}).url)


async def test_another_callers_session_looks_like_none(sessions, call, url):
    session = await sessions.open(call(), url)
    assert sessions.get(call(), session.id) is session
    for stranger in (call("bob"), call("ann", "rival")):
        with pytest.raises(NotFound):
            sessions.get(stranger, session.id)


async def test_sessions_count_against_the_budget_until_they_close(sessions, call):
    session = await sessions.open(call(), None)
    with pytest.raises(BudgetExceeded, match=session.id):
        await sessions.open(call(), None)
    await session.close()
    assert [await sessions.open(call(), None)] == sessions.live


async def test_an_idle_session_closes_and_ends_what_it_took_over(sessions, browsers, call, monkeypatch):
    monkeypatch.setattr(browsers, "settings", browsers.settings.model_copy(update={"idle_seconds": 0.1}))
    ended = []
    async with AsyncExitStack() as cleanup:
        cleanup.callback(ended.append, True)
        await sessions.open(call(), None, cleanup=cleanup)
    assert not ended
    await eventually(lambda: ended)
    assert sessions.live == []


async def test_an_action_that_its_session_closes_under_fails_with_a_code(sessions, call, serve):
    work = "const x = new XMLHttpRequest(); x.open('GET', '/work', false); x.send()"
    site = serve({"/": f'<button onclick="{work}">Work</button>', "/work": Response(delay=60)})
    session = await sessions.open(call(), Url.parse(site.url))
    clicking = asyncio.create_task(session.act(call(), [Action(action="click", text="Work")]))
    await eventually(lambda: "/work" in site.paths)
    await session.close()
    assert (await clicking).failure.code == "action_failed"


async def test_a_first_page_that_fails_leaves_no_session(sessions, call):
    with pytest.raises(FetchFailed, match="does not resolve"):
        await sessions.open(call(), Url.parse("http://nowhere.example.com/"))
    assert sessions.live == []


async def test_nothing_passes_from_one_session_to_the_next(sessions, call, url):
    script = "[document.cookie, localStorage.length, document.cookie = 'a=1', localStorage.a = 1].slice(0, 2).join()"
    for _ in range(2):
        session = await sessions.open(run := call(), url)
        assert ",0" in (await session.act(run, [Action(action="evaluate", text=script)])).outcomes[0].text
        assert run.scope.scripted
        await session.close()


async def test_a_cookie_notice_is_declined_before_the_model_looks(sessions, call, serve):
    wall = "<p>We use cookies.</p><form method=post action=/c><button>Accept</button><button name=no>Reject</button></form>"
    site = serve({"/": wall, "/c": PAGE})
    session = await sessions.open(call(), Url.parse(site.url))
    assert "Harbour" in (await session.page()).markdown
    assert [seen.body for seen in site.log if seen.method == "POST"] == [b"no="]


async def test_an_anonymous_public_page_may_post_to_load_but_not_once_it_is_touched(sessions, call, serve):
    site = serve(
        {"/": "<script>const go = () => fetch('/data', {method: 'POST'}); go()</script><button onclick=go()>Save"}
    )
    run = call()
    run.scope.proxy = site.url
    session = await sessions.open(run, Url.parse("http://shop.example.com/"))
    await eventually(lambda: "/data" in site.paths)
    asked = []
    run.repositories.approvals.listeners.append(asked.append)
    clicking = asyncio.create_task(session.act(run, [Action(action="click", text="Save")]))
    await eventually(lambda: run.trail.waiting_for)
    assert await artifacts.load(run.repositories.store, run.id, asked[0].question.picture)
    await run.repositories.approvals.decide(asked[0].id, run.principal, False)
    assert (await clicking).failure.code == "approval_denied"
    assert site.paths.count("/data") == 1


async def test_a_change_of_address_after_an_empty_answer_is_not_taken_for_a_page_that_loads(sessions, call, serve):
    order = "history.pushState(1, '', '/cart'); setTimeout(() => fetch('/order', {method: 'POST'}), 100)"
    site = serve({"/": f'<a href=/ping>Ping</a><button onclick="{order}">Go</button>', "/ping": Response(status=204)})
    run = call()
    run.scope.proxy = site.url
    session = await sessions.open(run, Url.parse("http://shop.example.com/"))
    asked = []
    run.repositories.approvals.listeners.append(asked.append)
    clicking = asyncio.create_task(session.act(run, [Action(action="click", text=text) for text in ("Ping", "Go")]))
    await eventually(lambda: asked or "/order" in site.paths)
    assert "/order" not in site.paths
    await session.close()
    await clicking


async def test_each_step_is_on_record_with_a_picture_after_the_call(sessions, call, url, monkeypatch):
    session = await sessions.open(run := call(), url)
    audited = []

    async def audit(kind, **facts):
        audited.append(facts)

    monkeypatch.setattr(run, "audit", audit)
    await session.act(run, [Action(action="click", text="Press")])
    assert run.trail.events[-1]["description"] == 'click button "Press"'
    await eventually(lambda: audited)
    assert (await artifacts.load(run.repositories.store, run.id, audited[0]["sha256"]))[1] == "image/jpeg"
