"""Recipes of scrapes and extractions, and the commands."""

import json

import pytest

from browsergate.errors import InvalidInput
from browsergate.recipes.recipe import Recipe
from tests.pages import page

SCHEMA = {"type": "object", "properties": {"name": {"type": "string"}, "price": {"type": "number"}}}


def offer(name, price):
    product = {"@type": "Product", "name": name, "offers": {"@type": "Offer", "price": price, "priceCurrency": "EUR"}}
    return f"<script type=application/ld+json>{json.dumps(product)}</script><h1>{name}</h1><p>Price: €{price}</p>"


async def test_cron_is_told_of_a_changed_price_by_the_exit_status(model, serve, name):
    site, cli = serve({"/rope": offer("Rope", 12), "/oak oar": offer("Oar", 80)}), model.gate.product.cli
    done = await model.gate.call(
        "extract_structured_data", urls=[f"{site.url}/rope"], schema=SCHEMA, escalateTo="fetch"
    )
    await model.gate.call("save_recipe", name=name, id=done.meta["run"], parameters={"item": "rope"})
    other = await model.gate.call("run_recipe", name=name, parameters={"item": "oak oar"})
    assert other.json() == {"name": "Oar", "price": 80}
    assert (await model.gate.call("run_recipe", name=name, parameters={"item": "../admin"})).code == "invalid_input"
    await model.gate.call("run_recipe", name=name)
    assert cli("recipes", "run", name).returncode == 0
    site.routes["/rope"] = offer("Rope", 14)
    changed = cli("recipes", "run", name, "--json")
    assert changed.returncode == 10
    assert json.loads(changed.stdout)["changes"] == [{"before": 12, "after": 14, "pointer": "/price"}]


async def test_a_recipe_keeps_its_profile_by_name_and_no_token(model, serve, name):
    site, cli = serve({"/": page("Tides")}), model.gate.product.cli
    profile = (await model.gate.call("create_profile", name="tides")).json()["id"]
    options = {"profile": {"id": profile}}
    done = await model.gate.call("scrape_webpage", url=f"{site.url}/?token=s3cr3t-value", sessionOptions=options)
    await model.gate.call("save_recipe", name=name, id=done.meta["run"])
    exported = json.loads(cli("recipes", "export", name).stdout)
    assert exported["arguments"] == {
        "url": site.url + "/?token={{token}}",
        "sessionOptions": {"profile": {"id": "tides"}},
    }
    assert "Tides" in (await model.gate.call("run_recipe", name=name, parameters={"token": "another-one"})).text
    assert site.log[-1].query == "token=another-one"
    assert cli("recipes", "delete", name).returncode == 0
    assert (await model.gate.call("run_recipe", name=name)).code == "not_found"


FILE = {"format": 1, "name": "Gezeiten für Kiel", "tool": "browser_open", "arguments": {"url": "https://a.example/"}}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_is_read_as_editors_save_it(encoding):
    text = json.dumps(FILE, indent=2, ensure_ascii=False).replace("\n", "\r\n")
    assert Recipe.parse(text.encode(encoding)).name == "Gezeiten für Kiel"


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"tool": "delete_profile"}, "tool"),
        ({"tool": "scrape_webpage", "steps": [{"action": "reload"}]}, "takes no steps"),
        ({"steps": [{"action": "click", "x": 5, "y": 5}]}, "needs a `target`"),
        ({"steps": [{"action": "click", "ref": "e3"}]}, "lasts for one session"),
        ({"steps": [{"action": "navigate"}]}, "needs `url`"),
        ({"steps": [{"action": "click", "target": {"role": "link", "position": [3, 2]}}]}, "position"),
    ],
)
def test_a_faulty_file_is_refused_with_the_reason(change, reason):
    with pytest.raises(InvalidInput, match=reason):
        Recipe.parse(json.dumps(FILE | change).encode())
