"""Pages and searches by the service's jobs."""

import pytest

from browsergate.backends.backend_choice import BackendChoice, BrowserNeeds
from browsergate.backends.routing import Backends
from browsergate.egress.address_guard import AddressGuard
from browsergate.errors import PolicyDenied
from browsergate.policy.addresses import known_addresses
from browsergate.policy.urls import Url
from tests.backends.calls import ARTICLE, DRAWN, audited, far, grant
from tests.backends.service import KEY, delayed, edited, failing
from tests.product import OPEN_LOOPBACK
from tests.site import Site, redirect

URL = "https://vendor.example/plans"
STEALTH = {"useStealth": True}


@pytest.fixture
def scrape(keyed, service):
    service.scrapes[URL] = {"data": {"html": ARTICLE, "metadata": {"url": URL}}}
    return lambda **options: keyed.call("scrape_webpage", url=URL, sessionOptions=options or STEALTH)


async def test_a_key_alone_sends_nothing_to_the_service(keyed, service, serve):
    result = await keyed.call("scrape_webpage", url=serve({"/": ARTICLE}).url)
    assert "$49" in result.text
    assert service.log == []


async def test_a_call_that_needs_the_service_is_read_by_its_browser(keyed, service, serve):
    site = serve({"/": DRAWN})
    result = await keyed.call("scrape_webpage", url=far(site), outputFormat=["markdown"], sessionOptions=STEALTH)
    assert "Drawn by a script" in result.text
    assert result.meta["backend"] == "hosted"
    assert len(service.jobs) == 1
    assert audited(keyed, result.meta["run"], "outcome")[0]["spend"]["usd"] == 0.001


async def test_the_options_and_the_grant_reach_the_wire(keyed, service, scrape):
    keyed.product.configure(grant(lines='domains = ["vendor.example"]\nasset_domains = ["*.cdn.example"]'))
    result = await scrape(useProxy=True, useStealth=True, solveCaptchas=True, acceptCookies=True, region="Europe-West")
    assert "$49" in result.text
    expected = {
        **dict.fromkeys(("useProxy", "useStealth", "solveCaptchas", "acceptCookies", "viewOnlyLiveView"), True),
        "allowInternetAccess": False,
        "allowOut": ["*.cdn.example", "vendor.example"],
        "denyOut": ["0.0.0.0/0"],
        "region": "europe-west",
        "timeoutMinutes": 5,
    }
    assert service.sent("POST /scrape")[0]["sessionOptions"].items() >= expected.items()


async def test_an_unknown_region_is_refused_with_the_known_ones(service, scrape):
    result = await scrape(region="moon")
    assert (result.code, service.log) == ("invalid_input", [])
    assert "us-east" in result.text


async def test_a_grant_that_does_not_choose_the_service_keeps_the_key_unused(keyed, service, scrape):
    keyed.product.configure(grant(None))
    assert (await scrape()).code == "policy_denied"
    assert service.log == []


async def test_a_job_that_ended_outside_the_grant_is_withheld(keyed, service, serve):
    keyed.product.configure(grant(lines='domains = ["vendor.example"]'))
    other = serve({"/": ARTICLE})
    result = await keyed.call("scrape_webpage", url=far(serve({"/": redirect(far(other, name="other"))})))
    assert result.code == "policy_denied"
    assert "$49" not in "".join(result.texts)


async def test_a_job_that_does_not_say_where_it_ended_cannot_get_past_denied_domains(keyed, service, serve):
    keyed.product.configure(grant(before='[network]\ndeny_domains = ["mail.example"]'))
    mail = serve({"/": ARTICLE})
    url = far(serve({"/": redirect(far(mail, name="mail"))}))
    service.scrapes[url] = {"data": {"html": ARTICLE}}
    assert (await keyed.call("scrape_webpage", url=url)).code == "policy_denied"
    assert mail.log == []


async def test_a_document_comes_as_the_services_markdown(service, scrape):
    service.scrapes[URL] = {"data": {"markdown": "# Price list\n\n$49"}}
    assert (await scrape()).text == "# Price list\n\n$49"


@pytest.mark.parametrize(
    ("job", "code", "words"),
    [
        ({"status": "failed", "error": "net::ERR_NAME_NOT_RESOLVED"}, "fetch_failed", "ERR_NAME_NOT_RESOLVED"),
        ({"status": "failed"}, "fetch_failed", "no reason given"),
        ({"status": "completed"}, "fetch_failed", "could not read"),
        ({"data": {"html": "<h1>Gone</h1>", "metadata": {"statusCode": 404}}}, "fetch_failed", "404"),
        ({"data": {"html": "<h1>Sign in</h1><form><input type=password></form>"}}, "needs_interaction", "login"),
    ],
)
async def test_a_failed_job_is_a_coded_failure(service, scrape, job, code, words):
    service.scrapes[URL] = job
    result = await scrape()
    assert result.code == code
    assert words in result.text


async def test_passing_faults_are_waited_out(service, scrape):
    service.faults["POST /scrape"] += [failing(429, **{"Retry-After": "0"})]
    service.faults["GET /scrape/*/status"] += [failing(500)]
    service.faults["GET /scrape/*"] += [failing(503)]
    assert "$49" in (await scrape()).text
    assert len(service.jobs) == 1


@pytest.mark.parametrize(
    ("fault", "code", "words"),
    [
        (failing(429, **{"Retry-After": "3600"}), "rate_limited", "429"),
        (failing(402, "Out of credits"), "backend_failed", "Out of credits"),
        (failing(401, f"bad key {KEY}"), "backend_failed", "HYPERBROWSER_API_KEY"),
        (failing(502), "backend_failed", "502"),
        (edited(jobId=None), "backend_failed", "SDK"),
        (edited(jobId="../profiles?x=1"), "backend_failed", "not one"),
    ],
)
async def test_a_start_that_fails_is_not_sent_again_or_followed(service, scrape, fault, code, words):
    service.faults["POST /scrape"] += [fault]
    result = await scrape()
    assert (result.code, len(service.log)) == (code, 1)
    assert words in result.text
    assert KEY not in result.text


async def test_a_status_that_the_sdk_does_not_know_is_a_coded_failure(service, scrape):
    service.faults["GET /scrape/*/status"] += [edited(status="paused")]
    assert "Upgrade the hyperbrowser package" in (await scrape()).text


async def test_a_service_that_does_not_answer_is_given_up(keyed, service, scrape):
    keyed.product.configure(f"{OPEN_LOOPBACK}[hosted]\nrequest_seconds = 1")
    service.faults["POST /scrape"] += [delayed(lambda: False)]
    result = await scrape()
    assert result.code == "backend_failed"
    assert "Timeout" in result.text


async def test_a_job_that_never_ends_is_left_when_the_calls_time_is_up(keyed, service, scrape):
    assert (await scrape()).code is None
    keyed.product.configure(grant(lines="budget = { seconds = 0.5 }"))
    service.scrapes[URL] = {"status": "running"}
    result = await scrape()
    assert result.code == "budget_exceeded"
    assert "cannot stop" in str(audited(keyed, result.meta["run"], "outcome")[0]["cleanup"])


async def test_a_job_that_the_budget_cannot_pay_for_is_not_started(keyed, service, scrape):
    keyed.product.configure(grant(lines="budget = { usd = 0.005 }"))
    assert (await scrape(useProxy=True)).code == "budget_exceeded"
    assert service.log == []


async def test_extraction_keeps_its_evidence(keyed, service, scrape):
    service.scrapes[URL] = {"data": {"html": "<h1>Tea</h1><dl><dt>Origin</dt><dd>Assam</dd></dl>"}}
    schema = {"type": "object", "properties": {"origin": {"type": "string"}}}
    result = await keyed.call("extract_structured_data", urls=[URL], schema=schema, sessionOptions=STEALTH)
    assert result.json() == {"origin": "Assam"}
    assert result.json(1)["evidence"]["/origin"]["url"] == URL


@pytest.mark.parametrize("config", [grant(), '[search]\nengine = "hosted"'])
async def test_a_hosted_search_pages_and_is_paid_for(keyed, service, config):
    keyed.product.configure(config)
    service.results = [{"title": f"T{n}", "url": f"https://a.example/{n}", "description": f"D{n}"} for n in range(25)]
    result = await keyed.call("search_with_bing", query="tea & cake", numResults=12)
    assert result.json()["allSearchResults"][11:] == [{"title": "T11", "url": "https://a.example/11", "snippet": "D11"}]
    assert service.sent("POST /web/search") == [{"query": "tea & cake", "page": page} for page in (1, 2)]
    assert audited(keyed, result.meta["run"], "outcome")[0]["spend"]["usd"] == 0.01


async def test_a_failed_hosted_search_is_not_an_empty_list(keyed, service):
    service.faults["POST /web/search"] += [edited(status="failed", error="blocked", data=None)]
    assert (await keyed.call("search_with_bing", query="tea", sessionOptions=STEALTH)).code == "backend_failed"


@pytest.mark.parametrize(("url", "only_browser"), [("http://10.20.0.5/", False), ("http://wiki.example/", True)])
async def test_an_internal_page_is_not_shown_to_a_public_service(new_run, monkeypatch, url, only_browser):
    async def resolve(host):
        return known_addresses("10.20.0.5")

    monkeypatch.setenv("HB_API_KEY", KEY)
    run = new_run('[network]\nprivate = ["10.20.0.0/16"]\n[hosted]\nurl = "https://service.example"')
    monkeypatch.setattr("browsergate.backends.routing.rented_browser", None)
    backends = Backends(AddressGuard(run.repositories.heartbeat, resolve))
    async with backends.placed(
        run, BackendChoice("hosted", only_browser=only_browser), BrowserNeeds(), [Url.parse(url)]
    ):
        with pytest.raises(PolicyDenied, match="your own network"):
            await backends.endpoint(run).__aenter__()


async def test_a_service_that_is_down_costs_nothing(keyed):
    closed = Site()
    closed.close()
    keyed.product.configure(grant(before=f'[hosted]\nurl = "{closed.url}"'))
    for rung in ("render", "fetch"):
        result = await keyed.call("scrape_webpage", url=URL, escalateTo=rung)
        assert (result.code, audited(keyed, result.meta["run"], "outcome")[0]["spend"]["usd"]) == ("backend_failed", 0)
