"""`examples` on extract_structured_data, and the templates that they leave in the store."""

import hashlib
import json
from dataclasses import replace

import pytest

from browsergate.extract import TemplateLayout
from browsergate.extract.templates.rules import FieldRule
from browsergate.policy.grants import LOCAL, Principal
from browsergate.store.templates import TemplateStore
from tests.product import Product
from tests.site import Response

SCHEMA = {"type": "object", "properties": {"vessel": {"type": "string"}, "skipper": {"type": "string"}}}
ALBA = {"vessel": "Alba", "skipper": "Ana Ruiz"}
TERN = {"vessel": "Tern", "skipper": "Di Wu"}


def boat(vessel, skipper):
    return f"<h1>{vessel}</h1><dl><dt>Master</dt><dd>{skipper}</dd><dt>Mate</dt><dd>Bo Lind</dd></dl>"


@pytest.fixture
def site(serve):
    return serve({"/alba": boat(**ALBA), "/tern": boat(**TERN), "/about": "<h1>About us</h1><p>We sell boats.</p>"})


def extract(gate, site, *paths, example=None, **arguments):
    examples = [{"url": f"{site.url}/alba", "data": example}] if example else None
    defaults = {"urls": [site.url + path for path in paths], "schema": SCHEMA, "escalateTo": "fetch"}
    return gate.call("extract_structured_data", **defaults | {"examples": examples} | arguments)


async def test_an_example_teaches_other_pages_and_later_calls(shared_gate, site):
    assert (await extract(shared_gate, site, "/tern")).json() == {}
    result = await extract(shared_gate, site, "/tern", example=ALBA)
    assert result.json() == TERN
    (example,) = result.json(1)["examples"]
    proof = example["evidence"]["/skipper"]
    text = "Alba\nMaster\nAna Ruiz\nMate\nBo Lind"
    assert (proof["quote"], proof["offset"]) == ("Ana Ruiz", text.index("Ana Ruiz"))
    assert proof["sha256"] == hashlib.sha256(text.encode()).hexdigest()
    later = await extract(shared_gate, site, "/tern")
    assert later.json() == TERN and "used on 1 of 1 pages" in later.notes
    assert (await extract(shared_gate, site, "/tern", schema=SCHEMA | {"title": "Another"})).json() == {}


async def test_a_session_extracts_with_the_sites_template(model, site):
    await extract(model.gate, site, "/alba", example=ALBA)
    await model.open(f"{site.url}/tern")
    result = await model.do("extract", schema=SCHEMA)
    assert result.json()["data"] == TERN and "used on 1 of 1 pages" in result.notes


async def test_what_a_linked_style_sheet_hides_is_not_data(shared_gate, serve):
    page = "<link rel=stylesheet href=/s.css><h1>Winch</h1><p class=a>Price: $90</p><p class=b>Price: $70</p>"
    shop = serve({"/": page, "/s.css": Response(".a { display: none }", "text/css")})
    result = await extract(shared_gate, shop, "/", schema={"properties": {"price": {"type": "number"}}})
    assert result.json() == {"price": 70} and "$90" not in result.text


async def test_an_example_that_is_also_a_source_is_fetched_once(shared_gate, site):
    assert (await extract(shared_gate, site, "/alba", example=ALBA)).json() == ALBA
    assert [request.path for request in site.log].count("/alba") == 1


async def test_a_value_that_is_not_on_the_page_is_reported_and_never_returned(shared_gate, site):
    result = await extract(shared_gate, site, "/alba", example=ALBA | {"skipper": "Captain Nemo"})
    assert result.json() == {"vessel": "Alba"}
    assert result.json(1)["examples"][0]["notFound"] == ["/skipper"] and "Not on the example's page" in result.notes


async def test_the_reply_names_the_pages_for_which_the_template_was_dropped(shared_gate, site):
    result = await extract(shared_gate, site, "/about", example=ALBA)
    assert result.json() == {} and f"was dropped for: {site.url}/about" in result.notes


async def test_an_example_that_cannot_be_read_leaves_the_call_standing(shared_gate, site):
    result = await extract(shared_gate, site, "/tern", examples=[{"url": f"{site.url}/gone", "data": ALBA}])
    assert "404" in result.json(1)["examples"][0]["error"] and "was not used" in result.notes


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"example": {"skiper": "Ana"}}, "Did you mean 'skipper'"),
        ({"example": ALBA, "schema": None, "prompt": "the crew"}, "need a schema"),
        ({"examples": [{"url": "http://127.0.0.1/*", "data": ALBA}]}, "with no *"),
    ],
)
async def test_a_bad_example_is_refused_before_any_page_is_read(shared_gate, site, arguments, message):
    assert message in (await extract(shared_gate, site, "/tern", **arguments)).text
    assert not site.log


async def test_what_is_learned_signed_in_is_encrypted_and_survives_a_new_key_and_a_backup(product, site, tmp_path):
    assert product.cli("profiles", "create", "yard").returncode == 0
    async with product.connect() as gate:
        profile = {"profile": {"id": "yard"}}
        assert (await extract(gate, site, "/tern", example=ALBA, sessionOptions=profile)).json() == TERN
    assert b"Ana Ruiz" not in product.stored_bytes() and b"Master" not in product.stored_bytes()
    assert product.cli("secrets", "rotate-key", "--forget-old").returncode == 0
    assert product.cli("store", "backup", tmp_path / "backup").returncode == 0
    restored = Product(tmp_path / "restored")
    assert restored.cli("store", "restore", tmp_path / "backup").returncode == 0
    assert json.loads(restored.cli("templates", "list", "--json").stdout)[0]["fields"] == ["/vessel", "/skipper"]


def test_the_command_line_teaches_lists_and_deletes(cli, site, tmp_path):
    file = tmp_path / "examples.json"
    file.write_text(json.dumps([{"url": f"{site.url}/alba", "data": ALBA}], indent=1), "utf-8-sig", newline="\r\n")
    asked = "extract", f"{site.url}/tern", "--schema", json.dumps(SCHEMA), "--escalate-to", "fetch"
    assert "Di Wu" in cli(*asked, "--examples", file).stdout
    assert "/vessel, /skipper" in cli("templates", "list").stdout
    assert cli("templates", "delete", site.url.upper()).returncode == 0
    assert "there is no template" in cli("templates", "delete", site.url).stderr


@pytest.mark.parametrize("stranger", [Principal("bo", tenant=LOCAL.tenant), replace(LOCAL, tenant="other")])
async def test_a_template_belongs_to_its_owner(run, stranger):
    mine, theirs = (TemplateStore(run.repositories.store, who) for who in (LOCAL, stranger))
    id = mine.id_of("yard.example", SCHEMA)
    await mine.save(id, "yard.example", TemplateLayout("https://yard.example/", FieldRule()), str, sealed=False)
    assert theirs.id_of("yard.example", SCHEMA) != id
    assert ((await theirs.load(id)).layouts, await theirs.all()) == ((), [])
    assert (await theirs.delete(id), await theirs.delete("yard.example")) == (0, 0)
    assert [each.id for each in await mine.all()] == [id]
