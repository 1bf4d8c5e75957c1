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


@pytest.mark.parametrize("sign", ["<button>Load more</button>", "<p>Showing 1–2 of 310</p>", "<p>1-2 of 413 jugs</p>"])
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


def posts(card, count=6, heading="Posts"):
    titles = [f"Notes on growing plant number {n}" for n in range(count)]
    return f"<h1>{heading}</h1><div>" + "".join(card.format(n=n, title=t) for n, t in enumerate(titles)) + "</div>"


TITLE = "<h3 class=title><a href=/p/{n}>{title}</a></h3>"


def test_a_field_that_nothing_on_the_page_names_is_not_guessed():
    html = posts(f"<div class=c>{TITLE}<p>Filed on shelf {{n}} by the door</p><span>1{{n}}</span></div>")
    result = extractor(record(posts=records(title=STRING, category=STRING, likes=NUMBER)), {"/": html}).result()
    assert [set(item) for item in result.data["posts"]] == [{"title"}] * 6
    assert {"/posts/0/category", "/posts/0/likes"} <= set(missing(result))


@pytest.mark.parametrize("part", ["<span class=votecount>1{n}</span>", "<div><div>1{n}</div><div>votes</div></div>"])
def test_a_number_is_named_by_its_class_or_by_the_word_under_it(part):
    html = posts(f"<div class=c>{TITLE}{part}<div class=z>2{{n}}</div></div>")
    data = extract(record(posts=records(title=STRING, votes=NUMBER)), html, "/")
    assert [item["votes"] for item in data["posts"]] == list(range(10, 16))


def test_a_record_that_lacks_a_part_does_not_get_another_in_its_place():
    card = "<div class=c>{}<div class=name><a href=/p/{n}>Stoneware jug number {n}</a></div><p>${n}.50</p></div>"
    badges = [f"<span class=discount>-{n}0%</span>" if n != 3 else "" for n in range(1, 9)]
    html = "<h1>Products</h1><div>" + "".join(card.format(badge, n=n) for n, badge in enumerate(badges, 1)) + "</div>"
    data = extract(record(products=records(name=STRING, price=NUMBER, discount=STRING)), html, "/")
    assert [item.get("discount") for item in data["products"]][:4] == ["-10%", "-20%", None, "-40%"]


def test_a_message_is_read_whole_and_is_not_its_authors_count_of_messages():
    sentence = "I have kept bees on this roof for some years now, and hive {} did well."
    texts = [["Hello all!", *map(sentence.format, range(n, 2 * n + 1))] for n in range(5)]
    card = "<article class=post><a class=username href=/users/{0}>keeper{0}</a><dl><dt>Messages<dd>4{0}</dl>"
    card += "<time>May {0}, 2026</time><div class=wrapper>{1}</div></article>"
    html = "<h1>Bees</h1>" + "".join(card.format(n, "<br>".join(text)) for n, text in enumerate(texts, 1))
    data = extract(record(posts=records(author=STRING, message=STRING)), html, "/")
    assert data["posts"] == [{"author": f"keeper{n}", "message": " ".join(text)} for n, text in enumerate(texts, 1)]


def test_a_comment_in_a_list_of_comments_is_its_text():
    card = "<li class=comment><a href=/users/{n}>reader{n}</a><time>May 1{n}, 2026</time><p>{title}, which I liked a great deal.</p>"
    data = extract(record(comments=records(author=STRING, comment=STRING)), posts(card, heading="Comments"), "/")
    assert data["comments"][0]["comment"] == "Notes on growing plant number 0, which I liked a great deal."


def test_a_name_in_the_lists_style_elsewhere_on_the_page_is_returned_or_offered():
    other = "<section><p>Just in</p><div><div class=c><h3 class=title><a href=/p/x>Pruning pears</a></h3></div></div></section>"
    html = posts(f"<div class=c>{TITLE}<p>May 1{{n}}, 2026</p></div>", 12) + other
    result = extractor(record(posts=records(title=STRING)), {"/": html}).result()
    offered = [each.value for gap in result.missing for each in gap.candidates]
    assert {"title": "Pruning pears"} in [*result.data["posts"], *offered]


@pytest.mark.parametrize(
    "head",
    [
        "<tr><td><b>Firm</b><td><b>Staff in 2026</b>",
        "<tr><td colspan=2>Largest firms<tr><th>Firm<th>Staff",
        "<tr><td>Company<td>Staff",
    ],
    ids=["bold", "under a title", "plain"],
)
def test_a_header_need_not_be_the_first_row_of_header_cells(head):
    rows = "".join(f"<tr><td>Mill {name}<td>{n},200" for n, name in enumerate("ABCD", 1))
    data = extract(record(firms=records(name=STRING, staff=NUMBER)), f"<h1>Firms</h1><table>{head}{rows}</table>", "/")
    assert data["firms"] == [{"name": f"Mill {name}", "staff": n * 1000 + 200} for n, name in enumerate("ABCD", 1)]


def test_a_header_of_the_fields_name_outweighs_the_look_of_another_column():
    types = {"Int": "A signed whole number", "Float": "A number with a fraction", "ID": "An opaque identifier"}
    rows = "".join(f"<tr><td><code><span>unsigned</span> <span>{k}</span></code><td>{v}" for k, v in types.items())
    html = f"<h1>Scalars</h1><table><tr><th>Type<th>Description{rows}</table>"
    data = extract(record(scalars=records(type=STRING, description=STRING)), html, "/")
    assert data["scalars"] == [{"type": f"unsigned {name}", "description": text} for name, text in types.items()]


def test_a_date_without_a_year_is_given_as_written_unless_a_format_is_asked_for():
    html = "<h1>Lectures</h1><table><tr><th>Date<th>Topic<tr><td>Sep 6<td>Tensors<tr><td>Sep 11<td>Moments</table>"
    as_text, as_date = (record(lectures=records(topic=STRING, date=d)) for d in (STRING, {**STRING, "format": "date"}))
    assert extract(as_text, html, "/")["lectures"][0] == {"topic": "Tensors", "date": "Sep 6"}
    assert extract(as_date, html, "/")["lectures"][0] == {"topic": "Tensors"}


def test_a_list_in_several_tables_with_one_header_is_whole():
    table = "<h2>Part {0}</h2><table><tr><th>Forum<th>Threads<tr><td>Roses {0}<td>1{0}<tr><td>Ferns {0}<td>2{0}</table>"
    html = "<h1>Forums</h1>" + "".join(map(table.format, range(6)))
    result = extractor(record(forums=records(name=STRING, threads=NUMBER)), {"/": html}).result()
    assert (len(result.data["forums"]), result.missing) == (12, ())


def test_a_header_that_names_the_list_is_no_other_fields_header():
    row = "<tr><td><a href=/forum/roses-{0}><b>Roses {0}</b></a><td>1{0}<td><a href=/t/pruning-in-week-{0}>Pruning in week {0}</a>"
    html = "<h1>Garden</h1><table><tr><th>Forum<th>Threads<th>Last Post" + "".join(map(row.format, range(5)))
    data = extract(record(forums=records(name=STRING, threads=NUMBER)), html, "/")
    assert data["forums"][0] == {"name": "Roses 0", "threads": 10}


def test_a_number_in_a_title_is_no_count_whatever_its_class_and_label_say():
    last = "<div><div>Last post:</div><a class=lastpost href=/t/{n}>Fan noise on my new RTX 50{n}0</a></div>"
    html = posts(f"<div class=c>{TITLE}{last}<div><div>7{{n}}</div><div>Posts</div></div></div>", heading="Forums")
    data = extract(record(forums=records(name=STRING, posts=NUMBER)), html, "/")
    assert [item["posts"] for item in data["forums"]] == list(range(70, 76))


def test_a_title_keeps_the_words_after_its_colon():
    titles = [f"Tutorial {n}: Getting to know part {n}" for n in range(4)]
    rows = "".join(f"<tr><td>{title}<div><a href=/v>View</a></div><td>Ann" for title in titles)
    html = f"<h1>Posts</h1><table><tr><th>Title<th>Author{rows}</table>"
    assert [post["title"] for post in extract(record(posts=records(title=STRING)), html, "/")["posts"]] == titles


def test_words_that_say_there_are_none_are_no_items():
    html = "<h1>Show</h1><div>Licensors: None found, add some</div><div>Studios:</div><div>Pierrot</div>"
    assert extract(record(licensors=STRINGS), html, "/") == {}


def test_a_count_of_posts_is_not_when_one_was_posted():
    html = posts(f"<div class=c>{TITLE}<div><div>Posts:</div><div>108{{n}}8</div></div></div>")
    assert not any(
        "posted" in item for item in extract(record(posts=records(title=STRING, posted=STRING)), html, "/")["posts"]
    )


def test_a_product_is_not_related_to_itself():
    html = '<script type=application/ld+json>{"@type":"Product","name":"Sofa","offers":{"price":"729"}}</script><h1>Sofa</h1>'
    assert extract(record(related_products=records(name=STRING, price=NUMBER)), html + "<p>$729</p>", "/sofa") == {}


PLAYERS = "".join(f"<tr><td>Ann Lee{n}, {n}B<td>Harbour {n}<td>{n + 4}" for n in (1, 2, 3, 4))


def players(before="", last=""):
    return f"<h1>Players</h1>{before}<table><tr><th>Hitter<th>Team<th>Runs{PLAYERS}{last}</table>"


@pytest.mark.parametrize("count", ["We found 40 players", "Players (40)", "40 players"])
def test_a_count_in_the_lists_own_word_says_that_it_is_short(count):
    result = extractor(record(players=records(name=STRING, team=STRING)), {"/": players(f"<p>{count}</p>")}).result()
    assert "40 items" in missing(result)["/players/-"].reason


def test_a_footnote_is_no_item_and_a_name_holds_no_count():
    schema = record(players=records(name=STRING, team=STRING, runs=NUMBER, hits=NUMBER))
    result = extractor(schema, {"/": players(last="<tr><td>*compiled by the club<td><td>")}).result()
    assert result.data["players"] == [
        {"name": f"Ann Lee{n}, {n}B", "team": f"Harbour {n}", "runs": n + 4} for n in (1, 2, 3, 4)
    ]
    assert "/players/-" in missing(result)


def test_an_author_does_not_take_the_price_beside_it():
    book = "<li><a class=title href=/{0}>Tides of the year {0}</a><p>by {1} <span class=price>£{0}.99</span></p>"
    authors = ["Ann Lee", "Bo Marsh", "Cy Reed"]
    html = f"<h1>Books</h1><ul>{''.join(map(book.format, (4, 5, 6), authors))}</ul>"
    books = extract(record(books=records(title=STRING, author=STRING)), html, "/")["books"]
    assert [each["author"] for each in books] == authors
