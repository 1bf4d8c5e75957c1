"""Answering held requests."""

import re

from playwright.async_api import expect

from tests.agents.providers import Reply, click
from tests.console.office import PASSWORD, posts, result_of


async def test_the_inbox_fills_by_itself_and_is_answered_by_keyboard(sitting, alice, shop):
    carol = await sitting("carol")
    await carol.shows("Nothing is waiting")
    await alice.open(f"{shop.url}/checkout")
    held = await alice.do("click", "Place order")

    for fact in ("alice asks", f"POST {shop.url}/orders", "Berth 7, North Quay", 'click button "Place order"'):
        await carol.shows(fact)
    await expect(carol.page).to_have_title("(1) Approvals · browsergate")
    assert PASSWORD not in await carol.page.content()
    assert await carol.picture_width(carol.main.get_by_role("img")) == 1280
    assert await carol.faults() == []
    await carol.by_keyboard(carol.page.get_by_label("Reason"), "Four is too many")
    denied = await result_of(alice, held)
    assert (denied.code, "denied by carol: Four is too many" in denied.text, posts(shop)) == (
        "approval_denied",
        True,
        [],
    )

    held = await alice.do("click", "Place order")
    await carol.by_keyboard(carol.button("Approve once"))
    await carol.shows("Approved: POST")
    assert "Ordered" in (await result_of(alice, held)).text
    assert len(posts(shop)) == 1

    held = await alice.do("click", "Place order")
    await carol.by_keyboard(carol.button("For this session"))
    await result_of(alice, held)
    assert (await alice.do("click", "Place order")).code is None
    assert len(posts(shop)) == 3


async def test_a_lasting_rule_is_listed_until_it_is_revoked(office, sitting, alice, shop):
    carol = await sitting("carol")
    await alice.open(f"{shop.url}/checkout")
    held = await alice.do("click", "Place order")
    await carol.button("Always").click()
    await result_of(alice, held)
    assert (await alice.do("click", "Place order")).code is None
    revoke = f"/approvals/{held.meta['approval']}/revoke"
    assert [office[name].post(revoke).status_code for name in ("vera", "otto", "gail")] == [403, 403, 404]
    await carol.by_keyboard(carol.button("Revoke"))
    assert (await alice.do("click", "Place order")).code == "approval_required"

    # Answered elsewhere, it keeps its place and can no longer be pressed.
    await expect(carol.button("Approve once")).to_be_enabled()
    await alice.close()
    await expect(carol.button("Approve once")).to_be_disabled()


async def test_an_agents_request_shows_its_task_and_its_run_replays_and_is_charted(office, sitting, alice, shop):
    office.models.script(click("Checkout"), click("Place order"), Reply("Ordered"))
    held = await alice.gate.call("browser_use_agent", task=f"Order four mooring lines at {shop.url}/")
    carol = await sitting("carol")
    # As the model was given it: with no door, and no secret.
    await carol.page.goto(re.search(r"http\S+/console/\S+", held.text)[0])
    await carol.shows("Order four mooring lines")
    await carol.button("Approve once").click()
    assert (await result_of(alice, held)).code is None

    await carol.go(f"/runs/{held.meta['run']}")
    labels = await carol.main.locator(".timeline .tag").all_inner_texts()
    wanted = ["Allowed", "Step 1", "Step 2", "Held", "Approved", "Sent", "Step 3", "Spend", "Ended"]
    assert [label for label in labels if label in wanted] == wanted
    await carol.shows("session: closed")
    await carol.by_keyboard(carol.link("Replay").first)
    assert await carol.picture_width(carol.main.get_by_role("img")) == 1280

    await carol.go("/spend")
    await expect(carol.page.get_by_role("row", name="alice")).to_contain_text(re.compile(r"\$0\.0090\s+\$5\.00"))
    await expect(carol.main.locator("rect.agent, rect.usd")).to_have_count(2)
    assert await carol.faults() == []
    assert "alice" not in office["gail"].get("/spend").text
    assert '<rect class="agent' not in office["gail"].get("/spend").text


async def test_only_a_signed_in_approver_of_its_grant_and_tenant_can_answer(office, alice, shop):
    await alice.open(f"{shop.url}/checkout")
    held = await alice.do("click", "Place order")
    id, http, carol, token = held.meta["approval"], office.service.http, office["carol"], office.tokens["alice"]
    path, yes = f"/approvals/{id}", {"answer": "once"}

    assert f"{office.url}/console{path}" in held.text
    for root in ("/console", carol.root):
        with_token = {"headers": {"Authorization": f"Bearer {token}"}}
        assert http.get(root + path, **with_token).status_code == 401
        assert http.post(root + path, data=yes | {"csrf": carol.csrf}, **with_token).status_code == 401
    assert http.post("/console/sign-in", data={"token": token}).status_code == 401

    assert [office[name].post(path, **yes).status_code for name in ("vera", "otto", "gail")] == [403, 403, 404]
    assert ["Approve once" in office[name].get(path).text for name in ("vera", "otto", "carol")] == [False, False, True]
    assert (office["gail"].get(path).status_code, office["gail"].get("/waiting").json()) == (404, [])
    assert office["gail"].get(f"/?answered={id}").status_code == 404

    forgeries = [
        carol.post(path, csrf="", **yes),
        carol.post(path, csrf=office["otto"].csrf, **yes),
        carol.post(path, {"Origin": shop.url}, **yes),
        carol.post(path, {"Sec-Fetch-Site": "same-site"}, **yes),
    ]
    assert [response.status_code for response in forgeries] == [403] * 4
    assert carol.get(f"{path}?answer=once&csrf={carol.csrf}").status_code == 200
    assert carol.post(path, answer="maybe").status_code == 400
    assert (carol.get("/waiting").json(), posts(shop)) == ([id], [])

    assert [carol.post(path, **yes).status_code for _ in range(2)] == [303, 303]
    await result_of(alice, held)
    assert len(posts(shop)) == 1


async def test_the_gated_browser_cannot_reach_the_console(office, alice, serve):
    console = f"{office.url}/console/"
    assert "browsergate itself" in (await alice.open(console)).text
    await alice.open(serve({"/": f"<a href={console}>Console</a>"}).url)
    clicked = await alice.do("click", "Console")
    assert "Console token" not in str(clicked.texts)
    assert f"127.0.0.1:{office.service.port}" in clicked.notes
    assert "Blocked" in office["vera"].get(f"/runs/{clicked.meta['run']}").text


async def test_a_viewer_does_not_see_the_values_of_a_signed_in_sessions_request(office, alice, shop):
    await alice.open(f"http://ann:secret-word@{shop.address}/checkout")
    held = await alice.do("click", "Place order")
    for path in ("/", f"/approvals/{held.meta['approval']}", f"/runs/{held.meta['run']}/bundle"):
        assert ["North Quay" in office[name].get(path).text for name in ("vera", "carol")] == [False, True]
    assert f"POST {shop.url}/orders" in office["vera"].get("/").text
