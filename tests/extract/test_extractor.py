import cProfile
import pickle
from dataclasses import replace
from itertools import permutations

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from browsergate.content import read
from browsergate.extract import Extractor, Target, read_source
from tests.extract.pages import BOOLEAN, NUMBER, SITE, STRING, STRINGS, VENDOR, checked, extractor, record, records


def cards(**prices: int) -> str:
    return "".join(f"<div><h3>{name}</h3><p>${price}/mo</p></div>" for name, price in prices.items())


PAGES = {
    "/": "<h1>Acme</h1><p>From $9</p><p>Available in Paris and Oslo.</p>" + cards(Lite=9, Pro=49),
    "/pricing": "<h1>Pricing</h1>" + cards(Lite=9, Pro=49, Max=499),
    "/docs/regions": "<h1>Regions</h1><ul><li>Paris<li>Oslo<li>Lima</ul>",
    "/blog/then": "<h1>Our 2019 prices</h1>" + cards(Lite=5, Pro=25, Max=2500, Huge=9000),
}


def only(*paths: str) -> Extractor:
    return extractor(VENDOR, {path: PAGES[path] for path in paths})


def test_the_best_source_wins_in_any_order() -> None:
    first, *others = [checked(only(*order)) for order in permutations(PAGES)]
    assert all(other == first for other in others)
    assert (first.data["highest_price"], first.data["regions"]) == (499, ["Paris", "Oslo", "Lima"])
    assert first.evidence["/highest_price"].url == f"{SITE}/pricing"


@pytest.mark.parametrize(
    ("path", "text"),
    [("/pricing", ""), ("/de/preise.html", ""), ("/p/7", "Plans"), ("/#/plans", ""), ("/docs/data-centres", "")],
)
def test_a_likely_link_promises_more_than_any_other(path: str, text: str) -> None:
    made = only()
    others = ["/about", "/blog/new-pricing", "/legal/terms", "/news/regions", "/docs/api/errors"]
    assert made.promise(SITE + path, text) > 0.8 > 0.4 > max(made.promise(SITE + other, "") for other in others)


def test_every_link_is_wanted_while_a_field_is_missing() -> None:
    assert only("/pricing").wants(f"{SITE}/careers", "Careers")


def test_a_teaser_does_not_stop_the_crawl_before_the_pricing_page() -> None:
    made = only("/")
    assert made.wants(f"{SITE}/pricing", "Pricing")
    assert made.wants(f"{SITE}/docs/regions", "")
    assert not made.wants(f"{SITE}/careers", "Careers")


def test_nothing_is_wanted_once_the_right_pages_are_read() -> None:
    made = only("/pricing", "/docs/regions")
    assert not any(made.wants(SITE + path, "") for path in ("/about", "/blog/pricing", "/fr/pricing", "/pricing/faq"))


def test_without_a_schema_the_passages_for_the_prompt_are_returned() -> None:
    result = extractor(None, PAGES, "Which regions are there?").result()
    assert result.data == {}
    assert [missing.pointer for missing in result.missing] == [""]
    assert "Lima" in result.missing[0].passages[0].text


def test_with_no_pages_everything_is_missing() -> None:
    assert [missing.pointer for missing in only().result().missing] == ["/regions", "/plans", "/highest_price"]


PROSE = "<p>Big firms pay us <b>$1,499</b> each month for Titan. Ask Ana or Bo. There is no phone line.</p>"
ODD = record(dearest=NUMBER, people=STRINGS, deal=record(name=STRING, sum=NUMBER), phone_line=BOOLEAN, boss=STRING)


@pytest.mark.parametrize(
    ("pointer", "value", "quote"),
    [
        ("/dearest", 1499, "pay us **$1,499**\n each month"),
        ("/people", ["Ana", "Bo"], "Ask Ana or Bo."),
        ("/deal", {"name": "Titan", "sum": 1499.0}, "$1,499 each month for Titan"),
        ("/deal/name", "Titan", "for Titan"),
    ],
)
def test_an_offer_is_taken_once_when_its_quote_supports_it(pointer: str, value: object, quote: str) -> None:
    made = extractor(ODD, {"/": PROSE})
    assert made.offer(pointer, value, f"{SITE}/", quote)
    assert not made.offer(pointer, value, f"{SITE}/", quote)
    assert pointer not in [missing.pointer for missing in checked(made).missing]


@pytest.mark.parametrize(
    ("pointer", "value", "path", "quote"),
    [
        ("/dearest", 1499, "/other", "$1,499"),
        ("/dearest", 2000, "/", "pay us $2,000"),
        ("/dearest", 499, "/", "pay us $1,499"),
        ("/dearest", 499, "/", "499 each month"),
        ("/dearest", 1, "/", "pay us $1"),
        ("/dearest", "1,499", "/", "$1,499"),
        ("/dearest", float("nan"), "/", "$1,499"),
        ("/dearest", 1499, "/", ""),
        ("/people", ["Ana", "Cy"], "/", "Ask Ana or Bo."),
        ("/people", [], "/", "Ask Ana or Bo."),
        ("/boss", "An", "/", "Ask Ana or Bo."),
        ("/phone_line", True, "/", "There is no phone line."),
        ("/unknown", "Ana", "/", "Ask Ana"),
        ("boss", "Ana", "/", "Ask Ana"),
    ],
)
def test_an_offer_is_refused_otherwise(pointer: str, value: object, path: str, quote: str) -> None:
    made = extractor(ODD, {"/": PROSE})
    before = made.result()
    assert not made.offer(pointer, value, SITE + path, quote)
    assert made.result() == before


def test_an_offer_can_fill_a_gap_in_an_item() -> None:
    made = extractor(record(plans=records(name=STRING, motto=STRING)), {"/pricing": cards(Lite=9, Pro=49) + PROSE})
    assert made.offer("/plans/1/motto", "Titan", f"{SITE}/pricing", "for Titan")
    assert checked(made).data["plans"] == [{"name": "Lite"}, {"name": "Pro", "motto": "Titan"}]


def test_without_a_schema_an_offer_makes_a_field() -> None:
    made = extractor(None, {"/": PROSE}, "What does it cost?")
    assert made.offer("/cost", 1499, f"{SITE}/", "$1,499")
    assert made.offer("/who", ["Ana"], f"{SITE}/", "Ask Ana")
    result = checked(made)
    assert (result.data, result.missing) == ({"cost": 1499, "who": ["Ana"]}, ())


PIECES = ["<div>", "</div>", "<h2>", "</h2>", "<ul><li>", "</ul>", "<table><tr><th>", "<td>", "<tr>", "</table>", "<s>"]
PIECES += ["<sup>", "<b>", "<dt>", "<dd>", "<br>", "<p>", "Regions", "Plan", "Price: ", "Pro ", "Free", "$", "9", "99"]
PIECES += ["$49/mo", "Paris, ", " and ", "Oslo", " – ", "€", "Contact us", "\u200b", "(", " / ", "Weight"]
WIDE = record(
    **VENDOR["properties"], name=STRING, weight=NUMBER, rows=records(name=STRING, url=STRING), currency=STRING
)


@seed(2)
@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(PIECES), max_size=60))
def test_any_page_gives_valid_data_with_evidence(pieces: list[str]) -> None:
    assert not checked(extractor(WIDE, {"/pricing": "<p>Hi</p>" + "".join(pieces)})).problems


@pytest.mark.parametrize(
    "piece",
    [
        "<div><h3>Plan {0}</h3><p>${0}/mo</p><ul><li>A<li>B</ul></div>",
        "<h3>Regions</h3><ul><li>Paris {0}<li>Oslo</ul>",
        "<table><tr><th>Plan<th>Price<tr><td>A{0}<td>${0}<tr><td>B{0}<td>$2</table>",
        "Pro is ${0}/mo, Paris and ",
        "<div><p>Weight: {0}</p></div>",
    ],
)
def test_work_grows_no_faster_than_the_page(piece: str) -> None:
    def calls(count: int) -> int:
        # Each size has numbers of its own, so that neither gains from what the other has cached.
        html = "".join(map(piece.format, range(count, 2 * count)))
        with cProfile.Profile() as profile:
            extractor(WIDE, {"/pricing": html}).result()
        return sum(entry.callcount for entry in profile.getstats())

    assert calls(400) < 6 * calls(100)


def test_a_page_that_kept_its_tree_is_not_parsed_again() -> None:
    page = read("<h1>Winch</h1><p>Weight: 4 kg</p>", SITE, keep_tree=read_source)
    made = Extractor(Target.parse(record(weight=STRING), ""))
    made.add(replace(pickle.loads(pickle.dumps(page)), html="<p>Weight: 9 kg</p>"))
    assert made.result().data == {"weight": "4 kg"}


def test_kept_values_stand_while_later_pages_fill_the_gaps() -> None:
    schema = record(
        plans=records(name=STRING, price=NUMBER, yearly_price=NUMBER), highest_price=NUMBER, regions=STRINGS
    )
    made = extractor(schema, {"/": cards(Lite=9, Pro=49)})
    made.keep()
    yearly = cards(Pro=490, Lite=90, Max=900).replace("/mo", "/year")
    for path, html in {"/pricing": yearly, "/docs/regions": PAGES["/docs/regions"]}.items():
        made.add(read(html.encode(), SITE + path, "text/html"))
    assert checked(made).data == {
        "plans": [{"name": "Lite", "price": 9, "yearly_price": 90}, {"name": "Pro", "price": 49, "yearly_price": 490}],
        "highest_price": 49,
        "regions": ["Paris", "Oslo", "Lima"],
    }
