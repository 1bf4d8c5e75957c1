"""One site, asked for the same things in the many ways that callers name and shape them."""

from typing import Any

import pytest

from tests.extract.pages import BOOLEAN, NUMBER, STRING, STRINGS, checked, extractor, record, records

PAGES = {
    "/": "<title>Harbor – message queues</title><h1>Queues that scale</h1>"
    "<p>99.95% uptime SLA. SOC 2 Type II certified. Start a 30-day free trial.</p><footer>© 2026 Harbor</footer>",
    "/pricing": "<title>Pricing – Harbor</title><h1>Pricing</h1><div>"
    "<div><h3>Free</h3><p>For trying things out.</p><p>$0/month</p></div>"
    "<div><h3>Pro</h3><p>For growing small teams.</p><p>$25 per user/month</p></div>"
    "<div><h3>Business</h3><p>For whole large companies.</p><p>$1,200/month</p></div>"
    "<div><h3>Enterprise</h3><p>For very special needs.</p><p>Contact us</p></div></div>",
    "/regions": "<h1>Regions</h1><table><tr><th>Region<th>Code<th>Country<th>Status"
    "<tr><td>Frankfurt<td>eu-central-1<td>Germany<td>Available<tr><td>Ohio<td>us-east-2<td>United States<td>Available"
    "<tr><td>Osaka<td>ap-northeast-3<td>Japan<td>Coming soon</table>",
}
REGIONS, CODES = ["Frankfurt", "Ohio"], ["eu-central-1", "us-east-2"]
PLANS = ["Free", "Pro", "Business", "Enterprise"]
NAMES = [
    (NUMBER, 1200, "highestPriceUSD max_monthly_cost top_price price_max highest-price HIGHEST_PRICE maxprice"),
    (NUMBER, 1200, "most_expensive_plan_price priceCeiling highest_published_price precio_mas_alto prixLePlusEleve"),
    (NUMBER, 25, "lowest_paid_price pro_plan_price price_of_pro"),
    (STRINGS, REGIONS, "regionList available_in dataCenterLocations serviceAreas supportedregions zones markets"),
    (STRINGS, CODES, "region_codes regionIds"),
    (STRINGS, ["Germany", "United States"], "supported_countries"),
    (STRINGS, ["Osaka"], "coming_soon_regions"),
    (STRINGS, PLANS, "planNames tiers subscription_options pricingOptions"),
    (STRINGS, PLANS[1:], "paid_plans"),
    (STRING, "Frankfurt, Ohio", "regions"),
    (STRING, "Business", "highest_priced_plan top_plan_name priciestTier"),
    (STRING, "USD", "currencyCode highest_price_currency"),
    (STRING, "Harbor", "vendor company_name"),
    (BOOLEAN, True, "has_free_plan offers_free_trial isSoc2Compliant has_enterprise_plan"),
    (NUMBER, 2, "numberOfRegions total_regions"),
]


def ask(name: str, schema: dict[str, Any]) -> Any:
    return checked(extractor(record(**{name: schema}), PAGES)).data.get(name)


@pytest.mark.parametrize(("name", "schema", "value"), [(n, s, v) for s, v, names in NAMES for n in names.split()])
def test_a_field_is_known_by_its_name(name: str, schema: dict[str, Any], value: object) -> None:
    assert ask(name, schema) == value


@pytest.mark.parametrize(
    ("description", "schema", "value"),
    [
        ("What does the dearest subscription cost?", NUMBER, 1200),
        ("Top published list price (USD/month)", NUMBER, 1200),
        ("Where the service can be hosted", STRINGS, REGIONS),
        ("Names of the geographic regions the vendor supports, excluding planned ones", STRINGS, REGIONS),
        ("Region codes, such as us-west-1", STRINGS, CODES),
        ("The subscription tiers on offer", STRINGS, PLANS),
        ("Name of the most expensive plan", STRING, "Business"),
        ("ISO 4217 currency code of the prices", STRING, "USD"),
    ],
)
def test_a_field_is_known_by_its_description(description: str, schema: dict[str, Any], value: object) -> None:
    assert ask("x", {**schema, "description": description}) == value


def test_the_parts_of_an_item_are_known_by_their_descriptions() -> None:
    plan = records(a={**STRING, "description": "The plan's name"}, b={**NUMBER, "description": "Monthly price"})
    assert ask("plans", plan)[1] == {"a": "Pro", "b": 25}


@pytest.mark.parametrize("limit", [{"enum": [*CODES, "ap-northeast-3"]}, {"pattern": r"^[a-z]+-[a-z]+-\d$"}])
def test_an_enum_or_a_pattern_picks_the_column(limit: dict[str, Any]) -> None:
    assert ask("regions", {"type": "array", "items": {**STRING, **limit}}) == CODES


def test_plans_of_no_stated_shape_get_a_name_and_a_price() -> None:
    assert ask("plans", {"type": "array", "items": {"type": "object"}})[2:] == [
        {"name": "Business", "price": 1200},
        {"name": "Enterprise", "price": None},
    ]


@pytest.mark.parametrize("name", ["highest_price_cents", "highest_price_eur", "setup_fee", "max_file_size"])
def test_what_the_site_does_not_say_is_missing(name: str) -> None:
    assert ask(name, NUMBER) is None
