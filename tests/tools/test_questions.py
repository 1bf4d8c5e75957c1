"""What a person is asked, and what they are spared, through a real MCP client. The site's own log is the judge."""

import json

import pytest
from aiohttp import web

from tests.browser.model import eventually
from tests.site import Response

POST = "<script>const post = (path, body) => fetch(path, {method: 'POST', body: new URLSearchParams(body)})</script>"


@pytest.fixture
def routes():
    return {"*": Response("{}", "application/json")}


def button(label, code):
    return f'<button onclick="{code}">{label}</button>'


def posted(site):
    return [f"{seen.path} {seen.body.decode()}".strip() for seen in site.log if seen.method == "POST"]


async def test_housekeeping_is_held_quietly_and_listed_until_the_model_sends_it(model, visit):
    site = await visit(POST + button("Next", "post('/api.php', 'action=options&tour=done')"))
    clicked = await model.do("click", "Next")
    assert "housekeeping" in clicked.notes and "action=options" in clicked.notes and "waiting" not in clicked.text
    assert (model.person.questions, posted(site)) == ([], [])
    assert (await model.do("send", text="orders")).code == "action_failed"
    await model.do("send", text="options")
    assert (len(model.person.questions), posted(site)) == (1, ["/api.php action=options&tour=done"])


async def test_a_page_that_waits_for_its_layout_to_be_saved_goes_on_and_the_layout_can_still_be_sent(model, visit):
    save = "fetch('/workspaces/main', {method: 'PUT', headers: {'x-token': 't'}, body: '[1]'})"
    site = await visit(f"<p id=out></p><script>{save}.then(() => out.append('Ready'))</script>")
    assert (await model.do("wait", text="Ready")).code is None
    assert "PUT" in model.seen and "/workspaces/main" not in site.paths
    await model.do("send")
    sent = [(seen.body, seen.headers["x-token"]) for seen in site.log if seen.method == "PUT"]
    assert (len(model.person.questions), sent) == (1, [(b"[1]", "t")])


async def test_a_draft_asks_nothing_and_does_not_hold_up_the_save_that_waits_for_it(model, visit):
    field = "<input aria-label=Text oninput=\"window.draft = post('/autosave', {text: value}).catch(() => 0)\">"
    site = await visit(POST + field + button("Save", "draft.then(() => post('/pages/7', 'text=Tides'))"))
    await model.do("fill", "Text", text="Tides")
    await model.do("click", "Save")
    await eventually(lambda: posted(site))
    assert (len(model.person.questions), posted(site)) == (1, ["/pages/7 text=Tides"])


async def test_a_preference_is_asked_about_only_when_it_is_all_that_a_save_button_does(model, visit):
    options = "post('/api.php', 'action=options')"
    site = await visit(
        POST + button("Save", options) + button("Publish", f"{options}; post('/api.php', 'action=edit')")
    )
    model.person.remember = True
    await model.do("click", "Publish")
    assert posted(site) == ["/api.php action=edit"]
    await model.do("click", "Save")
    assert (len(model.person.questions), posted(site)[1:]) == (2, ["/api.php action=options"])


async def test_a_page_that_loads_by_an_unknown_post_is_said_to_be_incomplete_until_a_person_calls_it_a_read(
    model, serve
):
    draw = "post('/api/board', 'id=7').then(() => out.append('Three berths'), () => out.append('No berths'))"
    site = serve({"/": f"<h1>Board</h1><p id=out></p>{POST}<script>{draw}</script>", "/api/board": "{}"})
    scraped = await model.gate.call("scrape_webpage", url=site.url, startAt="render")
    assert "may be wrong" in scraped.notes and "/api/board" in scraped.notes
    assert "may be incomplete or wrong" in (await model.open(site.url)).notes
    assert posted(site) == []
    model.person.read = True
    assert "Three berths" in (await model.do("send")).text
    scraped = await model.gate.call("scrape_webpage", url=site.url, startAt="render")
    assert ("Three berths" in scraped.text, "may be wrong" in scraped.notes, len(model.person.questions)) == (
        True,
        False,
        1,
    )


async def test_a_synchronous_request_is_asked_about_since_it_would_freeze_the_page(model, visit):
    site = await visit("<script>const x = new XMLHttpRequest(); x.open('POST', '/start', false); x.send()</script>")
    assert (len(model.person.questions), posted(site)) == (1, ["/start"])


async def test_the_question_says_what_changed_in_which_labelled_field(model, visit):
    text = "\n".join(f"Berth {n} costs {100 + n} euros a night." for n in range(100))
    site = await visit(
        f"""<form method=post action=/save><label>Ship's name <input name=f1 value=Ada></label>
        <label>Port <select name=f2><option value=1>Kiel<option value=2>Porto</select></label>
        <label><input type=checkbox name=f3 checked> Insured</label><input name=post_code value=24103 aria-label=Postcode>
        <label>Tariffs <textarea name=f4>{text}</textarea></label><button>Save</button></form>"""
    )
    await model.act(
        {"action": "fill", "ref": model.ref("Ship's name"), "text": "Grace"},
        {"action": "select", "ref": model.ref("Port"), "text": "Porto"},
        {"action": "check", "ref": model.ref("Insured"), "checked": False},
        {"action": "replace", "ref": model.ref("Tariffs"), "old": "costs 177", "text": "costs 190"},
        {"action": "click", "ref": model.ref("Save")},
    )
    headline, request, *fields = model.person.questions[0].splitlines()
    assert headline == (
        f'On {site.address}, clicking the button "Save" sends this: Ship\'s name changed from "Ada" to "Grace"; '
        'Port changed from "Kiel" to "Porto"; Tariffs, changed only here: Berth 77 costs [177 → 190] euros a night.; '
        'Insured changed from "on" to "off".'
    )
    assert request == f"POST {site.url}/save"
    assert fields[:3] == ["  f1 (Ship's name) = Grace", "  f2 (Port) = 2", "  post_code (Postcode) = 24103"]


async def test_a_destructive_control_is_asked_about_before_it_is_pressed_although_its_socket_is_allowed(model, visit):
    received = []

    async def listen(request):
        connection = web.WebSocketResponse()
        await connection.prepare(request)
        received.append("open")
        async for message in connection:
            received.append(message.data)
        return connection

    script = (
        "<script>const s = new WebSocket(`ws://${location.host}/live`); s.onopen = () => out.append('Live')</script>"
    )
    page = button("Filter", "s.send('filter')") + button("Delete all invoices", "s.send('wipe')")
    await visit(f"<p id=out></p>{page}{script}", {"/live": listen})
    await model.do("wait", text="Live")
    await model.do("click", "Filter")
    await model.do("wait", seconds=0.1)
    model.person.approve = False
    assert (await model.do("click", "Delete all invoices")).code == "approval_denied"
    await model.do("click", "Filter")
    await eventually(lambda: len(received) == 3)
    assert (received, len(model.person.questions)) == (["open", "filter", "filter"], 2)


@pytest.mark.parametrize(("typed", "questions"), [(False, 1), (True, 2)])
async def test_an_upload_is_one_question_unless_its_request_holds_other_edits(model, visit, typed, questions):
    fields = "<input type=file name=f aria-label=File><input name=note aria-label=Note>"
    site = await visit(
        f"<form method=post action=/files enctype=multipart/form-data>{fields}<button>Go</button></form>"
    )
    folder = model.gate.product.home / "files/default/local"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "chart.txt").write_text("soundings")
    await model.do("upload", "File", text="chart.txt")
    if typed:
        await model.do("fill", "Note", text="Make it public")
    await model.do("click", "Go")
    assert (len(model.person.questions), len(posted(site))) == (questions, 1)


async def test_a_lasting_rule_covers_its_operation_alone_and_says_so(model, visit):
    site = await visit(
        POST + button("Keep", "post('/?action=keep')") + button("Other", "post('/?action=close_account')")
    )
    cli = model.gate.product.cli

    def approve_always():
        (pending,) = json.loads(cli("approvals", "list", "--json").stdout)
        cli("approvals", "approve", pending["id"], "--always", terminal=True).check_returncode()

    model.person.meanwhile, model.person.approve = approve_always, False
    await model.do("click", "Keep")
    model.person.meanwhile = lambda: None
    await model.do("click", "Keep")
    assert (await model.do("click", "Other")).code == "approval_denied"
    assert [seen.query for seen in site.log if seen.method == "POST"] == ["action=keep"] * 2
    assert [
        rule["extent"] for rule in json.loads(cli("approvals", "rules", "--json").stdout) if rule["reach"] == "always"
    ] == [f"POST {site.url}/ action=keep"]
