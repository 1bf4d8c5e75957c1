import pytest

from browsergate.backends.backend_choice import BrowserNeeds, Machine, choose_backend
from browsergate.config.schema import parse_config
from browsergate.errors import GateError
from browsergate.policy.grants import LOCAL
from browsergate.policy.permit import Policy
from tests.backends.calls import grant

KEY, NO_KEY = Machine(has_key=True), Machine(has_key=False)
PROXY = "http://proxy.example:3128"
CDP = '[browser]\ncdp_url = "ws://browser.example/"'


def placed(config, needs, machine, system=None):
    policy = Policy(parse_config(config), system and parse_config(system))
    return choose_backend(policy, policy.admit(LOCAL, "scrape_webpage"), needs, machine)


@pytest.mark.parametrize(
    ("config", "needs", "machine", "backend", "fetches_here"),
    [
        ("", BrowserNeeds(), KEY, "local", True),
        ("", BrowserNeeds(accept_cookies=True), KEY, "local", True),
        ("", BrowserNeeds(proxy=True), KEY, "hosted", False),
        ("", BrowserNeeds(stealth=True), KEY, "hosted", False),
        ("", BrowserNeeds(captchas=True), KEY, "hosted", False),
        ("", BrowserNeeds(region="us-east"), KEY, "hosted", False),
        ("", BrowserNeeds(profile="p1"), KEY, "hosted", False),
        ("", BrowserNeeds(), Machine(has_key=True, has_browser=False), "hosted", True),
        ("", BrowserNeeds(), Machine(has_key=False, has_browser=False), "local", True),
        (grant(None), BrowserNeeds(), Machine(has_key=True, has_browser=False), "local", True),
        (grant("hosted"), BrowserNeeds(), KEY, "hosted", False),
        (CDP, BrowserNeeds(), KEY, "remote", True),
        (grant("remote", before=CDP), BrowserNeeds(), NO_KEY, "remote", False),
        (grant("local", before=CDP), BrowserNeeds(), NO_KEY, "local", True),
    ],
)
def test_a_call_runs_here_unless_its_grant_or_its_needs_say_otherwise(config, needs, machine, backend, fetches_here):
    placement = placed(config, needs, machine)
    assert (placement.backend, placement.fetches_here) == (backend, fetches_here)


@pytest.mark.parametrize(("config", "has_key"), [("", False), (grant(None), True)])
def test_use_proxy_takes_our_own_proxy_where_the_service_is_not_an_option(config, has_key):
    machine = Machine(has_key, proxy=PROXY)
    assert placed(config, BrowserNeeds(proxy=True), machine).proxy == PROXY
    assert placed(config, BrowserNeeds(), machine).proxy is None


@pytest.mark.parametrize(
    ("config", "needs", "machine", "code", "advice"),
    [
        ("", BrowserNeeds(stealth=True), NO_KEY, "invalid_input", "HYPERBROWSER_API_KEY"),
        ("", BrowserNeeds(proxy=True), NO_KEY, "invalid_input", "proxy under [hosted]"),
        (CDP, BrowserNeeds(proxy=True), Machine(False, proxy=PROXY), "invalid_input", "useProxy"),
        (grant(None), BrowserNeeds(captchas=True), KEY, "policy_denied", 'backend = "hosted"'),
        (grant("local"), BrowserNeeds(profile="p1"), KEY, "policy_denied", "a hosted profile"),
        (grant("hosted"), BrowserNeeds(), NO_KEY, "backend_failed", "HYPERBROWSER_API_KEY"),
        (grant("remote"), BrowserNeeds(), KEY, "backend_failed", "cdp_url"),
    ],
)
def test_a_need_that_cannot_be_met_is_an_error_that_says_what_to_do(config, needs, machine, code, advice):
    with pytest.raises(GateError) as raised:
        placed(config, needs, machine)
    assert raised.value.code == code
    assert advice in str(raised.value)


def test_the_lines_in_a_refusal_allow_the_call():
    config = grant(None, 'domains = ["vendor.example"]', before="")
    with pytest.raises(GateError) as raised:
        placed(config, BrowserNeeds(stealth=True), KEY)
    lines = str(raised.value).partition("\n")[2]
    assert placed(f"{lines}\n{config}", BrowserNeeds(stealth=True), KEY).backend == "hosted"
    assert parse_config(lines).grant[0].domains == parse_config(config).grant[0].domains


def test_a_system_grant_counts_as_a_grant_written():
    with pytest.raises(GateError, match="does not choose it"):
        placed("", BrowserNeeds(stealth=True), KEY, system=grant(None))
