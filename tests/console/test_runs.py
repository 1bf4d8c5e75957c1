"""Finding a run, and seeing what it did."""

import csv
import json
import re

import pytest
from playwright.async_api import expect

from browsergate.console.pages.evidence import split_at
from tests.console.office import VENDOR, result_of
from tests.product import Product
from tests.server.http.service import until
from tests.site import Site

PLANS = {
    "type": "array",
    "items": {"type": "object", "properties": {"name": {"type": "string"}, "price": {"type": "number"}}},
}
SCHEMA = {"type": "object", "properties": {"plans": PLANS, "founder": {"type": "string"}}}
HOSTILE = '"></textarea></pre><img src=x onerror=alert(1)><script>alert(2)</script>{{7*7}}'
FORMULA = "=1+1<i>"


@pytest.fixture(scope="module")
async def extraction(office):
    site = Site(VENDOR)
    result = await office.alice.gate.call("extract_structured_data", urls=[f"{site.url}/pricing.html"], schema=SCHEMA)
    site.close()
    return result


async def test_runs_are_found_by_caller_tool_domain_outcome_and_time(office, sitting, extraction):
    refused = await office.alice.gate.call(
        "scrape_webpage", url="https://inbox.webmail.example/", outputFormat=["markdown"]
    )
    both = {extraction.meta["run"], refused.meta["run"]}

    def found(query):
        return {run for run in both if f"/runs/{run}" in office["vera"].get(f"/runs?{query}").text}

    assert found("who=alice") == found("since=2020-01-01T00:00") == both
    assert found("who=gus") == found("until=2020-01-01T00:00") == found("domain=mail.example") == set()
    assert found("tool=extract_structured_data") == found("outcome=ok") == {extraction.meta["run"]}
    assert found("outcome=policy_denied") == found("outcome=failed") == {refused.meta["run"]}
    for query in ("since=yesterday", "older=nan", "who=%00"):
        assert office["vera"].get(f"/runs?{query}").status_code == 400

    vera = await sitting("vera")
    await vera.by_keyboard(vera.link("Runs"))
    assert await vera.faults() == []
    await vera.by_keyboard(vera.page.get_by_label("Domain"), "webmail.example")
    await vera.by_keyboard(vera.link("scrape_webpage"))
    await vera.shows("scrape_webpage, by network.deny_domains")


async def test_older_runs_follow_on_with_none_lost_or_repeated(office, sitting):
    token = office.service.token("busy", tenant="acme")
    for _ in range(53):
        office.service.call(token, "list_profiles", {})
    vera = await sitting("vera")
    await vera.go("/runs?who=busy")
    links, read = vera.main.locator("tbody a"), "links => links.map(link => link.href)"
    first = await links.evaluate_all(read)
    await vera.link("Older").click()
    await expect(links).to_have_count(3)
    assert len({*first, *await links.evaluate_all(read)}) == 53


async def test_a_value_opens_its_quote_in_the_stored_page(sitting, extraction):
    vera, proof = await sitting("vera"), extraction.json(1)["evidence"]["/plans/1/price"]
    await vera.go(f"/runs/{extraction.meta['run']}")
    await vera.shows("Not found: /founder")
    await expect(vera.main.locator(".timeline .render")).to_have_text("Render")
    assert await vera.faults() == []
    await vera.by_keyboard(vera.link("/plans/1/price"))
    assert await vera.main.locator("mark").text_content() == proof["quote"]
    await expect(vera.main.locator("mark")).to_be_in_viewport()
    await vera.shows(f"{proof['sha256']} matches")
    assert await vera.faults() == []


@pytest.mark.parametrize(
    ("text", "before"),
    [("From $19 a month\n$19\n", "From $19 a month\n"), ("$199, $19.50 or $19.", "$199, $19.50 or "), ("US$19", "US")],
)
def test_a_short_quote_is_marked_where_it_stands_alone(text, before):
    assert split_at("$19", text)[:2] == (before, "$19")


async def test_a_bundle_verifies_on_another_machine_until_it_is_changed(sitting, extraction, tmp_path):
    vera, run, elsewhere = await sitting("vera"), extraction.meta["run"], Product(tmp_path / "elsewhere")
    await vera.go("/audit")
    key = await vera.main.locator("dd code").first.inner_text()
    await vera.go(f"/runs/{run}")
    await vera.tab_to(vera.link("Export bundle"))
    async with vera.page.expect_download() as download:
        await vera.page.keyboard.press("Enter")
    file = await (await download.value).path()
    assert {json.loads(line).get("run", run) for line in file.read_text().splitlines()} == {run}
    assert f"entries of run {run}" in elsewhere.cli("audit", "verify", file, "--key", key).stdout
    file.write_text(file.read_text().replace('"alice"', '"mallory"', 1))
    assert "FAULT" in elsewhere.cli("audit", "verify", file, "--key", key).stdout


async def test_a_session_replays_step_by_step_with_pictures(office, sitting, alice, shop):
    def pictured(result):
        until(lambda: "Picture" in office["vera"].get(f"/runs/{result.meta['run']}").text)
        return result.meta["run"]

    opened = pictured(await alice.open(shop.url))
    pictured(await alice.do("click", "Checkout"))
    read = await alice.do("extract", schema={"type": "object", "properties": {"price": {"type": "number"}}})
    assert "/evidence/" in office["vera"].get(f"/runs/{read.meta['run']}").text
    vera = await sitting("vera")
    await vera.go(f"/runs/{opened}/replay")
    picture = vera.main.get_by_role("img")
    first = await picture.get_attribute("src")
    await vera.page.keyboard.press("ArrowRight")
    await vera.shows("step 2 of 3")
    await expect(vera.main.locator(".timeline")).to_contain_text('click link "Checkout"')
    assert (await vera.picture_width(picture), await picture.get_attribute("src") != first) == (1280, True)
    assert await vera.faults() == []


async def test_another_tenant_finds_nothing_of_a_run(office, extraction):
    run, gail = extraction.meta["run"], office["gail"]
    evidence = office["vera"].get(f"/runs/{run}").text.partition("/evidence/")[2].partition("#")[0]
    for path in ("", "/replay", "/bundle", f"/evidence/{evidence}"):
        assert (office["vera"].get(f"/runs/{run}{path}").status_code, gail.get(f"/runs/{run}{path}").status_code) == (
            200,
            404,
        )
    assert "alice" not in gail.get("/runs").text + gail.get("/runs.csv").text + gail.get(f"/runs?id={run}").text
    # A page's text is not served as a picture, where a browser might take it for something else.
    text = extraction.json(1)["evidence"]["/plans/0/name"]["sha256"]
    assert office["vera"].get(f"/runs/{run}/pictures/{text}").status_code == 404


async def test_markup_and_formulas_stay_text_in_pages_and_exports(office, sitting, alice, serve):
    escaped = HOSTILE.replace("<", "&lt;").replace('"', "&quot;")
    form = f'<form method=post><input name="{escaped}" value="{escaped}"><button aria-label="{escaped}" id=b>Go</button></form>'
    site = serve({"*": f"<title>{escaped}</title><h1>{escaped}</h1><p>Colour: red</p>{form}"})
    schema = {"type": "object", "properties": {"colour": {"type": "string"}}}
    read = await alice.gate.call(
        "extract_structured_data", urls=[f"{site.url}/?{HOSTILE}"], schema=schema, prompt=HOSTILE
    )
    button = re.search(r"button .*\[ref=(e\d+)", (await alice.open(site.url)).text)[1]
    held = await alice.do("click", ref=button)
    assert held.code == "approval_required"
    root = await sitting("root")

    async def is_text():
        await root.shows("onerror=alert(1)")
        assert await root.main.locator("script, i, img[src=x]").count() == 0

    await root.shows(HOSTILE)
    await is_text()
    await root.by_keyboard(root.page.get_by_label("Reason"), HOSTILE)
    await result_of(alice, held)
    for path in (f"/runs/{held.meta['run']}", f"/runs/{held.meta['run']}/replay", f"/runs/{read.meta['run']}"):
        await root.go(path)
        await is_text()
    await root.by_keyboard(root.link("/colour"))
    await is_text()
    await root.go(f"/runs?who={HOSTILE}")
    await expect(root.page.get_by_label("Who")).to_have_value(HOSTILE)
    assert [url for url in root.requests if not url.startswith(f"{office.url}/console/")] == []

    office.service.call(office.service.token(FORMULA, tenant="acme"), "list_profiles", {})
    [row] = csv.DictReader(office["root"].get("/runs.csv?who=%3D1%2B1%3Ci%3E").text.splitlines())
    assert row["owner"] == f"'{FORMULA}"
    bundle = office["root"].get(f"/runs/{read.meta['run']}/bundle")
    assert bundle.headers["content-disposition"].startswith("attachment")
    assert json.loads(bundle.text.splitlines()[1])["arguments"]["prompt"] == HOSTILE
