import asyncio
import gzip
import re
import time
from itertools import pairwise

import pytest

from browsergate.policy.urls import Url
from browsergate.scraping.frontier import page_key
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


@pytest.mark.parametrize(("one", "other"), [("/a?p=1", "/a?p=2"), ("/#/one", "/#/two"), ("/A", "/a")])
def test_different_pages_are_not_merged(one, other):
    assert page_key(Url.parse(f"http://a.example{one}")) != page_key(Url.parse(f"http://a.example{other}"))


async def test_the_starts_own_folder_comes_first_and_forms_last(serve, shared_gate):
    routes = {
        "/docs/": page("Docs", "/search", "/blog", "/docs/a"),
        "/docs/a": page("A", "/docs/b"),
        **{path: page(path) for path in ("/docs/b", "/blog", "/search")},
    }
    site = serve(routes)
    await shared_gate.call("crawl_webpages", url=f"{site.url}/docs/", ignoreSitemap=True)
    assert site.paths[1:] == ["/docs/", "/docs/a", "/docs/b", "/blog", "/search"]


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
