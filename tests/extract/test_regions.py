import pytest

from tests.extract.layouts import REGION_DISTRACTIONS, REGION_LAYOUTS, REGION_SECTIONS, REGIONS, UNKNOWN_REGIONS
from tests.extract.pages import NUMBER, STRING, STRINGS, checked, extract, extractor, record, records


@pytest.mark.parametrize("path", ["/", "/regions"])
@pytest.mark.parametrize("layout", REGION_LAYOUTS)
def test_regions_are_read_from_any_layout_without_those_to_come(layout: str, path: str) -> None:
    html = f"<h1>Acme</h1>{REGION_LAYOUTS[layout]}{REGION_DISTRACTIONS}"
    assert extract(record(supportedRegions=STRINGS), html, path) == {"supportedRegions": REGIONS}


@pytest.mark.parametrize(
    ("name", "description"),
    [
        ("regions", ""),
        ("data_centers", ""),
        ("availableLocations", ""),
        ("hosting_regions", ""),
        ("cloud_region_names", ""),
        ("where", "Regions in which the service is available"),
        ("footprint", "Data centre locations, not planned ones"),
    ],
)
def test_regions_are_asked_for_in_many_words(name: str, description: str) -> None:
    assert extract(record(**{name: {**STRINGS, "description": description}}), REGION_LAYOUTS["list"], "/") == {
        name: REGIONS
    }


@pytest.mark.parametrize(
    "html",
    UNKNOWN_REGIONS,
)
def test_regions_need_not_be_known_places(html: str) -> None:
    assert extract(record(regions=STRINGS), html, "/") == {"regions": ["Northmark", "Veldt 2"]}


@pytest.mark.parametrize("section", REGION_SECTIONS)
def test_regions_are_read_among_their_details(section: str) -> None:
    html, regions = REGION_SECTIONS[section]
    assert extract(record(regions=STRINGS), html, "/") == {"regions": regions}


@pytest.mark.parametrize(
    "text",
    [
        "Your classes are hosted on Slack, Notion and Loom.",
        "Plans are available in two sizes, US$149/month and US$1,400/year.",
        "Deploy in 18 regions, from Sydney to São Paulo.",
    ],
)
def test_names_near_a_word_about_places_are_no_regions(text: str) -> None:
    html = "<h1>Acme</h1>" + "<p>It is fast.</p>" * 60 + f"<p>{text}</p>"
    assert extract(record(regions=STRINGS), html, "/") == {}


def test_other_lists_are_no_regions() -> None:
    html = f"<h1>Acme</h1>{REGION_DISTRACTIONS}<p>Customers in Paris, Rome and Oslo love us.</p>"
    assert extract(record(regions=STRINGS), html, "/") == {}


def test_a_city_with_its_country_is_one_region() -> None:
    html = "<h2>Regions</h2><ul><li>Frankfurt, Germany<li>Tokyo, Japan<li>Ohio, US</ul>"
    assert extract(record(regions=STRINGS), html)["regions"] == ["Frankfurt, Germany", "Tokyo, Japan", "Ohio, US"]


CODED = {
    "list": "<h2>Regions</h2><ul><li>Frankfurt (eu-central-1)<li><code>ap-northeast-1</code> – Tokyo</ul>",
    "table": "<table><tr><th>Region ID<th>Location<tr><td>eu-central-1<td>Frankfurt<tr>"
    "<td>ap-northeast-1<td>Tokyo</table>",
    "cards": "<h2>Regions</h2><div><h3>Frankfurt</h3><p>eu-central-1</p></div><div><h3>Tokyo</h3>"
    "<p>ap-northeast-1</p></div>",
}


@pytest.mark.parametrize("layout", CODED)
def test_names_and_codes_are_told_apart(layout: str) -> None:
    schema = record(regions=records(name=STRING, code=STRING), region_codes=STRINGS, region_count=NUMBER)
    assert extract(schema, CODED[layout]) == {
        "regions": [{"name": "Frankfurt", "code": "eu-central-1"}, {"name": "Tokyo", "code": "ap-northeast-1"}],
        "region_codes": ["eu-central-1", "ap-northeast-1"],
        "region_count": 2,
    }


@pytest.mark.parametrize("layout", ["table", "a list of those coming"])
def test_regions_to_come_are_read_when_they_are_what_is_asked_for(layout: str) -> None:
    assert extract(record(upcoming_regions=STRINGS), REGION_LAYOUTS[layout])["upcoming_regions"][0] == "Osaka"


def test_a_list_spread_over_pages_is_joined() -> None:
    pages = {f"/regions/{at}": f"<h2>Regions</h2><ul><li>{name}</ul>" for at, name in enumerate(REGIONS)}
    assert checked(extractor(record(regions=STRINGS), pages)).data == {"regions": REGIONS}


def test_a_few_examples_are_not_the_list() -> None:
    assert extract(record(regions=STRINGS), "<p>We run in 12 regions, including Paris and Oslo.</p>") == {}


def test_regions_are_no_countries() -> None:
    assert extract(record(countries=STRINGS), REGION_LAYOUTS["list"]) == {}


def test_regions_in_a_passing_remark_keep_the_crawl_looking() -> None:
    schema, link = record(regions=STRINGS), ("https://vendor.example/p/3", "More")
    assert extractor(schema, {"/": "<h1>Acme</h1><p>Available in Ohio and Paris.</p>"}).wants(*link)
    assert not extractor(schema, {"/regions": "<h1>Regions</h1><ul><li>Ohio<li>Paris</ul>"}).wants(*link)


@pytest.mark.parametrize("last", ["Tokyo ❌", "Tokyo 🚧", "More regions on request", "…and 12 more"])
def test_an_item_that_is_crossed_out_or_only_promises_more_is_no_region(last: str) -> None:
    html = f"<h1>Regions</h1><ul><li>Ohio ✅<li>Paris ✅<li>{last}</ul>"
    assert extract(record(regions=STRINGS), html, "/regions") == {"regions": ["Ohio", "Paris"]}


def test_where_most_places_are_marked_as_available_the_others_are_only_offered():
    html = "<h1>Regions</h1><ul><li>Ohio - available<li>Paris - available<li>Tokyo - available<li>Lima - 2031</ul>"
    result = extractor(record(regions=STRINGS), {"/regions": html}).result()
    assert result.data == {"regions": ["Ohio", "Paris", "Tokyo"]}
    assert [each.value for each in result.missing[0].candidates] == ["Lima"]
