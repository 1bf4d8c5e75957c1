import asyncio

import pytest
from aiohttp import web

from browsergate.browser.actions import Rect
from browsergate.errors import ActionFailed, PolicyDenied
from tests.site import Response

EFFECTS = {
    "at once": "show()",
    "next frame": "requestAnimationFrame(() => requestAnimationFrame(show))",
    "posted task": "const c = new MessageChannel(); c.port1.onmessage = show; c.port2.postMessage(0)",
    "timer": "setTimeout(show, 30)",
    "spinner": "out.textContent = 'Loading…'; setTimeout(show, 250)",
    "two fetches": "fetch('/slow').then(() => fetch('/slow')).then((r) => r.text()).then(show)",
    "interval": "let n = 0; const i = setInterval(() => ++n < 4 ? out.title = n : show(clearInterval(i)), 13)",
    "fade": "show(); out.animate([{opacity: 0}, {opacity: 0, offset: 0.9}, {opacity: 1}], 150)",
}


async def test_a_click_returns_its_effect_however_that_comes(user):
    buttons = "".join(
        f"""<button onclick="const show = () => out.textContent = 'Done {name}'; {code}">{name}</button>"""
        for name, code in EFFECTS.items()
    )
    await user.open(f"{buttons}<p id=out></p>", {"/slow": Response("x", delay=0.05)})
    for name in EFFECTS:
        assert f'+ "Done {name}"' in await user.act("click", name)


async def test_a_click_that_navigates_returns_the_whole_new_page(user):
    drawn = "<title>Next</title><body><script>fetch('/slow').then(() => document.body.append('Drawn late'))</script>"
    routes = {"/next": Response(drawn, delay=0.05), "/slow": Response("x", delay=0.05)}
    await user.open("<form action=/next method=post><button>Send</button></form>", routes)
    assert await user.act("click", "Send") == f'page "Next" {user.site.url}/next\n"Drawn late"'


async def test_history_can_be_walked_within_and_between_documents(user):
    await user.open("<a href=#part>Part</a> <a href=/next>Next</a>", {"/next": "Second"})
    with pytest.raises(ActionFailed, match="no page to go back to"):
        await user.do("back")
    assert await user.act("click", "Part") == f'page "Test" {user.site.url}/#part'
    assert await user.act("back") == f'page "Test" {user.site.url}/'
    await user.act("click", "Next")
    assert 'link "Next"' in await user.act("back")
    assert '"Second"' in await user.act("forward")


async def test_navigation_is_checked_and_its_failures_are_named(user):
    await user.open("Home", {"/empty": Response(status=204)})
    with pytest.raises(PolicyDenied):
        await user.do("navigate", url="/forbidden")
    assert "/forbidden" not in user.site.paths
    with pytest.raises(ActionFailed, match="ERR_ABORTED"):
        await user.do("navigate", url="/empty")
    assert "answered 404" in (await user.do("navigate", url="/missing")).text


async def test_wait_sees_text_come_and_go(user):
    await user.open("<p id=p>Soon</p><button onclick=\"setTimeout(() => p.innerText = 'Here', 600)\">Go</button>")
    await user.do("click", "Go")
    await user.do("wait", text="here")
    await user.do("wait", text="Soon", gone=True)
    with pytest.raises(ActionFailed, match='"Never" did not appear'):
        await user.do("wait", text="Never", seconds=0.1)


async def test_a_held_navigation_hangs_nothing_and_resumes_when_released(user, chromium):
    before = await user.open("<form action=/pay method=post><button>Pay</button></form>", {"/pay": "Paid"})
    approved = asyncio.Event()

    async def hold(paused):
        if paused.parse().method == "POST":
            user.host.navigation_held.set()
            await approved.wait()
        await paused.send()

    chromium.interception.gate = hold
    assert (await user.do("click", "Pay")).text == 'click button "Pay"'
    assert before in await user.driver.snapshot()
    assert "held request" in await user.driver.changes()
    assert (await user.driver.screenshot(mark=Rect(0, 0, 50, 20))).startswith(b"\xff\xd8")
    with pytest.raises(ActionFailed, match="waits for approval"):
        await user.do("click", "Pay")
    user.host.navigation_held.clear()
    approved.set()
    await user.driver.settle()
    assert '"Paid"' in await user.driver.changes()
    assert user.site.paths.count("/pay") == 1


async def test_a_refused_navigation_leaves_the_form_usable(user, chromium):
    await user.open("<form method=post><input aria-label=Note><button>Send</button></form>")
    chromium.interception.gate = lambda paused: paused.drop()
    await user.act("fill", "Note", text="kept")
    assert await user.act("click", "Send") == "Nothing changed."
    assert '[value="kept too"]' in await user.act("type", "Note", text=" too")


async def test_a_click_returns_the_reply_to_its_socket_message(user):
    async def echo(request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        async for message in socket:
            await socket.send_str(f"Echo {message.data}")
        return socket

    await user.open(
        """<button onclick="socket.send('hi')">Say</button><script>const socket = new WebSocket("/ws");
        socket.onopen = socket.onmessage = (event) => document.body.append(event.data ?? "Ready ")</script>""",
        {"/ws": echo},
    )
    await user.do("wait", text="Ready")
    assert "Echo hi" in await user.act("click", "Say")
