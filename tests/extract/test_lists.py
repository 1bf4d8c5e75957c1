"""Lists of any records: their layouts, their pages, and what is said when they may be short."""

import json
from dataclasses import asdict, replace

import pytest

from browsergate.content import read
from browsergate.extract import Extractor, Target
from browsergate.extract.missing import MAX_CHARACTERS_A_PAGE
from tests.extract.layouts import OTHER_LIST, RECORD_LAYOUTS, VALUE_LAYOUTS, record_page
from tests.extract.pages import NUMBER, SITE, STRING, STRINGS, VENDOR, checked, extract, extractor, record, records

SHOP = record(products=records(name=STRING, price=NUMBER), highest_price=NUMBER, product_count=NUMBER)


def listing(*prices, then=""):
    rows = "".join(f"<tr><td>Item {price}<td>${price}" for price in prices)
    link = f"<a rel=next href='{then}'>Next</a>" if then else ""
    return f"<h1>Products</h1><table><tr><th>Name<th>Price{rows}</table>{link}"


def missing(result):
    return {each.pointer: each for each in result.missing}


@pytest.mark.parametrize("layout", [layout for layout in RECORD_LAYOUTS if layout != "leaders"])
@pytest.mark.parametrize("name", ["jobs", "events"])
def test_records_are_read_from_any_layout(name, layout):
    html, columns = record_page(name, layout, 5, OTHER_LIST)
    expected = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    assert extract(record(**{name: records(**dict.fromkeys(columns, STRING))}), html, "/") == {name: expected}


@pytest.mark.parametrize("layout", VALUE_LAYOUTS)
def test_values_are_read_under_the_words_that_name_them(layout):
    html = f"<h1>Fitter</h1>{VALUE_LAYOUTS[layout].format('Own tools', 'A licence')}{OTHER_LIST}"
    assert extract(record(requirements=STRINGS, benefits=STRINGS), html, "/") == {
        "requirements": ["Own tools", "A licence"]
    }


def test_a_json_page_gives_its_records_and_its_next_page():
    issues = [
        {"title": f"Fault {n}", "user": {"login": "ann"}, "comments": n, "labels": [{"name": "bug"}]} for n in (1, 2)
    ]
    made = Extractor(Target.parse(records(title=STRING, comments=NUMBER, labels=STRINGS), "the issues"))
    made.add(read(json.dumps({"results": issues, "next": "/api?page=2"}).encode(), f"{SITE}/api", "application/json"))
    assert checked(made).data == [{"title": f"Fault {n}", "comments": n, "labels": ["bug"]} for n in (1, 2)]
    assert made.next_pages() == [f"{SITE}/api?page=2"]


def test_equal_rows_are_all_kept_and_a_total_is_not_one():
    rows = "<tr><td>2026-01-04<td>Coffee<td>-$3.50" * 3 + "<tr><td>Total<td><td>-$10.50"
    html = f"<h1>Transactions</h1><table><tr><th>Date<th>Description<th>Amount{rows}</table>"
    data = extract(record(transactions=records(date=STRING, amount=NUMBER)), html, "/")
    assert data == {"transactions": [{"date": "2026-01-04", "amount": -3.5}] * 3}


def test_a_price_that_stands_in_several_plans_is_quoted_in_its_own():
    html = "".join(f"<div><h3>{name}</h3><p>$29/mo</p></div>" for name in ("Starter", "Team", "Pro"))
    result = checked(extractor(VENDOR, {"/pricing": f"<h1>Pricing</h1>{html}"}))
    offsets = [result.evidence[f"/plans/{at}/{key}"].offset for at in range(3) for key in ("name", "price")]
    assert offsets == sorted(set(offsets))


def test_offsets_still_hold_once_secrets_are_taken_out():
    result = extractor(SHOP, {"/": "<p>Key hunter2hunter2</p>" + listing(5, 6)}).result()
    stored = result.redacted(lambda text: text.replace("hunter2hunter2", "*"))
    assert stored.texts != result.texts
    assert all(stored.texts[each.sha256].startswith(each.quote, each.offset) for each in stored.evidence.values())


def test_a_list_with_an_unread_page_says_so_and_has_no_highest_or_count():
    result = checked(extractor(SHOP, {"/all": listing(5, 9, then="/all?page=2")}))
    assert list(result.data) == ["products"]
    assert "next page" in missing(result)["/products/-"].reason
    assert [missing(result)[pointer].candidates[0].value for pointer in ("/highest_price", "/product_count")] == [9, 2]


def test_the_pages_of_a_list_are_joined_in_the_order_of_their_links():
    pages = {"/all?after=a": listing(3, 4), "/all": listing(5, 9, then="/all?after=z")}
    pages["/all?after=z"] = listing(7, 20, then="/all?after=a")
    result = checked(
        extractor(SHOP, {path: html.replace("<a ", "<a class=pagination ") for path, html in pages.items()})
    )
    assert [item["price"] for item in result.data["products"]] == [5, 9, 7, 20, 3, 4]
    assert (result.data["highest_price"], result.data["product_count"], result.missing) == (20, 6, ())


def test_a_next_page_that_repeats_the_first_adds_nothing_and_leads_nowhere():
    made = extractor(
        SHOP, {"/all": listing(5, 9, then="/all?page=2"), "/all?page=2": listing(5, 9, then="/all?page=3")}
    )
    assert made.next_pages() == []
    assert len(made.result().data["products"]) == 2
    assert "/products/-" in missing(made.result())


def test_no_page_is_wanted_beyond_max_items():
    schema = record(products={**records(name=STRING, price=NUMBER), "maxItems": 2})
    assert extractor(schema, {"/all": listing(5, 9, then="/all?page=2")}).next_pages() == []


@pytest.mark.parametrize("sign", ["<button>Load more</button>", "<p>Showing 1–2 of 310</p>"])
def test_a_list_that_goes_on_without_a_link_says_so(sign):
    assert "/products/-" in missing(extractor(SHOP, {"/all": listing(5, 9) + sign}).result())


def test_a_record_that_gave_no_item_is_reported():
    card = "<div class=c>{}<p class=d>Full time</p><p class=e>Apply soon</p></div>"
    titles = [f"<h3><a href=/jobs/{n}>Engineer {n}</a></h3>" for n in range(9)]
    html = "<h1>Jobs</h1><div>" + "".join(map(card.format, [*titles, ""])) + "</div>"
    result = extractor(record(jobs=records(title=STRING)), {"/jobs": html}).result()
    assert result.data == {"jobs": [{"title": f"Engineer {n}"} for n in range(9)]}
    assert "gave no item" in missing(result)["/jobs/-"].reason


def test_every_row_of_a_list_in_doubt_can_be_read_in_the_report():
    names = [f"Hand-thrown stoneware jug, pattern {n}" for n in range(45)]
    cards = "".join(
        f"<div class=c><a href=/{n}>{name}</a><p>${n}.50</p><p>Add to cart</p></div>" for n, name in enumerate(names)
    )
    result = extractor(record(flights=records(name=STRING)), {"/": f"<div>{cards}</div>"}).result()
    report = json.dumps([asdict(each) for each in result.missing])
    assert result.data == {}
    assert all(name in report for name in names)


def test_the_report_of_a_field_that_every_row_lacks_stays_small_and_counts_them():
    schema = record(products=records(name=STRING, price=NUMBER, colour=STRING))
    result = extractor(schema, {"/all": listing(*range(1, 501))}).result()
    assert len(json.dumps([asdict(each) for each in result.missing])) <= MAX_CHARACTERS_A_PAGE
    assert "495 later items" in result.missing[-1].reason


def test_a_page_that_lacks_an_unsent_request_gives_only_candidates():
    made = Extractor(Target.parse(SHOP, ""))
    made.add(replace(read(listing(5, 9).encode(), SITE, "text/html"), unsent=("POST /prices",)))
    result = made.result()
    assert result.data == {}
    assert [each.value["price"] for each in missing(result)["/products"].candidates] == [5, 9]


def cards(*prices):
    card = "<div class=card><h3><a href=/p/{0}>Jug {0}</a></h3><p class=price>{1}</p><button>Add to cart</button></div>"
    return "<h1>Products</h1><div>" + "".join(card.format(*each) for each in enumerate(prices)) + "</div>"


@pytest.mark.parametrize("span", ["$5.00 - $90.00", "$5–$90", "$5 to $90", "$5-90", "5 – 90 €"])
def test_a_highest_price_is_the_upper_end_of_a_range_and_a_lowest_the_lower(span):
    others = [f"{amount} €" if "€" in span else f"${amount}" for amount in (20, 30, 40)]
    schema = record(products=records(name=STRING, min_price=NUMBER, max_price=NUMBER))
    html = cards(span, *others)
    assert extract(schema, html, "/")["products"][0] == {"name": "Jug 0", "min_price": 5, "max_price": 90}
    data = extract(record(highest_price=NUMBER, lowest_price=NUMBER), html, "/")
    assert data == {"highest_price": 90, "lowest_price": 5}


def test_a_quantity_after_a_price_is_no_end_of_a_range():
    assert extract(SHOP, cards("$5 - 90 pieces", "$20", "$30", "$40"), "/")["highest_price"] == 40


def test_a_payment_keeps_its_sign():
    sums = {"Rent": "- $ 2,500", "Salary": "+ $ 3,000", "Books": "- $ 40", "Refund": "+ $ 15"}
    rows = "".join(f"<li><h6>{name}</h6><div>{amount}</div></li>" for name, amount in sums.items())
    data = extract(
        record(transactions=records(name=STRING, amount=NUMBER)), f"<h1>Transactions</h1><ul>{rows}</ul>", "/"
    )
    assert [item["amount"] for item in data["transactions"]] == [-2500, 3000, -40, 15]


def test_a_repeated_header_is_no_row():
    head = "<tr><th>Name<th>Office"
    html = f"<h1>Staff</h1><table><thead>{head}<tfoot>{head}<tbody><tr><td>Ann<td>Oslo{head}<tr><td>Bo<td>Rome</table>"
    data = extract(record(staff=records(name=STRING, office=STRING)), html, "/")
    assert data == {"staff": [{"name": "Ann", "office": "Oslo"}, {"name": "Bo", "office": "Rome"}]}


def test_a_row_that_heads_a_group_is_no_item_but_a_sparse_row_is():
    rows = [("<b>A</b>", ""), ("abc", "Base classes"), ("ast", ""), ("<b>B</b>", ""), ("bz2", "Compression")]
    body = "".join(f"<tr><td><td>{name}<td>{text}" for name, text in rows)
    html = f"<h1>Modules</h1><table><tr><th><th>Name<th>Description{body}</table>"
    data = extract(record(modules=records(name=STRING, description=STRING)), html, "/")
    assert [item["name"] for item in data["modules"]] == ["abc", "ast", "bz2"]


def test_a_list_that_is_shorter_than_its_stated_length_says_so_until_all_pages_are_read():
    result = extractor(SHOP, {"/all": "<p>4 results</p>" + listing(5, 9)}).result()
    assert list(missing(result)) == ["/products/-", "/highest_price", "/product_count"]
    assert "4 items" in missing(result)["/products/-"].reason
    pages = {"/all": listing(5, 9, then="/all?page=2"), "/all?page=2": listing(3, 4)}
    assert extractor(SHOP, {path: f"<p>4 results</p>{html}" for path, html in pages.items()}).result().missing == ()


@pytest.mark.parametrize("counts", ["<p>2 results</p>", "<p>7 items</p><p>12 items</p>", "<a href=/cart>7 items</a>"])
def test_other_counts_do_not_make_a_list_short(counts):
    assert extractor(SHOP, {"/all": counts + listing(5, 9)}).result().missing == ()


def test_a_table_cell_of_two_lines_gives_its_first():
    people = [("Ann Lee", "Manager", "Organization"), ("Bo Ek", "Manager", "Projects"), ("Cy Orr", "Manager", "Sales")]
    row = "<tr><td><div>{0[0]}</div><h6>{0}</h6><td><p class=a>{1}</p><p class=b>{2}</p>"
    html = "<h1>Staff</h1><table><tr><th>Name<th>Function" + "".join(row.format(*each) for each in people) + "</table>"
    data = extract(record(staff=records(name=STRING, function=STRING)), html, "/")
    assert data == {"staff": [{"name": name, "function": function} for name, function, _ in people]}
