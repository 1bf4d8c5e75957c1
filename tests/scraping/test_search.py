import base64
import html
import json

import pytest

from browsergate.config.providers import SearchSettings
from browsergate.scraping.search.bing import unwrapped
from tests.product import OPEN_LOOPBACK, Product
from tests.site import Response, redirect

BRAVE_KEY = "brave-key-0123456789"
ONLY_VENDOR = '[[grant]]\nwho = ["local"]\ndomains = ["vendor.example"]\n'
CHALLENGE = "<title>Bing</title><div id=b_content><h1>One last step</h1><div id=turnstile-widget></div></div>"
NOTHING = '<ol id="b_results"><li class="b_no"><h1>There are no results for <strong>zzqx</strong></h1></li></ol>'


def tracked(url):
    packed = base64.urlsafe_b64encode(url.encode()).decode().rstrip("=")
    return f"https://www.bing.com/ck/a?!&&p=5f2c&ptn=3&ver=2&u=a1{packed}&ntb=1"


def item(url, title="Tea", snippet="Snippet"):
    link = html.escape(tracked(url))
    return (
        f'<li class="b_algo" data-id iid=SERP.5261><div class="b_tpcn"><a class="tilk" href="{link}">site</a></div>'
        f'<h2><a href="{link}" h="ID=SERP,5101.2">{title}</a></h2><div class="b_caption">'
        f'<p class="b_lineclamp2"><span class="algoSlug_icon">WEB</span>{snippet}</p></div></li>'
    )


def page(*items, more=False):
    onward = '<a class="sb_pagN" href="/search?first=11">Next</a>' if more else ""
    return f'<ol id="b_results">{"".join(items)}<li class="b_pag">{onward}</li></ol>'


def paged(urls, size=10):
    async def answer(request):
        first = int(request.query.get("first", 1)) - 1
        return await Response(page(*map(item, urls[first : first + size]), more=first + size < len(urls)))(request)

    return answer


def as_json(value, status=200):
    return Response(json.dumps(value), "application/json", status=status)


def urls(result):
    return [each["url"] for each in result.json()["allSearchResults"]]


@pytest.fixture(scope="module")
async def server(tmp_path_factory, apart_from_the_user, anyio_backend):
    product = Product(tmp_path_factory.mktemp("search") / "state")
    product.env["BRAVE_API_KEY"] = BRAVE_KEY
    async with product.connect() as gate:
        yield gate


@pytest.fixture
def search(server, serve):
    """Searches an engine on loopback that gives `answer`."""

    async def call(answer, query="tea", *, engine="bing", network=OPEN_LOOPBACK, grants="", **arguments):
        call.engine = serve({"/search": answer})
        server.product.configure(f'{network}\n[search]\nengine = "{engine}"\nurl = "{call.engine.url}"\n{grants}')
        return await server.call("search_with_bing", query=query, **arguments)

    return call


async def test_results_have_upstreams_shape_with_real_addresses_and_no_advertisements(search):
    advertisement = f'<li class="b_ad"><ul>{item("https://ads.example/")}</ul></li>'
    phone = (
        '<li class="b_algo"><div class="b_algoheader"><a href="https://b.example/"><h2>B</h2></a></div><p>Of b</p></li>'
    )
    first = item("https://a.example/?x=1&y=é", "<strong>Tea</strong> &amp; cake", "Both,\n  daily")
    result = await search(page(advertisement, first, phone, item("javascript:alert(1)"), item("https://b.example/")))
    expected = [
        {"title": "Tea & cake", "url": "https://a.example/?x=1&y=%C3%A9", "snippet": "Both, daily"},
        {"title": "B", "url": "https://b.example/", "snippet": "Of b"},
    ]
    assert result.text == json.dumps({"allSearchResults": expected}, indent=2)


@pytest.mark.parametrize(
    ("link", "address"),
    [
        (tracked("https://a.example/???>>>"), "https://a.example/???>>>"),
        ("https://a.example/ck/b?u=a1aGk", "https://a.example/ck/b?u=a1aGk"),
        ("https://www.bing.com/ck/a?p=1", None),
        ("https://www.bing.com/ck/a?u=a1_w", None),
        ("https://[", None),
    ],
)
def test_a_tracking_link_gives_its_address_or_nothing(link, address):
    assert unwrapped(link) == address


async def test_a_query_stays_text(search):
    query, received = 'C# & "F#" 100% a+b &count=1 東京\n', []

    async def answer(request):
        received.extend(request.query.items())
        return await Response(NOTHING)(request)

    await search(answer, query)
    assert set(received) == {("q", query)}


async def test_it_pages_until_it_has_the_number_asked_for(search):
    every = [f"https://a.example/{number}" for number in range(40)]
    assert urls(await search(paged(every, size=7), numResults=20)) == every[:20]
    assert len(search.engine.log) == 3


async def test_an_engine_that_repeats_its_page_is_asked_no_further(search):
    result = await search(page(item("https://a.example/"), more=True), numResults=50)
    assert len(urls(result)) == 1
    assert "1, fewer than the 50 asked for" in result.notes and "sent the same page again" in result.notes
    assert search.engine.paths.count("/search") == 4


def for_browsers(real, otherwise):
    return lambda request: (real if "Sec-Fetch-Mode" in request.headers else Response(otherwise))(request)


UNRELATED = page(*(item(f"https://mail.example/{number}", "Green inbox", "Sign in") for number in range(5)))
DUCK = """<div class="result result--ad"><a class="result__a" href="https://ads.example/">Green tea</a></div>
<div class="result"><h2><a class="result__a" href="//duckduckgo.com/l/?uddg=https%3A%2F%2Fd.example%2F{0}&amp;rut=1">Tea</a></h2>
<a class="result__snippet">All <b>green</b></a></div>
<form method="post"><input type="submit" value="Next"><input type="hidden" name="s" value="{0}0"></form>"""


@pytest.mark.parametrize("misleading", [UNRELATED, NOTHING, CHALLENGE])
async def test_an_answer_that_may_be_meant_for_robots_is_checked_in_the_browser(search, misleading):
    result = await search(
        for_browsers(Response(page(item("https://a.example/", "Green teas"))), misleading), "green tea"
    )
    assert (urls(result), result.meta["step"]) == (["https://a.example/"], "render")


async def test_an_engine_that_pages_only_for_a_browser_is_paged_there(search):
    every = [f"https://a.example/{number}" for number in range(20)]
    answer = for_browsers(paged(every), page(*map(item, every[:10]), more=True))
    assert urls(await search(answer, numResults=15)) == every[:15]


async def test_the_second_engine_is_asked_last_and_paged_by_its_form(search, serve):
    duck = serve({"/html/": lambda request: Response(DUCK.format(request.query.get("s", "1")))(request)})
    result = await search(UNRELATED, "green tea", grants=f'fallback = "{duck.url}/html/"\n', numResults=2)
    assert urls(result) == ["https://d.example/1", "https://d.example/10"]
    assert "Results from duckduckgo: 2" in result.notes


async def test_unrelated_results_that_nothing_improves_on_are_flagged(search):
    result = await search(UNRELATED, "green tea")
    assert "may be unrelated" in result.notes and result.meta["doubtful"]


@pytest.mark.parametrize(
    ("settings", "host"),
    [
        ({}, "html.duckduckgo.com"),
        ({"fallback": False}, None),
        ({"url": "https://b.example/"}, None),
        ({"engine": "brave"}, None),
    ],
)
def test_queries_go_to_a_second_engine_only_where_no_endpoint_was_chosen(settings, host):
    endpoint = SearchSettings(**settings).fallback_endpoint
    assert (endpoint and endpoint.site.host) == host


async def test_the_engine_is_reached_whatever_the_grant_and_other_sites_are_counted_not_named(search):
    every = [f"https://{name}.example/{number}" for number in range(10) for name in ("vendor", "other", "docs")]
    second = '[[grant]]\nwho = ["local"]\ndomains = ["docs.example"]\n'
    result = await search(paged(every), grants=ONLY_VENDOR + second, numResults=8)
    assert urls(result) == [url for url in every if "other" not in url][:8]
    assert "4 left out" in result.notes
    assert "other.example" not in "".join(result.texts)


async def test_denied_and_internal_sites_are_left_out_under_any_grant(search):
    found = ["https://mail.example/", "http://10.0.0.7/", "http://wiki.internal/", "https://a.example/"]
    assert urls(await search(paged(found), network=f'{OPEN_LOOPBACK}deny_domains = ["mail.example"]')) == found[3:]


@pytest.mark.parametrize("network", ["", f'{OPEN_LOOPBACK}deny_domains = ["127.0.0.1"]'])
async def test_the_network_rules_hold_for_the_engine(search, network):
    assert ((await search(NOTHING, network=network)).code, search.engine.log) == ("policy_denied", [])


async def test_a_halt_on_the_engines_domain_holds(search, server):
    assert server.product.cli("halt", "--domain", "127.0.0.1").returncode == 0
    try:
        await server.call("list_profiles")
        assert ((await search(NOTHING)).code, search.engine.log) in [("halted", []), ("policy_denied", [])]
    finally:
        server.product.cli("resume", "--domain", "127.0.0.1")


async def test_a_redirect_of_the_engines_is_judged(search, serve):
    elsewhere = serve({"*": NOTHING})
    assert ((await search(redirect(elsewhere.url), grants=ONLY_VENDOR)).code, elsewhere.log) == ("policy_denied", [])


@pytest.mark.parametrize(
    ("engine", "answer", "code"),
    [
        ("bing", CHALLENGE, "blocked_by_site"),
        ("bing", page(), "blocked_by_site"),
        ("bing", Response(status=403), "blocked_by_site"),
        ("bing", Response(status=429, headers={"Retry-After": "3600"}), "blocked_by_site"),
        ("bing", Response(status=500), "fetch_failed"),
        ("brave", as_json({}, 401), "backend_failed"),
        ("brave", Response(status=429, headers={"Retry-After": "3600"}), "rate_limited"),
        ("brave", as_json({"error": "x"}), "blocked_by_site"),
        ("searxng", CHALLENGE, "blocked_by_site"),
        ("searxng", as_json({"results": [], "unresponsive_engines": [["bing", "CAPTCHA"]]}), "blocked_by_site"),
    ],
)
async def test_a_block_page_is_an_error(search, engine, answer, code):
    assert (await search(answer, engine=engine)).code == code


@pytest.mark.parametrize(
    ("engine", "answer"),
    [("bing", NOTHING), ("brave", as_json({"query": {"original": "tea"}})), ("searxng", as_json({"results": []}))],
)
async def test_no_results_is_an_empty_list(search, engine, answer):
    assert urls(await search(answer, engine=engine)) == []


async def test_a_block_on_a_later_page_keeps_the_results_so_far(search):
    async def answer(request):
        return await Response(CHALLENGE if "first" in request.query else page(item("https://a.example/"), more=True))(
            request
        )

    result = await search(answer)
    assert urls(result) == ["https://a.example/"]
    assert "Stopped early. blocked_by_site" in result.notes


async def test_brave_gets_its_key_and_is_paged_by_offset(search, server):
    async def answer(request):
        offset = request.query["offset"]
        found = {
            "title": "It&#x27;s <strong>tea</strong>",
            "url": f"https://a.example/{offset}",
            "description": "a < b",
        }
        return await as_json({"query": {"more_results_available": offset == "0"}, "web": {"results": [found]}})(request)

    results = (await search(answer, engine="brave")).json()["allSearchResults"]
    assert results == [{"title": "It's tea", "url": f"https://a.example/{n}", "snippet": "a < b"} for n in (0, 1)]
    assert search.engine.log[0].headers["X-Subscription-Token"] == BRAVE_KEY
    assert BRAVE_KEY.encode() not in server.product.stored_bytes()


async def test_braves_key_does_not_follow_a_redirect(search, serve):
    elsewhere = serve({"*": as_json({"query": {}})})
    await search(redirect(elsewhere.url), engine="brave")
    assert "X-Subscription-Token" not in elsewhere.log[0].headers


async def test_searxng_is_asked_for_json_page_by_page(search):
    async def answer(request):
        found = {"title": "T", "url": f"https://a.example/{request.query['pageno']}", "content": None}
        return await as_json({"results": [found] if request.query["format"] == "json" else []})(request)

    assert urls(await search(answer, engine="searxng", numResults=2)) == ["https://a.example/1", "https://a.example/2"]


async def test_an_empty_query_is_not_sent(search):
    assert ((await search(NOTHING, "  ")).code, search.engine.log) == ("invalid_input", [])


async def test_the_command_prints_the_results(search, server):
    await search(page(item("https://a.example/")))
    done = server.product.cli("search", "tea", "--num-results", "1")
    assert json.loads(done.stdout)["allSearchResults"][0]["url"] == "https://a.example/"
