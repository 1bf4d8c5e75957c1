"""Watching a session, taking it over, and stopping it."""

import asyncio
import json
from contextlib import closing

from playwright.async_api import expect

from tests.agents.providers import Reply, click
from tests.browser.model import eventually
from tests.console.office import PASSWORD, SHOP, Client, posts, result_of
from tests.product import OPEN_LOOPBACK
from tests.server.http.service import until, with_tokens
from tests.site import Response

PUZZLE = """<!doctype html><body style="height: 3000px"><form method=post><button>Order</button></form>
<input id=answer aria-label=Answer oninput="fetch('/typed/' + value)"><script>
  onmousedown = event => from = event.x;
  onmouseup = event => { fetch('/dragged/' + Math.round((event.x - from) / 10) * 10); answer.focus() };
  onscroll = () => fetch('/scrolled');
</script>"""
PASTE = """text => {
  const clipboardData = new DataTransfer();
  clipboardData.setData('text', text);
  document.activeElement.dispatchEvent(new ClipboardEvent('paste', {clipboardData, bubbles: true}));
}"""


async def opened(office, alice, url):
    result = await alice.open(url)
    path = f"/live/{result.meta['session']}"
    until(lambda: office["carol"].get(path).status_code == 200)
    return path, result.meta["run"]


async def test_a_person_passes_a_login_by_keyboard_and_hands_back(office, sitting, alice, shop):
    path, run = await opened(office, alice, f"{shop.url}/sign-in")
    carol = await sitting("carol")
    await carol.by_keyboard(carol.link("Live"))
    await carol.by_keyboard(carol.link(alice.sessions[-1]))
    assert await carol.picture_width(carol.main.get_by_role("img")) == 1280
    assert office["vera"].get(f"{path}/frame").status_code == 200

    await carol.by_keyboard(carol.button("Take over"))
    await carol.shows("You are driving")
    assert await carol.faults() == []
    assert (await alice.do("snapshot")).code == "needs_interaction"
    assert [office[name].get(f"{path}/frame").status_code for name in ("root", "vera", "carol")] == [404, 404, 200]
    assert office["root"].post(f"{path}/take-over").status_code == 400
    keys = json.dumps([{"action": "type", "text": "x"}])
    assert office["root"].post(f"{path}/input", actions=keys).status_code == 403
    for beyond in ({"action": "evaluate", "text": "1"}, {"action": "click", "text": "Buy", "ref": "e1"}, {}):
        assert office["carol"].post(f"{path}/input", actions=json.dumps([beyond])).status_code == 400

    await carol.page.keyboard.press("Tab")
    await carol.page.keyboard.type(f"{PASSWORD}x")
    for key in ("Backspace", "Enter"):
        await carol.page.keyboard.press(key)
    await eventually(lambda: posts(shop) == [f"pw={PASSWORD}"], 60)
    await carol.shows(f"{shop.url}/login")
    await carol.page.keyboard.press("Escape")
    await expect(carol.button("Hand back")).to_be_focused()
    await carol.by_keyboard(carol.button("Hand back"))

    async with asyncio.timeout(60):
        while (result := await alice.do("snapshot")).code == "needs_interaction":
            await asyncio.sleep(0.05)
    assert "Welcome" in result.text
    assert "handed it back" in result.notes
    assert PASSWORD.encode() not in office.service.product.stored_bytes()
    assert all(words in office["vera"].get(f"/runs/{run}").text for words in ("Taken over", "Handed back"))

    # It is now signed in, so its pictures are not for every viewer.
    until(lambda: office["carol"].get(f"{path}/state").json()["drawn"])
    assert [office[name].get(f"{path}/frame").status_code for name in ("vera", "carol")] == [404, 200]
    looked = (await alice.do("press", key="Tab")).meta["run"]
    until(lambda: "Picture" in office["carol"].get(f"/runs/{looked}").text)
    sha256 = office["carol"].get(f"/runs/{looked}/replay?step=999").text.partition("/pictures/")[2][:64]
    picture = f"/runs/{looked}/pictures/{sha256}"
    assert [office[name].get(picture).status_code for name in ("vera", "gail", "carol")] == [404, 404, 200]


async def test_an_agent_waits_while_a_person_drags_pastes_and_scrolls(office, sitting, alice, serve):
    site = serve({"/": PUZZLE, "*": ""})
    office.models.script(click("Order"), Reply("Done"))
    held = await alice.gate.call("browser_use_agent", task=f"Order at {site.url}/")
    carol = await sitting("carol")
    until(lambda: "browser_use_agent" in office["carol"].get("/live").text)
    await carol.go("/live")
    await carol.page.get_by_role("row", name="browser_use_agent").get_by_role("link").click()
    await carol.button("Take over").click()
    await carol.shows("You are driving")
    assert office["carol"].get("/waiting").json() == []

    picture = carol.main.get_by_role("img")
    box = await picture.bounding_box()
    start, end = ({"x": box["width"] * part, "y": box["height"] / 2} for part in (0.25, 0.75))
    await picture.drag_to(picture, source_position=start, target_position=end)
    await carol.page.keyboard.type("old")
    await carol.page.keyboard.press("Control+a")
    await carol.page.evaluate(PASTE, "new")
    await carol.page.mouse.wheel(0, 300)
    await eventually(lambda: {"/dragged/640", "/typed/new", "/scrolled"} <= set(site.paths), 60)

    assert "It is still running" in office["carol"].get(f"/runs/{held.meta['run']}").text
    await carol.button("Hand back").click()
    assert "Done" in (await result_of(alice, held)).text
    assert posts(site) == []
    assert "a person took the session over" in office.models.requests[-1].text


async def test_stop_ends_a_session_and_drops_what_it_held(office, sitting, alice, shop):
    path, _ = await opened(office, alice, f"{shop.url}/checkout")
    await alice.do("click", "Place order")
    for action in ("stop", "take-over"):
        assert [office[name].post(f"{path}/{action}").status_code for name in ("vera", "gail")] == [403, 404]
    assert office["otto"].post(f"{path}/take-over").status_code == 403
    assert [office["gail"].get(path + part).status_code for part in ("", "/state", "/frame")] == [404] * 3
    assert path not in office["gail"].get("/live").text

    carol = await sitting("carol")
    await carol.go(path)
    await carol.by_keyboard(carol.button("Stop"))
    await carol.shows("by carol")
    until(lambda: office["carol"].get(path).status_code == 404 and not office["carol"].get("/waiting").json())
    told = await alice.do("snapshot")
    assert (told.code, "carol stopped it" in told.text, posts(shop)) == ("not_found", True, [])


async def test_profiles_login_goes_through_the_console_where_there_is_no_screen(product, launch, screen, shop):
    login = launch("profiles", "login", "shop", f"{shop.url}/sign-in", "--site", shop.address, "--json")
    await screen.page.goto(next(line for line in login.stderr if line.startswith("http")))
    await screen.button("Take over").click()
    await screen.shows("You are driving")
    # The field is in the middle of the page, and the picture is smaller than the page.
    await screen.main.get_by_role("img").click()
    await screen.page.get_by_label("Text to type").fill(PASSWORD)
    for button in ("Type", "Enter", "Hand back"):
        await screen.button(button).click()
    await screen.shows("go back to your terminal")

    saved = json.loads(login.communicate(timeout=100)[0])
    assert (saved["name"], saved["cookies"], posts(shop)) == ("shop", 1, [f"pw={PASSWORD}"])
    assert b"c00kie" not in product.stored_bytes()
    assert PASSWORD.encode() not in product.stored_bytes()


async def test_profiles_login_keeps_a_working_profile_unless_somebody_signs_in(product, launch, screen, serve):
    """The config is a shared server's, with no grant for local. The site gives every visitor a session cookie."""
    anonymous = Response(SHOP["/sign-in"], headers={"Set-Cookie": "sid=an0nym0us0123456789; HttpOnly"})
    site, cookies = serve(SHOP | {"/sign-in": anonymous}), product.home / "cookies.txt"
    cookies.write_text("127.0.0.1\tFALSE\t/\tFALSE\t0\tsid\tw0rking0123456789abcdef\n")
    product.cli("profiles", "import", "shop", cookies, "--site", site.address)

    def sent():
        product.configure(OPEN_LOOPBACK)
        product.cli("scrape", site.url, "--profile", "shop", "--escalate-to", "fetch")
        return site.log[-1].headers["Cookie"]

    for buttons, status, cookie in ((["Hand back"], 2, "w0rking"), (["Type", "Enter", "Hand back"], 0, "c00kie")):
        product.configure(f'{OPEN_LOOPBACK}[[grant]]\nwho = ["alice"]')
        login = launch("profiles", "login", "shop", f"{site.url}/sign-in")
        await screen.page.goto(next(line for line in login.stderr if line.startswith("http")))
        await screen.button("Take over").click()
        await screen.shows("You are driving")
        await screen.main.get_by_role("img").click()
        await screen.page.get_by_label("Text to type").fill(PASSWORD)
        for button in buttons:
            await screen.button(button).click()
        login.communicate(timeout=100)
        assert (login.returncode, sent().startswith(f"sid={cookie}")) == (status, True)


async def test_the_list_updates_and_a_revoked_persons_take_over_ends(office, sitting, alice, shop):
    vera = await sitting("vera")
    await vera.go("/live")
    path, _ = await opened(office, alice, f"{shop.url}/checkout")
    await vera.shows(path.rpartition("/")[2])

    token = office.service.token("temporary", ["mock:leads"], "acme", purpose="console", role="approver")
    with closing((person := Client(office.url, token)).http):
        person.post(f"{path}/take-over")
        until(lambda: person.get(f"{path}/state").json()["driving"])
    assert (await alice.do("snapshot")).code == "needs_interaction"
    with_tokens(office.service.product, lambda tokens: tokens.revoke("temporary"))
    until(lambda: "temporary" not in office["carol"].get("/live").text)
    assert (await alice.do("snapshot")).code is None


async def test_a_click_on_an_option_of_a_native_list_chooses_it_and_not_the_button_beneath(
    office, sitting, alice, serve
):
    form = """<!doctype html><form method=post><select style="width:400px;height:40px" onchange="fetch('/chose/' + value)">
        <option>Kiel<option>Oslo<option>Riga</select><br><button style="width:400px;height:300px">Order</button></form>"""
    site = serve({"/": form, "*": ""})
    path, _ = await opened(office, alice, site.url)
    carol = await sitting("carol")
    await carol.go(path)
    await carol.button("Take over").click()
    await carol.shows("You are driving")
    picture = carol.main.get_by_role("img")
    assert await carol.picture_width(picture) == 1280
    scale = (await picture.bounding_box())["width"] / 1280
    for y in (28, 86):
        await picture.click(position={"x": 200 * scale, "y": y * scale})
    await eventually(lambda: "/chose/Oslo" in site.paths, 60)
    await carol.button("Hand back").click()
    assert posts(site) == []
