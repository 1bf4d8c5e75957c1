"""Values that pages give with no markup and no label, in the forms that people write them."""

import pytest

from tests.extract.pages import BOOLEAN, NUMBER, STRING, extract, record, records

DATE = {"type": "string", "format": "date"}


def test_a_product_page_in_plain_words() -> None:
    html = "<h1>Aria Kettle</h1><p>4.6 out of 5 (212 reviews)</p>"
    html += "<p>Was <s>$79.99</s> Now <b>$59.99</b> You save $20.00</p><p>Item # KT-1700-S</p><p>Only 3 left</p>"
    schema = record(price=NUMBER, listPrice=NUMBER, sku=STRING, inStock=BOOLEAN, rating=NUMBER, reviewCount=NUMBER)
    assert extract(schema, html, "/kettle") == {
        "price": 59.99,
        "listPrice": 79.99,
        "sku": "KT-1700-S",
        "inStock": True,
        "rating": 4.6,
        "reviewCount": 212,
    }


def test_a_job_post() -> None:
    html = "<title>Data Engineer at Northwind</title><h1>Data Engineer</h1><p>Lisbon, Portugal · Full-time</p>"
    html += "<p>Apply by 30 April 2026 to jobs@northwind.example.</p>"
    schema = record(company=STRING, location=STRING, employment_type={"enum": ["full_time", "contract"]}, deadline=DATE)
    assert extract(schema, html, "/job") == {
        "company": "Northwind",
        "location": "Lisbon, Portugal",
        "employment_type": "full_time",
        "deadline": "2026-04-30",
    }


def test_an_event() -> None:
    html = "<h1>DataConf</h1><p><b>When:</b> June 12–14, 2026</p><p><b>Where:</b> Congress Centre, Porto</p>"
    html += (
        "<p>Organised by Data Portugal</p><h2>Tickets</h2><table><tr><td>Student<td>€40<tr><td>Regular<td>€180</table>"
    )
    schema = record(
        start=DATE, endDate=DATE, venue=STRING, organizer=STRING, tickets=records(type=STRING, price=NUMBER)
    )
    assert extract(schema, html, "/conf") == {
        "start": "2026-06-12",
        "endDate": "2026-06-14",
        "venue": "Congress Centre, Porto",
        "organizer": "Data Portugal",
        "tickets": [{"type": "Student", "price": 40}, {"type": "Regular", "price": 180}],
    }


def test_one_date_is_not_also_the_end() -> None:
    assert extract(record(end_date=DATE), "<h1>Meetup</h1><p>Date: 12 June 2026</p>", "/meetup") == {}


@pytest.mark.parametrize(
    "lines",
    [
        ("200 Pier Street, Suite 4", "San Francisco, CA 94111"),
        ("Hauptstraße 5", "10115 Berlin"),
        ("9 Mill Lane LS1 4AP",),
    ],
)
def test_an_address_runs_from_the_street_to_the_postcode(lines: tuple[str, ...]) -> None:
    html = f"<h1>Contact</h1><p>{'<br>'.join(lines)}<br>Closed on Sundays</p>"
    assert extract(record(address=STRING), html, "/contact") == {"address": ", ".join(lines)}


@pytest.mark.parametrize(
    ("lines", "parts"),
    [
        ("200 Pier Street, Suite 4<br>San Francisco, CA 94111", ("200 Pier Street, Suite 4", "San Francisco", "94111")),
        ("Hauptstraße 5<br>10115 Berlin", ("Hauptstraße 5", "Berlin", "10115")),
    ],
)
def test_the_parts_of_an_address_fill_an_object(lines: str, parts: tuple[str, ...]) -> None:
    schema = record(address=record(street=STRING, city=STRING, zip=STRING))
    assert tuple(extract(schema, f"<h1>Contact</h1><p>{lines}</p>", "/contact")["address"].values()) == parts


def test_an_article_about_goods_or_work_is_no_product_and_no_job() -> None:
    html = "<h1>Job offers for riggers</h1><p>10 years on</p><h2>Salary</h2><p>£9</p><a href=/book>Buy now</a>"
    schema = record(product_name=STRING, job_title=STRING, in_stock=BOOLEAN, year=NUMBER)
    assert extract(schema, html, "/blog/job-offers") == {}


def test_a_label_alone_is_no_yes() -> None:
    html = "<h1>Router</h1><dl><dt>PoE<dd>Not supported<dt>Mesh<dd>Ask your dealer<dt>Max. speed<dd>80 Gbps</dl>"
    schema = record(supports_poe=BOOLEAN, supports_mesh=BOOLEAN, max_speed_gbps=NUMBER)
    assert extract(schema, html, "/router") == {"supports_poe": False, "max_speed_gbps": 80}


def test_each_item_of_a_listing_has_its_own_stock() -> None:
    html = "<h1>Books</h1><div><div><h3>Dune</h3><p>£9</p><p>In stock</p></div>"
    html += "<div><h3>Emma</h3><p>£7</p><p>Out of stock</p></div></div>"
    assert extract(record(books=records(title=STRING, in_stock=BOOLEAN)), html, "/books") == {
        "books": [{"title": "Dune", "in_stock": True}, {"title": "Emma", "in_stock": False}]
    }


def test_a_range_fills_the_ends_of_an_object() -> None:
    html = "<h1>Nurse</h1><table><tr><th>Employer<td>St Anne<tr><th>Salary<td>£32,000 - £38,500 a year</table>"
    salary = extract(record(salary=record(min=NUMBER, max=NUMBER)), html, "/nurse")["salary"]
    assert salary == {"min": 32000, "max": 38500}


@pytest.mark.parametrize(
    "written", ["1 hour 15 minutes", "1 hr. 15 mins", "1h15", "1 Std. 15 Min.", "75 min", "PT1H15M"]
)
def test_a_duration_is_added_up_in_the_unit_that_the_field_asks_for(written: str) -> None:
    html = f"<h1>Stew</h1><p>Prep time: 10 minutes</p><p>Cook time: {written}</p>"
    schema = record(cook_time_minutes=NUMBER, cook_time_hours=NUMBER, total_time_minutes=NUMBER)
    assert extract(schema, html, "/stew") == {"cook_time_minutes": 75, "cook_time_hours": 1.25}


def test_a_part_of_a_compound_quantity_is_not_the_quantity() -> None:
    assert extract(record(height_inches=NUMBER), "<h1>Ana Ruiz</h1><p>Height: 6 ft 5 in</p>", "/ana") == {}


def test_an_item_is_named_by_its_link() -> None:
    html = (
        '<h1>Jobs</h1><ul><li><a href="/1">Engineer</a> – Berlin – Full-time<li><a href="/2">Writer</a> – Remote</ul>'
    )
    assert extract(record(jobs=records(title=STRING, location=STRING)), html, "/jobs")["jobs"] == [
        {"title": "Engineer", "location": "Berlin"},
        {"title": "Writer", "location": "Remote"},
    ]


def test_goods_go_on_over_the_sections_of_a_page() -> None:
    html = "<h1>Menu</h1><h2>Starters</h2><ul><li>Soup … $6<li>Salad … $8</ul>"
    html += "<h2>Mains</h2><ul><li>Risotto … $17<li>Steak … $31</ul>"
    data = extract(record(dishes=records(name=STRING, price=NUMBER), highest_price=NUMBER), html, "/menu")
    assert [dish["name"] for dish in data["dishes"]] == ["Soup", "Salad", "Risotto", "Steak"]
    assert data["highest_price"] == 31


def test_a_phone_number_goes_by_the_label_of_its_line() -> None:
    html = "<h1>Contact</h1><p>Sales: a@x.example, +1 212 555 0101</p><p>Support: b@x.example, +1 212 555 0199</p>"
    assert extract(record(support_phone=STRING), html, "/contact") == {"support_phone": "+1 212 555 0199"}


@pytest.mark.parametrize(("byline", "author"), [("Ann Lee, Senior Analyst", "Ann Lee"), ("Ann Lee, Bo Ray", None)])
def test_an_author_comes_without_a_job_title(byline: str, author: str | None) -> None:
    assert extract(record(author=STRING), f"<h1>Rivers</h1><p>Author: {byline}</p>", "/a") == {
        "author": author or byline
    }
