from aiohttp import web
from mcp.types import ElicitResult

from tests.product import OPEN_LOOPBACK
from tests.site import Response

SID = "9f8e7d6c5b4a39281706"


def grant(profiles):
    return f'{OPEN_LOOPBACK}[[grant]]\nwho = ["local"]\nprofiles = "{profiles}"\n'


async def account(request):
    if request.cookies.get("sid") != SID:
        return web.Response(text="<h1>Welcome, visitor</h1>", content_type="text/html")
    orders = "".join(f"<p>Order {number}: one teapot for Alice.</p>" for number in range(100))
    return web.Response(text=f"<h1>Session {SID}</h1>{orders}", content_type="text/html")


async def scrape(gate, url, profile=None, **more):
    options = {"profile": {"id": profile}} if profile else {}
    return await gate.call("scrape_webpage", url=url, outputFormat=["markdown"], sessionOptions=options, **more)


async def test_the_tools_answer_as_hyperbrowsers_do_and_obey_the_grant(product, cli, gate):
    product.configure(grant("allow"))
    others = cli("profiles", "create", "--owner", "bob").stdout.strip()
    first = (await gate.call("create_profile")).json()
    terms = {"name": "shop", "purpose": "orders", "sites": ["https://Shop.example/"], "expiresInDays": 1}
    second = (await gate.call("create_profile", **terms)).json()
    assert {"id", "name", "teamId", "createdAt", "updatedAt"} <= first.keys()
    assert second["sites"] == ["shop.example"]
    assert second["expiresAt"] > second["createdAt"]
    listed = (await gate.call("list_profiles", page=2, limit=1)).json()
    assert listed == {"profiles": [first], "totalCount": 2, "page": 2, "perPage": 1}

    for wrong in {"name": "shop"}, {"sites": ["*"]}, {"sites": ["a b"]}, {"tools": ["scrap"]}, {"expiresInDays": 0}:
        assert (await gate.call("create_profile", **wrong)).code == "invalid_input"
    assert (await gate.call("delete_profile", profileId=others)).code == "not_found"
    deleted = await gate.call("delete_profile", profileId=first["id"])
    assert deleted.text == f"Successfully deleted profile with ID: {first['id']}"

    product.configure(grant("deny"))
    assert (await gate.call("create_profile")).code == "policy_denied"
    assert (await gate.call("delete_profile", profileId="shop")).code == "policy_denied"
    assert (await gate.call("list_profiles")).json()["profiles"] == [second]


async def test_by_default_a_person_approves_creating_and_deleting(product):
    asked, answers = [], [False, True, False]

    async def person(_context, question):
        asked.append(question.message)
        return ElicitResult(action="accept", content={"approve": answers.pop(0)})

    async with product.connect(elicitation_callback=person) as gate:
        assert (await gate.call("create_profile", name="shop")).code == "approval_denied"
        assert (await gate.call("create_profile", name="shop")).code is None
        assert (await gate.call("delete_profile", profileId="shop")).code == "approval_denied"
        assert (await gate.call("list_profiles")).json()["totalCount"] == 1
    assert "Creating profile shop" in asked[0]
    assert "Deleting profile shop" in asked[2]


async def test_a_sign_in_survives_a_restart_is_read_over_http_and_is_never_stored_in_the_clear(product, serve):
    product.configure(grant("allow"))
    signs_in = Response(f"<h1>Your session is {SID}</h1>", headers={"Set-Cookie": f"sid={SID}; HttpOnly"})
    site = serve({"/enter": signs_in, "/account": account})
    async with product.connect() as gate:
        await gate.call("create_profile", name="shop")
        assert SID not in (await scrape(gate, f"{site.url}/enter", "shop")).text
    async with product.connect() as gate:
        signed_in = await scrape(gate, f"{site.url}/account", "shop", maxTokens=100)
        assert "visitor" in (await scrape(gate, f"{site.url}/account")).text
    assert "teapot" in signed_in.text
    assert SID not in signed_in.text
    assert signed_in.meta["step"] == "fetch"
    assert not [word for word in (SID, "teapot") if word.encode() in product.stored_bytes()]
