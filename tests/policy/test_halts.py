import pytest

from browsergate.policy.grants import Principal
from browsergate.policy.halt import Halt
from browsergate.policy.urls import Site

ZOE = Principal("Zoë", frozenset({"research"}), "acme")


@pytest.mark.parametrize(
    ("who", "stops"),
    [
        ("zoë", True),
        (" ZOE\u0308 ", True),
        ("group:Research", True),
        ("tenant:acme", True),
        ("*", True),
        ("research", False),
        ("group:sales", False),
    ],
)
def test_a_halt_names_callers_as_a_grant_does(who, stops):
    assert Halt.of(who, None, None, "local").stops(ZOE, []) is stops


@pytest.mark.parametrize(
    ("domain", "stopped"),
    [
        ("shop.example", [443, 8443]),
        ("shop.example:8443", [8443]),
        ("https://shop.example:8443/cart?x=1", [8443]),
        ("*.shop.example", [443, 8443]),
        ("*:443", [443]),
        ("hop.example", []),
    ],
)
def test_a_halt_of_a_domain_keeps_to_its_port_if_it_has_one(domain, stopped):
    halt = Halt.of(None, domain, None, "local")
    for host in ("shop.example", "www.shop.example"):
        assert [port for port in (443, 8443) if halt.stops(ZOE, [Site(host, port)])] == stopped
