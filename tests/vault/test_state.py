import json

import pytest

from browsergate.policy.patterns import SitePattern
from browsergate.vault import StorageState
from browsergate.vault.credentials import credentials

JWT = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJhbGljZSJ9.c2lnbmF0dXJl"
OPAQUE = "k3j2h1g0f9e8d7c6b5a4"


def cookie(value, name="sid", domain="shop.example", **more):
    return StorageState.of([{"name": name, "value": value, "domain": domain, "path": "/", **more}] if value else [])


def stored(name, value):
    return StorageState.of([], [{"origin": "https://shop.example", "localStorage": [{"name": name, "value": value}]}])


@pytest.mark.parametrize(
    ("before", "after", "latest", "prevail", "expected"),
    [
        ("a", "b", "a", False, "b"),
        ("a", "a", "c", True, "c"),
        ("a", "a", None, True, None),
        ("a", None, "a", False, None),
        ("a", None, "c", True, "c"),
        ("a", "b", "c", False, "c"),
        ("a", "b", "c", True, "b"),
        (None, "b", None, False, "b"),
    ],
)
def test_a_merge_applies_only_what_the_call_changed(before, after, latest, prevail, expected):
    assert cookie(latest).merged(cookie(before), cookie(after), prevail=prevail) == cookie(expected)


def test_renewing_an_old_cookie_does_not_undo_a_new_sign_in():
    renewed = cookie("old", expires=2**33)
    assert cookie("new").merged(cookie("old"), renewed, prevail=True) == cookie("new")
    assert cookie("old").merged(cookie("old"), renewed, prevail=False) == renewed


def test_storage_is_merged_item_by_item():
    merged = stored("a", "1").merged(StorageState(), stored("b", "2"), prevail=False)
    assert [item["name"] for item in merged.origins[0]["localStorage"]] == ["a", "b"]


@pytest.mark.parametrize(
    ("domain", "site", "kept"),
    [
        ("shop.example", "shop.example:8443", True),
        ("shop.example", "www.shop.example", False),
        (".shop.example", "www.shop.example", True),
        (".shop.example", "*.shop.example", True),
        ("api.shop.example", "*.shop.example", True),
        ("shop.example", "*.shop.example", False),
        (".shop.example", "workshop.example", False),
    ],
)
def test_a_profile_holds_the_cookies_that_its_sites_would_be_sent(domain, site, kept):
    assert bool(cookie("1", domain=domain).within((SitePattern.parse(site),)).cookies) == kept


@pytest.mark.parametrize(
    ("state", "masked"),
    [
        (cookie(OPAQUE), {OPAQUE}),
        (cookie(OPAQUE, "x", httpOnly=True), {OPAQUE}),
        (cookie(OPAQUE * 2, "x"), {OPAQUE * 2}),
        (cookie(f"s%3A{OPAQUE}"), {f"s%3A{OPAQUE}", f"s:{OPAQUE}"}),
        (cookie("en-US", "lang"), set()),
        (cookie("true", "session_active"), set()),
        (cookie("administrator", "user", httpOnly=True), set()),
        (cookie("alice1@shop.example", "session_user"), set()),
        (cookie("0b9d6c1e-7f55-4c1a-9d0e-3a5f1c2b4d6e", "workspace"), set()),
        (stored("anything", JWT), {JWT}),
        (stored("auth", json.dumps({"name": "Alexandria-the-2nd", "refreshToken": OPAQUE})), {OPAQUE}),
        (stored("last_search", "mechanical-keyboards-2024"), set()),
    ],
)
def test_credentials_are_told_from_values_that_pages_show(state, masked):
    assert credentials(state) == masked


def test_credentials_are_found_in_indexed_db():
    records = [{"value": {"accessToken": OPAQUE}}, {"valueEncoded": ["o", "token", OPAQUE[::-1]]}]
    database = {"name": "app", "stores": [{"name": "users", "records": records}]}
    state = StorageState.of([], [{"origin": "https://shop.example", "indexedDB": [database]}])
    assert credentials(state) == {OPAQUE, OPAQUE[::-1]}
