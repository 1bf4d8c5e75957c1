"""Whole pricing and region pages, built the ways that site kits and people build them."""

import pytest

from tests.extract.pages import NUMBER, STRING, STRINGS, extract, record, records

SCHEMA = record(
    plans=records(name=STRING, monthly_price={"type": ["number", "null"]}),
    highest_price={**NUMBER, "description": "Highest monthly price"},
)
FRAME = """<header><a href=/>Acme</a><nav><a href=/pricing>Pricing</a><a href=/signup>Free</a></nav></header>
<div class=banner>New: get $200 in credit</div><main>{}</main>
<footer><h4>Plans</h4><ul><li><a href=/a>Startups</a><li><a href=/b>Contact us</a></ul>© 2026 Acme Inc.</footer>"""
PLANS = [("Sprout", "0"), ("Grove", "15"), ("Old Forest", "129")]
EXPECTED = [{"name": name, "monthly_price": int(price)} for name, price in PLANS]
ON_REQUEST = {"name": "Biome", "monthly_price": None}


def each(template: str) -> str:
    return "".join(template.format(name=name, price=price) for name, price in PLANS)


SITES = {
    "price as a first-rank heading": "<h1>Pricing</h1><div class=row>"
    + each(
        "<div class=col><div class=card><div class=card-header><h4>{name}</h4></div><div class=card-body>"
        "<h1 class=card-title>${price}<small>/mo</small></h1><ul><li>10 users included<li>2 GB of storage</ul>"
        "<button>Sign up for free</button></div></div></div>"
    )
    + "</div>",
    "utility classes and a toggle": "<div><h2>Pricing</h2><p>Plans for teams of all sizes</p></div><fieldset>"
    "<label><input type=radio checked><span>Monthly</span></label><label><input type=radio><span>Annually</span>"
    "</label></fieldset><div class='grid grid-cols-3'>"
    + each(
        "<div class='ring-1 p-8'><div class=flex><h3>{name}</h3></div><p>The essentials for client work.</p>"
        "<p class=flex><span class=text-4xl>${price}</span></p><a href=#>Buy plan</a><ul role=list>"
        "<li><svg></svg>5 products<li><svg></svg>Custom reporting<li>Free SSL</ul></div>"
    )
    + "</div>",
    "page builder wrappers": "<h1>Choose wisely</h1>"
    + each(
        "<div class=column><div class=wrap><div class=widget><div><h2>{name}</h2></div></div><div class=widget><div>"
        "<h2>${price}</h2></div></div><div class=widget><p>per month</p></div><div class=widget><a href=#>Go</a></div>"
        "</div></div>"
    ),
    "cards as lists": "<h2>Plans</h2>"
    + each(
        "<div class=columns><ul class=price><li class=header>{name}<li class=grey>$ {price} / month<li>10GB</ul></div>"
    ),
    "eyebrow over a slogan": "<h1>Pricing</h1>"
    + each(
        "<div class=t><p class=e>{name}</p><h3>Everything that you need to ship today</h3><p>${price}/month</p></div>"
    ),
    "words under the amount": "<h1>Pricing</h1>"
    + each(
        "<article><h3>{name}</h3><div><strong>${price}</strong><small>per workspace, per month, before taxes</small>"
        "</div><p>Then $0.10 per GB</p></article>"
    ),
    "a header row of cards": "<h1>Plans</h1><table><thead><tr><td></td>"
    + each("<th><span>Recommended</span><h3>{name}</h3><p>For gardens</p><p><b>${price}</b> / mo</p><a href=#>Try</a>")
    + "<tbody><tr><th colspan=4>Limits<tr><th>Overage<td>$300<td>$200<td>$150<tr><th>Custom domain<td>$500<td>Free"
    "<td>Free</table>",
    "a row for each period": "<h1>Plans</h1><table><tr><th>"
    + each("<th>{name}")
    + "<tr><td>Annual<td>$0<td>$150<td>$1,290<tr><td>Monthly"
    + each("<td>${price}")
    + "</table>",
    "a flat grid": "<h1>Plans</h1><div class=g><div>Plan</div><div>Seats</div><div>Price</div>"
    + each("<div>{name}</div><div>5</div><div>${price}/mo</div>")
    + "</div>",
    "names and prices side by side": "<h1>Plans</h1><div>" + each("<b>{name}</b><span>${price}/mo</span>") + "</div>",
    "features to come": "<h2>Simple plans. Optional add-ons.</h2><p>Overage is billed apart.</p>"
    + each("<div><h3>{name}</h3><p>${price}/mo</p><div>Audit log (coming soon)</div></div>"),
    "links as cards": "<h1>Plans</h1>" + each("<a class=z href=/go><div>{name}</div><div>${price}/mo</div></a>"),
    "custom elements": "<h1>Plans</h1>"
    + each("<plan-card><x-name>{name}</x-name><x-cost>${price}/mo</x-cost></plan-card>"),
    "usage rates first": "<h1>Pricing</h1><h2>Usage</h2><table><tr><th>Resource<th>Rate<tr><td>Egress<td>$0.09 per GB"
    "<tr><td>Builds<td>$0.002 per minute<tr><td>GPU<td>$400 per month<tr><td>IP<td>$2 per month</table>"
    "<h2>Subscriptions</h2><ul>" + each("<li>{name} — ${price}/month") + "</ul>",
    "support tiers after": "<h1>Pricing</h1><section>"
    + each("<div class=c><h3>{name}</h3><p>${price}/mo</p></div>")
    + "</section><section><h2>Support packages</h2><div class=c><h3>Standard</h3><p>$500/mo</p></div>"
    "<div class=c><h3>Premium</h3><p>$2,000/mo</p></div></section>",
    "customer results before": "<h1>Pricing</h1><section><h2>What teams get back</h2><div class=s><h3>Northwind</h3>"
    "<p>$40,000/year</p></div><div class=s><h3>Contoso</h3><p>$9,000/month</p></div></section><section>"
    + each("<div class=c><h3>{name}</h3><p>${price}/mo</p><a href=#>Get started</a></div>")
    + "</section>",
    "old prices in a table below": "<h1>Pricing</h1><div>"
    + each("<div class=c><h3>{name}</h3><p>${price}/mo</p></div>")
    + "</div><h2>Previous pricing (2023)</h2><table><tr><th>Plan<th>Price<tr><td>Basic<td>$5/mo<tr>"
    "<td>Pro<td>$999/mo</table>",
}


@pytest.mark.parametrize("path", ["/", "/pricing"])
@pytest.mark.parametrize("site", SITES)
def test_a_pricing_page_gives_its_plans(site: str, path: str) -> None:
    assert extract(SCHEMA, FRAME.format(SITES[site]), path) == {"plans": EXPECTED, "highest_price": 129}


@pytest.mark.parametrize(
    "words", ["Custom", "Let’s talk", "Contact sales for pricing", "Price on request", "Talk to us"]
)
@pytest.mark.parametrize(
    "template", ["<div><h3>{name}</h3><p>{price}</p></div>", "<li>{name}: {price}</li>", "<tr><td>{name}<td>{price}"]
)
def test_a_plan_priced_on_request_is_listed_without_an_amount(template: str, words: str) -> None:
    rows = each(template.replace("{price}", "${price}/mo")) + template.format(name="Biome", price=words)
    tag = {"<li": "ul", "<tr": "table"}.get(template[:3], "div")
    assert extract(SCHEMA, f"<h1>Pricing</h1><{tag}>{rows}</{tag}>")["plans"] == [*EXPECTED, ON_REQUEST]


def test_a_german_site_is_read_with_an_english_schema() -> None:
    html = """<html lang=de><h1>Preise</h1><table><tr><th>Tarif<th>Preis pro Monat<th>Einrichtung
    <tr><td>Klein<td>kostenlos<td>–<tr><td>Mittel<td>49,90 €<td>99 €<tr><td>Groß<td>1.249 €<td>2.000 €</table>
    <p>Unsere Rechenzentren stehen in Frankfurt, Nürnberg und Zürich.</p>"""
    assert extract(record(highest_price=NUMBER, currency=STRING, regions=STRINGS), html, "/de/preise") == {
        "highest_price": 1249,
        "currency": "EUR",
        "regions": ["Frankfurt", "Nürnberg", "Zürich"],
    }


CODES = ["us-east", "eu-west", "ap-south"]
LISTED = "<ul>" + "".join(f"<li><code>{code}</code>" for code in CODES) + "</ul>"
REGION_PAGES = {
    "title and paragraph": f"<h1>Regions</h1><p>Pick one. You can move later.</p>{LISTED}",
    "slogan": f"<h1>Close to your users</h1><p>Deploy to any of our 3 regions.</p>{LISTED}",
    "status headings": f"<h1>Regions</h1><h2>Available now</h2>{LISTED}<h2>On the roadmap</h2><ul>"
    "<li>sa-east<li>af-south</ul>",
    "paragraph for those to come": f"<h1>Regions</h1>{LISTED}<p>We are also working on sa-east and af-south.</p>",
    "lead-in for those to come": f"<h1>Regions</h1>{LISTED}<p>Launching in 2031:</p><ul><li>sa-east<li>af-south</ul>",
    "mixed heading": f"<h2>Current and upcoming regions</h2>{LISTED[:-5]}<li>sa-east (planned)</ul>",
    "status column": "<h1>Infrastructure</h1><table><tr><th>Name<th>City<th>Status<tr><td>us-east<td>Ashburn<td>Live"
    "<tr><td>eu-west<td>Dublin<td>Live<tr><td>ap-south<td>Mumbai<td>Live<tr><td>sa-east<td>Lima<td>Retired</table>",
    "remark before": f"<h1>Regions</h1><p>More regions are coming soon.</p>{LISTED}",
    "opening dates": "<table><tr><th>Region<th>Opened<tr><td>us-east<td>Q1 2019<tr><td>eu-west<td>Q3 2020"
    "<tr><td>ap-south<td>Q2 2024<tr><td>sa-east<td>Planned</table>",
    "question": "<h2>FAQ</h2><h3>Which regions do you support?</h3><p>We support us-east, eu-west and ap-south.</p>",
    "notice of closing": f"<h1>Regions</h1>{LISTED}<aside><p>sa-east and af-south were shut down in 2024.</p></aside>",
}


@pytest.mark.parametrize("page", REGION_PAGES)
def test_a_regions_page_gives_only_those_in_service(page: str) -> None:
    assert extract(record(regions=STRINGS), FRAME.format(REGION_PAGES[page]), "/where") == {"regions": CODES}
