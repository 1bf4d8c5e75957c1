import base64
import html
import json
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from browsergate.scope.redaction import MASK, Redactor, is_secret_field, redact


@pytest.mark.parametrize(
    "text",
    [
        "https://user:PLANTED1@a.example/",
        "https://user:p@PLANTED1@a.example/",
        "https://a.example/?q=1&api_key=PLANTED1",
        "https://a.example/?accessToken=PLANTED1#top",
        "https://a.example/cb#id_token=PLANTED1",
        "https://a.example/f?X-Amz-Signature=PLANTED1",
        "https://a.example/x;jsessionid=PLANTED1",
        "https://a.example/?next=%2Fcb%3Ftoken%3DPLANTED1",
        "sign in, the password is PLANTED1 and go on",
        "https://a.example/?app_key=PLANTED1&code=PLANTED1",
        "log in as ann with password PLANTED1",
        '{"password": "two PLANTED1 words"}',
        "Authorization: Bearer PLANTED1PLANTED1",
        "use sk-ant-PLANTED1PLANTED1PLANTED1",
        "eyJPLANTED1x.eyJPLANTED1x.PLANTED1",
    ],
)
def test_what_looks_like_a_credential_is_masked(text):
    assert "PLANTED1" not in redact(text)


@pytest.mark.parametrize(
    "text",
    [
        "https://a.example/@ann?page=2&keyword=tea&author=bo",
        "the password reset page",
        "Basic information about plans",
        "the password is not needed.",
        "https://a.example/?post_code=24103&ticket_subject=Late",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert redact(text) == text


@given(st.text(st.characters(codec="utf-8"), min_size=8, max_size=30).filter(lambda text: len(set(text)) > 5))
def test_a_known_secret_is_removed_in_each_common_encoding(secret):
    redactor = Redactor()
    redactor.add(secret)
    raw = secret.encode()
    for form in (secret, quote(secret), quote_plus(secret), html.escape(secret), json.dumps(secret)[1:-1], raw.hex()):
        assert redactor.scrub(f"<<{form}>>") == f"<<{MASK}>>"
    for prefix in (b"", b"a", b"ab"):
        assert MASK in redactor.scrub(base64.b64encode(prefix + raw + b"tail").decode())


def test_a_token_in_the_callers_url_is_masked_as_a_parameter_and_not_as_a_word():
    redactor = Redactor()
    redactor.learn("https://a.example/?key=configuration")
    assert redactor.scrub("configuration: /x?key=configuration#a") == f"configuration: /x?key={MASK}#a"


@pytest.mark.parametrize(
    ("name", "value", "secret"),
    [
        ("password", "tides", True),
        ("user[password_confirmation]", "tides", True),
        ("csrfmiddlewaretoken", "abc", True),
        ("api_key", "short", True),
        ("card_number", "4111 1111 1111 1111", True),
        ("code", "492817", True),
        ("key", "a81f0c93be7744d2", True),
        ("postCode", "24103", False),
        ("zip_code", "24103", False),
        ("ticket_subject", "Late", False),
        ("tags[0].key", "best", False),
        ("code", "print(17)", False),
        ("max_tokens", "500", False),
        ("session_name", "Morning", False),
    ],
)
def test_a_field_is_hidden_from_the_approver_only_if_it_is_a_secret(name, value, secret):
    assert is_secret_field(name, value) == secret
