import pytest

from browsergate.approvals.seen_addresses import SeenAddresses
from browsergate.policy.grants import LOCAL, Principal
from browsergate.policy.urls import Url

OTHER = Principal("other")


@pytest.mark.parametrize(
    ("address", "seen"),
    [
        ("https://a.example/list?page=2", True),
        ("https://a.example/list?page=", False),
        ("https://a.example/about", True),
        ("https://a.example/guide", True),
        ("https://inner.example/", False),
        ("https://echo.example/secret", False),
    ],
)
def test_only_a_whole_address_that_the_caller_did_not_supply_counts(address, seen):
    addresses = SeenAddresses()
    text = (
        "[Next](https://a.example/list?page=2) See https://a.example/about. <https://a.example/guide#start> "
        "https://a.example/out?to=https://inner.example/ No results for https://echo.example/secret"
    )
    addresses.add(LOCAL, text, "https://a.example/search?q=https%3A%2F%2Fecho.example%2Fsecret")
    assert addresses.has(LOCAL, Url.parse(address)) == seen
    assert not addresses.has(OTHER, Url.parse(address))


def test_a_caller_who_reads_much_forgets_its_own_oldest_pages_and_nobody_elses():
    addresses = SeenAddresses()
    addresses.add(OTHER, "https://a.example/kept", "")
    for number in range(50):
        addresses.add(LOCAL, f"https://a.example/{number} {'x' * 1_000_000}", "")
    assert addresses.has(OTHER, Url.parse("https://a.example/kept"))
    assert [addresses.has(LOCAL, Url.parse(f"https://a.example/{number}")) for number in (0, 49)] == [False, True]
