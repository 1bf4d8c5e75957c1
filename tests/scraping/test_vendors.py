"""The main job, through MCP, on vendor sites that are built in different ways."""

import hashlib
import json
import subprocess
from pathlib import Path

import jsonschema
import pytest

from tests.pages import fan, page
from tests.site import Response

SITES = Path(__file__).parents[1] / "sites"
PLAN = {"type": "object", "properties": {"name": {"type": "string"}, "price": {"type": "number"}}, "required": ["name"]}
SCHEMA = {
    "type": "object",
    "properties": {
        "regions": {"type": "array", "items": {"type": "string"}},
        "plans": {"type": "array", "items": PLAN},
        "highest_price": {"type": "number"},
    },
    "required": ["regions", "plans", "highest_price"],
}
BLOG = page("Our first year", body="<p>The Enterprise deal that we lost was worth $48,000 a month.</p>")


def expected(regions, **plans):
    listed = [{"name": name, "price": price} for name, price in plans.items()]
    return {"regions": regions, "plans": listed, "highest_price": max(plans.values())}


def cards(pricing=lambda html: page("Pricing", body=html)):
    card = '<div class="c"><h3>{}</h3><p><span>{}</span> per month</p><ul><li>{} seats</li></ul><a href="/buy">Start</a></div>'
    plans = [("Solo", "$9.50", 1), ("Studio", "$79", 10), ("Agency", "$1,249", 100)]
    links = (
        ("/blog/first-year", "Blog"),
        ("/pricing", "Pricing"),
        ("/docs/regions", "Regions"),
        *(f"/{n}" for n in range(20)),
    )
    routes = fan(20) | {
        "/": page("Lumen", *links, body="<p>From $9.50 a month.</p>"),
        "/pricing": pricing(f"<section>{''.join(card.format(*plan) for plan in plans)}</section>"),
        "/docs/regions": page(
            "Regions", body="<h2>Supported regions</h2><ul><li>Oslo</li><li>Toronto</li><li>Sydney</li></ul>"
        ),
        "/blog/first-year": BLOG,
    }
    return routes, expected(["Oslo", "Toronto", "Sydney"], Solo=9.5, Studio=79, Agency=1249)


def transposed():
    table = """<table><tr><td></td><th>Basis</th><th>Plus</th><th>Konzern</th></tr>
    <tr><th>Speicher</th><td>50 GB</td><td>500 GB</td><td>5.000 GB</td></tr>
    <tr><th>Preis pro Monat</th><td>19,90 €</td><td>249,00 €</td><td>1.249,00 €</td></tr></table>"""
    regions = "<table><tr><th>Region</th><th>Status</th></tr><tr><td>Berlin</td><td>Live</td></tr><tr><td>Wien</td><td>Live</td></tr></table>"
    routes = {
        "/": page("Nordlicht", ("/preise", "Preise"), ("/standorte", "Standorte"), ("/blog/jahr", "Blog")),
        "/preise": page("Preise", body=table),
        "/standorte": page("Standorte", body=regions),
        "/blog/jahr": BLOG,
    }
    return routes, expected(["Berlin", "Wien"], Basis=19.9, Plus=249, Konzern=1249)


def react():
    build = [SITES / "node_modules/.bin/esbuild", "vendor.jsx", "--bundle", "--minify", "--jsx=automatic"]
    shell = '<!doctype html><title>Kestrel</title><div id="root"></div><script type="module" src="/app.js"></script>'
    plans = [{"name": "Hobby", "cents": 500}, {"name": "Crew", "cents": 6000}, {"name": "Fleet", "cents": 210_000}]
    routes = {
        "*": shell,
        "/app.js": Response(subprocess.check_output(build, cwd=SITES), "text/javascript"),
        "/api/plans": Response(json.dumps(plans), "application/json", delay=0.05),
        "/api/locations": Response('["us-east-1", "eu-west-2"]', "application/json", delay=0.05),
    }
    return routes, expected(["us-east-1", "eu-west-2"], Hobby=5, Crew=60, Fleet=2100)


def behind(library, setup):
    """The prices are drawn only once the banner has an answer, and the site is told if tracking was accepted."""

    def pricing(html):
        draw = f"function answered(tracking) {{ if (tracking) fetch('/tracked'); app.innerHTML = `<h1>Pricing</h1>{html}` }}"
        return f"<!doctype html><html lang=en><title>Pricing</title><body><main id=app></main><script>{draw}</script>{setup}"

    routes, data = cards(pricing)
    for path, file in library.items():
        routes[path] = Response(
            (SITES / "node_modules" / file).read_bytes(), "text/css" if path.endswith("css") else "text/javascript"
        )
    return routes, data


def cookieconsent():
    library = {
        "/cc.js": "vanilla-cookieconsent/dist/cookieconsent.umd.js",
        "/cc.css": "vanilla-cookieconsent/dist/cookieconsent.css",
    }
    modal = {"title": "We use cookies", "acceptAllBtn": "Accept all", "acceptNecessaryBtn": "Reject all"}
    language = {"default": "en", "translations": {"en": {"consentModal": modal, "preferencesModal": {"sections": []}}}}
    run = f"""CookieConsent.run({{hideFromBots: false, disablePageInteraction: true, language: {json.dumps(language)},
        categories: {{necessary: {{enabled: true, readOnly: true}}, analytics: {{}}}},
        onConsent: () => answered(CookieConsent.acceptedCategory("analytics"))}})"""
    return behind(library, f'<link rel=stylesheet href="/cc.css"><script src="/cc.js"></script><script>{run}</script>')


def klaro():
    config = (
        "var klaroConfig = {mustConsent: true, acceptAll: true, services: [{name: 'stats', purposes: ['analytics']}]}"
    )
    watch = "klaro.getManager().watch({update: (manager, event) => event == 'saveConsents' && answered(manager.consents.stats)})"
    return behind(
        {"/klaro.js": "klaro/dist/klaro.js"},
        f'<script>{config}</script><script src="/klaro.js"></script><script>{watch}</script>',
    )


def leaves(value, pointer=""):
    members = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else None
    return (
        [pointer]
        if members is None
        else [leaf for key, member in members for leaf in leaves(member, f"{pointer}/{key}")]
    )


@pytest.fixture
def extract(shared_gate):
    async def extract(*urls, **arguments):
        arguments = {"schema": SCHEMA, "prompt": "Regions, plans and the highest price"} | arguments
        return await shared_gate.call("extract_structured_data", urls=urls, **arguments)

    return extract


@pytest.mark.parametrize("vendor", [cards, transposed, react, cookieconsent, klaro])
async def test_one_call_gives_regions_plans_and_the_highest_price_with_evidence(serve, extract, vendor):
    routes, data = vendor()
    site = serve(routes)
    result = await extract(f"{site.url}/*")
    assert result.json() == data
    jsonschema.validate(result.json(), SCHEMA)
    assert sorted(result.json(1)["evidence"]) == sorted(leaves(data))
    assert result.json(1)["missing"] == []
    assert "/tracked" not in site.paths


async def test_each_quote_stands_in_the_stored_text_that_its_hash_names(serve, extract, shared_gate):
    result = await extract(f"{serve(transposed()[0]).url}/*")
    evidence = result.json(1)["evidence"].values()
    for sha256 in {each["sha256"] for each in evidence}:
        text = shared_gate.product.cli("runs", result.meta["run"], "--text", sha256).stdout
        assert hashlib.sha256(text.encode()).hexdigest() == sha256
        assert all(each["quote"] in text for each in evidence if each["sha256"] == sha256)


async def test_the_crawl_stops_once_it_has_what_it_needs(serve, extract):
    site = serve(cards()[0])
    await extract(f"{site.url}/*")
    assert set(site.paths) == {"/robots.txt", "/sitemap.xml", "/", "/pricing", "/docs/regions"}


async def test_what_is_not_on_the_site_is_missing_and_not_invented(serve, extract):
    site = serve({"/": page("Lumen", ("/blog/first-year", "Blog")), "/blog/first-year": BLOG})
    result = await extract(f"{site.url}/*")
    assert result.json() == {}
    assert {each["pointer"] for each in result.json(1)["missing"]} == {"/regions", "/plans", "/highest_price"}
    assert result.meta["valid"] is False


async def test_a_wildcard_keeps_the_crawl_under_its_path(serve, extract):
    site = serve({"/docs/": page("Docs", "/docs/regions", "/pricing"), **cards()[0]})
    assert list((await extract(f"{site.url}/docs/*")).json()) == ["regions"]
    assert "/pricing" not in site.paths


async def test_twenty_vendors_in_one_call_each_get_a_result_or_an_error_of_their_own(serve, extract):
    vendors = [(cards, transposed)[number % 2]() for number in range(19)]
    urls = [f"{serve(routes).url}/*" for routes, _ in vendors] + [f"{serve(host='127.0.0.2').url}/*"]
    result = await extract(*urls, perSite=True)
    rows = result.json()
    assert [row["data"] for row in rows[:19]] == [data for _, data in vendors]
    assert rows[19]["error"].startswith("policy_denied:")
    assert result.json(1)["evidence"]["/0/data/highest_price"]["url"] == urls[0].replace("*", "pricing")
