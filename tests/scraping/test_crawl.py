import asyncio
import gzip
import re
import time
from itertools import pairwise

import aiohttp
import pytest

from browsergate.egress import http_client
from browsergate.egress.address_guard import AddressGuard
from browsergate.policy.urls import Url
from browsergate.scraping.crawl import Crawl
from browsergate.scraping.crawl_stats import CrawlStats
from browsergate.scraping.frontier import page_key
from browsergate.scraping.link_filter import CrawlLimits
from browsergate.scraping.link_priority import LinkScorer
from browsergate.scraping.page_read import ReadOptions
from browsergate.scraping.robots import Robots
from browsergate.tools.services import Services
from tests.pages import fan, page
from tests.site import Response, redirect


@pytest.fixture
def crawl(shared_gate):
    async def crawl(site, start="/", **arguments):
        result = await shared_gate.call("crawl_webpages", url=site.url + start, maxTokens=100_000, **arguments)
        result.pages = [found[1] for text in result.texts if (found := re.match(rf"Source: {site.url}(\S*)", text))]
        return result

    return crawl


def text(body):
    return Response(body, "text/plain")


async def test_it_is_bounded_by_pages_and_asks_for_no_more(serve, crawl):
    site = serve(fan(30))
    result = await crawl(site, maxPages=5, ignoreSitemap=True)
    assert len(result.pages) == result.meta["pages"] == 5
    assert len(site.log) == 5 + 1
    assert "26 more were found" in result.notes


async def test_it_is_bounded_by_depth_and_by_the_site(serve, crawl):
    other = serve({"/": page("Other")})
    routes = {
        "/": page("Home", "/a", other.url, "/out"),
        "/a": page("A", "/b"),
        "/b": page("B"),
        "/out": redirect(other.url),
    }
    site = serve(routes)
    assert (await crawl(site, maxDepth=1)).pages == ["/", "/a"]
    assert (await crawl(site, followLinks=False)).pages == ["/"]
    assert other.log == []


async def test_spellings_of_one_page_are_read_once(serve, crawl):
    links = [
        "/a",
        "/a/",
        "/a#part",
        "/a?utm_source=x",
        "/a/index.html",
        "/index.html",
        "/old",
        "/copy",
        "/b?x=1&y=2",
        "/b?y=2&x=1",
    ]
    site = serve(
        {"/": page("Home", *links), "/a": page("A"), "/copy": page("A"), "/old": redirect("/a"), "/b": page("B")}
    )
    result = await crawl(site)
    assert len(result.pages) == 3
    assert site.paths.count("/a") == site.paths.count("/b") == 1


@pytest.mark.parametrize(
    ("one", "other"), [("/a?p=1", "/a?p=2"), ("/#/one", "/#/two"), ("/#/a?id=1", "/#/a?id=2"), ("/A", "/a")]
)
def test_different_pages_are_not_merged(one, other):
    assert page_key(Url.parse(f"http://a.example{one}")) != page_key(Url.parse(f"http://a.example{other}"))


async def test_the_starts_own_folder_comes_first_and_forms_last(serve, shared_gate):
    routes = {
        "/docs/": page("Docs", "/search", "/docs/c?action=edit", "/blog", "/docs/a"),
        "/docs/a": page("A", "/docs/b"),
        **{path: page(path) for path in ("/docs/b", "/blog", "/search")},
    }
    site = serve(routes)
    await shared_gate.call("crawl_webpages", url=f"{site.url}/docs/", ignoreSitemap=True)
    assert site.paths[1:5] == ["/docs/", "/docs/a", "/docs/b", "/blog"]
    assert sorted(site.paths[5:]) == ["/docs/c", "/search"]


async def test_robots_txt_is_obeyed_also_through_a_redirect(serve, crawl):
    robots = text("\ufeffUser-agent: *\r\nDisallow: /private\r\n")
    site = serve({"/robots.txt": robots, "/": page("Home", "/private/a", "/in"), "/in": redirect("/private/b")})
    assert (await crawl(site)).pages == ["/"]
    assert (await crawl(site, "/private/c")).code == "blocked_by_site"
    assert not [path for path in site.paths if "private" in path]


async def test_sitemaps_are_found_through_robots_txt_and_an_index(serve, crawl):
    site = serve({"/": page("Home"), "/orphan": page("Orphan")})
    site.routes |= {
        "/robots.txt": text(f"Sitemap: {site.url}/maps.xml"),
        "/maps.xml": text(f"<sitemapindex><sitemap><loc>{site.url}/one.xml.gz</loc></sitemap></sitemapindex>"),
        "/one.xml.gz": text(
            gzip.compress(f"<urlset><url><loc>\n {site.url}/orphan?a=1&amp;b=2</loc></url></urlset>".encode())
        ),
    }
    assert (await crawl(site)).pages == ["/", "/orphan?a=1&b=2"]
    assert (await crawl(site, ignoreSitemap=True)).pages == ["/"]


async def test_pages_that_bear_on_the_query_come_first(serve, crawl):
    routes = fan(20) | {"/help": page("Help", "/refund-policy"), "/refund-policy": page("Policy")}
    routes["/"] = page("Home", *(f"/{n}" for n in range(20)), ("/help", "Refunds and returns"))
    assert (await crawl(serve(routes), query="refund", maxPages=3)).pages == ["/", "/help", "/refund-policy"]


async def test_a_failed_page_is_reported_and_the_crawl_goes_on(serve, crawl):
    site = serve({"/": page("Home", "/gone", "/broken", "/a"), "/broken": Response(status=500), "/a": page("A")})
    result = await crawl(site)
    assert (result.code, result.pages) == (None, ["/", "/a"])
    assert "2 failed" in result.notes
    assert (await crawl(site, "/gone")).code == "fetch_failed"


async def test_at_most_eight_requests_are_open_at_once(serve, crawl):
    open_now, most = 0, 0

    async def slow(request):
        nonlocal open_now, most
        open_now += 1
        most = max(most, open_now)
        await asyncio.sleep(0.1)
        open_now -= 1
        return await Response(page(request.path))(request)

    site = serve({"/": fan(20)["/"], "*": slow})
    await asyncio.gather(crawl(site, maxPages=21), crawl(site, maxPages=21))
    assert 1 < most <= 8 + 2  # The two reads of robots.txt come before any pace is known.


async def test_retry_after_and_crawl_delay_are_waited_for(serve, crawl):
    times = []

    async def busy(request):
        times.append(time.monotonic())
        answer = (
            Response(status=429, headers={"Retry-After": "1"})
            if len(times) == 1
            else Response(page(request.path, "/a", "/b"))
        )
        return await answer(request)

    site = serve({"/robots.txt": text("User-agent: *\nCrawl-delay: 0.4"), "*": busy})
    assert len((await crawl(site, ignoreSitemap=True)).pages) == 3
    gaps = [later - earlier for earlier, later in pairwise(times)]
    assert gaps[0] > 0.95
    assert times[-1] - times[0] > 1.7


async def test_a_trap_of_ever_deeper_links_ends(serve, crawl):
    async def deeper(request):
        return await Response(page(request.path, "next/"))(request)

    assert len((await crawl(serve({"*": deeper}), maxPages=50, ignoreSitemap=True)).pages) == 3


async def test_a_crawl_with_a_login_follows_no_link_that_acts(serve, shared_gate):
    site = serve({"/": page("Home", "/a", "/logout", ("/item/4", "Delete")), "*": page("Other")})
    await shared_gate.call("crawl_webpages", url=f"http://ann:pw@{site.address}/", ignoreSitemap=True)
    assert site.paths == ["/robots.txt", "/", "/a"]


async def test_every_skip_is_counted_with_its_reason(serve, crawl):
    other = serve({"/": page("Other")})
    links = [other.url, "/out", "/moved", "/logo.png", "/app.js", "/private", "/copy", "/a"]
    routes = {
        "/robots.txt": text("User-agent: *\nDisallow: /private\nSitemap: /gone.xml"),
        "/": page("Home", *links),
        "/out": redirect(other.url),
        "/moved": f"<script>location = '{other.url}'</script>",
        "/app.js": Response("let a", "text/javascript"),
        "/a": page("A", "/deep"),
        "/copy": page("A", "/deep"),
    }
    result = await crawl(serve(routes), maxDepth=1)
    assert result.meta["skipped"] == {
        "other_site": 1,
        "left_site": 2,
        "file": 2,
        "robots": 1,
        "duplicate": 1,
        "too_deep": 1,
    }
    assert "1 skipped, beyond maxDepth: http" in result.notes and "/gone.xml answered HTTP 404" in result.notes
    assert (len(result.pages), other.log) == (2, [])


async def test_pages_whose_addresses_look_like_files_or_traps_are_read(serve, crawl):
    paths = ["/docs/next.js", "/wiki/File:Logo.png", "/go/go/go", "/spec/1/1"]
    routes = {path: page(path) for path in [*paths, "/spec/1/1/1"]} | {"/spec/1/1": page("Spec", "/spec/1/1/1")}
    assert len((await crawl(serve(routes | {"/": page("Home", *paths)}))).pages) == 6


async def test_the_sitemap_is_that_of_the_host_that_the_start_moves_to(serve, shared_gate):
    new = serve({"/": page("New"), "/orphan": page("Orphan")})
    new.routes["/sitemap.xml"] = text(f"{new.url}/orphan")
    result = await shared_gate.call("crawl_webpages", url=serve({"/": redirect(new.url, 301)}).url)
    assert "# Orphan" in "".join(result.texts)


@pytest.mark.parametrize(
    "refusal",
    [
        {"*": Response(status=429, headers={"Retry-After": "86400"})},
        {"/robots.txt": text("User-agent: *\nCrawl-delay: 86400")},
    ],
)
async def test_a_long_pause_ends_the_crawl_at_once_and_says_when_to_return(serve, crawl, refusal):
    site = serve({"/robots.txt": text(""), "/": fan(50)["/"]} | refusal)
    result = await crawl(site, maxPages=50, ignoreSitemap=True)
    assert result.pages == ["/"] and "Try again in 86" in result.notes
    assert result.meta["skipped"] == {"unread": 50}
    again = await crawl(site, ignoreSitemap=True)
    assert again.code == "blocked_by_site" and site.paths.count("/") == 1


@pytest.mark.parametrize(
    ("agent", "applies"),
    [
        ("browsergate", True),
        ("BrowserGate/1.0", True),
        ("*", True),
        ("browser", False),
        ("b", False),
        ("browsergate-x", False),
    ],
)
def test_a_user_agent_line_matches_the_whole_token(agent, applies):
    assert Robots.parse(f"User-agent: {agent}\rDisallow: /").allows(Url.parse("http://a.example/")) is not applies


@pytest.fixture
async def impatient_crawl(run, monkeypatch):
    """Crawls in this process, with a client that waits only briefly for an answer."""
    monkeypatch.setattr(http_client, "_TIMEOUT", aiohttp.ClientTimeout(sock_read=1))
    services = Services(run.repositories, lambda: run.policy, AddressGuard(run.repositories.heartbeat))

    async def crawl(site):
        stats, limits = CrawlStats(), CrawlLimits(10, sitemap=False)
        start = Url.parse(site.url)
        await Crawl(services.ladder, run, start, limits, ReadOptions(), LinkScorer(), stats).run(
            lambda _: asyncio.sleep(0)
        )
        return stats

    yield crawl
    await services.aclose()


async def test_a_robots_txt_that_times_out_forbids_crawling(serve, impatient_crawl):
    site = serve({"/robots.txt": Response(delay=60), "/": page("Home")})
    assert (await impatient_crawl(site)).failure.code == "blocked_by_site"
    assert site.paths == ["/robots.txt"]


async def test_a_page_that_timed_out_is_tried_once_more(serve, impatient_crawl, run):
    answers = [Response(delay=60), Response(page("Slow"))]
    site = serve(
        {"/": page("Home", "/slow", "/dead"), "/slow": lambda r: answers.pop(0)(r), "/dead": Response(delay=60)}
    )
    stats = await impatient_crawl(site)
    assert (stats.pages, len(stats.failures), site.paths.count("/dead"), run.spend.used["pages"]) == (2, 1, 2, 3)


async def test_an_address_that_is_taken_for_another_is_named_and_ordered_values_are_not_merged(serve, crawl):
    async def sorted_by(request):
        return await Response(page(f"By {request.query['by']}"))(request)

    links = "/a", "/a/", "/moved", "/moved/", "/s?by=size&by=age", "/s?by=age&by=size"
    routes = {"/": page("Home", *links), "/a": page("A"), "/moved": redirect("/moved/"), "/moved/": page("Moved")}
    site = serve(routes | {"/s": sorted_by})
    result = await crawl(site)
    assert len(result.pages) == 5
    assert result.meta["skipped"] == {"alias": 1}
    assert f"index file: {site.url}/a/" in result.notes


async def test_a_first_page_whose_menu_a_script_draws_is_rendered_for_its_links(serve, crawl):
    menu = Response("document.querySelector('nav').innerHTML = '<a href=/a>A</a>'", "text/javascript")
    prose = "<p>The harbour has two hundred berths, and is open in every season.</p>" * 40
    home = f"<nav></nav><main><h1>Home</h1>{prose}</main><script src=/menu.js></script>"
    result = await crawl(serve({"/": home, "/menu.js": menu, "/a": page("A")}))
    assert (result.pages, result.meta["pages"]) == (["/", "/a"], 2)


@pytest.mark.parametrize(
    "sitemap",
    [
        "<urlset><url><loc>/orphan</loc></url></urlset>",
        "<rss><channel><item><link>{}/orphan</link></item></channel></rss>",
        "<feed xmlns='x'><entry><link rel='alternate' href='{}/orphan'/></entry></feed>",
    ],
)
async def test_a_sitemap_may_be_a_feed_or_list_paths(serve, crawl, sitemap):
    site = serve({"/": page("Home"), "/orphan": page("Orphan")})
    site.routes["/sitemap.xml"] = Response(sitemap.format(site.url), "application/xml")
    assert (await crawl(site)).pages == ["/", "/orphan"]
