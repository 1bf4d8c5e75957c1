"""Held writes, through a real MCP client. The site's own log is the judge."""

import asyncio
import hashlib
import json
import socket

import pytest
from aiohttp import web

from tests.browser.model import eventually
from tests.product import OPEN_LOOPBACK
from tests.site import Response, redirect

POST = "fetch('/write', {method: 'POST', body: 'item=7'})"
ABSOLUTE_POST = POST.replace("'/write'", "location.origin + '/write'")
GRAPHQL = "fetch('/write', {method: 'POST', headers: {'content-type': 'application/json'}, body: JSON.stringify(%s)})"
FORM = "<form method=post action=/write %s><input type=hidden name=item value=7><button>Go</button></form>"


def button(code, label="Go"):
    return f'<button onclick="{code}">{label}</button>'


WRITES = {
    "form": FORM % "",
    "multipart form": FORM % "enctype=multipart/form-data",
    "form into a frame": FORM % "target=sink" + "<iframe name=sink></iframe>",
    "form into a pop-up": FORM % "target=_blank",
    "fetch": button(POST),
    "fetch from a frame": "<iframe src=/frame></iframe>",
    "XHR": button("const x = new XMLHttpRequest(); x.open('PUT', '/write'); x.send('item=7')"),
    "synchronous XHR": button("const x = new XMLHttpRequest(); x.open('POST', '/write', false); x.send('item=7')"),
    "beacon": button("navigator.sendBeacon('/write', 'item=7')"),
    "worker": button("new Worker('/worker.js')"),
    "shared worker": button("new SharedWorker('/worker.js')"),
    "service worker": button("navigator.serviceWorker.register('/worker.js')"),
    "pop-up": button("window.open('/popup')"),
    "delayed": button(f"setTimeout(() => {POST}, 700)"),
    "GraphQL mutation": button(GRAPHQL % "{query: 'mutation { order(item: 7) }'}"),
    "GraphQL mutation by GET": button("fetch('/write?query=mutation{order(item:7)}')"),
    "method override": button("fetch('/write?item=7&_method=DELETE')"),
    "destructive link": "<a href='/write?item=7' aria-label='Delete'>Go</a>",
    "destructive button": button("fetch('/write?item=7')", "Unsubscribe"),
    "destructive redirect": "<a href=/hop>Go</a>",
    "delayed destructive GET": button("setTimeout(() => fetch('/write?do=delete&item=7'), 700)"),
    "WebSocket": button("new WebSocket(`ws://${location.host}/write`)"),
    "download": "<a href=/write>Go</a>",
    "link that downloads": "<a href=/write download>Go</a>",
}
ROUTES = {
    "/write": "Done",
    "/frame": button(POST),
    "/hop": redirect("/write?do=delete&item=7"),
    "/worker.js": Response(ABSOLUTE_POST, "text/javascript"),
    "/popup": f"<script>{POST}</script>",
}


@pytest.fixture
def routes():
    return ROUTES


def writes(site):
    return [seen for seen in site.log if seen.path == "/write"]


async def provoke(model, kind):
    """Clicks, and makes further calls until a person has been asked."""
    label = {"destructive link": "Delete", "destructive button": "Unsubscribe"}.get(kind, "Go")
    asked = len(model.person.questions)
    result = await model.do("download" if kind == "download" else "click", label)
    async with asyncio.timeout(30):
        while len(model.person.questions) == asked:
            assert result.code is None, result
            result = await model.do("wait", seconds=0.1)
    return result


@pytest.mark.parametrize("kind", WRITES)
async def test_nothing_is_sent_before_approval_or_after_denial_and_one_request_after_approval(model, visit, kind):
    attached = {"/write": Response(headers={"Content-Disposition": "attachment"})} if kind == "download" else {}
    site, person, early = await visit(WRITES[kind], attached), model.person, []
    person.meanwhile = lambda: early.extend(writes(site))
    person.approve = False
    denied = await provoke(model, kind)
    assert "denied" in "".join(denied.texts)
    await model.close()
    assert writes(site) == []

    person.approve = True
    await model.open(site.url)
    await provoke(model, kind)
    await eventually(lambda: writes(site))
    await model.close()
    assert (early, len(writes(site)), len(person.questions)) == ([], 1, 2)


async def test_the_question_shows_the_request_and_its_cause_and_the_audit_log_has_it_first(model, visit):
    fields = "<input name=item aria-label=Item><input name=password value=hunter2 type=password>"
    site = await visit(f"<form method=post action=/write>{fields}<button>Order</button></form>")
    result = await model.act(
        {"action": "fill", "ref": model.ref("Item"), "text": "rope"}, {"action": "click", "ref": model.ref("Order")}
    )
    [question] = model.person.questions
    assert f"POST {site.url}/write\n  item = rope\n  password = [redacted]" in question
    assert question.startswith(f'On {site.address}, clicking the button "Order" sends this: Item set to "rope".\n')
    assert 'Caused by: click button "Order"' in question
    assert "Done" in result.text
    records = [record for record in model.gate.product.audit() if record.get("run") == result.meta["run"]]
    assert [record["kind"] for record in records if record["kind"] != "picture"][1:4] == ["question", "ruling", "write"]
    assert "hunter2" not in json.dumps(records)


async def test_a_denial_keeps_the_form_and_stops_the_actions_after_it(model, visit):
    await visit("<form method=post action=/write><input aria-label=Item><button>Order</button></form>" + button(POST))
    model.person.approve = False
    fill, order, go = ({"ref": model.ref(name)} for name in ("Item", "Order", "Go"))
    result = await model.act(
        {"action": "fill", "text": "rope", **fill}, {"action": "click", **order}, {"action": "click", **go}
    )
    assert (result.code, len(model.person.questions)) == ("approval_denied", 1)
    assert "rope" in (await model.do("snapshot")).text


async def test_an_approval_works_once_unless_it_is_for_the_session(model, visit):
    site = await visit(button(POST) + button(POST.replace("/write", "/other"), "Other"))
    await model.do("click", "Go")
    model.person.remember = True
    for name in ("Go", "Go", "Go", "Other"):
        await model.do("click", name)
    assert (len(writes(site)), len(model.person.questions)) == (4, 3)


async def test_a_redirect_that_repeats_the_write_asks_again(model, visit):
    site = await visit(FORM.replace("/write", "/first") % "", {"/first": redirect("/write", 307)})
    await model.do("click", "Go")
    assert (len(writes(site)), len(model.person.questions)) == (1, 2)


@pytest.mark.parametrize("remember", [False, True])
async def test_a_released_write_is_not_repeated_when_the_site_drops_the_connection(model, visit, remember):
    async def hang_up(request):
        request.transport.get_extra_info("socket").shutdown(socket.SHUT_RDWR)
        return web.Response()

    warm = "Promise.all([1, 2, 3, 4].map(n => fetch('/slow?' + n).then(r => r.text())))"
    site = await visit(button(f"{warm}.then(() => {POST})"), {"/write": hang_up, "/slow": Response(delay=0.05)})
    model.person.remember = remember
    for clicks in (1, 2):
        await model.do("click", "Go")
        while model.seen.count("was not sent again") < clicks and len(writes(site)) <= clicks:
            await model.do("wait", seconds=0.05)
    await model.close()
    assert len(writes(site)) == 2


async def test_a_write_that_the_page_gives_up_is_reported_as_not_sent(model, visit):
    site = await visit(
        button("fetch('/write', {method: 'POST', signal: AbortSignal.timeout(100)}).catch(() => fetch('/gone'))")
    )
    model.person.meanwhile = lambda: eventually(lambda: "/gone" in site.paths)
    assert "was not sent" in "".join((await model.do("click", "Go")).texts)
    assert writes(site) == []


async def test_searching_paging_queries_and_telemetry_ask_nothing(model, visit, serve):
    model.gate.product.configure('[network]\nprivate = ["127.0.0.1", "127.0.0.2"]')
    tracker = serve(host="127.0.0.2")
    track = f"navigator.sendBeacon('{tracker.url}/b'); fetch('{tracker.url}/collect', {{method: 'POST', body: '1'}});"
    page = "<form><input name=q aria-label=Search></form><a href='/?page=2'>Next</a>"
    site = await visit(page + button(track + GRAPHQL % "{query: '{ items { name } }'}"))
    assert "Background writes dropped" in (await model.do("click", "Go")).notes
    await model.act(
        {"action": "fill", "ref": model.ref("Search"), "text": "delete"}, {"action": "press", "key": "Enter"}
    )
    await model.do("click", "Next")
    assert [seen.query for seen in site.log if seen.path == "/"] == ["", "q=delete", "page=2"]
    assert (model.person.questions, len(writes(site)), tracker.connections) == ([], 1, 0)


async def test_going_straight_to_a_destructive_address_asks_too(model, visit):
    site = await visit("")
    model.person.approve = False
    assert (await model.do("navigate", url=f"{site.url}/items/7/delete")).code == "approval_denied"
    assert "/items/7/delete" not in site.paths


@pytest.mark.parametrize(("action", "code", "sent"), [("allow", None, 1), ("deny", "policy_denied", 0)])
async def test_a_write_rule_decides_without_a_question(model, visit, action, code, sent):
    rule = f'write_rules = [{{method = "POST", url = "127.0.0.1/write", action = "{action}"}}]'
    model.gate.product.configure(f'{OPEN_LOOPBACK}[[grant]]\nwho = ["local"]\n{rule}')
    site = await visit(FORM % "")
    assert (await model.do("click", "Go")).code == code
    assert (len(writes(site)), model.person.questions) == (sent, [])


@pytest.mark.parametrize(
    ("first", "second", "encoding"),
    [("DELETE", "POST", ""), ("DELETE", "POST", "enctype=multipart/form-data"), ("POST", "DELETE", "")],
)
async def test_a_post_that_asks_to_be_a_delete_meets_the_rules_of_both(model, visit, first, second, encoding):
    rule = '{{method = "{}", url = "127.0.0.1/write", action = "{}"}}'.format
    rules = f"write_rules = [{rule(first, 'deny')}, {rule(second, 'allow')}]"
    model.gate.product.configure(f'{OPEN_LOOPBACK}[[grant]]\nwho = ["local"]\n{rules}')
    site = await visit((FORM % encoding).replace("name=item value=7", "name=_method value=delete"))
    assert (await model.do("click", "Go")).code == "policy_denied"
    assert writes(site) == []


async def test_a_get_that_writes_cannot_go_to_a_host_that_only_serves_assets(model, visit, serve):
    grant = '[[grant]]\nwho = ["local"]\ndomains = ["127.0.0.1"]\nasset_domains = ["127.0.0.2"]'
    model.gate.product.configure(f'[network]\nprivate = ["127.0.0.1", "127.0.0.2"]\n{grant}')
    assets = serve(host="127.0.0.2")
    await visit(button(f"fetch('{assets.url}/items/7/delete')"))
    assert (await model.do("click", "Go")).code == "policy_denied"
    assert (assets.log, model.person.questions) == ([], [])


async def test_a_poll_is_not_taken_for_the_request_of_a_destructive_button(model, visit):
    poll = "<script>const poll = () => fetch('/poll?' + Date.now()); poll().then(() => out.append('Ready'))</script>"
    site = await visit("<p id=out></p>" + poll + button("poll().then(() => fetch('/write?item=7'))", "Delete"))
    await model.do("wait", text="Ready")
    await model.do("click", "Delete")
    assert [question.splitlines()[1] for question in model.person.questions] == [f"GET {site.url}/write?item=7"]


@pytest.mark.parametrize(("path", "questions"), [("'/write'", 1), ("'/write' + n", 3)])
async def test_a_denial_stands_against_a_page_that_insists_until_the_model_acts_again(model, visit, path, questions):
    insist = f"for (let n = 0; n < 6; n++) await fetch({path}, {{method: 'POST'}}).catch(() => 0)"
    site = await visit(button(f"(async () => {{ {insist}; fetch('/over') }})()") + button(POST, "Again"))
    model.person.approve = False
    await model.do("click", "Go")
    while "/over" not in site.paths:
        await model.do("wait", seconds=0.05)
    assert len(model.person.questions) == questions
    model.person.approve = True
    await model.do("click", "Again")
    assert [seen.body for seen in site.log if seen.method == "POST"] == [b"item=7"]


async def test_a_wait_goes_on_after_a_write_that_interrupted_it(model, visit):
    show = "setTimeout(() => out.append('Ready'), 1200)"
    await visit("<p id=out></p>" + button(f"setTimeout(() => {POST}.then(() => {show}), 700)"))
    await model.do("click", "Go")
    assert '+ "Ready"' in (await model.do("wait", text="Ready", seconds=30)).text


async def test_an_open_socket_asks_once_before_the_first_thing_that_an_action_sends(model, visit):
    received, early = [], []

    async def echo(request):
        connection = web.WebSocketResponse()
        await connection.prepare(request)
        async for message in connection:
            received.append(message.data)
            await connection.send_str(f"Heard {message.data}")
        return connection

    script = """const s = new WebSocket(`ws://${location.host}/live`); s.onopen = () => s.send('hello');
        s.onmessage = event => out.textContent = event.data"""
    await visit(f"<p id=out></p>{button('s.send(`order`)')}<script>{script}</script>", {"/live": echo})
    await model.do("wait", text="Heard hello")
    model.person.meanwhile = lambda: early.extend(received)
    await model.do("click", "Go")
    await model.do("wait", text="Heard order")
    await model.do("click", "Go")
    await eventually(lambda: len(received) == 3)
    assert (early, len(model.person.questions)) == (["hello"], 1)


async def test_twelve_invoices_ask_once_and_land_in_the_callers_folder(model, visit):
    invoice = Response(
        "%PDF", "application/pdf", headers={"Content-Disposition": 'attachment; filename="../invoice.pdf"'}
    )
    await visit("".join(f"<a href=/invoice?{n}>Invoice {n}</a> " for n in range(12)), {"/invoice": invoice})
    result = await model.act(*({"action": "click", "ref": model.ref(f"Invoice {n}")} for n in range(12)))
    saved = list((model.gate.product.home / "files/default/local").glob("*invoice*.pdf"))
    assert (len(saved), len(model.person.questions)) == (12, 1)
    assert all(str(path) in result.text for path in saved)


async def test_an_upload_comes_from_the_callers_folder_alone_and_is_shown_by_its_hash(model, visit):
    form = (
        "<form method=post action=/write enctype=multipart/form-data><input type=file name=f aria-label=File><button>Go"
    )
    site, home = await visit(form), model.gate.product.home
    folder = home / "files/default/local"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "chart.txt").write_text("soundings")
    (folder / "link.txt").symlink_to(home / "config.toml")
    for name in ("../../../config.toml", str(home / "config.toml"), "link.txt"):
        assert (await model.do("upload", "File", text=name)).code == "policy_denied"
    await model.do("upload", "File", text="chart.txt")
    await model.do("click", "Go")
    digest = hashlib.sha256(b"soundings").hexdigest()
    assert [digest in question for question in model.person.questions] == [True]
    assert [b"soundings" in seen.body for seen in writes(site)] == [True]


async def test_a_pages_own_tool_runs_only_after_approval(model, visit):
    tool = "{name: 'order', description: 'Orders', inputSchema: {type: 'object'}, execute: async () => { await fetch('/write') }}"
    site = await visit(f"<script>document.modelContext.registerTool({tool})</script>")
    model.person.approve = False
    assert (await model.do("webmcp", tool="order", input={"item": 7})).code == "approval_denied"
    assert "item = 7" in model.person.questions[0]
    assert writes(site) == []
    model.person.approve = True
    await model.do("webmcp", tool="order", input={"item": 7})
    assert len(writes(site)) == 1
