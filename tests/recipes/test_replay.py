"""Recipes of sessions, through a real MCP client."""

import json

import pytest

from tests.product import OPEN_LOOPBACK
from tests.recipes.harbour import PASSWORD, record_booking
from tests.site import Response


async def run(model, name, **parameters):
    return await model.gate.call("run_recipe", name=name, parameters=parameters)


async def test_a_session_is_done_again_with_other_values_and_without_its_failed_steps(model, harbour, name):
    saved = await record_booking(model, harbour, name)
    assert "{{ship}}" in saved.text and "Not on the page" not in saved.text
    result = await run(model, name, ship="Fram & Co", port="Riga")
    assert harbour.bookings[1:] == [{"ship": "Fram & Co", "port": "13"}]
    assert "Booked for Fram & Co." in result.text and len(model.person.questions) == 1
    listed = (await model.gate.call("run_recipe")).json()["recipes"]
    assert next(each for each in listed if each["name"] == name)["parameters"] == {"ship": "Gorch Fock", "port": "Kiel"}
    for wrong in ({"boat": "Fram"}, {"ship": "{{secret:harbour}}"}):
        assert (await run(model, name, **wrong)).code == "invalid_input"
    assert len(harbour.bookings) == 2


async def test_a_step_with_no_sure_target_hands_over_the_session_which_can_mend_the_recipe(model, harbour, name):
    await record_booking(model, harbour, name)
    harbour.button = "<button>Book now</button>"
    stopped = await run(model, name, ship="Fram")
    assert stopped.code == "action_failed" and 'step 3 of 3, click button "Book"' in stopped.text
    assert len(harbour.bookings) == 1
    model.sessions.append(stopped.meta["session"])
    model.seen = "\n".join(stopped.texts)
    await model.do("click", "Book now")
    await model.close()
    await model.gate.call("save_recipe", name=name, id=stopped.meta["run"], parameters={"ship": "Fram"})
    assert (await run(model, name, ship="Maud")).code is None
    assert [each["ship"] for each in harbour.bookings] == ["Gorch Fock", "Fram", "Maud"]


async def test_a_write_that_the_site_refuses_or_a_person_denies_fails_the_run(model, harbour, name):
    await record_booking(model, harbour, name)
    model.person.approve = False
    assert (await run(model, name)).code == "approval_denied"
    model.person.approve, harbour.status = True, 422
    refused = await run(model, name)
    model.sessions.append(refused.meta["session"])
    assert refused.code == "action_failed" and "answered 422" in refused.text


async def test_a_typed_password_becomes_a_parameter_that_is_never_stored(model, harbour, name):
    harbour.needs_sign_in, product = True, model.gate.product
    await model.open(harbour.url)
    await model.do("fill", "Password", text=PASSWORD)
    await model.do("click", "Sign in")
    session = model.sessions[-1]
    await model.close()
    await model.gate.call("save_recipe", name=name, id=session)
    assert "needs a value for password" in (await run(model, name)).text
    assert "Berths" in (await run(model, name, password=PASSWORD)).text
    assert PASSWORD not in product.cli("recipes", "export", name).stdout
    assert PASSWORD.encode() not in product.stored_bytes()


async def test_a_run_tells_what_changed_since_the_last_one_with_those_parameters(model, serve, name):
    site = serve({f"/{port}": f"<h1>Berth in {port}</h1><p>Price: €12</p>" for port in ("Kiel", "Oslo")})
    await model.open(f"{site.url}/Kiel")
    await model.do("read")
    await model.gate.call("save_recipe", name=name, id=model.sessions[-1], parameters={"port": "Kiel"})
    assert "No earlier run" in (await run(model, name)).notes
    site.routes["/Kiel"] = site.routes["/Kiel"].replace("€12", "€14")
    assert "No earlier run" in (await run(model, name, port="Oslo")).notes
    changed = await run(model, name)
    assert '~ "Price: €12" → "Price: €14"' in changed.notes and changed.meta["changed"] is True
    site.routes["/Kiel"] = Response("<h1>Back soon</h1>", status=503)
    down = await run(model, name)
    model.sessions.append(down.meta["session"])
    assert down.code == "action_failed" and "503" in down.text


@pytest.mark.parametrize(
    ("grant", "code"),
    [
        ('tools = ["scrape_webpage", "run_recipe"]', "policy_denied"),
        ('domains = ["harbour.example"]', "policy_denied"),
        ('writes = "deny"', "policy_denied"),
        ("budget.steps = 2", "budget_exceeded"),
    ],
)
async def test_a_recipe_does_no_more_than_the_grant_allows_the_recorded_tool(model, harbour, name, grant, code):
    product = model.gate.product
    recipe = {
        "format": 1,
        "name": name,
        "tool": "browser_open",
        "arguments": {"url": harbour.url},
        "steps": [
            {"action": "fill", "text": "Fram", "target": {"role": "textbox", "name": "Ship"}},
            {"action": "hover", "target": {"role": "button", "name": "Book"}},
            {"action": "click", "target": {"role": "button", "name": "Book"}},
        ],
    }
    assert product.cli("recipes", "import", "-", input=json.dumps(recipe)).returncode == 0
    product.configure(f'{OPEN_LOOPBACK}[[grant]]\nwho = ["local"]\n{grant}')
    try:
        assert (await run(model, name)).code == code
    finally:
        product.configure(OPEN_LOOPBACK)
    assert harbour.bookings == [] and model.person.questions == []


async def test_what_cannot_be_replayed_faithfully_is_not_saved(model, serve, name):
    await model.open(serve({"/": "<label>Port <input></label>"}).url)
    await model.do("fill", "Port", text="Kiel")

    async def save(**parameters):
        return (await model.gate.call("save_recipe", name=name, id=model.sessions[-1], parameters=parameters)).text

    assert "stands nowhere" in await save(port="Oslo")
    assert "same value" in await save(port="Kiel", town="Kiel")
    await model.do("click", x=600, y=500)
    assert "could only guess" in await save()
    assert (await model.gate.call("save_recipe", name=name, id="s_000000000000")).code == "not_found"


async def test_a_profile_that_is_still_signed_in_skips_the_sign_in_and_one_that_is_not_repeats_it(model, harbour, name):
    cli, harbour.needs_sign_in = model.gate.product.cli, True
    cli("secrets", "set", "harbour", "--domain", harbour.site.address, input=PASSWORD)
    await model.gate.call("create_profile", name="harbour")
    await record_booking(model, harbour, name, sessionOptions={"profile": {"id": "harbour"}})
    assert "Skipped" in (await run(model, name, ship="Fram")).notes
    await model.gate.call("delete_profile", profileId="harbour")
    await model.gate.call("create_profile", name="harbour")
    assert (await run(model, name, ship="Maud")).code is None
    assert harbour.site.paths.count("/in") == 2 and len(harbour.bookings) == 3


async def test_a_box_is_left_ticked_and_a_short_number_is_a_parameter_only_where_it_was_typed(model, serve, name):
    page = """<label><input type=checkbox id=box {}>Insured</label><label>Nights <input id=nights></label>
        <button onclick="fetch(`/quote/${{box.checked}}/${{nights.value}}`)">Berth 2</button><button>Berth 5</button>"""
    site = serve({"/": page.format(""), "*": ""})
    await model.open(site.url)
    await model.do("click", "Insured")
    await model.do("fill", "Nights", text="2")
    await model.do("click", "Berth 2")
    saved = await model.gate.call("save_recipe", name=name, id=model.sessions[-1], parameters={"nights": 2})
    assert "also stands in step 3" in saved.notes
    site.routes["/"] = page.format("checked")
    await run(model, name, nights=5)
    assert site.paths[-1] == "/quote/true/5"
