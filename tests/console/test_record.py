"""The console shows the whole record of a run, and says when it cannot be trusted."""

import json
import signal
import sqlite3
import subprocess
from contextlib import closing

from playwright.async_api import expect

from tests.browser.model import Model
from tests.console.office import posts, result_of
from tests.pages import page
from tests.product import COMMAND
from tests.server.http.service import until

SCHEMA = {"type": "object", "properties": {"colour": {"type": "string"}}}


def tamper(office, statement, run):
    with closing(sqlite3.connect(office.service.product.home / "browsergate.db", timeout=30)) as database, database:
        assert database.execute(statement, [run]).rowcount


async def test_a_quote_far_down_is_in_view_and_a_forged_value_is_never_shown(office, sitting, alice, serve):
    filler = "".join(f"<p>Paragraph {n} is about knots and how to tie them.</p>" for n in range(300))
    site = serve({"/": page("Rope", body=f"{filler}<dl><dt>Colour<dd>red</dl>{filler}")})
    run = (await alice.gate.call("extract_structured_data", urls=[site.url], schema=SCHEMA)).meta["run"]
    vera = await sitting("vera")
    await vera.go(f"/runs/{run}")
    await vera.link("/colour").click()
    await expect(vera.main.locator("mark")).to_be_in_viewport()

    forge = "UPDATE exhibits SET body = CAST(replace(body, '\"{}\"', '\"{}\"') AS BLOB) WHERE run = ?"
    tamper(office, forge.format("red", "mauve"), run)
    try:
        await vera.page.reload()
        await vera.shows("was changed")
        await vera.go(f"/runs/{run}")
        await vera.shows("This record is not intact")
        assert "mauve" not in await vera.page.content()
    finally:
        tamper(office, forge.format("mauve", "red"), run)
    tamper(office, "UPDATE audit SET entry = '!' || entry WHERE run = ?", run)
    try:
        assert (await vera.go(f"/runs/{run}")).status == 200
        await vera.shows("does not match its hash")
    finally:
        tamper(office, "UPDATE audit SET entry = substr(entry, 2) WHERE run = ?", run)


async def test_a_sessions_actions_are_found_by_site_and_profile_and_are_in_its_bundle(office, alice, shop):
    profile = (await alice.gate.call("create_profile", name="ropes")).json()["id"]
    opened = await alice.open(f"{shop.url}/checkout", sessionOptions={"profile": {"id": profile}})
    looked, held = await alice.do("snapshot"), await alice.do("click", "Place order")
    poll = await alice.gate.call("read_result", id=held.meta["run"])
    carol = office["carol"]
    carol.post(f"/approvals/{held.meta['approval']}", answer="once")
    await result_of(alice, held)

    for path in (f"/runs?domain={shop.url}/checkout", f"/profiles/{profile}"):
        assert all(each.meta["run"] in carol.get(path).text for each in (opened, looked, held)), path
    assert (poll.code, "approval_required</span>" in carol.get("/runs?outcome=failed").text) == (
        "approval_required",
        False,
    )
    kinds = {json.loads(line)["kind"] for line in carol.get(f"/runs/{opened.meta['run']}/bundle").text.splitlines()}
    assert kinds >= {"question", "ruling", "write"}
    ruling = carol.get(f"/runs/{held.meta['run']}").text.partition(">Approved</span>")[2].partition("</li>")[0]
    assert "/orders" in ruling or "Place order" in ruling


async def test_a_remedy_keeps_its_lines_and_a_follow_up_tool_is_explained_as_it_runs(office):
    token = office.service.token("stranger", tenant="acme")
    refused = office.service.call(token, "list_profiles", {}).json()["result"]["_meta"]["browsergate"]["run"]
    shown = office["vera"].get(f"/runs/{refused}").text
    assert ("[[grant]]\nwho" in shown, "\\n" in shown) == (True, False)
    assert "Allowed by" in office["root"].get("/policy?who=reader&tool=read_result&url=http://127.0.0.1:9/").text


async def test_a_double_click_approves_one_request_and_confirms_it(office, sitting, alice, shop):
    other = Model(alice.gate)
    for model in (alice, other):
        await model.open(f"{shop.url}/checkout")
    first, second = await alice.do("click", "Place order"), await other.do("click", "Place order")
    carol = await sitting("carol")
    await carol.button("Approve once").first.dblclick(delay=40)
    await carol.shows("Approved:")
    await result_of(alice, first)
    assert office["carol"].post(f"/approvals/{first.meta['approval']}", answer="once").status_code == 303
    assert office["carol"].post(f"/approvals/{first.meta['approval']}", answer="deny").status_code == 400

    # The next card now stands where the first did. While it is new, a click there does not reach its button.
    reached = """() => {
      const button = document.querySelector('[data-pending] .primary');
      const footer = button.closest('footer'), copy = footer.cloneNode(true);
      footer.replaceWith(copy);
      const fresh = copy.querySelector('.primary');
      fresh.scrollIntoView();
      const box = fresh.getBoundingClientRect();
      return document.elementFromPoint(box.x + 5, box.y + 5) === fresh;
    }"""
    assert await carol.page.evaluate(reached) is False
    assert (office["carol"].get("/waiting").json(), len(posts(shop))) == ([second.meta["approval"]], 1)

    await carol.page.set_viewport_size({"width": 320, "height": 640})
    card, deny = [await each.bounding_box() for each in (carol.main.locator("article"), carol.button("Deny"))]
    assert deny["x"] + deny["width"] <= card["x"] + card["width"]
    await other.close()


async def test_an_answer_that_no_server_takes_is_not_shown_as_approved(product, launch, screen, shop):
    console = launch("console")
    await screen.page.goto(console.stdout.readline().strip())
    await screen.arrive()
    async with product.connect() as gate:
        await (model := Model(gate)).open(f"{shop.url}/checkout")
        await model.do("click", "Place order")
        await expect(screen.button("Approve once")).to_be_visible()
        await screen.button("Approve once").hover()
        with product.paused():
            await screen.button("Approve once").click()
            await screen.shows("nothing has been sent")
            assert ("Approved:" in await screen.main.inner_text(), posts(shop)) == (False, [])


async def test_enter_in_the_reason_field_halts_nothing(office, sitting):
    root = await sitting("root")
    await root.go("/halt")
    await root.by_keyboard(root.page.get_by_label("Reason"), "Checking")
    await root.shows("Nothing was halted")
    await root.shows("Nothing is halted")
    await expect(root.page.get_by_label("Reason")).to_have_value("Checking")


def test_a_console_that_ignores_interrupts_as_a_background_job_does_still_stops_on_sigterm(product):
    command = ["sh", "-c", 'trap "" INT; exec "$@"', "sh", *COMMAND, "console"]
    with subprocess.Popen(
        command, env=product.environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as console:
        try:
            console.stdout.readline()
            console.send_signal(signal.SIGTERM)
            assert console.wait(60) == 0
        finally:
            console.kill()


async def test_an_admin_sees_no_fault_that_names_another_tenants_run(office, alice):
    run = (await alice.gate.call("list_profiles")).meta["run"]
    tamper(office, "UPDATE runs SET pages = 7 WHERE id = ?", run)
    office["gail"].post("/audit/verify")
    until(lambda: run in office["root"].get("/audit").text)
    seen = office["gail"].get("/audit").text
    assert "Not intact" in seen
    assert "outside your tenant" in seen
    assert run not in seen
