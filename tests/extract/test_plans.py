from itertools import cycle
from typing import Any

import pytest

from tests.extract.layouts import PLAN_DISTRACTIONS, PLAN_LAYOUTS, PLANS, PRICES
from tests.extract.pages import BOOLEAN, NUMBER, STRING, STRINGS, VENDOR, extract, extractor, record, records


@pytest.mark.parametrize(("layout", "distraction"), list(zip([*PLAN_LAYOUTS] * 2, cycle(PLAN_DISTRACTIONS))))
def test_plans_are_read_from_any_layout_and_nothing_else_is_a_plan(layout: str, distraction: str) -> None:
    html = f"<main><h1>Simple pricing</h1>{PLAN_LAYOUTS[layout]}{PLAN_DISTRACTIONS[distraction]}</main>"
    assert extract(VENDOR, html) == {"plans": PLANS, "highest_price": 1249}


def card(name: str, *lines: str) -> str:
    return f"<div class=c><h3>{name}</h3>{''.join(f'<p>{line}</p>' for line in lines)}</div>"


TIERS = (
    "<title>Pricing | Acme Cloud</title><h1>Pricing</h1><div>"
    + card("Hobby", "Free", "For side projects and trying things", "<ul><li>1 user<li>5 GB storage</ul>")
    + card(
        "Pro",
        "$20 per user / month",
        "or $200 per user / year",
        "<ul><li>Up to 10 users<li>100 GB storage<li><s>SSO</s></ul>",
    )
    + card(
        "Business", "$90 per user / month", "or $900 per user / year", "<ul><li>50 users<li>1 TB storage<li>SSO</ul>"
    )
    + card("Enterprise", "Contact us", "<ul><li>Unlimited users<li>SSO</ul>")
    + "</div><p>Every paid plan has a 14-day free trial.</p>"
)


@pytest.mark.parametrize(
    ("name", "schema", "value"),
    [
        ("highest_price", NUMBER, 90),
        ("maxPrice", {"type": "integer"}, 90),
        ("highest_price", STRING, "$90"),
        ("highestMonthlyPriceUsd", NUMBER, 90),
        ("highest_listed_price_per_month", NUMBER, 90),
        ("top_tier_price", NUMBER, 90),
        ("most_expensive_plan_cost", NUMBER, 90),
        ("highest_annual_price", NUMBER, 900),
        ("hoechsterPreis", NUMBER, 90),
        ("ceiling", {**NUMBER, "description": "The highest monthly price of any plan, in dollars"}, 90),
        ("price_ceiling", {**NUMBER, "description": "What the dearest plan costs per month"}, 90),
        ("x1", {**NUMBER, "title": "Highest price"}, 90),
        ("price", {**NUMBER, "description": "Highest published plan price (not add-ons)"}, 90),
        ("lowest_price", NUMBER, 0),
        ("cheapest_paid_price", NUMBER, 20),
        ("startingPrice", NUMBER, 20),
        ("most_expensive_plan", STRING, "Business"),
        ("highest_priced_plan_name", STRING, "Business"),
        ("top_plan", record(name=STRING, price=NUMBER), {"name": "Business", "price": 90}),
        ("highest_price", record(value=NUMBER, currency=STRING), {"value": 90, "currency": "USD"}),
        ("highest_price", record(amount=NUMBER, plan=STRING), {"amount": 90, "plan": "Business"}),
        ("highest_price_plan", STRING, "Business"),
        ("highest_price_currency", STRING, "USD"),
        ("price_range", record(min=NUMBER, max=NUMBER), {"min": 0, "max": 90}),
        ("pricing", record(highest=NUMBER, currency=STRING), {"highest": 90, "currency": "USD"}),
        ("number_of_plans", {"type": "integer"}, 4),
        ("planCount", NUMBER, 4),
        ("plan_names", STRINGS, ["Hobby", "Pro", "Business", "Enterprise"]),
        ("tiers", STRINGS, ["Hobby", "Pro", "Business", "Enterprise"]),
        ("prices", {"type": "array", "items": NUMBER}, [0, 20, 90]),
        ("prices", {"type": "object", "additionalProperties": NUMBER}, {"Hobby": 0, "Pro": 20, "Business": 90}),
        ("pro_price", NUMBER, 20),
        ("businessPlanYearlyPrice", NUMBER, 900),
        ("pro_storage", STRING, "100 GB"),
        ("pro_plan_features", STRINGS, ["Up to 10 users", "100 GB storage"]),
        ("pro", record(price=NUMBER, max_users=NUMBER), {"price": 20, "max_users": 10}),
        ("currency", {"enum": ["EUR", "USD"]}, "USD"),
        ("billing_period", {"enum": ["monthly", "yearly"]}, "monthly"),
        ("has_free_tier", BOOLEAN, True),
        ("vendor", STRING, "Acme Cloud"),
        ("company_name", STRING, "Acme Cloud"),
    ],
)
def test_a_field_is_understood_however_it_is_worded(name: str, schema: dict[str, Any], value: object) -> None:
    assert extract(record(**{name: schema}), TIERS) == {name: value}


@pytest.mark.parametrize("name", ["highest_price_eur", "enterprise_price", "setup_fee", "price", "max_discount"])
def test_what_the_page_does_not_say_stays_missing(name: str) -> None:
    assert extract(record(**{name: NUMBER}), TIERS) == {}


def test_a_quantity_that_only_a_sentence_gives_is_data() -> None:
    schema = record(free_trial_days=NUMBER, trial_length=STRING, trial_period=STRING)
    assert extract(schema, TIERS) == {"free_trial_days": 14, "trial_length": "14-day", "trial_period": "14-day"}


def test_the_prompt_can_set_the_period() -> None:
    assert extract(record(highest_price=NUMBER), TIERS, prompt="Find the highest yearly price") == {
        "highest_price": 900
    }


def test_a_plan_gives_its_periods_limits_and_features() -> None:
    schema = records(
        plan=STRING,
        price=record(monthly=NUMBER, annual=NUMBER),
        unit=STRING,
        seats=NUMBER,
        storage_gb=NUMBER,
        sso=BOOLEAN,
        features=STRINGS,
    )
    _, pro, business, _ = extract(schema, TIERS, prompt="the plans")
    assert pro == {
        "plan": "Pro",
        "price": {"monthly": 20, "annual": 200},
        "unit": "user",
        "seats": 10,
        "storage_gb": 100,
        "features": ["Up to 10 users", "100 GB storage"],
    }
    assert business["sso"] is True
    assert "storage_gb" not in business


@pytest.mark.parametrize(
    ("price", "enterprise"),
    [
        (NUMBER, {"name": "Enterprise"}),
        ({"type": ["number", "null"]}, {"name": "Enterprise", "price": None}),
        ({"anyOf": [NUMBER, STRING]}, {"name": "Enterprise", "price": "Contact us"}),
    ],
)
def test_contact_us_is_never_a_number(price: dict[str, Any], enterprise: dict[str, Any]) -> None:
    assert extract(record(plans=records(name=STRING, price=price)), TIERS)["plans"][-1] == enterprise


@pytest.mark.parametrize(
    ("written", "amount"),
    [
        ("$29<sup>99</sup>", 29.99),
        ("<sup>$</sup>29<sup>99</sup><sub>/mo</sub>", 29.99),
        ("<span>$</span><span>29</span><span class=cents>99</span>", 29.99),
        ("<span>29</span><span>,99</span><span>€</span>", 29.99),
        ("$29<sup>1</sup>", 29),
        ("<del>$49</del> <ins>$29</ins>", 29),
        ("<span style='text-decoration: line-through'>$49</span><span>$29</span>", 29),
        ("Was $49, now $29", 29),
        ("$29/mo (save $48 a year)", 29),
        ("$29 per month + $5 per extra seat", 29),
        ("1.249,00 € pro Monat zzgl. MwSt.", 1249),
        ("1&nbsp;249 € HT / mois", 1249),
        ("CHF 1’299.50", 1299.5),
        ("From $1.5k/month", 1500),
        ("USD 29 monthly", 29),
        ("29 USD per seat, billed monthly", 29),
        ("月額 ¥2,900（税込）", 2900),
    ],
)
def test_a_price_keeps_its_meaning(written: str, amount: float) -> None:
    plans = extract(VENDOR, card("Basic", "Free") + card("Pro", written))["plans"]
    assert plans == [{"name": "Basic", "price": 0}, {"name": "Pro", "price": amount}]


BOTH = record(plans=records(name=STRING, monthly_price=NUMBER, yearly_price=NUMBER), highest_price=NUMBER)
TOGGLES = {
    "two panels": "<h2>Billed yearly</h2><div>"
    + card("Lite", "$90")
    + card("Max", "$490")
    + "</div><h2>Billed monthly</h2><div>"
    + card("Lite", "$9")
    + card("Max", "$49")
    + "</div>",
    "classes": card("Lite", "<span class=monthly>$9</span><span class=yearly>$90</span>")
    + card("Max", "<span class=monthly>$49</span><span class=yearly>$490</span>"),
    "labels": card("Lite", "Monthly", "$9", "Yearly", "$90") + card("Max", "Monthly", "$49", "Yearly", "$490"),
    "columns": "<table><tr><th>Plan<th>Per year<th>Per month<tr><td>Lite<td>$90<td>$9<tr><td>Max<td>$490"
    "<td>$49</table>",
    "stacked headers": "<table><tr><th rowspan=2><th colspan=2>Lite<th colspan=2>Max<tr><th>Monthly<th>Yearly"
    "<th>Monthly<th>Yearly<tr><th>Price<td>$9<td>$90<td>$49<td>$490</table>",
}


@pytest.mark.parametrize("toggle", TOGGLES)
def test_monthly_and_yearly_prices_are_kept_apart(toggle: str) -> None:
    assert extract(BOTH, TOGGLES[toggle]) == {
        "plans": [
            {"name": "Lite", "monthly_price": 9, "yearly_price": 90},
            {"name": "Max", "monthly_price": 49, "yearly_price": 490},
        ],
        "highest_price": 49,
    }


def test_a_monthly_rate_billed_yearly_is_neither_the_monthly_nor_the_yearly_price() -> None:
    html = "".join(
        card(name, f"${a}/mo, billed annually", f"${m} billed monthly")
        for name, a, m in [("A1", 8, 10), ("B2", 16, 20)]
    )
    schema = records(monthly_price=NUMBER, yearly_price=NUMBER, monthly_price_billed_annually=NUMBER)
    assert extract(schema, html, prompt="plans")[1] == {"monthly_price": 20, "monthly_price_billed_annually": 16}


def test_the_highest_price_mixes_neither_currencies_nor_usage_rates() -> None:
    html = card("Lite", "$9/mo") + card("Pro", "$49/mo") + card("Japan", "¥7,000/mo") + card("Bulk", "$80 per TB")
    assert extract(VENDOR, html)["highest_price"] == 49


def test_usage_rates_are_compared_when_they_are_all_there_is() -> None:
    html = card("Standard", "$0.002 per request") + card("Priority", "$0.015 per request")
    assert extract(VENDOR, html)["highest_price"] == 0.015


def test_a_comparison_table_adds_to_the_cards() -> None:
    table = "<table><tr><th>Feature<th>Lite<th>Pro<tr><td>SSO<td>—<td>✓<tr><td>Projects<td>3<td>1,000</table>"
    schema = record(plans=records(name=STRING, price=NUMBER, sso=BOOLEAN, projects=NUMBER))
    assert extract(schema, f"<div>{card('Lite', '$9/mo')}{card('Pro', '$49/mo')}</div>{table}")["plans"] == [
        {"name": "Lite", "price": 9, "sso": False, "projects": 3},
        {"name": "Pro", "price": 49, "sso": True, "projects": 1000},
    ]


def test_a_price_in_a_blog_post_is_no_plan() -> None:
    assert extract(VENDOR, PLAN_LAYOUTS["cards"], "/blog/our-old-pricing") == {}


def test_plans_that_are_withdrawn_or_to_come_are_left_out() -> None:
    html = card("Lite", "$9/mo") + card("Pro", "$49/mo") + card("Classic (legacy)", "$99/mo")
    assert extract(VENDOR, html + card("Ultra", "Coming soon", "$199/mo"))["highest_price"] == 49


def test_add_ons_are_read_when_they_are_what_is_asked_for() -> None:
    html = f"<div>{PLAN_LAYOUTS['cards']}</div>{PLAN_DISTRACTIONS['add-ons']}"
    assert extract(record(add_ons=records(name=STRING, price=NUMBER)), html) == {
        "add_ons": [{"name": "Backups", "price": 3000}, {"name": "Audit", "price": 5}]
    }


def test_a_free_plan_shares_the_currency_of_the_list() -> None:
    plans = extract(record(plans=records(name=STRING, currency=STRING)), TIERS)["plans"]
    assert {plan["currency"] for plan in plans} == {"USD"}


def test_the_period_after_an_old_price_belongs_to_the_new_one() -> None:
    html = "".join(card(n, "<span>$9</span><s>$12</s><span>/year</span>") for n in ("Lite", "Pro"))
    assert (
        extract(records(yearly_price=NUMBER, original_price=NUMBER), html, prompt="plans")
        == [{"yearly_price": 9, "original_price": 12}] * 2
    )


SWITCH = "<button>Monthly</button><button>Yearly</button>"


def test_the_hidden_side_of_a_toggle_is_read_only_where_there_is_a_toggle() -> None:
    html = "".join(
        f"<div><h3>{n}</h3><p>${m}/mo</p><p hidden>${m}0/yr</p></div>" for n, m in [("Lite", 9), ("Max", 49)]
    )
    assert extract(BOTH, SWITCH + html)["plans"][1] == {"name": "Max", "monthly_price": 49, "yearly_price": 490}
    assert extract(BOTH, html)["plans"][1] == {"name": "Max", "monthly_price": 49}


@pytest.mark.parametrize(
    ("shown", "field"), [(490, "yearly_price"), (40, "monthly_price_billed_annually")], ids=["total", "rate"]
)
def test_a_bare_amount_on_the_yearly_tab_is_a_total_or_a_rate_by_its_size(shown: int, field: str) -> None:
    tabs = '<button role=tab aria-controls="a">Monthly</button><button role=tab aria-controls="b">Annual</button>'
    html = f"{tabs}<div id=a role=tabpanel>{card('Lite', '$9')}{card('Max', '$49')}</div>"
    html += f"<div id=b role=tabpanel hidden>{card('Lite', '$90')}{card('Max', f'${shown}')}</div>"
    schema = records(monthly_price=NUMBER, yearly_price=NUMBER, monthly_price_billed_annually=NUMBER)
    assert extract(schema, html, prompt="plans")[1] == {"monthly_price": 49, field: shown}


def test_the_list_price_is_the_old_price_or_else_the_price() -> None:
    html = card("Lite", "$9/mo") + card("Max", "$79 $49/mo")
    assert extract(record(plans=records(price=NUMBER, list_price=NUMBER)), html)["plans"] == [
        {"price": 9, "list_price": 9},
        {"price": 49, "list_price": 79},
    ]


def test_there_is_no_free_plan_only_if_the_pricing_page_never_says_free() -> None:
    schema, html = record(has_free_plan=BOOLEAN), card("Lite", "$9/mo") + card("Max", "$49/mo")
    assert extract(schema, html) == {"has_free_plan": False}
    assert extract(schema, html + "<p>Students get it free.</p>") == {}


def test_rates_are_named_by_their_columns() -> None:
    html = "<h1>Models</h1><table><tr><th>Model<th>Input (USD per 1M tokens)<th>Output (USD per 1M tokens)"
    html += "<tr><td>mini<td>0.15<td>0.60<tr><td>large<td>3.00<td>15.00</table>"
    schema = record(models=records(name=STRING, input_price=NUMBER, output_price=NUMBER))
    assert extract(schema, html)["models"][1] == {"name": "large", "input_price": 3, "output_price": 15}


def test_a_price_takes_its_period_from_the_header() -> None:
    html = "<table><tr><th>Plan<th>Price per month<tr><td>Lite<td>£9<tr><td>Max<td>£49</table>"
    schema = record(highest_price=record(amount=NUMBER, period={"enum": ["monthly", "yearly"]}))
    assert extract(schema, html) == {"highest_price": {"amount": 49, "period": "monthly"}}


@pytest.mark.parametrize("path", ["/best-crm-tools", "/acme-vs-other", "/careers", "/legacy-pricing"])
def test_prices_that_are_not_on_offer_here_are_no_plans(path: str) -> None:
    assert extract(VENDOR, card("Lite", "$9/mo") + card("Max", "$49/mo"), path) == {}


def test_two_products_keep_their_plans_of_the_same_name_apart() -> None:
    html = f"<h1>Pricing</h1><h2>Email</h2><div>{card('Basic', '$5/mo')}{card('Pro', '$15/mo')}</div>"
    html += f"<h2>Voice</h2><div>{card('Basic', '$50/mo')}{card('Pro', '$150/mo')}</div>"
    data = extract(VENDOR, html)
    assert [plan["price"] for plan in data["plans"]] == [5, 15, 50, 150]
    assert data["highest_price"] == 150


@pytest.mark.parametrize(
    "text",
    [
        "Bronze, Silver and Gold cost $15, $45 and $135 a month respectively.",
        "Basic is $9 a month. Pro is $29 a month. If you want it all, that will be $99 a month.",
    ],
)
def test_sentences_that_cannot_be_read_whole_give_no_plans(text: str) -> None:
    assert extract(VENDOR, f"<h1>Pricing</h1><p>{text}</p>") == {}


@pytest.mark.parametrize(
    ("names", "data"),
    [(["Team", "Business", "Galaxy"], {"plans": ["Team", "Business", "Galaxy"]}), (["Breakfast", "Lunch"], {})],
)
def test_a_list_without_prices_is_of_plans_only_if_its_names_are(names: list[str], data: object) -> None:
    html = f"<h2>Plans</h2><ul>{''.join(f'<li>{name}' for name in names)}</ul>"
    assert extract(record(plans={"type": "array"}), html, "/") == data


def test_custom_as_a_heading_is_the_price_of_the_name_above_it() -> None:
    tiers = [("Pro", "$20/mo"), ("Business", "$200/mo"), ("Contract", "Custom")]
    html = "".join(f"<div><p>{name}</p><h6>{price}</h6><p>For you and yours.</p></div>" for name, price in tiers)
    assert extract(VENDOR, html)["plans"][1:] == [{"name": "Business", "price": 200}, {"name": "Contract"}]


def two_cards(note: str) -> str:
    cards = (
        f"<div class=plan><h2>{name}</h2><p>{note}</p><p>${price}/mo</p></div>"
        for name, price in (("Starter", 19), ("Pro", 49))
    )
    return f"<h1>Pricing</h1><div>{''.join(cards)}</div>"


@pytest.mark.parametrize(
    "note", ["Includes $100 in credits", "$100/mo in credits", "$100 of usage included", "$1,000 monthly spend limit"]
)
def test_an_allowance_above_the_price_is_not_the_price(note: str) -> None:
    assert extract(VENDOR, two_cards(note)) == {
        "plans": [{"name": "Starter", "price": 19}, {"name": "Pro", "price": 49}],
        "highest_price": 49,
    }


@pytest.mark.parametrize("rest", ["plus usage", "+ usage", "with 500 credits", "usage-based"])
def test_a_price_that_mentions_usage_is_still_the_price(rest: str) -> None:
    html = f"<table><tr><th>Plan<th>Price<tr><td>Starter<td>$19/mo {rest}<tr><td>Pro<td>$49/mo {rest}</table>"
    assert extract(VENDOR, html)["highest_price"] == 49


@pytest.mark.parametrize(
    ("prompt", "prices"),
    [
        ("Regions, plans with yearly price, and highest price", [190, 990]),
        ("List the plans and their annual prices", [190, 990]),
        ("Plans with monthly and yearly prices", [19, 99]),
        ("The yearly price of the most expensive plan", [19, 99]),
    ],
)
def test_the_prompt_can_set_the_period_of_the_prices_in_a_list(prompt: str, prices: list[int]) -> None:
    html = "<table><tr><th>Plan<th>Monthly<th>Yearly<tr><td>Starter<td>$19<td>$190<tr><td>Pro<td>$99<td>$990</table>"
    assert [plan["price"] for plan in extract(VENDOR, html, prompt=prompt)["plans"]] == prices


@pytest.mark.parametrize(
    ("prompt", "data"), [("Regions and the highest price", {"price": 49}), ("Regions and the price", {})]
)
def test_the_prompt_can_say_which_of_a_vendors_prices_is_meant(prompt: str, data: dict[str, int]) -> None:
    assert extract(record(regions=STRINGS, price=NUMBER), two_cards("For teams"), prompt=prompt) == data


def test_a_long_price_table_is_read_whole() -> None:
    rows = "".join(f"<tr><td>Size {n}x<td>${n}/mo" for n in range(1, 301))
    data = extract(VENDOR, f"<h1>Pricing</h1><table><tr><th>Plan<th>Price{rows}</table>")
    assert (len(data["plans"]), data["highest_price"]) == (300, 300)


def test_a_heading_inside_one_card_does_not_cost_another() -> None:
    cards = "".join(
        f"<div class=c><p>{n}</p><h2>${p}/mo</h2><h2>Features</h2><p>API</p></div>" for n, p in PRICES.items()
    )
    assert extract(VENDOR, f"<h2>Plans</h2><div>{cards}</div>")["plans"] == PLANS


def test_a_free_trial_above_the_price_is_not_the_price() -> None:
    cards = "".join(card(n, "Free", "for 14 days", "Then", "0", "/month", f"${p}/mo") for n, p in PRICES.items())
    assert extract(VENDOR, cards)["plans"] == PLANS


def test_a_number_beside_a_price_is_not_the_price() -> None:
    cards = "".join(card(n, f"<b class=price>{p}00</b>", "Mbps", f"${p}/mo") for n, p in [("Lite", 3), ("Max", 6)])
    assert [plan["price"] for plan in extract(VENDOR, cards)["plans"]] == [3, 6]


def test_a_plan_in_a_banner_is_returned_or_offered() -> None:
    banner = "<aside><h2>Enterprise</h2><p>For banks.</p><a href=/sales>Contact sales</a></aside>"
    result = extractor(VENDOR, {"/pricing": two_cards("For teams") + banner}).result()
    offered = [each.value for gap in result.missing if gap.pointer == "/plans/-" for each in gap.candidates]
    assert {"name": "Enterprise"} in [*result.data["plans"], *offered]


def test_every_plan_is_not_a_plan_called_every() -> None:
    assert "plans" not in extract(VENDOR, "<h1>Pricing</h1><p>Every plan costs $10 a month.</p>")


def test_a_saving_before_the_price_on_its_line_does_not_cost_the_plan():
    prices = {"Basic": "$9/mo", "Pro": "Save $24 a year! $19/mo", "Max": "$49/mo"}
    cards = "".join(f"<div class=plan><h3>{name}</h3><p>{price}</p></div>" for name, price in prices.items())
    plans = extract(VENDOR, f"<h1>Pricing</h1>{cards}")["plans"]
    assert [(plan["name"], plan["price"]) for plan in plans] == [("Basic", 9), ("Pro", 19), ("Max", 49)]


@pytest.mark.parametrize(
    ("item", "tick", "cross"),
    [
        ("<li><svg>{}</svg> {}", "<path d='M5 12l5 5l10 -10'/>", "<path d='M18 6l-12 12'/><path d='M6 6l12 12'/>"),
        ("<div class=pricing-item><div><i class='{}'></i></div><div class=f>{}</div></div>", "fa-check", "fa-times"),
    ],
    ids=["drawn", "named"],
)
def test_a_feature_that_an_icon_crosses_out_is_not_included(item, tick, cross):
    features = ["Sharing tools", "Notifications", "Private messages", "Live support"]
    items = "".join(item.format(tick if at < 3 else cross, name) for at, name in enumerate(features))
    html = "".join(
        f"<div class=c><h3>{name}</h3><p>${price}/mo</p><ul>{items}</ul></div>" for name, price in PRICES.items()
    )
    plans = extract(record(plans=records(name=STRING, price=NUMBER, features=STRINGS)), html)["plans"]
    assert [plan["features"] for plan in plans] == [features[:3]] * 3
