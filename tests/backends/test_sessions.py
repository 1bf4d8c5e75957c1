"""The service's browsers, over CDP."""

import asyncio

import pytest

from tests.backends.calls import ARTICLE, DRAWN, FORM, audited, eventually, far, grant
from tests.backends.service import KEY, delayed, edited, failing
from tests.product import OPEN_LOOPBACK, Product
from tests.site import Response, redirect

IN_A_BROWSER = f'{OPEN_LOOPBACK}[hosted]\nreads = "browser"\n'


@pytest.fixture
def read(keyed, serve):
    keyed.product.configure(grant(before=IN_A_BROWSER))
    site = serve({"/": ARTICLE})
    return lambda: keyed.call("scrape_webpage", url=far(site))


def outcomes(gate, result):
    return [entry["outcome"] for entry in audited(gate, result.meta["run"], "hosted")]


async def test_a_crawl_takes_one_session_and_fetches_nothing_from_here(keyed, service, serve):
    keyed.product.configure(grant(lines='domains = ["vendor.example"]'))
    site = serve({"/": f"{ARTICLE}<a href=/app>App</a> <a href=/private>Private</a>", "/app": DRAWN})
    site.routes |= {
        "/robots.txt": Response("User-agent: *\nDisallow: /private", "text/plain"),
        "/sitemap.xml": Response(f"<urlset><url><loc>{far(site, '/listed')}</loc></url></urlset>", "text/xml"),
        "/listed": "<h1>Listed</h1><p>Only the sitemap leads here.</p>",
    }
    result = await keyed.call("crawl_webpages", url=far(site), followLinks=True)
    for words in ("$49", "Drawn by a script", "Only the sitemap"):
        assert words in "".join(result.texts)
    assert "/private" not in site.paths
    assert (len(service.sessions), service.running) == (1, [])
    assert service.sent("POST /session")[0].items() >= {"allowOut": ["vendor.example"], "timeoutMinutes": 30}.items()


async def test_a_session_is_stopped_audited_and_paid_for_as_the_service_reports(keyed, service, read):
    service.credits = 7
    result = await read()
    assert "$49" in result.text
    assert (service.running, outcomes(keyed, result)) == ([], ["starting", "stopped"])
    outcome = audited(keyed, result.meta["run"], "outcome")[0]
    assert list(outcome["cleanup"].values()) == ["stopped"]
    assert outcome["spend"]["usd"] == pytest.approx(0.007)


async def test_no_credential_of_the_service_is_shown_or_stored(keyed, service, serve):
    keyed.product.configure(grant(before=IN_A_BROWSER))

    async def telling(request):
        return await Response(f"<h1>Debug</h1><p>{next(iter(service.sessions.values()))}</p>")(request)

    result = await keyed.call("scrape_webpage", url=far(serve({"/": telling})))
    assert "Debug" in result.text
    for secret in (KEY, *service.tokens):
        assert secret not in result.raw.model_dump_json()
        assert secret.encode() not in keyed.product.stored_bytes()


async def test_a_redirect_out_of_the_grant_is_not_followed_and_the_session_is_stopped(keyed, service, serve):
    keyed.product.configure(grant(lines='domains = ["vendor.example"]', before=IN_A_BROWSER))
    other = serve({"/": ARTICLE})
    result = await keyed.call("scrape_webpage", url=far(serve({"/": redirect(far(other, name="other"))})))
    assert (result.code, other.log, service.running) == ("policy_denied", [], [])


async def test_a_stop_that_fails_is_tried_again(keyed, service, read):
    service.faults["PUT /session/*/stop"] += [failing(503), edited(success=False)]
    assert outcomes(keyed, await read())[-1] == "stopped"
    assert len(service.sent("PUT /session/*/stop")) == 3


async def test_a_session_that_cannot_be_stopped_is_reported_and_charged_in_full(keyed, service, read):
    service.faults["PUT /session/*/stop"] += [failing(403)]
    result = await read()
    assert "$49" in result.text
    assert "may still be running" in result.notes
    assert outcomes(keyed, result)[-1].startswith("not stopped")
    assert audited(keyed, result.meta["run"], "outcome")[0]["spend"]["usd"] == pytest.approx(0.05)


@pytest.mark.parametrize("changes", [{"teamId": None}, {"status": "warming"}, {"wsEndpoint": None}])
async def test_a_session_whose_reply_is_of_no_use_is_stopped_all_the_same(keyed, service, read, changes):
    service.faults["POST /session"] += [edited(**changes)]
    result = await read()
    assert (result.code, len(service.sessions), service.running) == ("backend_failed", 1, [])
    assert service.tokens[0] not in result.text


async def test_a_session_that_was_refused_costs_nothing(keyed, service, read):
    service.faults["POST /session"] += [failing(402)]
    result = await read()
    assert outcomes(keyed, result)[-1] == "not started"
    assert audited(keyed, result.meta["run"], "outcome")[0]["spend"]["usd"] == 0


async def test_a_call_cancelled_while_its_session_starts_still_stops_it(keyed, service, serve):
    keyed.product.configure(grant(before=f"{IN_A_BROWSER}[limits]\nreply_seconds = 0.1"))
    released = []
    service.faults["POST /session"] += [delayed(lambda: released)]
    site = serve({"/": ARTICLE})
    run = (await keyed.call("scrape_webpage", url=far(site))).meta["run"]
    await eventually(lambda: service.sessions)
    cancelling = asyncio.create_task(keyed.call("cancel_run", id=run))
    await asyncio.sleep(0.5)
    released.append(True)
    await cancelling
    await eventually(lambda: audited(keyed, run, "outcome"))
    assert (service.running, audited(keyed, run, "outcome")[0]["outcome"]) == ([], "cancelled")


async def test_a_small_budget_shortens_the_session_and_an_empty_one_rents_none(keyed, service, read):
    keyed.product.configure(grant(lines="budget = { usd = 0 }", before=IN_A_BROWSER))
    assert ((await read()).code, service.log) == ("budget_exceeded", [])
    keyed.product.configure(grant(lines="budget = { usd = 0.011 }", before=IN_A_BROWSER))
    await read()
    assert service.sent("POST /session")[0]["timeoutMinutes"] == 3


@pytest.mark.parametrize(("writes", "sent"), [("deny", []), ("ask", []), ("allow", [b"item=tea"])])
async def test_a_write_in_a_hosted_browser_is_gated_and_closing_does_not_send_it(keyed, service, serve, writes, sent):
    keyed.product.configure(grant(lines=f'writes = "{writes}"'))
    site = serve({"/": FORM, "/order": "<h1>Thanks</h1>"})
    opened = await keyed.call("browser_open", url=far(site))
    assert opened.code is None, opened
    assert len(service.running) == 1
    ref = opened.text.partition('button "Order" [ref=')[2].partition("]")[0]
    acted = await keyed.call("browser_act", session=opened.meta["session"], actions=[{"action": "click", "ref": ref}])
    if writes == "ask":
        assert acted.code == "approval_required"
        await keyed.call("cancel_run", id=acted.meta["run"])
    closed = await keyed.call("browser_close", session=opened.meta["session"])
    assert closed.code is None, closed
    assert [seen.body for seen in site.log if seen.method == "POST"] == sent
    assert (service.running, outcomes(keyed, opened)[-1]) == ([], "stopped")


async def test_with_no_browser_here_only_rendering_goes_there_and_shutdown_stops_sessions(tmp_path, service, serve):
    product = Product(
        tmp_path, f'{OPEN_LOOPBACK}[browser]\nexecutable = "no-such-browser"\n[hosted]\nurl = "{service.url}"'
    )
    product.env["HB_API_KEY"] = KEY
    site = serve({"/": ARTICLE, "/app": DRAWN})
    async with product.connect() as gate:
        assert "$49" in (await gate.call("scrape_webpage", url=site.url)).text
        assert service.log == []
        drawn = await gate.call("scrape_webpage", url=f"{site.url}/app", outputFormat=["markdown", "screenshot"])
        assert "Drawn by a script" in drawn.text
        assert drawn.content[1].type == "image"
        await gate.call("browser_open", url=site.url)
        assert len(service.running) == 1
    assert (len(service.sessions), service.running) == (2, [])
