from urllib.parse import parse_qsl, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from browsergate.recipes.changes import RecipeResult, compare
from browsergate.recipes.parameters import fill, fill_script, fill_url, to_template, url_to_template


@pytest.mark.parametrize(
    ("text", "values", "template"),
    [
        ("Kiel, not Kieler", {"port": "Kiel"}, "{{port}}, not Kieler"),
        ("Kiel West, Kiel", {"a": "Kiel", "b": "Kiel West"}, "{{b}}, {{a}}"),
        ("{{secret:shop}} shop", {"site": "shop"}, "{{secret:shop}} {{site}}"),
        ("Order 17 of 170", {"order": "17"}, "Order {{order}} of 170"),
        ("2027 and 2027.50", {"year": "2027"}, "{{year}} and 2027.50"),
        ("東京港の料金", {"port": "東京港"}, "{{port}}の料金"),
    ],
)
def test_a_value_becomes_a_placeholder_where_it_stands_as_whole_words(text, values, template):
    assert to_template(text, values) == template
    assert fill(template, values) == text


@pytest.mark.parametrize(
    ("url", "value", "template"),
    [
        ("https://kiel.example/kiel?q=Kiel", "Kiel", "https://kiel.example/{{p|lower}}?q={{p}}"),
        ("https://a.example/?q=Bad+T%C3%B6lz", "Bad Tölz", "https://a.example/?q={{p}}"),
        ("http://127.0.0.1:81/v1/orders/1", "1", "http://127.0.0.1:81/v1/orders/{{p}}"),
        ("https://a.example/tides", "https://a.example", "{{p}}/tides"),
    ],
)
def test_a_value_is_found_in_an_address_but_not_in_its_host(url, value, template):
    assert url_to_template(url, {"p": value}) == template


@given(st.text(min_size=1))
def test_no_value_leaves_its_place_in_a_query_or_a_script(value):
    query = urlsplit(fill_url("https://a.example/?q={{p}}&n=1", {"p": value})).query
    assert parse_qsl(query) == [("q", value), ("n", "1")]
    assert set("'\"`$\n<").isdisjoint(fill_script("{{p}}", {"p": value}))


def test_one_new_item_is_one_change_and_an_item_is_followed_by_its_name():
    before = [{"name": "Basic", "price": 5}, {"name": "Pro", "price": 12}]
    after = [{"name": "Free", "price": 0}, {"name": "Basic", "price": 5}, {"name": "Pro", "price": 14}]
    changes = compare(RecipeResult(({"plans": before},)), RecipeResult(({"plans": after},)))
    assert list(map(str, changes)) == ['+ /plans/0: {"name": "Free", "price": 0}', "~ /plans/2/price: 12 → 14"]
