import pytest

from browsergate.config.schema import parse_config
from browsergate.policy.decision import Refused
from browsergate.policy.grants import LOCAL, Principal
from browsergate.policy.permit import Policy
from browsergate.policy.urls import Site, Url

ALICE, BOB = Principal("Alice"), Principal("bob", frozenset({"Research"}))
GRANTS = """
[network]
deny_domains = ["*.mail.vendor.example"]

[[grant]]
who = ["alice", "group:research"]
tools = ["scrape_webpage", "browser_*"]
domains = ["vendor.example", "*.vendor.example", "bücher.example:8443"]
asset_domains = ["*.cdn.example"]
write_rules = [{ method = "post", url = "vendor.example/api/search*" }, { url = "*/admin/*", action = "deny" }]

[[grant]]
who = ["*"]
tools = ["scrape_webpage"]
domains = ["docs.example"]
"""


def decide(config, who, url, tool="scrape_webpage", bounds=None):
    policy = Policy(parse_config(config), bounds and parse_config(bounds))
    try:
        return policy.admit(who, tool, Url.parse(url).site).rule
    except Refused as refusal:
        return f"denied by {refusal.decision.rule}"


def test_with_no_grant_local_has_every_public_site_and_others_have_nothing():
    assert decide("", LOCAL, "https://a.example") == "the default grant"
    assert decide("", ALICE, "https://a.example") == "denied by no grant"


@pytest.mark.parametrize(
    ("who", "url", "tool", "outcome"),
    [
        (ALICE, "https://VENDOR.example./", "scrape_webpage", "grant 1"),
        (BOB, "http://a.b.vendor.example:81", "browser_open", "grant 1"),
        (ALICE, "https://xn--bcher-kva.example:8443", "scrape_webpage", "grant 1"),
        (ALICE, "https://bücher.example", "scrape_webpage", "denied by grant 1"),
        (ALICE, "https://evilvendor.example", "scrape_webpage", "denied by grant 1"),
        (ALICE, "https://vendor.example.evil.example", "scrape_webpage", "denied by grant 1"),
        (ALICE, "https://img.cdn.example", "scrape_webpage", "denied by grant 1"),
        (ALICE, "https://eu.mail.vendor.example", "scrape_webpage", "denied by network.deny_domains"),
        (ALICE, "https://vendor.example", "crawl_webpages", "denied by no grant"),
        (ALICE, "https://docs.example", "scrape_webpage", "grant 2"),
        (LOCAL, "https://docs.example", "scrape_webpage", "grant 2"),
        (LOCAL, "https://vendor.example", "scrape_webpage", "denied by grant 2"),
        (Principal("group:research"), "https://vendor.example", "browser_open", "denied by no grant"),
    ],
)
def test_the_first_grant_that_matches_who_tool_and_site_decides(who, url, tool, outcome):
    assert decide(GRANTS, who, url, tool) == outcome


def test_later_hops_are_held_to_the_deciding_grant():
    permit = Policy(parse_config(GRANTS)).admit(ALICE, "scrape_webpage", Site("vendor.example", 443))
    assert not permit.judge(Site("docs.example", 443)).allowed
    assert permit.judge(Site("img.cdn.example", 443), asset=True).allowed


@pytest.mark.parametrize(
    ("method", "path", "answer"),
    [
        ("POST", "/api/search?q=1", "allow"),
        ("PUT", "/api/search", "ask"),
        ("POST", "/orders?next=/api/search", "ask"),
        ("POST", "/api/search/..%2F..%2Forders", "ask"),
        ("POST", "/api/search/..;/orders", "ask"),
        ("DELETE", "//%61dmin/users", "deny"),
    ],
)
def test_write_rules_read_a_path_as_a_server_would(method, path, answer):
    permit = Policy(parse_config(GRANTS)).admit(ALICE, "browser_open")
    assert permit.write(method, Url.parse(f"https://vendor.example{path}"))[0] == answer


def test_report_only_relaxes_the_domain_list_and_nothing_else():
    config = '[[grant]]\nwho = ["local"]\ndomains = ["a.example"]\nreport_only = true\nwrites = "allow"'
    permit = Policy(parse_config(config)).admit(LOCAL, "browser_open", Site("b.example", 443))
    assert permit.judge(Site("b.example", 443)).reported
    assert not permit.judge(Site("10.0.0.1", 443)).allowed
    assert permit.write("POST", Url.parse("https://b.example/"))[0] == "ask"


def test_a_site_opened_for_local_is_opened_for_nobody_else():
    config = GRANTS + '[local]\nsites = ["new.example"]'
    assert decide(config, LOCAL, "https://new.example") == "grant 2"
    assert decide(config, ALICE, "https://new.example") == "denied by grant 1"


def test_the_users_config_can_only_narrow_the_system_policy():
    bounds = '[[grant]]\nwho = ["*"]\ndomains = ["*.example"]\nwrites = "deny"\nbudget = { pages = 5 }'
    config = """
    [network]
    private = ["10.0.0.0/8"]
    [[grant]]
    who = ["local"]
    writes = "allow"
    javascript = true
    budget = { pages = 500, seconds = 9 }
    """
    assert decide(config, LOCAL, "https://a.test", bounds=bounds) == "denied by system grant 1"
    assert decide(config, LOCAL, "http://10.0.0.1", bounds=bounds) == "denied by system network.private"
    permit = Policy(parse_config(config), parse_config(bounds)).admit(LOCAL, "browser_open", Site("a.example", 443))
    assert (permit.budget.pages, permit.budget.seconds, permit.javascript) == (5, 9, False)
    assert permit.write("POST", Url.parse("https://a.example/"))[0] == "deny"
