import pytest

from browsergate.backends.hyperbrowser.session_options import network_controls
from browsergate.config.schema import parse_config
from browsergate.policy.grants import LOCAL
from browsergate.policy.patterns import SitePattern
from browsergate.policy.permit import Policy
from tests.backends.calls import grant


def controls(lines, network="", system=None, proxied=False, within=()):
    bounds = system and parse_config(grant(None, system, before=""))
    policy = Policy(parse_config(grant("hosted", lines, before=f"[network]\n{network}")), bounds)
    return network_controls(policy.admit(LOCAL, "scrape_webpage"), proxied=proxied, within=within)


@pytest.mark.parametrize(
    ("arguments", "allowed"),
    [
        ({"lines": 'domains = ["a.example:8443"]\nasset_domains = ["*.cdn.example"]'}, ["*.cdn.example", "a.example"]),
        ({"lines": "domains = []"}, []),
        ({"lines": 'domains = ["a.example", "x.b.example"]', "network": 'deny_domains = "*.b.example"'}, ["a.example"]),
        ({"lines": "", "system": 'domains = ["a.example"]'}, ["a.example"]),
        ({"lines": 'domains = ["x.a.example", "b.example"]', "system": 'domains = ["*.a.example"]'}, ["x.a.example"]),
        ({"lines": 'domains = ["*.a.example"]', "system": 'domains = ["a.example"]'}, []),
        ({"lines": 'domains = ["192.0.2.7", "[2001:db8::1]", "a.example"]'}, ["192.0.2.7", "a.example"]),
        ({"lines": 'domains = ["192.0.2.7", "a.example"]', "proxied": True}, ["a.example"]),
        ({"lines": "", "within": [(SitePattern("a.example"),)]}, ["a.example"]),
    ],
)
def test_the_service_may_reach_only_what_every_list_allows(arguments, allowed):
    made = controls(**arguments)
    assert (made["allow_internet_access"], made["allow_out"], made["deny_out"]) == (False, allowed, ["0.0.0.0/0"])


@pytest.mark.parametrize("lines", ["", 'domains = ["a.example"]\nreport_only = true'])
def test_a_grant_for_every_site_still_keeps_the_service_off_private_ranges_and_denied_names(lines):
    made = controls(lines, 'deny_domains = ["mail.example"]')
    assert "allow_out" not in made
    assert {"10.0.0.0/8", "169.254.0.0/16"} <= set(made["deny_out"])
    assert made["url_blocklist"] == ["mail.example"]


def test_no_range_is_denied_beside_the_services_proxy_which_takes_none():
    assert "deny_out" not in controls("", proxied=True)
