import json

import pytest

from browsergate.errors import InvalidInput
from browsergate.vault.cookie_import import parse_state

LINES = [
    "# Netscape HTTP Cookie File",
    "#HttpOnly_.shop.example\tTRUE\t/\tTRUE\t4102444800\tsid\ts3cr3t",
    "shop.example\tFALSE\t/cart\tFALSE\t0\tempty\t",
    "shop.example\tFALSE\t/\tFALSE\t1000\tstale\t1",
]
TEXT = "\n".join(LINES) + "\n"
SID = {"name": "sid", "value": "s3cr3t", "domain": ".shop.example", "path": "/", "expires": 4102444800}
EMPTY = {"name": "empty", "value": "", "domain": "shop.example", "path": "/cart", "expires": -1}
COOKIES = [
    SID | {"httpOnly": True, "secure": True, "sameSite": "Lax"},
    EMPTY | {"httpOnly": False, "secure": False, "sameSite": "Lax"},
]


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(TEXT, id="as curl writes it"),
        pytest.param("\n".join(LINES[1:]), id="no header"),
        pytest.param(TEXT.replace("\n", "\r\n\r\n"), id="CRLF and empty lines"),
        pytest.param(TEXT.replace("\t", "    "), id="pasted with spaces"),
        pytest.param(TEXT.replace("\t0\t", "\t\t"), id="no expiry"),
        pytest.param(TEXT.replace("4102444800", "4102444800000"), id="milliseconds"),
        pytest.param(TEXT.replace("_.shop.example", "_Shop.example:8443").replace("TRUE", "true"), id="no dot"),
        pytest.param(json.dumps({"cookies": COOKIES, "origins": []}), id="storage state"),
        pytest.param(json.dumps(COOKIES).replace("expires", "expirationDate").replace('"Lax"', "null"), id="extension"),
    ],
)
def test_cookies_are_read_however_they_were_saved(text):
    assert parse_state(text, "file").cookies == COOKIES


def test_storage_is_kept_whole():
    store = {"name": "s", "autoIncrement": False, "records": [{"key": "k", "value": None}], "indexes": []}
    origin = {
        "origin": "http://localhost:3000",
        "localStorage": [{"name": "token", "value": "1"}],
        "indexedDB": [{"name": "app", "version": 2, "stores": [store]}],
    }
    state = parse_state(json.dumps({"origins": [origin]}), "file")
    assert state.origins == [origin]
    assert [str(site) for site in state.sites] == ["localhost:3000"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no cookies"),
        ('{"token": "s3cr3t"}', "no cookies"),
        (LINES[3], "only cookies that have expired"),
        ("Cookie: sid=s3cr3t", "line 1: a line of cookies.txt has 7 fields"),
        (TEXT.replace("4102444800", "tomorrow"), "line 2: expires"),
        ('{"cookies": [{"name": "sid", "value": "s3cr3t"', "not valid JSON"),
        (json.dumps([{"name": "sid", "value": "s3cr3t"}]), r"cookies\[0\].domain"),
        (json.dumps([SID | {"value": "s3cr3t\r\nHost: a"}]), "line break"),
    ],
)
def test_a_file_that_cannot_be_used_is_explained_without_its_values(text, cause):
    with pytest.raises(InvalidInput, match=cause) as refusal:
        parse_state(text, "file")
    assert "s3cr3t" not in str(refusal.value)
