"""The refusal of non-public addresses, on the decision function alone: no test here opens a socket."""

from ipaddress import IPv4Address, ip_address
from urllib.parse import unquote

import ada_url
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from browsergate.errors import InvalidInput, PolicyDenied
from browsergate.policy.addresses import classify
from browsergate.policy.network import Network
from browsergate.policy.urls import Site, Url


def allowed(url, **network):
    return Network(**network).judge_name(Url.parse(url).site).allowed


@pytest.mark.parametrize(
    "host",
    [
        "127.0.0.1",
        "127.1",
        "2130706433",
        "0x7f000001",
        "0177.0.0.1",
        "0x7f.1",
        "127.0.0.1.",
        "①②⑦.0.0.1",
        "%31%32%37.0.0.1",
        "0",
        "0.0.0.0",
        "localhost",
        "LOCALHOST.",
        "app.localhost",
        "[::1]",
        "[::]",
        "[::ffff:127.0.0.1]",
        "[::ffff:7f00:1]",
        "[::127.0.0.1]",
        "10.0.0.1",
        "172.31.255.255",
        "192.168.1.1",
        "100.64.0.1",
        "198.18.0.1",
        "192.0.0.8",
        "224.0.0.1",
        "255.255.255.255",
        "240.0.0.1",
        "169.254.169.254",
        "0xa9fea9fe",
        "168.63.129.16",
        "100.100.100.200",
        "[fd00:ec2::254]",
        "[::ffff:a9fe:a9fe]",
        "[64:ff9b::a9fe:a9fe]",
        "[64:ff9b:1::1]",
        "[2002:7f00:1::]",
        "[2001::1]",
        "[fe80::1]",
        "[fec0::1]",
        "[fc00::1]",
        "[ff02::1]",
        "example.com@127.0.0.1",
        "127.0.0.1\\@example.com",
        "127.0.0.1#@example.com",
    ],
)
def test_a_non_public_address_is_refused_in_every_spelling(host):
    assert not allowed(f"http://{host}/")


@pytest.mark.parametrize("host", ["93.184.216.34", "[2606:4700::1111]", "[64:ff9b::808:808]", "example.com"])
def test_a_public_one_is_not(host):
    assert allowed(f"https://{host}/")


@given(st.integers(0, 2**32 - 1))
def test_an_ipv4_address_is_judged_alike_however_it_is_carried(number):
    dotted = IPv4Address(number)
    spellings = [dotted, number, hex(number), f"[::ffff:{dotted}]", f"[64:ff9b::{dotted}]"]
    assert {allowed(f"http://{host}/") for host in spellings} == {classify(dotted) == "public"}


@pytest.mark.parametrize(
    ("entry", "host", "address", "opens"),
    [
        ("localhost:3000", "localhost:3000", "127.0.0.1", True),
        ("localhost:3000", "127.0.0.1:3000", "127.0.0.1", True),
        ("localhost:3000", "[::1]:3000", "::1", True),
        ("127.0.0.1:3000", "localhost:3000", "127.0.0.1", True),
        ("localhost:3000", "localhost:3001", "127.0.0.1", False),
        ("localhost:3000", "127.0.0.2:3000", "127.0.0.2", False),
        ("localhost:3000", "rebound.example:3000", "127.0.0.1", False),
        ("10.20.0.0/16", "wiki.corp.example", "10.20.3.4", True),
        ("10.20.0.0/16", "wiki.corp.example", "10.21.3.4", False),
        ("*.corp.example", "wiki.corp.example", "10.1.1.1", True),
        ("*.corp.example", "wiki.corp.example", "169.254.169.254", False),
        ("0.0.0.0/0", "169.254.169.254", "169.254.169.254", False),
        ("169.254.169.254", "169.254.169.254", "169.254.169.254", True),
    ],
)
def test_a_private_entry_opens_what_it_names_and_no_more(entry, host, address, opens):
    site = Url.parse(f"http://{host}/").site
    assert Network(private=[entry]).judge_address(site, ip_address(address)).allowed is opens


@pytest.mark.parametrize("host", ["intranet", "metadata.google.internal", "printer.local"])
def test_an_internal_name_is_not_left_to_the_outbound_proxy(host):
    assert not Network().judge_unresolved(Site(host, 80)).allowed
    assert Network(private=[host]).judge_unresolved(Site(host, 80)).allowed


@pytest.mark.parametrize(
    "url", ["file:///etc/passwd", "ftp://a.example", "JavaScript:x()", "data:,x", "view-source:http://a"]
)
def test_other_schemes_are_refused(url):
    with pytest.raises(PolicyDenied):
        Url.parse(url)


@pytest.mark.parametrize(
    "url",
    ["", "not a url", "example.com", "localhost:3000", "http://", "http://a:99999", "http://\ud800", "http://2../"],
)
def test_what_is_not_a_url_is_invalid(url):
    with pytest.raises(InvalidInput):
        Url.parse(url)


def test_fake_ip_dns_is_named_and_its_one_setting_opens_no_internal_name():
    fake, public = ip_address("198.18.0.7"), Site("example.com", 443)
    assert '"198.18.0.0/15"' in Network().judge_address(public, fake).remedy
    opened = Network.model_validate({"private": ["198.18.0.0/15"]})
    assert opened.judge_address(public, fake).allowed
    assert not opened.judge_address(Site("nas.lan", 443), fake).allowed


URL_PIECES = st.lists(
    st.sampled_from([*"@:/\\?#[]. %é\n", "a", "80", "::1", "[::1]", "%40", "127.1", "x.example"]), max_size=9
)


@given(URL_PIECES)
@settings(max_examples=2000)
def test_the_parts_of_a_url_are_those_that_the_whatwg_parser_gives(pieces):
    text = f"http://{''.join(pieces)}".strip()
    try:
        ours = Url.parse(text)
    except InvalidInput:
        assert not ada_url.check_url(text) or ada_url.URL(text).hostname.endswith("..")
        return
    theirs = ada_url.URL(text)
    assert ours.site == Site(theirs.hostname.rstrip("."), int(theirs.port or 80))
    assert (ours.path, ours.query, ours.fragment) == (theirs.pathname, theirs.search[1:], theirs.hash[1:])
    assert (ours.credentials or ("", "")) == (unquote(theirs.username), unquote(theirs.password))
    theirs.username = theirs.password = ""
    assert ours.href == theirs.href
