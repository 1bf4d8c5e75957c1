"""What a request is taken for, as tables of cases."""

import json

import pytest

from browsergate.browser.destructive import looks_destructive, may_act, says_destructive
from browsergate.browser.request import PageRequest
from browsergate.browser.writes import RequestContext, classify
from browsergate.policy.urls import Url

LOADING = RequestContext(anonymous_public=True, loading=True)
ELSEWHERE = RequestContext(same_site=False, acting=True)
QUERY = {"query": "{ items { name } }"}


def at(path):
    return Url.parse(f"https://shop.example{path}")


def sent(path="/api", body=None, method="POST", **fields):
    headers = {"content-type": "application/json"}
    return PageRequest(method, at(path), headers=headers, body=json.dumps(body or {}).encode(), **fields)


@pytest.mark.parametrize(
    ("request_", "moment", "nature"),
    [
        (sent(body=QUERY), RequestContext(), "query"),
        (sent(body=[QUERY, {"query": "mutation { order }"}]), RequestContext(), "write"),
        (sent(body={"query": "query A { a } mutation B { b }", "operationName": "A"}), RequestContext(), "write"),
        (sent(body=QUERY | {"save": True}), RequestContext(), "write"),
        (sent(body=QUERY, whole=False), RequestContext(), "write"),
        (sent(), LOADING, "loading"),
        (sent(method="PUT"), LOADING, "write"),
        (sent(body={"_method": "DELETE"}), LOADING, "write"),
        (sent(kind="Document"), LOADING, "write"),
        (sent("/?_method=GET"), RequestContext(), "write"),
        (sent("/events"), ELSEWHERE, "telemetry"),
        (sent("/events/7", method="DELETE"), ELSEWHERE, "write"),
        (sent("/metrics/7", method="PUT"), RequestContext(), "write"),
        (sent(), RequestContext(same_site=False), "telemetry"),
    ],
)
def test_a_request_is_classed_by_what_it_holds_and_when_it_comes(request_, moment, nature):
    assert classify(request_, moment) == nature


@pytest.mark.parametrize(
    ("path", "signed_in", "on_the_open_web"),
    [
        ("/items/7/delete", True, True),
        ("/index.php?action=remove&id=7", True, True),
        ("/users/sign_out", True, False),
        ("/docs/delete.html", True, False),
        ("/search?q=cut%26delete", False, False),
        ("/deleted-scenes", False, False),
    ],
)
def test_an_address_that_names_a_change_looks_destructive(path, signed_in, on_the_open_web):
    found = [looks_destructive(at(path), anonymous_public=public) for public in (False, True)]
    assert found == [signed_in, on_the_open_web]


@pytest.mark.parametrize(
    ("label", "asks", "crawl_avoids"),
    [
        ("Move to Trash", True, True),
        ("Konto löschen", True, True),
        ("How to delete a file", False, True),
        ("Add to cart", False, True),
        ("Payments", False, False),
    ],
)
def test_a_crawl_avoids_every_label_that_a_session_asks_about_and_more(label, asks, crawl_avoids):
    assert (says_destructive(label), may_act(at("/page"), label)) == (asks, crawl_avoids)
