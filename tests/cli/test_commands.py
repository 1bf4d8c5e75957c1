import json
import tomllib

from browsergate.cli import tool_options
from browsergate.config.service import StoreSettings
from browsergate.gateway.admission import CallRequest
from browsergate.gateway.audit_records import record_refusal
from browsergate.policy.addresses import FAKE_IP_RANGE, with_scheme
from browsergate.policy.decision import Refused
from browsergate.policy.grants import LOCAL
from browsergate.policy.network import Network
from browsergate.policy.urls import Site
from browsergate.runs.repositories import open_repositories
from browsergate.runs.run import new_run_id
from browsergate.tools.scrape import Scrape
from tests.pages import fan, page
from tests.product import OPEN_LOOPBACK


def test_the_demo_runs_the_main_job(cli):
    done = cli("demo")
    assert done.returncode == 0, done.stdout + done.stderr
    for shown in ('"highestPrice": 1249', "$1,249", "consent declined", "The audit chain verifies", "the same data"):
        assert shown in done.stdout


def test_doctor_says_what_is_missing(product):
    assert product.cli("doctor").returncode == 0
    product.configure('[browser]\nexecutable = "/nowhere/chromium"')
    done = product.cli("doctor", "--json")
    assert done.returncode == 1
    assert [each["part"] for each in json.loads(done.stdout) if each["state"] == "FIX"] == ["Chromium"]


def test_scrape_prints_the_page_alone_and_keeps_it_from_driving_the_terminal(serve, cli):
    done = cli("scrape", serve({"/": page("Home", body="<p>a\x1b]0;title\x07b</p>")}).address)
    assert done.stdout.startswith("# Home")
    assert "\x1b" not in done.stdout
    assert "Rung: fetch" in done.stderr


def test_crawl_gives_json_for_each_page(serve, cli):
    site = serve(fan(5))
    results = json.loads(cli("crawl", site.url, "--max-pages", 3, "-f", "markdown,links", "--json").stdout)["results"]
    assert (len(results), len(results[0]["links"])) == (3, 5)


def test_extract_reads_a_schema_file_and_its_status_tells_if_the_schema_was_met(serve, product):
    site = serve({"/": page("Kettle", body="<dl><dt>Capacity</dt><dd>1.7 litres</dd></dl>")})
    schema = product.home / "schema.json"
    for field, status in (("capacity", 0), ("wattage", 7)):
        wanted = {"type": "object", "properties": {field: {"type": "string"}}, "required": [field]}
        schema.write_text(json.dumps(wanted, indent=1), encoding="utf-8-sig", newline="\r\n")
        done = product.cli("extract", site.url, "--schema", schema)
        assert (done.returncode, f"/{field}" in done.stdout) == (status, True)


def test_the_exit_status_tells_the_kind_of_failure(serve, cli):
    assert cli("scrape", "no such thing").returncode == 2
    assert cli("scrape", serve(host="127.0.0.2").url).returncode == 3
    done = cli("scrape", serve().url, "--json")
    assert (done.returncode, json.loads(done.stdout)["error"]["code"]) == (5, "fetch_failed")
    assert [run["outcome"] for run in json.loads(cli("runs", "--json").stdout)] == [
        "fetch_failed",
        "policy_denied",
        "invalid_input",
    ]


def test_a_session_option_keeps_its_value():
    given = {"url": "a.example", "region": "eu", "use_proxy": True, "use_stealth": None}
    assert tool_options.arguments(Scrape, given)["sessionOptions"] == {"region": "eu", "useProxy": True}


async def test_doctor_names_the_setting_for_fake_ip_dns_once_a_site_was_refused_for_it(product):
    refusal = Refused(Network().judge_address(Site("example.com", 443), FAKE_IP_RANGE[7]))
    async with open_repositories(product.home, StoreSettings()) as repositories:
        await record_refusal(repositories, CallRequest(new_run_id(), LOCAL, "scrape_webpage", {}), refusal)
    findings = {each["part"]: each for each in json.loads(product.cli("doctor", "--json").stdout)}
    assert findings["DNS"]["state"] == "FIX" and '"198.18.0.0/15"' in findings["DNS"]["detail"]


def test_a_bare_host_gets_the_scheme_that_a_browser_would_try():
    typed = ["example.com/a", "localhost:3000", "http://example.com", "file:///x"]
    assert list(map(with_scheme, typed)) == ["https://example.com/a", "http://localhost:3000", *typed[2:]]


def test_the_command_in_a_refusal_opens_that_site_and_no_other(serve, product):
    product.config.unlink()
    site, other = serve({"/": page("Home")}), serve()
    command = product.cli("scrape", site.url).stderr.rpartition("browsergate ")[2].split()
    assert product.cli(*command).returncode == 0
    assert [product.cli("scrape", each.url).returncode for each in (site, other)] == [0, 3]


def test_allow_keeps_the_rest_of_the_config_and_what_was_allowed(product):
    written = '# Ours.\n[[grant]]\nwho = ["*"]  # everyone\ndomains = ["8.8.8.8"]\n'
    product.configure(written)
    for _ in range(2):
        product.cli("allow", "localhost:3000", "--writes")
    assert product.config.read_text().startswith(written)
    assert tomllib.loads(product.config.read_text())["local"]["sites"] == ["localhost:3000"]

    def explained(*arguments):
        return product.cli("policy", "explain", *arguments).stdout

    assert explained("8.8.8.8").startswith("allowed")
    assert "without asking" in explained("localhost:3000/x", "--method", "POST")
    assert "until a person approves" in explained("8.8.8.8", "--method", "POST")
    assert explained("localhost:3000", "--who", "ann").startswith("denied")


def test_allow_leaves_a_broken_config_as_it_is(product):
    product.configure("[netwrk]")
    assert product.cli("allow", "localhost:3000").returncode == product.cli("policy", "check").returncode == 2
    assert product.config.read_text() == "[netwrk]"


def test_a_report_only_trial_turns_into_a_grant_that_allows_it(serve, product):
    site, other = serve({"/": page("Home")}), serve()
    product.configure(f'{OPEN_LOOPBACK}[[grant]]\nwho = ["local"]\ndomains = []\nreport_only = true')
    assert "report-only" in product.cli("scrape", site.url).stderr
    product.configure(OPEN_LOOPBACK + product.cli("policy", "suggest").stdout)
    assert [product.cli("scrape", each.url).returncode for each in (site, other)] == [0, 3]


def test_an_export_verifies_elsewhere_until_it_is_changed(serve, product, tmp_path):
    product.cli("scrape", serve({"/": page("Home")}).url)
    exported, file = product.cli("audit", "export").stdout, tmp_path / "audit.jsonl"
    product.env["BROWSERGATE_HOME"] = str(tmp_path / "elsewhere")
    for text, status in ((exported, 0), (exported.replace("scrape_webpage", "other"), 1), (exported[:-20], 1), ("", 1)):
        file.write_text(text, encoding="utf-8-sig", newline="\r\n")
        assert product.cli("audit", "verify", file).returncode == status
