import pytest

from tests.extract.pages import NUMBER, STRING, STRINGS, checked, extract, extractor, record, records

REGIONS = ["Frankfurt", "São Paulo", "Tokyo"]


def each(template: str) -> str:
    return "".join(template.format(name) for name in REGIONS)


LAYOUTS = {
    "list": "<h2>Supported regions</h2><ul>" + each("<li>{}") + "</ul>",
    "list after a sentence": "<p>You can deploy to these data centres:</p><ol>" + each("<li>{}") + "</ol>",
    "another language": "<h2>Unsere Standorte</h2><ul>" + each("<li>{}") + "</ul>",
    "a figure of speech": "<h2>Where we run</h2><div>" + each("<span class=chip>{}</span>") + "</div>",
    "sentence": "<p>Fast. Acme is available in Frankfurt, São Paulo and Tokyo. Osaka and Lima are planned.</p>",
    "sentence that goes on": "<p>We host in Frankfurt, São Paulo, and Tokyo, with Osaka and Lima coming soon.</p>",
    "labelled line": "<p>Regions: Frankfurt, São Paulo, Tokyo</p>",
    "line under a heading": "<h2>Regions</h2><p>Frankfurt · São Paulo · Tokyo</p>",
    "definition": "<dl><dt>Uptime<dd>99.9%<dt>Regions<dd>Frankfurt, São Paulo, Tokyo</dl>",
    "table": "<table><tr><th>Region<th>Zones<th>Status"
    + each("<tr><td>{}<td>3<td>Available")
    + "<tr><td>Osaka<td>2<td>Coming soon</table>",
    "table with the region second": "<table><tr><th>Code<th>Region" + each("<tr><td>x1<td>{}") + "</table>",
    "cards": "<h2>Locations</h2><div>"
    + each("<div class=k><h3>{}</h3><p>Three zones</p></div>")
    + "<div class=k><h3>Osaka</h3><p>Coming soon</p></div></div>",
    "by continent": "<h2>Regions</h2><h3>Europe</h3><ul><li>Frankfurt</ul><h3>Americas</h3><ul><li>São Paulo</ul>"
    "<h3>Asia</h3><ul><li>Tokyo</ul>",
    "nested list": "<h2>Regions</h2><ul><li>Europe<ul><li>Frankfurt</ul><li>Americas<ul><li>São Paulo</ul>"
    "<li>Asia<ul><li>Tokyo</ul></ul>",
    "items marked as coming": "<h2>Regions</h2><ul>"
    + each("<li>{}")
    + "<li>Osaka (coming soon)<li>Lima <i>Q3 2031</i></ul>",
    "a list of those coming": "<h2>Regions</h2><ul>"
    + each("<li>{}")
    + "</ul><h3>Coming soon</h3><ul><li>Osaka<li>Lima</ul>",
    "items with a blurb": "<h2>Regions</h2><ul>" + each("<li><b>{}</b> — three zones, close to your users") + "</ul>",
    "line breaks": "<p>Regions:<br>Frankfurt<br>São Paulo<br>Tokyo</p>",
    "links": "<h2>Regions</h2><p>" + each("<a href=/r>{}</a> ") + "</p>",
    "headings": "<h2>Regions</h2>" + each("<h3>{}</h3><p>Three zones, all on green power.</p>"),
    "items with details": "<h2>Regions</h2><ul>" + each("<li><b>{}</b><br><small>3 zones</small>") + "</ul>",
    "columns": "<h2>Regions</h2><table><tr><th>Service" + each("<th>{}") + "<tr><td>Compute<td>✓<td>✓<td>✓</table>",
    "table by continent": "<h2>Regions</h2><table><tr><th>Continent<th>City<tr><td>Europe<td>Frankfurt"
    "<tr><td>South America<td>São Paulo<tr><td>Asia<td>Tokyo</table>",
    "table with ticks": "<table><tr><th>Region<th>Supported<th>Zones"
    + each("<tr><td>{}<td>Yes<td>3")
    + "<tr><td>Osaka<td>No<td>0</table>",
    "cards by continent": "<h2>Regions</h2><div><div class=g><h3>Europe</h3><ul><li>Frankfurt</ul></div><div class=g>"
    "<h3>Rest of the world</h3><ul><li>São Paulo<li>Tokyo</ul></div></div>",
    "struck out": "<h2>Regions</h2><ul>" + each("<li>{}") + "<li><s>Osaka</s></ul>",
    "a list of those not served": "<h2>Regions</h2><ul>"
    + each("<li>{}")
    + "</ul><p>We do not serve:</p><ul><li>Osaka<li>Lima</ul>",
    "script data": '<script>window.__DATA__ = {"regions": ["Frankfurt", "São Paulo", "Tokyo"]};</script>',
}
DISTRACTIONS = (
    "<nav><h2>Regions</h2><ul><li>Europe<li>Asia</ul></nav><h2>Why regions matter</h2><ul><li>Low latency"
    "<li>Data stays put</ul><h2>Our offices</h2><ul><li>London<li>Berlin</ul>"
)


@pytest.mark.parametrize("path", ["/", "/regions"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_regions_are_read_from_any_layout_without_those_to_come(layout: str, path: str) -> None:
    html = f"<h1>Acme</h1>{LAYOUTS[layout]}{DISTRACTIONS}"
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
    assert extract(record(**{name: {**STRINGS, "description": description}}), LAYOUTS["list"], "/") == {name: REGIONS}


@pytest.mark.parametrize(
    "html",
    [
        "<h2>Available regions</h2><ul><li>Northmark<li>Veldt 2</ul>",
        "<h1>Regions</h1><p>Pick the one nearest to your users, and change it later if you need to.</p>"
        "<ul><li>Northmark<li>Veldt 2</ul>",
        "<p>Acme runs in two regions: Northmark and Veldt 2.</p>",
        "<p>Acme is available in the Northmark and Veldt 2 regions.</p>",
        "<h2>Regions we support today</h2><ul><li>Northmark<li>Veldt 2</ul>",
    ],
)
def test_regions_need_not_be_known_places(html: str) -> None:
    assert extract(record(regions=STRINGS), html, "/") == {"regions": ["Northmark", "Veldt 2"]}


def test_other_lists_are_no_regions() -> None:
    html = f"<h1>Acme</h1>{DISTRACTIONS}<p>Customers in Paris, Rome and Oslo love us.</p>"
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
    assert extract(record(upcoming_regions=STRINGS), LAYOUTS[layout])["upcoming_regions"][0] == "Osaka"


def test_a_list_spread_over_pages_is_joined() -> None:
    pages = {f"/regions/{at}": f"<h2>Regions</h2><ul><li>{name}</ul>" for at, name in enumerate(REGIONS)}
    assert checked(extractor(record(regions=STRINGS), pages)).data == {"regions": REGIONS}


def test_a_few_examples_are_not_the_list() -> None:
    assert extract(record(regions=STRINGS), "<p>We run in 12 regions, including Paris and Oslo.</p>") == {}


def test_regions_are_no_countries() -> None:
    assert extract(record(countries=STRINGS), LAYOUTS["list"]) == {}


def test_regions_in_a_passing_remark_keep_the_crawl_looking() -> None:
    schema, link = record(regions=STRINGS), ("https://vendor.example/p/3", "More")
    assert extractor(schema, {"/": "<h1>Acme</h1><p>Available in Ohio and Paris.</p>"}).wants(*link)
    assert not extractor(schema, {"/regions": "<h1>Regions</h1><ul><li>Ohio<li>Paris</ul>"}).wants(*link)


@pytest.mark.parametrize("last", ["Tokyo ❌", "Tokyo 🚧", "More regions on request", "…and 12 more"])
def test_an_item_that_is_crossed_out_or_only_promises_more_is_no_region(last: str) -> None:
    html = f"<h1>Regions</h1><ul><li>Ohio ✅<li>Paris ✅<li>{last}</ul>"
    assert extract(record(regions=STRINGS), html, "/regions") == {"regions": ["Ohio", "Paris"]}
