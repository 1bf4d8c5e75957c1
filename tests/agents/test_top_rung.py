"""`escalateTo: "agent"`: an agent is sent for the missing fields alone, and only when asked and allowed."""

import pytest

from tests.agents.providers import Reply, act, click, report
from tests.site import Response, redirect

PLAN = """<title>Plan</title><h1>Our plan</h1><p>Everything that a small team needs to keep its work in one place.</p>
<div id=panel><p>Seats: 5</p></div>
<button role=tab onclick="fetch('/panel').then(r => r.text()).then(t => panel.innerHTML = t)">More</button>"""
LOGIN = """<title>Sign in</title><h1>Sign in</h1>
<form method=post action=/login><input type=password name=p aria-label=Password><button>Enter</button></form>"""
SCHEMA = {"type": "object", "properties": {"seats": {"type": "integer"}, "warranty": {"type": "string"}}}


@pytest.fixture
def site(serve):
    async def account(request):
        inside = Response("<title>Account</title><h1>Account</h1><p>Seats: 7</p><p>Warranty: lifetime</p>")
        return await (inside if request.cookies.get("in") else Response(LOGIN))(request)

    signs_in = redirect("/account", 303)
    signs_in.headers["Set-Cookie"] = "in=1"
    routes = {"/": PLAN, "/panel": "<p>Seats: 1</p><p>Warranty: two years</p>", "/plain": "<p>Seats: 5</p>"}
    return serve(routes | {"/account": account, "/login": signs_in})


@pytest.fixture
def extract(rig, site):
    async def call(path="/", **arguments):
        given = {"urls": [site.url + path], "schema": SCHEMA, "escalateTo": "agent"} | arguments
        return await rig.call("extract_structured_data", **given)

    return call


async def test_a_tab_is_opened_for_the_missing_field_and_what_was_found_before_stays(rig, site, extract):
    rig.models.script(click("More"))
    result = await extract()
    assert result.json() == {"seats": 5, "warranty": "two years"}
    assert result.meta["step"] == "agent"
    evidence = result.json(1)["evidence"]["/warranty"]
    assert (evidence["url"], evidence["quote"]) == (f"{site.url}/", "Warranty: two years")
    (request,) = rig.models.requests
    assert "/warranty" in request.text
    assert "/seats" not in request.text


async def test_what_the_agent_says_is_no_evidence(rig, extract):
    rig.models.script(Reply("The warranty is ten years."), report(("/warranty", "ten years", "Warranty: ten years")))
    assert (await extract()).json() == {"seats": 5}


async def test_what_only_a_model_can_read_on_the_agents_page_is_still_quoted(rig, site, extract):
    sentence = "We mend it free for two years."
    site.routes["/panel"] = f"<p>{sentence}</p><p>That is all the warranty that you will ever need.</p>"
    rig.models.script(click("More"), Reply("done"), report(("/warranty", "two years", sentence)))
    result = await extract()
    assert result.json() == {"seats": 5, "warranty": "two years"}
    assert result.json(1)["evidence"]["/warranty"]["quote"] == sentence


@pytest.mark.parametrize("approves", [True, False])
async def test_a_login_is_passed_only_with_a_persons_approval(rig, site, extract, approves):
    rig.approves = approves
    rig.models.script(click("Enter"))
    result = await extract("/account")
    assert ("/login" in site.paths) is approves
    if approves:
        assert result.json() == {"seats": 7, "warranty": "lifetime"}
    else:
        assert result.code == "approval_denied"


async def test_an_agent_that_runs_out_of_steps_leaves_the_result_as_it_was(rig, extract):
    rig.grant("budget = { agent = { steps = 1 } }")
    rig.models.script(act({"action": "scroll", "dy": 100}), report())
    result = await extract()
    assert result.json() == {"seats": 5}
    assert "budget.agent.steps" in result.notes


async def test_no_agent_starts_unasked_ungranted_or_with_nothing_to_press(rig, extract):
    assert (await extract(escalateTo="render")).json() == {"seats": 5}
    assert (await extract("/account", escalateTo="render")).code == "needs_interaction"
    assert "no page had a form, tab or login" in (await extract("/plain")).notes
    rig.grant('tools = ["extract_structured_data"]')
    ungranted = await extract()
    assert ungranted.json() == {"seats": 5}
    assert 'tools = ["extract_structured_data", "browser_use_agent"]' in ungranted.notes
    assert rig.models.requests == []


async def test_a_profile_that_is_only_for_reading_is_not_handed_to_an_agent(rig, site, extract):
    rig.product.cli("profiles", "create", "reader", "--site", site.address, "--tool", "extract_structured_data")
    result = await extract(sessionOptions={"profile": {"id": "reader"}})
    assert (result.json(), rig.models.requests) == ({"seats": 5}, [])
    assert "may not be used by browser_use_agent" in result.notes


async def test_each_site_gets_an_agent_of_its_own_and_a_crawl_finds_where_to_start(rig, site, serve, extract):
    other = serve(
        {
            "/": "<p>Welcome. <a href='/plan'>Plan and warranty</a></p>",
            "/plan": PLAN,
            "/panel": "<p>Warranty: one year</p>",
        }
    )
    rig.models.script(then=click("More"))
    rows = (await extract(urls=[site.url, f"{other.url}/*"], perSite=True)).json()
    assert [row["data"]["warranty"] for row in rows] == ["two years", "one year"]
